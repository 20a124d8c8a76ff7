package parallel

import (
	"cmp"
	"context"
	"errors"
	"io"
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
	"pawl/internal/text"
)

// Landing a merge fast-forwards the plan's branch, and with it the person's checkout. Git
// cannot take that back when it fails half way, as on a full disk, and leaves files cut
// short. So each file that will change gets a hard link in a backup folder first. Git
// replaces files and never writes into them, and renaming a link back needs no room.

// errHalfLanded marks a failure after which the checkout could not be put back yet.
var errHalfLanded = errors.New("the merge stopped half way")

// land moves the plan's branch to the trial commit, with its work tree if it has one.
func (r *Run) land(ctx context.Context, s *state, id, trial string) error {
	again := "worker merge " + id
	tip, err := r.tip(ctx, s)
	if err != nil || tip == trial {
		return err
	}
	if parent, _ := r.tree.Run(ctx, "rev-parse", trial+"^"); parent != tip {
		return refuse(again, "%s moved while the checks ran, so nothing was merged.", s.Branch)
	}
	checkout, err := r.checkoutOf(s.Branch, id)
	if err != nil {
		return err
	}
	if checkout == nil {
		return runUninterrupted(ctx, r.tree,
			"update-ref", "-m", "merge workstream "+id, git.BranchRef(s.Branch), trial, tip)
	}
	l, err := newLanding(ctx, checkout, trial)
	if err != nil {
		return err
	}
	if blocked := l.inTheWay(ctx); len(blocked) > 0 {
		return refuse(again, "The work tree of %s has uncommitted changes to %s, so nothing was "+
			"merged. Have the person commit or move what is in the way.",
			s.Branch, text.List(blocked, 8))
	}
	if err = l.backUp(); err == nil {
		err = runUninterrupted(ctx, checkout, "merge", "--quiet", "--ff-only", "--no-squash",
			"--no-autostash", "--no-overwrite-ignore", trial)
	}
	if err == nil || checkout.IsAncestor(ctx, trial, "HEAD") {
		return nil
	}
	if undoErr := l.rollBack(ctx); undoErr != nil {
		return errors.Join(errHalfLanded, halfLanded(s, id, errors.Join(err, undoErr)))
	}
	return refuse(again, "Git could not write the merge to the work tree of %s. Nothing was "+
		"merged, and every file is as it was. Mend the cause, such as a full disk.", s.Branch).
		with(err.Error())
}

func halfLanded(s *state, id string, cause error) *Refusal {
	return refuse("worker merge "+id, "Files in the work tree of %s may be cut short. Do not "+
		"commit them. Mend the cause, such as a full disk, and merging again puts them back.",
		s.Branch).with(cause.Error())
}

// undoLanding puts the checkout back after a landing that was killed, or could not be
// rolled back. The person may have edited it since, so what it holds is saved first.
func (r *Run) undoLanding(ctx context.Context, s *state, w *worker) ([]string, error) {
	checkout, err := r.checkoutOf(s.Branch, w.ID)
	if checkout == nil || !fspath.Exists(backupFolder(checkout, w.Trial)) {
		return nil, err
	}
	if moved, _ := checkout.Differing(ctx, w.Trial+"^", "HEAD"); len(moved) > 0 {
		return nil, os.RemoveAll(backupFolder(checkout, w.Trial))
	}
	l, err := newLanding(ctx, checkout, w.Trial)
	if err != nil {
		return nil, err
	}
	var notes []string
	if found := l.inTheWay(ctx); len(found) > 0 {
		patch, err := ownership.SavePatch(ctx, checkout, "HEAD", found)
		if err != nil {
			return nil, halfLanded(s, w.ID, err)
		}
		notes = []string{"Half-merged files were put back. What they held is saved in " +
			text.Line(patch)}
	}
	if err := l.rollBack(ctx); err != nil {
		return nil, halfLanded(s, w.ID, err)
	}
	return notes, nil
}

// landing is the fast-forward of one checkout.
type landing struct {
	checkout *git.Tree
	// paths lists what the fast-forward changes, and added those that are new.
	paths, added []string
	backup       string
}

func newLanding(ctx context.Context, checkout *git.Tree, trial string) (*landing, error) {
	paths, err := checkout.Differing(ctx, trial+"^", trial)
	if err != nil {
		return nil, err
	}
	added, err := checkout.Differing(ctx, "--diff-filter=A", trial+"^", trial)
	return &landing{checkout, paths, added, backupFolder(checkout, trial)}, err
}

