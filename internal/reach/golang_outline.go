package reach

// Go compiles a package whole, but each of its tests runs only a part of it. This file reads a Go
// file by its declarations, to find the slow tests that a change cannot reach.

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// goDeclarations is [golang] with a part for each top-level declaration. A method is a part of its
// type, since code outside the project may call it through an interface or by reflection.
type goDeclarations struct {
	*golang
	// scopes holds, by folder, the files that declare each name.
	scopes  map[string]*goScope
	changes []change
}

// goScope is what the files of one folder declare.
type goScope struct {
	name      string // the package's
	declaring map[string][]string
	variables []string
	// imports holds the files that import each path, of those that are unchanged and always built.
	imports map[string][]string
}

func (g *goDeclarations) scope(folder string) *goScope {
	if known := g.scopes[folder]; known != nil {
		return known
	}
	scope := &goScope{declaring: map[string][]string{}, imports: map[string][]string{}}
	g.scopes[folder] = scope
	for _, file := range g.sources[folder] {
		ts, _ := lex(g.tree.read(file), goSyntax)
		if name := ts.at(1).text; !isGoTest(file) && (scope.name == "" || name != "main") {
			scope.name = name
		}
		isChanged := slices.ContainsFunc(g.changes, func(c change) bool { return c.path == file })
		isSettled := !isChanged && g.isAlwaysBuilt(file)
		for _, declaration := range goStatements(ts) {
			if at := goImportPath(declaration); at > 0 && isSettled {
				scope.imports[declaration[at].text] = append(scope.imports[declaration[at].text], file)
			}
			names := goNames(declaration)
			if declaration.is(0, "var") {
				scope.variables = append(scope.variables, names...)
			}
			for _, name := range names {
				if !slices.Contains(scope.declaring[name], file) {
					scope.declaring[name] = append(scope.declaring[name], file)
				}
			}
		}
	}
	return scope
}

// runsOnLoad leaves a missing name to the compiler. It holds for a removed one that the package
// still uses: that may now mean something else, or be a type that has lost a method.
func (*goDeclarations) runsOnLoad(g *graph, c change, e edit) bool {
	isStillUsed := func(name string) bool {
		for file, o := range g.outlines {
			targets, isBound := o.imported[name]
			isPackage := isBound && len(targets) == 0
			uses := func(p *part) bool { return slices.Contains(p.uses, name) }
			if path.Dir(file) == path.Dir(c.path) && !isPackage && slices.ContainsFunc(o.parts, uses) {
				return true
			}
		}
		return false
	}
	return e.changesState || c.deleted || slices.ContainsFunc(e.gone, isStillUsed)
}

// goFile reads one Go file into an outline.
type goFile struct {
	*goDeclarations
	file, source string
	result       *outline
	// packages maps the name of each imported package of the project to its folder, and unnamed
	// lists the folders whose names need no package before them.
	packages map[string]string
	unnamed  []string
	// loads is what its imports run, whether or not any test uses them.
	loads []symbol
}

func (g *goDeclarations) outline(file, source string) *outline {
	ts, ok := lex(source, goSyntax)
	whole := g.outlineOf(file, source, ts)
	if !ok || containsAny(source, "go:linkname testing.Coverage") || strings.Contains(source, `import "C"`) {
		whole.parts[0].does |= loadsCode
		return whole
	}
	folder := path.Dir(file)
	o := &outline{testCode: whole.testCode, variables: g.scope(folder).variables}
	f := goFile{
		goDeclarations: g, file: file, source: source, result: o,
		packages: map[string]string{}, unnamed: []string{folder},
	}
	o.divide(source, goStatements(ts), f.declaration)
	if ts.is(0, "package") && slices.Contains(g.changes, change{path: file, added: true}) &&
		!strings.Contains(source, "//go:debug") {
		// A new file's package clause and build constraints bear only on its own declarations.
		o.parts = append(o.parts[1:len(o.parts)-1], &part{})
	}
	o.parts = append(o.parts, &part{needs: f.loads})
	g.readDirectives(file, source, o)
	for _, p := range o.parts {
		p.source = withoutGoComments(p.source)
	}
	return o
}

func (f *goFile) declaration(ts tokens) *part {
	p := &part{}
	text := f.source[ts[min(1, len(ts)-1)].start:ts[len(ts)-1].end]
	p.methods = []string{text}
	switch {
	case ts.is(0, "package"):
		return p
	case ts.is(0, "import"):
		f.readImport(p, ts)
		return p
	}
	f.readBody(p, ts)
	hidden, methodName := f.hiddenVariables(ts), goMethodName(ts)
	for i, t := range ts {
		if t.kind == word && !ts.isMember(i) && i != methodName && !slices.Contains(hidden, t.text) {
			name, next := ts.dotted(i)
			f.use(p, name)
			if scan.OneOf(lastName(name), "Caller Callers Lshortfile Llongfile AddSource") {
				p.does |= readsLines
			}
			if assignsInGo(ts, i, next) {
				p.writes = append(p.writes, write{variable: t.text, method: text})
			}
		}
	}
	p.noteWrites(ts, text)
	// A parameter that is written to must still count as one, so it keeps a name that no variable has.
	for _, list := range [][]write{p.writes, p.lends} {
		for i, w := range list {
			if head, _, _ := strings.Cut(w.variable, "."); slices.Contains(hidden, head) {
				list[i].variable = "parameter " + w.variable
			}
		}
	}
	names := goNames(ts)
	if ts.is(0, "var") && !holdsGoConstant(ts) {
		for _, name := range names {
			f.result.share(name, p)
		}
	}
	switch {
	case ts.is(0, "func", "init"), ts.is(0, "func", "TestMain"), ts.is(0, "var") && callsOnLoad(ts):
	case ts.is(0, "func", "(") && isGoTest(f.file) && !f.isTestType(names[0]):
		// A test may call it on a value that only the code under test has named.
	case len(names) == 0:
		p.names = []string{neverRuns}
	default:
		p.names = names
		if ts.is(0, "func", names[0]) && isGoTest(f.file) && scan.HasPrefix(names[0], "Test", "Fuzz", "Example") {
			p.role = isTest
		}
	}
	return p
}

