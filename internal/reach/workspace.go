package reach

import (
	"path"
	"slices"
)

// workspace is the language of a JavaScript workspace whose packages each start their own runner.
// Its units are the packages' folders. Which of a package's files are tests is not known, so a
// package depends on all of its source, and on all that this imports.
type workspace struct{ *javascript }

func newWorkspace(t *tree, units []string, runner, command string) workspace {
	manifests := make([]string, len(units))
	for i, unit := range units {
		manifests[i] = path.Join(unit, "package.json")
	}
	return workspace{newJavaScript(t, manifests, runner, command)}
}

func (w workspace) files(unit string) []string {
	if unit == w.tree.dir {
		// A runner at the top may find the tests of the packages too.
		return filter(w.tree.under(unit), w.isSource)
	}
	return w.tree.ownedBy(path.Join(unit, "package.json"), w.isSource)
}

func (w workspace) setup(unit string) []symbol {
	return slices.Concat(w.javascript.setup(unit+"/"), symbols(w.files(unit), everything))
}

// affectsAll leaves out the rules about a shared process, since a package runs whole or not at all.
func (w workspace) affectsAll(c change, _ edit) string {
	return w.javascript.affectsAll(c, edit{})
}

func (w workspace) others([]string, []change) (units, doubtful []string) { return nil, nil }
