package destructive

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/shell"
)

// discard describes a git command that overwrites tracked files.
type discard struct {
	// pathspecs are none for the whole work tree.
	pathspecs []shell.Word
	// index means that staged changes go too.
	index bool
	// removes means that the files are deleted, which for a named file is no more than rm does.
	removes bool
}

func (j *judgement) discard(g gitCommand, rule string, d discard) {
	j.inspect(g, rule, func(t *workTree) {
		l := loss{rule: rule, copies: j.line.lastingStash()}
		if !d.index {
			l.copies = append(l.copies, ":0")
		}
		selects := t.pathspecs(g, d.pathspecs)
		var swept, named, sides []file
		for _, f := range t.current() {
			selected, byName := selects(f.path)
			switch {
			case !selected || f.untracked || f.ignored || f.staged && !d.index:
			case fspath.IsFolder(f.path): // A submodule keeps its own changes.
			case f.conflicted && len(d.pathspecs) > 0:
				sides = append(sides, f)
			case byName:
				named = append(named, f)
			default:
				swept = append(swept, f)
			}
		}
		j.weigh(t, swept, l)
		l.mayTake = earlierTurn
		if d.removes {
			l.mayTake = somebodyElse
		}
		j.weigh(t, named, l)
		for _, f := range sides {
			j.toSave = append(j.toSave, saving{path: f.path})
		}
		// After a plain reset in the line, a discard takes what the commits held.
		if j.line.rewoundTo != "" && (len(d.pathspecs) == 0 || g.HasArg(".")) {
			j.moveBranch(t, rule, "", j.line.rewoundTo)
		}
		if j.line.appliesStash {
			j.line.note(g, (*workTree).unapplyStashes)
		}
	})
}

func (j *judgement) reset(g gitCommand) {
	o := g.read("hard keep merge soft mixed")
	target := when(o.Dashes != 0, o.Word(0))
	rule := gitDropCommits
	switch {
	case o.Has("hard"):
		rule = gitResetHard
		if target != "" {
			j.line.note(g, (*workTree).uncommit)
		}
		j.discard(g, rule, discard{index: true})
	case !o.Has("keep", "merge"):
		if len(o.Operands) == 1 && strings.ContainsAny(target, "~^") {
			j.line.rewoundTo = target
		}
		return
	}
	if target != "" && target != "HEAD" {
		j.inspect(g, rule, func(t *workTree) { j.moveBranch(t, rule, "", target) })
	}
}

func (j *judgement) restore(g gitCommand) {
	if paths := g.RestoredPaths(); len(paths) > 0 {
		o := g.read("s|source= S|staged")
		j.discard(g, gitDiscardPaths, discard{pathspecs: paths, index: o.Has("staged", "source")})
	}
}

func (j *judgement) checkout(g gitCommand) {
	o := g.read("f|discard-changes|force b|c|create|orphan|new= B|C|force-create|anew= conflict=")
	if paths := g.RestoredPaths(); g.Name == "checkout" && len(paths) > 0 {
		lone := len(o.Operands) == 1 && o.Dashes < 0
		if !lone || !j.isBranch(g, o.Word(0)) {
			fromCommit := len(paths) < len(o.Operands)
			j.discard(g, gitDiscardPaths, discard{pathspecs: paths, index: fromCommit})
			return
		}
	}
	if o.Has("force") {
		j.discard(g, gitForceSwitch, discard{index: true})
	}
	created, _ := o.Value("new")
	if anew, ok := o.Value("anew"); ok {
		created = anew
		j.repoint(g, anew.Text, cmp.Or(o.Word(0), "HEAD"))
	}
	line := &j.line
	if created.Text != "" && !g.HasArg("--orphan") {
		line.keep(o.Word(0))
	}
	current := cmp.Or(line.branch, shell.CurrentBranch)
	if next := cmp.Or(created.Text, o.Word(0)); next == "-" {
		line.branch, line.previousBranch = cmp.Or(line.previousBranch, shell.Hole), current
	} else if next != "" {
		line.branch, line.previousBranch = next, current
	}
}

// isBranch settles a name that a folder has too, such as docs: git takes it for the branch.
func (j *judgement) isBranch(g gitCommand, name string) bool {
	tree := git.Find(g.Dir)
	if tree == nil || !g.located || strings.ContainsAny(name, "*?[:") || name[0] == '.' {
		return false
	}
	refs := j.open(tree).resolve("refs/heads/"+name, "refs/tags/"+name)
	return refs[0] != "" || refs[1] != ""
}

