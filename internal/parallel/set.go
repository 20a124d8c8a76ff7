package parallel

import (
	"context"
	"path/filepath"
	"time"

	"pawl/internal/git"
	"pawl/internal/store"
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
	if plan.MaxWorkers == unset {
		settings, _ := r.project.Settings() // the hooks and doctor report the problems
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
		s = &state{Began: time.Now().UTC()}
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
			Why:  "A plan needs a branch to merge into, and HEAD is detached. Finish any rebase, or make a branch.",
			Next: "git switch -c BRANCH",
		}
	}
	if _, err := r.tree.Run(ctx, "rev-parse", "--quiet", "--verify", git.BranchRef(branch)); git.NotInstalled(err) {
		return "", err
	} else if err != nil {
		return "", &Refusal{Why: "Workers start from a commit, and " + branch + " has none yet.", Next: "git commit"}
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
	s, err := r.update(func(s *state) error {
		if s.Proposed != nil {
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
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r.board(s), nil
}

// pastPath makes room for one more ended run, and returns its place.
func (r *Run) pastPath() string {
	store.Prune(r.path("past"), keptRuns, keptRunAge)
	return filepath.Join(r.path("past"), time.Now().UTC().Format("20060102-150405.000")+".json")
}
