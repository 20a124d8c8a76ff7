package check

// This file finds what a result says beyond pass or fail: the tests that no longer run, the command
// that runs a failure alone, and whether pawl's own CI=true is the cause.

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/runner"
	"pawl/internal/snapshot"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// maxNamedAlone is how many tests the command that runs them alone may name.
const maxNamedAlone = 5

// missingTests names the tests that ran before the start and that this run left out or skipped.
// A test that was renamed or moved is not missing.
func (j *job) missingTests(ctx context.Context, run *Run) []string {
	earlier := j.runBeforeStart(run)
	if earlier == nil || !run.covering() || run.Report().Doubt != "" {
		return nil
	}
	before, now := earlier.Report(), run.Report()
	if !now.Listed || !before.Listed {
		fewer := before.Total - now.Total
		if fewer > 0 && now.Total > 0 && j.startedFrom(ctx, earlier, ".") {
			return []string{text.Count(fewer, "test") + " of " + text.Count(before.Total, "test")}
		}
		return nil
	}
	ran, ranBefore := map[string]bool{}, map[string]bool{}
	for _, c := range before.Cases {
		ranBefore[ownName(c)] = true
	}
	arrivals := map[string]int{}     // How many tests each unit has gained, which may be renamed ones.
	regrouped := map[[2]string]int{} // The same by unit and title, as after a group is renamed.
	for _, c := range now.Cases {
		if c.Status != testreport.Skipped {
			ran[ownName(c)] = true
			if !ranBefore[ownName(c)] {
				arrivals[c.Unit]++
				regrouped[[2]string{c.Unit, ShortName(c.ID)}]++
			}
		}
	}
	var missing []string
	sources := map[string]string{}
	for _, c := range before.Cases {
		if c.Status == testreport.Skipped || ran[ownName(c)] {
			continue
		}
		switch title := [2]string{c.Unit, ShortName(c.ID)}; {
		case arrivals[c.Unit] > 0 && (regrouped[title] > 0 || !j.stillDeclared(ctx, c, sources)):
			arrivals[c.Unit]--
			regrouped[title]--
		case j.startedFrom(ctx, earlier, c.Unit):
			missing = append(missing, c.ID.String())
		}
	}
	return missing
}

// ownName is a test's name without its file, so that it survives a move.
func ownName(c testreport.Case) string {
	if rest, ok := strings.CutPrefix(c.ID.Name, c.Unit); ok && c.Unit != "" && rest != "" {
		return rest
	}
	return c.ID.Name
}

// ShortName is the last part of a test's name: the one that people say, and that its file spells.
func ShortName(id testreport.ID) string {
	name, _, _ := strings.Cut(id.Title(), "[")
	for _, separator := range []string{testreport.NameSeparator, "::"} {
		name = name[strings.LastIndex(separator+name, separator):]
	}
	if !strings.Contains(name, " ") { // A Go subtest, or a method with its class.
		name, _, _ = strings.Cut(name, "/")
		name = name[strings.LastIndexAny(name, ".#")+1:]
	}
	return name
}

// stillDeclared reports whether a test's file still spells its name in quotes. It keeps the files
// in sources, as one file may give thousands of tests new names on each run.
func (j *job) stillDeclared(ctx context.Context, c testreport.Case, sources map[string]string) bool {
	file := j.TestFile(Failure{Case: c})
	if _, known := sources[file]; !known {
		source, _ := j.now.ReadFile(ctx, file)
		sources[file] = string(source)
	}
	return slices.ContainsFunc([]string{`"`, "'", "`"}, func(quote string) bool {
		return strings.Contains(sources[file], quote+ShortName(c.ID)+quote)
	})
}

// runBeforeStart returns the latest run of every test from before the start, or nil.
func (j *job) runBeforeStart(except *Run) *Run {
	start := j.executor.Start
	if start == nil {
		return nil
	}
	for _, r := range j.runs {
		if r != except && r.covering() && r.At.Before(start.At) {
			return r
		}
	}
	return nil
}

