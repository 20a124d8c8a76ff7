package reach

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// pythonFile reads one Python file into an outline.
type pythonFile struct {
	*python
	file   string
	result *outline
	// external maps an imported name to its full name, such as "run" to "subprocess.run".
	external map[string]string
	// lookedInto holds the classes and constants from which loading the file takes a member.
	lookedInto []string
}

func (py *python) outline(file, source string) *outline {
	o := &outline{testCode: looksLikeTestCode(file)}
	if !py.isSource(file) {
		// A text file that is a unit holds doctests, which may import anything.
		o.parts = []*part{{source: source, does: loadsCode}}
		return o
	}
	f := pythonFile{python: py, file: file, result: o, external: map[string]string{}}
	ts, ok := lex(source, pythonSyntax)
	o.divide(source, pythonStatements(ts), f.statement)
	o.parts = append(o.parts, &part{needs: py.enclosingPackage(file), uses: f.lookedInto})
	for local, full := range f.external {
		// Another module may import this name from here, and gains its abilities with it.
		does := pythonAbility(full) & (loadsCode | startsProcesses | namesInterpreter)
		if does != 0 && !isImporter(full) {
			o.parts = append(o.parts, &part{names: []string{local}, does: does})
		}
	}
	if !ok {
		o.parts = append(o.parts, &part{does: loadsCode})
		o.undivide()
	}
	if o.testCode || py.units[file] {
		// The runner finds tests that a wildcard brought in, and fixtures by their names.
		o.parts = append(o.parts, &part{needs: symbols(o.wildcards, everything)})
	}
	if o.testCode || py.units[file] || f.external["pytest"] != "" {
		o.wildcards = append(o.wildcards, py.conftests...)
	}
	if path.Base(file) == "conftest.py" {
		// The fixtures of pytest-flask and its like are built on the project's own app fixture.
		builtOnApp := []string{"client", "client_class", "live_server"}
		o.parts = append(o.parts, &part{names: builtOnApp, uses: []string{"app"}})
	}
	if path.Base(file) == "__init__.py" {
		py.bindSubmodules(o, path.Dir(file))
	}
	return o
}

// pythonStatements splits a module into its top-level statements, each with its decorators and
// its else and except clauses.
func pythonStatements(ts tokens) (statements []tokens) {
	start, decorating := 0, false
	for i, t := range ts {
		if !t.beginsLine() || t.column > 0 {
			continue
		}
		continues := decorating || t.kind == word && scan.OneOf(t.text, "elif else except finally")
		if i > 0 && !continues {
			statements = append(statements, ts[start:i])
			start = i
		}
		decorating = ts.is(i, "@")
	}
	if start < len(ts) {
		statements = append(statements, ts[start:])
	}
	return statements
}

func (f *pythonFile) statement(ts tokens) *part {
	p := &part{}
	if neverRunsOnImport(ts) {
		p.names = []string{neverRuns}
		return p
	}
	for i := 0; i < len(ts); {
		i = f.read(p, ts, i)
	}
	if ts.is(0, "__all__") {
		p.uses = nil
	}
	if name := pythonDefinition(ts); name != "" && !f.runsUnasked(name) {
		p.names = []string{name}
		f.lookedInto = append(f.lookedInto, membersTakenOnLoad(ts)...)
	}
	p.noteWrites(ts)
	if ts[0].kind == word && (ts.is(1, "=") || ts.is(1, ":")) {
		f.result.variables = append(f.result.variables, ts[0].text)
	}
	if hasPythonEffects(ts) {
		p.does |= changesState
	}
	const scratch = "tmp_path tmpdir tempfile TemporaryDirectory NamedTemporaryFile mkdtemp mkstemp"
	if p.mentions(scratch) && !p.mentions("__file__ __path__ inspect") && p.does&climbs == 0 {
		// It reads what it has just written.
		p.does &^= readsFiles | listsFolders
	}
	usesPath := func(use string) bool { return strings.HasPrefix(use, "sys.path.") }
	if slices.ContainsFunc(p.uses, usesPath) {
		// These strings say where modules lie, and the graph looks for modules everywhere.
		p.texts, p.does = nil, p.does&^climbs
	}
	return p
}

