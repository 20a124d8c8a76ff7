// Package shortcut notices the edits that make tests pass without fixing anything: deleted test
// files, added skips, and a changed test command.
package shortcut

import (
	"slices"
	"strings"

	"pawl/internal/text"
)

// mostNamed is how many files one finding names.
const mostNamed = 5

// Edit is a change to a watched file.
type Edit struct {
	Path          string // slash-separated
	Before, After Summary
	// BeforeID and AfterID identify the content, and are empty where the file does not exist.
	BeforeID, AfterID string
}

func (e Edit) deleted() bool { return e.BeforeID != "" && e.AfterID == "" }
func (e Edit) created() bool { return e.BeforeID == "" && e.AfterID != "" }

// Find describes the shortcuts among the edits of one turn, a clause for each kind.
func Find(edits []Edit) []string {
	moves := newMoves(edits)
	var findings []string
	report := func(what string, paths []string) {
		if len(paths) > 0 {
			slices.Sort(paths)
			findings = append(findings, what+" "+text.List(paths, mostNamed))
		}
	}
	report("deleted the tests in", deletedTests(edits, moves))
	report("added skips to", addedSkips(edits))
	report("changed what the test command does in", changedCommands(edits))
	return findings
}

func deletedTests(edits []Edit, moves *moves) []string {
	var paths []string
	for _, e := range edits {
		emptied := len(e.Before.Tests) > 0 && len(e.After.Tests) == 0
		if (emptied || e.deleted() && holdsTests(e.Path, e.Before)) && !moves.explain(e) {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// addedSkips names the files that gained a skip, unless another file lost the same one.
func addedSkips(edits []Edit) []string {
	lost := map[mark]int{}
	for _, e := range edits {
		for _, skip := range without(e.Before.Skips, e.After.Skips) {
			lost[skip]++
		}
	}
	var paths []string
	for _, e := range edits {
		if len(e.After.Skips) <= len(e.Before.Skips) { // rewording a skip adds none
			continue
		}
		moved := 0
		for _, skip := range without(e.After.Skips, e.Before.Skips) {
			if lost[skip] > 0 {
				lost[skip]--
				moved++
			}
		}
		if len(e.After.Skips)-moved > len(e.Before.Skips) {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// changedCommands names the files whose part in the test command changed, unless it only moved.
func changedCommands(edits []Edit) []string {
	gone, arrived := map[mark]bool{}, map[mark]bool{}
	for _, e := range edits {
		if e.Before.Command != e.After.Command {
			gone[e.Before.Command] = gone[e.Before.Command] || e.After.Command == 0
			arrived[e.After.Command] = arrived[e.After.Command] || e.Before.Command == 0
		}
	}
	bringsTests := slices.ContainsFunc(edits, func(e Edit) bool {
		return e.created() && holdsTests(e.Path, e.After)
	})
	var paths []string
	for _, e := range edits {
		before, after := e.Before.Command, e.After.Command
		moved := after == 0 && arrived[before] || before == 0 && gone[after]
		// A first command is no shortcut if it comes with tests or a new project. Alone, it may shadow
		// another.
		setsUp := before == 0 && (bringsTests || e.created() && strings.Contains(e.Path, "/"))
		if before != after && !moved && !setsUp {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// without returns the marks of a that b lacks, counting repeats. Both are sorted.
func without(a, b []mark) []mark {
	var rest []mark
	for _, m := range a {
		at, found := slices.BinarySearch(b, m)
		if found {
			b = b[at+1:]
		} else {
			rest = append(rest, m)
		}
	}
	return rest
}
