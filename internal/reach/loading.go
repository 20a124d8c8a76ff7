package reach

// An edit can keep a file from loading, whichever of its definitions a test uses. This file chooses
// the tests that would show that.

import (
	"cmp"
	"maps"
	"slices"
)

// followLoaders adds units that load a changed file, whether or not they use what changed in it.
// If that runs on loading, it adds them all. Otherwise the edit can still have stopped the file
// from loading, which one of them has to show, or all if none is sure to load it.
func (s *selection) followLoaders(file string, onLoad bool) {
	all := s.graph.loading(file)
	loaders := maps.Clone(all)
	maps.DeleteFunc(loaders, func(unit string, _ int) bool { return !isWholeUnit(unit) })
	silent := filter(s.silent, func(unit string) bool { return has(loaders, unit) })
	for _, unit := range silent {
		delete(loaders, unit)
	}
	if onLoad || len(loaders) == 0 {
		s.mustLoad = append(s.mustLoad, silent...)
	}
	if onLoad {
		s.add(all, byLoading)
		return
	}
	nearestFirst := slices.SortedFunc(maps.Keys(loaders), func(a, b string) int {
		return cmp.Or(cmp.Compare(loaders[a], loaders[b]), cmp.Compare(a, b))
	})
	for _, unit := range nearestFirst {
		if isNamedAfter(unit, file) {
			s.add(map[string]int{unit: loaders[unit]}, byLoading)
		}
	}
	sure := s.graph.surelyLoading(file)
	witnesses := filter(nearestFirst, func(unit string) bool { return has(sure, unit) })
	switch {
	case len(witnesses) == 0:
		s.add(all, byLoading)
	case !slices.ContainsFunc(witnesses, func(unit string) bool { return has(s.reached, unit) }):
		s.add(map[string]int{witnesses[0]: 0}, byLoading)
	}
}

// withSilent adds to the units the silent files that a change may keep from loading. pytest loads
// any file that it is given, so everything runs if the whole suite may pass that file by.
func (s *selection) withSilent(units []string) []string {
	py, _ := s.language.(*python)
	for _, file := range s.mustLoad {
		if !py.collects(file, units) || !s.canRun(file) {
			s.runAll(file, "may fail to load, though none of its tests ran")
		} else if !slices.Contains(units, file) {
			s.add(map[string]int{file: 0, file + testSeparator: 0}, byLoading)
			units = append(units, file)
		}
	}
	return units
}

// surelyLoading returns the units that cannot pass without loading a file: they come to it with no
// import that waits for a call, is mocked or may be erased by a compiler.
func (g *graph) surelyLoading(file string) map[string]int {
	isSure := func(n node) bool {
		if n.part != nil {
			return !n.part.mayNotLoad
		}
		return n.name == onLoad || n.name == everything // Using a name loads nothing: its import does.
	}
	loaded := []node{{symbol: symbol{file, onLoad}}}
	units, onTheWay := g.unitsAmong(g.pathLengthsVia(loaded, isSure)), g.pathLengths(loaded)
	isOnTheWay := func(mocked string) bool {
		i, known := g.numbers[node{symbol: symbol{mocked, onLoad}}]
		return known && onTheWay[i] > 0
	}
	mocking := g.reachingParts(func(_ string, p *part, _ bool) bool { return slices.ContainsFunc(p.mocks, isOnTheWay) })
	maps.DeleteFunc(units, func(unit string, _ int) bool { return has(mocking, unit) })
	return units
}
