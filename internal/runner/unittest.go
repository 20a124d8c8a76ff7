package runner

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/proc"
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// unittestNoTests is the exit code of Python 3.12 and later when no test ran.
const unittestNoTests = 5

// unittestTool is Python's own runner, and Django's, which is built on it. A test's name is its
// dotted path.
func unittestTool() *tool {
	return &tool{
		name: "unittest", kind: Test, languages: []string{python},
		detect: detectUnittest, install: installPython,
		commands: []string{
			"unittest", "python manage.py test", "manage.py test", "django-admin test", "django test",
		},
		options: grammar{
			harmless: "-v --verbose --verbosity= -q --quiet -b --buffer -c --catch --locals " +
				"--durations= --noinput --no-input --no-color --force-color --timing --keepdb",
			bails:   "-f --failfast",
			filters: "-k= --tag= --exclude-tag=",
			settings: "-s= --start-directory= -p= --pattern= -t= --top-level-directory= " +
				"--settings= --pythonpath= --testrunner= --parallel? --shuffle? -r --reverse",
		},
		newFormat: func(out *testreport.Collector, c call) testreport.Format {
			format := &unittestText{failureList: failureList{out: out, suite: "unittest"}}
			if c.tool != nil {
				format.list = newUnittestList(c)
			}
			return format
		},
		report: reportUnittest, narrow: narrowUnittest, failFast: []string{"--failfast"}, stopsSilently: hasBail,
		foundNoTests: func(code int, r testreport.Report) bool {
			return code == unittestNoTests && r.Finished
		},
	}
}

func detectUnittest(f folder) []project {
	if strings.Contains(f.text("manage.py"), "django") {
		if len(f.glob("{,*/,*/*/,*/*/*/}test*.py")) == 0 {
			return nil
		}
		return detected(append(pythonInterpreter(f), "manage.py", "test", "--noinput")...)
	}
	if !isPythonProject(f) {
		return nil
	}
	const mostSuites, mostRead = 4, 200
	var found []project
	interpreter := pythonInterpreter(f)
	tests := slices.Concat(pythonTestFiles(f),
		slices.DeleteFunc(f.glob("{,*/}{test,tests}.py"), Foreign))
	for _, file := range tests[:min(len(tests), mostRead)] {
		source := f.read(file)
		if scan.Contains(source, "\nfrom django.", "from django.test") {
			return nil // they need settings, which only the project's own script knows
		}
		argv := slices.Concat(interpreter, []string{"-m", "unittest"}, discoveryOf(f, file))
		command := proc.QuoteAll(argv)
		known := slices.ContainsFunc(found, func(p project) bool { return p.command == command })
		if !known && len(found) < mostSuites && holdsTestCase(source) {
			found = append(found, project{command: command, beside: len(found) > 0})
		}
	}
	return found
}

func holdsTestCase(source string) bool {
	source = strings.NewReplacer("unittest.mock", "", "from unittest import mock\n", "").Replace(source)
	return scan.Contains(source, "unittest", "TestCase") && strings.Contains(source, "def test")
}

// discoveryOf returns the arguments with which unittest finds a file. It looks only into packages,
// so it must start in the nearest folder that is none.
func discoveryOf(f folder, file string) []string {
	var args []string
	start := path.Dir(file)
	for start != "." && f.holds(start+"/__init__.py") {
		start = path.Dir(start)
	}
	if start != "." {
		args = append(args, "-s", asOperands([]string{start})[0])
	}
	if !strings.HasPrefix(path.Base(file), "test") {
		args = append(args, "-p", "*_test.py")
	}
	if args == nil {
		return nil
	}
	return append([]string{"discover"}, args...)
}

// pythonInterpreter returns the words that start the project's Python.
func pythonInterpreter(f folder) []string {
	argv := pythonProgram(f, "python")
	if argv[0] == "python" {
		argv[0] = bySystem("python3", "python")
	}
	return argv
}

// reportUnittest asks for a line per test, which shows what had failed and what was running if the
// run is cut off. Django would list each migration as well, so it is not asked.
func reportUnittest(j *job) {
	// What the tests print would otherwise come after the summary, as if from a later step.
	j.env = append(j.env, "PYTHONUNBUFFERED=1")
	if j.program() == "unittest" && j.canAdd() && !j.args.has("-v", "--verbose", "--") {
		j.add("-v")
	}
}

// narrowUnittest filters by name and leaves discovery as it is. A name given as an operand would be
// an error in a copy that lacks the test, and would be looked up from another folder.
func narrowUnittest(j *job) bool {
	if len(j.tests) == 0 {
		return filterUnittestUnits(j)
	}
	j.dropOptions("-k")
	for _, name := range j.eachTest(func(test testreport.Case) string {
		function, _, _ := strings.Cut(test.ID.Title(), testreport.NameSeparator)
		return function
	}) {
		if j.scratch != "" {
			name = "*" + name // with a wildcard, the pattern must match up to the name's end
		}
		j.add("-k", name)
	}
	return j.allFrom("unittest")
}

// filterUnittestUnits keeps the classes of the job's units. A pattern leaves out the module's
// packages, whose names depend on the folder that it was imported from, so namesakes run too.
func filterUnittestUnits(j *job) bool {
	// A second filter would add to the project's own.
	if j.program() != "unittest" || j.args.has("-k", "--") {
		return false
	}
	for _, unit := range j.units {
		module, isPython := strings.CutSuffix(filepath.ToSlash(j.path(unit)), ".py")
		if !isPython {
			return false
		}
		prefix := "*" + path.Base(strings.TrimSuffix(module, "/__init__")) + "."
		if j.only[unit] == nil {
			j.add("-k", prefix+"*")
		}
		for _, class := range j.only[unit] {
			j.add("-k", prefix+class+".*")
		}
	}
	return true
}
