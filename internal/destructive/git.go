package destructive

import (
	"cmp"
	"slices"
	"strings"

	"pawl/internal/git"
	"pawl/internal/shell"
)

func (j *judgement) git(c shell.Command) string {
	sub := c.Subcommand()
	read := func(grammar string) shell.Options { return shell.Read(sub.Args, grammar, shell.Abbreviated) }
	if asksForHelp(sub.Args) {
		return ""
	}
	switch sub.Name {
	case "reset":
		return when(read("hard").Has("hard"), gitResetHard)
	case "read-tree":
		o := read("n|dry-run reset")
		return when(o.Has("reset") && o.Has("u") && !o.Has("dry-run"), gitResetHard)
	case "clean":
		o := read("f|force n|dry-run i|interactive e|exclude=")
		forced := o.Has("force") || strings.Contains(strings.ToLower(shell.Join(c.Args)), "clean.requireforce=false")
		return when(forced && !o.Has("dry-run", "interactive"), gitClean)
	case "checkout", "switch":
		return j.checkout(sub)
	case "restore":
		return when(len(sub.RestoredPaths()) > 0, gitDiscardPaths)
	case "checkout-index":
		o := read("f|force prefix= temp")
		return when(o.Has("force") && !o.Has("prefix", "temp"), gitDiscardPaths)
	case "rm":
		if o := read("f|force n|dry-run cached"); o.Has("force") && !o.Has("dry-run", "cached") {
			j.removeTracked(sub, o.Operands)
		}
	case "stash":
		return when(len(sub.Args) > 0 && shell.OneOf(sub.Args[0].Text, "drop clear"), gitStashDrop)
	case "branch":
		o := read("d|delete f|force format= u|set-upstream-to= sort= r|remotes")
		return when((o.Has("D") || o.Has("delete") && o.Has("force")) && !o.Has("remotes"), gitBranchDelete)
	case "update-ref":
		o := read("m=")
		if o.Begins("refs/stash") {
			return when(o.Has("d"), gitStashDrop)
		}
		return when(o.Has("d") && strings.HasPrefix(o.Word(0), "refs/heads/"), gitBranchDelete)
	case "worktree", "submodule":
		o := read("f|force")
		return when(o.Begins("remove deinit") && o.Has("force"), gitWorktreeRemove)
	case "reflog":
		o := read("n|dry-run")
		return when(o.Begins("expire delete drop") && !o.Has("dry-run"), gitExpire)
	case "gc":
		settings := strings.ToLower(shell.Join(c.Args))
		return when(strings.Contains(settings, "gc.reflogexpire=now") || strings.Contains(settings, "gc.reflogexpireunreachable=now"), gitExpire)
	case "push":
		return j.push(sub)
	}
	return ""
}

func asksForHelp(args []shell.Word) bool {
	i := slices.IndexFunc(args, func(arg shell.Word) bool { return shell.OneOf(arg.Text, "-h --help --") })
	return i >= 0 && args[i].Text != "--"
}

func (j *judgement) checkout(sub shell.Command) string {
	o := shell.Read(sub.Args, "f|discard-changes|force b|B|c|C|force-create|create|orphan|branch= conflict=", shell.Abbreviated)
	if o.Has("force") && o.Dashes < 0 {
		return gitForceSwitch
	}
	if paths := sub.RestoredPaths(); sub.Name == "checkout" && len(paths) > 0 {
		lone := len(o.Operands) == 1 && o.Dashes < 0
		if !lone || !j.isBranch(sub.Dir, o.Word(0)) {
			return gitDiscardPaths
		}
	}
	created, _ := o.Value("branch")
	if next := cmp.Or(created.Text, o.Word(0)); next == "-" {
		j.branch, j.previousBranch = cmp.Or(j.previousBranch, shell.Hole), cmp.Or(j.branch, shell.CurrentBranch)
	} else if next != "" {
		j.branch, j.previousBranch = next, cmp.Or(j.branch, shell.CurrentBranch)
	}
	return when(o.Has("force"), gitForceSwitch)
}

// isBranch settles a name that a file has too, such as docs: git takes it for the branch.
func (j *judgement) isBranch(dir, name string) bool {
	tree := git.Find(dir)
	if tree == nil || strings.ContainsAny(name, "*?[") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/") {
		return false
	}
	refs := j.askGit(tree, "for-each-ref", "--format=%(refname)", "refs/heads/"+name, "refs/tags/"+name)
	return slices.ContainsFunc(strings.Fields(refs), func(ref string) bool { return ref == "refs/heads/"+name || ref == "refs/tags/"+name })
}

func (j *judgement) push(sub shell.Command) string {
	o := shell.Read(sub.Args, "f|force force-with-lease? force-if-includes follow-tags mirror prune progress porcelain "+
		"n|dry-run d|delete branches|all tags o|push-option= repo= receive-pack|exec=", shell.Abbreviated)
	refspecs := o.After(1)
	switch {
	case o.Has("dry-run"):
		return ""
	case o.Has("mirror", "prune"):
		j.report(gitMirrorPush)
	case o.Has("force") || slices.ContainsFunc(refspecs, func(r shell.Word) bool { return strings.HasPrefix(r.Text, "+") }):
		j.report(gitForcePush)
	}
	overwrites := o.Has("force-with-lease", "delete")
	if overwrites && o.Has("all") {
		return gitDefaultBranch
	}
	if len(refspecs) == 0 && !o.Has("tags") {
		refspecs = []shell.Word{shell.Literal("HEAD")}
	}
	for _, refspec := range refspecs {
		if (overwrites || strings.HasPrefix(refspec.Text, ":")) && j.isDefaultBranch(sub.Dir, cmp.Or(o.Word(0), "origin"), refspec.Text) {
			return gitDefaultBranch
		}
	}
	return ""
}

// isDefaultBranch reports whether a refspec leads to the remote's default branch.
// Where the clone does not record one, it is main, master or trunk.
func (j *judgement) isDefaultBranch(dir, remote, refspec string) bool {
	branch := strings.TrimPrefix(refspec[strings.LastIndexAny(refspec, ":+")+1:], "refs/heads/")
	defaults := "main master trunk"
	if tree := git.Find(dir); tree != nil {
		if branch == "HEAD" || branch == "@" || branch == shell.CurrentBranch {
			branch = cmp.Or(j.branch, shell.CurrentBranch)
		}
		if branch == shell.CurrentBranch {
			branch = tree.Branch()
		}
		prefix := "refs/remotes/" + remote + "/"
		if head := j.askGit(tree, "symbolic-ref", "--quiet", prefix+"HEAD"); head != "" {
			defaults = strings.TrimPrefix(head, prefix)
		}
	}
	return shell.OneOf(branch, defaults)
}
