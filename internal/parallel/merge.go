package parallel

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/text"
)

// Merge integrates a passed worker if the checks pass on the merged result.
//
// The merge is tried on a detached HEAD in the worker's worktree, so neither
// branch moves until one fast-forward of the plan's. Run again after a crash,
// Merge finishes a merge that got that far, and otherwise starts over. With
// abort it only undoes what was interrupted.
func (r *Run) Merge(ctx context.Context, id string, abort bool) (*Report, error) {
	if err := r.asOrchestrator("merge"); err != nil {
		return nil, err
	}
	// Merges take turns, since each must be checked on top of the one before.
	endTurn, err := r.lock(ctx, "merge")
	if err != nil {
		return nil, err
	}
	defer endTurn()
	unlock, err := r.lock(ctx, "worker", id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, w, err := r.loadWorker(id)
	var notes []string
	if err == nil && w.Merging {
		notes, err = r.recoverFromKill(ctx, s, w, false)
	}
	if err != nil {
		return nil, err
	}
	switch {
	case w.Trial != "" && r.tree.IsAncestor(ctx, w.Trial, git.BranchRef(s.Branch)):
		return r.finishMerge(ctx, s, id,
			append(notes, "An interrupted merge had reached "+s.Branch+", and is now finished."))
	case w.Merging:
		var more []string
		if s, more, err = r.undoTrial(ctx, s, id, w.Status, w.Summary); err != nil {
			return nil, err
		}
		notes = append(notes, more...)
	case abort:
		return nil, refuse("worker merge "+id, "No merge of %s is under way.", id)
	}
	if abort {
		return &Report{Row: s.row(id), Notes: append(notes, "The interrupted merge is undone."),
			Next: s.steps()}, nil
	}
	if s, err = r.readyToMerge(ctx, s, id); err != nil {
		return nil, err
	}
	status, err := r.try(ctx, s, id)
	if err != nil {
		return nil, r.backOut(context.WithoutCancel(ctx), s, id, status, err, notes)
	}
	return r.finishMerge(context.WithoutCancel(ctx), s, id, notes)
}

// readyToMerge refuses what cannot be merged, and marks the merge as under way.
func (r *Run) readyToMerge(ctx context.Context, s *state, id string) (*state, error) {
	w := s.worker(id)
	switch {
	case w.Status.closed():
		return nil, refuse("plan status", "%s is %s already.", id, w.Status)
	case !w.Status.mergeable():
		return nil, refuse("worker complete "+id+" pass",
			"Only a worker that has passed is merged, and the status of %s is %s.", id, w.Status)
	}
	if waiting := s.unmerged(s.Plan.workstream(id).DependsOn); len(waiting) > 0 {
		return nil, refuse("plan status", "%s cannot be merged before %s.", id,
			text.List(waiting, 20))
	}
	if _, err := r.checkoutOf(s.Branch, id); err != nil {
		return nil, err
	}
	if r.worktreeOf(w) == nil {
		if !r.hasBranch(ctx, w.Branch) {
			return nil, refuse("worker complete "+id+" environment-failure",
				"The branch of %s, %s, is gone.", id, w.Branch)
		}
		if _, err := r.prepareWorktree(ctx, s, id); err != nil {
			return nil, err
		}
	}
	s, err := r.load()
	if err != nil {
		return nil, err
	}
	if _, err := r.inspect(ctx, s, s.worker(id), "worker merge "+id); err != nil {
		return nil, err
	}
	return r.updateWorker(id, func(_ *state, w *worker) { w.Merging = true })
}

// try merges, checks and lands. With an error it gives the status to leave the worker in.
func (r *Run) try(ctx context.Context, s *state, id string) (Status, error) {
	w := s.worker(id)
	tree, branch := r.worktreeOf(w), git.BranchRef(w.Branch)
	tip, err := r.tip(ctx, s)
	if err != nil {
		return Passed, err
	}
	base, err := tree.Run(ctx, "merge-base", tip, branch)
	if err != nil {
		return Passed, err
	}
	if _, err := tree.Run(ctx, "switch", "--quiet", "--detach", tip); err != nil {
		return Passed, err
	}
	// Git's own wording, which commit-message hooks know to let through.
	message := "--message=Merge branch '" + w.Branch + "' into " + s.Branch
	if _, err := tree.Run(ctx, "merge", "--no-ff", "--commit", "--no-squash", message,
		branch); err != nil {
		conflicts, _ := tree.Differing(ctx, "--diff-filter=U")
		if len(conflicts) == 0 {
			return Passed, err
		}
		return MergeConflict, refuse("worker start "+id, "%s conflicts with %s in %s, so nothing "+
			"was merged.", id, s.Branch, text.List(conflicts, 8))
	}
	trial, err := tree.Run(ctx, "rev-parse", "HEAD")
	if err != nil {
		return Passed, err
	}
	// Either side's changes can break the other's checks.
	changed, err := tree.Differing(ctx, base, trial)
	if err != nil {
		return Passed, err
	}
	if report := verify(ctx, tree, changed); ctx.Err() != nil {
		return Passed, ctx.Err()
	} else if !report.Passed() {
		return MergeFailure, refuse("worker start "+id,
			"The checks do not pass with %s merged into %s, so nothing was merged.", id, s.Branch).
			with(report.Text())
	}
	if _, err := r.updateWorker(id, func(_ *state, w *worker) { w.Trial = trial }); err != nil {
		return Passed, err
	}
	return Passed, r.land(context.WithoutCancel(ctx), s, id, tip, trial)
}

// land moves the plan's branch from tip to trial, with its work tree if it has one.
func (r *Run) land(ctx context.Context, s *state, id, tip, trial string) error {
	if now, err := r.tip(ctx, s); err != nil {
		return err
	} else if now != tip {
		return refuse("worker merge "+id, "%s moved while the checks ran, so nothing was merged.",
			s.Branch)
	}
	home, err := r.checkoutOf(s.Branch, id)
	if err != nil {
		return err
	}
	if home == nil {
		return runUninterrupted(ctx, r.tree, "update-ref", "-m", "merge workstream "+id,
			git.BranchRef(s.Branch), trial, tip)
	}
	if err := runUninterrupted(ctx, home, "merge", "--quiet", "--ff-only", "--no-squash",
		"--no-autostash", "--no-overwrite-ignore", trial); err != nil {
		return refuse("worker merge "+id,
			"The work tree of %s cannot take the merge, so nothing was merged. "+
				"Commit or move what is in the way.", s.Branch).with(err.Error())
	}
	return nil
}

// checkoutOf returns the work tree that has a branch checked out, or nil. It
// refuses while git is in the middle of something on that branch.
func (r *Run) checkoutOf(branch, id string) (*git.Tree, error) {
	for _, tree := range r.tree.Worktrees() {
		home, busy := tree.Branch() == branch, false
		for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
			busy = busy || home && fspath.Exists(filepath.Join(tree.GitDir, name))
		}
		for _, name := range []string{"rebase-merge", "rebase-apply"} {
			rebased, _ := os.ReadFile(filepath.Join(tree.GitDir, name, "head-name"))
			busy = busy || strings.TrimSpace(string(rebased)) == git.BranchRef(branch)
		}
		if busy {
			return nil, refuse("worker merge "+id, "%s is in the middle of a rebase, merge or "+
				"cherry-pick. Finish or abort that first.", branch).
				with("Its work tree: " + text.Line(tree.Root))
		}
		if home {
			return tree, nil
		}
	}
	return nil, nil
}