func (j *judgement) clean(g gitCommand, forced bool) {
	o := g.read("f|force n|dry-run i|interactive e|exclude=")
	if !forced && !o.Has("force") || o.Has("dry-run", "interactive") {
		return
	}
	specs := o.Operands
	if len(specs) == 0 {
		specs = []shell.Word{shell.Literal(".")}
	}
	j.inspect(g, gitClean, func(t *workTree) {
		selects := t.pathspecs(g, specs)
		entersFolders := o.Has("d") || len(o.Operands) > 0
		var swept, named []file
		for _, change := range t.current() {
			isTaken := change.untracked && !o.Has("X") || change.ignored && o.Has("x", "X")
			if !isTaken || !entersFolders && t.isInUntrackedFolder(change, resolved(g.Dir)) {
				continue
			}
			for _, f := range t.appendFiles(nil, change, sweep{}) {
				selected, byName := selects(f.path)
				switch {
				case !selected || !o.Has("X") && excludes(o.Values("exclude"), t.rel(f.path)):
				case fspath.IsFolder(f.path):
					// It is a repository, which git leaves unless it is forced twice.
					if inner := git.At(f.path); inner != nil && isForcedTwice(g) {
						j.sweptTree(j.open(inner), sweep{path: f.path, rule: gitClean})
					}
				case byName:
					named = append(named, f)
				default:
					swept = append(swept, f)
				}
			}
		}
		j.weigh(t, swept, loss{rule: gitClean})
		j.weigh(t, named, loss{rule: gitClean, mayTake: somebodyElse})
	})
}

func isForcedTwice(g gitCommand) bool {
	times := 0
	for _, arg := range g.Args {
		if isOption(arg.Text) {
			times += strings.Count(arg.Text, "f")
		}
	}
	return times > 1
}

// isInUntrackedFolder reports whether a change is, or lies in, a folder below top that has no
// tracked file. Without -d, git clean leaves those.
func (t *workTree) isInUntrackedFolder(f file, top string) bool {
	dir := filepath.Dir(f.path)
	if fspath.IsFolder(f.path) {
		return true
	}
	return dir != top && !t.tracksAnythingIn(t.rel(dir))
}

// removeCheckout judges git worktree remove and git submodule deinit.
func (j *judgement) removeCheckout(g gitCommand) {
	o := g.read("f|force all")
	if !o.Begins("remove deinit") {
		return
	}
	if !o.Has("force") && (!g.located || !allKnown(o.Operands)) {
		return
	}
	j.inspect(g, gitWorktreeRemove, func(t *workTree) {
		for _, tree := range t.checkoutsNamed(g, o) {
			if o.Has("force") {
				j.sweptTree(j.open(tree), sweep{path: tree.Root, rule: gitWorktreeRemove})
				continue
			}
			// Unforced, git refuses to lose anything but ignored files, which are mostly copies.
			inner := j.open(tree)
			files, _ := inner.filesAt(sweep{path: tree.Root}) // Then git fails as well.
			files = slices.DeleteFunc(files, func(f file) bool { return !f.ignored })
			j.weigh(inner, files, loss{rule: gitWorktreeRemove, mayTake: somebodyElse})
		}
	})
}

// checkoutsNamed returns the worktrees or submodules that a command's operands may stand for.
func (t *workTree) checkoutsNamed(g gitCommand, o shell.Options) (trees []*git.Tree) {
	var all []*git.Tree
	if g.Name == "worktree" {
		all = slices.DeleteFunc(t.git.Worktrees(), func(w *git.Tree) bool { return !w.Linked() })
	} else {
		for _, change := range t.current() {
			if inner := git.At(change.path); inner != nil && !change.untracked && !change.ignored {
				all = append(all, inner)
			}
		}
	}
	selects := t.pathspecs(g, o.After(1))
	for _, tree := range all {
		selected, _ := selects(tree.Root)
		if selected || !allKnown(o.Operands) || o.Word(1) == filepath.Base(tree.Root) {
			trees = append(trees, tree)
		}
	}
	return trees
}

func allKnown(words []shell.Word) bool { return !strings.Contains(shell.Join(words), shell.Hole) }

// discardWorktree judges a host's removal of a worktree together with its branch.
func (j *judgement) discardWorktree(tree *git.Tree) {
	if tree == nil || !tree.Linked() {
		return
	}
	t := j.open(tree)
	j.sweptTree(t, sweep{path: tree.Root, rule: gitWorktreeRemove})
	j.moveBranch(t, gitWorktreeRemove, "", "")
}
