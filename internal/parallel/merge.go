package parallel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"pawl/internal/git"
	"pawl/internal/journal"
	"pawl/internal/text"
)

// Merge integrates a passed worker if the checks pass on the merged result.
//
// The merge is made and checked in a scratch worktree, so neither branch moves until one
// fast-forward of the plan's. Run again after a crash, Merge finishes a merge that got
// that far, and otherwise starts over. With abort it only undoes what was interrupted.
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
	if err != nil {
		return nil, err
	}
	if abort && !w.Merging {
		return nil, refuse("worker merge "+id, "No merge of %s is under way.", id)
	}
	var notes []string
	if w.Merging {
		r.awaitOrphans()
		r.removeScratch(ctx, w.Scratch)
		if w.Trial != "" && r.tree.IsAncestor(ctx, w.Trial, git.BranchRef(s.Branch)) {
			finished := "An interrupted merge had reached " + s.Branch + ", and is now finished."
			return r.finishMerge(ctx, id, []string{finished})
		}
		if notes, err = r.undoInterrupted(ctx, s, w); err != nil {
			return nil, err
		}
		if s, err = r.endMerge(id, w.Status, w.Summary); err != nil {
			return nil, err
		}
	}
	if abort {
		notes = append(notes, "The interrupted merge is undone.")
		return &Report{Row: s.row(id), Notes: notes, Next: s.steps()}, nil
	}
	s, begun, err := r.beginMerge(ctx, s, id)
	if notes = append(notes, begun...); err == nil {
		err = r.mergeAfresh(ctx, s, id)
	}
	if err != nil {
		for _, line := range notes {
			err = errors.Join(errors.New(line), err)
		}
		return nil, err
	}
	return r.finishMerge(context.WithoutCancel(ctx), id, notes)
}

// mergeAfresh tries the merge and lands it. After an error the plan's branch is as it was.
func (r *Run) mergeAfresh(ctx context.Context, s *state, id string) error {
	w := s.worker(id)
	trial, status, err := r.try(ctx, s, w)
	ctx = context.WithoutCancel(ctx)
	// Removing the scratch worktree first leaves room on the disk for the landing.
	r.removeScratch(ctx, w.Scratch)
	if err == nil {
		_, err = r.updateWorker(id, func(_ *state, w *worker) { w.Trial = trial })
	}
	if err == nil {
		err = r.land(ctx, s, id, trial)
	}
	if err == nil || errors.Is(err, errHalfLanded) {
		return err
	}
	summary := w.Summary
	if refusal, ok := errors.AsType[*Refusal](err); ok && status != Passed {
		summary = note(strings.TrimSuffix(refusal.Why, "."))
		r.log(journal.Transition, string(status), id, refusal.Why)
	}
	_, saveErr := r.endMerge(id, status, summary)
	return errors.Join(saveErr, err)
}

// beginMerge refuses what cannot be merged, and marks the merge as under way. Its notes tell what
// it did to the worker's branch.
func (r *Run) beginMerge(
	ctx context.Context, s *state, id string,
) (_ *state, notes []string, err error) {
	if err := r.prepareToMerge(ctx, s, id); err != nil {
		return nil, nil, err
	}
	s, w, err := r.loadWorker(id)
	if err != nil {
		return nil, nil, err
	}
	audit, err := r.inspect(ctx, s, w, "worker merge "+id)
	if err != nil {
		return nil, nil, err
	}
	strays, patch, err := s.boundary(r.worktreeOf(w)).DropStrayHistory(ctx, audit.Base)
	if err != nil {
		return nil, nil, err
	}
	if len(strays) > 0 {
		notes = []string{fmt.Sprintf("The commits of %s were joined into one, to keep %s out of "+
			"the history. They are saved in %s", id, text.List(strays, 5), text.Line(patch))}
	}
	scratch, err := freeFolder(r.tree.Root, scratchName)
	if err != nil {
		return nil, notes, err
	}
	s, err = r.updateWorker(id, func(_ *state, w *worker) { w.Merging, w.Scratch = true, scratch })
	return s, notes, err
}

// prepareToMerge refuses a worker whose turn it is not, and gives it a worktree if it has none.
func (r *Run) prepareToMerge(ctx context.Context, s *state, id string) error {
	w := s.worker(id)
	switch {
	case w.Status.closed():
		return refuse("plan status", "%s is %s already.", id, w.Status)
	case !w.Status.mergeable():
		return refuse("plan status",
			"Only a worker that has passed is merged, and the status of %s is %s.", id, w.Status)
	}
	if waiting := s.waitingFor(id); len(waiting) > 0 {
		return refuse("plan status", "%s cannot be merged before %s.", id, text.List(waiting, 20))
	}
	if _, err := r.checkoutOf(s.Branch, id); err != nil || r.worktreeOf(w) != nil {
		return err
	}
	if !r.hasBranch(ctx, w.Branch) {
		return refuse("worker complete "+id+" environment-failure",
			"The branch of %s, %s, is gone.", id, w.Branch)
	}
	_, err := r.prepareWorktree(ctx, s, id)
	return err
}

// endMerge records that a merge ended without landing.
func (r *Run) endMerge(id string, status Status, summary string) (*state, error) {
	return r.updateWorker(id, func(_ *state, w *worker) {
		w.Merging, w.Scratch, w.Trial = false, "", ""
		w.Status, w.Summary = status, summary
	})
}

// undoInterrupted puts back what a merge that never landed had begun to change.
func (r *Run) undoInterrupted(ctx context.Context, s *state, w *worker) ([]string, error) {
	// A record without a scratch worktree is from a release that merged in the worker's own.
	if tree := r.worktreeOf(w); tree != nil && w.Scratch == "" {
		// If these fail, the merge is refused as off its branch, with the way out.
		_, _ = tree.Run(ctx, "merge", "--abort")
		_, _ = tree.Run(ctx, "switch", "--quiet", w.Branch)
	}
	if w.Trial == "" {
		return nil, nil
	}
	return r.undoLanding(ctx, s, w)
}

// finishMerge tidies up and then records the merge, so that a crash on the way
// leaves the worker for the next Merge to finish.
func (r *Run) finishMerge(ctx context.Context, id string, notes []string) (*Report, error) {
	s, w, err := r.loadWorker(id)
	if err != nil {
		return nil, err
	}
	commit := w.Trial
	if checkout, _ := r.checkoutOf(s.Branch, id); checkout != nil {
		_ = os.RemoveAll(backupFolder(checkout, commit)) // The landing is past undoing.
		notes = append(notes, setupReminder(ctx, checkout, s.Plan.Setup, commit)...)
	}
	notes = append(notes, r.tidy(ctx, s, w)...)
	branchKept := r.hasBranch(ctx, w.Branch)
	s, err = r.update(func(s *state) error {
		w, err := s.started(id)
		if err != nil {
			return err
		}
		s.close(w, Merged)
		w.Commit, w.MergedAt = commit, time.Now().UTC()
		w.unbind()
		if !branchKept {
			w.Branch = ""
		}
		s.reviveDeferred()
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.log(journal.Merge, string(Merged), id,
		fmt.Sprintf("%s was merged into %s as %.12s.", id, s.Branch, commit))
	return &Report{Row: s.row(id), Notes: notes, Next: s.steps()}, nil
}
