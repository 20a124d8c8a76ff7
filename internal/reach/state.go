package reach

import (
	"slices"
	"strings"
	"unicode"

	"pawl/internal/scan"
)

// Where all tests share one process, code can break a test that does not use it, by leaving
// something behind in a module, the environment or the working folder. This file finds such code.

// A write is a change to the content of a variable, or a use that would allow one.
type write struct {
	variable string
	// method is the source of the method that makes it, if the part is a class.
	method string
	// by is the function or the operator that a lent value is given to, if there is one.
	by string
}

// noteWrites records the writes among some of a part's tokens: assignments to an attribute or an
// item, calls of a method such as append, and declarations of a global. It leaves out those to
// what the same tokens create. It also records what they lend.
func (p *part) noteWrites(ts tokens, method string) {
	const mutators = "append extend insert update clear pop setdefault add remove discard push " +
		"splice set delete register chdir putenv setlocale basicConfig useFakeTimers stub " +
		"sort reverse popitem Setenv Unsetenv Chdir setLevel addHandler removeHandler addFilter disable dictConfig"
	// A name's first use decides, as an argument may be given a new value only when it has none.
	created := map[string]bool{"self": ts.is(0, "def", "__init__")}
	for i := 0; i < len(ts); i++ {
		if ts[i].kind != word || ts.is(i-1, ".") {
			continue
		}
		name, next := ts.dotted(i)
		member := next > i+1
		for ; ts.is(next, "["); member = true {
			next = ts.closing(next) + 1
		}
		if _, seen := created[ts[i].text]; !seen {
			isLocal := ts[i].column > 0 || ts[i].depth > 0
			created[ts[i].text] = isLocal && createsValue(ts, i) || ts.is(i-3, ",", "*", "*")
		}
		if lent := lentName(ts, i, name, next); lent != "" && !created[ts[i].text] {
			p.lends = append(p.lends, write{lent, method, borrower(ts, i, next)})
		}
		steps := ts.steps(next)
		if scan.OneOf(ts.at(next).text, "+ - | *") {
			next++
		}
		annotation := ts.is(i-1, ":") && !ts[i].first && !ts.is(i-2, ")")
		assigned := ts.is(next, "=") && !ts.is(next+1, "=") && !ts.is(next+1, ">") && !annotation
		mutated := ts.is(next, "(") && scan.OneOf(lastName(name), mutators)
		removed := ts.is(i-1, "del") || ts.is(i-1, "delete")
		byBuiltIn := ts.is(i-2, "setattr", "(") && !ts.is(i-3, ".") || ts.is(i-2, "reload", "(")
		writes := member && (assigned || steps || mutated || removed) || byBuiltIn
		if writes && !created[ts[i].text] || ts.is(i-1, "global") {
			p.writes = append(p.writes, write{variable: ts[i].text, method: method})
		}
	}
}

// createsValue reports whether the name at i begins a line that gives it a new container or object.
func createsValue(ts tokens, i int) bool {
	if !ts[i].first || !ts.is(i+1, "=") && !ts.is(i+1, ":") {
		return false
	}
	at := i + 1
	for at < len(ts) && !ts[at].first && (!ts.is(at, "=") || ts[at].depth > ts[i].depth) {
		at++
	}
	if !ts.is(at, "=") {
		return false
	}
	maker, next := ts.dotted(at + 1)
	maker = lastName(maker)
	isClass := strings.IndexFunc(maker, unicode.IsUpper) == 0
	const containers = "list dict set defaultdict deque bytearray sorted make"
	return ts.is(at+1, "[") || ts.is(at+1, "{") ||
		ts.is(next, "(") && (isClass || scan.OneOf(maker, containers))
}

// makesValue reports whether a top-level statement of Python's sets a name to something that tests
// could alter: a container, or the result of any call that is not known to give a constant.
func makesValue(ts tokens) bool {
	const constants = "compile getLogger get_logger frozenset tuple object str bytes int float bool len " +
		"range min max sum join format dirname abspath getenv namedtuple partial maketrans"
	maker, next := ts.dotted(slices.IndexFunc(ts, func(t token) bool { return t.depth == 0 && t.text == "=" }) + 1)
	isConstant := scan.OneOf(lastName(maker), constants) || strings.HasSuffix(maker, "environ.get")
	return createsValue(ts, 0) || ts[0].kind == word && isAssignment(ts) && ts.is(next, "(") && !isConstant
}

