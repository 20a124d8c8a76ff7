package parallel

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pawl/internal/git"
	"pawl/internal/journal"
	"pawl/internal/store"
	"pawl/internal/text"
)

// Ended runs are kept for a while, for whoever wants to know what happened.
const (
	keptRuns   = 20
	keptRunAge = 90 * 24 * time.Hour
)

// Set proposes a plan, or a replan that keeps finished work. Nothing changes
// for workers until it is approved.
func (r *Run) Set(ctx context.Context, plan *Plan) (*Board, error) {
	if err := r.asOrchestrator("replan"); err != nil {
		return nil, err
	}
	plan.redact()
	if plan.MaxWorkers == unset {
		settings, _ := r.project.Settings() // The hooks and doctor report any problems.
		plan.MaxWorkers = max(settings.Completion.Parallelism.MaxWorkers, 1)
	}
	unlock, err := r.lockState()
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, err := r.read()
	if err != nil {
		return nil, err
	}
	s := old
	if old == nil || len(old.Workers) == 0 || old.finished() && old.Plan.Goal != plan.Goal {
		s = r.newState()
		s.Began = time.Now().UTC()
	}
	if s != old || !r.hasBranch(ctx, s.Branch) {
		if s.Branch, err = r.currentBranch(ctx); err != nil {
			return nil, err
		}
	}
	r.noticeLostWorktrees(s)
	s.keepPassed(plan)
	if err := s.checkTogether(plan, r.tree.Root); err != nil {
		return nil, refuse("plan set FILE", "The plan was refused: %v.", err)
	}
	if s != old && old != nil && len(old.Workers) > 0 {
		if err := store.Save(r.pastPath(), old); err != nil {
			return nil, err
		}
	}
	s.Proposed = plan
	if err := r.save(s); err != nil {
		return nil, err
	}
	return r.board(s), nil
}

// currentBranch returns the branch that is checked out, if a plan can build on it.
func (r *Run) currentBranch(ctx context.Context) (string, error) {
	branch := r.tree.Branch()
	if branch == "" {
		return "", &Refusal{
			Why: "A plan needs a branch to merge into, and HEAD is detached. " +
				"Finish any rebase, or make a branch.",
			Next: "git switch -c BRANCH",
		}
	}
	if _, err := r.tree.Run(ctx, "rev-parse", "--quiet", "--verify",
		git.BranchRef(branch)); errors.Is(err, git.ErrUnusable) {
		return "", err
	} else if err != nil {
		return "", &Refusal{Why: "Workers start from a commit, and " + branch + " has none yet.",
			Next: "git commit"}
	}
	return branch, nil
}

// keepPassed carries over the workstreams that a replan left out though they only await merging.
func (s *state) keepPassed(plan *Plan) {
	for _, w := range s.Workers {
		if w.Status == Passed && plan.workstream(w.ID) == nil {
			plan.Workstreams = append(plan.Workstreams, *s.Plan.workstream(w.ID))
		}
	}
}

// Approve puts the proposed plan in force, gives up the workers that it drops,
// and lets those that waited for an answer start again.
func (r *Run) Approve(by string) (*Board, error) {
	if err := r.asOrchestrator("approve a plan"); err != nil {
		return nil, err
	}
	var grants []*Lock
	s, err := r.update(func(s *state) error {
		replanned := s.Proposed != nil
		if replanned {
			s.keepPassed(s.Proposed)
			s.Plan, s.Proposed = s.Proposed, nil
			s.Revision++
			s.settleLocks()
		}
		s.ApprovedBy = note(by)
		for _, w := range s.Workers {
			w.Released = true
			switch planned := s.Plan.workstream(w.ID) != nil; {
			case !planned && !w.Status.closed():
				s.close(w, GivenUp)
			case planned && w.Status == GivenUp:
				w.Status = Ready
			}
			if replanned && !w.Status.closed() {
				if l := s.grantPlanned(w); l != nil {
					grants = append(grants, l)
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.log(journal.Transition, "plan-approved", "plan",
		withSummary("The plan was approved by "+s.ApprovedBy, s.Plan.Goal))
	for _, l := range grants {
		r.logDecision(l)
	}
	return r.board(s), nil
}

// pastPath makes room for one more ended run, and returns its place.
func (r *Run) pastPath() string {
	store.Prune(r.path("past"), keptRuns, keptRunAge)
	return filepath.Join(r.path("past"), time.Now().UTC().Format("20060102-150405.000")+".json")
}

// Aborted is what is left of a run that was given up.
type Aborted struct {
	// Record is where the run's record now lies.
	Record string `json:"record"`
	// Kept lists the workers whose work is not merged.
	Kept []Row `json:"kept"`
}

// Abort ends the run and frees its worktrees, keeping them and their branches.
// With force it also sets aside a record that is damaged.
func (r *Run) Abort(force bool) (*Aborted, error) {
	if err := r.asOrchestrator("abort the plan"); err != nil {
		return nil, err
	}
	unlock, err := r.lockState()
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, err := r.read()
	if _, damaged := errors.AsType[*Refusal](err); err != nil && (!damaged || !force) {
		return nil, err
	}
	if s == nil && err == nil {
		// Records can outlive a plan that was deleted by hand.
		return nil, errors.Join(r.publish(&state{}, func() error { return nil }),
			refuse("plan set FILE", "There is no plan."))
	}
	aborted := &Aborted{Record: r.pastPath()}
	if s != nil {
		r.noticeLostWorktrees(s)
		i := slices.IndexFunc(s.Workers, func(w *worker) bool { return w.Merging })
		if i >= 0 && !force {
			id := s.Workers[i].ID
			return nil, refuse("worker merge "+id+" --abort", "The merge of %s has not ended.",
				text.Line(id))
		}
		aborted.Kept = slices.DeleteFunc(s.rows(), func(row Row) bool {
			return row.Branch == "" || row.Status == Merged
		})
	}
	r.log(journal.Transition, "plan-aborted", "plan", "The plan was given up.")
	return aborted, r.publish(&state{}, func() error {
		if err := os.MkdirAll(filepath.Dir(aborted.Record), 0o700); err != nil {
			return err
		}
		return store.Rename(r.statePath(), aborted.Record)
	})
}
