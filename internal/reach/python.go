package reach

import (
	"os"
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// python is the language of pytest and unittest. Its units are test files.
type python struct {
	testFiles
	conftests []string // those above any unit
	plugins   []string // the modules that the settings load with -p or as entry points
	settings  string   // the command, and pytest's sections of the project's settings
	scripts   []string // the commands that the project installs
	doctests  bool
	byPytest  bool
	// skipsFolders says that the settings name folders in which pytest looks for no tests.
	skipsFolders bool
	// namesTestsAsUsual says that pytest collects and groups a file's tests in its default way.
	namesTestsAsUsual bool
	packages          map[string][]string // by name, the folders that hold Python files at any depth
	resolved          map[string][]string
	outlines          map[[2]string]*outline // by file and source
	// abilities holds the answers of abilityOf, as a large project asks about a name many times.
	abilities map[string]ability
	// bases holds the names of the project's classes from which others are derived.
	bases map[string]bool
}

func newPython(t *tree, units []string, runner, command string) *python {
	py := &python{
		testFiles: newTestFiles(t, units), settings: command, byPytest: runner == "pytest",
		packages: map[string][]string{}, resolved: map[string][]string{},
		outlines: map[[2]string]*outline{}, bases: map[string]bool{},
		abilities: map[string]ability{},
	}
	for _, file := range filter(t.files, py.isSource) {
		for folder := range folders(file) {
			name := path.Base(folder)
			if slices.Contains(py.packages[name], folder) {
				break
			}
			py.packages[name] = append(py.packages[name], folder)
		}
	}
	py.conftests = filter(t.named["conftest.py"], func(file string) bool {
		isBelow := func(unit string) bool { return within(unit, path.Dir(file)) }
		return slices.ContainsFunc(units, isBelow)
	})
	for folder := range folders(path.Join(t.dir, "x")) {
		py.readSettings(folder)
	}
	words := strings.FieldsFunc(py.settings, func(r rune) bool {
		return r <= ' ' || strings.ContainsRune(`"',=[]`, r)
	})
	for i, w := range words {
		if i > 0 && words[i-1] == "-p" {
			py.plugins = append(py.plugins, py.resolve("", w)...)
		}
	}
	inert := strings.NewReplacer("doctest_optionflags", "", "doctest_encoding", "")
	py.doctests = strings.Contains(inert.Replace(py.settings), "doctest")
	setUp := py.settings
	for _, file := range py.conftests {
		setUp += strings.ReplaceAll(t.read(file), "'", `"`)
	}
	py.namesTestsAsUsual = !py.doctests && !containsAny(setUp,
		`python_classes python_functions pytest_pycollect "module" "class"`)
	return py
}

// readSettings adds the sections about pytest from a folder's TOML and INI files. Only words are
// looked for in them, so the two formats need not be told apart.
func (py *python) readSettings(folder string) {
	const files = "pyproject.toml pytest.toml .pytest.toml pytest.ini .pytest.ini tox.ini setup.cfg"
	for name := range strings.FieldsSeq(files) {
		section := ""
		for line := range strings.Lines(py.tree.read(path.Join(folder, name))) {
			key, value, assigns := strings.Cut(strings.TrimSpace(line), "=")
			switch {
			case strings.HasPrefix(line, "["):
				section = line
			case strings.HasPrefix(key, "#"):
			case strings.HasPrefix(key, "norecursedirs"):
				py.skipsFolders = true
			case assigns && strings.Contains(section, "scripts"):
				py.scripts = append(py.scripts, strings.Trim(key, `"' `))
			case assigns && strings.Contains(section, "pytest11"):
				py.settings += "\n-p " + value
			case strings.Contains(section, "pytest"):
				py.settings += "\n" + line
			}
		}
	}
}

func (py *python) isSource(file string) bool { return path.Ext(file) == ".py" }

func (py *python) setup(string) []symbol {
	loaded := slices.Concat(py.conftests, py.tree.named["sitecustomize.py"])
	all := append(symbols(loaded, onLoad), symbols(py.plugins, everything)...)
	if strings.Contains(py.settings, "usefixtures") {
		all = append(all, symbols(py.conftests, everything)...)
	}
	return all
}

// others doubts every new file if a conftest.py leaves some out, since pytest runs a file that it
// is given all the same.
func (py *python) others(known []string, changes []change) (units, doubtful []string) {
	if !py.byPytest {
		return py.unlistedByUnittest(), nil
	}
	units, doubtful = py.testFiles.others(known, changes)
	if py.leavesFilesOut(py.conftests) {
		return nil, append(doubtful, units...)
	}
	return units, doubtful
}

// collects reports whether pytest surely comes to a file in its search for tests, if the file lies
// in one of the paths that it searches.
func (py *python) collects(file string, units []string) bool {
	conftests := slices.Clone(py.conftests)
	isSkipped := py.skipsFolders || os.Getenv("PYTEST_ADDOPTS") != "" ||
		containsAny(py.settings, "python_files PYTEST_ADDOPTS")
	for folder := range folders(file) {
		name, conftest := path.Base(folder), path.Join(folder, "conftest.py")
		conftests = append(conftests, conftest)
		isSkipped = isSkipped || !slices.Contains(py.conftests, conftest) && py.tree.has(conftest) &&
			strings.Contains(py.tree.read(conftest), "skip")
		isSkipped = isSkipped || folder != "." && name[0] == '.' || path.Ext(name) == ".egg" ||
			scan.OneOf(name, "build dist node_modules venv CVS _darcs")
	}
	isNamedAlike := func(unit string) bool { return namePattern(unit) == namePattern(file) }
	return !py.leavesFilesOut(conftests) &&
		(hasSibling(file, units) || !isSkipped && slices.ContainsFunc(units, isNamedAlike))
}

func (py *python) leavesFilesOut(conftests []string) bool {
	return slices.ContainsFunc(conftests, func(file string) bool {
		return containsAny(py.tree.read(file), "collect_ignore pytest_ignore_collect")
	})
}

func (py *python) configuration() string { return py.settings }

func (py *python) affectsAll(c change, e edit) string {
	base := path.Base(c.path)
	switch {
	case base == "conftest.py" && !isProse(c.path), slices.Contains(py.conftests, c.path),
		slices.Contains(py.plugins, c.path):
		return "sets up the tests"
	case base == "__init__.py" && (c.added || c.deleted):
		return "decides what is a package"
	case e.changesState:
		return "may leave something behind in the process that all tests share"
	case !py.units[c.path] && py.mayCollect(c.path):
		return "may hold tests that a plug-in collects"
	case !isWriting(c.path) && (strings.Contains(py.settings, "DJANGO_") || py.hasDjango()):
		return "is in a Django project, which finds its modules by name"
	}
	return ""
}

// runsOnLoad also holds for new fields or members in a base, which can keep a class that is derived
// from it from loading.
func (py *python) runsOnLoad(g *graph, c change, e edit) bool {
	isBase := func(name string) bool { return py.bases[name] }
	return g.mayBreakImports(c, e) || slices.ContainsFunc(e.reshaped, isBase)
}

// mayCollect reports whether pytest may find tests in a file that is not named like a test.
func (py *python) mayCollect(file string) bool {
	const collectors = "--doctest-glob --markdown --codeblocks --mypy --pylint --nbval --nbmake"
	if containsAny(py.settings, collectors) {
		return true
	}
	isScript := py.isSource(file) && (isExample(file) || isProse(file))
	if isScript && strings.Contains(py.settings, "doctest-modules") && !py.tree.isLeftOut(file) {
		return true // It is imported to look for doctests, whether or not it has any.
	}
	if !isProse(file) {
		return py.doctests && strings.Contains(py.tree.read(file), ">>>") && !py.tree.isLeftOut(file)
	}
	for unit := range py.units {
		if !py.isSource(unit) && path.Ext(file) != "" && path.Ext(unit) == path.Ext(file) {
			return true
		}
	}
	return py.tree.mentions(py.settings, path.Join(py.tree.dir, "x"), file)
}

func (py *python) hasDjango() bool {
	return slices.ContainsFunc(py.tree.named["manage.py"], func(file string) bool {
		return within(file, py.tree.dir) && strings.Contains(py.tree.read(file), "django")
	})
}

// resolve returns the files that a module's name may stand for in the file from. The search path
// is not known, so any folder may be on it. A package is its __init__.py, even if it has none.
func (py *python) resolve(from, module string) []string {
	name := strings.TrimLeft(module, ".")
	relative := strings.ReplaceAll(name, ".", "/")
	if name != module {
		for range len(module) - len(name) {
			from = path.Dir(from)
		}
		base := path.Join(from, relative)
		if name == "" || len(py.tree.under(base)) > 0 && !py.tree.has(base+".py") {
			return []string{path.Join(base, "__init__.py")}
		}
		// A generated module may be one that git ignores.
		return filter([]string{base + ".py", base + "/__init__.py"}, func(file string) bool {
			return py.tree.has(file) || py.tree.onDisk(file)
		})
	}
	files, known := py.resolved[module]
	if !known && module != "" {
		files = py.search(relative)
		py.resolved[module] = files
	}
	return files
}

// standardModules are those of Python's own that are imported most. Loading one changes nothing.
const standardModules = "abc argparse array ast asyncio base64 bisect calendar codecs " +
	"collections configparser contextlib contextvars copy csv dataclasses datetime decimal " +
	"difflib email enum errno fnmatch fractions functools gettext glob hashlib heapq hmac html " +
	"http importlib inspect io ipaddress itertools json keyword logging math mimetypes numbers " +
	"operator os pathlib pickle platform posixpath pprint queue random re secrets shlex shutil " +
	"socket stat statistics string struct subprocess sys tempfile textwrap threading time token " +
	"traceback types typing typing_extensions unicodedata unittest urllib uuid warnings weakref " +
	"xml zlib pytest"

// search returns the files that an absolute import may find. Packages often have modules with the
// names of Python's own, which are not among those.
func (py *python) search(relative string) []string {
	top, _, _ := strings.Cut(relative, "/")
	files := py.tree.endingWith(relative + ".py")
	for _, folder := range py.packages[path.Base(relative)] {
		if folder == relative || strings.HasSuffix(folder, "/"+relative) {
			files = append(files, folder+"/__init__.py")
		}
	}
	return filter(files, func(file string) bool {
		entry := file[:strings.LastIndex(file, relative)]
		return !scan.OneOf(top, standardModules) ||
			py.tree.has(file) && !py.tree.has(entry+"__init__.py")
	})
}

// enclosingPackage returns the __init__.py that Python runs before the file.
func (py *python) enclosingPackage(file string) []symbol {
	for folder := range folders(file) {
		if init := path.Join(folder, "__init__.py"); init != file && py.tree.has(init) {
			return []symbol{{init, onLoad}}
		}
	}
	return nil
}

// isTopLevel reports whether a module is likely to be importable by its own name alone.
func (py *python) isTopLevel(file string) bool {
	if isExample(file) || isProse(file) {
		return false
	}
	module := strings.TrimSuffix(file, "/__init__.py")
	return !py.tree.has(path.Join(path.Dir(module), "__init__.py")) || path.Dir(module) == "."
}

// bindSubmodules makes a package's modules its attributes.
func (py *python) bindSubmodules(o *outline, folder string) {
	for _, file := range filter(py.tree.under(folder), py.isSource) {
		name, _, nested := strings.Cut(strings.TrimPrefix(file, folder+"/"), "/")
		if nested {
			file = path.Join(folder, name, "__init__.py")
		}
		name = strings.TrimSuffix(name, ".py")
		if name != "__init__" && !slices.Contains(o.imported[name], symbol{file, everything}) {
			o.bind(name, []string{file}, everything)
		}
	}
}
