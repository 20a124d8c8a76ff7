package check

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/reach"
	"pawl/internal/runner"
	"pawl/internal/snapshot"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

const (
	// worthOrdering is how long the tests must take for a first, short stage to pay for its start-up.
	worthOrdering = 4 * time.Second
	// firstStageShare is the part of the tests' time that the first stage may take, as a divisor.
	firstStageShare = 5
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
	// stages are run in order. There are none if nothing is left to run.
	stages []runner.Request
}

func everything(why string) plan {
	return plan{why: "every test ran, as " + why, stages: []runner.Request{{KeepGoing: true}}}
}

// plan chooses the tests to run. When in doubt, it chooses all.
func (j *job) plan(ctx context.Context) plan {
	e := j.executor
	if !e.Select || e.Force || j.now == nil || j.Kind != runner.Test {
		return everything("that was asked for")
	}
	if e.Start != nil && !j.failedSince(e.Start.At) {
		answer := j.ask(ctx, e.Start.Snapshot.ID, nil)
		if !answer.All && len(answer.Units) == 0 && !j.unchanged(ctx, e.Start.Snapshot.ID, j.now) {
			return plan{why: cmp.Or(answer.Why, "no test can read what changed"), spared: true}
		}
	}
	basis := j.basis()
	if basis == nil {
		return everything("no earlier run lists them with these dependencies")
	}
	times := unitTimes(basis.Report())
	all := unitsOf(basis.Report())
	answer := j.ask(ctx, basis.Snapshot, all)
	likeliest := j.present(j.failedLast(basis), answer.Units)
	if answer.All {
		p := everything(answer.Why)
		p.stages = j.inStages(basis, likeliest, times, true)
		return p
	}
	if len(answer.Units) == 0 && !j.failedSince(basis.At) {
		return plan{why: cmp.Or(answer.Why, "the changes reach no test"), basis: basis}
	}

	passed := j.passedUnits(ctx)
	left := slices.DeleteFunc(slices.Clone(likeliest), func(unit string) bool { return passed[unit] })
	if !j.narrows(runner.Request{Units: left}) {
		return everything("the command cannot be narrowed")
	}
	if !slices.ContainsFunc(all, func(unit string) bool { return !slices.Contains(left, unit) }) {
		p := everything("the changes can reach them all")
		p.stages = j.inStages(basis, likeliest, times, true)
		return p
	}
	return plan{
		why: fmt.Sprintf("the changes reach %d of %s, of which %d had yet to run",
			len(likeliest), text.Count(len(all), "test file or package"), len(left)),
		basis: basis, units: likeliest, stages: j.inStages(basis, left, times, false),
	}
}

// ask finds what the changes since a snapshot can reach, among the units of a run on it.
func (j *job) ask(ctx context.Context, since snapshot.ID, units []string) reach.Answer {
	changes := j.changes(ctx, since, j.now)
	before, err := j.project.Snapshots().Open(since)
	if changes == nil || changes.Truncated || err != nil {
		return reach.Answer{All: true, Why: "pawl cannot list what changed"}
	}
	return reach.Select(ctx, reach.Query{
		Root: j.project.Root(), Dir: j.suite.Dir, Runner: j.suite.Runner,
		Command: j.Command + "\n" + j.suite.Recipe,
		Changes: changes.Files, Before: before, Units: units,
	})
}

// basis returns the latest run that lists a result for every test, under the present setup, and
// that no later run on the same content has contradicted.
func (j *job) basis() *Run {
	for i, r := range j.runs {
		if r.covering() && r.Listed && j.hasSetup(r) && r.By != ByCopy && r.Report().Doubt == "" {
			later := slices.DeleteFunc(slices.Clone(j.runs[:i]), func(other *Run) bool {
				return other.Snapshot != r.Snapshot
			})
			if contradicted(r, later) || slices.Contains(unitsOf(r.Report()), "") {
				return nil
			}
			return r
		}
	}
	return nil
}

// failedSince reports whether a run on the present content has failed since a time.
func (j *job) failedSince(t time.Time) bool {
	return slices.ContainsFunc(j.runs, func(r *Run) bool {
		return r.Outcome == Failed && r.At.After(t) && r.Snapshot == j.now.ID
	})
}

// failedLast returns the units that failed in the basis or in any run since, the latest first.
func (j *job) failedLast(basis *Run) (units []string) {
	for _, r := range j.runs[:slices.Index(j.runs, basis)+1] {
		for _, f := range failuresOf(r) {
			units = append(units, f.Unit)
		}
	}
	return units
}

