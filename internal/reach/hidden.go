package reach

import (
	"maps"
	"path"
	"slices"

	"pawl/internal/glob"
)

// This file finds the units whose dependencies no import shows.

// able returns the units that reach code with one of the abilities.
func (g *graph) able(to ability) map[string]int {
	return g.reachingParts(func(_ string, p *part, _ bool) bool { return p.does&to != 0 })
}

// ableInTests is [graph.able] for test code alone.
func (g *graph) ableInTests(to ability) map[string]int {
	return g.reachingParts(func(_ string, p *part, testCode bool) bool {
		return testCode && p.does&to != 0
	})
}

// mayRunAnyCode returns the units that may run or read a source file without importing it.
func (g *graph) mayRunAnyCode() []map[string]int {
	return []map[string]int{
		g.able(loadsCode),
		g.ableInTests(startsProcesses | readsFiles | listsFolders),
		// The code under test often starts other programs, such as git or a pager.
		g.combining(startsProcesses, namesInterpreter),
		g.combining(listsFolders, climbs),
		g.detached(),
	}
}

// mayReadAnyProse returns the units that may read a prose file without naming it.
func (g *graph) mayReadAnyProse() []map[string]int {
	return []map[string]int{
		g.ableInTests(startsProcesses),
		both(g.ableInTests(listsFolders), g.ableInTests(climbs)),
	}
}

// combining returns the units that may put two abilities together, because one file has both or a
// test supplies the second.
func (g *graph) combining(action, argument ability) map[string]int {
	supplies := map[string]bool{}
	for _, n := range g.parts {
		supplies[n.file] = supplies[n.file] || n.part.does&argument != 0
	}
	units := both(g.able(action), g.ableInTests(argument))
	maps.Copy(units, g.reachingParts(func(file string, p *part, _ bool) bool {
		return p.does&action != 0 && supplies[file]
	}))
	return units
}

// both drops from a the units that are not in b, and returns it.
func both(a, b map[string]int) map[string]int {
	maps.DeleteFunc(a, func(unit string, _ int) bool { return !has(b, unit) })
	return a
}

func has(units map[string]int, unit string) bool {
	_, found := units[unit]
	return found
}

// naming returns the units with a string that names one of the files, or, in test code, its folder.
func (g *graph) naming(files []string) map[string]int {
	return g.reachingParts(func(from string, p *part, testCode bool) bool {
		return slices.ContainsFunc(p.texts, func(text string) bool {
			return slices.ContainsFunc(files, func(file string) bool {
				searches := testCode || p.does&listsFolders != 0
				return namesFile(text, file) || searches && g.tree.namesFolder(text, from, file)
			})
		})
	})
}

// embedding returns the units that are built with one of the files in them.
func (g *graph) embedding(files []string) map[string]int {
	return g.reachingParts(func(_ string, p *part, _ bool) bool {
		return slices.ContainsFunc(p.embeds, func(pattern string) bool {
			return slices.ContainsFunc(files, glob.Set{pattern, path.Join(pattern, "**")}.Match)
		})
	})
}

// detached returns the test files that load none of the project's code. They must be getting at it
// in some other way, such as through a server.
func (g *graph) detached() map[string]int {
	attached := g.reachingParts(func(_ string, _ *part, testCode bool) bool { return !testCode })
	units := map[string]int{}
	for _, unit := range g.units {
		if !has(attached, unit) && g.outlines[unit] != nil {
			units[unit] = 0
		}
	}
	return units
}
