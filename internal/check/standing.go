package check

import (
	"context"
	"maps"
	"slices"
	"time"

	"pawl/internal/journal"
	"pawl/internal/project"
	"pawl/internal/store"
)

// Standing is where a check stands, without running it.
type Standing struct {
	Check
	Last Last `json:"last"`
	// Proven means that it has passed in full on the content that is there now.
	Proven bool `json:"proven"`
	// Flaky lists the tests that have flaked lately.
	Flaky []string `json:"flaky,omitempty"`
}

// Last is how a check's latest run in the work tree ended.
type Last struct {
	Outcome    Outcome   `json:"outcome,omitzero"`
	At         time.Time `json:"at,omitzero"`
	DurationMs int64     `json:"durationMs,omitzero"`
	Scope      Scope     `json:"scope,omitzero"`
	// Current means that nothing has changed since.
	Current    bool `json:"current,omitzero"`
	EverPassed bool `json:"everPassed,omitzero"`
	// Known lists the failing tests that the person accepted.
	Known []string `json:"known,omitempty"`
}

// Standings returns where each of the project's checks stands.
func Standings(ctx context.Context, p *project.Project) (standings []Standing) {
	now := Present(ctx, p)
	for _, j := range (Executor{Project: p}).newJobs(now, All(ctx, p, now), time.Now()) {
		memory := j.Memory(p)
		s := Standing{Check: j.Check, Flaky: slices.Sorted(maps.Keys(memory.Flaky))}
		if at := slices.IndexFunc(j.runs, func(r *Run) bool { return r.By != ByCopy }); at >= 0 {
			r := j.runs[at]
			s.Last = Last{Outcome: r.Outcome, At: r.At, DurationMs: r.DurationMs, Scope: r.Scope}
			s.Last.Current = j.hasSetup(r) && j.unchanged(ctx, r.Snapshot, now)
		}
		_, s.Last.EverPassed = j.slowestPass()
		s.Last.Known, s.Proven = memory.Accepted, j.answerFromStore(ctx)
		isOwn := func(o OpenFailure) bool { return o.Key == j.key }
		if !j.RunsTests() && s.Last.Outcome == Failed && !slices.ContainsFunc(OpenFailures(p), isOwn) {
			s.Last.Outcome = Passed // Its errors are no turn's.
		}
		standings = append(standings, s)
	}
	return standings
}

// Latest returns the worst verdict of the last run of any checks.
func Latest(p *project.Project) (journal.Entry, bool) {
	kinds := []string{journal.Passed, journal.Failed, journal.NotRun}
	entries, _ := journal.Read(p, journal.Filter{Kinds: kinds, Last: 1})
	if len(entries) == 0 {
		return journal.Entry{}, false
	}
	return entries[0], true
}

// Savings is the waiting that pawl has spared a project.
type Savings struct {
	// Runs counts the runs that were not needed at all.
	Runs int `json:"runs"`
	// Ms is how much sooner stops ended than with every test run, going by the latest whole run.
	Ms int64 `json:"ms"`
}

// Saved returns the project's savings so far.
func Saved(p *project.Project) Savings {
	runs, _ := store.Cached[int](p.StorePath("saved.json"))
	ms, _ := store.Cached[int64](p.StorePath("saved-time.json"))
	return Savings{runs, ms}
}

// CountSaved adds to the project's savings. A count that cannot be stored is dropped.
func CountSaved(p *project.Project, s Savings) {
	if s.Runs > 0 {
		_ = store.Update(p.StorePath("saved.json"), store.Cache, func(n *int) { *n += s.Runs })
	}
	if s.Ms > 0 {
		_ = store.Update(p.StorePath("saved-time.json"), store.Cache, func(n *int64) { *n += s.Ms })
	}
}

func countSaved(p *project.Project, report Report) {
	var s Savings
	for _, r := range report {
		if s.Ms += r.SavedMs; r.Remembered || r.Spared {
			s.Runs++
		}
	}
	CountSaved(p, s)
}
