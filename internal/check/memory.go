package check

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"pawl/internal/journal"
	"pawl/internal/project"
	"pawl/internal/store"
)

// What the store keeps of past runs.
const (
	keptPasses = 1000
	passAge    = 30 * 24 * time.Hour
	keptLogs   = 20
	logAge     = 7 * 24 * time.Hour
)

// pass records that a check passed on some content, but for the known failures it lists.
type pass struct {
	Known []string `json:"known,omitempty"`
}

// passPath is "" when the content cannot be told.
func (c Check) passPath(ctx context.Context, p *project.Project, content *project.Content) string {
	if content == nil {
		return ""
	}
	fingerprint, err := content.Fingerprint(ctx, c.Paths)
	if err != nil {
		return ""
	}
	return p.StorePath("passes", store.Name(c.Command, c.Dir, fingerprint)+".json")
}

// Recall returns the result of an earlier run on this content, if it still stands.
func (c Check) Recall(ctx context.Context, p *project.Project, content *project.Content) (Result, bool) {
	earlier, err := store.Cached[pass](c.passPath(ctx, p, content))
	if err != nil {
		return Result{}, false
	}
	if len(earlier.Known) > 0 {
		known := c.History(p).Known
		if slices.ContainsFunc(earlier.Known, func(id string) bool { return !slices.Contains(known, id) }) {
			return Result{}, false
		}
	}
	return Result{Check: c, Outcome: Passed, Remembered: true, Known: earlier.Known}, true
}

// remember keeps a result for the content it was seen on. A pass is void if
// that content changed while it ran, and a failure ends an earlier pass.
func (r *Result) remember(ctx context.Context, p *project.Project, before, after *project.Content) {
	path := r.passPath(ctx, p, before)
	switch {
	case path == "":
	case r.Outcome == Failed:
		_ = os.Remove(path)
	case r.Outcome != Passed:
	case path != r.passPath(ctx, p, after):
		r.Void = true
	default:
		_ = store.Cache(path, pass{r.Known}) // without it the check runs again
	}
}

// Prune removes old passes and logs.
func Prune(p *project.Project) {
	store.Prune(p.StorePath("passes"), keptPasses, passAge)
	store.Prune(p.StorePath("logs"), keptLogs, logAge)
}

func savedPath(p *project.Project) string { return p.StorePath("saved.json") }

// CountSaved adds to the number of runs that pawl knew it could do without.
func CountSaved(p *project.Project, runs int) {
	if runs > 0 {
		_ = store.Update(savedPath(p), store.Cache, func(n *int) { *n += runs })
	}
}

// Saved returns the count that CountSaved keeps.
func Saved(p *project.Project) int {
	n, _ := store.Cached[int](savedPath(p))
	return n
}

// record remembers and logs results that were seen on the content before.
// It returns the content that they left, or nil if that is not known.
func (r Runner) record(ctx context.Context, before *project.Content, results []*Result) (after *project.Content) {
	if len(results) == 0 || errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	if before != nil {
		after, _ = before.AfterRun(ctx) // not knowing it voids the passes
	}
	entries := make([]journal.Entry, len(results))
	for i, result := range results {
		result.remember(ctx, r.Project, before, after)
		entries[i] = journal.Entry{Kind: string(result.Outcome), Gate: Gate, Session: r.Session, Subject: result.Label(),
			Reason: result.detail(), DurationMs: result.DurationMs}
	}
	worstLast := []string{journal.Passed, journal.NotRun, journal.Failed} // for Latest
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return slices.Index(worstLast, a.Kind) - slices.Index(worstLast, b.Kind) })
	journal.Append(r.Project, entries...)
	Prune(r.Project)
	return after
}
