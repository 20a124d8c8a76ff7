package destructive

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/shell"
)

// buildFolders hold what a build or an install makes again.
const buildFolders = "node_modules build dist out target bin obj vendor coverage tmp temp cache venv __pycache__ " +
	".venv .tox .cache .next .nuxt .gradle .terraform .pytest_cache .mypy_cache .ruff_cache .turbo " +
	"_build htmlcov .nyc_output .parcel-cache .svelte-kit .dart_tool CMakeFiles Pods DerivedData"

// unversioned judges removals outside git, where only a name can tell work from
// build output. Wildcards and searches that a name narrows pass.
func (j *judgement) unversioned() {
	for _, l := range j.losses {
		rel, _ := fspath.Within(j.folders().root, l.path)
		built := slices.ContainsFunc(strings.Split(rel, "/"), func(name string) bool {
			return shell.OneOf(name, buildFolders) || strings.HasSuffix(name, ".egg-info")
		})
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
