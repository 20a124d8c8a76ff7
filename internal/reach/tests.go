package reach

// A pytest file or a Go package can hold hundreds of tests, of which a change reaches a few. This
// file gives each top-level test function and test class a place of its own in the graph.

import (
	"slices"
	"strings"
)

// testSeparator stands between a unit and one of its tests, as in tests/test_tax.py::test_rate.
// With no test after it, it stands for what the unit runs besides its tests.
const testSeparator = "::"

func isWholeUnit(name string) bool { return !strings.Contains(name, testSeparator) }

// followTests links each of a unit's tests to what it may run. The rest of the unit has the
// fixtures, which the runner finds by their names, and whatever no other part of the file uses.
func (g *graph) followTests(unit string, o *outline) {
	used := map[string]bool{}
	for _, p := range o.parts {
		for _, dotted := range p.uses {
			head, _, _ := strings.Cut(dotted, ".")
			used[head] = used[head] || !slices.Contains(p.names, head)
		}
	}
	shared := append(g.language.setup(unit), symbol{unit, onLoad})
	rest := node{unit: unit + testSeparator}
	g.linkSymbols(rest, shared...)
	for _, p := range o.parts {
		isUsed := slices.ContainsFunc(p.names, func(name string) bool { return used[name] })
		switch {
		case p.role == isTest:
			test := node{unit: unit + testSeparator + p.names[0]}
			g.linkPart(test, unit, p)
			g.linkSymbols(test, shared...)
		// A class that only inherits its tests is collected, though another may use it as a base.
		case p.role == isFixture, p.shape != "" && strings.Contains(firstLine(p.shape), "Test"),
			!isUsed && !slices.Contains(p.names, neverRuns):
			g.linkPart(rest, unit, p)
		}
	}
	for local, targets := range o.imported {
		if !used[local] || containsAny(strings.ToLower(local), "test setup teardown") {
			g.linkSymbols(rest, targets...)
		}
	}
}

// followPackageTests links each test in a unit of several files to what it may run.
func (g *graph) followPackageTests(unit string) {
	files := g.language.files(unit)
	for _, file := range files {
		for _, p := range g.outlines[file].parts {
			if p.role == isTest {
				test := node{unit: unit + testSeparator + p.names[0]}
				g.linkPart(test, file, p)
				g.linkSymbols(test, symbols(files, onLoad)...)
			}
		}
	}
}

// only returns the tests of a reached unit that have to run, in the file's order. It returns none
// if the whole unit has to.
func (s *selection) only(unit string) (tests []string) {
	if s.graph == nil || has(s.reached, unit+testSeparator) {
		return nil
	}
	o := s.graph.outlines[unit]
	if o == nil || !o.divisible {
		return nil
	}
	for _, p := range o.parts {
		isReached := p.role == isTest && has(s.reached, unit+testSeparator+p.names[0])
		if isReached && !slices.Contains(tests, p.names[0]) {
			tests = append(tests, p.names[0])
		}
	}
	return tests
}
