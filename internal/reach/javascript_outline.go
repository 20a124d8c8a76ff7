package reach

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// javascriptFile reads one JavaScript or TypeScript file into an outline.
type javascriptFile struct {
	*javascript
	file   string
	result *outline
}

func (js *javascript) outline(file, source string) *outline {
	o := &outline{testCode: looksLikeTestCode(file)}
	switch {
	case js.isSource(file):
	case slices.Contains(js.settings, file):
		source = settingsAsScript(file, source)
	default:
		return o
	}
	f := javascriptFile{javascript: js, file: file, result: o}
	ts, ok := lex(source, javascriptSyntax)
	o.divide(source, javascriptStatements(ts), f.statement)
	component := scan.OneOf(path.Ext(file), ".vue .svelte .astro")
	if !ok && !component || js.units[file] && js.typeChecked && strings.Contains(file, "-d.") {
		// It could not be read, or it is a test of types, for which the whole project is checked.
		o.parts = append(o.parts, &part{does: loadsCode})
	}
	if path.Ext(file) != ".ts" && containsAny(source, "</ />") {
		o.parts = append(o.parts, &part{needs: js.jsxRuntimes()})
	}
	if !ok || component || js.typeChecked {
		o.undivide()
	}
	return o
}

// javascriptStatements splits a module into its top-level statements. It may cut one in two, and
// then the second half counts as running on load, which is the safe mistake.
func javascriptStatements(ts tokens) (statements []tokens) {
	start, decorating := 0, ts.is(0, "@")
	for i := 1; i < len(ts); i++ {
		if ts[i].depth > 0 {
			continue
		}
		if !decorating && beginsStatement(ts, i) {
			statements = append(statements, ts[start:i])
			start = i
		}
		decorating = ts.is(i, "@") || decorating && !ts.is(i, "class")
	}
	if start < len(ts) {
		statements = append(statements, ts[start:])
	}
	return statements
}

func beginsStatement(ts tokens, i int) bool {
	t, last := ts[i], ts[i-1]
	switch {
	case ts.is(i-1, ";"):
		return true
	case t.kind != word:
		afterImport := last.kind == literal && (ts.is(i-2, "from") || ts.is(i-2, "import"))
		afterBlock := ts.is(i-1, "}") && (t.kind == literal || scan.OneOf(t.text, "( [ ! + -"))
		return t.first && (ts.is(i, "@") || afterImport || afterBlock)
	case scan.OneOf(t.text, "from extends implements as satisfies"), ts.is(i-1, "."), ts.is(i-1, ","):
		return false
	}
	complete := last.kind != mark || scan.OneOf(last.text, ") ] } > !") && !ts.is(i-2, "=", ">")
	return ts.is(i-1, "}") || t.first && (complete || t.column == 0)
}

func (f *javascriptFile) statement(ts tokens) *part {
	p := &part{}
	if f.readModuleStatement(p, ts) {
		return p
	}
	for i := 0; i < len(ts); {
		i = f.read(p, ts, i)
	}
	p.names = javascriptDefinition(ts)
	if !f.sharesProcess {
		return p
	}
	p.noteWrites(ts)
	if at := slices.IndexFunc(ts, func(t token) bool { return scan.OneOf(t.text, "const let var") }); at == 0 || at == 1 {
		name := ts.at(at + 1).text
		if ts.is(at+2, "=", "require") {
			f.result.bind(name, nil, everything)
		} else {
			f.result.variables = append(f.result.variables, name)
		}
	}
	const declarations = "export exports module function async class const let var type interface"
	if ts[0].kind != literal && !scan.OneOf(ts[0].text, declarations) && !f.units[f.file] {
		p.does |= changesState
	}
	return p
}

