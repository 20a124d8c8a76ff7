package reach

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"pawl/internal/scan"
)

// golang is the language of go test. Its units are the folders of packages, which is also what Go
// compiles, so a file is one part. The imports of every file count, whatever its build constraints.
type golang struct {
	tree    *tree
	options string              // wherever build tags may be set
	modules map[string]string   // each module's folder, by its path
	sources map[string][]string // each package's files, by its folder
}

func newGo(t *tree, command string) *golang {
	g := &golang{
		tree: t, options: command + " " + os.Getenv("GOFLAGS"),
		modules: map[string]string{}, sources: map[string][]string{},
	}
	for _, file := range t.named["go.mod"] {
		g.modules[modfile.ModulePath([]byte(t.read(file)))] = path.Dir(file)
	}
	for _, file := range filter(t.files, g.isSource) {
		g.sources[path.Dir(file)] = append(g.sources[path.Dir(file)], file)
	}
	return g
}

func (g *golang) isSource(file string) bool {
	return path.Ext(file) == ".go" && !hasFolder(file, "testdata vendor")
}

func (g *golang) files(unit string) []string { return g.sources[unit] }

func (g *golang) setup(string) []symbol { return nil }

func (g *golang) configuration() string { return g.options }

// affectsAll holds where a package may have lost its last file to a build constraint. "./..." then
// passes it by, but naming it is an error.
func (g *golang) affectsAll(c change, _ edit) string {
	if !g.isSource(c.path) || !c.deleted && !strings.Contains(g.tree.read(c.path), "go:build") {
		return ""
	}
	left := filter(g.sources[path.Dir(c.path)], g.tree.onDisk)
	if len(left) > 0 && !slices.ContainsFunc(left, g.isAlwaysBuilt) {
		return "is in a package that build constraints may leave out"
	}
	return ""
}

func (*golang) runsOnLoad(g *graph, c change, e edit) bool { return g.mayBreakImports(c, e) }

// others returns the packages of the suite's modules that had no results. Those without tests must
// still compile, and go test accepts them by name if a file of theirs is certainly built.
func (g *golang) others(known []string, changes []change) (units, doubtful []string) {
	tested := map[string]bool{g.moduleOf(g.tree.dir): true}
	for _, unit := range known {
		tested[g.moduleOf(unit)] = true
	}
	for folder, files := range g.sources {
		module := g.moduleOf(folder)
		if module == "" || !tested[module] || slices.Contains(known, folder) {
			continue
		}
		built := slices.ContainsFunc(files, func(file string) bool {
			return !isGoTest(file) && g.isAlwaysBuilt(file)
		})
		leftOut := slices.ContainsFunc(files, func(file string) bool {
			return isGoTest(file) && !slices.Contains(changes, change{path: file, added: true})
		})
		if built && !leftOut {
			units = append(units, folder)
		} else {
			doubtful = append(doubtful, folder)
		}
	}
	return units, doubtful
}

// isAlwaysBuilt reports whether neither a file's name nor its text can tie it to a platform or a tag.
func (g *golang) isAlwaysBuilt(file string) bool {
	source, name := g.tree.read(file), strings.TrimSuffix(path.Base(file), "_test.go")
	return source != "" && !strings.Contains(name, "_") && !strings.Contains(source, "go:build")
}

// moduleOf returns the folder of the module whose ./... matches a package, or "".
func (g *golang) moduleOf(folder string) string {
	for ; !g.tree.has(path.Join(folder, "go.mod")); folder = path.Dir(folder) {
		if strings.ContainsAny(path.Base(folder)[:1], "._") {
			return ""
		}
	}
	return folder
}

func isGoTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

func (g *golang) outline(file, source string) *outline {
	ts, _ := lex(source, goSyntax)
	return g.outlineOf(file, source, ts)
}

// outlineOf makes one part of a whole file.
func (g *golang) outlineOf(file, source string, ts tokens) *outline {
	p := &part{source: source}
	importsTesting := func(t token) bool { return t.kind == literal && t.text == "testing" }
	o := &outline{
		parts: []*part{p}, testCode: looksLikeTestCode(file) || slices.ContainsFunc(ts, importsTesting),
	}
	g.readBody(p, ts)
	p.tidy()
	g.readDirectives(file, source, o)
	return o
}

