package ownership

import (
	"pawl/internal/shell"
)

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
	if !shell.OneOf(sub.Name, "add am checkout cherry-pick clean commit merge pull rebase reset restore revert stash switch") {
		return false
	}
	o := shell.Read(sub.Args, "h|help m|message=", 0)
	onlyLooks := sub.Name == "stash" && o.Dashes != 0 && o.Begins("list show create")
	return !o.Has("help") && !onlyLooks
}

// JudgeGit rules on what GitChanges found: it must stay out of the other work trees, and off their common stash.
func (b *Boundary) JudgeGit(sub shell.Command) Ruling {
	dir := b.Root
	if sub.Dir != "" && sub.Dir != dir {
		dir = b.resolve(sub.Dir)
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
