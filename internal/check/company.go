package check

// Where tests share a process, one can fail in a narrowed run that passes in the whole suite: it
// needs what another leaves behind, or a new order puts it after one that spoils things for it.
// This file keeps such a failure from being blamed on the turn.

import (
	"context"
	"slices"
	"time"

	"pawl/internal/runner"
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// slowerThanACopy is how long a whole run must take for a run on the starting content to be quicker.
const slowerThanACopy = 2 * time.Second

// mayBeDueToCompany reports whether the failures of a narrowed run could all come from which tests
// ran before them. The whole suite then has to settle it.
func (j *job) mayBeDueToCompany(ctx context.Context, p *plan, t *trial) bool {
	if p.basis == nil || !p.basis.Listed || p.ranWhole || t.run.Code == CodeHang ||
		!scan.OneOf(p.basis.Report().Runner, "pytest mocha") {
		return false
	}
	earlier := map[testreport.ID]testreport.Status{}
	for _, c := range p.basis.Report().Cases {
		earlier[c.ID] = c.Status
	}
	fresh := slices.DeleteFunc(t.with(New, Unknown, Old), func(f *Failure) bool {
		return earlier[f.ID] == testreport.Failed
	})
	isGenuine := func(f *Failure) bool {
		_, existed := earlier[f.ID]
		failsAlone := f.IsTest() && f.Origin != Old && !t.needsCompany
		return failsAlone && (!existed || j.standsAlone(f, t.request.Units))
	}
	if len(fresh) == 0 || slices.ContainsFunc(fresh, isGenuine) || j.isTooSlow() {
		return false
	}
	notATest := slices.ContainsFunc(fresh, func(f *Failure) bool { return !f.IsTest() })
	if notATest || t.needsCompany || t.allExcused() {
		return true
	}
	if j.usual() < slowerThanACopy || j.executor.Start == nil {
		return true
	}
	alone := runner.Request{Tests: casesOf(fresh[:min(len(fresh), maxRetried)]), KeepGoing: true}
	run, err := j.runInCopy(ctx, j.executor.Start.Snapshot, alone)
	if err == nil && run.Outcome == Passed {
		j.keep(run)
	}
	return !slices.ContainsFunc(fresh, isGenuine)
}

// standsAlone reports whether a test has been seen to pass with no more help than it had among
// these units: by itself in a copy, or with only some of them and the same ones before it.
func (j *job) standsAlone(f *Failure, units []string) bool {
	before := func(units []string) []string { return units[:slices.Index(units, f.Unit)+1] }
	return slices.ContainsFunc(j.runs, func(r *Run) bool {
		if r.By == ByCopy && len(r.Units) == 0 && r.Scope == Partial {
			return clears(r, *f)
		}
		return r.Outcome == Passed && slices.Contains(r.Units, f.Unit) &&
			isSubset(r.Units, units) && isSubset(before(r.Units), before(units))
	})
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(unit string) bool { return !slices.Contains(all, unit) })
}

// noteThatOrderMatters makes later runs keep the tests in their usual order.
func (j *job) noteThatOrderMatters() {
	// If it cannot be stored, the whole suite settles it again the next time.
	_ = j.remember(j.project, func(m *Memory) { m.OrderMatters = true })
}
