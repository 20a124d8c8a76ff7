package proc

import (
	"runtime"
	"strings"
)

// Quote returns s as one word for this system's shell, quoted only if it must be.
func Quote(s string) string {
	if runtime.GOOS == "windows" {
		return quoteWindows(s)
	}
	return QuotePOSIX(s)
}

// QuoteAll returns the words as a line for this system's shell.
func QuoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

// QuotePOSIX is Quote for sh, on any system.
func QuotePOSIX(s string) string {
	if isPlain(s, "_-./:@%+,") {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// quoteWindows quotes for cmd.exe and the C runtime's argument parser together. A quote is doubled,
// not escaped, so that cmd.exe never sees the text after it as unquoted. A percent sign expands even
// within quotes, so it is escaped between two quoted parts.
func quoteWindows(s string) string {
	if isPlain(s, `_-./:\+`) {
		return s
	}
	word := []byte{'"'}
	backslashes := ""
	for _, c := range []byte(s) {
		switch c {
		case '"':
			word = append(word, backslashes+`""`...)
		case '%':
			word = append(word, backslashes+`"^%"`...)
		default:
			word = append(word, c)
		}
		if c == '\\' {
			backslashes += `\`
		} else {
			backslashes = ""
		}
	}
	return string(word) + backslashes + `"`
}

// cmdExeLine is the command line that makes cmd.exe run line as typed: /s strips the outer quotes
// and no others, and /d skips the user's AutoRun commands.
func cmdExeLine(shell, line string) string {
	return quoteWindows(shell) + ` /d /s /c "` + line + `"`
}

func isPlain(s, punctuation string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune(punctuation, r)
	})
}
