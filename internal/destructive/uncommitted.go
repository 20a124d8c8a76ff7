package destructive

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/shell"
)

const (
	// maxPathspecs is where asking git about a whole tree beats naming each path.
	maxPathspecs = 64
	// maxLosses bounds the memory for one line's targets.
	maxLosses = 50_000
)

var errTooMany = errors.New("it names more than the limit of 50,000 paths")

// loss is a removal at or below an existing path in the work tree.
type loss struct {
	command *shell.Command
	path    string
	// selects narrows it to what a find command selects.
	selects func(path string, mode fs.FileMode) bool
	// shallow leaves folders alone, and trackedOnly leaves untracked files.
	shallow, trackedOnly bool
}

func (j *judgement) suspect(l loss) {
	if len(j.losses) >= maxLosses {
		j.err = errTooMany
	} else if l.command = j.command; fspath.Exists(l.path) {
		j.losses = append(j.losses, l)
	}
}

func (l loss) takes(path string, untracked bool) bool {
	if untracked && l.trackedOnly || l.shallow && path != l.path {
		return false
	}
	info, err := os.Lstat(path)
	if err != nil || l.shallow && info.IsDir() {
		return false
	}
	return l.selects == nil || l.selects(path, info.Mode())
}

// uncommitted reports the first removal that would take work of which git has no copy.
func (j *judgement) uncommitted() error {
	if j.Tree == nil {
		j.unversioned()
		return nil
	}
	ctx, cancel := j.gitContext()
	defer cancel()
	wasThere := j.wasThere()
	for _, group := range j.byTree() {
		changes, err := group.tree.Changes(ctx, group.pathspecs()...)
		if err != nil {
			return err
		}
		var lost []string
		for _, change := range changes {
			if j.outOfTime() {
				break
			}
			path := filepath.Join(group.tree.Root, change.Path)
			if l, ok := group.taking(path, change.Untracked); ok && (!change.Untracked || wasThere(path)) {
				if lost = append(lost, path); len(lost) == 1 {
					j.command = l.command
				}
			}
		}
		if len(lost) > 0 {
			j.report(removeUncommitted, lost...)
			return nil
		}
	}
	return j.err
}

// wasThere returns a test of whether an untracked file predates the session. Where that is not known, each does.
func (j *judgement) wasThere() func(path string) bool {
	atStart := sync.OnceValues(func() ([]string, bool) {
		paths, known := j.UntrackedAtStart()
		return slices.Sorted(slices.Values(paths)), known
	})
	return func(path string) bool {
		paths, known := atStart()
		for ; known && holds(j.Tree.Root, path) && path != j.Tree.Root; path = filepath.Dir(path) {
			rel, _ := fspath.Within(j.Tree.Root, path)
			if _, found := slices.BinarySearch(paths, rel); found {
				return true
			}
		}
		return !known
	}
}

// treeLosses are the losses in one work tree, by path.
type treeLosses struct {
	tree   *git.Tree
	losses map[string][]loss
}

// byTree sorts the losses by the work tree that knows their files: the project's,
// a submodule's, or that of a linked worktree inside an ignored folder.
func (j *judgement) byTree() []treeLosses {
	var groups []treeLosses
	add := func(tree *git.Tree, l loss) {
		i := slices.IndexFunc(groups, func(g treeLosses) bool { return g.tree.Root == tree.Root })
		if i < 0 {
			i, groups = len(groups), append(groups, treeLosses{tree, map[string][]loss{}})
		}
		groups[i].losses[l.path] = append(groups[i].losses[l.path], l)
	}
	worktrees := j.Tree.Worktrees()
	for _, l := range j.losses {
		if tree := git.Find(filepath.Dir(l.path)); tree != nil && l.path != j.Tree.Root {
			add(tree, l)
		}
		for _, tree := range worktrees {
			if inner := l; holds(l.path, tree.Root) && !l.shallow {
				inner.path = tree.Root
				add(tree, inner)
			}
		}
	}
	return groups
}

func (g treeLosses) pathspecs() []string {
	var pathspecs []string
	for path := range g.losses {
		if rel, ok := fspath.Within(g.tree.Root, path); ok && len(g.losses) <= maxPathspecs {
			pathspecs = append(pathspecs, rel)
		}
	}
	return pathspecs
}

func (g treeLosses) taking(path string, untracked bool) (loss, bool) {
	for at := path; len(at) >= len(g.tree.Root) && at != filepath.Dir(at); at = filepath.Dir(at) {
		for _, l := range g.losses[at] {
			if l.takes(path, untracked) {
				return l, true
			}
		}
	}
	return loss{}, false
}
