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

// removal judges a recursive or bulk removal. A file removed by name passes.
func (j *judgement) removal(r shell.Removal) {
	c, target := j.command, r.Target
	if c.Where == shell.Throwaway || !r.Recursive && !target.Many && !strings.ContainsAny(target.Pattern, "*?") {
		return
	}
	if search := target.Search(); search != nil {
		for _, root := range search.Roots {
			if !search.OnlyEmpty() {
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
			// An empty variable would leave the temp folder itself.
			if at := j.placeOf(path); at != tempRoot || !target.Known {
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
	if c := j.command; c.Fallback == "" || c.Where != shell.Local || fspath.Exists(c.Dir) {
		return
	}
	stray := judgement{Guard: j.Guard, command: j.command, places: j.folders(), temporary: j.temporary}
	stray.command.Dir = j.command.Fallback
	if stray.removal(r); stray.finding != nil {
		j.report(removeAfterCd, stray.finding.Paths...)
	}
}

func (j *judgement) removed(path string, recursive bool) {
	switch at := j.placeOf(path); {
	case at == inGitDir && strings.HasSuffix(path, ".lock"):
	case at == inTree:
		if recursive && filepath.Base(path) == ".git" && fspath.Exists(path) {
			path = filepath.Dir(path) // a nested repository's history goes
		}
		j.suspect(loss{path: path, shallow: !recursive})
	default:
		j.report(at.rule(), path)
	}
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

// anyName is a file name that only a search for everything selects.
const anyName = "\x01"

// gitFiles stand for what a repository cannot do without.
var gitFiles = []string{
	".git/HEAD", ".git/index", ".git/refs/heads/" + anyName, ".git/logs/HEAD",
	".git/objects/00/" + anyName, ".git/objects/pack/pack-0.pack",
}

// searched judges the removal of what find selects below one of its roots.
func (j *judgement) searched(search *shell.Search, root shell.Word, recursive bool) {
	widened, ok := widen(root)
	tops := j.realPaths(search.Find, widened)
	if !ok || len(tops) == 0 {
		j.report(removeUnknown)
		return
	}
	tree := j.folders().root
	for _, top := range tops {
		selects := func(path string, mode fs.FileMode) bool {
			rel, ok := fspath.Within(top, path)
			return ok && search.Selects(widened, rel, mode, recursive)
		}
		switch at := j.placeOf(top); at {
		case outside, systemRoot, home:
			j.report(at.rule(), top)
		case inTree:
			j.suspect(loss{path: top, selects: selects})
		case treeRoot, inGitDir, tempRoot:
			if selects(filepath.Join(tree, anyName), 0) {
				j.report(removeWorkTree, tree)
			}
			for _, file := range gitFiles {
				if j.Tree != nil && selects(filepath.Join(tree, file), 0) {
					j.report(removeGitDir)
				}
			}
			if holds(top, tree) {
				j.suspect(loss{path: tree, selects: selects})
			}
		}
	}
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
