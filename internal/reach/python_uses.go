package reach

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// read notes what the tokens at i mean for a part, and returns the index after them.
func (f *pythonFile) read(p *part, ts tokens, i int) int {
	t := ts[i]
	begins := t.first || ts.is(i-1, ":") || ts.is(i-1, ";")
	switch {
	case t.kind == literal:
		f.readString(p, ts, i)
	case t.kind == mark:
	case begins && t.depth == 0 && (t.text == "import" || t.text == "from"):
		return f.readImport(p, ts, i)
	default:
		name, next := ts.dotted(i)
		if !ts.is(i-1, ".") && !ts.is(i-1, "def") {
			p.uses = append(p.uses, name)
		} else {
			name = "." + name
		}
		f.readCall(p, ts, name, next)
		return next
	}
	return i + 1
}

// readAll notes in a part what the tokens import, use and do.
func (f *pythonFile) readAll(p *part, ts tokens) {
	for i := 0; i < len(ts); {
		i = f.read(p, ts, i)
	}
}

func (f *pythonFile) readString(p *part, ts tokens, i int) {
	t := ts[i]
	if f.doctests && strings.Contains(t.text, ">>>") {
		f.readDoctest(p, t.text)
		return
	}
	if t.first && t.depth == 0 && !t.holes && (i+1 == len(ts) || ts[i+1].first) {
		return // a docstring
	}
	p.noteText(ts, i)
	// In "{ROOT}/docs/api.json", only what follows the hole can be matched with a path.
	p.texts = append(p.texts, strings.Split(t.text, "}/")[1:]...)
	p.needs = append(p.needs, symbols(f.tree.namedBy(t.text, f.isSource), everything)...)
	if strings.ContainsAny(t.text, "{}") || !strings.Contains(t.text, " ") ||
		strings.ContainsAny(t.text, "[|") {
		// It may be an f-string, a type in quotes or the name of a fixture.
		before := len(p.uses)
		p.noteNamesIn(t.text)
		for _, name := range p.uses[before:] {
			if t.holes && strings.Contains(t.text, name+"(") {
				f.readCall(p, nil, name, 0)
			}
		}
	}
	if module, rest, dotted := strings.Cut(strings.Replace(t.text, ":", ".", 1), "."); dotted {
		// mock.patch, entry points and settings name code as "shop.tax.rate" or "shop.web:app".
		if rest != "" && !strings.ContainsAny(t.text, " /*") {
			files := filter(f.resolve(f.file, module), f.isTopLevel)
			p.needs = append(p.needs, symbols(files, rest)...)
		}
	}
	if program, _, _ := strings.Cut(t.text, " "); slices.Contains(f.scripts, program) {
		p.does |= namesInterpreter
	}
	if ts.is(0, "pytest_plugins") {
		p.needs = append(p.needs, symbols(f.resolve(f.file, t.text), everything)...)
	}
}

// readDoctest reads the code in a docstring's examples as if the part itself held it.
func (f *pythonFile) readDoctest(p *part, docstring string) {
	code := ""
	for line := range strings.Lines(docstring) {
		if line = strings.TrimLeft(line, " \t"); scan.HasPrefix(line, ">>> ", "... ") {
			code += strings.ReplaceAll(line[len(">>> "):], ">>>", "") + "\n"
		}
	}
	ts, ok := lex(code, pythonSyntax)
	if !ok {
		p.does |= loadsCode
	}
	f.readAll(p, ts)
}