// membersTakenOnLoad returns the uses such as Band.LOW and RATES["low"] outside the bodies of a
// statement's functions. They fail on import if the member is gone, whoever uses the statement.
func membersTakenOnLoad(ts tokens) (uses []string) {
	function := -1
	for i := 0; i < len(ts); i++ {
		switch {
		case ts.is(i, "def"):
			function = i
		case function >= 0 && ts.is(i, ":") && ts[i].depth == 0:
			i, function = max(i, endOfBlock(ts, function)-1), -1
		case ts[i].kind == word && !ts.is(i-1, "."):
			name, next := ts.dotted(i)
			owner := strings.TrimSuffix(name, lastName(name))
			takesItem := ts.is(next, "[") && name == strings.ToUpper(name)
			if takesItem || owner != strings.ToLower(owner) {
				uses = append(uses, name)
			}
		}
	}
	return uses
}

// neverRunsOnImport reports whether a statement is only for a type checker or for a script's run.
func neverRunsOnImport(ts tokens) bool {
	guarded := false
	for i := 1; i < len(ts) && !ts.is(i, ":"); i++ {
		if ts.is(i, "or") || ts.is(i, "not") {
			return false
		}
		asScript := ts.is(i, "__name__", "=", "=") && ts.at(i+3).text == "__main__"
		guarded = guarded || asScript || ts.is(i, "TYPE_CHECKING")
	}
	hasElse := slices.ContainsFunc(ts[1:], func(t token) bool {
		return t.first && t.column == 0 && t.depth == 0 && t.kind == word
	})
	return ts.is(0, "if") && guarded && !hasElse
}

// hasPythonEffects reports whether a statement has a line, outside any definition, that makes a
// bare call or assigns to something other than a plain name.
func hasPythonEffects(ts tokens) bool {
	const harmless = "import from if elif else try except finally pass raise assert __all__"
	for i := 0; i < len(ts); i++ {
		switch t := ts[i]; {
		case !t.first || t.depth > 0 || t.kind != word:
		case scan.OneOf(t.text, "def async class"):
			i = endOfBlock(ts, i) - 1
		case !scan.OneOf(t.text, harmless) && !ts.is(i+1, "=") && !ts.is(i+1, ":"):
			return true
		}
	}
	return false
}

// runsUnasked reports whether Python, pytest or a plug-in looks a top-level name up by itself.
func (f *pythonFile) runsUnasked(name string) bool {
	const pluginFixtures = "anyio_backend event_loop event_loop_policy vcr_config celery_config " +
		"celery_parameters browser_context_args"
	return strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") ||
		strings.HasPrefix(name, "pytest") || strings.HasPrefix(name, "collect_ignore") ||
		scan.OneOf(name, pluginFixtures) ||
		scan.OneOf(name, "setup_module teardown_module setUpModule tearDownModule load_tests")
}

// pythonDefinition returns the name that a statement defines, if it does nothing else. Any
// decorator, base class or call that is not known to be harmless may register the definition
// somewhere, from where it is then called without being named.
func pythonDefinition(ts tokens) string {
	const harmless = "dataclass overload final runtime_checkable total_ordering wraps cache " +
		"lru_cache cached_property contextmanager asynccontextmanager property setter deleter " +
		"staticmethod classmethod abstractmethod override fixture field auto " +
		"TypeVar ParamSpec NewType namedtuple compile getLogger frozenset set dict list tuple " +
		"object Path resolve dirname abspath join"
	const plainBases = "object Protocol Generic NamedTuple TypedDict ABC Enum IntEnum StrEnum " +
		"Flag IntFlag str int dict list tuple"
	name, function := "", -1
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
			for j := i + 2; j < end; j++ {
				isBase := ts[j].kind == word && ts[j].depth == 1 && !ts.is(j+1, ".")
				isException := containsAny(ts[j].text, "Error Exception")
				if isBase && !isException && !scan.OneOf(ts[j].text, plainBases) {
					return ""
				}
			}
			i = end
		case ts.is(i, "@") && ts[i].first:
			decorator, next := ts.dotted(i + 1)
			if !scan.OneOf(lastName(decorator), harmless) || renamesFixture(ts, next) {
				return ""
			}
		case ts.is(i, "(") && isCallee(ts.at(i-1)) && !scan.OneOf(ts[i-1].text, harmless),
			ts.is(i, ";"), ts.is(i, "import"):
			return ""
		}
	}
	switch {
	case scan.OneOf(ts[0].text, "def async class @"):
		return name
	case ts[0].kind == word && isAssignment(ts):
		return ts[0].text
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

// endOfBlock returns the index after the function that is defined at i.
func endOfBlock(ts tokens, i int) int {
	for !ts[i].first && i > 0 {
		i--
	}
	for j := i + 1; j < len(ts); j++ {
		if ts[j].beginsLine() && ts[j].column <= ts[i].column {
			return j
		}
	}
	return len(ts)
}