// readModuleStatement reads an import, or an export that only lists names, and reports whether the
// statement is one.
func (f *javascriptFile) readModuleStatement(p *part, ts tokens) bool {
	i, forTypes := 1, false
	if ts.is(1, "type") && !ts.is(2, "from") && !ts.is(2, ",") {
		i, forTypes = 2, !f.typeChecked
	}
	end := len(ts) - 1
	if ts.is(end, ";") {
		end--
	}
	source := slices.IndexFunc(ts, func(t token) bool { return t.kind == literal && t.depth == 0 })
	imports := ts.is(0, "import") && (source == 1 || ts.is(source-1, "from"))
	lists := ts.is(0, "export") && (ts.is(i, "{") || ts.is(i, "*"))
	if !imports && !lists {
		return false
	}
	files := []string{f.file}
	if source > 0 {
		var does ability
		files, does = f.resolve(f.file, ts[source].text)
		if forTypes {
			f.result.types = append(f.result.types, files...)
			p.names = []string{neverRuns}
			return true
		}
		p.needs, p.does, end = symbols(files, onLoad), does, source-2
		if !slices.ContainsFunc(files, f.isSource) {
			p.texts = []string{ts[source].text}
		}
	}
	for ; i <= end; i++ {
		name := ts[i].text
		if ts[i].kind == mark && name != "*" || name == "type" && ts.at(i+1).kind == word && !ts.is(i+1, "as") {
			continue
		}
		local := name
		if ts[i].depth == 0 && name != "*" {
			name = "default"
		}
		if ts.is(i+1, "as") {
			i += 2
			local = ts.at(i).text
		}
		if local == "*" {
			f.result.wildcards = append(f.result.wildcards, files...)
		} else {
			f.result.bind(local, files, name)
		}
	}
	return true
}

// javascriptDefinition returns the names that a statement defines, if it does nothing else.
func javascriptDefinition(ts tokens) (names []string) {
	if ts.is(len(ts)-1, ";") {
		ts = ts[:len(ts)-1]
	}
	i := 0
	if ts.is(0, "export", "default") {
		names, i = []string{"default"}, 2
	}
	for ts.at(i).kind == word && scan.OneOf(ts[i].text, "export declare abstract async") {
		i++
	}
	name := i + 1
	if ts.is(name, "*") {
		name++
	}
	if ts.at(name).kind == word {
		names = append(names, ts[name].text)
	}
	switch {
	case ts.is(i, "function"), ts.is(i, "interface"), ts.is(i, "type") && ts.at(name).kind == word:
		return names
	case ts.is(i, "class") && isPlainClass(ts[i:]):
		return names
	case ts.is(i, "const") || ts.is(i, "let"):
		for j := name; j < len(ts) && ts.at(name).kind == word; j++ {
			if ts[j].depth == 0 && ts.is(j, "=") && !ts.is(j+1, ">") {
				if isInertValue(ts[j+1:]) {
					return names
				}
				break
			}
		}
	case ts.is(0, "export", "default") && isInertValue(ts[2:]):
		return []string{"default"}
	}
	return nil
}

// isPlainClass reports whether defining a class runs no code: it has no decorator, no static
// initialiser and no computed base.
func isPlainClass(ts tokens) bool {
	for i, t := range ts {
		static := ts.is(i, "static") && ts.at(i+1).kind != word || ts.is(i, "static") && !ts.is(i+2, "(")
		if ts.is(i, "@") || static || t.depth == 0 && ts.is(i, "(") {
			return false
		}
	}
	return true
}

// isInertValue reports whether an expression is a single function, or calls and assigns nothing.
func isInertValue(ts tokens) bool {
	i := 0
	if ts.is(0, "async") {
		i++
	}
	if ts.is(i, "function") {
		return ts.is(len(ts)-1, "}")
	}
	arrow := -1
	for j, t := range ts {
		switch {
		case t.depth > 0:
		case arrow < 0 && ts.is(j, "=", ">"):
			arrow = j
		case arrow >= 0 && ts.is(j, ","):
			return false
		}
	}
	if arrow >= 0 {
		after := ts.closing(i) + 1
		return arrow == i+1 || ts.is(i, "<") || ts.is(i, "(") && (after == arrow || ts.is(after, ":"))
	}
	for j, t := range ts {
		tagged := t.kind == literal && ts.at(j-1).kind == word
		if tagged || t.kind != literal && scan.OneOf(t.text, "( = < new await delete") || t.depth == 0 && ts.is(j, ",") {
			return false
		}
	}
	return true
}

// read notes what the tokens at i mean for a part, and returns the index after them.
func (f *javascriptFile) read(p *part, ts tokens, i int) int {
	if ts.is(i+1, ":") && slices.Contains(f.settings, f.file) && loadsNothing(ts[i].text) {
		return endOfValue(ts, i)
	}
	switch ts[i].kind {
	case mark:
		return i + 1
	case literal:
		f.readString(p, ts, i)
		return i + 1
	}
	name, next := ts.dotted(i)
	if spread := ts.is(i-2, ".", "."); spread || !ts.is(i-1, ".") {
		p.uses = append(p.uses, name)
	}
	const importers = "require import requireActual importActual requireMock importMock " +
		"createMockFromModule unstable_mockModule"
	mocks := scan.OneOf(name, "jest.mock jest.doMock vi.mock vi.doMock") && !ts.is(next+1, "import")
	switch {
	case (scan.OneOf(lastName(name), importers) || mocks) && ts.is(next, "(") && !ts.is(next+1, ")"):
		return f.readImportCall(p, ts, next)
	case ts.is(next, "(") && ts.fixedArgument(next) && javascriptAbility(name) == readsFiles:
	case strings.HasPrefix(name, "process.env.npm_package_"):
		p.texts = append(p.texts, "package.json")
	case name == "__dirname" && path.Dir(f.file) == f.tree.dir:
		p.does |= climbs
	default:
		p.does |= javascriptAbility(name)
	}
	return next
}

