// Package reach says which tests a change can reach, so that the others need not run again.
//
// It reads the project's source, never runs it, and answers in units: the test files or packages
// that a runner can be told to run. From each unit it follows imports to build a graph. Under
// Python and JavaScript the graph's nodes are top-level functions, classes and constants, so a test
// that takes one name from a large module does not depend on the rest. Under Go and Rust they are
// whole packages, and a second graph of Go's declarations finds the slow tests that can be left out.
//
// Three rules cover what imports cannot show:
//
//   - A unit that starts processes, computes imports or reads files runs after any change to code.
//   - Prose, such as a README or the settings of CI, reaches only the units that may name it.
//   - Any other file that no test imports, such as a setting or a fixture, reaches every unit.
//
// Every approximation errs towards running more. To add a runner, implement [language] and name it
// in [languageOf].
package reach

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"pawl/internal/snapshot"
)

// maxChanges is the most changed files for which a selection is worked out.
const maxChanges = 300

// Query describes a suite and a change.
type Query struct {
	Root, Dir string // the work tree and the suite's folder, both absolute
	// Runner names the tool that runs the tests, such as "pytest", or several with blanks between.
	// It is empty if that is not known.
	Runner string
	// Command is the suite's command line, with the scripts and recipes that it runs.
	Command string
	// Before is the content that the earlier run saw, and Changes is how the work tree differs.
	Before  *snapshot.Snapshot
	Changes []snapshot.Change
	// Units are those of the earlier full run, relative to Dir. Without them the answer can only
	// be everything or nothing.
	Units []string
	// CanRun reports whether the command can be told to run a file, which is relative to Dir.
	CanRun func(file string) bool
	// Slow names the tests of a Go suite that are worth leaving out.
	Slow []string
	// Guess takes whatever is named like a test for the units, in place of Units. The answer then
	// says what to try first, and not what is enough.
	Guess bool
}

// Answer says what has to run. With neither All nor Units, nothing has to.
type Answer struct {
	// All says that the command has to run as it is, and not only for the units that are known.
	All bool
	// Units are relative to the suite's folder, with the likeliest to fail first. With All they
	// are only an order, which may be empty or incomplete.
	Units []string
	// Only names the tests that have to run, for those of the Units in which the others need not.
	// A test is a function or a class at the top level of its file.
	Only map[string][]string
	// Slow holds those of [Query.Slow] that each of the Units has, and Spared lists the ones that
	// need run in none of them.
	Slow   map[string][]string
	Spared []string
	// LeavesState says that the changed code may alter something that outlasts a test, so that the
	// order of the tests in one process may decide their results.
	LeavesState bool
	// Near is how many of the first Units were edited or are named after a changed file.
	Near int
	// Total is how many units the suite has, where that was worked out.
	Total int
	// OnlyWriting says that nothing changed but words, pictures and the settings of CI, which no
	// compiler or type checker reads either.
	OnlyWriting bool
	Why         string // a clause for the log
}

// Select works out which units the change can reach. When it cannot tell, the answer is All.
func Select(ctx context.Context, q Query) Answer {
	if len(q.Changes) == 0 {
		return Answer{Why: "nothing changed"}
	}
	s, err := newSelection(ctx, q)
	if err != nil {
		return Answer{All: true, Why: err.Error()}
	}
	known := make([]string, len(q.Units))
	for i, unit := range q.Units {
		known[i] = path.Join(s.tree.dir, unit)
		if !filepath.IsLocal(known[i]) || path.IsAbs(unit) || unit == "" {
			return Answer{All: true, Why: "some tests lie outside the project"}
		}
	}
	slices.Sort(known)
	answer := s.answer(ctx, slices.Compact(known))
	answer.OnlyWriting = len(filter(s.paths(), isWriting)) == len(s.changes)
	answer.LeavesState = s.leavesState
	if g, isGo := s.language.(*golang); isGo && len(q.Slow) > 0 {
		answer.Slow, answer.Spared = s.spareSlowTests(ctx, g, answer.Units, q.Slow)
	}
	answer.Only = map[string][]string{}
	for i, unit := range answer.Units {
		if s.kinship(unit) != unrelated {
			answer.Near++
		}
		answer.Units[i] = s.fromSuite(unit)
		if tests := s.only(unit); len(tests) > 0 && !answer.All {
			answer.Only[answer.Units[i]] = tests
		}
	}
	return answer
}

// fromSuite spells a path from the suite's folder.
func (s *selection) fromSuite(file string) string {
	relative, _ := filepath.Rel(s.tree.dir, file) // both are local, so this cannot fail
	return filepath.ToSlash(relative)
}

func newSelection(ctx context.Context, q Query) (*selection, error) {
	dir, err := filepath.Rel(q.Root, q.Dir)
	switch {
	case err != nil || !filepath.IsLocal(dir):
		return nil, fmt.Errorf("%s is outside the project", q.Dir)
	case q.Runner == "":
		return nil, errors.New("the command is not a known runner, so it may read any file")
	case q.Before == nil:
		return nil, errors.New("there is no earlier run to build on")
	case len(q.Changes) > maxChanges:
		return nil, fmt.Errorf("more than %d files changed", maxChanges)
	}
	s := &selection{runner: q.Runner, command: q.Command, guess: q.Guess}
	s.canRun = func(file string) bool { return q.CanRun(s.fromSuite(file)) }
	var files, links []string
	for _, c := range q.Changes {
		files = append(files, c.Path)
		if c.To.Exists() && !c.To.IsRegular() || c.From.Exists() && !c.From.IsRegular() {
			s.runAll(c.Path, "is a link or a repository")
		}
		s.changes = append(s.changes, change{c.Path, !c.From.Exists(), !c.To.Exists()})
	}
	if len(q.Units) == 0 && !q.Guess && slices.ContainsFunc(s.changes, change.isCode) {
		return nil, errors.New("no earlier run lists the tests")
	}
	err = q.Before.Walk(ctx, func(file string, f snapshot.File) bool {
		if f.IsLink() {
			links = append(links, file)
		}
		files = append(files, file)
		return true
	})
	if err != nil {
		return nil, fmt.Errorf("the project's files cannot be listed: %w", err)
	}
	s.tree = newTree(q.Root, filepath.ToSlash(dir), files)
	s.changes = append(s.changes, seenThrough(s.tree, links, s.changes)...)
	s.before = func(file string) (string, error) {
		data, err := q.Before.ReadFile(ctx, file)
		return sourceText(data), err
	}
	return s, nil
}

// seenThrough returns the other paths under which symbolic links show the changed files.
func seenThrough(t *tree, links []string, changes []change) (aliases []change) {
	for _, link := range links {
		target, err := os.Readlink(t.absolute(link))
		if err != nil {
			continue
		}
		target = path.Join(path.Dir(link), filepath.ToSlash(target))
		for _, c := range changes {
			if c.path == target || within(c.path, target) {
				// It counts as new, because the link's own earlier content is only a path.
				inside, _ := filepath.Rel(target, c.path)
				alias := path.Join(link, filepath.ToSlash(inside))
				aliases = append(aliases, change{path: alias, added: true})
			}
		}
	}
	return aliases
}
