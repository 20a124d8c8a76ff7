package digest

import (
	"cmp"
	"slices"
	"strings"
)

// pytest reads pytest's report: a traceback for each failure under its title, then a short summary
// that has the full test IDs, then counts, which -qq leaves out.
type pytest struct {
	*findings
	section    string
	tracebacks queue
	current    *draft // nil within captured output
	margin     int    // of the current message
	listed     int
	stopped    bool
}

const (
	pytestSummary  = "short test summary info"
	doctestTitle   = "[doctest] "
	collectionFail = "ERROR collecting "
)

func (p *pytest) read(line string) bool {
	title := strings.Trim(line, "= ")
	switch {
	case isPytestCounts(title):
		reported := tally(title, "failed") + tally(title, "error")
		p.sawPytest = p.sawPytest || reported+tally(title, "passed")+tally(title, "skipped") > 0
		p.conclude(reported)
		return false
	case strings.HasPrefix(line, "=") && slices.Contains([]string{"ERRORS", "FAILURES", "warnings summary", pytestSummary}, title):
		p.section, p.current = title, nil
	case hasAnyPrefix(line, "FAILED ", "ERROR ") && (p.section == pytestSummary || p.section == "" && strings.Contains(line, ".py::")):
		p.list(line)
	case p.section == "":
		return false
	case strings.HasPrefix(line, "!!!"):
		p.stopped = true
	case strings.HasPrefix(line, "FAIL Required test coverage"):
		p.doubt("coverage is too low")
		return false
	case p.section == "ERRORS" || p.section == "FAILURES":
		p.traceback(line)
	default:
		return p.section == pytestSummary && p.listed > 0 && hasAnyPrefix(line, " ", "SKIPPED ", "XFAIL ", "XPASS ", "PASSED ")
	}
	return true
}

// isPytestCounts recognises "2 failed, 1 passed in 0.1s" and "no tests ran in 0.1s".
func isPytestCounts(title string) bool {
	if _, rest := number(title); rest == title && !strings.HasPrefix(title, "no tests ran") {
		return false
	}
	counts, took, _ := strings.Cut(title, " in ")
	_, unit := number(took)
	return unit != took && containsAny(counts, "passed", "failed", "error", "skipped", "deselected", "warning", "no tests ran")
}

func (p *pytest) traceback(line string) {
	switch {
	case strings.HasPrefix(line, "_") && strings.HasSuffix(line, "_") && strings.Trim(line, "_ ") != "":
		title := strings.TrimSpace(strings.Trim(line, "_"))
		p.current = p.tracebacks.add(strings.TrimPrefix(strings.TrimPrefix(title, "ERROR at setup of "), "ERROR at teardown of "))
	case strings.HasPrefix(line, "--") && strings.HasSuffix(line, "--"):
		p.current = nil
	case p.current == nil:
	case strings.HasPrefix(p.current.name, doctestTitle):
		p.doctest(line)
	case strings.HasPrefix(line, "E "):
		if p.current.message.empty() {
			p.margin, _ = unindent(line[1:])
		}
		p.current.message.add(dedent(line[1:], p.margin))
	case !hasAnyPrefix(line, " ", ">", "/", "../"):
		if file, at, rest := place(line); strings.HasPrefix(rest, ":") && !containsAny(file, " = ", "site-packages") {
			p.current.locate(file, at)
		}
	}
}

// doctest reads a failed example: numbered source, what went wrong, and the place.
func (p *pytest) doctest(line string) {
	if file, at, rest := place(line); rest == ": DocTestFailure" || rest == ": UnexpectedException" {
		p.current.locate(file, at)
	} else if _, afterNumber := number(line); afterNumber == line {
		p.current.message.add(line)
	}
}

// list reads "FAILED file::test[parameters] - message".
func (p *pytest) list(line string) {
	p.listed++
	p.unexplained = ""
	_, entry, _ := strings.Cut(line, " ")
	id, message, _ := strings.Cut(entry, " - ")
	if end := strings.Index(entry+" - ", "] - "); end > len(id) && strings.Contains(id, "[") && !strings.HasSuffix(id, "]") {
		id, message = entry[:end+1], strings.TrimPrefix(entry[end+1:], " - ")
	}
	file, name, isTest := strings.Cut(id, "::")
	title := collectionFail + file
	if isTest {
		function, _, _ := strings.Cut(name, "[")
		title = strings.ReplaceAll(function, "::", ".") + name[len(function):]
	}
	test := &draft{}
	if at := slices.IndexFunc(p.tracebacks, func(d *draft) bool { return strings.TrimPrefix(d.name, doctestTitle) == title }); at >= 0 {
		test = p.tracebacks[at]
		p.tracebacks = slices.Delete(p.tracebacks, at, at+1)
	}
	if test.message.empty() {
		test.message.add(message)
	}
	test.name, test.file = id, cmp.Or(test.file, file)
	p.record(test, isTest)
}

func (p *pytest) record(test *draft, isTest bool) {
	if isTest {
		p.fail("pytest", test)
	} else {
		p.stopped = true
		p.broke("a test file could not be loaded", test)
	}
}

func (p *pytest) conclude(reported int) {
	if p.listed < reported || p.listed == 0 { // a -r option has left them out of the summary
		for _, test := range p.tracebacks {
			isTest := !strings.HasPrefix(test.name, collectionFail)
			test.name = p.relative(test.file) + "::" + test.name
			p.record(test, isTest)
			p.listed++
		}
	}
	p.finish("pytest", !p.stopped && p.listed >= reported, "pytest stopped early")
	*p = pytest{findings: p.findings}
}

func (p *pytest) end() {
	if p.listed > 0 || len(p.tracebacks) > 0 {
		p.stopped = p.stopped || p.section != pytestSummary
		unexplained := p.unexplained
		p.conclude(0)
		p.unexplained = unexplained
	}
}
