package runner

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

const (
	pytestSummary   = "short test summary info"
	doctestTitle    = "[doctest] "
	collectionTitle = "ERROR collecting "
)

// pytestText reads pytest's report: with -v a line for each test as it runs, then a traceback for
// each failure under its title, a short summary with the failures' full names, and the counts.
type pytestText struct {
	out *testreport.Collector
	// expected says that the command is known to run a pytest that ends with its counts, so that
	// bare dots are its progress.
	expected bool
	// section is the title of the part being read. It is "" before the report, and in its progress.
	section string
	begun   bool

	// tests holds each test by its node id, and order the ids as they first came.
	tests map[string]*testreport.Entry
	order []string
	// running holds the tests that have begun and have no result.
	running []string
	passes  int
	// hasFailedSubtest holds the tests that pytest shows as passed or failed for their subtests
	// alone.
	hasFailedSubtest []string
	// lastResultMs is when the latest result was read, or the tests began.
	lastResultMs int64

	tracebacks []*testreport.Entry // named by their titles
	current    *testreport.Entry   // nil within captured output
	margin     int                 // of the current message
	listed     int                 // failures in the short summary
	summary    testreport.Summary
}

func (p *pytestText) Read(line string) bool {
	title := strings.Trim(line, "= ")
	isHeading := strings.HasPrefix(line, "=")
	switch {
	case isPytestCounts(title):
		p.conclude(title)
	case isHeading && title == "test session starts":
		p.begun = true
		p.out.Begin()
	case isHeading && (scan.OneOf(title, "ERRORS FAILURES") || title == pytestSummary ||
		title == "warnings summary"):
		p.section, p.current = title, nil
	case scan.HasPrefix(line, "FAILED ", "ERROR ", "SUBFAIL") &&
		(p.section == pytestSummary || p.section == "" && !p.begun && strings.Contains(line, ".py::")):
		p.list(line)
	case strings.HasPrefix(line, "!!!") && (p.begun || p.section != ""):
		p.summary.Stopped = "pytest stopped early"
	case strings.HasPrefix(line, "FAIL Required test coverage"):
		p.out.Doubt("coverage is too low")
		return false
	case p.section == "":
		return p.readProgress(line)
	case p.section == "ERRORS" || p.section == "FAILURES":
		p.readTraceback(line)
	default:
		return p.section != pytestSummary ||
			scan.HasPrefix(line, " ", "SKIPPED ", "XFAIL ", "XPASS ", "PASSED ")
	}
	return true
}

// isPytestCounts recognises "2 failed, 1 passed in 0.1s" and "no tests ran in 0.1s".
func isPytestCounts(title string) bool {
	if _, rest := scan.Number(title); rest == title && !strings.HasPrefix(title, "no tests ran") {
		return false
	}
	counts, took, _ := strings.Cut(title, " in ")
	_, unit := scan.Number(took)
	return unit != took && !strings.Contains(counts, "collected") &&
		scan.Contains(counts, "passed", "failed", "error", "skipped", "deselected", "warning",
			"no tests ran")
}

func pytestStatus(word string) (status testreport.Status, ok bool) {
	switch word {
	case "PASSED", "XPASS":
		return testreport.Passed, true
	case "FAILED", "ERROR":
		return testreport.Failed, true
	case "SKIPPED", "XFAIL":
		return testreport.Skipped, true
	}
	return "", false
}

// readProgress reads "id PASSED [ 50%]", or "[gw0] [ 50%] PASSED id" under xdist. The id is printed
// as a test begins, so whatever the test prints may stand before its result.
func (p *pytestText) readProgress(line string) bool {
	if strings.HasSuffix(line, "%]") {
		line = strings.TrimSpace(line[:max(0, strings.LastIndexByte(line, '['))])
	}
	if !p.begun {
		isDots := p.expected && line != "" && strings.Trim(line, ".FEsxXu,") == ""
		if isDots {
			p.out.Begin()
		}
		return isDots
	}
	if strings.HasPrefix(line, "[gw") {
		for strings.HasPrefix(line, "[") && strings.Contains(line, "] ") {
			_, line, _ = strings.Cut(line, "] ")
		}
		word, rest, _ := strings.Cut(line, " ")
		id, _ := cutNodeID(rest)
		return p.result(id, word) || strings.HasPrefix(word, "SUB")
	}
	if strings.Contains(line, "collected ") && p.lastResultMs == 0 {
		p.lastResultMs = time.Now().UnixMilli()
	}
	id, rest := cutNodeID(line)
	if id != "" && !slices.Contains(p.running, id) && len(p.running) < testreport.MaxFailures {
		p.running = append(p.running, id)
	}
	if len(p.running) > 0 {
		first, _, _ := strings.Cut(rest, " ")
		last := rest[strings.LastIndexFunc(rest, func(r rune) bool { return r < 'A' || r > 'Z' })+1:]
		latest := cmp.Or(id, p.running[len(p.running)-1])
		if p.result(latest, first) || p.result(latest, last) {
			return true
		}
	}
	return id != "" && (rest == "" || strings.HasPrefix(rest, "SUB")) ||
		scan.HasPrefix(line, "platform ", "cachedir: ", "rootdir: ", "configfile: ", "plugins: ",
			"testpaths: ", "collecting ")
}

