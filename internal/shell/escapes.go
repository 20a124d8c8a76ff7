package shell

import (
	"strconv"
	"strings"
)

func escape(text, special string) string {
	if !strings.ContainsAny(text, special) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsRune(special, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// decodeEscapes reads \n and the like, as $'...' and printf do.
func decodeEscapes(text string) string {
	var plain strings.Builder
	for {
		before, rest, escaped := strings.Cut(text, `\`)
		plain.WriteString(before)
		if !escaped || rest == "" {
			return plain.String()
		}
		r, _, tail, err := strconv.UnquoteChar(text[len(before):], rest[0])
		switch {
		case err == nil:
		case rest[0] == '0':
			r, tail = 0, rest[1:]
		default:
			r, tail = '\\', rest
		}
		plain.WriteRune(r)
		text = tail
	}
}
