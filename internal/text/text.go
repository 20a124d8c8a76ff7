// Package text makes other people's words safe and short enough to show.
package text

import (
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// Clip returns s in at most n bytes, ending in an ellipsis if it was cut.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	if n < len(ellipsis) {
		return ""
	}
	n -= len(ellipsis)
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + ellipsis
}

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

// List names at most the first few items on one line: "a, b and 3 more".
func List(items []string, most int) string {
	if len(items) > most {
		items = append(items[:most:most], strconv.Itoa(len(items)-most)+" more")
	}
	if len(items) < 2 {
		return Line(strings.Join(items, ""))
	}
	last := len(items) - 1
	return Line(strings.Join(items[:last], ", ") + " and " + items[last])
}

// Count puts a number before a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Duration rounds d to what a person wants to read: 40ms, 1.2s, 2m5s.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return strings.Replace(d.Round(time.Second).String(), "m0s", "m", 1)
}

// Ago says how long ago t was, in its largest unit.
func Ago(t time.Time) string {
	switch d := time.Since(t); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return Count(int(d.Minutes()), "minute") + " ago"
	case d < 48*time.Hour:
		return Count(int(d.Hours()), "hour") + " ago"
	default:
		return Count(int(d.Hours()/24), "day") + " ago"
	}
}

// Wrap breaks one paragraph at spaces into lines of at most width characters,
// each starting with indent. A longer word stays whole.
func Wrap(s string, width int, indent string) string {
	var b strings.Builder
	column := 0
	for word := range strings.FieldsSeq(s) {
		length := utf8.RuneCountInString(word)
		if column > 0 && column+1+length > width {
			b.WriteByte('\n')
			column = 0
		}
		lead := " "
		if column == 0 {
			lead = indent
		}
		b.WriteString(lead + word)
		column += len(lead) + length
	}
	return b.String()
}

// Hang wraps s into whole lines that hang after a label. A blank s gives none.
func Hang(label, s string, width int) string {
	indent := strings.Repeat(" ", utf8.RuneCountInString(label))
	if wrapped := Wrap(s, width, indent); wrapped != "" {
		return label + wrapped[len(indent):] + "\n"
	}
	return ""
}