// cutNodeID splits "file::test[any text] rest". Without an id, all of the line is the rest.
func cutNodeID(line string) (id, rest string) {
	file, name, found := strings.Cut(line, "::")
	// A plug-in may collect tests from a file that has no extension.
	isFile := strings.Contains(file, ".") || strings.Contains(file, "/") && !strings.Contains(file, " ")
	if !found || !isFile || scan.Contains(file, ": ", " - ", "  ") || strings.HasPrefix(file, " ") {
		return "", line
	}
	end := strings.IndexAny(name+" ", " [")
	if strings.HasPrefix(name[end:], "[") {
		// Parameters may hold anything, so they end at the bracket before the result or the message.
		ends := []string{
			"] PASSED", "] FAILED", "] ERROR", "] SKIPPED", "] XFAIL", "] XPASS", "] SUB", "] - ",
		}
		end = len(name)
		for _, mark := range ends {
			if at := strings.Index(name, mark); at >= 0 {
				end = min(end, at+1)
			}
		}
		if end == len(name) {
			end = cmp.Or(strings.LastIndexByte(name, ']')+1, end)
		}
	}
	return file + "::" + name[:end], strings.TrimSpace(name[end:])
}

// result records a test's status if the word is one. A failure in teardown outweighs a pass.
func (p *pytestText) result(id, word string) bool {
	status, ok := pytestStatus(word)
	if ok && id != "" {
		p.running = slices.DeleteFunc(p.running, func(other string) bool { return other == id })
		if word == "PASSED" {
			p.passes++
		}
		test := p.test(id)
		if test.Status != testreport.Failed {
			test.Status = status
		}
		// pytest prints no times, so a test is taken to have run since the last result came.
		now := time.Now().UnixMilli()
		test.DurationMs += now - cmp.Or(p.lastResultMs, now)
		p.lastResultMs = now
	}
	return ok
}

func (p *pytestText) test(id string) *testreport.Entry {
	test := p.tests[id]
	if test == nil {
		file, _, _ := strings.Cut(id, "::")
		test = &testreport.Entry{Name: p.name(id), File: file, Unit: file}
		if p.tests == nil {
			p.tests = map[string]*testreport.Entry{}
		}
		if len(p.order) <= testreport.MaxCases+testreport.MaxFailures {
			p.tests[id], p.order = test, append(p.order, id)
		}
	}
	return test
}

// name spells a node id from the suite's folder.
func (p *pytestText) name(id string) string {
	file, rest, _ := strings.Cut(id, "::")
	return p.out.Relative(file) + "::" + rest
}

func (p *pytestText) readTraceback(line string) {
	switch {
	case strings.HasPrefix(line, "_") && strings.HasSuffix(line, "_") &&
		strings.Trim(line, "_ ") != "":
		title := strings.TrimSpace(strings.Trim(line, "_"))
		title = strings.TrimPrefix(strings.TrimPrefix(title, "ERROR at setup of "),
			"ERROR at teardown of ")
		p.current = &testreport.Entry{Name: title}
		if len(p.tracebacks) <= testreport.MaxFailures {
			p.tracebacks = append(p.tracebacks, p.current)
		}
	case strings.HasPrefix(line, "--") && strings.HasSuffix(line, "--"):
		p.current = nil
	case p.current == nil:
	case strings.HasPrefix(p.current.Name, doctestTitle):
		p.readDoctest(line)
	case strings.HasPrefix(line, "E "):
		if p.current.Message.Len() == 0 {
			p.margin, _ = scan.Unindent(line[1:])
		}
		p.current.Message.Add(scan.Dedent(line[1:], p.margin))
	case !scan.HasPrefix(line, " ", ">", "/", "../"):
		file, at, rest := scan.Place(line)
		if strings.HasPrefix(rest, ":") && !scan.Contains(file, " = ", "site-packages") {
			p.current.Locate(file, at)
		}
	}
}

// readDoctest reads a failed example: numbered source, what went wrong, and the place.
func (p *pytestText) readDoctest(line string) {
	file, at, rest := scan.Place(line)
	if rest == ": DocTestFailure" || rest == ": UnexpectedException" {
		p.current.Locate(file, at)
	} else if _, afterNumber := scan.Number(line); afterNumber == line {
		p.current.Message.Add(line)
	}
}

