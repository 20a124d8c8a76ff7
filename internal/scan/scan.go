// Package scan reads the small pieces that tools' output is made of: numbers, counts, places in
// files, indents and stack frames. Its functions take one line and never fail.
package scan

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Place reads the "file:line" or "file:line:column" that s begins with. The file is all that
// stands before the line's number. Without a place, line is 0 and rest is s.
func Place(s string) (file string, line int, rest string) {
	for at := 1; at < len(s); at++ {
		if s[at] != ':' {
			continue
		}
		line, rest = Number(s[at+1:])
		if line == 0 {
			continue
		}
		if after, ok := strings.CutPrefix(rest, ":"); ok {
			if column, after := Number(after); column > 0 {
				rest = after
			}
		}
		return s[:at], line, rest
	}
	return "", 0, s
}

// Number reads the digits that s begins with, or returns 0 and s.
func Number(s string) (n int, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	n, _ = strconv.Atoi(s[:len(s)-len(rest)]) // no digits make 0
	return n, rest
}

// Tally adds up the numbers that stand before the words in a summary:
// Tally("2 failed, 1 passed", "failed") is 2.
func Tally(summary string, words ...string) int {
	total := 0
	for _, word := range words {
		if before, _, found := strings.Cut(summary, " "+word); found {
			n, _ := Number(before[strings.LastIndexAny(before, " \t(")+1:])
			total += n
		}
	}
	return total
}

// Unindent splits a line into the number of blanks that it begins with, and the rest.
func Unindent(line string) (indent int, body string) {
	body = strings.TrimLeft(line, " ")
	return len(line) - len(body), body
}

// Dedent removes up to n leading blanks.
func Dedent(line string, n int) string {
	indent, _ := Unindent(line)
	return line[min(indent, n):]
}

// HasPrefix reports whether s begins with any of the prefixes.
func HasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

// HasSuffix reports whether s ends with any of the suffixes.
func HasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(p string) bool { return strings.HasSuffix(s, p) })
}

// Contains reports whether s holds any of the parts.
func Contains(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(s, p) })
}

// OneOf reports whether word is among the words of a list, which has blanks between them.
func OneOf(word, list string) bool {
	if !strings.Contains(list, word) {
		return false
	}
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

// CutDuration takes a closing "(1.2ms)", "(3 s)" or "[4ms]" off s.
func CutDuration(s string) (before string, ms int64) {
	at := max(strings.LastIndex(s, " ("), strings.LastIndex(s, " ["))
	if at < 0 || !HasSuffix(s, ")", "]") {
		return s, 0
	}
	written, _, _ := strings.Cut(s[at+2:len(s)-1], ",")
	took, err := time.ParseDuration(strings.ReplaceAll(written, " ", ""))
	if err != nil || !strings.HasSuffix(written, "s") {
		return s, 0
	}
	return s[:at], took.Milliseconds()
}

// Frame reads a JavaScript stack frame, "name (file:1:2)" or "file:1:2". The line is 0 for a frame
// of the runtime or of a dependency.
func Frame(frame string) (file string, line int) {
	if _, inner, ok := strings.Cut(frame, " ("); ok {
		frame = inner
	}
	if Contains(frame, "node:", "node_modules") {
		return "", 0
	}
	file, line, _ = Place(strings.TrimPrefix(frame, "async "))
	return file, line
}
