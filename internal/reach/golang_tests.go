package reach

import (
	"context"
	"slices"
	"strings"
)

// spareSlowTests sorts out which of a Go suite's slow tests the change cannot reach. It returns
// the slow tests of each reached package, and those among them that need not run. go test leaves
// a name out of every package at once, so a test is spared only if all its namesakes are.
//
// The graph of declarations is much larger than that of packages, so it is built only from the
// packages that have such tests.
func (s *selection) spareSlowTests(
	ctx context.Context, g *golang, reached, slow []string,
) (held map[string][]string, spared []string) {
	held = map[string][]string{}
	var units []string
	for _, unit := range reached {
		var source strings.Builder
		for _, file := range filter(g.files(unit), isGoTest) {
			source.WriteString(s.tree.read(file))
		}
		names := filter(slow, func(name string) bool { return strings.Contains(source.String(), " "+name+"(") })
		if len(names) > 0 {
			held[s.fromSuite(unit)], units = names, append(units, unit)
		}
	}
	if len(units) == 0 || s.all != "" {
		return held, nil
	}
	fine := *s
	fine.language, fine.reached = &goDeclarations{g, map[string]*goScope{}, s.changes}, map[string]int{}
	var err error
	if fine.graph, err = explore(ctx, s.tree, fine.language, units); err != nil {
		return held, nil
	}
	// What the graph of packages knows and this one does not is code that only other packages load.
	fine.changes = slices.DeleteFunc(slices.Clone(s.changes), func(c change) bool {
		return s.graph.knows(c.path) && !fine.graph.knows(c.path)
	})
	fine.follow(units)
	fine.add(fine.graph.seeingLinesOf(s.paths()), byName)
	if len(fine.changes) < len(s.changes) {
		fine.addUnseen(fine.graph.mayRunAnyCode())
		fine.add(fine.graph.naming(s.paths()), byName)
	}
	return held, filter(slow, func(name string) bool {
		return fine.all == "" && !slices.ContainsFunc(units, func(unit string) bool {
			test := unit + testSeparator + name
			_, isKnown := fine.graph.numbers[node{unit: test}]
			return slices.Contains(held[s.fromSuite(unit)], name) && (!isKnown || has(fine.reached, test))
		})
	})
}

// seeingLinesOf returns the tests that ask for line numbers and run code in one of the files. Code
// that runs on loading does not count, as it mostly asks just to find its own folder.
func (g *graph) seeingLinesOf(files []string) map[string]int {
	asks := func(_ string, p *part, _ bool) bool { return len(p.names) > 0 && p.does&readsLines != 0 }
	isMoved := func(file string, p *part, _ bool) bool { return len(p.names) > 0 && slices.Contains(files, file) }
	return both(g.reachingParts(asks), g.reachingParts(isMoved))
}
