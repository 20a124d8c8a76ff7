package parallel

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/check"
	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/journal"
	"pawl/internal/ownership"
	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/text"
)

const (
	// maxNote bounds a summary or a reason, which every later command reads again.
	maxNote = 1000
	// maxListed is how many strays a refusal names. pawl audit names them all.
	maxListed = 30
)

func note(s string) string { return text.Clip(redact.String(s), maxNote) }

// Report is where a worker stands after a command, and what follows.
type Report struct {
	Row
	Notes []string `json:"notes"`
	Next  []Step   `json:"next"`
}

// Complete records a worker's outcome. A pass is recorded only if it is proven.
func (r *Run) Complete(
	ctx context.Context, id string, outcome Status, summary string,
) (*Report, error) {
	if err := r.asWorker(id); err != nil {
		return nil, err
	}
	unlock, err := r.lock(ctx, "worker", id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, w, err := r.loadWorker(id)
	switch {
	case err != nil:
		return nil, err
	case w.Status.closed():
		return nil, refuse("plan status", "%s is %s already.", id, w.Status)
	case w.Merging:
		return nil, refuse("plan status", "The merge of %s has not ended.", id)
	case w.blocked():
		return nil, s.unblock(w).refusal()
	}
	if outcome == Pass {
		if err := r.prove(ctx, s, w); err != nil {
			return nil, err
		}
		outcome = Passed
	}
	s, err = r.updateWorker(id, func(s *state, w *worker) {
		w.Status, w.Summary = outcome, note(summary)
		// A grant can arrive just before the worker says that it waits for one.
		w.Released = outcome == SharedCodeRequired && s.answered(w)
	})
	if err != nil {
		return nil, err
	}
	w = s.worker(id)
	r.log(journal.Transition, string(outcome), id, w.ending())
	report := &Report{Row: s.row(id), Next: s.steps()}
	if outcome == Passed {
		report.Notes = r.ignoredWork(ctx, s, w)
	}
	return report, nil
}

// ignoredWork warns a passed worker of files that its merge will lack, while it can still
// commit them: those among its own paths, and those that its changes name.
func (r *Run) ignoredWork(ctx context.Context, s *state, w *worker) []string {
	tree := r.worktreeOf(w)
	if tree == nil {
		return nil
	}
	// The merge is right without the warning, so a failure only shortens it.
	files, _ := localFiles(ctx, tree)
	if len(files) == 0 {
		return nil
	}
	changes, _ := tree.Run(ctx, "diff-tree", "-p", "-U0", "--merge-base",
		git.BranchRef(s.Branch), "HEAD")
	checkout, _ := r.checkoutOf(s.Branch, w.ID)
	files = slices.DeleteFunc(files, func(file string) bool {
		if checkout != nil && fspath.Exists(filepath.Join(checkout.Root, file)) {
			return true
		}
		own := s.Plan.workstream(w.ID).Write.Match(file)
		return !own && !strings.Contains(changes, path.Base(file))
	})
	if len(files) == 0 {
		return nil
	}
	return []string{"The merge will be checked without " + text.List(files, 5) + ", which no " +
		"commit holds. If the work needs that, commit it within the worker's own paths, with " +
		"git add --force if need be, and complete again."}
}

func (r *Run) prove(ctx context.Context, s *state, w *worker) error {
	again := "worker complete " + w.ID + " pass"
	audit, err := r.inspect(ctx, s, w, again)
	if err != nil {
		return err
	}
	if len(audit.Changed) == 0 {
		return refuse(again, "%s has committed no change. "+
			"Do its tasks and commit them, or report another outcome.", w.ID)
	}
	tree := r.worktreeOf(w)
	// The worker may have merged the plan's branch, and a new lockfile with it.
	if err := r.setUp(ctx, s, w, tree); err != nil {
		return err
	}
	head, err := tree.Run(ctx, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	checks := check.Executor{Project: project.Find(tree.Root, ""), By: check.ByCommand}
	report, err := checks.Verify(ctx, audit.Changed)
	if err != nil {
		return err
	}
	if !report.Passed() {
		return refuse(again, "%s cannot pass until its checks do. "+
			"Fix them and commit, or report test-failure or environment-failure.", w.ID).
			with(report.Text())
	}
	if now, _ := tree.Run(ctx, "rev-parse", "HEAD"); now != head {
		return refuse(again, "The branch of %s moved while the checks ran.", w.ID)
	}
	return nil
}

// inspect refuses work that is off its branch, outside its boundary or not committed.
func (r *Run) inspect(
	ctx context.Context, s *state, w *worker, again string,
) (*ownership.Audit, error) {
	tree := r.worktreeOf(w)
	if tree == nil {
		return nil, s.retry(w.ID, "%s has no worktree any more. Its commits are on %s.", w.ID,
			w.Branch)
	}
	if tree.Branch() != w.Branch {
		return nil, &Refusal{
			Why: "The worktree of " + w.ID + " is not on its branch. " +
				"Finish any rebase there, and bring the work to " + w.Branch + ".",
			Next: gitIn(tree, "switch "+w.Branch),
		}
	}
	audit, err := r.audit(ctx, s, w)
	switch {
	case err != nil:
		return nil, err
	case len(audit.Strays) > 0:
		flags := ""
		if tree.Root != r.tree.Root {
			flags = " --worker " + w.ID
		}
		next := s.strayStep(audit, flags)
		return nil, &Refusal{Why: audit.Heading(), Detail: audit.List(maxListed),
			Next: next.Command}
	case len(audit.Uncommitted) > 0:
		return nil, refuse(again, "%s has uncommitted changes to %s. Commit them first.", w.ID,
			text.List(audit.Uncommitted, 8))
	}
	return audit, nil
}
