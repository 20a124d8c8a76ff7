package parallel

import (
	"context"
	"strings"

	"pawl/internal/git"
	"pawl/internal/ownership"
	"pawl/internal/text"
)

// hostBranchPrefix starts the names that Claude Code gives its subagents' branches.
const hostBranchPrefix = "worktree-agent-"

// checkClaim refuses a work tree that is not a fresh linked one.
func checkClaim(ctx context.Context, s *state, id string, tree *git.Tree) error {
	last, branch := s.worker(id), tree.Branch()
	if !tree.Linked() || branch == s.Branch {
		return refuse("worker start "+id, "A worker needs a worktree of its own, and this is the main checkout or holds the plan's branch.")
	}
	changes, err := tree.Changes(ctx)
	if err != nil {
		return err
	}
	var paths []string
	for _, change := range changes {
		if !change.Untracked || !strings.HasPrefix(change.Path, ".claude/") { // hosts copy their settings in
			paths = append(paths, change.Path)
		}
	}
	if len(paths) > 0 {
		return refuse("worker start "+id, "This worktree holds work of its own: changes to %s. Claim a fresh one.", text.List(paths, 5))
	}
	hasCommits, _, err := tree.OwnCommits(ctx)
	if err != nil {
		return err
	}
	if hasCommits && (last == nil || branch != last.Branch) {
		return refuse("worker start "+id, "This worktree holds work of its own: commits that no other branch has. Claim a fresh one.")
	}
	return nil
}

// commitLeftovers puts what a worker's last attempt left uncommitted on its
// branch, so that the next attempt has it in another worktree.
func (r *Run) commitLeftovers(ctx context.Context, s *state, w *worker) error {
	if w == nil || r.worktreeOf(w) == nil {
		return nil
	}
	audit, err := r.audit(ctx, s, w)
	if err != nil || len(audit.Uncommitted) == 0 {
		return err
	}
	tree := r.worktreeOf(w)
	if tree.Branch() == w.Branch && !tree.Merging() && ownership.Stage(ctx, tree, audit.Uncommitted) == nil &&
		runWhole(ctx, tree, "commit", "--quiet", "--no-verify", "--message=Keep the unfinished work of "+w.ID) == nil {
		return nil
	}
	return refuse("worker start "+w.ID, "The last attempt at %s left changes to %s that pawl cannot commit. "+
		"The orchestrator can commit them, or start it again in that worktree.", w.ID, text.List(audit.Uncommitted, 5)).
		with("Its worktree: " + text.Line(w.Worktree))
}

// moveTo makes a claimed work tree the worker's next one.
func (w *worker) moveTo(tree *git.Tree) {
	if w.Worktree != "" {
		w.Vacated = append(w.Vacated, w.Worktree)
	}
	if branch := tree.Branch(); strings.HasPrefix(branch, hostBranchPrefix) {
		w.HostBranches = append(w.HostBranches, branch)
	}
	w.unbind()
	w.Worktree = tree.Root
}
