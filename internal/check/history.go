package check

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"pawl/internal/installed"
	"pawl/internal/project"
	"pawl/internal/runner"
	"pawl/internal/snapshot"
	"pawl/internal/store"
	"pawl/internal/testreport"
)

// maxCompared is how many of the latest snapshots are compared file by file with the one in
// question. Earlier runs count only where the id is the same.
const maxCompared = 6

// history answers questions about one check from its stored runs in one work tree.
type history struct {
	Check
	project *project.Project
	// setup is what [Run.Setup] is for a run made now.
	setup string
	// runs holds the newest first.
	runs    []*Run
	changed map[[2]snapshot.ID]*project.Changes
}

func openHistory(p *project.Project, c Check) *history {
	return &history{
		Check: c, project: p, setup: setupOf(p, c), runs: loadRuns(runsFolder(p, c.key)),
		changed: map[[2]snapshot.ID]*project.Changes{},
	}
}

func setupOf(p *project.Project, c Check) string {
	settings, _ := p.Settings()
	parts := []string{c.Command, installed.Mark(p.Root(), c.suite.Dir)}
	if c.suite.JUnit != "" { // It gives the tests other names.
		parts = append(parts, c.suite.JUnit)
	}
	for _, name := range slices.Sorted(maps.Keys(settings.StopGate.Env)) {
		parts = append(parts, name, settings.StopGate.Env[name])
	}
	return store.Name(parts...)
}

// changes lists what differs, among the files that the check depends on, between a stored snapshot
// and another. It returns nil if that cannot be told.
func (h *history) changes(
	ctx context.Context, from snapshot.ID, to *snapshot.Snapshot,
) *project.Changes {
	if from == "" || to == nil {
		return nil
	}
	if from == to.ID {
		return &project.Changes{}
	}
	pair := [2]snapshot.ID{from, to.ID}
	if known, ok := h.changed[pair]; ok {
		return known
	}
	h.changed[pair] = nil
	earlier, err := h.project.Snapshots().Open(from)
	if err != nil {
		return nil
	}
	changes, err := h.project.Changes(ctx, earlier, to)
	if err != nil {
		return nil
	}
	changes.Files = slices.DeleteFunc(changes.Files, func(c snapshot.Change) bool {
		return !h.dependsOn(h.project, c.Path)
	})
	h.changed[pair] = &changes
	return &changes
}

func (h *history) unchanged(ctx context.Context, from snapshot.ID, to *snapshot.Snapshot) bool {
	changes := h.changes(ctx, from, to)
	return changes != nil && len(changes.Files) == 0 && !changes.Truncated
}

// on returns the runs that gave a result on the same content as s, the newest first.
func (h *history) on(
	ctx context.Context, s *snapshot.Snapshot, admit func(*Run) bool,
) (runs []*Run) {
	compared := map[snapshot.ID]bool{}
	for _, r := range h.runs {
		if s == nil || r.Outcome == NotRun || !admit(r) {
			continue
		}
		if len(compared) < maxCompared {
			compared[r.Snapshot] = true
		}
		if r.Snapshot == s.ID || compared[r.Snapshot] && h.unchanged(ctx, r.Snapshot, s) {
			runs = append(runs, r)
		}
	}
	return runs
}

func (h *history) hasSetup(r *Run) bool { return r.Setup == h.setup }

// standing returns the run that speaks for every test on the content of s, or nil. With whole, only
// a run of every test will do. A later failure on that content ends what the run showed.
func (h *history) standing(ctx context.Context, s *snapshot.Snapshot, whole bool) *Run {
	runs := h.on(ctx, s, h.hasSetup)
	for i, r := range runs {
		if r.covering() && (r.Scope == Whole || !whole) {
			if contradicted(r, runs[:i]) {
				return nil
			}
			return r
		}
	}
	return nil
}

// contradicted reports whether any of the later runs failed in a way that r did not.
func contradicted(r *Run, later []*Run) bool {
	return slices.ContainsFunc(later, func(other *Run) bool {
		if other.Outcome != Failed {
			return false
		}
		known := failuresOf(r)
		return slices.ContainsFunc(failuresOf(other), func(f Failure) bool {
			return !slices.ContainsFunc(known, func(k Failure) bool { return k.Name == f.Name })
		})
	})
}

// clears reports whether a run shows that a failure was not there.
func clears(r *Run, f Failure) bool {
	if r.Void || r.Outcome == NotRun {
		return false
	}
	if r.Outcome == Passed && (r.covering() || f.Unit != "" && runner.HasUnit(r.Units, f.Unit)) {
		return true
	}
	report := r.Report()
	if slices.ContainsFunc(failuresOf(r), func(other Failure) bool { return other.Name == f.Name }) {
		return false
	}
	switch {
	case !f.IsTest():
		return r.covering() && (report.Doubt == "" || f.Form == Error && len(report.Errors) > 0)
	case r.covering():
		return report.Doubt == "" || report.Cleared(f.ID)
	}
	return slices.ContainsFunc(report.Cases, func(c testreport.Case) bool {
		return c.ID == f.ID && c.Status == testreport.Passed
	})
}

// slowestPass returns how long the slowest whole run that passed took, and whether there was one.
func (h *history) slowestPass() (ms int64, found bool) {
	for _, r := range h.runs {
		if r.covering() && r.Outcome == Passed && (r.Scope == Whole || r.WholeMs > 0) {
			ms, found = max(ms, r.DurationMs, r.WholeMs), true
		}
	}
	return ms, found
}

// usual returns how long the latest whole run took, or 0.
func (h *history) usual() time.Duration {
	for _, r := range h.runs {
		if r.By == ByCopy {
			continue
		}
		if r.WholeMs > 0 {
			return time.Duration(r.WholeMs) * time.Millisecond
		}
		if r.Scope == Whole && r.Outcome != NotRun {
			return time.Duration(r.DurationMs) * time.Millisecond
		}
	}
	return 0
}

// fromRoot turns a path that a runner gave into one relative to the work tree's root.
func (c Check) fromRoot(file string) string { return filepath.ToSlash(filepath.Join(c.Dir, file)) }
