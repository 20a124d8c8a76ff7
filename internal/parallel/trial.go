package parallel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/check"
	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/git"
	"pawl/internal/installed"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/text"
)

// A merge is tried in a scratch worktree that holds only what the plan's branch will have:
// the merged commit, what setup makes of it, and the local files of that branch's own
// checkout. Nothing that the worker left uncommitted can then carry the checks.

// scratchName cannot be the name of a worker's worktree, which begins with "pawl-".
const scratchName = "pawl_merge"

// try makes the merge commit in the worker's scratch worktree and checks it. With an error
// it gives the status to leave the worker in.
func (r *Run) try(ctx context.Context, s *state, w *worker) (string, Status, error) {
	tip, err := r.tip(ctx, s)
	if err != nil {
		return "", Passed, err
	}
	scratch, err := r.addScratch(ctx, w.Scratch, tip)
	if err != nil {
		return "", Passed, refuse("worker merge "+w.ID, "No worktree could be made to try the "+
			"merge in, so nothing was merged. Mend the cause, such as a full disk.").
			with(err.Error())
	}
	t := &trial{Run: r, s: s, w: w, tip: tip, scratch: scratch, worktree: r.worktreeOf(w)}
	commit, status, err := t.run(ctx)
	if ctx.Err() != nil {
		return "", Passed, ctx.Err()
	}
	return commit, status, err
}

// trial is one attempt at a merge.
type trial struct {
	*Run
	s *state
	w *worker
	// tip is the commit of the plan's branch that the merge builds on.
	tip string
	// worktree is the worker's own, which is only read.
	scratch, worktree *git.Tree
	// env changes the environment of the checks, so that they find their packages.
	env []string
}

func (t *trial) run(ctx context.Context) (string, Status, error) {
	id, branch := t.w.ID, git.BranchRef(t.w.Branch)
	// The repository's hooks may need what setup installs, and setup needs the merged
	// content. So the merge is first made without a commit, and then once more for real.
	_, err := t.scratch.Run(ctx, "merge", "--no-ff", "--no-commit", "--no-squash", branch)
	if conflicts, _ := t.scratch.Differing(ctx, "--diff-filter=U"); len(conflicts) > 0 {
		return "", MergeConflict,
			t.s.retry(id, "%s conflicts with %s in %s, so nothing was merged.",
				id, t.s.Branch, text.List(conflicts, 8))
	}
	if err != nil {
		return "", Passed, err
	}
	if err := t.equip(ctx); err != nil {
		return "", MergeFailure, refuse("worker merge "+id, "Setup failed with %s merged into "+
			"%s, so nothing was merged. Mend the cause, or have the worker do that.",
			id, t.s.Branch).with(err.Error())
	}
	if _, err := t.scratch.Run(ctx, "reset", "--quiet", "--hard"); err != nil {
		return "", Passed, err
	}
	// This is git's own wording, which commit-message hooks know to let through.
	message := "--message=Merge branch '" + t.w.Branch + "' into " + t.s.Branch
	_, err = t.scratch.Run(ctx, "merge", "--no-ff", "--commit", "--no-squash", message, branch)
	if err != nil {
		return "", MergeFailure, refuse("worker merge "+id, "Git or one of its hooks refused "+
			"the merge of %s. Mend the cause, or have the worker do that.", id).with(err.Error())
	}
	return t.check(ctx)
}

func (t *trial) check(ctx context.Context) (string, Status, error) {
	commit, err := t.scratch.Run(ctx, "rev-parse", "HEAD")
	if err != nil {
		return "", Passed, err
	}
	// Either side's changes can break the other's checks.
	changed, err := t.scratch.Differing(ctx, git.BranchRef(t.w.Branch)+"..."+t.tip)
	if err != nil {
		return "", Passed, err
	}
	own, err := t.scratch.Differing(ctx, t.tip, commit)
	if err != nil {
		return "", Passed, err
	}
	checks := check.Executor{
		Project: project.Find(t.scratch.Root, ""), By: check.ByMerge, Force: true, Env: t.env,
	}
	report, err := checks.Verify(ctx, union(changed, own))
	if err != nil {
		return "", Passed, err
	}
	if report.Passed() {
		return commit, Passed, t.notePasses(report)
	}
	why := fmt.Sprintf("The checks do not pass with %s merged into %s, so nothing was merged.",
		t.w.ID, t.s.Branch)
	if lacking := t.lacking(ctx, report.Text()); len(lacking) > 0 {
		why += fmt.Sprintf(" The merge lacks %s, which the worker has and did not commit. "+
			"What the checks need must be committed, or made by the plan's setup.",
			text.List(lacking, 8))
	}
	return "", MergeFailure, t.s.retry(t.w.ID, "%s", why).with(report.Text())
}

// notePasses records which checks passed on the merge, as their runs go with the scratch worktree.
func (t *trial) notePasses(report check.Report) error {
	var passed []string
	for _, result := range report {
		if result.Outcome == check.Passed {
			passed = append(passed, note(result.Label()))
		}
	}
	_, err := t.updateWorker(t.w.ID, func(_ *state, w *worker) { w.MergeChecks = passed })
	return err
}

// equip gives the scratch worktree what a commit does not hold.
func (t *trial) equip(ctx context.Context) error {
	if err := cloneSubmodules(ctx, t.worktree, t.scratch); err != nil {
		return err
	}
	if err := t.copyLocalFiles(ctx); err != nil {
		return err
	}
	if t.s.Plan.Setup != "" {
		return runSetup(ctx, t.scratch, t.s.Plan.Setup)
	}
	return t.linkPackages(ctx)
}

