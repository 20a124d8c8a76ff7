package digest

import "strings"

// vitest reads the closing part of vitest's default reporter, where a rule sets off each error.
type vitest struct {
	*findings
	inErrors bool
	names    queue // the tests that share the error being read
	current  *draft
	inSource bool
	listed   int
	broken   bool
}

const vitestRule = "⎯"

func (v *vitest) read(line string) bool {
	_, body := unindent(line)
	switch {
	case strings.HasPrefix(line, vitestRule):
		v.flush()
		v.inErrors = true
		if containsAny(line, " Unhandled Rejection ", " Uncaught Exception ", " Unhandled Error ", " Startup Error ") {
			v.current = &draft{}
		}
	case strings.HasPrefix(line, " Test Files  "):
		v.flush()
		v.inErrors = false
	case strings.HasPrefix(line, "      Tests  "):
		_, total, _ := strings.Cut(line, "(")
		all, _ := number(total)
		failed := tally(line, "failed")
		ran := failed + tally(line, "passed") + tally(line, "skipped") + tally(line, "todo") + tally(line, "expected")
		v.finish("vitest", !v.broken && v.listed >= failed && ran >= all, "vitest stopped early")
		*v = vitest{findings: v.findings}
		return false
	case !v.inErrors:
		return false
	case strings.HasPrefix(line, " FAIL "):
		if v.current != nil && !v.current.message.empty() {
			v.flush()
		}
		v.names.add(strings.TrimSpace(body[len("FAIL "):]))
		v.current = &draft{}
	case v.current == nil:
		return line == ""
	case strings.HasPrefix(body, "❯ "):
		v.inSource = true
		v.current.locate(stackFrame(body[strings.LastIndexByte(body, ' ')+1:]))
	case !v.inSource:
		v.current.message.add(line)
	}
	return true
}

func (v *vitest) flush() {
	if v.current != nil && len(v.names) == 0 {
		v.broken = true
		v.broke("an error was thrown outside the tests", v.current)
	}
	for _, named := range v.names {
		test := *v.current
		test.name = named.name
		file, _, _ := strings.Cut(test.name, nameJoiner)
		file, _, isSuite := strings.Cut(file, " [ ")
		if test.file == "" {
			test.file = file
		}
		if isSuite {
			v.broken = true
			v.broke("a test file could not be loaded", &test)
		} else {
			v.listed++
			v.fail("vitest", &test)
		}
	}
	v.names, v.current, v.inSource = nil, nil, false
}

func (v *vitest) end() {
	if v.flush(); v.listed > 0 {
		v.doubt("vitest stopped early")
	}
}