// startedFrom reports whether a unit was the same at the start as in an earlier run. If it was not,
// somebody else took its tests away.
func (j *job) startedFrom(ctx context.Context, earlier *Run, unit string) bool {
	changes := j.changes(ctx, earlier.Snapshot, j.executor.Start.Snapshot)
	return changes != nil && !slices.ContainsFunc(changes.Files, func(c snapshot.Change) bool {
		return unit == "." || c.Path == j.fromRoot(unit) || path.Dir(c.Path) == j.fromRoot(unit)
	})
}

// commandFor returns the line that runs the first few failed tests alone, from the project's
// folder.
func (j *job) commandFor(failures []Failure) string {
	var tests []testreport.Case
	for _, f := range failures {
		if !f.IsTest() {
			return ""
		}
		tests = append(tests, f.Case)
	}
	return j.inFolder(j.suite.Alone(tests[:min(len(tests), maxNamedAlone)]))
}

// inFolder makes a line for the check's own folder fit to be run from the project's.
func (c Check) inFolder(line string) string {
	if line == "" || c.Dir == "." {
		return line
	}
	return "cd " + proc.Quote(c.suite.Dir) + " && " + line
}

// failsOnlyInCI reports whether the failures go away without the CI=true that pawl sets. It tries
// only where the test or its output speaks of that variable, since a runner without it may watch
// for changes and never end.
func (j *job) failsOnlyInCI(ctx context.Context, failures []Failure) bool {
	settings, _ := j.project.Settings()
	_, chosen := settings.StopGate.Env["CI"]
	if chosen || !j.ran || j.executor.By == ByWorkflow {
		return false
	}
	clues, request := j.Command+"\n"+j.suite.Recipe, runner.Request{}
	for _, f := range failures[:min(len(failures), maxNamedAlone)] {
		clues += "\n" + f.Message
		if f.IsTest() && j.now != nil {
			source, _ := j.now.ReadFile(ctx, j.TestFile(f))
			clues, request.Tests = clues+"\n"+string(source), append(request.Tests, f.Case)
		}
	}
	if !mentions(clues, "CI") {
		return false
	}
	took := time.Duration(j.result.DurationMs) * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, 2*took+time.Second)
	defer cancel()
	return j.start(ctx, j.suite, request, append(j.environment(), "CI")).Outcome == Passed
}

// maxFailedEarlier bounds the search for tests that were changed to pass.
const maxFailedEarlier = 30

// EarlierFailure is a test that failed on some content of a turn.
type EarlierFailure struct {
	Failure
	// TestFile is relative to the root.
	TestFile string
	Content  *snapshot.Snapshot
}

// FailedEarlier returns the tests that pawl saw fail during the turn or on its starting content,
// and that have since passed or gone. Each comes with the content on which it last failed.
func (e Executor) FailedEarlier(
	ctx context.Context, now *snapshot.Snapshot, checks []Check,
) (found []EarlierFailure) {
	if e.Start == nil {
		return nil
	}
	for _, c := range checks {
		h := &history{Check: c, project: e.Project, changed: map[[2]snapshot.ID]*project.Changes{}}
		h.runs = loadRuns(runsFolder(e.Project, c.key))
		seen := map[string]bool{}
		for i, r := range h.runs {
			if r.At.Before(e.Start.At) && r.Snapshot != e.Start.Snapshot.ID {
				continue
			}
			for _, f := range failuresOf(r) {
				if !f.IsTest() || seen[f.Name] || len(found) == maxFailedEarlier {
					continue
				}
				seen[f.Name] = true
				content, err := e.Project.Snapshots().Open(r.Snapshot)
				if err == nil && i > 0 && !h.unchanged(ctx, r.Snapshot, now) && endedFailure(f, h.runs[:i]) {
					found = append(found, EarlierFailure{f, c.TestFile(f), content})
				}
			}
		}
	}
	return found
}

// endedFailure reports whether any of the later runs was free of a failure, or found no test to
// run.
func endedFailure(f Failure, later []*Run) bool {
	return slices.ContainsFunc(later, func(r *Run) bool {
		seen := *r
		seen.Void = false
		return clears(&seen, f) || r.Outcome == NotRun && r.Code != CodeTimedOut
	})
}
