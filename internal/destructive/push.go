package destructive

import (
	"cmp"
	"slices"
	"strings"

	"pawl/internal/git"
	"pawl/internal/shell"
)

// push judges git push.
func (j *judgement) push(g gitCommand) {
	o := g.read("f|force force-with-lease? force-if-includes follow-tags mirror prune progress " +
		"porcelain n|dry-run d|delete branches|all tags o|push-option= repo= receive-pack|exec=")
	remote, refspecs := cmp.Or(o.Word(0), "origin"), o.After(1)
	isForced := func(refspec shell.Word) bool { return strings.HasPrefix(refspec.Text, "+") }
	switch {
	case o.Has("dry-run"):
		return
	case o.Has("mirror", "prune"):
		j.report(gitMirrorPush)
	case o.Has("force") || slices.ContainsFunc(refspecs, isForced):
		j.report(gitForcePush)
	}
	if len(refspecs) == 0 && !o.Has("tags") {
		refspecs = []shell.Word{shell.Literal("HEAD")}
	}
	for _, refspec := range refspecs {
		source, target, hasTarget := strings.Cut(strings.TrimPrefix(refspec.Text, "+"), ":")
		target = strings.TrimPrefix(cmp.Or(when(hasTarget, target), source), "refs/heads/")
		deletes := o.Has("delete") || source == ""
		isDefault := func() bool { return o.Has("all") || j.isDefaultBranch(g, remote, target) }
		switch {
		case (deletes || o.Has("force-with-lease")) && isDefault():
			j.report(gitDefaultBranch)
		case deletes && g.located && refspec.Known:
			j.inspect(g, gitBranchDelete, func(t *workTree) {
				j.dropRefs(t, []string{"refs/remotes/" + remote + "/" + target})
			})
		case !deletes:
			j.line.keep(source)
			if tests := j.Turn.OpenBreaks(); len(tests) > 0 && j.isInProject(g) && isDefault() {
				j.report(gitPushBreak, tests...)
			}
		}
	}
}

// isInProject reports whether a git command may act on the project's own repository.
func (j *judgement) isInProject(g gitCommand) bool {
	if !g.located {
		return g.Where != shell.Remote
	}
	return j.isProjects(git.Find(g.Dir))
}

// isDefaultBranch reports whether a push's target is the remote's default branch.
func (j *judgement) isDefaultBranch(g gitCommand, remote, branch string) bool {
	tree := git.Find(g.Dir)
	if tree == nil {
		return shell.OneOf(branch, usualDefaults)
	}
	if branch == "@" || branch == shell.CurrentBranch {
		branch = "HEAD"
	}
	if branch = j.line.spell(branch); branch == "HEAD" {
		branch = tree.Branch()
	}
	return shell.OneOf(branch, j.open(tree).defaultBranches(remote))
}

const usualDefaults = "main master trunk"

// defaultBranches returns the remote's default branch, or where the clone does not record one,
// the usual names with spaces between.
func (t *workTree) defaultBranches(remote string) string {
	prefix := "refs/remotes/" + remote + "/"
	head := t.ask("symbolic-ref", "--quiet", prefix+"HEAD")
	return cmp.Or(strings.TrimPrefix(head, prefix), usualDefaults)
}
