package check

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/reach"
	"pawl/internal/runner"
	"pawl/internal/snapshot"
	"pawl/internal/testreport"
)

// plan is what a job means to run, and why.
type plan struct {
	// why says in a clause what made the choice.
	why string
	// spared means that no test can read what the turn changed.
	spared bool
	// basis is the earlier run whose results stand for the tests that are not run, or nil.
	basis *Run
	// units lists what the changes since the basis can reach.
	units []string
	schedule
}

func everything(why string) *plan {
	return &plan{why: "every test ran, as " + why, schedule: schedule{whole: true}}
}

// plan chooses the tests to run. When in doubt, it chooses all.
func (j *job) plan(ctx context.Context) *plan {
	e := j.executor
	if !e.Select || e.Force || j.now == nil {
		return everything("that was asked for")
	}
	makeup := j.suite.Makeup()
	basis := j.basis(makeup)
	// What earlier turns left untested need not hold up one that only changed prose.
	if e.Start != nil && (basis == nil || !j.unchanged(ctx, basis.Snapshot, e.Start.Snapshot)) {
		since := e.Start.Snapshot.ID
		answer := j.ask(ctx, since, makeup, reach.Query{})
		changed := !j.unchanged(ctx, since, j.now)
		if changed && needsNothing(answer, makeup) && !j.failedSince(e.Start.At) {
			return &plan{why: answer.Why, spared: true}
		}
	}
	if basis == nil {
		return j.planWithoutBasis(ctx, makeup)
	}
	return j.planOn(ctx, basis, makeup)
}

// needsNothing reports whether neither a test nor another step of the command can see a change.
func needsNothing(answer reach.Answer, makeup runner.Makeup) bool {
	stepsSee := makeup.UnknownSteps || makeup.OtherSteps && !answer.OnlyWriting
	return !answer.All && len(answer.Units) == 0 && !stepsSee
}

// planOn plans a run of what the changes since an earlier run can reach.
func (j *job) planOn(ctx context.Context, basis *Run, makeup runner.Makeup) *plan {
	broken := basis.Report().Broken
	all, failed := union(unitsOf(basis.Report()), broken), j.present(j.failedLast(basis), broken)
	if !basis.Listed {
		if all, failed = makeup.Folders, nil; j.failedSince(basis.At) {
			return everything("some have failed on this content")
		}
	}
	answer := j.ask(ctx, basis.Snapshot, makeup, reach.Query{Units: all, Slow: j.slowTests(basis, makeup)})
	// The agent may have run tests that the suite leaves out, such as those that need a network.
	inSuite := slices.Concat(all, answer.Units)
	for _, f := range failuresOf(basis) {
		inSuite = append(inSuite, f.Unit)
	}
	failed = slices.DeleteFunc(failed, func(unit string) bool {
		return !slices.Contains(inSuite, unit)
	})
	if needsNothing(answer, makeup) && !j.failedSince(basis.At) {
		return &plan{why: answer.Why, basis: basis}
	}
	p := &plan{why: answer.Why, basis: basis, units: j.present(failed, answer.Units)}
	p.schedule = schedule{
		times: estimate(basis.Report(), j.usual()), near: len(failed) + answer.Near,
		narrows: j.narrows, repeatsSteps: makeup.OtherSteps,
		inOrder: slices.Equal(makeup.Testers, []string{"pytest"}),
		// An old failure would stop each run, and a quick suite may as well name all that it broke.
		failFast: basis.Outcome == Passed && !isQuick(basis.Report()),
	}
	leanOnEachOther := j.Memory(j.project).OrderMatters
	if leanOnEachOther || answer.LeavesState && filesShareAProcess(basis) {
		p.inOrder, p.keepsUsualOrder = false, true
	}
	if !basis.Listed {
		p.times.other = j.usual() / time.Duration(len(all))
	}
	if answer.All {
		p.units = j.present(p.units, all)
	}
	isDue := func(unit string) bool { return slices.Contains(p.units, unit) }
	if tied := withNamesakes(basis.Report()); slices.ContainsFunc(tied, isDue) {
		p.units, p.keepsUsualOrder, answer.Only = j.present(p.units, tied), true, nil
	}
	if p.queue = union(j.notYetPassed(ctx, p.units), broken); p.keepsUsualOrder && len(p.queue) > 0 {
		p.queue = p.units // A file that passed by itself may fail after one of the others.
	}
	if n := len(p.units) - len(p.queue); n > 0 && !answer.All {
		p.why += fmt.Sprintf("; %d had passed on this content already", n)
	}
	if len(p.queue) == 0 && makeup.OtherSteps {
		// The other steps run only along with some test.
		p.queue = j.present(all)
		p.queue = p.queue[:min(1, len(p.queue))]
		p.units = j.present(p.units, p.queue)
	}
	if !leanOnEachOther {
		p.divide(answer.Only, failed)
		p.skipSlowTests(answer.Slow, answer.Spared, failed)
	}
	isSpared := func(unit string) bool {
		return !slices.Contains(p.queue, unit) || p.only[unit] != nil || p.skip[unit] != nil
	}
	switch {
	case j.isTooSlow() && len(p.queue) > 0 && j.narrows(runner.Request{Units: p.queue[:1]}):
		p.mustRunWhole = answer.All
	case answer.All, !slices.ContainsFunc(all, isSpared) && !p.failFast:
		p.why, p.whole = "every test ran, as "+answer.Why, true
	case len(p.queue) > 0 && !j.narrows(runner.Request{Units: p.queue}):
		return everything("the command cannot be narrowed")
	}
	return p
}

