package parallel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/ownership"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/text"
)

// BranchOf returns the name that a workstream's branch gets, unless that is taken.
func BranchOf(id string) string { return "pawl-" + id }

// freeBranch names a branch for a workstream, passing over those that earlier runs left.
func (r *Run) freeBranch(ctx context.Context, s *state, id string) (string, error) {
	out, err := r.tree.Run(ctx, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads/pawl-*")
	taken := strings.Fields(out)
	for _, w := range s.Plan.Workstreams {
		if w.ID != id {
			taken = append(taken, BranchOf(w.ID))
		}
	}
	return firstFree(BranchOf(id), func(name string) bool {
		return slices.ContainsFunc(taken,
			func(other string) bool { return strings.EqualFold(name, other) })
	}), err
}

func firstFree(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}

// prepareWorktree leaves a worker bound to a worktree that has its branch checked out
// and is set up, and reports whether that branch is still behind the plan's.
// Each step can be run twice.
func (r *Run) prepareWorktree(ctx context.Context, s *state, id string) (behind bool, err error) {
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
		s, err = r.updateWorker(id, func(_ *state, w *worker) {
			w.Worktree, w.Slot = tree.Root, filepath.Base(tree.GitDir)
		})
		if err != nil {
			return false, err
		}
	}
	if err := excludeManifest(ctx, tree); err != nil {
		return false, err
	}
	behind = w.Status == Starting && !catchUp(ctx, tree, s.Branch, tip)
	return behind, r.setUp(ctx, s, w, tree)
}

// freeFolder names a folder for a new worktree below a checkout's root.
func freeFolder(root, name string) (string, error) {
	dir := firstFree(filepath.Join(root, project.WorktreesFolder, name), fspath.Exists)
	return dir, makeWorktreesFolder(root)
}

// makeWorktreesFolder makes the folder for worktrees, and keeps it out of git status.
func makeWorktreesFolder(root string) error {
	ignore := filepath.Join(root, project.WorktreesFolder, ".gitignore")
	if fspath.Exists(ignore) {
		return nil
	}
	return store.WriteFile(ignore, []byte("*\n"), 0o644)
}

// excludeManifest keeps the manifest out of commits where the repository
// tracks a .gitignore of its own in the place of pawl's.
func excludeManifest(ctx context.Context, tree *git.Tree) error {
	if _, err := tree.Run(ctx, "check-ignore", "--quiet", ownership.ManifestPath); err == nil {
		return nil
	}
	file, line := filepath.Join(tree.CommonDir, "info", "exclude"), "\n/"+ownership.ManifestPath+
		"\n"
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
		if err := runUninterrupted(ctx, r.tree, "branch", "--no-track", w.Branch, tip); err != nil {
			return nil, err
		}
	}
	for _, dir := range w.Vacated {
		if old := r.worktreeAt(dir); old != nil && dir != w.Worktree && old.Branch() == w.Branch {
			// A sandbox may forbid this, and the overrides below then apply.
			_ = runUninterrupted(ctx, old, "switch", "--quiet", "--detach")
		}
	}
	// A deleted folder still holds its branch in git's eyes, hence the overrides below.
	if tree := r.worktreeAt(w.Worktree); tree != nil {
		return tree,
			runUninterrupted(ctx, tree, "switch", "--quiet", "--ignore-other-worktrees", w.Branch)
	}
	for _, tree := range r.tree.Worktrees() {
		if tree.Linked() && tree.Branch() == w.Branch { // A start that was killed made it.
			return tree, nil
		}
	}
	dir, err := freeFolder(cmp.Or(r.tree.MainRoot(), r.tree.Root), w.Branch)
	if err != nil {
		return nil, err
	}
	if err := runUninterrupted(ctx, r.tree, "worktree", "add", "--quiet", "--force", "--", dir,
		w.Branch); err != nil {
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
	if err != nil || slices.ContainsFunc(changes,
		func(c git.Status) bool { return !c.Untracked }) || tree.Merging() {
		return false
	}
	if _, err = tree.Run(ctx, "merge", "--ff", "--message=Merge branch '"+branch+"'",
		tip); err != nil {
		// This fails if the merge never began.
		_, _ = tree.Run(context.WithoutCancel(ctx), "merge", "--abort")
	}
	return err == nil
}

// A git process that outlived a killed pawl gets this long to take its locks, and then to
// let them go.
const (
	orphanGrace   = 250 * time.Millisecond
	orphanTimeout = 2 * time.Second
)

// runUninterrupted runs a git command that must not stop half way, because it changes
// what every work tree shares or the person's own checkout. It gets its own
// process group, out of reach of an interrupt or a kill that is meant for pawl.
func runUninterrupted(ctx context.Context, tree *git.Tree, args ...string) error {
	var out bytes.Buffer
	result := proc.Run(context.WithoutCancel(ctx),
		proc.Command{Argv: append([]string{"git"}, args...), Dir: tree.Root, Output: &out})
	if result.Code == 0 {
		return nil
	}
	cause := cmp.Or(result.Err, errors.New("exit status "+strconv.Itoa(result.Code)))
	return &git.Error{Command: args[0], Code: result.Code, Stderr: strings.TrimSpace(out.String()),
		Err: cause}
}

// awaitOrphans lets any git command that outlived a killed pawl come to its end.
func (r *Run) awaitOrphans() {
	busy := func(tree *git.Tree) bool {
		return fspath.Exists(filepath.Join(tree.GitDir, "index.lock"))
	}
	time.Sleep(orphanGrace)
	deadline := time.Now().Add(orphanTimeout)
	for time.Now().Before(deadline) && slices.ContainsFunc(r.tree.Worktrees(), busy) {
		time.Sleep(orphanGrace)
	}
}

func (r *Run) hasBranch(ctx context.Context, branch string) bool {
	_, err := r.tree.Run(ctx, "rev-parse", "--quiet", "--verify", git.BranchRef(branch))
	return err == nil
}

// gitIn spells a git command for someone to run in a work tree.
func gitIn(tree *git.Tree, args string) string {
	return "git -C " + proc.Quote(text.Line(tree.Root)) + " " + args
}

// canRegisterWorktrees reports whether git's list of worktrees can be changed. Claude Code's
// sandbox keeps it read-only, and git then fails half way through adding or removing one.
func (r *Run) canRegisterWorktrees() bool {
	probe, err := os.MkdirTemp(filepath.Join(r.tree.CommonDir, "worktrees"), "pawl-probe")
	if err == nil {
		_ = os.Remove(probe) // Git passes over an empty folder, and prunes it.
	}
	return err == nil || store.Missing(err)
}