// backupFolder lies in the checkout, since a hard link cannot leave its disk.
func backupFolder(checkout *git.Tree, trial string) string {
	return filepath.Join(checkout.Root, project.WorktreesFolder, "pawl_backup_"+trial)
}

// inTheWay lists the paths that the merge changes and that hold uncommitted work.
func (l *landing) inTheWay(ctx context.Context) []string {
	edited, _ := l.checkout.Differing(ctx, "HEAD") // If this fails, git still refuses.
	var found []string
	for _, path := range l.paths {
		_, exists := l.file(path)
		if slices.Contains(edited, path) || exists && slices.Contains(l.added, path) {
			found = append(found, path)
		}
	}
	return found
}

// file gives a path's place in the checkout, and whether a file or a link is there. One
// that is reached through a linked folder belongs to another path.
func (l *landing) file(path string) (string, bool) {
	file := filepath.Join(l.checkout.Root, path)
	direct := fspath.Resolve(filepath.Dir(file)) == filepath.Dir(file)
	return file, direct && fspath.Exists(file) && !fspath.IsFolder(file)
}

// marks names the backup of the nth path, and the mark that says it had no file. A path
// with neither was not reached, or has been put back already.
func (l *landing) marks(n int) (saved, absent string) {
	saved = filepath.Join(l.backup, strconv.Itoa(n))
	return saved, saved + ".absent"
}

func (l *landing) backUp() error {
	if err := makeWorktreesFolder(l.checkout.Root); err != nil {
		return err
	}
	if err := os.MkdirAll(l.backup, 0o700); err != nil {
		return err
	}
	for n, path := range l.paths {
		saved, absent := l.marks(n)
		file, exists := l.file(path)
		var err error
		if !exists {
			err = os.WriteFile(absent, nil, 0o600)
		} else if fspath.IsLink(file) || os.Link(file, saved) != nil {
			err = copyFile(file, saved)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rollBack makes the checkout what it was at backUp. It can be run again if it fails.
func (l *landing) rollBack(ctx context.Context) error {
	// What was added goes first: it may stand where a file or a folder comes back.
	for n, path := range l.paths {
		_, absent := l.marks(n)
		if file, exists := l.file(path); exists && fspath.Exists(absent) {
			if err := os.Remove(file); err != nil {
				return err
			}
			for dir := filepath.Dir(file); os.Remove(dir) == nil; {
				dir = filepath.Dir(dir) // Only an empty folder is removed.
			}
		}
	}
	for n, path := range l.paths {
		if saved, _ := l.marks(n); fspath.Exists(saved) {
			file := filepath.Join(l.checkout.Root, path)
			err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), store.Rename(saved, file))
			if err != nil {
				return err
			}
		}
	}
	if err := l.unstage(ctx); err != nil {
		return err
	}
	return os.RemoveAll(l.backup)
}

// unstage is for a fast-forward that wrote the index, and then failed to move the branch.
func (l *landing) unstage(ctx context.Context) error {
	staged, err := l.checkout.Differing(ctx, "--cached")
	if err != nil {
		return err
	}
	staged = slices.DeleteFunc(staged, func(path string) bool {
		return !slices.Contains(l.paths, path)
	})
	return ownership.RunOn(ctx, l.checkout, staged, "reset", "--quiet")
}

// copyFile copies a file with its mode, or a link, and makes the folders above the copy.
// It leaves nothing behind when it fails, and passes over any other kind of file.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err = cmp.Or(err, target.Close()); err != nil {
		_ = os.Remove(to)
	}
	return err
}

// checkoutOf returns the work tree that has a branch checked out, or nil. It
// refuses while git is in the middle of something on that branch.
func (r *Run) checkoutOf(branch, id string) (*git.Tree, error) {
	for _, tree := range r.tree.Worktrees() {
		home, busy := tree.Branch() == branch, false
		for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
			busy = busy || home && fspath.Exists(filepath.Join(tree.GitDir, name))
		}
		for _, name := range []string{"rebase-merge", "rebase-apply"} {
			rebased, _ := os.ReadFile(filepath.Join(tree.GitDir, name, "head-name"))
			busy = busy || strings.TrimSpace(string(rebased)) == git.BranchRef(branch)
		}
		if busy {
			return nil, refuse("worker merge "+id, "%s is in the middle of a rebase, merge or "+
				"cherry-pick. Finish or abort that first.", branch).
				with("Its work tree: " + text.Line(tree.Root))
		}
		if home {
			return tree, nil
		}
	}
	return nil, nil
}