// planWithoutBasis plans a run of a check whose tests no run has listed. If it has timed out, pawl
// goes by the names of the files and runs what the turn can reach. If it may yet time out, the
// tests that lie nearest the change go first.
func (j *job) planWithoutBasis(ctx context.Context, makeup runner.Makeup) *plan {
	p := everything("no earlier run lists them with these dependencies")
	slow, start := j.isTooSlow() || j.keepsTimingOut(), j.executor.Start
	if start == nil || !j.executor.Capped || !slow && (j.usual() > 0 || makeup.OtherSteps) {
		return p
	}
	answer := j.ask(ctx, start.Snapshot.ID, makeup, reach.Query{Guess: true})
	// A file may be named like a test and still be one that the command leaves out.
	isLeftOut := func(unit string) bool { return !j.narrows(runner.Request{Units: []string{unit}}) }
	near := slices.DeleteFunc(slices.Clone(answer.Units[:answer.Near]), isLeftOut)
	var others []string
	if slow {
		others = slices.DeleteFunc(answer.Units[answer.Near:], isLeftOut)
	}
	if answer.Units, answer.Near = slices.Concat(near, others), len(near); len(answer.Units) == 0 {
		return p
	}
	p.narrows, p.near, p.repeatsSteps = j.narrows, answer.Near, makeup.OtherSteps
	if !slow {
		// They run again with the rest, which is not worth it if they are most of the suite.
		if 2*answer.Near <= answer.Total {
			p.queue, p.untimed = answer.Units[:answer.Near], true
		}
		return p
	}
	p.queue, p.times = j.notYetPassed(ctx, answer.Units), j.estimateFromTimeouts(answer.Units)
	p.why = "the whole suite does not fit the time limit, and " + answer.Why
	p.whole, p.mustRunWhole = false, true
	return p
}

// ask completes a query about the changes since a snapshot, and answers it.
func (j *job) ask(
	ctx context.Context, since snapshot.ID, makeup runner.Makeup, q reach.Query,
) reach.Answer {
	changes := j.changes(ctx, since, j.now)
	before, err := j.project.Snapshots().Open(since)
	if changes == nil || changes.Truncated || err != nil {
		return reach.Answer{All: true, Why: "pawl cannot list what changed"}
	}
	q.Root, q.Dir, q.Before, q.Changes = j.project.Root(), j.suite.Dir, before, changes.Files
	q.CanRun = func(file string) bool { return j.narrows(runner.Request{Units: []string{file}}) }
	q.Runner, q.Command = strings.Join(makeup.Testers, " "), j.Command+"\n"+j.suite.Recipe
	return reach.Select(ctx, q)
}