// list reads "FAILED id - message", "ERROR file - message" or "SUBFAILED[label] (i=1) id -
// message".
func (p *pytestText) list(line string) {
	p.listed++
	p.out.Explained()
	word, entry, _ := strings.Cut(line, " ")
	subtest := ""
	if strings.HasPrefix(word, "SUB") {
		line = strings.TrimPrefix(strings.TrimPrefix(line, "SUBFAILED"), "SUBFAIL")
		before, _, _ := strings.Cut(line, "::")
		start := max(strings.LastIndex(before, "] "), strings.LastIndex(before, ") ")) + 1
		subtest, entry = strings.TrimSpace(line[:start]), strings.TrimSpace(line[start:])
	}
	id, message := cutNodeID(entry)
	if id == "" {
		file, message, _ := strings.Cut(entry, " - ")
		p.failToLoad(file, p.explain(&testreport.Entry{File: file}, collectionTitle+file, message))
		return
	}
	_, name, _ := strings.Cut(id, "::")
	function, _, _ := strings.Cut(name, "[")
	title := strings.ReplaceAll(function, "::", ".") + name[len(function):]
	if subtest != "" {
		p.hasFailedSubtest = append(p.hasFailedSubtest, id)
		id, title = id+testreport.NameSeparator+subtest, title+" "+subtest
	}
	p.explain(p.test(id), title, strings.TrimPrefix(message, "- ")).Status = testreport.Failed
}

// explain gives an entry the traceback with that title, or else the summary's short message.
func (p *pytestText) explain(e *testreport.Entry, title, message string) *testreport.Entry {
	at := slices.IndexFunc(p.tracebacks, func(t *testreport.Entry) bool {
		return strings.TrimPrefix(t.Name, doctestTitle) == title
	})
	if at >= 0 {
		e.Locate(p.tracebacks[at].File, p.tracebacks[at].Line)
		message = cmp.Or(p.tracebacks[at].Message.String(), message)
		p.tracebacks = slices.Delete(p.tracebacks, at, at+1)
	}
	e.Message.Add(message)
	return e
}

func (p *pytestText) failToLoad(unit string, e *testreport.Entry) {
	p.summary.Incomplete = "a test file could not be loaded"
	p.out.Error(p.summary.Incomplete, e)
	if !strings.HasSuffix(unit, ".py") { // A folder's conftest.py hides all the files below it.
		unit = ""
	}
	p.out.Broken(p.summary.Incomplete, unit)
}

// record adds the tests. Failures that a -r option left out of the summary go by their tracebacks.
func (p *pytestText) record(reported int) {
	for _, id := range p.order {
		test := p.tests[id]
		if test.Status == testreport.Failed && test.Message.Len() == 0 && p.listed < reported {
			p.list("FAILED " + id)
		}
	}
	for _, t := range p.tracebacks {
		if p.listed >= reported {
			break
		}
		p.listed++
		if strings.HasPrefix(t.Name, collectionTitle) {
			p.failToLoad(strings.TrimPrefix(t.Name, collectionTitle), t)
		} else {
			test := p.test(t.File + "::" + t.Name)
			test.Line, test.Message = t.Line, t.Message
		}
	}
	for _, id := range p.order {
		// A test that only failed through its subtests adds nothing to them.
		test := p.tests[id]
		ownFailure := test.Status == testreport.Failed &&
			!strings.Contains(test.Message.String(), " failed subtest")
		if ownFailure || !slices.Contains(p.hasFailedSubtest, id) {
			p.out.Add("pytest", test)
		} else {
			p.summary.Total--
		}
	}
}

func (p *pytestText) conclude(counts string) {
	reported := scan.Tally(counts, "failed", "error")
	p.summary.Suite = "pytest"
	p.summary.Total = reported + scan.Tally(counts, "passed", "skipped", "xfailed", "xpassed")
	// The counts have a test twice if its teardown fails, and whole modules that were skipped. So
	// where each test that passed had a line of its own, the lines are the better count.
	if p.passes > 0 && p.passes >= scan.Tally(counts, "passed") && len(p.running) == 0 {
		p.summary.Total = len(p.order)
	}
	p.record(reported)
	if p.listed < reported {
		p.summary.Incomplete = "pytest's output does not name every failure"
	}
	p.out.Finish(p.summary)
	*p = pytestText{out: p.out, expected: p.expected}
}

func (p *pytestText) End() {
	if len(p.order)+len(p.tracebacks)+len(p.running) == 0 {
		return
	}
	p.record(p.listed + len(p.tracebacks))
	for _, id := range p.running {
		p.out.Running("pytest", p.name(id))
	}
	if p.section == pytestSummary { // -qq leaves out the counts
		p.summary.Suite, p.summary.Total = "pytest", 0
		p.out.Unlisted()
		p.out.Count(p.summary)
	}
}
