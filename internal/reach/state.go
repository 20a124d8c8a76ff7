package reach

import (
	"slices"
	"strings"

	"pawl/internal/scan"
)

// Where all tests share one process, code can break a test that does not use it, by leaving
// something behind in a module, the environment or the working folder. This file finds such code.

// A write is a change to the content of a variable.
type write struct {
	variable string
	// method is the source of the method that makes it, if the part is a class.
	method string
}

// noteWrites records the writes among some of a part's tokens: assignments to an attribute or an
// item, calls of a method such as append, and declarations of a global.
func (p *part) noteWrites(ts tokens, method string) {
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
		bySetattr := ts.is(i-2, "setattr", "(") && !ts.is(i-3, ".")
		if member && (assigned || mutated || removed) || ts.is(i-1, "global") || bySetattr {
			p.writes = append(p.writes, write{ts[i].text, method})
		}
	}
}

// writesNotIn leaves out the writes of the methods that another version of the file has too.
func (p *part) writesNotIn(other *outline) []write {
	return slices.DeleteFunc(slices.Clone(p.writes), func(w write) bool {
		return w.method != "" && slices.ContainsFunc(other.parts, func(kept *part) bool {
			return slices.Contains(kept.writes, w)
		})
	})
}

// writesOutside reports whether any of the writes is to something that the file has imported.
func (o *outline) writesOutside(writes []write) bool {
	return slices.ContainsFunc(writes, func(w write) bool {
		_, imported := o.imported[w.variable]
		return imported || scan.OneOf(w.variable, "process global globalThis")
	})
}

// writesInside reports whether any of the writes is to one of the file's top-level variables.
func (o *outline) writesInside(writes []write) bool {
	isVariable := func(w write) bool { return slices.Contains(o.variables, w.variable) }
	return slices.ContainsFunc(writes, isVariable)
}

// callsWriter reports whether one of the parts directly uses a function that is there to change
// shared state, as a test does that calls set_rate(30).
func (g *graph) callsWriter(parts []*part) bool {
	var queue []node
	for _, n := range g.parts {
		o, writes := g.outlines[n.file], n.part.writes
		isFunction := len(n.part.names) > 0 && !strings.Contains("\n"+n.part.source, "\nclass ")
		if isFunction && !o.testCode && (o.writesInside(writes) || o.writesOutside(writes)) {
			queue = append(queue, n)
		}
	}
	for seen := map[node]bool{}; len(queue) > 0; queue = queue[1:] {
		for _, i := range g.users[g.numbers[queue[0]]] {
			user := g.nodes[i]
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
