package destructive

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/git"
	"pawl/internal/shell"
)

// sweep is a removal of all that lies at or below a path, or of some of it.
type sweep struct {
	path string
	// rule is the one to report for uncommitted work.
	rule string
	// selects narrows it to what a find command selects.
	selects func(path string, mode fs.FileMode) bool
	// skips, if set, picks the files that the list of names leaves out.
	skips func(file) bool
	// named means that the command spells the path out, so that it is no sweep if that is a file.
	named bool
	// shallow leaves folders alone.
	shallow bool
}

// gitDirRule is the rule for a sweep that takes .git, alone or with all the rest.
func (s sweep) gitDirRule() string {
	return cmp.Or(when(s.rule == removeWorkTree, s.rule), removeGitDir)
}

// sweptAfterMove judges, where it lies now, whatever the line's earlier moves bring into a sweep.
func (j *judgement) sweptAfterMove(s sweep) {
	done := j.movesDone
	for i, move := range j.Moves[:done] {
		from, ok := move.source(s.path)
		if !ok || j.outOfTime() {
			continue
		}
		// A wildcard below the destination has matched nothing so far.
		paths, _ := filepath.Glob(from)
		if len(paths) == 0 {
			paths = []string{from}
		}
		for _, path := range paths {
			j.movesDone = i
			j.swept(sweep{path: path, rule: s.rule, named: s.named, shallow: s.shallow})
		}
	}
	j.movesDone = done
}

// swept judges a sweep by where it lands.
func (j *judgement) swept(s sweep) {
	j.sweptAfterMove(s)
	switch at := j.placeOf(s.path); at {
	case inTree:
		j.sweptInTree(s)
		j.sweptScratch(s)
	case inTemp:
		j.sweptScratch(s)
	case inGitDir:
		if !isGitScratch(s.path) && !j.isNew(filepath.Join(j.folders().root, ".git")) {
			j.report(s.gitDirRule(), s.path)
		}
	case outside:
		j.sweptOutside(s)
	default:
		j.report(at.rule(), s.path)
	}
}

// sweptOutside judges a sweep beyond the project and the temp folders. It is stopped even where
// nothing is there, since a path that far off is likely to be a mistake.
func (j *judgement) sweptOutside(s sweep) {
	if j.folders().isCache(s.path) {
		return
	}
	if j.command.Where != shell.Local {
		j.report(removeOutside, s.path)
		return
	}
	tree := git.Find(s.path)
	isOwnWorktree := j.isProjects(tree) && tree.Linked()
	// Some people keep their home folder in git, with most of it ignored.
	inOtherTree := tree != nil && !holds(tree.Root, j.folders().home) &&
		tree.Root != s.path && !holds(tree.GitDir, s.path)
	switch {
	case isOwnWorktree, inOtherTree:
		j.sweptInTree(s)
	case j.isNew(s.path), j.isMadeByLine(s.path):
		j.sweptScratch(s)
	case s.named && fspath.Exists(s.path) && !fspath.IsFolder(s.path):
		j.removedByName(s.path)
	default:
		j.report(removeOutside, s.path)
	}
}

// isMadeByLine reports whether a folder is not there yet, and an earlier command may make it.
func (j *judgement) isMadeByLine(path string) bool {
	makes := func(c shell.Command) bool {
		names := func(arg shell.Word) bool {
			return c.Path(arg) != "" && realPath(c.Path(arg)) == path
		}
		return shell.OneOf(c.Name, "mkdir cp rsync git") && slices.ContainsFunc(c.Args, names)
	}
	return !fspath.Exists(path) && slices.ContainsFunc(j.earlier, makes)
}

// sweptInTree judges a sweep in the project, or in another work tree.
func (j *judgement) sweptInTree(s sweep) {
	if !j.Settings.Enabled || !fspath.Exists(s.path) && len(j.line.effects) == 0 || j.outOfTime() {
		return
	}
	if s.named && !fspath.IsFolder(s.path) && j.placeOf(s.path) == inTree {
		j.removedByName(s.path)
		return
	}
	if filepath.Base(s.path) == ".git" && !s.shallow {
		j.removedHistory(j.open(git.Find(s.path)), s.rule)
		return
	}
	t := j.treeOf(s.path)
	if isRemade(t.rel(s.path)+when(fspath.IsFolder(s.path), "/")) ||
		t.git == nil && j.folders().isTemporary(s.path) {
		return
	}
	j.sweptTree(t, s)
	if t.git == nil || s.shallow || !fspath.IsFolder(s.path) {
		return
	}
	// A worktree may lie in a folder of build output, which is not looked into.
	for _, inner := range t.git.Worktrees() {
		if inner.Root != t.root && holds(s.path, inner.Root) {
			j.sweptTree(j.open(inner), sweep{path: inner.Root, rule: s.rule, selects: s.selects})
		}
	}
}

// sweptTree weighs what a sweep takes from one work tree and from the repositories inside it.
func (j *judgement) sweptTree(t *workTree, s sweep) {
	if t.git == nil && s.rule == removeUncommitted {
		s.rule = removeUnversioned
	}
	files, err := t.filesAt(s)
	if err != nil {
		j.Unchecked = err
	}
	files = slices.DeleteFunc(files, func(f file) bool {
		inner := git.At(f.path)
		if inner != nil && inner.Root != t.root {
			j.sweptTree(j.open(inner), sweep{path: f.path, rule: s.rule, selects: s.selects})
		}
		return inner != nil
	})
	l := loss{rule: s.rule, copies: j.line.lastingStash()}
	if s.named && !fspath.IsFolder(s.path) {
		l.mayTake = somebodyElse
	}
	j.weigh(t, files, l)
	if t.git != nil && s.path == t.root && s.selects == nil && !s.shallow {
		j.removedHistory(t, s.rule)
	}
}

// removedHistory judges the removal of a repository's own .git. Commits that a remote has can be
// fetched again, and a worktree's or a submodule's lie elsewhere.
func (j *judgement) removedHistory(t *workTree, rule string) {
	if t.git == nil || t.isNew || !holds(t.root, t.git.CommonDir) {
		return
	}
	if t.ask("rev-list", "-n1", "--all", "--not", "--remotes") != "" {
		j.report(rule, t.git.CommonDir)
	}
}

// sweptScratch judges what a sweep takes from a temp folder or from generated ones, which count
// only for the project's files that this turn has moved there.
func (j *judgement) sweptScratch(s sweep) {
	if _, err := os.Lstat(s.path); err != nil || !j.Settings.Enabled {
		return
	}
	for _, move := range j.Turn.Moves() {
		top := move.To
		if holds(top, s.path) {
			top = s.path
		}
		from := j.origin(top)
		if !holds(s.path, top) || j.placeOf(from) != inTree || s.named && !fspath.IsFolder(s.path) {
			continue
		}
		t := j.open(j.Tree)
		if holds(t.root, top) && !generated.Holds(t.rel(top)) {
			continue
		}
		t.status()
		files := t.appendFiles(nil, file{path: top, untracked: true}, s)
		files = slices.DeleteFunc(files, func(f file) bool {
			return t.isGenerated(file{path: j.origin(f.path), untracked: true}) || !t.isOlder(f)
		})
		j.weigh(t, files, loss{rule: s.rule})
	}
}
