package shortcut

import (
	"hash/fnv"
	"slices"
	"strings"

	"pawl/internal/runner"
	"pawl/internal/scan"
)

// Bounds that keep a summary small.
const (
	maxTests    = 256
	sampleLines = 32
)

// mark is a hash of a name or a line, whatever its white space.
type mark uint32

func markOf(text string) mark {
	hash := fnv.New32a()
	for word := range strings.FieldsSeq(text) {
		_, _ = hash.Write([]byte(word)) // never fails
	}
	return mark(hash.Sum32())
}

// Summary is what Find needs of a file's content.
type Summary struct {
	Tests   []mark // the names of its tests
	Skips   []mark // the lines that skip tests or single some out
	Lines   []mark // a sample that similar files mostly share
	Command mark   // its part in what the test command does
}

// Summarize reads a watched file.
func Summarize(path string, content []byte) Summary {
	var s Summary
	if definition := runner.Definition(path, content); definition != "" {
		s.Command = markOf(definition)
	}
	if !runner.MayHoldTests(path) {
		return s
	}
	for _, line := range runner.SourceLines(path, content) {
		if line.Skips {
			s.Skips = append(s.Skips, markOf(line.Text))
		}
		if line.Test != "" {
			s.Tests = append(s.Tests, markOf(line.Test))
		}
		if !isBoilerplate(line.Code) {
			s.Lines = append(s.Lines, markOf(line.Text))
		}
	}
	slices.Sort(s.Tests)
	slices.Sort(s.Skips)
	slices.Sort(s.Lines)
	s.Tests, s.Lines = smallest(s.Tests, maxTests), smallest(slices.Compact(s.Lines), sampleLines)
	if !holdsTests(path, s) {
		s.Lines = nil
	}
	return s
}

// smallest samples sorted hashes, so that two files pick the same ones of those they share.
func smallest(sorted []mark, n int) []mark {
	return slices.Clone(sorted[:min(n, len(sorted))])
}

// isBoilerplate recognises lines that unrelated test files have in common.
func isBoilerplate(code string) bool {
	word, _, _ := strings.Cut(code, " ")
	return len(strings.Trim(code, `(){}[];,"' `)) < 4 || strings.Contains(code, "require(") ||
		scan.OneOf(word, "package import from use using require namespace")
}
