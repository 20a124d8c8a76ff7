package destructive

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/shell"
)

// judgeRemovals judges what a command would delete.
func (j *judgement) judgeRemovals(c shell.Command) {
	if c.Where == shell.Throwaway {
		return
	}
	for _, r := range c.Removals() {
		j.removal(r)
		j.strayRemoval(r)
	}
}

// removal judges one target of a command that deletes.
func (j *judgement) removal(r shell.Removal) {
	c, target := j.command, r.Target
	named := !target.Many && !strings.ContainsAny(target.Pattern, "*?")
	if named && !r.Recursive {
		for _, path := range realPaths(c, target) {
			j.removedByName(path)
		}
		return
	}
	if search := target.Search(); search != nil {
		for _, root := range search.Roots {
			if !search.OnlyEmpty() && !j.outOfTime() {
				j.searched(search, root, r.Recursive)
			}
		}
		return
	}
	widened, ok := widen(target)
	if !ok || c.Path(widened) == "" {
		j.report(removeUnknown)
		return
	}
	s := sweep{rule: removeUncommitted, named: named && target.Known, shallow: !r.Recursive}
	if folder, ok := emptied(widened); ok {
		for _, path := range realPaths(c, folder) {
			switch at := j.placeOf(path); at {
			case systemRoot, home:
				j.report(at.rule(), path)
			case treeRoot:
				s.rule = removeWorkTree
			}
		}
	}
	if widened.Pattern != "" && len(j.Moves) > 0 {
		s.path = realPath(c.Path(widened))
		j.sweptAfterMove(s)
	}
	for _, s.path = range realPaths(c, widened) {
		j.swept(s)
	}
}

// strayRemoval judges a removal in the folder that a failed cd would leave it in.
func (j *judgement) strayRemoval(r shell.Removal) {
	c, before := j.command, j.Finding
	if c.Fallback == "" || c.Where != shell.Local || fspath.Exists(c.Dir) {
		return
	}
	j.command.Dir = c.Fallback
	j.removal(r)
	j.command = c
	if found := j.Finding; found != before && !found.Rule.Always {
		j.Finding = before
		j.report(removeAfterCd, found.Lost...)
	}
}

// anyName is a file name that only a search for everything selects.
const anyName = "\x01"

// gitFiles stand for what a repository cannot do without.
const gitFiles = ".git/HEAD .git/index .git/logs/HEAD .git/objects/pack/pack-0.pack " +
	".git/refs/heads/" + anyName + " .git/objects/00/" + anyName

// searched judges the removal of what find selects below one of its roots.
func (j *judgement) searched(search *shell.Search, root shell.Word, recursive bool) {
	widened, ok := widen(root)
	tops := realPaths(search.Find, widened)
	if !ok || len(tops) == 0 {
		j.report(removeUnknown)
		return
	}
	tree := j.folders().root
	for _, top := range tops {
		s := sweep{path: top, rule: removeUncommitted}
		s.selects = func(path string, mode fs.FileMode) bool {
			rel, ok := fspath.Within(top, path)
			return ok && search.Selects(widened, rel, mode, recursive)
		}
		s.skips = func(f file) bool {
			return f.ignored && search.SkipsIgnored || f.untracked && search.SkipsUntracked ||
				!f.ignored && !f.untracked && search.SkipsTracked
		}
		at := j.placeOf(top)
		if at != treeRoot && at != inGitDir && at != tempRoot {
			j.swept(s)
			continue
		}
		if s.selects(filepath.Join(tree, anyName), 0) {
			s.rule = removeWorkTree
		}
		for file := range strings.FieldsSeq(gitFiles) {
			if j.Tree != nil && s.selects(filepath.Join(tree, file), 0) {
				j.report(s.gitDirRule())
			}
		}
		if holds(top, tree) {
			s.path = tree
			j.sweptInTree(s)
		}
	}
}

// mirror judges rsync --delete, which removes from the target whatever the source lacks.
// Deploying with it is everyday work, so beyond the project only / and the home folder count.
func (j *judgement) mirror(c shell.Command) {
	if c.Where != shell.Local || !matchesAny("--del*", c.Args) {
		return
	}
	excluded := shell.Read(c.Args, "exclude=", 0).Values("exclude")
	for _, w := range c.Writes() {
		target := resolved(w.Path)
		switch at := j.placeOf(target); {
		case !w.Recursive || w.Removes:
		case at == systemRoot, at == home, at == treeRoot:
			j.report(at.rule(), w.Path)
		case at == inTree:
			lacks := func(path string, _ fs.FileMode) bool {
				rel, _ := fspath.Within(target, path)
				return !excludes(excluded, rel) && !fspath.Exists(filepath.Join(w.From, rel))
			}
			j.sweptInTree(sweep{path: target, rule: removeUncommitted, selects: lacks})
		}
	}
}

// excludes reports whether a pattern, as in a .gitignore, covers a relative path or a folder
// above it.
func excludes(patterns []shell.Word, rel string) bool {
	return slices.ContainsFunc(patterns, func(pattern shell.Word) bool {
		return shell.Match("*/"+strings.Trim(pattern.Text, "/")+"/*", "/"+rel+"/")
	})
}

// isGitScratch reports whether a path in .git holds no history. git itself tells people to remove
// these.
func isGitScratch(path string) bool {
	return shell.OneOf(filepath.Ext(path), ".lock .sample") ||
		shell.OneOf(filepath.Base(path), "rebase-merge rebase-apply sequencer")
}

// widen turns a word's unknown parts into wildcards, so that it covers whatever
// the word may turn out to name. That takes a known start, and no way back up.
func widen(word shell.Word) (shell.Word, bool) {
	if word.Known {
		return word, true
	}
	start, rest, _ := strings.Cut(word.Text, shell.Hole)
	wide := shell.Literal(strings.ReplaceAll(word.Text, shell.Hole, "*"))
	wide.Pattern = strings.ReplaceAll(wide.Text, `\`, "/")
	return wide, start != "" && !strings.Contains(rest, "..")
}

// emptied gives the folder of a pattern, such as a/* or a/.*, that leaves nothing in it.
func emptied(word shell.Word) (shell.Word, bool) {
	dir, name := path.Split(strings.TrimRight(word.Pattern, "/"))
	if !strings.Contains(name, "*") || name == "*.*" || strings.Trim(name, "*?.[!^]") != "" {
		return shell.Word{}, false
	}
	text := strings.TrimRight(word.Text, `/\`)
	folder := shell.Literal(strings.TrimSuffix(text, name) + ".")
	if strings.ContainsAny(dir, "*?[") {
		folder.Pattern = dir + "."
	}
	return folder, true
}