// readBody notes in a part the packages and files that some tokens name, and what they can do.
func (g *golang) readBody(p *part, ts tokens) {
	for i := 0; i < len(ts); i++ {
		switch ts[i].kind {
		case literal:
			if files := g.imported(ts[i].text); files != nil {
				p.needs = append(p.needs, symbols(files, onLoad)...)
			} else if !isGoImport(ts, i) {
				p.noteText(ts, i)
			}
			p.does |= goImportAbility(ts[i].text)
		case word:
			name, next := ts.dotted(i)
			p.does |= goAbility(name, ts, next)
			i = next - 1
		}
	}
}

// readDirectives applies the comments that speak to the compiler.
func (g *golang) readDirectives(file, source string, o *outline) {
	tag := soleBuildTag(source)
	for _, p := range o.parts {
		if tag != "" && !strings.Contains(g.options, tag) {
			// The file is left out, though its imports still count in case that is mistaken.
			p.does, p.texts = 0, nil
		}
		for _, directive := range strings.Split(p.source, "//go:embed ")[1:] {
			for _, pattern := range commandWords(firstLine(directive)) {
				pattern = strings.TrimPrefix(pattern, "all:")
				p.embeds = append(p.embeds, path.Join(path.Dir(file), pattern))
			}
		}
	}
}

// soleBuildTag returns the tag that a test file begins by asking for, if it is the project's own.
func soleBuildTag(source string) string {
	const platforms = "unix linux darwin windows freebsd openbsd netbsd " +
		"amd64 arm64 386 arm cgo gc race"
	tag, found := strings.CutPrefix(strings.TrimSpace(firstLine(source)), "//go:build ")
	if !found || strings.ContainsAny(tag, " !|&.") || scan.OneOf(tag, platforms) {
		return ""
	}
	return tag
}

func isGoImport(ts tokens, i int) bool {
	for i > 0 && (ts[i].depth > 0 || !ts[i].first) {
		i--
	}
	return ts.is(i, "import")
}

// imported returns the files of the project's package that has an import path, without its tests.
func (g *golang) imported(importPath string) (files []string) {
	for module, folder := range g.modules {
		if importPath == module || strings.HasPrefix(importPath, module+"/") {
			inside := path.Join(folder, importPath[len(module):])
			files = append(files, slices.DeleteFunc(slices.Clone(g.sources[inside]), isGoTest)...)
		}
	}
	return files
}

func goImportAbility(importPath string) ability {
	switch {
	case scan.OneOf(importPath, "os/exec golang.org/x/sys/execabs"),
		containsAny(importPath, "/testscript /testcontainers-go /gexec /icmd rsc.io/script"):
		return startsProcesses
	case scan.OneOf(importPath, "plugin go/build go/importer"),
		strings.HasPrefix(importPath, "golang.org/x/tools/go/"):
		return loadsCode
	}
	return 0
}

// goAbility says what using a dotted name lets code do. Its arguments, if any, open at next.
func goAbility(name string, ts tokens, next int) ability {
	fixed := ts.fixedArgument(next)
	walks := scan.OneOf(lastName(name), "Walk WalkDir CopyFS") && !strings.HasPrefix(name, "ast.")
	reads := scan.OneOf(name, "os.ReadFile os.Open os.OpenFile os.Stat ioutil.ReadFile") ||
		name == "parser.ParseFile"
	lists := scan.OneOf(lastName(name), "ReadDir Glob ParseDir ParseGlob DirFS")
	switch {
	case scan.OneOf(name, "os.StartProcess syscall.Exec syscall.ForkExec"):
		return startsProcesses
	case scan.OneOf(name, "os.Getwd runtime.Caller"):
		return climbs
	case fixed && strings.Trim(ts[next+1].text, "./*") != "":
		return 0 // the path is among the part's texts
	case walks, lists && fixed:
		return listsFolders
	case lists, reads:
		return readsFiles
	}
	return 0
}
