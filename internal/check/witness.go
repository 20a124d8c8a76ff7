package check

import (
	"context"
	"time"

	"pawl/internal/host"
	"pawl/internal/project"
)

// Witness counts a passing run that pawl saw but did not start, on the content before it.
func Witness(ctx context.Context, p *project.Project, session string, before *project.Content, c Check, took time.Duration) {
	r, result := Runner{Project: p, Session: session}, &Result{Check: c, Outcome: Passed, DurationMs: took.Milliseconds()}
	_ = r.updateHistory(result) // the pass stands without it
	r.record(ctx, before, []*Result{result})
}

// Watcher observes the work tree around a command that its caller runs.
type Watcher struct {
	project *project.Project
	before  *project.Content
	check   Check
	isCheck bool
	began   time.Time
}

// Watch reads the content before argv runs in dir.
func Watch(ctx context.Context, p *project.Project, dir string, argv []string) *Watcher {
	w := &Watcher{project: p}
	w.before, _ = p.Content(ctx) // Finish reports content that is not known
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
	if passed && w.isCheck {
		Witness(ctx, w.project, host.ShellSession(), w.before, w.check, time.Since(w.began))
	}
	fingerprint, _ = w.before.Fingerprint(ctx, nil)
	after, err := w.before.AfterRun(ctx)
	if err != nil {
		return fingerprint, false
	}
	changes, err := after.Since(ctx, w.before.Snapshot)
	return fingerprint, err == nil && len(changes) == 0
}
