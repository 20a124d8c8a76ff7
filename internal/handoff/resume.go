package handoff

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/text"
)

// Verdict is how far a handoff can be relied on.
type Verdict string

// These are the verdicts, from the best to the worst.
const (
	Fresh     Verdict = "fresh"
	Drifted   Verdict = "drifted"
	Stale     Verdict = "stale"
	Conflict  Verdict = "conflict"
	Untrusted Verdict = "untrusted"
	Missing   Verdict = "missing"
)

// gitTimeout bounds all that judging a handoff asks of git.
const gitTimeout = 20 * time.Second

// Report is a handoff with its verdict.
type Report struct {
	Verdict Verdict `json:"verdict"`
	// Why gives the grounds for the verdict, as a clause.
	Why string `json:"why"`
	// Drift lists the files that have changed since it was written.
	Drift []string `json:"drift,omitempty"`
	Path  string   `json:"path,omitempty"`
	// Handoff is nil when it is missing or untrusted.
	*Handoff
}

// Usable reports whether work can go on from the notes.
func (r Report) Usable() bool { return r.Verdict == Fresh || r.Verdict == Drifted }

// Resume judges a task's last handoff. With no task, it takes the branch's, or else the [Newest].
func Resume(ctx context.Context, p *project.Project, task string) (Report, error) {
	path := latest(taskFolder(p, taskName(p, task)))
	switch {
	case path != "":
		return judge(ctx, p, path)
	case task == "":
		return Newest(ctx, p)
	}
	return Report{Verdict: Missing, Why: "no handoff has been written for that task"}, nil
}

// maxOtherBranches is how many handoffs from other branches are tried on a branch that has none.
const maxOtherBranches = 5

// Newest judges the last handoff that was written on this branch. Failing that, it takes the last
// one that fits this branch, or else the last of all.
func Newest(ctx context.Context, p *project.Project) (Report, error) {
	paths := latestOfEach(p)
	if len(paths) == 0 {
		return Report{Verdict: Missing, Why: "no handoff has been written"}, nil
	}
	here := branch(p)
	for _, path := range paths {
		if r, err := store.Cached[record](path); err == nil && r.Branch == here {
			return judge(ctx, p, path)
		}
	}
	for _, path := range paths[:min(len(paths), maxOtherBranches)] {
		if report, err := judge(ctx, p, path); err != nil || report.Verdict != Conflict {
			return report, err
		}
	}
	return judge(ctx, p, paths[0])
}

func judge(ctx context.Context, p *project.Project, path string) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	if tracked(ctx, path) {
		why := "git tracks its file, so it may be anyone's"
		return Report{Verdict: Untrusted, Why: why, Path: path}, nil
	}
	r, err := store.Cached[record](path)
	if err != nil {
		return Report{}, fmt.Errorf("%w; it is kept, and the next handoff takes its place", err)
	}
	if r.Dir != p.Dir && !hasGit(ctx, p) {
		// Without git, only the folder tells the user's own handoff from a downloaded one.
		why := "it was written in another folder, so it may be anyone's"
		return Report{Verdict: Untrusted, Why: why, Path: path}, nil
	}
	report, err := r.compare(ctx, p)
	report.Path, report.Handoff = path, &r.Handoff
	return report, err
}

// compare sets a trusted handoff against the project as it is now.
func (r *record) compare(ctx context.Context, p *project.Project) (Report, error) {
	inHistory := r.Head == "" || !hasGit(ctx, p) || descendsFrom(ctx, p, r.Head)
	here := branch(p)
	if here != r.Branch && (!inHistory || slices.Contains(r.KnownBranches, here)) {
		why := fmt.Sprintf("it was written on %s, and this is %s", place(r.Branch), place(here))
		return Report{Verdict: Conflict, Why: why}, nil
	}
	if !inHistory {
		why := "the commit that it was written on is no longer in this branch's history"
		return Report{Verdict: Conflict, Why: why}, nil
	}
	changed, drift, err := r.drift(ctx, p)
	if err != nil {
		return Report{}, err
	}
	settings, _ := p.Settings()
	report := Report{Verdict: Fresh, Why: "nothing has changed since it was written", Drift: drift}
	switch hours := settings.Handoff.StaleAfterHours; {
	case time.Since(r.WrittenAt).Hours() > hours:
		report.Verdict, report.Why = Stale, fmt.Sprintf("it is over %g hours old", hours)
	case changed:
		report.Verdict, report.Why = Drifted, "files have changed since it was written"
	}
	return report, nil
}

func place(branch string) string {
	if branch == "" {
		return "no branch"
	}
	return "branch " + text.Line(branch)
}

// descendsFrom reports whether HEAD descends from a commit. The id comes from a file, so one that
// git would take for an option is refused.
func descendsFrom(ctx context.Context, p *project.Project, commit string) bool {
	return !strings.HasPrefix(commit, "-") && p.Tree.IsAncestor(ctx, commit, "HEAD")
}