// linkPackages is for a plan with no setup, whose workers install packages themselves.
func (t *trial) linkPackages(ctx context.Context) error {
	entries, err := untrackedEntries(ctx, t.worktree)
	holdsPackages := func(entry string) bool {
		return generated.KindOf(path.Base(entry)) == generated.Dependencies
	}
	if !slices.ContainsFunc(entries, holdsPackages) {
		return err
	}
	root := t.worktree.Root
	t.env, err = installed.Link(ctx, root, root, t.scratch.Root, installed.Options{})
	if err != nil {
		return fmt.Errorf(`the plan needs a "setup" that installs its packages: %w`, err)
	}
	return nil
}

// copyLocalFiles brings over files such as .env, where both the worker and the plan's
// checkout have one. It takes the checkout's, which the merged branch will meet.
func (t *trial) copyLocalFiles(ctx context.Context) error {
	checkout, err := t.checkoutOf(t.s.Branch, t.w.ID)
	if err != nil {
		return err
	}
	checkout = cmp.Or(checkout, t.tree)
	files, err := localFiles(ctx, t.worktree)
	if err != nil {
		return err
	}
	for _, file := range files {
		from, to := filepath.Join(checkout.Root, file), filepath.Join(t.scratch.Root, file)
		if !fspath.Exists(from) || fspath.Exists(to) {
			continue
		}
		if err := copyFile(fspath.Resolve(from), to); err != nil && !store.Missing(err) {
			return err
		}
	}
	return nil
}

// lacking lists what the worker's worktree has and the scratch one has not. The paths that
// the output of the checks mentions come first.
func (t *trial) lacking(ctx context.Context, output string) []string {
	// This only explains a failure, so a list that git cannot give stays empty.
	paths, _ := localFiles(ctx, t.worktree)
	entries, _ := untrackedEntries(ctx, t.worktree)
	for _, entry := range entries {
		kind := generated.KindOf(path.Base(entry))
		if strings.HasSuffix(entry, "/") && kind != generated.None && kind != generated.Cache {
			paths = append(paths, entry)
		}
	}
	var mentioned, others []string
	for _, name := range paths {
		switch {
		case fspath.Exists(filepath.Join(t.scratch.Root, name)):
		case strings.Contains(output, path.Base(name)):
			mentioned = append(mentioned, name)
		default:
			others = append(others, name)
		}
	}
	return append(mentioned, others...)
}

// cloneSubmodules checks out in one work tree each submodule that another has checked out.
// It borrows their objects, so it needs no network and finds commits that were never pushed.
func cloneSubmodules(ctx context.Context, from, to *git.Tree) error {
	if !fspath.Exists(filepath.Join(to.Root, ".gitmodules")) {
		return nil
	}
	entries, err := to.List(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		fields, name, _ := strings.Cut(entry, "\t")
		commit, isSubmodule := strings.CutPrefix(fields, "160000 ")
		source, target := filepath.Join(from.Root, name), filepath.Join(to.Root, name)
		if !isSubmodule || !fspath.Exists(filepath.Join(source, ".git")) {
			continue
		}
		_, err := to.Run(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--", source, target)
		if err != nil {
			return err
		}
		clone := git.Find(target)
		if _, err := clone.Run(ctx, "checkout", "--quiet", strings.Fields(commit)[0]); err != nil {
			// The other side moved it to a commit that the worker lacks. Setup may fetch that.
			if err := errors.Join(os.RemoveAll(target), os.Mkdir(target, 0o755)); err != nil {
				return err
			}
			continue
		}
		if err := cloneSubmodules(ctx, git.Find(source), clone); err != nil {
			return err
		}
	}
	return nil
}

// addScratch makes a scratch worktree with a commit checked out.
func (r *Run) addScratch(ctx context.Context, dir, commit string) (*git.Tree, error) {
	unlock, err := r.lock(ctx, "worktrees")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !r.canRegisterWorktrees() {
		return r.addUnlisted(ctx, dir, commit)
	}
	err = runUninterrupted(ctx, r.tree,
		"worktree", "add", "--quiet", "--force", "--detach", "--", dir, commit)
	return git.Find(dir), err
}

// addUnlisted makes a worktree that git does not list, with its own git files in the run's
// folder. It shares the repository's objects, settings and hooks as any worktree does.
func (r *Run) addUnlisted(ctx context.Context, dir, commit string) (*git.Tree, error) {
	gitDir := r.path(filepath.Base(dir))
	for file, line := range map[string]string{
		filepath.Join(gitDir, "HEAD"):      commit,
		filepath.Join(gitDir, "commondir"): r.tree.CommonDir,
		filepath.Join(dir, ".git"):         "gitdir: " + gitDir,
	} {
		if err := store.WriteFile(file, []byte(line+"\n"), 0o644); err != nil {
			return nil, err
		}
	}
	// If git did not take the folder for a worktree, the reset would reach the one around it.
	tree := git.Find(dir)
	if tree == nil || tree.GitDir != gitDir {
		return nil, errors.New("git's list of worktrees cannot be written")
	}
	_, err := tree.Run(ctx, "--git-dir="+gitDir, "--work-tree="+dir, "reset", "--quiet", "--hard")
	return tree, err
}

// removeScratch removes a scratch worktree in whatever state it is. One that cannot be
// removed only wastes room, as the next merge takes another name.
func (r *Run) removeScratch(ctx context.Context, dir string) {
	if !strings.HasPrefix(filepath.Base(dir), scratchName) {
		return
	}
	unlock, err := r.lock(ctx, "worktrees")
	if err != nil {
		return
	}
	defer unlock()
	_ = os.RemoveAll(dir)
	_ = os.RemoveAll(r.path(filepath.Base(dir)))
	_ = runUninterrupted(ctx, r.tree, "worktree", "remove", "--force", "--force", "--", dir)
}
