package host

import (
	"strconv"
	"strings"
)

// tomlValues holds the one-line values of a TOML file, which is how Codex
// writes its record of trust, by their tables' names and their own.
type tomlValues map[string]string

func (t tomlValues) get(path ...string) string { return t[strings.Join(path, "\x00")] }

func readTOML(text string) tomlValues {
	values := tomlValues{}
	var table []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			table, _ = tomlKey(strings.TrimLeft(line, "["))
		} else if key, rest := tomlKey(line); strings.HasPrefix(rest, "=") {
			value, _ := tomlWord(rest[1:])
			values[strings.Join(append(table[:len(table):len(table)], key...), "\x00")] = value
		}
	}
	return values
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
	s = strings.TrimSpace(s)
	if quoted, err := strconv.QuotedPrefix(s); err == nil && s[0] == '"' {
		word, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		rest = s[len(quoted):]
	} else if strings.HasPrefix(s, "'") {
		word, rest, _ = strings.Cut(s[1:], "'")
	} else if end := strings.IndexAny(s, " \t.=]#"); end >= 0 {
		word, rest = s[:end], s[end:]
	} else {
		word = s
	}
	return word, strings.TrimSpace(rest)
}
