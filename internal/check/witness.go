package check

import (
	"context"
	"time"

	"pawl/internal/host"
	"pawl/internal/project"
)

// Witness counts a passing run that pawl saw but did not start, on the content before it.
// It returns the content that the run left, or nil if that is not known.
func Witness(ctx context.Context, p *project.Project, session string, before *project.Content, c Check, took time.Duration) *project.Content {
	r, result := Runner{Project: p, Session: session}, &Result{Check: c, Outcome: Passed, DurationMs: took.Milliseconds()}
	_ = r.updateHistory(result) // the pass stands without it
	return r.record(ctx, before, []*Result{result})
}

// Watcher observes the work tree around a command that its caller runs.
type Watcher struct {
	project *project.Project
	before  *project.Content
	check   Check
	isCheck bool
	began   time.Time
}

// Watch begins just before argv runs in dir, on content that is nil if not known.
func Watch(p *project.Project, before *project.Content, dir string, argv []string) *Watcher {
	w := &Watcher{project: p, before: before}
	w.check, w.isCheck = Recognise(p, dir, "", argv)
	w.began = time.Now()
	return w
}

// Finish returns the fingerprint of the content that the command ran on, ""
// if that is not known, and whether the work tree still holds that content,
// the run's artefacts aside. A check's own command that passed counts as its pass.
func (w *Watcher) Finish(ctx context.Context, passed bool) (fingerprint string, intact bool) {
	if w.before == nil {
		return "", true
	}
	var after *project.Content
	if passed && w.isCheck {
		after = Witness(ctx, w.project, host.ShellSession(), w.before, w.check, time.Since(w.began))
	} else {
		after, _ = w.before.AfterRun(ctx)
	}
	fingerprint, _ = w.before.Fingerprint(ctx, nil)
	if after == nil {
		return fingerprint, false
	}
	changes, err := after.Since(ctx, w.before.Snapshot)
	return fingerprint, err == nil && len(changes) == 0
}
