package reach

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// pythonFile reads one Python file into an outline.
type pythonFile struct {
	*python
	file, source string
	result       *outline
	// external maps an imported name to its full name, such as "run" to "subprocess.run".
	external map[string]string
	// lookedInto holds the classes and constants from which loading the file takes a member.
	lookedInto []string
	// bound holds the names that the statement being read imports.
	bound []string
	// exportList is the statement that sets __all__ to a plain list, and exports is that list.
	exportList *part
	exports    []string
}

// outline reads each version of a file once. In a cycle of imports, a file that is still being read
// shows what has been read of it.
func (py *python) outline(file, source string) *outline {
	if o := py.outlines[[2]string{file, source}]; o != nil {
		return o
	}
	o := &outline{testCode: looksLikeTestCode(file) || py.units[file]}
	py.outlines[[2]string{file, source}] = o
	if !py.isSource(file) {
		// A text file that is a unit holds doctests, which may import anything.
		o.parts = []*part{{source: source, does: loadsCode}}
		return o
	}
	f := pythonFile{python: py, file: file, source: source, result: o, external: map[string]string{}}
	ts, ok := lex(source, pythonSyntax)
	o.divide(source, pythonStatements(ts), f.statement)
	f.divideExports()
	o.parts = append(o.parts, &part{needs: py.enclosingPackage(file), uses: f.lookedInto})
	for local, full := range f.external {
		// Another module may import this name from here, and gains its abilities with it.
		const handedOn = loadsCode | startsProcesses | namesInterpreter
		does := py.abilityOf(full) & handedOn
		isUsed := !py.units[file] || slices.ContainsFunc(o.parts, func(p *part) bool { return p.mentions(local) })
		if does != 0 && isUsed && !isImporter(full) {
			o.parts = append(o.parts, &part{names: []string{local}, does: does})
		}
	}
	o.divisible = ok && f.isDivisible()
	if !ok {
		o.parts = append(o.parts, &part{does: loadsCode})
		o.undivide()
	}
	if o.testCode {
		// The runner finds tests that a wildcard brought in, and fixtures by their names.
		o.parts = append(o.parts, &part{needs: symbols(o.wildcards, everything)})
	}
	if o.testCode || f.external["pytest"] != "" {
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

// isDivisible reports whether nothing shows that the file's tests depend on each other, or that the
// project has other names for its tests.
func (f *pythonFile) isDivisible() bool {
	writes := func(p *part) bool { return f.result.writesInside(p.writes) }
	return f.units[f.file] && f.namesTestsAsUsual && !slices.ContainsFunc(f.result.parts, writes) &&
		!containsAny(f.source, "scope= mark.dependency mark.order")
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
	// Only unittest's own runner calls load_tests.
	if neverRunsOnImport(ts) || f.byPytest && ts.is(0, "def", "load_tests") {
		p.names = []string{neverRuns}
		return p
	}
	if f.units[f.file] && onlyAddsDoctests(ts) {
		f.readAll(p, ts)
		p.names, p.role, p.does = []string{"load_tests"}, isTest, loadsCode
		return p
	}
	f.bound = nil
	f.readAll(p, ts)
	if ts.is(0, "__all__") {
		p.uses = nil
	}
	if exports := listedExports(ts); exports != nil && f.exportList == nil {
		f.exportList, f.exports = p, exports
		return p
	}
	f.name(p, ts)
	f.readMethods(p, ts)
	if ts[0].kind == word && (ts.is(1, "=") || ts.is(1, ":")) {
		f.result.variables = append(f.result.variables, ts[0].text)
	}
	if startsClass(ts) {
		f.result.variables = append(f.result.variables, definedName(ts))
	}
	isKept := hasDecorator(ts, "fixture") && hasDecorator(ts, "scope") || hasDecorator(ts, "cache")
	writesToClass := slices.ContainsFunc(p.writes, func(w write) bool { return w.variable == "cls" })
	if makesValue(ts) {
		f.result.share(ts[0].text, p)
	} else if isKept || startsClass(ts) && writesToClass {
		f.result.share(definedName(ts), p)
	}
	p.mayNotLoad = len(p.needs) > 0 && !ts.is(0, "import") && !ts.is(0, "from")
	if hasPythonEffects(ts) {
		p.does |= changesState
	}
	const scratch = "tmp_path tmpdir tempfile TemporaryDirectory NamedTemporaryFile mkdtemp " +
		"mkstemp tmp_path_factory tmpdir_factory isolated_filesystem"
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

// name gives a part the names that its statement defines, if it does nothing else.
func (f *pythonFile) name(p *part, ts tokens) {
	if name := f.testName(ts); name != "" {
		p.names, p.role = []string{name}, isTest
		return
	}
	if ts.is(0, "import") || ts.is(0, "from") {
		p.names = f.standardImports(ts)
		return
	}
	name, calls := f.definition(ts)
	if name == "" || f.runsUnasked(name) {
		return
	}
	p.names = []string{name}
	f.lookedInto = append(f.lookedInto, membersTakenOnLoad(ts)...)
	for _, line := range calls {
		onLoad := &part{source: f.textOf(line)}
		f.readAll(onLoad, line)
		f.result.parts = append(f.result.parts, onLoad)
	}
	if hasDecorator(ts, "fixture") {
		p.role = isFixture
	}
	if startsClass(ts) && !strings.Contains(f.textOf(ts), "__init_subclass__") {
		f.result.plainClasses = append(f.result.plainClasses, name)
	}
}

func (f *pythonFile) textOf(ts tokens) string { return f.source[ts[0].start:ts[len(ts)-1].end] }

// readMethods records a statement's writes. If it is a class, each write goes with its method, and
// what lies between the methods is the class's shape.
func (f *pythonFile) readMethods(p *part, ts tokens) {
	if !startsClass(ts) {
		p.noteWrites(ts, "")
		return
	}
	for i := 0; i < len(ts); {
		_, end := lineAround(ts, i)
		method := ""
		if ts.is(i, "def") || ts.is(i, "async", "def") {
			end = endOfBlock(ts, i)
			method = f.textOf(ts[i:end])
			p.methods = append(p.methods, method)
		} else if i == 0 || !ts.is(i, "@") && ts[i].kind != literal {
			p.shape += f.textOf(ts[i:end]) + "\n"
		}
		p.noteWrites(ts[i:end], method)
		i = end
	}
}

// standardImports returns the names that an import statement binds, if it takes them all from
// Python's own library. Such a statement matters only to the code that uses them.
func (f *pythonFile) standardImports(ts tokens) []string {
	doesMore := func(t token) bool { return t.kind == mark && !scan.OneOf(t.text, `, . ( ) \`) }
	isOther := func(local string) bool { return !f.isStandard(local) }
	if slices.ContainsFunc(ts, doesMore) || slices.ContainsFunc(f.bound, isOther) {
		return nil
	}
	return f.bound
}

// isStandard reports whether the file has imported a name from Python's own library.
func (f *pythonFile) isStandard(local string) bool {
	top, _, _ := strings.Cut(f.external[local], ".")
	return scan.OneOf(top, standardModules) && len(f.resolve(f.file, top)) == 0
}

// membersTakenOnLoad returns the uses such as Band.LOW, RATES["low"] and RATE * 2 outside the bodies
// of a statement's functions. They can fail on import, whoever uses the statement.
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
			isOperand := scan.OneOf(ts.at(next).text, "[ + - * / %") || scan.OneOf(ts.at(i-1).text, "+ - * / %")
			if isOperand && name == strings.ToUpper(name) || owner != strings.ToLower(owner) {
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
	isSpecial := strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
	return isSpecial && !scan.OneOf(name, "__version__ __version_info__") ||
		strings.HasPrefix(name, "pytest") || strings.HasPrefix(name, "collect_ignore") ||
		scan.OneOf(name, pluginFixtures) ||
		scan.OneOf(name, "setup_module teardown_module setUpModule tearDownModule load_tests")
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
