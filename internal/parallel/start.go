package parallel

import (
	"context"
	"errors"
	"slices"

	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// Brief is what a worker needs to begin.
type Brief struct {
	ID       string   `json:"id"`
	Goal     string   `json:"goal"`
	Module   string   `json:"module,omitzero"`
	Worktree string   `json:"worktree"`
	Branch   string   `json:"branch"`
	Attempt  int      `json:"attempt"`
	Write    glob.Set `json:"write"`
	Shared   glob.Set `json:"shared"`
	Granted  glob.Set `json:"granted"`
	Tasks    []string `json:"tasks"`
	Notes    []string `json:"notes"`
	Next     []Step   `json:"next"`
}

// Start gives a workstream a worktree of pawl's making, or its old one for a retry.
func (r *Run) Start(ctx context.Context, id string) (*Brief, error) {
	if err := r.asWorker(id); err != nil {
		return nil, err
	}
	return r.launch(ctx, id, nil)
}

// launch takes a place among the running workers first, and does the slow work
// with only this worker's lock held. A launch that was killed is left Starting,
// and the next one carries on from it.
func (r *Run) launch(ctx context.Context, id string, claimed *git.Tree) (*Brief, error) {
	unlock, err := r.lock(ctx, "worker", id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, err := r.load()
	if err != nil {
		return nil, err
	}
	last := s.worker(id)
	if claimed != nil && last != nil && s.boundTo(claimed) == last && last.Status == Running {
		return s.brief(last), nil
	}
	if err := s.admit(id, claimed); err != nil {
		return nil, err
	}
	if last != nil && last.Status == Starting {
		r.awaitOrphans()
	}
	left := &leftovers{}
	if claimed != nil && s.boundTo(claimed) == nil {
		if err := checkClaim(ctx, s, id, claimed); err != nil {
			return nil, err
		}
		if left, err = r.commitLeftovers(ctx, s, last); err != nil {
			return nil, err
		}
	}
	if s, err = r.reserve(ctx, s, id, claimed); err != nil {
		return nil, err
	}
	behind, err := r.prepareWorktree(ctx, s, id)
	if err != nil {
		_, saveErr := r.updateWorker(id, func(_ *state, w *worker) {
			w.Status, w.Summary = EnvironmentFailure, "its worktree could not be prepared"
		})
		return nil, errors.Join(err, saveErr)
	}
	s, err = r.updateWorker(id, func(s *state, w *worker) {
		w.Status, w.Used = Running, true
		for _, l := range s.Locks {
			if l.Worker == id && !behind {
				l.Changed = nil
			}
		}
	})
	if err != nil {
		return nil, err
	}
	brief := s.brief(s.worker(id))
	if last != nil && last.Status != Starting && last.Status != Ready {
		brief.Notes = []string{withSummary("The last attempt ended in "+string(last.Status),
			last.Summary)}
	}
	brief.Notes = append(brief.Notes, left.handOver(ctx, claimed)...)
	if behind {
		why := s.Branch + " has moved on, and could not be merged in for you. " +
			"Commit, merge it, and resolve any conflicts."
		brief.Next = slices.Insert(brief.Next, 0,
			Step{Why: why, Command: "git merge " + proc.Quote(s.Branch)})
	}
	return brief, nil
}

// admit says why a workstream cannot start now, if it cannot.
func (s *state) admit(id string, claimed *git.Tree) error {
	if s.latest().workstream(id) == nil {
		return s.unknown(id)
	}
	if s.Proposed != nil {
		return refuse("plan approve --by WHO",
			"Nothing starts until the person has approved the plan.")
	}
	for _, other := range s.Workers {
		if claimed == nil || other.ID == id {
			continue
		}
		// A claim holds its worktree from the moment it is admitted, before it is bound.
		claiming := other.Status == Starting && other.Worktree == claimed.Root
		if claiming || s.boundTo(claimed) == other {
			return refuse("worker start "+id,
				"This worktree belongs to %s, and a worktree holds one worker.", other.ID)
		}
	}
	switch w := s.worker(id); {
	case w == nil:
	case w.Status == Merged:
		return refuse("plan status", "%s is merged already.", id)
	case w.Merging:
		return refuse("worker merge "+id,
			"The merge of %s was interrupted. Finish it, or undo it with --abort.", id)
	case w.Status == Passed:
		return refuse("worker merge "+id, "%s has passed and awaits merging. To send it back, "+
			"complete it with implementation-failure first.", id)
	case w.Status == Running:
		return refuse("worker complete "+id+" environment-failure",
			"%s is running already. If its agent is gone, end that attempt first.", id).
			with("Its worktree: " + text.Line(w.Worktree))
	case w.blocked():
		return s.unblock(w).refusal()
	}
	if waiting := s.waitingFor(id); len(waiting) > 0 {
		return refuse("plan status", "%s cannot start before the merge of %s.", id,
			text.List(waiting, 20))
	}
	others := slices.DeleteFunc(s.active(), func(other string) bool { return other == id })
	if len(others) >= s.Plan.MaxWorkers {
		return refuse("plan status",
			"%s must wait: maxWorkers is %d, and the places are taken by %s.",
			id, s.Plan.MaxWorkers, text.List(others, 8))
	}
	return nil
}

// reserve admits the worker again, now under the state's lock, and records where it will work.
func (r *Run) reserve(
	ctx context.Context, seen *state, id string, claimed *git.Tree,
) (*state, error) {
	fresh := &worker{ID: id}
	if seen.worker(id) == nil {
		var err error
		if fresh.Branch, err = r.freeBranch(ctx, seen, id); err != nil {
			return nil, err
		}
	}
	var granted *Lock
	s, err := r.update(func(s *state) error {
		if err := s.admit(id, claimed); err != nil {
			return err
		}
		w := s.worker(id)
		if w == nil {
			w, s.Workers = fresh, append(s.Workers, fresh)
		}
		// A worker that only waited for a lock, and claims its own worktree again, is the
		// same attempt going on.
		resumes := w.Status == SharedCodeRequired && claimed != nil && s.boundTo(claimed) == w
		if w.Status != Starting && !resumes {
			w.Attempts++
		}
		if w == fresh {
			granted = s.grantPlanned(w)
		}
		w.Status, w.Summary, w.Released = Starting, "", false
		if claimed != nil && w.Worktree != claimed.Root {
			w.moveTo(claimed)
		}
		w.Subagent = w.Subagent && claimed != nil
		return nil
	})
	if err == nil && granted != nil {
		r.logDecision(granted)
	}
	return s, err
}

func (s *state) brief(w *worker) *Brief {
	stream := s.Plan.workstream(w.ID)
	next := s.workerStep(w)
	if s.readBy() != w {
		next.Why = "Send an agent to that folder. It does the tasks, commits, and runs there:"
		next.Command = command("worker complete " + w.ID + " pass")
	}
	return &Brief{
		ID: w.ID, Goal: s.Plan.Goal, Module: stream.Module, Tasks: stream.Tasks,
		Worktree: w.Worktree, Branch: w.Branch, Attempt: w.Attempts,
		Write: stream.Write, Shared: s.Plan.Shared, Granted: s.pathsOf(w.ID, Granted),
		Next: []Step{next},
	}
}