// passedUnits returns the units that narrowed runs have seen pass on the present content.
func (j *job) passedUnits(ctx context.Context) map[string]bool {
	passed := map[string]bool{}
	for _, r := range j.on(ctx, j.now, j.hasSetup) {
		if r.Outcome != Passed {
			break
		}
		for _, unit := range r.Units {
			passed[unit] = passed[unit] || !r.Void
		}
	}
	return passed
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

func unitTimes(report *testreport.Report) map[string]time.Duration {
	times := map[string]time.Duration{}
	for _, c := range report.Cases {
		times[c.Unit] += time.Duration(c.DurationMs) * time.Millisecond
	}
	return times
}

// inStages puts the likeliest units into a short stage of their own, so that a break is found
// early. With whole, the last stage is the project's own command.
func (j *job) inStages(
	basis *Run, likeliest []string, times map[string]time.Duration, whole bool,
) []runner.Request {
	var total time.Duration
	for unit, took := range times {
		if whole || slices.Contains(likeliest, unit) {
			total += took
		}
	}
	failFast := total >= worthOrdering && basis.Outcome == Passed
	stage := func(units []string) runner.Request {
		return runner.Request{Units: units, FailFast: failFast, KeepGoing: !failFast}
	}
	first, spent := 0, time.Duration(0)
	for total >= worthOrdering && first < len(likeliest) {
		if spent += times[likeliest[first]]; spent > total/firstStageShare {
			break
		}
		first++
	}
	var stages []runner.Request
	if first > 0 && j.narrows(stage(likeliest[:first])) {
		stages, likeliest = append(stages, stage(likeliest[:first])), likeliest[first:]
	}
	switch {
	case whole:
		stages = append(stages, stage(nil))
	case len(likeliest) > 0:
		stages = append(stages, stage(likeliest))
	}
	return stages
}

// combine makes one run of the parts that a plan's stages gave. If each stage ran to its end, the
// basis supplies the results of the other tests.
func (p plan) combine(j *job, parts []*Run) *Run {
	if p.basis == nil {
		return parts[len(parts)-1]
	}
	run := &Run{
		Check: j.Label(), By: j.executor.By, Session: j.executor.Session, At: time.Now(),
		Snapshot: j.now.ID, Setup: j.setup, Scope: Reached, Outcome: Passed,
	}
	earlier := p.basis.Report()
	report := testreport.Report{Runner: earlier.Runner, Listed: true, Finished: true}
	for _, part := range parts {
		if part.Scope == Whole {
			return part
		}
		run.DurationMs, run.Units = run.DurationMs+part.DurationMs, append(run.Units, part.Units...)
		if part.Outcome != Passed {
			run.Outcome, run.Code, run.ExitCode = part.Outcome, part.Code, part.ExitCode
			run.Why, run.Log, run.LimitMs = part.Why, part.Log, part.LimitMs
		}
		seen := part.Report()
		report.Cases, report.Errors = append(report.Cases, seen.Cases...), append(report.Errors, seen.Errors...)
		report.Listed, report.Finished = report.Listed && seen.Listed, report.Finished && seen.Finished
		report.Doubt, report.Running, report.Output = cmp.Or(report.Doubt, seen.Doubt), seen.Running, seen.Output
		if len(part.Units) == 0 {
			run.Scope = Partial
		}
	}
	if len(parts) < len(p.stages) {
		run.Scope = Partial
	}
	if run.Scope == Reached {
		p.carryOver(j, run, &report)
	}
	run.report, run.Listed = &report, report.Listed
	return run
}

// carryOver adds the basis's results for the units that did not run. Those that were due and did
// not run here have been seen to pass by the agent.
func (p plan) carryOver(j *job, run *Run, report *testreport.Report) {
	carried := map[string]bool{}
	for _, unit := range j.present(unitsOf(p.basis.Report())) {
		carried[unit] = !slices.Contains(run.Units, unit)
	}
	for _, c := range p.basis.Report().Cases {
		if !carried[c.Unit] {
			continue
		}
		if c.Status == testreport.Failed && slices.Contains(p.units, c.Unit) {
			c.Status, c.Message = testreport.Passed, ""
		}
		if c.Status == testreport.Failed && run.Outcome == Passed {
			run.Outcome, run.ExitCode, run.Log = Failed, p.basis.ExitCode, p.basis.Log
		}
		report.Cases = append(report.Cases, c)
	}
	// A new file that only the agent has run must still be known to later selections.
	for _, unit := range p.units {
		if _, known := carried[unit]; !known && !slices.Contains(run.Units, unit) {
			report.Listed = false
		}
	}
}
