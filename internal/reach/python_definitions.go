package reach

// This file decides which of Python's top-level statements only define a name, and so matter to
// nothing but the code that uses it.

import (
	"cmp"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// definition returns the name that a statement defines, if it does nothing else. Any
// decorator, base class or call that is not known to be harmless may register the definition
// somewhere, from where it is then called without being named. Only a class's attributes may come
// from unknown calls, and the lines that make those are returned too, as they run on loading.
func (f *pythonFile) definition(ts tokens) (name string, calls []tokens) {
	const harmless = "dataclass overload final runtime_checkable total_ordering wraps cache " +
		"lru_cache cached_property contextmanager asynccontextmanager property setter deleter " +
		"staticmethod classmethod abstractmethod override fixture field auto " +
		"TypeVar ParamSpec NewType namedtuple compile getLogger frozenset set dict list tuple " +
		"object Path resolve dirname abspath join"
	function := -1
	for i := 0; i < len(ts); i++ {
		switch {
		case ts[i].kind == literal:
		case ts.is(i, "def"):
			// The default arguments are worked out at once, and only the body waits for a call.
			name, function = cmp.Or(name, ts.at(i+1).text), i
			i += 2
		case function >= 0 && ts.is(i, ":") && ts[i].depth == 0:
			i, function = max(i, endOfBlock(ts, function)-1), -1
		case ts.is(i, "class") && name == "":
			name = ts.at(i + 1).text
			if i++; !ts.is(i+1, "(") {
				continue
			}
			end := ts.closing(i + 1)
			if !f.takesPlainBases(ts[i+2 : end]) {
				return "", nil
			}
			i = end
		case ts.is(i, "@") && ts[i].first:
			decorator, next := ts.dotted(i + 1)
			if !scan.OneOf(lastName(decorator), harmless) || renamesFixture(ts, next) {
				return "", nil
			}
		case ts.is(i, "(") && isCallee(ts.at(i-1)) && !scan.OneOf(ts[i-1].text, harmless):
			from, to := lineAround(ts, i)
			if !startsClass(ts) || !setsAttribute(ts[from:to], ts) {
				return "", nil
			}
			calls, i = append(calls, ts[from:to]), to-1
		case ts.is(i, ";"), ts.is(i, "import"):
			return "", nil
		}
	}
	switch {
	case scan.OneOf(ts[0].text, "def async class @"):
		return name, calls
	case ts[0].kind == word && isAssignment(ts):
		return ts[0].text, nil
	}
	return "", nil
}

// lineAround returns the bounds of the logical line that holds the token at i.
func lineAround(ts tokens, i int) (from, to int) {
	for from = i; from > 0 && !ts[from].beginsLine(); {
		from--
	}
	for to = i + 1; to < len(ts) && !ts[to].beginsLine(); {
		to++
	}
	return from, to
}

// setsAttribute reports whether a line of a class assigns to a name without handing out a method.
func setsAttribute(line, class tokens) bool {
	for i := range class {
		isIt := func(t token) bool { return t.kind == word && t.text == class.at(i+1).text }
		if class.is(i, "def") && slices.ContainsFunc(line, isIt) {
			return false
		}
	}
	return line[0].kind == word && isAssignment(line)
}

// takesPlainBases reports whether none of a class's bases can learn that it has been derived from.
func (f *pythonFile) takesPlainBases(bases tokens) bool {
	const builtIn = "object Protocol Generic NamedTuple TypedDict ABC Enum IntEnum StrEnum " +
		"Flag IntFlag str bytes int float dict list tuple set frozenset"
	for i := 0; i < len(bases); i++ {
		if bases[i].kind != word || bases[i].depth > 1 {
			continue
		}
		base, next := bases.dotted(i)
		head, _, _ := strings.Cut(base, ".")
		switch i = next; {
		case scan.OneOf(lastName(base), builtIn):
		case containsAny(lastName(base), "Error Exception") && !f.isOwnName(head):
		case f.isStandard(head) && !strings.HasPrefix(f.external[head], "unittest"):
		case f.isPlainClass(f.result, base, maxReexports):
		default:
			return false
		}
	}
	return true
}

// isOwnName reports whether the file has so far defined a name, or imported it from the project.
func (f *pythonFile) isOwnName(name string) bool {
	return len(f.result.imported[name]) > 0 || slices.Contains(f.result.variables, name)
}

// maxReexports is through how many modules a base class is traced.
const maxReexports = 4

// isPlainClass reports whether a dotted name in a file surely stands for one of the project's
// classes that does nothing when it is derived from.
func (py *python) isPlainClass(o *outline, dotted string, hops int) bool {
	head, rest, _ := strings.Cut(dotted, ".")
	targets := o.imported[head]
	if len(targets) == 0 {
		py.bases[dotted] = true
		return slices.Contains(o.plainClasses, dotted)
	}
	return hops > 0 && !slices.ContainsFunc(targets, func(target symbol) bool {
		source := py.outline(target.file, py.tree.read(target.file))
		return !py.isPlainClass(source, target.member(rest), hops-1)
	})
}

// afterDecorators returns the index of a statement's first word that belongs to no decorator.
func afterDecorators(ts tokens) int {
	return slices.IndexFunc(ts, func(t token) bool { return t.beginsLine() && t.text != "@" })
}

// definedName returns the name of the function or the class that a statement defines.
func definedName(ts tokens) string {
	at := afterDecorators(ts)
	if ts.is(at, "async") {
		at++
	}
	return ts.at(at + 1).text
}

func startsClass(ts tokens) bool { return ts.is(afterDecorators(ts), "class") }

func hasDecorator(ts tokens, name string) bool {
	return slices.ContainsFunc(ts[:max(0, afterDecorators(ts))], func(t token) bool {
		return t.kind == word && strings.HasSuffix(t.text, name)
	})
}

// testName returns the name of the test function or test class that a statement of a unit defines,
// or "". Whatever its decorators run on loading counts as run by the test, which fails if that does.
func (f *pythonFile) testName(ts tokens) string {
	at := afterDecorators(ts)
	name, source := definedName(ts), f.textOf(ts)
	switch {
	case !f.units[f.file] || !f.namesTestsAsUsual || hasDecorator(ts, "fixture"):
		return ""
	case (ts.is(at, "def") || ts.is(at, "async")) && strings.HasPrefix(name, "test"):
		return name
	case !ts.is(at, "class") || !strings.Contains(source, "def test"),
		containsAny(source, "__test__ abstractmethod"):
		return ""
	}
	header := firstLine(f.source[ts[at].start:])
	if strings.HasPrefix(name, "Test") || strings.Contains(header, "TestCase)") {
		return name
	}
	return ""
}

func isCallee(t token) bool {
	if t.kind == word {
		return !scan.OneOf(t.text, "in and or not if else is lambda")
	}
	return t.kind == mark && scan.OneOf(t.text, ") ]")
}

// renamesFixture reports whether a decorator's arguments make it apply other than by its name.
func renamesFixture(ts tokens, open int) bool {
	return ts.is(open, "(") && slices.ContainsFunc(ts[open:ts.closing(open)], func(t token) bool {
		return t.kind == word && scan.OneOf(t.text, "autouse name")
	})
}

// isAssignment reports whether a statement gives one plain name a value.
func isAssignment(ts tokens) bool {
	targets := 0
	for i, t := range ts {
		if t.depth == 0 && ts.is(i, "=") {
			targets++
		}
	}
	return targets == 1 && (ts.is(1, "=") || ts.is(1, ":") && !ts.is(0, "try"))
}

// listedExports returns the names in a statement that sets __all__ to a list of strings, or nil.
func listedExports(ts tokens) (names []string) {
	if !ts.is(0, "__all__", "=") {
		return nil
	}
	for i, t := range ts[2:] {
		if t.kind == literal && !t.holes && ts[i+1].kind != literal {
			names = append(names, t.text)
		} else if t.kind != mark || !scan.OneOf(t.text, "[ ] ( ) ,") {
			return nil
		}
	}
	return names
}

// divideExports makes each entry of __all__ a part of the name that it exports, so that a new entry
// does not reach every test. An entry for something that the file does not define would break
// "import *", so it counts as running on load.
func (f *pythonFile) divideExports() {
	if f.exportList == nil {
		return
	}
	f.exportList.names = []string{"__all__"}
	defined := f.result.sources()
	for _, name := range f.exports {
		entry := &part{source: "__all__ " + name}
		if _, found := defined[name]; found {
			// The second name is gone with the entry, which can break whoever took the first from "*".
			entry.names = []string{name, entry.source}
		}
		f.result.parts = append(f.result.parts, entry)
	}
}
