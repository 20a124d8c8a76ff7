package reach

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/glob"
)

// This file finds the units whose dependencies no import shows.

// able returns the units that reach code with one of the abilities anywhere, or with one of
// inTests in test code.
func (g *graph) able(anywhere, inTests ability) map[string]int {
	return g.reachingParts(func(_ string, p *part, testCode bool) bool {
		return p.does&anywhere != 0 || testCode && p.does&inTests != 0
	})
}

// sweeping returns the units that may go through all of the project's files without naming any.
func (g *graph) sweeping() map[string]int {
	const searches = listsFolders | startsProcesses
	units := g.reachingParts(func(_ string, p *part, _ bool) bool {
		return p.does&listsFolders != 0 && p.does&climbs != 0
	})
	searching := g.able(searches, 0)
	for unit, distance := range g.able(0, climbs) {
		if _, both := searching[unit]; both {
			units[unit] = distance
		}
	}
	return units
}

// naming returns the units with a string that names one of the files, or, in test code, its folder.
func (g *graph) naming(files []string) map[string]int {
	return g.reachingParts(func(from string, p *part, testCode bool) bool {
		return slices.ContainsFunc(p.texts, func(text string) bool {
			return slices.ContainsFunc(files, func(file string) bool {
				if strings.HasSuffix(text, path.Base(file)) && strings.HasSuffix("/"+file, "/"+trimRelative(text)) {
					return true
				}
				return (testCode || p.does&listsFolders != 0) && g.tree.namesFolder(text, from, file)
			})
		})
	})
}

// embedding returns the units that are built with one of the files in them.
func (g *graph) embedding(files []string) map[string]int {
	return g.reachingParts(func(_ string, p *part, _ bool) bool {
		return slices.ContainsFunc(p.embeds, func(pattern string) bool {
			return pattern == "." || slices.ContainsFunc(files, glob.Set{pattern, pattern + "/**"}.Match)
		})
	})
}

// detached returns the test files that load none of the project's code. They must be getting at it
// in some other way, such as through a server.
func (g *graph) detached() map[string]int {
	attached := g.reachingParts(func(_ string, _ *part, testCode bool) bool { return !testCode })
	units := map[string]int{}
	for _, unit := range g.units {
		if _, found := attached[unit]; !found && g.outlines[unit] != nil {
			units[unit] = 0
		}
	}
	return units
}
