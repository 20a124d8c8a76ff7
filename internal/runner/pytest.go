package runner

import (
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// pytestNoTests is pytest's exit code when it collects nothing.
const pytestNoTests = 5

// pytestTool is pytest. What it prints is read in pytestreport.go.
func pytestTool() *tool {
	return &tool{
		name: "pytest", kind: Test, languages: []string{python}, syntax: pythonSyntax(),
		detect: detectPytest, definition: pytestDefinitions, install: installPython,
		commands: []string{"pytest", "py.test", "pytest-3"},
		options:  pytestOptions(),
		newFormat: func(out *testreport.Collector, c call) testreport.Format {
			counts := c.tool != nil && len(allPytestArguments(c).values("-q", "--quiet")) < 2
			return &pytestText{out: out, expected: counts}
		},
		report: reportPytest, narrow: narrowPytest,
		// Any pytest stops at a file that does not load. See reportPytest for one with no options.
		stopsEarly: func(c call) bool {
			return len(c.arguments().without(roleOperand)) > 0 || pytestAddopts(c).hasRole(roleBail)
		},
		keepGoing: []string{"--maxfail=0", "--continue-on-collection-errors"},
		failFast:  []string{"--maxfail=1"},
		foundNoTests: func(code int, r testreport.Report) bool {
			return code == pytestNoTests && r.Total == 0
		},
		spareCoverage: sparePytestCoverage,
		judgesCoverage: func(c call) bool {
			args := allPytestArguments(c)
			return args.has("--cov") && (args.has("--cov-fail-under", "--cov-config") ||
				settingsMention(c.dir, "fail_under", ".coveragerc", "pyproject.toml", "setup.cfg",
					"tox.ini"))
		},
	}
}

func pytestOptions() grammar {
	return grammar{
		harmless: "-q --quiet -v --verbose --verbosity= -r= --tb= --color= -s --capture= -l " +
			"--showlocals --no-header --durations= --durations-min= --disable-warnings " +
			"--disable-pytest-warnings --full-trace --show-capture= -n= --numprocesses= --dist= " +
			"--cache-clear --junitxml= --junit-xml= --timeout= " +
			"--cov-report= -p=no:cacheprovider --code-highlight=",
		bails: "-x --exitfirst --maxfail=",
		filters: "-k= -m= --deselect= --ignore= --ignore-glob= --lf --last-failed " +
			"--ff --failed-first --nf --new-first", // Another order proves as little as a choice does.
		settings: "-c= --config-file= --rootdir= --confcutdir= -o= --override-ini= -p= -W= " +
			"--pythonwarnings= --import-mode= --basetemp= --doctest-modules --doctest-glob= --strict " +
			"--strict-markers --strict-config --cov? --cov-config= --cov-fail-under= --cov-branch " +
			"--cov-append --pyargs --ds= --asyncio-mode= --log-level= --log-cli-level= --collect-only " +
			"--co --runxfail --no-cov",
	}
}

func detectPytest(f folder) []project {
	_, configured := pytestConfig(f)
	// A conftest.py away from the packaging files marks a folder of tests, not a project.
	if configured || isPythonProject(f) && usesPytest(f) {
		return detected(append(pythonProgram(f, "pytest"), "-q")...)
	}
	return nil
}

// usesPytest reports whether a project with no settings for pytest has tests that are meant for it.
func usesPytest(f folder) bool {
	if f.has("conftest.py") && f.has("pyproject.toml", "setup.py", "setup.cfg") {
		return true
	}
	const mostRead = 20
	tests := pythonTestFiles(f)
	written := func(file string) bool {
		return scan.Contains("\n"+f.read(file), "\nimport pytest", "\nfrom pytest ", "\ndef test",
			"\nasync def test")
	}
	declared := settingsMention(f.dir, "pytest", "pyproject.toml", "setup.", "tox.ini", "noxfile.py",
		"Pipfile",
		"requirements", "dev-requirements", "test-requirements", "test_requirements")
	return len(tests) > 0 &&
		(declared || f.holds("tests/conftest.py") || f.holds("test/conftest.py") ||
			slices.ContainsFunc(tests[:min(len(tests), mostRead)], written))
}

// pytestConfig returns the file in a folder that pytest takes its settings from.
func pytestConfig(f folder) (name string, found bool) {
	if name := f.first("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"); name != "" {
		return name, true
	}
	for _, name := range []string{"pyproject.toml", "tox.ini", "setup.cfg"} {
		if _, found := pytestSettings(name, f.text(name)); found {
			return name, true
		}
	}
	return "", false
}

// pytestSettings returns the settings in a file that pytest reads, each as a line of shell words.
func pytestSettings(name, text string) (settings map[string]string, found bool) {
	switch {
	case name == "setup.cfg":
		return iniSection(text, "tool:pytest")
	case path.Ext(name) != ".toml":
		return iniSection(text, "pytest")
	}
	// Values are strings, lists, numbers or booleans, under keys that plugins may add to.
	var file struct {
		Pytest map[string]any
		Tool   struct{ Pytest map[string]any }
	}
	if toml.Unmarshal([]byte(text), &file) != nil {
		// A file that an edit has just broken must fail its check, not switch it off.
		return nil, strings.Contains("\n"+text, "\n[tool.pytest")
	}
	table := file.Tool.Pytest
	if options, ok := table["ini_options"].(map[string]any); ok {
		table = options
	} else if name != "pyproject.toml" {
		table = file.Pytest
	}
	settings = map[string]string{}
	for key, value := range table {
		list, _ := value.([]any)
		words, _ := value.(string)
		for _, item := range list {
			item, _ := item.(string)
			words += " " + proc.QuotePOSIX(item)
		}
		settings[key] = strings.TrimSpace(words)
	}
	return settings, table != nil || strings.Contains("\n"+text, "\n[tool.pytest")
}

// iniSection returns the keys under a [name] header, each with the lines that continue its value.
func iniSection(text, name string) (settings map[string]string, found bool) {
	settings = map[string]string{}
	inside, key := false, ""
	for line := range strings.Lines(text) {
		body := strings.TrimSpace(line)
		switch {
		case body == "" || scan.HasPrefix(body, "#", ";"):
		case line[0] == '[':
			inside = strings.HasPrefix(body, "["+name+"]")
			found = found || inside
		case inside && scan.HasPrefix(line, " ", "\t"):
			settings[key] += " " + body
		case inside:
			key, body, _ = strings.Cut(body, "=")
			key = strings.TrimSpace(key)
			settings[key] = body
		}
	}
	return settings, found
}

func pytestDefinitions(name string) definitionReader {
	if name == "conftest.py" {
		return linesWith("collect_ignore", "pytest_ignore_collect", "pytest_collection_modifyitems")
	}
	const files = "pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml tox.ini setup.cfg"
	return definitionIf(scan.OneOf(name, files), func(name, text string) string {
		settings, found := pytestSettings(name, text)
		if !found {
			return ""
		}
		kept := "pytest"
		const choosing = "addopts testpaths norecursedirs python_files python_classes python_functions"
		for key := range strings.FieldsSeq(choosing) {
			if value := withoutLayout(settings[key]); value != "" {
				kept += " " + key + "=" + value
			}
		}
		return kept
	})
}

// pytestConfigFor returns the settings file that pytest finds for a call with these operands, or
// "".
func pytestConfigFor(c call, operands []string) string {
	if given := c.arguments().values("-c", "--config-file"); len(given) > 0 {
		return c.path(given[0])
	}
	common := ""
	for _, operand := range operands {
		file, _, _ := strings.Cut(operand, "::")
		if common == "" {
			common = c.path(file)
		}
		for !fspath.Holds(common, c.path(file)) && filepath.Dir(common) != common {
			common = filepath.Dir(common)
		}
	}
	if common == "" {
		common = c.dir
	}
	for at := range openFolder(common).upward() {
		if name, found := pytestConfig(at); found {
			return filepath.Join(at.dir, name)
		}
	}
	return ""
}

// pytestAddopts returns the arguments that a call's settings put before its own.
func pytestAddopts(c call) arguments {
	config := pytestConfigFor(c, c.arguments().operands())
	settings, _ := pytestSettings(filepath.Base(config), folder{}.read(config))
	return pytestOptions().read(splitWords(settings["addopts"]))
}

func allPytestArguments(c call) arguments { return append(pytestAddopts(c), c.arguments()...) }

// reportPytest asks for a line per test. That names each one as pytest takes it back, and shows
// what had failed and what was running if the run is cut off. Its JUnit XML does neither.
func reportPytest(j *job) {
	// A test that parses sys.argv gets by only if pytest has no options, so the first is not added
	// there.
	if j.canAdd() && !j.args.has("--") && len(j.args.without(roleOperand))+len(j.added) > 0 {
		j.add("--verbosity=1")
		return
	}
	// The variable comes before the call's own options, so it must make up for each -q.
	quiet := len(j.args.values("-q", "--quiet")) - len(j.args.values("-v", "--verbose"))
	j.appendVariable("PYTEST_ADDOPTS", "--verbosity="+strconv.Itoa(1+quiet))
}

func narrowPytest(j *job) bool {
	addopts := pytestAddopts(j.call)
	config := pytestConfigFor(j.call, j.args.operands())
	// Paths in the settings would run as well, and a file that is named is never ignored.
	ignored := slices.Concat(addopts, j.args).values("--ignore", "--ignore-glob")
	searched := pytestSearchPaths(j, config)
	isIgnored := func(unit string) bool {
		// A star of --ignore-glob also matches slashes, so they are hidden from the matcher.
		flat := strings.NewReplacer("/", "\x00").Replace
		ignores := func(pattern string) bool {
			return namesUnit(pattern, unit) || namesUnit(flat(pattern), flat(unit))
		}
		holds := func(folder string) bool { return namesUnit(folder, unit) }
		return slices.ContainsFunc(ignored, ignores) ||
			len(searched) > 0 && !slices.ContainsFunc(searched, holds)
	}
	// Any other word is the value of a plug-in's option, since pytest refuses a path that is missing.
	isPath := func(word string) bool {
		file, _, _ := strings.Cut(word, "::")
		return addopts.has("--pyargs") || !j.isPattern(file)
	}
	if slices.ContainsFunc(addopts.operands(), isPath) || j.args.has("--pyargs") ||
		slices.ContainsFunc(j.units, isIgnored) ||
		!j.allHaveUnits() || !j.dropOperands() {
		return false
	}
	operands := pytestUnits(j)
	if len(j.tests) > 0 {
		operands = pytestNodes(j)
	}
	// Naming files can make pytest take other settings, and with them another root folder.
	if pytestConfigFor(j.call, j.units) != config {
		if config == "" {
			return false
		}
		j.add("-c", relativePath(j.dir, config))
	}
	dropPytestCoverage(j) // a threshold would fail on part of the tests
	j.add(operands...)
	return true
}

// sparePytestCoverage leaves a call without options as it is, for the reason in reportPytest.
func sparePytestCoverage(j *job, command string) {
	mayJudge := j.judgesCoverage() || j.variable("COVERAGE_RCFILE") != "" ||
		scan.Contains(command+j.variable("PYTEST_ADDOPTS"), "COVERAGE_RCFILE", "--cov-fail", "--cov-config")
	if !mayJudge && !j.args.has("--") && len(j.args.without(roleOperand)) > 0 {
		dropPytestCoverage(j)
	}
}

func dropPytestCoverage(j *job) {
	if allPytestArguments(j.call).has("--cov") && !j.args.has("--no-cov") {
		j.add("--no-cov")
	}
}

// pytestSearchPaths returns the testpaths to which the settings in config limit a call, if they do.
func pytestSearchPaths(j *job, config string) []string {
	if len(j.args.operands()) > 0 || filepath.Dir(config) != j.dir {
		return nil
	}
	settings, _ := pytestSettings(filepath.Base(config), folder{}.read(config))
	return slices.DeleteFunc(texts(splitWords(settings["testpaths"])), j.isPattern)
}

// pytestUnits names the job's files, or the tests that it takes from them. A file runs whole if it
// lacks one of those, as an older copy does.
func pytestUnits(j *job) (nodes []string) {
	for i, file := range asOperands(j.units) {
		names, source := j.only[j.units[i]], ""
		if len(names) > 0 {
			source = folder{}.read(j.path(file))
		}
		isMissing := func(name string) bool { return !definesInPython(source, name) }
		if len(names) == 0 || slices.ContainsFunc(names, isMissing) {
			nodes = append(nodes, file)
			continue
		}
		for _, name := range names {
			nodes = append(nodes, file+"::"+name)
		}
	}
	return nodes
}

func definesInPython(source, name string) bool {
	return scan.Contains(source, "def "+name+"(", "class "+name+"(", "class "+name+":")
}

// pytestNodes names the job's tests. pytest runs nothing if one name is unknown, as a new test's is
// in an older copy. So but for a person, it names whole functions, and only those plainly there.
func pytestNodes(j *job) []string {
	var nodes []string
	for _, test := range j.tests {
		_, name, _ := strings.Cut(test.ID.Title(), "::")
		name, _, _ = strings.Cut(name, testreport.NameSeparator) // a subtest runs with its test
		node := asOperands([]string{j.unitOf(test)})[0]
		if j.scratch == "" {
			nodes = append(nodes, node+"::"+name)
			continue
		}
		source := folder{}.read(j.path(node))
		function, _, _ := strings.Cut(name, "[")
		for part := range strings.SplitSeq(function, "::") {
			if !definesInPython(source, part) {
				break
			}
			node += "::" + part
		}
		nodes = append(nodes, node)
	}
	slices.Sort(nodes)
	return slices.CompactFunc(nodes, func(a, b string) bool {
		return strings.HasPrefix(a+"::", b+"::")
	})
}