// lentName returns the dotted name at i if other code is given its value, or the name's owner if a
// method is called on that. Otherwise it returns "". The tokens after the name begin at next.
func lentName(ts tokens, i int, name string, next int) string {
	const readers = "get keys values items copy index count len isinstance sorted tuple frozenset " +
		"str repr int float bool type min max any all range hasattr issubclass callable " +
		"startswith endswith split partition strip lstrip rstrip lower upper encode decode"
	switch owner := strings.TrimSuffix(name, "."+lastName(name)); {
	case unicode.IsDigit(rune(name[0])), scan.OneOf(name, "None True False nil true false"):
	case ts.is(next, "(") && owner != name && !scan.OneOf(lastName(name), readers):
		return owner
	case ts.is(i-1, "(") && scan.OneOf(ts.at(i-2).text, readers):
	case scan.OneOf(ts.at(i-1).text, "( , = & return yield") && ts.at(i-1).kind != literal &&
		(next == len(ts) || ts.at(next).first || ts.is(next, ",") || ts.is(next, ")")):
		return name
	case ts[i].first && scan.OneOf(ts.at(next).text, "+ - | & *") && ts.is(next+1, "="):
		return name // Python does that in place to a list or a set.
	}
	return ""
}

// borrower returns what is given the lent name from i to next: its method, an operator that assigns
// to it, or the function among whose arguments it stands. It is "" if the name is only stored.
func borrower(ts tokens, i, next int) string {
	switch {
	case ts.is(next, "("):
		return ts[next-1].text
	case ts[i].first && ts.is(next+1, "="):
		return ts[next].text + "="
	}
	open := i
	for open > 0 && ts[open].depth >= ts[i].depth {
		open--
	}
	if ts.is(open, "(") && ts.at(open-1).kind == word && !ts.is(open-2, "def") && !ts.is(open-2, "func") {
		return ts[open-1].text
	}
	return ""
}

// lendsAnew reports whether one version of some code gives a value that is not its file's to a
// function that the other does not give it to. That function may write to it.
func (o *outline) lendsAnew(lends, others []write) bool {
	return slices.ContainsFunc(lends, func(w write) bool {
		head, _, _ := strings.Cut(w.variable, ".")
		_, imported := o.imported[head]
		isSame := func(other write) bool { return other.variable == w.variable && other.by == w.by }
		return w.by != "" && !imported && !isReceiver(head) && !slices.ContainsFunc(others, isSame)
	})
}

func isReceiver(name string) bool { return scan.OneOf(name, "self cls this") }

// withoutKept leaves out the writes of the methods that another version of the file has too.
func withoutKept(writes []write, other *outline) []write {
	return slices.DeleteFunc(slices.Clone(writes), func(w write) bool { return other.hasMethod(w.method) })
}

func (o *outline) hasMethod(source string) bool {
	return source != "" && slices.ContainsFunc(o.parts, func(p *part) bool {
		return slices.Contains(p.methods, source)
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

// followSharedValues adds the units that use a value which outlasts a test, if an edit may alter
// it: one that the changed code lends, or one that its callers lend while it writes to an argument
// or has begun or ceased to hand one on.
func (s *selection) followSharedValues(file string, e edit, changed []node) {
	var shared []node
	seen := map[symbol]bool{}
	collect := func(from string, lends []write) {
		for _, lent := range lends {
			shared = append(shared, s.graph.sharedValues(from, lent.variable, seen)...)
		}
	}
	collect(file, e.lends)
	isArgument := func(w write) bool { return !isReceiver(w.variable) }
	if e.lendsAnew || slices.ContainsFunc(e.writes, isArgument) {
		// What it alters may be another name for any shared value that it uses.
		for _, name := range e.uses {
			shared = append(shared, s.graph.sharedValues(file, name, seen)...)
		}
		for i, length := range s.graph.pathLengths(changed) {
			if n := s.graph.nodes[i]; length > 1 && n.part != nil {
				collect(n.file, n.part.lends)
			}
		}
	}
	s.add(s.graph.reaching(shared...), byName)
	s.leavesState = s.leavesState || len(shared) > 0 || len(e.writes) > 0
}

// sharedValues returns the parts that make the shared values which a dotted name may stand for.
// It passes by the names that are in seen, and adds to that.
func (g *graph) sharedValues(file, dotted string, seen map[symbol]bool) (found []node) {
	o := g.outlines[file]
	if o == nil || seen[symbol{file, dotted}] || strings.Count(dotted, ".") > 2*maxReexports {
		return nil
	}
	seen[symbol{file, dotted}] = true
	head, rest, _ := strings.Cut(dotted, ".")
	if p := o.shared[head]; p != nil {
		found = append(found, node{symbol: symbol{file: file}, part: p})
	}
	for _, p := range g.defines[symbol{file, head}] {
		// A fixture that is made anew for each test may still hold a value that is not.
		if p.role == isFixture {
			for _, lent := range p.lends {
				found = append(found, g.sharedValues(file, lent.variable, seen)...)
			}
		}
	}
	for _, target := range o.imported[head] {
		found = append(found, g.sharedValues(target.file, target.member(rest), seen)...)
	}
	for _, other := range o.wildcards {
		if other != file {
			found = append(found, g.sharedValues(other, dotted, seen)...)
		}
	}
	return found
}

// share records that a part makes a value which can be altered and which all tests have in common.
func (o *outline) share(name string, p *part) {
	if o.shared == nil {
		o.shared = map[string]*part{}
	}
	o.shared[name] = p
}
