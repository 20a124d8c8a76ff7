package reach

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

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
	if !ts.isMember(i) {
		p.uses = append(p.uses, name)
	}
	const importers = "require import requireActual importActual requireMock importMock " +
		"createMockFromModule unstable_mockModule"
	mocks := scan.OneOf(name, "jest.mock jest.doMock vi.mock vi.doMock") && !ts.is(next+1, "import")
	imports := mocks || scan.OneOf(lastName(name), importers)
	if ts.is(next, "(") && (strings.HasSuffix(strings.ToLower(name), "mock") || lastName(name) == "unstable_mockModule") {
		// vi.mock also takes the path inside a call of import.
		for _, argument := range []token{ts.at(next + 1), ts.at(next + 3)} {
			if argument.kind == literal {
				files, _ := f.resolve(f.file, argument.text)
				p.mocks = append(p.mocks, files...)
			}
		}
	}
	switch {
	case imports && ts.is(next, "(") && !ts.is(next+1, ")"):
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

// usedAsValues returns the names that stand where no type can: called, constructed, opening a tag,
// or first among a call's arguments.
func usedAsValues(ts tokens) map[string]bool {
	values := map[string]bool{}
	for i, t := range ts {
		if t.kind != word || ts.isMember(i) {
			continue
		}
		_, next := ts.dotted(i)
		opensTag := ts.is(i-1, "<") && (ts.is(next, "/") || ts.at(next).kind == word && ts.is(next+1, "="))
		isArgument := ts.is(i-1, "(") && ts.at(i-2).kind == word && (ts.is(next, ")") || ts.is(next, ","))
		if ts.is(next, "(") || ts.is(i-1, "new") || opensTag || isArgument {
			values[t.text] = true
		}
	}
	return values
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
		files := f.modulesAt(path.Join(path.Dir(f.file), text))
		p.needs = append(p.needs, symbols(files, everything)...)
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
		p.texts = append(append(p.texts, specifier), files...)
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
	relative := strings.HasPrefix(start, ".") && strings.Trim(start, "./") != ""
	fixed := argument.kind == literal && relative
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
	case scan.OneOf(name, "eval Worker SharedWorker require.context"), last == "createRequire",
		strings.HasPrefix(name, "import.meta.glob"):
		return loadsCode
	case scan.OneOf(name, "Bun.spawn Bun.spawnSync Bun.build Deno.Command Deno.run"):
		return startsProcesses
	case scan.OneOf(last, "readdir opendir readDir glob globby"),
		scan.OneOf(name, "fg glob.sync fg.sync"):
		return listsFolders
	case scan.OneOf(last, "readFile readJson readJSON readTextFile createReadStream"),
		last == "toMatchFileSnapshot",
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
