package parallel

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/digest"
	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/ownership"
	"pawl/internal/proc"
	"pawl/internal/redact"
	"pawl/internal/store"
	"pawl/internal/text"
)

const (
	// hostBranchPrefix starts the names that Claude Code gives its subagents' branches.
	hostBranchPrefix = "worktree-agent-"
	maxSetupOutput   = 3000
)

// checkClaim refuses a work tree that is not a fresh linked one, and a move
// that would leave uncommitted work behind.
func (r *Run) checkClaim(ctx context.Context, s *state, id string, tree *git.Tree) error {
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
	// The host may have branched from a remote's tip that the plan's branch lacks.
	own, err := tree.Run(ctx, "rev-list", "--count", "HEAD", "--not", "--exclude="+branch, "--branches", "--exclude=*/"+branch, "--remotes")
	if err != nil {
		return err
	}
	if own != "0" && (last == nil || branch != last.Branch) {
		return refuse("worker start "+id, "This worktree holds work of its own: commits that no other branch has. Claim a fresh one.")
	}
	if last == nil || r.worktreeOf(last) == nil {
		return nil
	}
	audit, err := r.audit(ctx, s, last)
	if err == nil && len(audit.Uncommitted) > 0 {
		return refuse("worker start "+last.ID, "The last attempt at %s left uncommitted changes to %s. "+
			"The orchestrator can commit them, or start it again in that worktree.", last.ID, text.List(audit.Uncommitted, 5)).
			with("Its worktree: " + text.Line(last.Worktree))
	}
	return err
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

// freeBranch names a branch for a workstream, passing over those that earlier runs left.
func (r *Run) freeBranch(ctx context.Context, s *state, id string) (string, error) {
	out, err := r.tree.Run(ctx, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads/pawl-*")
	taken := strings.Fields(out)
	for _, w := range s.Plan.Workstreams {
		if w.ID != id {
			taken = append(taken, "pawl-"+w.ID)
		}
	}
	return firstFree("pawl-"+id, func(name string) bool {
		return slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(name, other) })
	}), err
}

func firstFree(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}

// furnish leaves a worker bound to a worktree that has its branch checked out
// and is set up, and reports whether that branch is still behind the plan's.
// Each step can be run twice.
func (r *Run) furnish(ctx context.Context, s *state, id string) (behind bool, err error) {
	tip, err := r.tip(ctx, s)
	if err != nil {
		return false, err
	}
	w := s.worker(id)
	tree := r.worktreeOf(w)
	if tree == nil {
		if tree, err = r.checkOut(ctx, w, tip); err != nil {
			return false, err
		}
		s, err = r.updateWorker(id, func(_ *state, w *worker) { w.Worktree, w.Slot = tree.Root, filepath.Base(tree.GitDir) })
		if err != nil {
			return false, err
		}
	}
	behind = w.Status == Starting && !catchUp(ctx, tree, s.Branch, tip)
	if setup := s.Plan.Setup; !w.Used || w.Setup != setup {
		err = r.setUp(ctx, tree, w, setup)
	}
	return behind, err
}

// checkOut puts the worker's branch, new at tip if need be, in the work tree
// that it claimed or in a new one.
func (r *Run) checkOut(ctx context.Context, w *worker, tip string) (*git.Tree, error) {
	// Git fails when it lists worktrees while another is half made.
	unlock, err := r.lock(ctx, "worktrees")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !r.hasBranch(ctx, w.Branch) {
		if err := runWhole(ctx, r.tree, "branch", "--no-track", w.Branch, tip); err != nil {
			return nil, err
		}
	}
	for _, dir := range w.Vacated {
		if old := r.worktreeAt(dir); old != nil && dir != w.Worktree && old.Branch() == w.Branch {
			if err := runWhole(ctx, old, "switch", "--quiet", "--detach"); err != nil {
				return nil, err
			}
		}
	}
	// A deleted folder still holds its branch in git's eyes, hence the overrides below.
	if tree := r.worktreeAt(w.Worktree); tree != nil {
		return tree, runWhole(ctx, tree, "switch", "--quiet", "--ignore-other-worktrees", w.Branch)
	}
	for _, tree := range r.tree.Worktrees() {
		if tree.Linked() && tree.Branch() == w.Branch { // a start that was killed made it
			return tree, nil
		}
	}
	parent := filepath.Join(cmp.Or(r.tree.MainRoot(), r.tree.Root), ".claude", "worktrees")
	if ignore := filepath.Join(parent, ".gitignore"); !fspath.Exists(ignore) {
		if err := store.WriteFile(ignore, []byte("*\n"), 0o644); err != nil {
			return nil, err
		}
	}
	dir := firstFree(filepath.Join(parent, w.Branch), fspath.Exists)
	if err := runWhole(ctx, r.tree, "worktree", "add", "--quiet", "--force", "--", dir, w.Branch); err != nil {
		return nil, err
	}
	return git.Find(dir), nil
}

// catchUp merges the plan's tip into a retried worker's branch, and reports
// whether the branch now has it. It leaves uncommitted work and conflicts to the worker.
func catchUp(ctx context.Context, tree *git.Tree, branch, tip string) bool {
	if isAncestor(ctx, tree, tip, "HEAD") {
		return true
	}
	changes, err := tree.Changes(ctx)
	if err != nil || slices.ContainsFunc(changes, func(c git.Status) bool { return !c.Untracked }) ||
		fspath.Exists(filepath.Join(tree.GitDir, "MERGE_HEAD")) {
		return false
	}
	if _, err = tree.Run(ctx, "merge", "--ff", "--message=Merge branch '"+branch+"'", tip); err != nil {
		_, _ = tree.Run(context.WithoutCancel(ctx), "merge", "--abort") // fails when the merge never began
	}
	return err == nil
}

// setUp runs the plan's setup, and records what is untracked because of it or
// was there from the start, so that the audit does not blame the worker.
func (r *Run) setUp(ctx context.Context, tree *git.Tree, w *worker, setup string) error {
	untracked := func() ([]string, error) {
		out, err := tree.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
		return ownership.SplitPaths(out), err
	}
	var own []string
	if w.Used {
		var err error
		if own, err = untracked(); err != nil {
			return err
		}
	}
	var result proc.Result
	output := digest.New(tree.Root)
	if setup != "" {
		result = proc.Run(ctx, proc.Command{Line: setup, Dir: tree.Root, Output: output})
	}
	left, err := untracked()
	if err != nil {
		return err
	}
	_, err = r.updateWorker(w.ID, func(_ *state, w *worker) {
		w.Installed = append(w.Installed, slices.DeleteFunc(left, func(path string) bool { return slices.Contains(own, path) })...)
		if result.Code == 0 {
			w.Setup = setup
		}
	})
	if err == nil && result.Code != 0 {
		return refuse("worker start "+w.ID, "Setup failed in the worktree of %s: `%s` ended with exit %d. Fix the cause and try again.",
			w.ID, text.Line(redact.String(setup)), result.Code).with(redact.String(output.Result().Text(maxSetupOutput)))
	}
	return err
}
