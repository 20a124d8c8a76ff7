package detect

import (
	"path"
	"strings"
)

// Just enough of TOML, INI, YAML and XML to find a section or a list of folders.

// section returns the lines under a [name] header, without comments.
func section(text, name string) (body string, found bool) {
	var lines []string
	inside := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(withoutComment(line, "#"))
		if strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]") {
			inside = strings.NewReplacer(" ", "", `"`, "").Replace(line) == "["+name+"]"
			found = found || inside
		} else if inside && line != "" && line[0] != ';' {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n"), found
}

// tomlList returns the strings of the array that a section's body assigns to key.
func tomlList(body, key string) []string {
	offset := 0
	for line := range strings.Lines(body) {
		if name, _, ok := strings.Cut(line, "="); ok && strings.TrimSpace(name) == key {
			array, _, _ := strings.Cut(body[offset:], "]")
			return quotedStrings(array)
		}
		offset += len(line)
	}
	return nil
}

// yamlList returns the items of a top-level key's list, in block or flow style.
func yamlList(text, key string) []string {
	var items []string
	inside := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(withoutComment(line, "#"), " \t\n")
		if rest, ok := strings.CutPrefix(line, key+":"); ok {
			inside, line = true, rest
		} else if line != "" && line[0] != ' ' && line[0] != '-' {
			inside = false
		}
		if !inside {
			continue
		}
		for item := range strings.SplitSeq(strings.TrimLeft(line, " -["), ", ") {
			if item = strings.Trim(item, ` ,]"'`); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// xmlValues returns the text of each <tag> element outside comments.
func xmlValues(text, tag string) []string {
	var values []string
	for i, part := range strings.Split(text, "<!--") {
		if i > 0 {
			_, part, _ = strings.Cut(part, "-->")
		}
		for _, element := range strings.Split(part, "<"+tag+">")[1:] {
			value, _, _ := strings.Cut(element, "<")
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func quotedStrings(text string) []string {
	var values []string
	for {
		start := strings.IndexAny(text, `"'`)
		if start < 0 {
			return values
		}
		var value string
		value, text, _ = strings.Cut(text[start+1:], text[start:start+1])
		values = append(values, value)
	}
}

func withoutComment(line, marker string) string {
	code, _, _ := strings.Cut(line, marker)
	return code
}

func cleanPath(written string) string {
	return path.Clean(strings.ReplaceAll(written, `\`, "/"))
}

// squeeze reduces every run of white space to one blank.
func squeeze(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
