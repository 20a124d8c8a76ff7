package runner

import (
	"path"
	"slices"
	"strconv"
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
				"--settings= --pythonpath= --testrunner= --parallel+ --shuffle+ -r --reverse",
		},
		newFormat: func(out *testreport.Collector, c call) testreport.Format {
			list := failureList{out: out, suite: "unittest"}
			return &unittestText{failureList: list, expected: c.tool != nil}
		},
		// What the tests print would otherwise come after the summary, as if from a later step.
		report: func(j *job) { j.env = append(j.env, "PYTHONUNBUFFERED=1") },
		narrow: narrowUnittest, stopsSilently: hasBail,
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

// narrowUnittest filters by name and leaves discovery as it is. A name given as an operand would be
// an error in a copy that lacks the test, and would be looked up from another folder.
func narrowUnittest(j *job) bool {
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

const (
	unittestHeavyRule = "======================================================================"
	unittestLightRule = "----------------------------------------------------------------------"
)

// unittestText reads the output of unittest's TextTestRunner.
type unittestText struct {
	failureList
	// expected says that the command is known to run unittest. Only then do dots show that it began.
	expected bool
	previous string
	// moduleFile is how the path of the current test's file ends.
	moduleFile string
	// inTraceback says that indented lines are frames, and innermost is the last one in the project.
	inTraceback bool
	innermost   string
	// counted says that the line with the total has been read, and that the verdict comes next.
	counted bool
	total   int
}

func (u *unittestText) Read(line string) bool {
	previous := u.previous
	u.previous = line
	verdict, title, _ := strings.Cut(line, ": ")
	switch {
	case previous == unittestHeavyRule &&
		scan.HasPrefix(verdict, "FAIL", "ERROR", "UNEXPECTED SUCCESS"):
		u.readHeading(verdict, title)
	case previous == unittestLightRule && strings.HasPrefix(line, "Ran ") &&
		strings.Contains(line, " test"):
		u.End()
		u.counted, u.total = true, countAfter(line, "Ran ")
	case u.counted && scan.HasPrefix(line, "OK", "FAILED", "NO TESTS RAN"):
		line = strings.ReplaceAll(line, "expected failures=", "")
		u.counted = false
		failed := countAfter(line, "failures=") + countAfter(line, "errors=")
		u.sum(u.total, failed+countAfter(line, "unexpected successes="), "")
	case u.current != nil:
		u.readBlock(line)
	case u.summed:
		return line == "" ||
			scan.HasPrefix(line, "Destroying test database", "Preserving test database",
				"Used shuffle seed")
	default:
		if u.expected && line != "" && strings.Trim(line, ".sxuFE") == "" {
			u.out.Begin()
		}
		return false
	}
	return true
}

// readHeading reads "test_rows (tests.test_shop.Cart.test_rows) (n=2)". Before Python 3.11, the
// brackets hold only the class.
func (u *unittestText) readHeading(verdict, title string) {
	u.End()
	function, rest, hasClass := strings.Cut(title, " (")
	class, subtest, _ := strings.Cut(rest, ")")
	class = strings.TrimSuffix(class, "."+function)
	name := class + "." + function
	switch {
	case strings.HasPrefix(class, "unittest.loader."),
		scan.OneOf(function, "setUpClass tearDownClass setUpModule tearDownModule"):
		name = ""
	case !hasClass: // a file of doctests
		name = u.out.Relative(title)
	case subtest != "":
		name += testreport.NameSeparator + strings.TrimSpace(subtest)
	}
	u.open(name)
	u.moduleFile = path.Dir(strings.ReplaceAll(class, ".", "/")) + ".py"
	u.inTraceback = false
	if name == "" {
		u.current.Message.Add("in " + title)
	} else if verdict == "UNEXPECTED SUCCESS" {
		u.current.Message.Add("it passed, but is marked as an expected failure")
	}
}

func (u *unittestText) readBlock(line string) {
	frame, isFrame := strings.CutPrefix(line, `  File "`)
	switch {
	case line == unittestHeavyRule, line == unittestLightRule:
	case strings.HasPrefix(line, "Traceback (most recent call last)"):
		u.inTraceback = true
	case u.inTraceback && isFrame:
		file, _, _ := strings.Cut(frame, `"`)
		u.readFrame(file, countAfter(frame, ", line "))
	case u.inTraceback && strings.HasPrefix(line, " "):
	default:
		u.inTraceback = false
		u.current.Message.Add(line)
	}
}

// readFrame places a failure at the innermost frame in the test's file, or else in the project.
func (u *unittestText) readFrame(file string, line int) {
	if !isOwnCode(u.out, file) {
		return
	}
	relative := u.out.Relative(file)
	u.innermost = ""
	switch {
	case strings.HasSuffix("/"+relative, "/"+u.moduleFile):
		u.current.Unit = file
	case u.current.Unit != "":
		u.innermost = relative + ":" + strconv.Itoa(line)
		return
	}
	u.current.File, u.current.Line = file, line
}

func (u *unittestText) End() {
	if u.current != nil && u.innermost != "" {
		u.current.Message.Add("raised at " + u.innermost)
	}
	u.innermost = ""
	u.failureList.End()
}
