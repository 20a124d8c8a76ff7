package host

import (
	"slices"
	"strconv"
	"strings"
)

// tomlValues holds the plain values of Codex's config.toml by their full keys.
type tomlValues map[string]string

func (t tomlValues) get(key ...string) string { return t[strings.Join(key, "\x00")] }

func readTOML(text string) tomlValues {
	values := tomlValues{}
	var table []string
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		if text[0] == '[' {
			table, text = tomlKey(strings.TrimLeft(text, "["))
		} else {
			text = values.readPair(table, text)
		}
		_, text, _ = strings.Cut(text, "\n")
	}
	return values
}

// readPair reads `key = value`, where the value may be an inline table. It passes over a list.
func (t tomlValues) readPair(table []string, s string) (rest string) {
	key, rest := tomlKey(s)
	rest, assigned := strings.CutPrefix(rest, "=")
	if !assigned {
		return rest
	}
	key, rest = slices.Concat(table, key), strings.TrimLeft(rest, " \t")
	switch {
	case strings.HasPrefix(rest, "{"):
		for more := true; more; more = strings.HasPrefix(rest, ",") {
			rest = t.readPair(key, rest[1:])
		}
		return strings.TrimLeft(strings.TrimPrefix(rest, "}"), " \t")
	case strings.HasPrefix(rest, "["):
		_, rest, _ = strings.Cut(rest, "]")
		return strings.TrimLeft(rest, " \t")
	}
	t[strings.Join(key, "\x00")], rest = tomlWord(rest)
	return rest
}

// tomlKey reads a dotted key.
func tomlKey(s string) (parts []string, rest string) {
	for more := true; more; s, more = strings.CutPrefix(rest, ".") {
		var part string
		part, rest = tomlWord(s)
		parts = append(parts, part)
	}
	return parts, rest
}

// tomlWord reads a quoted or bare word, and the spaces around it.
func tomlWord(s string) (word, rest string) {
	s = strings.TrimLeft(s, " \t")
	if strings.HasPrefix(s, `"""`) || strings.HasPrefix(s, "'''") {
		word, rest, _ = strings.Cut(s[3:], s[:3])
	} else if strings.HasPrefix(s, "'") {
		word, rest, _ = strings.Cut(s[1:], "'")
	} else if quoted, err := strconv.QuotedPrefix(s); err == nil {
		word, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		rest = s[len(quoted):]
	} else if end := strings.IndexAny(s, " \t\r\n.,=]}#"); end >= 0 {
		word, rest = s[:end], s[end:]
	} else {
		word = s
	}
	return word, strings.TrimLeft(rest, " \t")
}
