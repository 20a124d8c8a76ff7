package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns s as valid UTF-8 without terminal escape sequences or control
// characters, but for newlines and tabs.
func Clean(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == '\x1b':
			size = escapeLength(s[i:])
		case r == '\n' || r == '\t' || !disturbs(r):
			b.WriteRune(r)
		}
		i += size
	}
	return b.String()
}

// escapeLength measures the ECMA-48 sequence that starts s. One that is never
// closed ends with its line.
func escapeLength(s string) int {
	if len(s) < 2 {
		return 1
	}
	last, first := byte(0x2f), 1
	switch s[1] {
	case ']', 'P', '_', '^':
		end := strings.IndexAny(s[1:], "\a\x1b\n")
		if end < 0 {
			return len(s)
		}
		return end + 1
	case '[':
		last, first = 0x3f, 2
	}
	i := first
	for i < len(s) && s[i] >= 0x20 && s[i] <= last {
		i++
	}
	if i < len(s) && s[i] > last && s[i] < 0x7f {
		i++
	}
	return i
}

// disturbs reports whether r could move a terminal's cursor or reorder a line.
func disturbs(r rune) bool {
	return unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// Line returns s on one line, with each control character spelled as an escape.
func Line(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		if disturbs(r) {
			quoted := strconv.QuoteRuneToASCII(r)
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
