package destructive

import (
	"os"
	"path/filepath"

	"pawl/internal/fspath"
	"pawl/internal/generated"
)

// unversioned judges removals outside git, where only a name can tell work from
// build output. Wildcards and searches that a name narrows pass.
func (j *judgement) unversioned() {
	for _, l := range j.losses {
		rel, _ := fspath.Within(j.folders().root, l.path)
		built := generated.Holds(rel + "/")
		narrowed := l.shallow || l.selects != nil && !l.selects(filepath.Join(l.path, anyName), 0)
		if built || narrowed || j.folders().isTemporary(l.path) {
			continue
		}
		if entries, _ := os.ReadDir(l.path); len(entries) > 0 {
			j.command = l.command
			j.report(removeUnversioned, l.path)
		}
	}
}
