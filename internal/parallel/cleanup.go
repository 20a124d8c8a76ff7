package parallel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/git"
	"pawl/internal/ownership"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/text"
)

// tidy removes a merged worker's worktrees and branches. It keeps any that holds the only
// copy of something, and says so.
func (r *Run) tidy(ctx context.Context, s *state, w *worker) (notes []string) {
	unlock, err := r.lock(ctx, "worktrees")
	if err != nil {
		return []string{"Its worktree was kept: " + err.Error()}
	}
	defer unlock()
	trees := []*git.Tree{r.worktreeOf(w)}
	for _, dir := range union(w.Vacated, nil) {
		// One that is on another branch by now has been put to other use.
		old := r.worktreeAt(dir)
		if old != nil && s.boundTo(old) == nil && cmp.Or(old.Branch(), w.Branch) == w.Branch {
			trees = append(trees, old)
		}
	}
	for _, tree := range trees {
		if tree == nil {
			continue
		}
		if err := r.removeWorktree(ctx, s, tree); err != nil {
			notes = append(notes, fmt.Sprintf("The worktree %s was kept: %v.", tree.Root, err))
		}
	}
	for _, branch := range append([]string{w.Branch}, w.HostBranches...) {
		switch {
		case !r.hasBranch(ctx, branch):
		case r.tree.IsAncestor(ctx, git.BranchRef(branch), git.BranchRef(s.Branch)):
			// Git keeps a branch that a kept worktree has checked out.
			_ = runUninterrupted(ctx, r.tree, "branch", "--quiet", "-D", "--", branch)
		case branch == w.Branch:
			notes = append(notes,
				"Its branch "+branch+" is not part of "+s.Branch+", and was left alone.")
		}
	}
	return notes
}

// removeWorktree removes a worktree, or says in a clause why not.
func (r *Run) removeWorktree(ctx context.Context, s *state, tree *git.Tree) error {
	if !tree.IsAncestor(ctx, "HEAD", git.BranchRef(s.Branch)) {
		return errors.New("it has commits that are not merged")
	}
	if holdsRepository(tree) {
		return errors.New("it holds a submodule or another worktree")
	}
	edited, err := tree.Differing(ctx, "HEAD")
	if err != nil {
		return err
	}
	local, err := localFiles(ctx, tree)
	if err != nil {
		return err
	}
	unique := slices.DeleteFunc(append(edited, local...), func(file string) bool {
		return sameContent(filepath.Join(tree.Root, file), filepath.Join(r.tree.Root, file))
	})
	if len(unique) > 0 {
		return errors.New("it holds the only copy of " + text.List(unique, 5))
	}
	if !r.canRegisterWorktrees() {
		return errors.New("this shell may not remove one. It holds nothing, so the person " +
			"can remove it with git worktree remove --force")
	}
	_ = os.Remove(recordPath(tree)) // Without its worktree it only takes room.
	return runUninterrupted(ctx, r.tree, "worktree", "remove", "--force", "--", tree.Root)
}

// holdsRepository reports whether removing a worktree would take a submodule's
// commits, or another worktree, with it.
func holdsRepository(tree *git.Tree) bool {
	return fspath.Exists(filepath.Join(tree.GitDir, "modules")) ||
		slices.ContainsFunc(tree.Worktrees(), func(other *git.Tree) bool {
			rel, inside := fspath.Within(tree.Root, other.Root)
			return inside && rel != "."
		})
}

// maxCompared is the size past which a file counts as unique without being read.
const maxCompared = 16 << 20

// sameContent reports whether the first file would be no loss, as the second holds the same.
func sameContent(file, other string) bool {
	info, err := os.Stat(file)
	otherInfo, otherErr := os.Stat(other)
	switch {
	case err != nil || otherErr != nil:
		return false
	case os.SameFile(info, otherInfo):
		return fspath.IsLink(file)
	case info.Size() != otherInfo.Size() || info.Size() > maxCompared:
		return false
	}
	content, err := os.ReadFile(file)
	otherContent, otherErr := os.ReadFile(other)
	return err == nil && otherErr == nil && bytes.Equal(content, otherContent)
}

// localFiles lists the files of a worktree that git does not track, ignored or not, and
// that no tool is known to make again. It leaves out pawl's own, what setup made and nobody
// has changed since, caches, installed packages, and ignored build output.
func localFiles(ctx context.Context, tree *git.Tree) ([]string, error) {
	entries, err := untrackedEntries(ctx, tree)
	if err != nil {
		return nil, err
	}
	unignored, err := untrackedEntries(ctx, tree, "--exclude-standard")
	if err != nil {
		return nil, err
	}
	history, _ := store.Cached[setupHistory](setupHistoryPath(tree)) // Without it, more is kept.
	// A name such as "build" is only a hint, so git must ignore the folder too. In a claimed
	// worktree, output from before the claim may be the person's own.
	replaceable := func(folder string) bool {
		switch generated.KindOf(path.Base(folder)) {
		case generated.Cache:
			return true
		case generated.Dependencies:
			return !touches(unignored, folder)
		case generated.Output:
			return !touches(unignored, folder) && !touches(history.Found, folder)
		}
		return false
	}
	var files []string
	for _, entry := range entries {
		if made, ok := history.Made[entry]; ok && made == signature(tree, entry) {
			continue
		}
		err := walkFiles(tree, entry, replaceable, func(file string, info fs.FileInfo) {
			// A host's sandbox leaves empty files in the place of those that it protects.
			if info.Size() > 0 && !isPawlsOwn(file) {
				files = append(files, file)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// untrackedEntries lists what git does not track. A folder with nothing tracked in it is
// one entry, which ends in a slash.
func untrackedEntries(ctx context.Context, tree *git.Tree, flags ...string) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--directory", "--no-empty-directory"}
	return tree.List(ctx, append(args, flags...)...)
}

// touches reports whether any of git's entries lies in a folder, or is a folder that holds it.
func touches(entries []string, folder string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		return strings.HasPrefix(entry, folder+"/") ||
			strings.HasSuffix(entry, "/") && strings.HasPrefix(folder, entry)
	})
}

func isPawlsOwn(file string) bool {
	return file == ownership.ManifestPath || file == project.WorktreesFolder+"/.gitignore" ||
		strings.HasSuffix("/"+file, "/"+project.StateFolder+"/.gitignore")
}

// walkFiles visits all but the folders at or below one of a worktree's entries.
func walkFiles(
	tree *git.Tree, entry string, skip func(folder string) bool, visit func(string, fs.FileInfo),
) error {
	top := filepath.Join(tree.Root, entry)
	return filepath.Walk(top, func(file string, info fs.FileInfo, err error) error {
		rel, _ := fspath.Within(tree.Root, file)
		switch {
		case err != nil:
			return err
		case !info.IsDir():
			visit(rel, info)
		case skip(rel):
			return fs.SkipDir
		}
		return nil
	})
}
