package shortcut

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/runner"
)

// Watched reports whether an edit to the file can be a shortcut.
func Watched(file string) bool {
	return (runner.Defines(file) || runner.MayHoldTests(file)) && !runner.Foreign(file)
}

// holdsTests tells a test file from a helper that lies among them.
func holdsTests(file string, s Summary) bool { return len(s.Tests) > 0 || runner.NamedAsTest(file) }

// Scripts returns the words of a command or recipe that may be shell scripts:
// by their ending, or as a path without one that stands where a program does.
func Scripts(commands string) (scripts []string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune("\n;&|", r) }
	for command := range strings.FieldsFuncSeq(commands, isSeparator) {
		for i, word := range strings.Fields(command) {
			word = strings.Trim(word, `"'()`)
			ending := path.Ext(word)
			isProgram := i == 0 && ending == "" && strings.Contains(word, "/")
			if isProgram || slices.Contains([]string{".sh", ".bash", ".ps1", ".cmd", ".bat"}, ending) {
				scripts = append(scripts, word)
			}
		}
	}
	return scripts
}
