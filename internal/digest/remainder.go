package digest

import (
	"slices"
	"strings"
)

// Bounds on what is kept of output that no format claims.
const (
	firstErrors = 20
	lastErrors  = 20
	tailLines   = 40
)

// remainder keeps the error lines and the tail of the output that no format claims.
type remainder struct {
	errors     []string
	tail       [tailLines]string // a ring
	count      int
	testFailed bool // some line says that a test failed, not just that something went wrong
}

func (r *remainder) add(line string) {
	r.tail[r.count%tailLines] = line
	r.count++
	if !isErrorLine(line) || slices.Contains(r.errors, line) {
		return
	}
	r.testFailed = r.testFailed || tellsOfFailedTest(line)
	if len(r.errors) == firstErrors+lastErrors {
		// A failed test outranks the errors that passing ones log.
		at := slices.IndexFunc(r.errors[firstErrors:], func(kept string) bool { return !tellsOfFailedTest(kept) })
		r.errors = slices.Delete(r.errors, firstErrors+max(at, 0), firstErrors+max(at, 0)+1)
	}
	r.errors = append(r.errors, line)
}

// last returns the final n lines, oldest first.
func (r *remainder) last(n int) []string {
	var lines []string
	for i := max(0, r.count-n); i < r.count; i++ {
		lines = append(lines, r.tail[i%tailLines])
	}
	return lines
}

func isErrorLine(line string) bool {
	// Each word lacks its first letter, which may be a capital.
	if !containsAny(line, "rror", "ERROR", "ail", "FAIL", "atal", "FATAL", "anic", "xception", "ssert", "xpected", "not ok", "✖", "✗", "✕", "×") {
		return false
	}
	if _, body := unindent(line); hasAnyPrefix(body, "✓", "✔", "√", "ok ", "PASS", "at ") || strings.HasSuffix(line, " ok") {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(line), isWordBreak)
	for i, word := range words {
		switch word {
		case "fail", "failed", "failing", "failure", "failures", "errors":
			if !strings.Contains(" "+strings.ToLower(line), " 0 "+word) && !containsAny(line, word[1:]+": 0", word[1:]+"=0") {
				return true
			}
		case "fatal", "panic", "panicked", "assert", "assertion", "expected", "✖", "✗", "✕", "×":
			return true
		}
		if strings.HasSuffix(word, "error") || strings.HasSuffix(word, "exception") || word == "ok" && i > 0 && words[i-1] == "not" {
			return true
		}
	}
	return false
}

func isWordBreak(r rune) bool {
	return strings.ContainsRune(" \t:;,.!()[]<>*=\"'", r)
}

func tellsOfFailedTest(line string) bool {
	if containsAny(line, "FAIL", "AssertionError", "not ok ") || strings.Contains(line, "Assertion") && strings.Contains(line, "failed") {
		return true
	}
	return tally(line, "failed")+tally(line, "failing")+tally(line, "failure") > 0
}

// isEpilogue reports whether a line is of the kind that runners print after their verdict.
func isEpilogue(line string) bool {
	_, body := unindent(line)
	isSummary := hasAnyPrefix(body, "Tests:  ", "Tests  ", "Snapshots:", "Time:", "Ran all test suites", "Start at ", "Duration ") ||
		isPytestCounts(strings.Trim(line, "= "))
	isCoverage := strings.Count(line, "|") > 3 || hasAnyPrefix(body, "ℹ ", "% Coverage report")
	isAside := hasAnyPrefix(body, "---", "===", "Force exiting Jest") || containsAny(line, "Warning", "warning")
	return isSummary || isCoverage || isAside && !isErrorLine(line)
}
