package handoff

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/text"
)

// Verdict is how far a handoff can be relied on.
type Verdict string

// The verdicts, from the best to the worst.
const (
	Fresh     Verdict = "fresh"
	Drifted   Verdict = "drifted"
	Stale     Verdict = "stale"
	Conflict  Verdict = "conflict"
	Untrusted Verdict = "untrusted"
	Missing   Verdict = "missing"
)

// gitPatience bounds all that judging a handoff asks of git.
const gitPatience = 20 * time.Second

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

// Resume judges a task's last handoff. With no task it takes the branch's, or failing that the Newest.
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

// Newest judges the last handoff that was written on this branch, or failing that on any.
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
	return judge(ctx, p, paths[0])
}

func judge(ctx context.Context, p *project.Project, path string) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	if tracked(ctx, path) {
		return Report{Verdict: Untrusted, Why: "git tracks its file, so it may be anyone's", Path: path}, nil
	}
	r, err := store.Cached[record](path)
	if err != nil {
		return Report{}, fmt.Errorf("%w; it is kept, and the next handoff takes its place", err)
	}
	if r.Dir != p.Dir && !hasGit(ctx, p) { // nothing else then tells one that came with a download
		return Report{Verdict: Untrusted, Why: "it was written in another folder, so it may be anyone's", Path: path}, nil
	}
	report := Report{Path: path, Handoff: &r.Handoff}
	report.Verdict, report.Why, report.Drift, err = r.compare(ctx, p)
	return report, err
}

func hasGit(ctx context.Context, p *project.Project) bool {
	_, err := p.Content(ctx)
	return !errors.Is(err, project.ErrNoGit)
}

// compare sets a trusted handoff against the project as it is now.
func (r *record) compare(ctx context.Context, p *project.Project) (v Verdict, why string, drift []string, err error) {
	if here := branch(p); here != r.Branch {
		return Conflict, fmt.Sprintf("it was written on %s, and this is %s", place(r.Branch), place(here)), nil, nil
	}
	content, err := p.Content(ctx)
	changed := false
	switch {
	case errors.Is(err, project.ErrNoGit) || r.Snapshot == nil:
		changed = p.Stamp() != r.Fingerprint
	case err != nil:
		return "", "", nil, err
	case !descends(ctx, p.Tree, content.Snapshot.Head, r.Snapshot.Head):
		return Conflict, "the commit that it was written on is no longer in this branch's history", nil, nil
	default:
		if drift, err = changedSince(ctx, content, *r.Snapshot); err != nil {
			return "", "", nil, err
		}
		changed = len(drift) > 0
	}
	settings, _ := p.Settings()
	switch hours := settings.Handoff.StaleAfterHours; {
	case time.Since(r.WrittenAt).Hours() > hours:
		return Stale, fmt.Sprintf("it is over %g hours old", hours), drift, nil
	case changed:
		return Drifted, "files have changed since it was written", drift, nil
	}
	return Fresh, "nothing has changed since it was written", nil, nil
}

func place(branch string) string {
	if branch == "" {
		return "no branch"
	}
	return "branch " + text.Line(branch)
}

// descends takes commit ids, which a snapshot guarantees to be hexadecimal.
func descends(ctx context.Context, tree *git.Tree, head, ancestor string) bool {
	return ancestor == "" || ancestor == head || tree.IsAncestor(ctx, ancestor, head)
}