// basis returns the run to build on: one that lists a result for every test, under the present
// setup. One on the turn's starting content is best, since a later one may be of an edit that has
// been taken back. Otherwise it is the latest.
func (j *job) basis(makeup runner.Makeup) *Run {
	start := j.executor.Start
	usable := func(r *Run) bool {
		// The runners of a workspace's packages list no tests, but a pass speaks for each package.
		informs := r.Listed || r.Outcome == Passed && len(makeup.Folders) > 0
		return r.covering() && informs && j.hasSetup(r) && r.By != ByCopy && j.isSureOfTheRest(r)
	}
	at := slices.IndexFunc(j.runs, usable)
	if at >= 0 && start != nil && j.runs[at].At.Before(start.At) {
		atStart := func(r *Run) bool { return r.Snapshot == start.Snapshot.ID && usable(r) }
		at = max(at, slices.IndexFunc(j.runs, atStart))
	}
	if at < 0 {
		return nil
	}
	r := j.runs[at]
	later := slices.DeleteFunc(slices.Clone(j.runs[:at]), func(other *Run) bool {
		return other.Snapshot != r.Snapshot
	})
	if contradicted(r, later) || r.Listed && slices.Contains(unitsOf(r.Report()), "") {
		return nil
	}
	return r
}

// isSureOfTheRest reports whether a run leaves no doubt, or only about units that can run again.
func (j *job) isSureOfTheRest(r *Run) bool {
	report := r.Report()
	return report.Doubt == "" || r.Listed && len(report.Broken) > 0 && len(j.present(report.Broken)) == len(report.Broken)
}

// failedSince reports whether a run on the present content has failed since a time.
func (j *job) failedSince(t time.Time) bool {
	return slices.ContainsFunc(j.runs, func(r *Run) bool {
		return r.Outcome == Failed && r.At.After(t) && r.Snapshot == j.now.ID
	})
}

// failedLast returns the units that failed in the basis, or since then in this turn or on its
// starting content, the latest first. Other failures were of edits that may be long gone.
func (j *job) failedLast(basis *Run) (units []string) {
	start := j.executor.Start
	for _, r := range j.runs[:slices.Index(j.runs, basis)+1] {
		inTurn := start == nil || r.At.After(start.At) || r.Snapshot == start.Snapshot.ID
		if r == basis || inTurn || r.Snapshot == j.now.ID {
			for _, f := range failuresOf(r) {
				units = append(units, f.Unit)
			}
		}
	}
	return units
}

// notYetPassed leaves out the units that narrowed runs have seen pass on the present content.
func (j *job) notYetPassed(ctx context.Context, units []string) []string {
	var passed []string
	for _, r := range j.on(ctx, j.now, j.hasSetup) {
		if r.Outcome != Passed {
			break
		}
		if !r.Void {
			passed = append(passed, r.Units...)
		}
	}
	hasPassed := func(unit string) bool { return runner.HasUnit(passed, unit) }
	return slices.DeleteFunc(slices.Clone(units), hasPassed)
}

// present joins lists of units, without repeats and without those that are gone.
func (j *job) present(lists ...[]string) (units []string) {
	seen := map[string]bool{"": true}
	for _, unit := range slices.Concat(lists...) {
		if !seen[unit] && fspath.Exists(filepath.Join(j.suite.Dir, unit)) {
			units = append(units, unit)
		}
		seen[unit] = true
	}
	return units
}

func unitsOf(report *testreport.Report) (units []string) {
	for _, c := range report.Cases {
		units = append(units, c.Unit)
	}
	slices.Sort(units)
	return slices.Compact(units)
}
