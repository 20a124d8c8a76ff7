package digest

import (
	"strconv"
	"strings"
)

// place reads the "file:line" or "file:line:column" that s begins with. The file is all that stands
// before it.
func place(s string) (file string, line int, rest string) {
	for at := 1; at < len(s); at++ {
		if s[at] != ':' {
			continue
		}
		if line, rest = number(s[at+1:]); line > 0 {
			if after, ok := strings.CutPrefix(rest, ":"); ok {
				if column, after := number(after); column > 0 {
					rest = after
				}
			}
			return s[:at], line, rest
		}
	}
	return "", 0, s
}

// number reads the digits that s begins with, or returns 0 and s.
func number(s string) (n int, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	if len(rest) < len(s) {
		n, _ = strconv.Atoi(s[:len(s)-len(rest)])
	}
	return n, rest
}

// tally returns the number before a word in a summary such as "2 failed, 1 passed".
func tally(summary, word string) int {
	before, _, found := strings.Cut(summary, " "+word)
	if !found {
		return 0
	}
	n, _ := number(before[strings.LastIndexAny(before, " \t")+1:])
	return n
}

func unindent(line string) (indent int, body string) {
	body = strings.TrimLeft(line, " ")
	return len(line) - len(body), body
}

// dedent removes up to n leading blanks.
func dedent(line string, n int) string {
	indent, _ := unindent(line)
	return line[min(indent, n):]
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// withoutDuration drops a closing "(1.2ms)" or "(3 s)".
func withoutDuration(s string) string {
	if at := strings.LastIndex(s, " ("); at >= 0 && strings.HasSuffix(s, ")") {
		if _, rest := number(s[at+2:]); rest != s[at+2:] && containsAny(rest, "s)", "s,") {
			return s[:at]
		}
	}
	return s
}

// stackFrame reads a JavaScript frame, "name (file:1:2)" or "file:1:2". The line is 0 for a frame of
// the runtime or of a dependency.
func stackFrame(frame string) (file string, line int) {
	if _, inner, ok := strings.Cut(frame, " ("); ok {
		frame = inner
	}
	if strings.HasPrefix(frame, "node:") || strings.Contains(frame, "node_modules") {
		return "", 0
	}
	file, line, _ = place(strings.TrimPrefix(frame, "async "))
	return file, line
}
