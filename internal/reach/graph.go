package reach

import (
	"context"
	"slices"
	"strings"
)

// A node is a symbol, one part of a file, or a unit.
type node struct {
	symbol
	part *part
	unit string
}

// graph holds everything that the units depend on, with its edges reversed. It reads only the
// files that some unit reaches.
type graph struct {
	tree     *tree
	language language
	units    []string
	outlines map[string]*outline
	defines  map[symbol][]*part
	parts    []node // every part that a unit reaches
	// nodes holds each node in the order that it was found, and numbers gives its place there. The
	// edges go by those numbers, since a large graph is searched many times.
	nodes   []node
	numbers map[node]int
	users   [][]int
}

func explore(ctx context.Context, t *tree, l language, units []string) (*graph, error) {
	g := &graph{
		tree: t, language: l, units: units,
		outlines: map[string]*outline{}, defines: map[symbol][]*part{}, numbers: map[node]int{},
	}
	for _, unit := range units {
		g.number(node{unit: unit})
	}
	for i := 0; i < len(g.nodes) && ctx.Err() == nil; i++ {
		switch n := g.nodes[i]; {
		case n.unit != "" && isWholeUnit(n.unit):
			g.followUnit(n)
		case n.unit != "": // One of a unit's tests is linked along with the unit.
		case n.part != nil:
			g.followPart(n)
		default:
			g.followSymbol(n)
		}
	}
	return g, ctx.Err()
}

func (g *graph) outline(file string) *outline {
	o := g.outlines[file]
	if o == nil {
		o = g.language.outline(file, g.tree.read(file))
		g.outlines[file] = o
		for _, p := range o.parts {
			for _, name := range p.names {
				g.defines[symbol{file, name}] = append(g.defines[symbol{file, name}], p)
			}
		}
	}
	return o
}

// number returns a node's number, and adds the node if it is new.
func (g *graph) number(n node) int {
	i, seen := g.numbers[n]
	if !seen {
		i, g.numbers[n] = len(g.nodes), len(g.nodes)
		g.nodes, g.users = append(g.nodes, n), append(g.users, nil)
	}
	return i
}

func (g *graph) link(user, used node) {
	from, to := g.number(user), g.number(used)
	g.users[to] = append(g.users[to], from)
}

func (g *graph) linkSymbols(user node, used ...symbol) {
	for _, s := range used {
		g.link(user, node{symbol: s})
	}
}

func (g *graph) linkPart(user node, file string, p *part) {
	g.link(user, node{symbol: symbol{file: file}, part: p})
}

// followUnit links a unit to all of its own code and to the suite's set-up. A runner also collects
// the tests that a file imports, so an imported name counts as used.
func (g *graph) followUnit(n node) {
	for _, file := range g.language.files(n.unit) {
		o := g.outline(file)
		o.testCode = o.testCode || file == n.unit
		g.linkSymbols(n, symbol{file, onLoad})
		for _, p := range o.parts {
			g.linkPart(n, file, p)
		}
		for _, targets := range o.imported {
			for _, target := range targets {
				if target.name != everything {
					g.linkSymbols(n, target)
				}
			}
		}
	}
	g.linkSymbols(n, g.language.setup(n.unit)...)
	if o := g.outlines[n.unit]; o != nil && o.divisible {
		g.followTests(n.unit, o)
	} else if o == nil {
		g.followPackageTests(n.unit)
	}
}

func (g *graph) followPart(n node) {
	g.parts = append(g.parts, n)
	g.linkSymbols(n, n.part.needs...)
	for _, name := range n.part.uses {
		g.lookUp(n, n.file, name)
	}
}

func (g *graph) followSymbol(n node) {
	o := g.outline(n.file)
	if n.name != onLoad {
		g.linkSymbols(n, symbol{n.file, onLoad})
	}
	switch n.name {
	case onLoad:
		for _, p := range o.parts {
			if len(p.names) == 0 {
				g.linkPart(n, n.file, p)
			}
		}
	case everything:
		for _, p := range o.parts {
			if !slices.Contains(p.names, neverRuns) {
				g.linkPart(n, n.file, p)
			}
		}
		for _, targets := range o.imported {
			g.linkSymbols(n, targets...)
		}
		g.linkSymbols(n, symbols(o.wildcards, everything)...)
	default:
		g.lookUp(n, n.file, n.name)
	}
}

