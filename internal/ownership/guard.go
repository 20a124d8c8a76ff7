package ownership

import (
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/shell"
)

// JudgeFile rules on a file tool's write to an absolute path, by where it really leads.
func (b *Boundary) JudgeFile(path string) Ruling {
	if named, inside := b.relative(path); inside && b.protects(named) {
		return Ruling{Path: named, Reason: Protected}
	}
	return b.withOwner(b.judgeTarget(fspath.Resolve(path)))
}

// judgeTarget rules on a real path, which may lie anywhere.
func (b *Boundary) judgeTarget(target string) Ruling {
	rel, inside := b.relative(target)
	switch {
	case b.inOtherWorktree(target):
		return Ruling{Path: target, Reason: OtherWorktree}
	case !inside:
		return Ruling{Path: target, Reason: OutsideTree}
	}
	return b.decide(rel)
}

// relative is fspath.Within for the root, by its file system's case rules.
func (b *Boundary) relative(path string) (string, bool) {
	if n := len(b.Root); len(path) >= n && b.foldsCase() && strings.EqualFold(path[:n], b.Root) {
		path = b.Root + path[n:]
	}
	return fspath.Within(b.Root, path)
}

// Contains reports whether a real path lies in the folder that the boundary rules.
func (b *Boundary) Contains(path string) bool {
	_, inside := b.relative(path)
	return inside
}

// inOtherWorktree reports whether a real path lies in another of the repository's work
// trees, or among git's own files. A worktree may be nested in the main checkout.
func (b *Boundary) inOtherWorktree(target string) bool {
	if b.Tree == nil {
		return false
	}
	if fspath.Holds(b.Tree.CommonDir, target) {
		return true
	}
	for tree := git.Find(target); tree != nil; tree = tree.Outer() {
		if tree.CommonDir == b.Tree.CommonDir {
			return b.fold(tree.Root) != b.fold(b.Tree.Root)
		}
	}
	return false
}

// GitChanges returns a script's git subcommands that change a work tree, its
// index or the stash, whichever files that turns out to touch.
func GitChanges(script *shell.Script) (subs []shell.Command) {
	for _, c := range script.Commands {
		if c.Name != "git" || c.Where != shell.Local {
			continue
		}
		if sub := c.Subcommand(); changesTree(sub) {
			subs = append(subs, sub)
		}
	}
	return subs
}

func changesTree(sub shell.Command) bool {
	if !shell.OneOf(sub.Name, "add am checkout cherry-pick clean commit merge pull rebase reset "+
		"restore revert stash switch") {
		return false
	}
	o := shell.Read(sub.Args, "h|help m|message=", 0)
	onlyLooks := sub.Name == "stash" && o.Dashes != 0 && o.Begins("list show create")
	return !o.Has("help") && !onlyLooks
}

// JudgeGit rules on what GitChanges found: it must stay out of the other work trees, and
// off their common stash.
func (b *Boundary) JudgeGit(sub shell.Command) Ruling {
	dir := b.Root
	if sub.Dir != "" {
		dir = fspath.Resolve(sub.Dir)
	}
	elsewhere := dir != b.Root && b.judgeTarget(dir).Reason == OtherWorktree
	switch {
	case sub.Name == "stash" && (elsewhere || b.Contains(dir) || b.inOwnTree(dir)):
		return Ruling{Path: "the stash", Reason: Stash}
	case elsewhere:
		return Ruling{Path: dir, Reason: OtherWorktree}
	}
	return Ruling{}
}
