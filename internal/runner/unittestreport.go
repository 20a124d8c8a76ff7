package runner

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

const (
	unittestHeavyRule = "======================================================================"
	unittestLightRule = "----------------------------------------------------------------------"
)

// unittestText reads the output of unittest's TextTestRunner.
type unittestText struct {
	failureList
	// list is nil unless the command is known to run unittest. Only then is its progress read.
	list     *unittestList
	previous string
	// running is the test that a verbose run has begun, and early holds those that it saw fail. They
	// stand if the run is cut off before it describes its failures.
	running string
	early   []string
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
		u.endBlock()
		u.counted, u.total = true, countAfter(line, "Ran ")
	case u.counted && scan.HasPrefix(line, "OK", "FAILED", "NO TESTS RAN"):
		line = strings.ReplaceAll(line, "expected failures=", "")
		u.counted = false
		failed := countAfter(line, "failures=") + countAfter(line, "errors=")
		if u.list != nil {
			u.total -= u.list.standIns
			u.listed = u.list.record(u.out, u.suite, u.total)
		}
		u.sum(u.total, failed+countAfter(line, "unexpected successes="), "")
	case u.current != nil:
		u.readBlock(line)
	case u.list != nil && line == unittestHeavyRule:
	case u.summed:
		return line == "" ||
			scan.HasPrefix(line, "Destroying test database", "Preserving test database",
				"Used shuffle seed")
	default:
		return u.list != nil && u.readProgress(line, previous)
	}
	return true
}

// readProgress reads dots, or "test_adds (tests.test_shop.Cart.test_adds) ... ok". A docstring, or
// what the test prints, puts the result on a later line.
func (u *unittestText) readProgress(line, previous string) bool {
	title, result, _ := strings.Cut(strings.TrimSpace(line)+" ", " ... ")
	function, rest, _ := strings.Cut(title, " (")
	class, _, closed := strings.Cut(rest, ")")
	begins := closed && isQualifiedName(function) && isQualifiedName(class) &&
		strings.Contains(class, ".")
	if strings.HasPrefix(line, "Doctest: ") {
		begins = true
		u.running, _ = u.nameOf(previous)
		u.list.beginDoctest(u.running)
	} else if begins {
		u.running, class = u.nameOf(strings.TrimSpace(title))
		switch {
		case strings.HasPrefix(class, "unittest.loader."):
			u.list.standIns++
		case u.running != "" && !strings.Contains(u.running, testreport.NameSeparator):
			u.list.begin(u.running, class)
		}
	}
	if begins || line != "" && strings.Trim(line, ".sxuFE") == "" {
		u.out.Begin()
	}
	result = strings.TrimSpace(cmp.Or(result, line))
	failed := scan.OneOf(result, "FAIL ERROR")
	if failed && u.running != "" && len(u.early) < testreport.MaxFailures {
		u.early = append(u.early, u.running)
	}
	skipped := scan.HasPrefix(result, "skipped ", "expected failure")
	ends := failed || skipped || result == "ok"
	if ends {
		u.list.end(u.running, skipped)
		u.running = ""
	}
	return begins || ends
}

// nameOf reads "test_rows (tests.test_shop.Cart.test_rows) (n=2)". Before Python 3.11, the brackets
// hold only the class. The name is "" for a step that is no test, such as loading a module.
func (u *unittestText) nameOf(title string) (name, class string) {
	function, rest, hasClass := strings.Cut(title, " (")
	class, subtest, _ := strings.Cut(rest, ")")
	class = strings.TrimSuffix(class, "."+function)
	name = class + "." + function
	switch {
	case strings.HasPrefix(class, "unittest.loader."),
		scan.OneOf(function, "setUpClass tearDownClass setUpModule tearDownModule"):
		name = ""
	case !hasClass: // a file of doctests
		name = u.out.Relative(title)
	case subtest != "":
		name += testreport.NameSeparator + strings.TrimSpace(subtest)
	}
	return name, class
}

func (u *unittestText) readHeading(verdict, title string) {
	u.endBlock()
	name, class := u.nameOf(title)
	u.open(name)
	u.moduleFile = path.Dir(strings.ReplaceAll(class, ".", "/")) + ".py"
	u.inTraceback = false
	if name == "" {
		u.current.Message.Add("in " + title)
		unloaded := ""
		if module, _, _ := strings.Cut(title, " "); u.list != nil && strings.HasSuffix(class, "._FailedTest") {
			unloaded = u.list.fileWith(module, "\n")
		}
		u.out.Broken(failedOutsideTests, unloaded)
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

func (u *unittestText) endBlock() {
	if u.current != nil && u.innermost != "" {
		u.current.Message.Add("raised at " + u.innermost)
	}
	if u.current != nil && u.list != nil {
		u.list.fail(u.current)
	}
	u.innermost, u.running, u.early = "", "", nil
	u.failureList.End()
}

func (u *unittestText) End() {
	for _, name := range u.early {
		failure := &testreport.Entry{Name: name}
		u.list.fail(failure)
		u.out.Add(u.suite, failure)
	}
	if u.running != "" {
		u.out.Running(u.suite, u.running)
	}
	u.endBlock()
}
