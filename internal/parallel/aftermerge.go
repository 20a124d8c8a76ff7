package parallel

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/ownership"
	"pawl/internal/text"
)

// recoverFromKill clears the way after a merge that was killed. The worktree was
// pawl's alone, so the locks that remain in it are those of a dead git, and one
// on the index means a checkout that was cut short, if the caller does not know so already.
func (r *Run) recoverFromKill(
	ctx context.Context, s *state, w *worker, cutShort bool,
) (notes []string, err error) {
	r.awaitOrphans()
	tree := r.worktreeOf(w)
	if tree == nil {
		return nil, nil
	}
	cutShort = cutShort || fspath.Exists(filepath.Join(tree.GitDir, "index.lock"))
	for _, name := range []string{"index", "HEAD", "ORIG_HEAD", "MERGE_HEAD", "MERGE_MSG",
		"AUTO_MERGE"} {
		_ = os.Remove(filepath.Join(tree.GitDir, name+".lock")) // Git names any that stays.
	}
	if !cutShort {
		return nil, nil
	}
	return r.forceOntoBranch(ctx, s, w, tree)
}

// backOut undoes a merge that failed, and returns the cause with all that the person should know.
func (r *Run) backOut(
	ctx context.Context, s *state, id string, status Status, cause error, notes []string,
) error {
	w := s.worker(id)
	summary := w.Summary
	if refusal, ok := errors.AsType[*Refusal](cause); ok && status != Passed {
		summary = note(strings.TrimSuffix(refusal.Why, "."))
	}
	// An interrupted git takes its lock away, but not the files that it had written.
	if failed, ok := errors.AsType[*git.Error](cause); ok && failed.Code < 0 {
		saved, err := r.recoverFromKill(ctx, s, w, true)
		if err != nil {
			return errors.Join(cause, err)
		}
		notes = append(notes, saved...)
	}
	_, saved, err := r.undoTrial(ctx, s, id, status, summary)
	for _, line := range append(notes, saved...) {
		cause = errors.Join(errors.New(line), cause)
	}
	return errors.Join(cause, err)
}

// undoTrial puts a worker's worktree back on its branch after a merge that did
// not land. The worktree was clean when that began, and what a check or a
// person wrote there since comes along if it can, or is saved as a patch.
func (r *Run) undoTrial(
	ctx context.Context, s *state, id string, status Status, summary string,
) (_ *state, notes []string, err error) {
	w := s.worker(id)
	if tree := r.worktreeOf(w); tree != nil {
		if tree.Merging() {
			_, _ = tree.Run(ctx, "merge", "--abort") // If this fails, so does the switch.
		}
		// A git that was killed can leave the index moved, and HEAD not.
		staged, _ := tree.Differing(ctx, "--cached") // If this fails, so does the switch.
		if _, err = tree.Run(ctx, "switch", "--quiet", w.Branch); err != nil || len(staged) > 0 {
			notes, err = r.forceOntoBranch(ctx, s, w, tree)
		}
		if err != nil {
			return nil, nil, refuse("worker merge "+id+" --abort",
				"The worktree of %s could not be put back on its branch.", id).with(err.Error())
		}
	}
	s, err = r.updateWorker(id, func(_ *state, w *worker) {
		w.Merging, w.Trial, w.Status,
			w.Summary = false, "", status, summary
	})
	return s, notes, err
}

// forceOntoBranch saves whatever is uncommitted as a patch, and checks the worker's branch
// out over it.
func (r *Run) forceOntoBranch(
	ctx context.Context, s *state, w *worker, tree *git.Tree,
) (notes []string, err error) {
	audit, err := r.audit(ctx, s, w)
	if err != nil {
		return nil, err
	}
	if len(audit.Uncommitted) > 0 {
		patch, err := ownership.SavePatch(ctx, tree, "HEAD", audit.Uncommitted)
		if err != nil {
			return nil, err
		}
		notes = []string{"Changes found in the trial merge are saved in " + text.Line(patch)}
	}
	_, err = tree.Run(ctx, "checkout", "--quiet", "--force", w.Branch, "--")
	return notes, err
}

// finishMerge tidies up and then records the merge, so that a crash on the way
// leaves the worker for the next Merge to finish.
func (r *Run) finishMerge(
	ctx context.Context, s *state, id string, notes []string,
) (*Report, error) {
	w := s.worker(id)
	kept := r.tidy(ctx, s, w)
	s, err := r.update(func(s *state) error {
		w, err := s.started(id)
		if err != nil {
			return err
		}
		s.close(w, Merged)
		if w.unbind(); kept == nil {
			w.Branch = ""
		}
		s.reviveDeferred()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Report{Row: s.row(id), Notes: append(notes, kept...), Next: s.steps()}, nil
}

// tidy removes a merged worker's worktrees and branches, and says why it kept any that holds work.
func (r *Run) tidy(ctx context.Context, s *state, w *worker) (kept []string) {
	plan, branch := git.BranchRef(s.Branch), git.BranchRef(w.Branch)
	unlock, err := r.lock(ctx, "worktrees")
	if err != nil {
		return []string{"Its worktree was kept: " + err.Error()}
	}
	defer unlock()
	for _, dir := range w.Vacated {
		if old := r.worktreeAt(dir); old != nil && s.boundTo(old) == nil && old.Branch() == "" &&
			old.IsAncestor(ctx, "HEAD", plan) {
			// Git keeps one that is not clean.
			_ = runUninterrupted(ctx, r.tree, "worktree", "remove", "--", dir)
		}
	}
	if tree := r.worktreeOf(w); tree != nil {
		audit, err := r.audit(ctx, s, w)
		if err == nil && (len(audit.Uncommitted) > 0 || !tree.IsAncestor(ctx, "HEAD", plan) ||
			holdsRepository(tree)) {
			return []string{"Its worktree was kept, as it may hold work that is not merged: " +
				text.Line(tree.Root)}
		}
		if err == nil { // forced only past what setup and the checks left
			err = runUninterrupted(ctx, r.tree, "worktree", "remove", "--force", "--", tree.Root)
		}
		if err != nil {
			return []string{"Its worktree was kept: " + err.Error()}
		}
	}
	for _, name := range w.HostBranches {
		// Git keeps one that is not merged.
		_ = runUninterrupted(ctx, r.tree, "branch", "--quiet", "--delete", "--", name)
	}
	if !r.hasBranch(ctx, w.Branch) {
		return nil
	}
	if !r.tree.IsAncestor(ctx, branch, plan) {
		return []string{"Its branch " + w.Branch + " is not part of " + s.Branch +
			", and was left alone."}
	}
	if err := runUninterrupted(ctx, r.tree, "branch", "--quiet", "-D", "--", w.Branch); err != nil {
		return []string{"Its branch was kept: " + err.Error()}
	}
	return nil
}

// holdsRepository reports whether removing a worktree would take a submodule's
// commits, or another worktree, with it.
func holdsRepository(tree *git.Tree) bool {
	return fspath.Exists(filepath.Join(tree.GitDir, "modules")) ||
		slices.ContainsFunc(tree.Worktrees(), func(other *git.Tree) bool {
			rel, inside := fspath.Within(tree.Root, other.Root)
			return inside && rel != "."
		})
}
