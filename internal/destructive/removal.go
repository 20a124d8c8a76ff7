package destructive

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/shell"
)

// removal judges a recursive or bulk removal. A file removed by name passes.
func (j *judgement) removal(r shell.Removal) {
	c, target := *j.command, r.Target
	if c.Where == shell.Throwaway || !r.Recursive && !target.Many && !strings.ContainsAny(target.Pattern, "*?") {
		return
	}
	if search := target.Search(); search != nil {
		if search.OnlyEmpty() {
			return
		}
		for _, root := range search.Roots {
			if !j.outOfTime() {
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
	if folder, ok := emptied(widened); ok {
		for _, path := range j.realPaths(c, folder) {
			if at := j.placeOf(path); at != tempRoot {
				j.report(at.rule(), path)
			}
		}
	}
	for _, path := range j.realPaths(c, widened) {
		j.removed(path, r.Recursive)
	}
}

// strayRemoval judges a removal in the folder that a failed cd would leave it in.
func (j *judgement) strayRemoval(r shell.Removal) {
	c := *j.command
	if c.Fallback == "" || c.Where != shell.Local || fspath.Exists(c.Dir) {
		return
	}
	c.Dir = c.Fallback
	stray := judgement{Guard: j.Guard, command: &c, places: j.folders(), temporary: j.temporary}
	if stray.removal(r); stray.finding != nil {
		j.report(removeAfterCd, stray.finding.Paths...)
	}
}

func (j *judgement) removed(path string, recursive bool) {
	switch at := j.placeOf(path); {
	case at == inGitDir && isGitScratch(path):
	case at == inTree:
		if recursive && filepath.Base(path) == ".git" && fspath.Exists(path) {
			path = filepath.Dir(path) // a nested repository's history goes
		}
		j.suspect(loss{path: path, shallow: !recursive})
	default:
		j.report(at.rule(), path)
	}
}

// isGitScratch reports whether a path in .git holds no history. git itself tells people to remove these.
func isGitScratch(path string) bool {
	return shell.OneOf(filepath.Ext(path), ".lock .sample") || shell.OneOf(filepath.Base(path), "rebase-merge rebase-apply sequencer")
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

// realPaths resolves symlinks as rm does: all but the last, unless a slash follows it.
func (j *judgement) realPaths(c shell.Command, word shell.Word) []string {
	paths := c.Paths(word)
	follows := strings.HasSuffix(word.Text, "/") || path.Base(word.Text) == "."
	for i, p := range paths {
		switch {
		case c.Where == shell.Remote || !filepath.IsAbs(p):
		case follows:
			paths[i] = fspath.Resolve(p)
		default:
			paths[i] = filepath.Join(fspath.Resolve(filepath.Dir(p)), filepath.Base(p))
		}
	}
	return paths
}

func (j *judgement) placeOf(path string) place {
	if slices.ContainsFunc(j.temporary, func(made string) bool { return holds(made, path) }) {
		return inTemp
	}
	folders := *j.folders()
	if j.command.Where == shell.Remote {
		folders.root = ""
	}
	return folders.of(path)
}

// mirror judges rsync --delete. Deploying with it is everyday work, so only the
// targets that nobody mirrors onto are stopped.
func (j *judgement) mirror(c shell.Command) {
	if c.Where != shell.Local || !slices.ContainsFunc(c.Args, func(arg shell.Word) bool { return strings.HasPrefix(arg.Text, "--del") }) {
		return
	}
	for _, write := range c.Writes() {
		if at := j.placeOf(resolved(write.Path)); write.Recursive && (at == systemRoot || at == home || at == treeRoot) {
			j.report(at.rule(), write.Path)
		}
	}
}

// removeTracked judges git rm --force, which takes changes to tracked files with it.
func (j *judgement) removeTracked(git shell.Command, pathspecs []shell.Word) {
	for _, pathspec := range pathspecs {
		for _, path := range j.realPaths(git, pathspec) {
			if git.Where == shell.Local && j.Tree != nil && holds(j.Tree.Root, path) {
				j.suspect(loss{path: path, trackedOnly: true})
			}
		}
	}
}
