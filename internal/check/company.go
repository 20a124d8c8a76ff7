package check

// Where tests share a process, one can fail in a narrowed run that passes in the whole suite: it
// needs what another leaves behind, or a new order puts it after one that spoils things for it.
// This file keeps such a failure from being blamed on the turn.

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pawl/internal/runner"
	"pawl/internal/scan"
	"pawl/internal/snapshot"
	"pawl/internal/testreport"
)

// slowerThanACopy is how long a whole run must take for a run on the starting content to be quicker.
const slowerThanACopy = time.Second

// filesShareAProcess reports whether a run's test files may have left things behind for each other.
func filesShareAProcess(r *Run) bool { return scan.OneOf(r.Report().Runner, "pytest unittest mocha") }

// doubtsOfCompany returns the failures of a narrowed run if each of them could come from which
// tests ran before it, and otherwise none.
func (j *job) doubtsOfCompany(ctx context.Context, p *plan, t *trial) []*Failure {
	if p.basis == nil || !p.basis.Listed || p.ranWhole || t.run.Code == CodeHang || j.isTooSlow() {
		return nil
	}
	skips := len(skippedNames(t.request)) > 0
	if p.basis.Report().Runner == "cargo" && len(t.request.Units) > 0 {
		// A few crates may lack a feature that the others bring in through some outside crate.
		return slices.DeleteFunc(t.with(New, Unknown), (*Failure).IsTest)
	}
	if !skips && !filesShareAProcess(p.basis) {
		return nil
	}
	earlier := map[testreport.ID]testreport.Status{}
	for _, c := range p.basis.Report().Cases {
		earlier[c.ID] = c.Status
	}
	fresh := slices.DeleteFunc(t.with(New, Unknown, Old), func(f *Failure) bool {
		wasBroken := f.Origin == Old && f.Form == Error && len(p.basis.Report().Broken) > 0
		return wasBroken || earlier[f.ID] == testreport.Failed
	})
	isGenuine := func(f *Failure) bool {
		_, existed := earlier[f.ID]
		failsAlone := f.IsTest() && f.Origin != Old && !t.needsCompany
		switch {
		case !skips:
			return failsAlone && (!existed || j.standsAlone(f, t.request))
		case !f.IsTest():
			return f.Line > 0 // It is the compiler's.
		case t.request.Skip[f.Unit] == nil:
			return true
		}
		return failsAlone && !j.mayHaveEditedGoTest(ctx, f) && j.standsAlone(f, t.request)
	}
	if slices.ContainsFunc(fresh, isGenuine) {
		return nil
	}
	return fresh
}

// loadsWhatWasBroken reports whether a test file that did not load among all the others has loaded
// among a few. The fault may lie between two files, as when they have one name.
func (j *job) loadsWhatWasBroken(p *plan, t *trial) bool {
	if p.basis == nil || p.ranWhole || p.basis.Report().Runner == "go" || j.isTooSlow() || !t.allExcused() {
		return false
	}
	return slices.ContainsFunc(p.basis.Report().Broken, func(unit string) bool {
		return slices.Contains(t.request.Units, unit) && !slices.Contains(t.run.Report().Broken, unit)
	})
}

// withNamesakes returns the units whose tests are told apart only by the order in which they run.
func withNamesakes(report *testreport.Report) (units []string) {
	first := map[testreport.ID]string{}
	for _, c := range report.Cases {
		id := testreport.ID{Suite: c.ID.Suite, Name: c.ID.Title()}
		if unit, seen := first[id]; !seen {
			first[id] = c.Unit
		} else if unit != c.Unit {
			units = union(units, []string{unit, c.Unit})
		}
	}
	return units
}

// mayHaveEditedGoTest reports whether the turn may have changed a failed test. Where it failed in a
// helper, in a panic or without a word, any test file of its package counts.
func (j *job) mayHaveEditedGoTest(ctx context.Context, f *Failure) bool {
	if j.executor.Start == nil {
		return true
	}
	source, _ := os.ReadFile(filepath.Join(j.suite.Dir, f.File))
	if strings.HasSuffix(f.File, "_test.go") && strings.Contains(string(source), "func "+topLevelName(f.ID)+"(") {
		return j.edited(ctx, j.TestFile(*f))
	}
	changes := j.changes(ctx, j.executor.Start.Snapshot.ID, j.now)
	return changes == nil || slices.ContainsFunc(changes.Files, func(c snapshot.Change) bool {
		return strings.HasSuffix(c.Path, "_test.go") && path.Dir(c.Path) == path.Clean(j.fromRoot(f.Unit))
	})
}

// tryAloneAtStart begins to find out whether doubtful failures passed by themselves on the turn's
// start. That takes as long as their second try in the work tree, and so runs beside it. The
// function that it returns waits for the answer, and stores a pass. It is nil if nothing was begun.
func (j *job) tryAloneAtStart(ctx context.Context, p *plan, t *trial) (wait func()) {
	doubts := j.doubtsOfCompany(ctx, p, t)
	isShort := j.usual() < slowerThanACopy && len(skippedNames(t.request)) == 0
	isOther := func(f *Failure) bool { return !f.IsTest() || f.Origin == Old }
	if len(doubts) == 0 || slices.ContainsFunc(doubts, isOther) || isShort || j.executor.Start == nil {
		return nil
	}
	doubts = enoughOf(doubts)
	alone := runner.Request{Tests: casesOf(doubts[:min(len(doubts), maxRetried)]), KeepGoing: true}
	beside := j.executor.newJob(j.now, j.Check, j.asked)
	var run *Run
	var group sync.WaitGroup
	group.Go(func() {
		defer func() { _ = recover() }() // The whole suite then decides.
		run, _ = beside.runInCopy(ctx, j.executor.Start.Snapshot, alone)
	})
	return func() {
		if group.Wait(); run != nil && run.Outcome == Passed {
			j.keep(run)
		}
	}
}

// standsAlone reports whether a test has been seen to pass with no more help than it had among
// a request's units: by itself in a copy, or with only some of them and the same ones before it.
func (j *job) standsAlone(f *Failure, request runner.Request) bool {
	units, _ := wholeAndDivided(request)
	before := func(units []string) []string { return units[:slices.Index(units, f.Unit)+1] }
	return slices.ContainsFunc(j.runs, func(r *Run) bool {
		if len(r.Divided) > 0 {
			hadNoMore := request.Skip[f.Unit] != nil && isSubset(request.Skip[f.Unit], r.Skipped)
			return hadNoMore && r.Outcome == Passed && slices.Contains(r.Divided, f.Unit) &&
				!slices.Contains(r.Skipped, topLevelName(f.ID))
		}
		if r.By == ByCopy && len(r.Units) == 0 && r.Scope == Partial {
			return clears(r, *f)
		}
		return r.Outcome == Passed && slices.Contains(r.Units, f.Unit) && slices.Contains(units, f.Unit) &&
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
