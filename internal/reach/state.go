package reach

import (
	"slices"
	"strings"

	"pawl/internal/scan"
)

// Where all tests share one process, code can break a test that does not use it, by leaving
// something behind in a module, the environment or the working folder. This file finds such code.

// noteWrites records the variables whose content a part changes: by assigning to an attribute or
// an item, by calling a method such as append, or by declaring them global.
func (p *part) noteWrites(ts tokens) {
	const mutators = "append extend insert update clear pop setdefault add remove discard push " +
		"splice set delete register chdir putenv setlocale basicConfig useFakeTimers stub"
	for i := 0; i < len(ts); i++ {
		if ts[i].kind != word || ts.is(i-1, ".") {
			continue
		}
		name, next := ts.dotted(i)
		member := next > i+1
		for ; ts.is(next, "["); member = true {
			next = ts.closing(next) + 1
		}
		if scan.OneOf(ts.at(next).text, "+ - | *") {
			next++
		}
		annotation := ts.is(i-1, ":") && !ts[i].first && !ts.is(i-2, ")")
		assigned := ts.is(next, "=") && !ts.is(next+1, "=") && !ts.is(next+1, ">") && !annotation
		mutated := ts.is(next, "(") && scan.OneOf(lastName(name), mutators)
		removed := ts.is(i-1, "del") || ts.is(i-1, "delete")
		switch {
		case member && (assigned || mutated || removed), ts.is(i-1, "global"):
			p.writes = append(p.writes, ts[i].text)
		case ts.is(i-2, "setattr", "(") && !ts.is(i-3, "."):
			p.writes = append(p.writes, ts[i].text)
		}
	}
}

// writesOutside reports whether a part changes something that its file has imported.
func (o *outline) writesOutside(p *part) bool {
	return slices.ContainsFunc(p.writes, func(name string) bool {
		_, imported := o.imported[name]
		return imported || scan.OneOf(name, "process global globalThis")
	})
}

// writesInside reports whether a part changes one of its own file's top-level variables.
func (o *outline) writesInside(p *part) bool {
	isVariable := func(name string) bool { return slices.Contains(o.variables, name) }
	return slices.ContainsFunc(p.writes, isVariable)
}

// callsWriter reports whether one of the parts directly uses a function that is there to change
// shared state, as a test does that calls set_rate(30).
func (g *graph) callsWriter(parts []*part) bool {
	var queue []node
	for _, n := range g.parts {
		o := g.outlines[n.file]
		isFunction := len(n.part.names) > 0 && !strings.Contains("\n"+n.part.source, "\nclass ")
		if isFunction && !o.testCode && (o.writesInside(n.part) || o.writesOutside(n.part)) {
			queue = append(queue, n)
		}
	}
	for seen := map[node]bool{}; len(queue) > 0; queue = queue[1:] {
		for _, user := range g.users[queue[0]] {
			if slices.Contains(parts, user.part) {
				return true
			}
			if user.part == nil && user.name != onLoad && user.name != everything && !seen[user] {
				seen[user] = true
				queue = append(queue, user)
			}
		}
	}
	return false
}