// hiddenVariables returns the package's variables whose names a function gives to its parameters.
// A variable is no type, so at the head of a parameter its name can only be the parameter's own.
func (f *goFile) hiddenVariables(ts tokens) (hidden []string) {
	open := max(goMethodName(ts), 1) + 1
	if !ts.is(0, "func") || !ts.is(open, "(") {
		return nil
	}
	for i, end := open+1, ts.closing(open); i < end; i++ {
		beginsParameter := ts[i].depth == 1 && (i == open+1 || ts.is(i-1, ","))
		// The tests of a folder may be another package, whose variable is named like a type here.
		isDeclaredOnce := len(f.scope(path.Dir(f.file)).declaring[ts[i].text]) == 1
		if beginsParameter && isDeclaredOnce && slices.Contains(f.result.variables, ts[i].text) {
			hidden = append(hidden, ts[i].text)
		}
	}
	return hidden
}

func (f *goFile) isTestType(name string) bool {
	files := f.scope(path.Dir(f.file)).declaring[name]
	return len(filter(files, isGoTest)) == len(files)
}

// readImport binds an imported package. It may do anything as it is loaded, unless it is loaded
// anyway, or is one of Go's own that register nothing. Then it matters only to the code that uses it.
func (f *goFile) readImport(p *part, ts tokens) {
	at := goImportPath(ts)
	if at < 0 {
		return
	}
	importPath, files := ts[at].text, f.imported(ts[at].text)
	name := path.Base(strings.TrimSuffix(importPath, "/v2"))
	if len(files) > 0 {
		name = f.scope(path.Dir(files[0])).name
	}
	if at > 1 {
		name = ts[1].text
	}
	f.loads, p.does = append(f.loads, symbols(files, onLoad)...), goImportAbility(importPath)
	f.result.bind(name, nil, "")
	switch {
	case len(files) > 0 && name == ".":
		f.unnamed = append(f.unnamed, path.Dir(files[0]))
	case len(files) > 0:
		f.packages[name] = path.Dir(files[0])
	}
	top, _, _ := strings.Cut(importPath, "/")
	registers := scan.HasPrefix(importPath, "image/", "crypto/") || scan.OneOf(importPath, "expvar net/http/pprof")
	isStandard := len(files) == 0 && !strings.Contains(top, ".") && !registers
	isLoaded := slices.ContainsFunc(f.scope(path.Dir(f.file)).imports[importPath], func(other string) bool {
		return other != f.file && (isGoTest(f.file) || !isGoTest(other))
	})
	// A package's name need not be the end of its path, so the file must be seen to use that.
	isNamed := !strings.ContainsAny(name, ".-") && strings.Contains(f.source, name+".")
	if name != "_" && name != "." && (isStandard || isLoaded && isNamed) {
		p.names = []string{name}
	}
}

// use records that a part uses a dotted name, and binds that to the files which declare it. Any use
// of a package's variable counts as lending it.
func (f *goFile) use(p *part, dotted string) {
	head, rest, _ := strings.Cut(dotted, ".")
	p.uses = append(p.uses, head)
	if slices.Contains(f.result.variables, head) {
		p.lends = append(p.lends, write{variable: head, method: p.methods[0]})
	}
	if _, bound := f.result.imported[head]; !bound {
		for _, folder := range f.unnamed {
			if files := f.declaring(folder, head); len(files) > 0 {
				f.result.bind(head, files, head)
			}
		}
	}
	if folder, imported := f.packages[head]; imported {
		member, _, _ := strings.Cut(rest, ".")
		files := f.declaring(folder, member)
		p.needs = append(p.needs, symbols(files, member)...)
		if slices.Contains(f.scope(folder).variables, member) {
			// No Go name has a slash, so this one stands for nothing else.
			local := head + "/" + member
			f.result.bind(local, files, member)
			p.lends = append(p.lends, write{variable: local, method: p.methods[0]})
		}
	}
}

// declaring returns the files in a folder that declare a name, and that this file can see.
func (f *goFile) declaring(folder, name string) []string {
	seesTests := isGoTest(f.file) && folder == path.Dir(f.file)
	return filter(f.scope(folder).declaring[name], func(file string) bool {
		return seesTests || !isGoTest(file)
	})
}
