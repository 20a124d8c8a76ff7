package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/ownership"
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

// Claim binds the worktree that the command runs in to a workstream.
func (r *Run) Claim(ctx context.Context, id string) (*Brief, error) {
	brief, err := r.launch(ctx, id, r.tree)
	// Whatever stands in a claim's way is the orchestrator's to clear, and a claim from
	// the main checkout is the orchestrator's own.
	if refusal, ok := errors.AsType[*Refusal](err); ok && r.tree.Linked() {
		refusal.Next = reportBack
	}
	return brief, err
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
		// A claim holds its worktree from the moment it is admitted, before it is bound.
		if claimed != nil && other.ID != id && (s.boundTo(claimed) == other ||
			other.Status == Starting && other.Worktree == claimed.Root) {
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
			"%s is running already. If its agent is gone, end that attempt "+
				"first.", id).with("Its worktree: " + text.Line(w.Worktree))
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

// hostBranchPrefix starts the names that Claude Code gives its subagents' branches.
const hostBranchPrefix = "worktree-agent-"

// checkClaim refuses a work tree that is not a fresh linked one.
func checkClaim(ctx context.Context, s *state, id string, tree *git.Tree) error {
	last, branch := s.worker(id), tree.Branch()
	if !tree.Linked() || branch == s.Branch {
		return refuse("worker start "+id, "A worker needs a worktree of its own, and this is the "+
			"main checkout or holds the plan's branch.")
	}
	changes, err := tree.Changes(ctx)
	if err != nil {
		return err
	}
	var paths []string
	for _, change := range changes {
		// Hosts copy their settings in.
		if !change.Untracked || !strings.HasPrefix(change.Path, ".claude/") {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) > 0 {
		return refuse("worker start "+id, "This worktree holds work of its own: changes to %s. "+
			"Claim a fresh one.", text.List(paths, 5))
	}
	hasCommits, _, err := tree.OwnCommits(ctx)
	if err != nil {
		return err
	}
	if hasCommits && (last == nil || branch != last.Branch) {
		return refuse("worker start "+id, "This worktree holds work of its own: "+
			"commits that no other branch has. Claim a fresh one.")
	}
	return nil
}

// moveTo makes a claimed work tree the worker's next one.
func (w *worker) moveTo(tree *git.Tree) {
	if w.Worktree != "" {
		w.Vacated = append(w.Vacated, w.Worktree)
	}
	w.Subagent = strings.HasPrefix(tree.Branch(), hostBranchPrefix)
	if w.Subagent {
		w.HostBranches = append(w.HostBranches, tree.Branch())
	}
	w.unbind()
	w.Worktree = tree.Root
}

// leftovers is what an attempt left uncommitted, when the next one has another worktree.
type leftovers struct {
	from *git.Tree
	// patch holds the worker's own changes, if they could not be committed.
	patch string
	// strays lists the changes outside its boundary. They stay where they are.
	strays []string
}

// commitLeftovers puts the worker's own uncommitted changes on its branch. The
// repository's hooks may refuse unfinished work, which then goes along as a patch.
func (r *Run) commitLeftovers(ctx context.Context, s *state, w *worker) (*leftovers, error) {
	if w == nil || r.worktreeOf(w) == nil {
		return &leftovers{}, nil
	}
	audit, err := r.audit(ctx, s, w)
	if err != nil {
		return nil, err
	}
	left := &leftovers{from: r.worktreeOf(w)}
	var own []string
	for _, path := range audit.Uncommitted {
		if slices.Contains(audit.StrayPaths(), path) {
			left.strays = append(left.strays, path)
		} else {
			own = append(own, path)
		}
	}
	if len(own) == 0 {
		return left, nil
	}
	if left.from.Branch() != w.Branch || left.from.Merging() {
		return nil, refuse("worker start "+w.ID, "The last attempt at %s left changes to %s that "+
			"pawl cannot commit. The orchestrator can commit them, or start it again in that "+
			"worktree.", w.ID, text.List(own, 5)).with("Its worktree: " + text.Line(w.Worktree))
	}
	if err := ownership.Stage(ctx, left.from, own); err != nil {
		return nil, err
	}
	message := "--message=Keep the unfinished work of " + w.ID
	if ownership.RunOn(ctx, left.from, own, "commit", "--quiet", "--only", message) != nil {
		left.patch, err = ownership.SavePatch(ctx, left.from, "HEAD", own)
	}
	return left, err
}

// handOver applies the patch in the new worktree, and says where everything is.
func (l *leftovers) handOver(ctx context.Context, to *git.Tree) (notes []string) {
	if l.patch != "" {
		said := "The last attempt's unfinished changes are here, uncommitted."
		if _, err := to.Run(ctx, "apply", "--whitespace=nowarn", "--", l.patch); err != nil {
			said = "The last attempt's unfinished changes no longer apply. They are in " + l.patch
		}
		notes = append(notes, said)
	}
	if len(l.strays) > 0 {
		notes = append(notes, fmt.Sprintf("The last attempt changed %s outside the boundary. "+
			"That was not committed, and is kept in %s", text.List(l.strays, 5), l.from.Root))
	}
	return notes
}
