package digest

import "strings"

// jest reads jest's default reporter.
type jest struct {
	*findings
	file     string // of the failing suite being reported
	current  *draft
	inSource bool // past the message, in the source excerpt and the stack
	listed   int
	broken   bool
	recap    bool // in the part of a long report that repeats the failures
}

func (j *jest) read(line string) bool {
	indent, body := unindent(line)
	if j.current != nil && (line == "" || indent > 2) {
		j.detail(line, body)
		return true
	}
	j.flush()
	switch {
	case indent <= 1 && strings.HasPrefix(body, "FAIL "):
		j.file = j.relative(withoutDuration(strings.TrimSpace(body[len("FAIL "):])))
		return false // other tools print this word too
	case indent <= 1 && strings.HasPrefix(body, "PASS "):
		j.file = ""
		return false
	case strings.HasPrefix(line, "  ● ") && j.file != "":
		j.current, j.inSource = &draft{name: line[len("  ● "):]}, false
	case line == "Summary of all failing tests":
		j.recap = true
	case strings.HasPrefix(line, "Jest: ") && strings.Contains(line, "threshold"):
		j.doubt("coverage is too low")
		return false
	case strings.HasPrefix(line, "Test Suites: "):
		j.broken = j.broken || strings.Contains(line, " of ") && !strings.Contains(line, "skipped")
	case strings.HasPrefix(line, "Tests:  ") && strings.HasSuffix(line, " total"):
		j.finish("jest", !j.broken && j.listed >= tally(line, "failed"), "jest stopped early")
		*j = jest{findings: j.findings}
		return false
	default:
		return false
	}
	return true
}

func (j *jest) detail(line, body string) {
	_, afterNumber := number(strings.TrimLeft(body, "> "))
	if frame, ok := strings.CutPrefix(body, "at "); ok {
		j.inSource = true
		j.current.locate(stackFrame(frame))
	} else if j.inSource = j.inSource || strings.HasPrefix(afterNumber, " |"); !j.inSource {
		j.current.message.add(dedent(line, 4))
	}
}

func (j *jest) flush() {
	test := j.current
	if j.current = nil; test == nil || j.recap || test.name == "Console" {
		return
	}
	if test.file == "" {
		test.file = j.file
	}
	if test.name == "Test suite failed to run" {
		j.broken = true
		j.broke("a test file could not be loaded", test)
		return
	}
	j.listed++
	test.name = j.file + nameJoiner + strings.ReplaceAll(test.name, " › ", nameJoiner)
	j.fail("jest", test)
}

func (j *jest) end() {
	if j.flush(); j.listed > 0 {
		j.doubt("jest stopped early")
	}
}
