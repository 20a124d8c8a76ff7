package text

import (
	"strings"
	"unicode/utf8"
)

// Columns is the width of the narrowest terminal in common use.
const Columns = 80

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
