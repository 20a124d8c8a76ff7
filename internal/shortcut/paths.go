package shortcut

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/detect"
)

// Watched reports whether an edit to the file can be a shortcut.
func Watched(file string) bool {
	return (detect.Defines(file) || languageOf(file) != nil && mayHoldTests(file)) && !detect.Foreign(file)
}

// mayHoldTests goes by the path of a source file. Rust keeps tests beside the code.
func mayHoldTests(file string) bool {
	switch path.Ext(file) {
	case ".go":
		return strings.HasSuffix(file, "_test.go")
	case ".rs":
		return true
	}
	return namedAsTest(file) || path.Base(file) == "conftest.py" ||
		slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isTestFolder)
}

// holdsTests tells a test file from a helper that lies among them.
func holdsTests(file string, s Summary) bool {
	return len(s.Tests) > 0 || namedAsTest(file) && languageOf(file) != nil
}

func namedAsTest(file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	switch path.Ext(file) {
	case ".go":
		return strings.HasSuffix(stem, "_test")
	case ".rs":
		return false
	case ".bats":
		return true
	}
	for _, suffix := range [...]string{"_test", "_tests", "-test", ".test", "_spec", ".spec", "Test", "Tests"} {
		if strings.HasSuffix(stem, suffix) {
			return true
		}
	}
	return stem == "test" || stem == "tests" || strings.HasPrefix(stem, "test_") && !isHelperName(stem[len("test_"):])
}

func isHelperName(name string) bool {
	return name == "helper" || name == "helpers"
}

func isTestFolder(name string) bool {
	name = strings.ToLower(strings.Trim(name, "_"))
	return slices.Contains([]string{"test", "tests", "spec", "specs", "e2e"}, name[strings.LastIndexByte(name, '.')+1:])
}

// Scripts returns the words of a command or recipe that may be shell scripts:
// by their ending, or as a path without one that stands where a program does.
func Scripts(commands string) (scripts []string) {
	for command := range strings.FieldsFuncSeq(commands, func(r rune) bool { return strings.ContainsRune("\n;&|", r) }) {
		for i, word := range strings.Fields(command) {
			word = strings.Trim(word, `"'()`)
			ending := path.Ext(word)
			if slices.Contains([]string{".sh", ".bash", ".ps1", ".cmd", ".bat"}, ending) || i == 0 && ending == "" && strings.Contains(word, "/") {
				scripts = append(scripts, word)
			}
		}
	}
	return scripts
}