// readImport reads an import statement from i, and returns the index after it.
func (f *pythonFile) readImport(p *part, ts tokens, i int) int {
	from := ""
	if ts.is(i, "from") {
		for i++; i < len(ts) && !ts.is(i, "import"); i++ {
			from += strings.Trim(ts[i].text, `\`)
		}
	}
	for i++; i < len(ts) && (!ts[i].first || ts[i].depth > 0) && !ts.is(i, ";"); {
		if ts[i].kind != word && !ts.is(i, "*") {
			i++
			continue
		}
		name, next := ts.dotted(i)
		alias := ""
		if i = next; ts.is(i, "as") {
			alias = ts.at(i + 1).text
			i += 2
		}
		f.bindImport(p, from, name, alias)
	}
	return i
}

// bindImport records "from FROM import NAME as ALIAS", in which from and alias may be empty.
func (f *pythonFile) bindImport(p *part, from, name, alias string) {
	local := cmp.Or(alias, name)
	if from == "" {
		p.needs = append(p.needs, symbols(f.resolve(f.file, name), onLoad)...)
		if alias == "" {
			name, _, _ = strings.Cut(name, ".")
			local = name
		}
		f.result.bind(local, f.resolve(f.file, name), everything)
		f.external[local], f.bound = name, append(f.bound, local)
		return
	}
	files := f.resolve(f.file, from)
	p.needs = append(p.needs, symbols(files, onLoad)...)
	if name == "*" {
		f.result.wildcards = append(f.result.wildcards, files...)
		p.does |= pythonAbility(from + ".*")
		return
	}
	submodule := from + "." + name
	if strings.HasSuffix(from, ".") {
		submodule = from + name
	}
	p.needs = append(p.needs, symbols(f.resolve(f.file, submodule), onLoad)...)
	f.result.bind(local, files, name)
	f.external[local], f.bound = from+"."+name, append(f.bound, local)
}

// readCall notes what using a dotted name lets a part do. Its arguments, if any, open at next.
func (f *pythonFile) readCall(p *part, ts tokens, name string, next int) {
	if head, _, _ := strings.Cut(name, "."); f.external[head] != "" {
		name = f.external[head] + name[len(head):]
	}
	switch last := lastName(name); {
	case isImporter(name) && ts.is(next, "("):
		f.readComputedImport(p, ts, next)
	case name == "globals", name == "sys.modules" && ts.is(next, "[", "__name__", "]"):
		p.needs = append(p.needs, symbol{f.file, everything})
	case name == "sys.modules" && ts.is(next, "["),
		name == "sys.modules.get" && !ts.fixedArgument(next):
		if key := ts.at(next + 1); key.kind == literal && !key.holes && ts.is(next+2, "]") {
			p.needs = append(p.needs, symbols(f.resolve(f.file, key.text), everything)...)
		} else {
			p.does |= loadsCode
		}
	case strings.Contains(name, "metadata.version"), strings.HasSuffix(name, ".metadata.metadata"):
		p.texts = append(p.texts, "pyproject.toml")
	case last == "getfixturevalue":
		p.needs = append(p.needs, symbols(f.conftests, everything)...)
	case last == "open" && (ts.fixedArgument(next) || opensToWrite(ts, next)):
	case name == "__file__" && path.Dir(f.file) == f.tree.dir,
		last == "dirname" && isDirname(ts, next+1):
		p.does |= climbs
	default:
		p.does |= f.abilityOf(name)
	}
}

func (py *python) abilityOf(name string) ability {
	does, known := py.abilities[name]
	if !known {
		does = pythonAbility(name)
		py.abilities[name] = does
	}
	return does
}

// isImporter reports whether a function imports the module that its first argument names.
func isImporter(name string) bool {
	return scan.OneOf(lastName(name), "import_module __import__ importorskip")
}

func isDirname(ts tokens, i int) bool {
	name, _ := ts.dotted(i)
	return lastName(name) == "dirname"
}

func opensToWrite(ts tokens, open int) bool {
	return ts.is(open, "(") && slices.ContainsFunc(ts[open:ts.closing(open)], func(t token) bool {
		isArgument := t.kind == literal && t.depth == ts[open].depth+1
		return isArgument && scan.OneOf(t.text, "w wb wt a ab x xb")
	})
}

// readComputedImport narrows a call of import_module to a package, if its argument begins with one.
func (f *pythonFile) readComputedImport(p *part, ts tokens, open int) {
	module := ts.at(open + 1).text
	if ts.at(open+1).kind != literal {
		module = ""
	}
	if !ts.fixedArgument(open) {
		module = module[:strings.IndexAny(module+"{", "{%")]
		module = module[:strings.LastIndexByte(module, '.')+1]
	}
	// A second argument is given only for a relative name, and says to which package.
	end := ts.closing(open)
	anchor := ts.at(end - 1)
	anchored := ts.is(end-2, ",") || ts.is(end-3, "package", "=")
	switch relative := strings.HasPrefix(module, "."); {
	case module != "" && !relative:
	case !anchored || !ts.is(open-1, "import_module") || strings.HasPrefix(module, ".."):
		module = ""
	case anchor.kind == literal && !anchor.holes:
		module = anchor.text + module
	case scan.OneOf(anchor.text, "__package__ __name__"):
		module = cmp.Or(module, ".")
	default:
		module = ""
	}
	if module == "" {
		p.does |= loadsCode
		return
	}
	if strings.Trim(module, ".") != "" {
		module = strings.TrimSuffix(module, ".")
	}
	p.needs = append(p.needs, symbols(f.resolve(f.file, module), everything)...)
}

// pythonAbility says what the thing with a full dotted name lets code do.
func pythonAbility(name string) ability {
	const processModules = "subprocess pexpect sh plumbum pty playwright selenium testcontainers " +
		"docker mypy pylint flake8 sphinx mkdocs nbclient pytester testdir script_runner"
	// These find code by its name or its place, and not through an import that can be seen.
	const loaderModules = "django celery alembic scrapy airflow hydra stevedore runpy doctest " +
		"imp pydoc pkg_resources sybil mktestdocs pytest_examples"
	const loaders = "import_module __import__ spec_from_file_location SourceFileLoader " +
		"exec_module load_module walk_packages iter_modules resolve_name entry_points " +
		"__subclasses__ load_setuptools_entrypoints import_string loadTestsFromName discover"
	const readers = "open read_text read_bytes getsource getsourcelines getfile getline get_data " +
		"exists is_file isfile stat copyfile copy2"
	module, member, _ := strings.Cut(name, ".")
	last := lastName(name)
	switch {
	case scan.OneOf(module, processModules), strings.HasPrefix(last, "create_subprocess"),
		module == "os" && scan.HasPrefix(member, "system", "popen", "spawn", "posix_spawn", "exec"),
		name == "os.*":
		return startsProcesses
	case scan.OneOf(module, loaderModules), scan.OneOf(last, loaders),
		scan.OneOf(name, "exec eval pytest.main"):
		return loadsCode
	case name == "sys.executable":
		return startsProcesses | namesInterpreter
	case scan.OneOf(last, "listdir scandir iterdir glob iglob rglob copytree"),
		last == "walk" && module != "ast":
		return listsFolders
	case scan.OneOf(last, readers) && member != "", name == "open",
		scan.OneOf(member, "__file__ __path__"):
		return readsFiles
	case containsAny(name, ".parents .parent.parent .pardir .curdir .rootdir .rootpath"),
		scan.OneOf(last, "cwd getcwd"):
		return climbs
	}
	return 0
}

func lastName(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }
