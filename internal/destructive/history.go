package destructive

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/git"
	"pawl/internal/shell"
)

// maxCommits bounds the commits that are read of a branch, and of the history that they are
// looked for in.
const maxCommits = "-n300"

// changeRefs judges the commands that delete or move a branch, and notes those that keep one's
// commits.
func (j *judgement) changeRefs(g gitCommand) {
	switch g.Name {
	case "branch":
		j.branch(g)
	case "update-ref":
		o := g.read("m=")
		name, isBranch := strings.CutPrefix(o.Word(0), "refs/heads/")
		switch {
		case o.Has("d") && o.Begins("refs/stash"):
			j.dropStashes(g, shell.Hole)
		case o.Has("d") && isBranch:
			j.deleteBranches(g, []shell.Word{shell.Literal(name)})
		case isBranch && len(o.Operands) > 1:
			j.repoint(g, name, o.Word(1))
		}
	case "fetch", "pull":
		j.line.fetches = true
	case "merge", "rebase", "cherry-pick":
		for _, word := range g.read("m= s= X= onto=").Operands {
			j.line.kept = append(j.line.kept, word.Text[strings.LastIndex(word.Text, "..")+1:])
		}
	case "tag":
		if o := g.read("m= d|delete l|list"); len(o.Operands) > 0 && !o.Has("delete", "list") {
			j.line.keep(o.Word(1))
		}
	}
}

// keep notes that a revision, or with "" the current branch, has got another name.
func (l *gitLine) keep(revision string) {
	l.kept = append(l.kept, l.spell(cmp.Or(revision, "HEAD")))
}

// spell gives a revision such as HEAD~1 in terms of the branch that the line has switched to.
func (l *gitLine) spell(revision string) string {
	rest, isHead := cutAnyPrefix(revision, "HEAD "+shell.CurrentBranch)
	if !isHead {
		return revision
	}
	return cmp.Or(when(l.branch != shell.CurrentBranch, l.branch), "HEAD") + rest
}

// noteMerge notes that gh pr merge puts a branch's commits elsewhere. It does not say which.
func (l *gitLine) noteMerge(c shell.Command) {
	if matchesAny("pr merge", c.Args) {
		l.kept = append(l.kept, "HEAD")
	}
}

func (j *judgement) branch(g gitCommand) {
	o := g.read("d|delete f|force format= u|set-upstream-to= sort= r|remotes l|list m|move c|copy")
	replaces := o.Has("M", "C") || o.Has("force") && o.Has("move", "copy")
	name, target := o.Word(0), cmp.Or(o.Word(1), "HEAD")
	switch {
	case len(o.Operands) == 0 || o.Has("remotes", "list", "merged", "contains"):
	case o.Has("D") || o.Has("delete") && o.Has("force"):
		j.deleteBranches(g, o.Operands)
	case o.Has("delete"):
	case replaces || o.Has("force"):
		if replaces && len(o.Operands) > 1 {
			name, target = target, name
		}
		j.repoint(g, name, target)
	default:
		j.line.keep(target)
	}
}

// deleteBranches judges the forced deletion of branches. A name that is not known may be that of
// any branch but the default one, unless the line has listed the merged ones.
func (j *judgement) deleteBranches(g gitCommand, words []shell.Word) {
	listsMerged := func(c shell.Command) bool { return matchesAny("branch --merged", c.Args) }
	if !allKnown(words) && slices.ContainsFunc(j.earlier, listsMerged) {
		return
	}
	j.inspect(g, gitBranchDelete, func(t *workTree) {
		var refs []string
		for _, word := range words {
			if word.Known {
				refs = append(refs, git.BranchRef(word.Text))
				continue
			}
			pattern := strings.ReplaceAll(word.Text, shell.Hole, "*")
			for name := range strings.FieldsSeq(t.ask("branch", "--format=%(refname:lstrip=2)")) {
				if shell.Match(pattern, name) && !shell.OneOf(name, t.defaultBranches("origin")) {
					refs = append(refs, git.BranchRef(name))
				}
			}
		}
		j.dropRefs(t, refs)
	})
}

func (j *judgement) dropRefs(t *workTree, refs []string) {
	j.line.gone = append(j.line.gone, refs...)
	for _, tip := range t.resolve(refs...) {
		if lost := t.olderCommits(tip, j.line.gone); len(lost) > 0 {
			j.report(gitBranchDelete, lost...)
			return
		}
	}
}

// repoint judges a command that creates a branch, or moves it if it exists. That is mostly the
// former, so it passes where pawl cannot look.
func (j *judgement) repoint(g gitCommand, name, target string) {
	if g.located {
		j.inspect(g, gitDropCommits, func(t *workTree) {
			j.moveBranch(t, gitDropCommits, name, target)
		})
	}
}

// moveBranch judges pointing a branch, or with "" the current one, at a target. Without a target
// the branch goes.
func (j *judgement) moveBranch(t *workTree, rule, name, target string) {
	t.current()
	if len(t.committed) > 0 {
		return // The revisions would count from a commit that is not made yet.
	}
	name = cmp.Or(name, when(j.line.branch != shell.CurrentBranch, j.line.branch), t.git.Branch())
	ref := cmp.Or(when(name != "", git.BranchRef(name)), "HEAD")
	objects := t.resolve(ref, j.line.spell(target)+"^{commit}")
	isMissing := target != "" && objects[1] == "" && !strings.Contains(target, shell.Hole)
	if isMissing && !j.line.fetches {
		return // git refuses.
	}
	gone := append([]string{ref}, j.line.gone...)
	if lost := t.olderCommits(objects[0], gone, objects[1]); len(lost) > 0 {
		j.report(rule, lost...)
	}
}

// olderCommits describes the commits from before the turn that tip reaches, and that no branch,
// remote branch or tag has once some refs are gone. Commits whose changes another one repeats, as
// after a rebase or a squash, do not count.
func (t *workTree) olderCommits(tip string, gone []string, kept ...string) []string {
	if tip == "" {
		return nil
	}
	var others []string
	for prefix, all := range map[string]string{"heads/": "--branches", "remotes/": "--remotes"} {
		for _, ref := range gone {
			if name, ok := strings.CutPrefix(ref, "refs/"+prefix); ok {
				others = append(others, "--exclude="+name)
			}
		}
		others = append(others, all)
	}
	if len(t.j.line.kept) > 0 {
		kept = append(kept, t.resolve(t.j.line.kept...)...)
	}
	others = slices.Concat(others, []string{"--tags"}, slices.DeleteFunc(kept, isEmpty))

	var older, described []string
	list := []string{"rev-list", "--no-merges", "--format=%H %at %h %s", maxCommits, tip, "--not"}
	for line := range strings.Lines(t.ask(slices.Concat(list, others)...)) {
		f := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		if len(f) < 3 {
			continue // It is the "commit ID" that heads each one.
		}
		if t.predatesTurn(f[0], f[1]) {
			older, described = append(older, f[0]), append(described, f[2])
		}
	}
	if len(older) == 0 || t.areRepeated(tip, older, others) {
		return nil
	}
	return described
}

func isEmpty(text string) bool { return text == "" }

// predatesTurn reports whether a commit, dated in Unix seconds, was made before the turn. Within
// the prompt's own second, the time of the object's file tells.
func (t *workTree) predatesTurn(commit, seconds string) bool {
	began := t.j.Turn.Began()
	at, err := strconv.ParseInt(seconds, 10, 64)
	if err != nil || began.IsZero() || at != began.Unix() {
		return err != nil || began.IsZero() || at < began.Unix()
	}
	info, err := os.Stat(filepath.Join(t.git.CommonDir, "objects", commit[:2], commit[2:]))
	return err != nil || info.ModTime().Before(began)
}

// areRepeated reports whether the other revisions hold the changes of some of the commits that only
// tip reaches: each by itself, or all of the branch's in one.
func (t *workTree) areRepeated(tip string, commits, others []string) bool {
	// A branch that has merged its base since it forked is compared with the last one merged.
	boundary := t.ask(append([]string{"rev-list", "--boundary", tip, "--not"}, others...)...)
	var forks []string
	for line := range strings.FieldsSeq(boundary) {
		if commit, ok := strings.CutPrefix(line, "-"); ok {
			forks = append(forks, commit)
		}
	}
	if len(forks) == 0 {
		return false
	}
	base := t.ask(append([]string{"merge-base", tip}, forks...)...)
	changed := t.ask("diff-tree", "-r", "-z", "--name-only", base, tip)
	files := strings.FieldsFunc(changed, func(r rune) bool { return r == 0 })
	if len(files) == 0 {
		return base != "" // Together they change nothing.
	}
	// A commit that repeats them changes each of the files, so that a few are enough to find it.
	const enoughFiles = 50
	search := slices.Concat([]string{"rev-list", "--no-merges", "--full-history", maxCommits},
		others, []string{"--not", tip, "--"}, files[:min(len(files), enoughFiles)])
	there := t.patchIDs(t.ask(search...))
	isThere := func(id string) bool { return slices.Contains(there, id) }
	if len(there) == 0 {
		return false
	}
	missing := slices.DeleteFunc(t.patchIDs(strings.Join(commits, "\n")), isThere)
	return len(missing) == 0 || slices.ContainsFunc(t.patchIDs(tip+" "+base), isThere)
}

// patchIDs returns an id for the change of each line's commit, which is the same wherever that
// change is made. A line may give the commit to compare with after a space.
func (t *workTree) patchIDs(commits string) (ids []string) {
	if commits == "" {
		return nil
	}
	patches := t.askWith(commits+"\n", "diff-tree", "--stdin", "-p", "--root", "--full-index")
	for line := range strings.Lines(t.askWith(patches+"\n", "patch-id", "--stable")) {
		id, _, _ := strings.Cut(line, " ")
		ids = append(ids, id)
	}
	return ids
}
