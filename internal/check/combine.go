package check

// This file joins the stages of a selection, and the results that it builds on, into one run.

import (
	"cmp"
	"slices"
	"time"

	"pawl/internal/testreport"
)

// combine makes one run of the parts that a plan's stages gave. If all that was due ran to its end,
// the basis supplies the results of the other tests.
func (p *plan) combine(j *job, parts []*Run) *Run {
	if last := len(parts) - 1; last >= 0 && (parts[last].Scope == Whole || p.ranWhole) {
		return parts[last]
	}
	run := j.merge(parts)
	report := run.Report()
	if p.basis != nil {
		report.Runner, report.Listed = p.basis.Report().Runner, report.Listed && p.basis.Listed
	}
	isCutShort := func(part *Run) bool { return len(part.Units)+len(part.Divided) == 0 }
	isLeft := p.whole || p.mustRunWhole || len(p.queue) > 0
	if p.basis != nil && !isLeft && !slices.ContainsFunc(parts, isCutShort) {
		run.Scope = Reached
		p.carryOver(j, run, report)
	}
	run.Listed = report.Listed
	return run
}

// merge makes one partial run of the stages on the present content. The last that did not pass gives
// it its outcome, and the last that ran a test gives that test's result.
func (j *job) merge(parts []*Run) *Run {
	report := &testreport.Report{Listed: true, Finished: true}
	run := &Run{
		Check: j.Label(), By: j.executor.By, Session: j.executor.Session, At: time.Now(),
		Snapshot: j.now.ID, Setup: j.setup, Scope: Partial, Outcome: Passed,
		WholeMs: j.usual().Milliseconds(), report: report,
	}
	doubtsMore := false
	for _, part := range parts {
		run.DurationMs += part.DurationMs
		run.Skipped = append(run.Skipped, part.Skipped...)
		run.Units, run.Divided = union(run.Units, part.Units), union(run.Divided, part.Divided)
		if part.Outcome != Passed {
			run.Outcome, run.Code, run.ExitCode = part.Outcome, part.Code, part.ExitCode
			run.Why, run.Log, run.LimitMs = part.Why, part.Log, part.LimitMs
		}
		seen := part.Report()
		report.Runner = cmp.Or(report.Runner, seen.Runner)
		again := map[testreport.ID]bool{}
		for _, c := range seen.Cases {
			again[c.ID] = true
		}
		report.Cases = slices.DeleteFunc(report.Cases, func(c testreport.Case) bool { return again[c.ID] })
		report.Cases = append(report.Cases, seen.Cases...)
		report.Errors, report.Broken = union(report.Errors, seen.Errors), union(report.Broken, seen.Broken)
		doubtsMore = doubtsMore || seen.Doubt != "" && len(seen.Broken) == 0
		report.Running = append(report.Running, seen.Running...)
		report.Listed = report.Listed && seen.Listed
		report.Finished = report.Finished && seen.Finished
		report.Doubt, report.Output = cmp.Or(report.Doubt, seen.Doubt), seen.Output
	}
	if doubtsMore {
		report.Broken = nil
	}
	run.Listed = report.Listed
	return run
}

// union returns the items of a, and then those that only b has.
func union[T comparable](a, b []T) []T {
	isInA := func(item T) bool { return slices.Contains(a, item) }
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), isInA))
}

// carryOver adds the basis's results for the units that did not run. Those that were due and did
// not run here have been seen to pass by the agent.
func (p *plan) carryOver(j *job, run *Run, report *testreport.Report) {
	if earlier := p.basis.Report(); len(p.units) == 0 && len(earlier.Broken) > 0 {
		report.Errors, report.Doubt, report.Broken = earlier.Errors, earlier.Doubt, earlier.Broken
		run.Outcome, run.ExitCode, run.Log = Failed, p.basis.ExitCode, p.basis.Log
	}
	carried := map[string]bool{}
	for _, unit := range j.present(unitsOf(p.basis.Report())) {
		carried[unit] = !slices.Contains(run.Units, unit)
	}
	ran := map[testreport.ID]string{}
	for _, c := range report.Cases {
		ran[c.ID] = c.Unit
	}
	for _, c := range p.basis.Report().Cases {
		skipped := p.skip[c.Unit]
		wasDue := isAmong(c, p.only[c.Unit]) || skipped != nil && !slices.Contains(skipped, topLevelName(c.ID))
		if !carried[c.Unit] || ran[c.ID] == c.Unit || wasDue {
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
		if _, known := carried[unit]; !known && !slices.Contains(run.Units, unit) && p.skip[unit] == nil {
			report.Listed = false
		}
	}
}
