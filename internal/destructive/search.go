package destructive

import (
	"io/fs"
	"path/filepath"

	"pawl/internal/fspath"
	"pawl/internal/shell"
)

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
