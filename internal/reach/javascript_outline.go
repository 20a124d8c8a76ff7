package reach

import (
	"path"
	"slices"

	"pawl/internal/scan"
)

// javascriptFile reads one JavaScript or TypeScript file into an outline.
type javascriptFile struct {
	*javascript
	file   string
	result *outline
	// lookedInto holds the names whose members its definitions read as the file is loaded.
	lookedInto []string
	// values holds the names that it surely uses as values. It is nil unless the file is TypeScript,
	// whose compiler drops an import from which only types are used.
	values map[string]bool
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
	if scan.OneOf(path.Ext(file), ".ts .tsx .mts .cts") {
		f.values = usedAsValues(ts)
	}
	o.divide(source, javascriptStatements(ts), f.statement)
	component := scan.OneOf(path.Ext(file), ".vue .svelte .astro")
	if !ok && !component || js.units[file] && js.typeChecked && isTypeTest(file) {
		// It could not be read, or it is a test of types, for which the whole project is checked.
		o.parts = append(o.parts, &part{does: loadsCode})
	}
	if path.Ext(file) != ".ts" && containsAny(source, "</ />") {
		o.parts = append(o.parts, &part{needs: append(js.jsxRuntimes(), o.unmentionedImports()...)})
	}
	o.parts = append(o.parts, &part{uses: f.lookedInto})
	if !ok || component || js.checksEachFile {
		o.undivide()
	}
	return o
}

// unmentionedImports returns what a file imports and never names, as it does the function that its
// tags are compiled to.
func (o *outline) unmentionedImports() (all []symbol) {
	for local, targets := range o.imported {
		if !slices.ContainsFunc(o.parts, func(p *part) bool { return p.mentions(local) }) {
			all = append(all, targets...)
		}
	}
	return all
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
	case scan.OneOf(t.text, "from extends implements as satisfies"),
		ts.is(i-1, "."), ts.is(i-1, ","):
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
	p.names, p.mayNotLoad = javascriptDefinition(ts), len(p.needs) > 0 && !isPlainRequire(ts)
	at := 0
	if ts.is(0, "export") {
		at++
	}
	isType := scan.OneOf(ts.at(at).text, "type interface declare")
	if len(p.names) > 0 && !isType && !ts.has("(") {
		f.lookedInto = append(f.lookedInto, membersRead(ts)...)
	}
	if !f.sharesProcess {
		return p
	}
	p.noteWrites(ts, "")
	switch name := ts.at(at + 1).text; {
	case !scan.OneOf(ts.at(at).text, "const let var"):
	case ts.is(at+2, "=", "require"):
		f.result.bind(name, nil, everything)
	default:
		f.result.variables = append(f.result.variables, name)
	}
	const declarations = "export exports module function async class const let var type interface"
	if ts[0].kind != literal && !scan.OneOf(ts[0].text, declarations) && !f.units[f.file] {
		p.does |= changesState
	}
	return p
}

// isPlainRequire reports whether a statement calls require at once, and not in a function or a block.
func isPlainRequire(ts tokens) bool {
	at := slices.IndexFunc(ts, func(t token) bool { return t.kind == word && t.text == "require" })
	return at >= 0 && ts[at].depth == 0 && !ts[:at].has(">") && !ts[:at].has("(")
}

// membersRead returns the names of which a value takes a member, as in theme.colors.primary, or that
// it spreads. That fails on loading if the member is gone, whoever uses the value.
func membersRead(ts tokens) (uses []string) {
	for i := 0; i < len(ts); i++ {
		if ts[i].kind == word {
			name, next := ts.dotted(i)
			if next > i+1 || ts.is(next, "[") || ts.is(i-2, ".", ".") {
				uses = append(uses, name)
			}
			i = next - 1
		}
	}
	return uses
}

// browserGlobals are the names that a test in another environment does not have.
const browserGlobals = "window document navigator self location localStorage sessionStorage HTMLElement"

// readModuleStatement reads an import, or an export that only lists names, and reports whether the
// statement is one.
func (f *javascriptFile) readModuleStatement(p *part, ts tokens) bool {
	i, forTypes := 1, false
	if ts.is(1, "type") && !ts.is(2, "from") && !ts.is(2, ",") {
		i, forTypes = 2, !f.checksEachFile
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
			p.texts = append([]string{ts[source].text}, files...)
		}
	}
	p.mayNotLoad = imports && source > 1 && f.values != nil
	for ; i <= end; i++ {
		name := ts[i].text
		modifier := name == "type" && ts.at(i+1).kind == word && !ts.is(i+1, "as")
		if modifier || ts[i].kind == mark && name != "*" {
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
		p.mayNotLoad = p.mayNotLoad && !f.values[local]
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
		isMethod := ts.at(i+1).kind == word && ts.is(i+2, "(")
		static := ts.is(i, "static") && !isMethod
		if ts.is(i, "@") || static || t.depth == 0 && (ts.is(i, "(") || scan.OneOf(t.text, browserGlobals)) {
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
		parameters := ts.is(i, "(") && (after == arrow || ts.is(after, ":"))
		return parameters || arrow == i+1 || ts.is(i, "<")
	}
	for j, t := range ts {
		tagged := t.kind == literal && ts.at(j-1).kind == word
		acts := t.kind != literal && scan.OneOf(t.text, "( = < new await delete")
		isKey := ts.is(j+1, ":") || ts.is(j-1, ".")
		if tagged || acts || t.kind == word && !isKey && scan.OneOf(t.text, browserGlobals) || t.depth == 0 && ts.is(j, ",") {
			return false
		}
	}
	return true
}
