package testreport

import (
	"slices"
	"strings"

	"pawl/internal/scan"
)

// Bounds on what is kept of output that no format claims.
const (
	firstErrorLines = 20
	lastErrorLines  = 20
	tailLines       = 40
	plainWidth      = 600
	// maxRepeats is how often in a row one line is kept. A few repeats can be the very difference
	// between "got" and "want"; more come from a loop.
	maxRepeats = 5
)

// Output is what is kept of plain text: its end, and the lines before that which tell of errors.
type Output struct {
	Errors []string `json:"errors,omitempty"`
	Tail   []string `json:"tail,omitempty"`
}

// NamesFailure reports whether some line says that a test failed, and not just that something
// went wrong.
func (o Output) NamesFailure() bool {
	return slices.ContainsFunc(slices.Concat(o.Errors, o.Tail), func(line string) bool {
		return isErrorLine(line) && tellsOfFailedTest(line)
	})
}

// Last returns the last line that holds any of the phrases, or "".
func (o Output) Last(phrases ...string) string {
	for _, line := range slices.Backward(slices.Concat(o.Errors, o.Tail)) {
		if scan.Contains(line, phrases...) {
			return line
		}
	}
	return ""
}

func (o *Output) add(line string) {
	line = clipMiddle(line, plainWidth)
	differs := func(kept string) bool { return kept != line }
	looping := len(o.Tail) >= maxRepeats &&
		!slices.ContainsFunc(o.Tail[len(o.Tail)-maxRepeats:], differs)
	if looping || isForeignFrame(line) {
		return
	}
	o.Tail = append(o.Tail, line)
	if len(o.Tail) > tailLines {
		o.keepIfError(o.Tail[0])
		o.Tail = o.Tail[1:]
	}
}

func (o *Output) keepIfError(line string) {
	if !isErrorLine(line) || slices.Contains(o.Errors, line) {
		return
	}
	if len(o.Errors) == firstErrorLines+lastErrorLines {
		// A failed test outranks the errors that passing ones log.
		isMinor := func(kept string) bool { return !tellsOfFailedTest(kept) }
		at := firstErrorLines + max(0, slices.IndexFunc(o.Errors[firstErrorLines:], isMinor))
		o.Errors = slices.Delete(o.Errors, at, at+1)
	}
	o.Errors = append(o.Errors, line)
}

// isForeignFrame recognises a line of a JavaScript stack that lies in a dependency or the runtime.
func isForeignFrame(line string) bool {
	body := strings.TrimLeft(line, " \t#")
	return scan.HasPrefix(body, "at ", "❯ ") &&
		scan.Contains(body, "node_modules", "node:", "(<anonymous>)")
}

func isErrorLine(line string) bool {
	_, body := scan.Unindent(line)
	if scan.HasPrefix(body, "✓", "✔", "√", "ok ", "PASS", "at ") || strings.HasSuffix(line, " ok") {
		return false
	}
	lower := " " + strings.ToLower(line)
	for word := range strings.FieldsFuncSeq(lower, isWordBreak) {
		switch word {
		case "fail", "failed", "failing", "failure", "failures", "errors":
			if !scan.Contains(lower, " 0 "+word, word+": 0", word+"=0") {
				return true
			}
		case "fatal", "panic", "panicked", "assert", "assertion", "expected", "✖", "✗", "✕", "×":
			return true
		}
		if scan.HasSuffix(word, "error", "exception") {
			return true
		}
	}
	return strings.Contains(lower, " not ok ")
}

func isWordBreak(r rune) bool {
	return strings.ContainsRune(" \t:;,.!()[]<>*=\"'", r)
}

func tellsOfFailedTest(line string) bool {
	return scan.Contains(line, "FAIL", "AssertionError", "not ok ") ||
		strings.Contains(line, "Assertion") && strings.Contains(line, "failed") ||
		scan.Tally(line, "failed", "failing", "failure") > 0
}

// isEpilogue reports whether a line is of the kind that runners print after their verdict: a row
// of a coverage table, a rule or a warning.
func isEpilogue(line string) bool {
	_, body := scan.Unindent(line)
	isCoverage := strings.Count(line, "|") > 3 || scan.HasPrefix(body, "ℹ ", "% Coverage report") ||
		scan.HasPrefix(body, "Statements ", "Branches ", "Functions ", "Lines ") &&
			strings.Contains(body, "% (")
	isAside := scan.HasPrefix(body, "---", "===") || scan.Contains(line, "Warning", "warning")
	return isCoverage || isAside && !isErrorLine(line)
}
