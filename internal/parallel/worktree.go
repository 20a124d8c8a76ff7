package parallel

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/ownership"
	"pawl/internal/project"
	"pawl/internal/store"
)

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
	if err := excludeManifest(ctx, tree); err != nil {
		return false, err
	}
	behind = w.Status == Starting && !catchUp(ctx, tree, s.Branch, tip)
	if setup := s.Plan.Setup; !w.Used || w.Setup != setup {
		err = r.setUp(ctx, tree, w, setup)
	}
	return behind, err
}

// excludeManifest keeps the manifest out of commits where the repository
// tracks a .gitignore of its own in the place of pawl's.
func excludeManifest(ctx context.Context, tree *git.Tree) error {
	if _, err := tree.Run(ctx, "--no-literal-pathspecs", "check-ignore", "--quiet", ownership.ManifestPath); err == nil {
		return nil
	}
	file, line := filepath.Join(tree.CommonDir, "info", "exclude"), "\n/"+ownership.ManifestPath+"\n"
	rules, err := os.ReadFile(file)
	if err != nil && !store.Missing(err) || strings.Contains(string(rules), line) {
		return err
	}
	return store.WriteFile(file, append(rules, line...), 0o644)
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
	parent := filepath.Join(cmp.Or(r.tree.MainRoot(), r.tree.Root), project.WorktreesFolder)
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
	if tree.IsAncestor(ctx, tip, "HEAD") {
		return true
	}
	changes, err := tree.Changes(ctx)
	if err != nil || slices.ContainsFunc(changes, func(c git.Status) bool { return !c.Untracked }) || tree.Merging() {
		return false
	}
	if _, err = tree.Run(ctx, "merge", "--ff", "--message=Merge branch '"+branch+"'", tip); err != nil {
		_, _ = tree.Run(context.WithoutCancel(ctx), "merge", "--abort") // fails when the merge never began
	}
	return err == nil
}