// neverRuns is the name of a part that importing its file cannot run.
const neverRuns = "(never)"

// lookUp links user to whatever a dotted name may stand for in a file. A module that is used as a
// value, and not to take one name from it, counts as used in full.
func (g *graph) lookUp(user node, file, dotted string) {
	o := g.outline(file)
	head, rest, _ := strings.Cut(dotted, ".")
	if head == "" {
		return
	}
	for _, p := range g.defines[symbol{file, head}] {
		g.linkPart(user, file, p)
	}
	for _, target := range o.imported[head] {
		g.linkSymbols(user, symbol{target.file, target.member(rest)})
	}
	g.linkSymbols(user, symbols(o.wildcards, dotted)...)
}

// reaching returns the units that depend on any of the nodes, each with its distance. Beside a
// divisible unit it lists the tests in it that do. See [testSeparator].
func (g *graph) reaching(nodes ...node) map[string]int { return g.unitsAmong(g.pathLengths(nodes)) }

func (g *graph) unitsAmong(pathLengths []int32) map[string]int {
	units := map[string]int{}
	for i, length := range pathLengths {
		if unit := g.nodes[i].unit; unit != "" && length > 0 {
			units[unit] = int(length) - 1
		}
	}
	return units
}

// pathLengths returns, by each node's number, how many nodes its shortest path to one of the given
// ones has, or 0 if it depends on none.
func (g *graph) pathLengths(nodes []node) []int32 {
	return g.pathLengthsVia(nodes, func(node) bool { return true })
}

// pathLengthsVia is [graph.pathLengths] for paths that pass only the nodes which are open.
func (g *graph) pathLengthsVia(nodes []node, isOpen func(node) bool) []int32 {
	var queue []int
	length := make([]int32, len(g.nodes))
	for _, n := range nodes {
		if i, known := g.numbers[n]; known {
			length[i], queue = 1, append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		i := queue[0]
		for _, user := range g.users[i] {
			if length[user] == 0 && isOpen(g.nodes[user]) {
				length[user], queue = length[i]+1, append(queue, user)
			}
		}
	}
	return length
}

// loading returns the units that load a file.
func (g *graph) loading(file string) map[string]int {
	return g.reaching(node{symbol: symbol{file, onLoad}})
}

// partTest asks something of a part, given its file and whether that is test code.
type partTest func(file string, p *part, testCode bool) bool

// reachingParts returns the units that depend on a part of which wanted is true.
func (g *graph) reachingParts(wanted partTest) map[string]int {
	var found []node
	for _, n := range g.parts {
		if wanted(n.file, n.part, g.outlines[n.file].testCode) {
			found = append(found, n)
		}
	}
	return g.reaching(found...)
}

// mayBreakImports reports whether a change makes or removes a file, or takes a name from it that
// may still be asked for. A runner looks up the names of test code by itself.
func (g *graph) mayBreakImports(c change, e edit) bool {
	isMissed := func(name string) bool { return g.outline(c.path).testCode || g.mayMiss(c.path, name) }
	return c.added || c.deleted || slices.ContainsFunc(e.gone, isMissed)
}

// mayMiss reports whether any code that the tests load may still ask a file for a name.
func (g *graph) mayMiss(file, name string) bool {
	for other, o := range g.outlines {
		for _, targets := range o.imported {
			if slices.Contains(targets, symbol{file, name}) {
				return true
			}
		}
		isInScope := other == file || slices.Contains(o.wildcards, file)
		asks := func(dotted string) bool {
			at := slices.Index(strings.Split(dotted, "."), name)
			return at > 0 || at == 0 && isInScope
		}
		if other != file && isInScope || slices.ContainsFunc(o.parts, func(p *part) bool {
			return slices.ContainsFunc(p.uses, asks) || slices.Contains(p.texts, name)
		}) {
			return true
		}
	}
	return false
}

// knows reports whether some unit loads the file, or takes types from it.
func (g *graph) knows(file string) bool {
	if _, loaded := g.numbers[node{symbol: symbol{file, onLoad}}]; loaded {
		return true
	}
	for _, o := range g.outlines {
		if slices.Contains(o.types, file) {
			return true
		}
	}
	return false
}