// loadsNothing reports whether a setting lists files only to measure or skip them.
func loadsNothing(key string) bool {
	return scan.OneOf(key, "coverage collectCoverageFrom coverageThreshold exclude ignore") ||
		strings.HasSuffix(key, "IgnorePatterns")
}

// endOfValue returns the index after the property of an object that begins at i.
func endOfValue(ts tokens, i int) int {
	for depth := ts[i].depth; i < len(ts) && ts[i].depth >= depth; i++ {
		if ts[i].depth == depth && ts.is(i, ",") {
			break
		}
	}
	return i
}

func (f *javascriptFile) readString(p *part, ts tokens, i int) {
	text := ts[i].text
	if ts.is(i-1, "from") || ts.is(i-1, "import") {
		// This is an import in a place where no statement was expected, as in a component.
		f.importWhole(p, text)
		return
	}
	p.noteText(ts, i)
	if slices.Contains(f.settings, f.file) {
		p.needs = append(p.needs, f.namedInSettings(f.file, text)...)
		return
	}
	p.needs = append(p.needs, symbols(f.tree.namedBy(text, f.isSource), everything)...)
	if strings.HasPrefix(text, ".") && strings.Trim(text, "./") != "" {
		// proxyquire, require.resolve and their like take a module's path.
		p.needs = append(p.needs, symbols(f.modulesAt(path.Join(path.Dir(f.file), text)), everything)...)
	}
	if strings.ContainsAny(text, "{<") {
		// What looks like a string may be the text of JSX, with code between two apostrophes.
		p.noteNamesIn(text)
	}
}

func (f *javascriptFile) importWhole(p *part, specifier string) {
	files, does := f.resolve(f.file, specifier)
	p.needs = append(p.needs, symbols(files, everything)...)
	p.does |= does
	if !slices.ContainsFunc(files, f.isSource) {
		p.texts = append(p.texts, specifier)
	}
}

// readImportCall reads the argument of require or import, which opens at i. A computed path that
// begins with a fixed folder is taken to stay in it.
func (f *javascriptFile) readImportCall(p *part, ts tokens, i int) int {
	argument := ts.at(i + 1)
	if ts.fixedArgument(i) {
		f.importWhole(p, argument.text)
		return i + 2
	}
	start := argument.text[:strings.LastIndexByte(argument.text, '/')+1]
	folder := path.Join(path.Dir(f.file), start)
	fixed := argument.kind == literal && strings.HasPrefix(start, ".") && strings.Trim(start, "./") != ""
	if files := filter(f.tree.under(folder), f.isSource); fixed && len(files) > 0 {
		p.needs = append(p.needs, symbols(files, everything)...)
	} else {
		p.does |= loadsCode
	}
	return i + 1
}

// javascriptAbility says what using a dotted name lets code do.
func javascriptAbility(name string) ability {
	last := strings.TrimSuffix(lastName(name), "Sync")
	switch {
	case scan.OneOf(name, "eval Worker SharedWorker require.context createRequire module.createRequire"),
		strings.HasPrefix(name, "import.meta.glob"):
		return loadsCode
	case scan.OneOf(name, "Bun.spawn Bun.spawnSync Bun.build Deno.Command Deno.run"):
		return startsProcesses
	case scan.OneOf(last, "readdir opendir readDir glob globby"), scan.OneOf(name, "fg glob.sync fg.sync"):
		return listsFolders
	case scan.OneOf(last, "readFile readJson readJSON readTextFile createReadStream toMatchFileSnapshot"),
		scan.OneOf(lastName(name), "existsSync statSync accessSync openSync cpSync copyFileSync"),
		strings.HasPrefix(name, "fs.") && scan.OneOf(last, "stat access open cp copy copyFile"):
		return readsFiles
	case name == "process.execPath":
		return startsProcesses | namesInterpreter
	case scan.OneOf(last, "fork execaNode"), scan.OneOf(name, "process.argv process.argv0"):
		return namesInterpreter
	case name == "process.cwd":
		return climbs
	}
	return 0
}
