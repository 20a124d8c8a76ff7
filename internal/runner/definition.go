package runner

import (
	"path"
	"strings"

	"pawl/internal/jsonfile"
	"pawl/internal/scan"
)

// definitionReader returns the part of a file that says what a test command does.
type definitionReader func(name, text string) string

// Defines reports whether a file of this name can say what a test command does.
func Defines(file string) bool { return readerFor(path.Base(file)) != nil }

// Definition returns the part of a file that says what the test command runs or which tests it
// picks, in a form that layout, comments and unrelated edits leave unchanged. It is "" if there is
// none.
func Definition(file string, content []byte) string {
	name := path.Base(file)
	read := readerFor(name)
	if read == nil || len(content) > jsonfile.MaxSize {
		return ""
	}
	return strings.TrimSpace(read(name, asText(content)))
}

func readerFor(name string) definitionReader {
	for _, t := range tools() {
		if t.definition != nil && t.definition(name) != nil {
			return t.definition(name)
		}
	}
	return nil
}

// definitionIf is the body of a [tool.definition] that has one reader.
func definitionIf(applies bool, read definitionReader) definitionReader {
	if applies {
		return read
	}
	return nil
}

// configDefinition is a whole file that configures only a test runner.
func configDefinition(_, text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), " //")
		if !scan.HasPrefix(line, "//", "/*", "*", "#", "<!--") {
			kept.WriteString(withoutLayout(line))
		}
	}
	return kept.String()
}

// linesWith reads the lines that hold any of the marks, which are spelled without layout.
func linesWith(marks ...string) definitionReader {
	return func(name, text string) string {
		var kept []string
		for line := range strings.Lines(text) {
			line = configDefinition(name, line)
			if scan.Contains(line, marks...) {
				kept = append(kept, line)
			}
		}
		return strings.Join(kept, "\n")
	}
}

// withoutLayout drops what a formatter may change.
func withoutLayout(line string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\n,;\"'", r) {
			return -1
		}
		return r
	}, line)
}
