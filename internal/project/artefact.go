package project

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"pawl/internal/generated"
	"pawl/internal/git"
	"pawl/internal/snapshot"
	"pawl/internal/store"
)

// What the store keeps about artefacts. Past keptPaths, those that are gone or committed are
// forgotten.
const (
	keptVersions = 4
	keptPaths    = 1000
)

// artefacts holds, by path, the latest versions that test runs left of untracked files. Each
// counts as whatever was there before its run, so all that was known of the content then still
// holds.
type artefacts map[string][]artefact

type artefact struct {
	Left git.Version `json:"left"`
	Was  git.Version `json:"was"`
}

func (p *Project) artefactsPath() string { return p.TreePath("artefacts.json") }

func (p *Project) artefacts() artefacts {
	all, _ := store.Cached[artefacts](p.artefactsPath()) // Without it they count as changes.
	return all
}

// countsAs returns the version under which a file counts: its own, the one that was there
// before the test run that left it, or none if git ignores it.
func (a artefacts) countsAs(path string, f snapshot.File) git.Version {
	if f.Ignored {
		return ""
	}
	for _, version := range a[path] {
		if version.Left == f.Version {
			return version.Was
		}
	}
	return f.Version
}

// Artefacts returns a test for whether a path of the snapshot is untracked and just as a test
// run left it.
func (p *Project) Artefacts(snap *snapshot.Snapshot) (isArtefact func(path string) bool) {
	left, found := p.artefacts(), map[string]bool{}
	_ = snap.Uncommitted(func(c snapshot.Change) bool { // After an error the rest count as work.
		if c.To.Untracked && left.countsAs(c.Path, c.To) != c.To.Version {
			found[c.Path] = true
		}
		return true
	})
	return func(path string) bool {
		folder, _ := generated.Above(path)
		return found[path] || found[folder+"/"]
	}
}

// AfterRun takes a snapshot after tests ran on the one before, and notes what became of the
// untracked files as the run's artefacts. From then on those are no changes. Without git, every
// file counts as untracked.
func (p *Project) AfterRun(
	ctx context.Context, before *snapshot.Snapshot,
) (*snapshot.Snapshot, error) {
	after, err := p.AnySnapshot(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := p.Changes(ctx, before, after)
	if err != nil {
		return nil, err
	}
	left := slices.DeleteFunc(changes.Files, func(c snapshot.Change) bool {
		wasTracked := c.From.Exists() && !c.From.Untracked
		return !c.To.Untracked || wasTracked || isSource(c.Path)
	})
	if len(left) == 0 {
		return after, nil
	}
	// Without the record the artefacts count as changes, which is the safe side.
	_ = store.Update(p.artefactsPath(), store.Cache, func(all *artefacts) {
		if *all == nil {
			*all = artefacts{}
		}
		if len(*all) >= keptPaths {
			stillThere := p.Artefacts(before)
			maps.DeleteFunc(*all, func(path string, _ []artefact) bool { return !stillThere(path) })
		}
		for _, c := range left {
			latest := artefact{Left: c.To.Version, Was: all.countsAs(c.Path, c.From)}
			versions := append([]artefact{latest}, (*all)[c.Path]...)
			(*all)[c.Path] = versions[:min(len(versions), keptVersions)]
		}
	})
	return after, nil
}

// isSource reports whether a file looks written rather than generated. Someone may have saved it
// while the tests ran, so it never passes for their artefact.
func isSource(file string) bool {
	const extensions = ".go .py .js .mjs .cjs .jsx .ts .mts .tsx .vue .svelte .rs .rb .php .java " +
		".kt .scala .cs .fs .c .h .cc .cpp .hpp .swift .ex .exs .sh .sql"
	isOutput := func(folder string) bool {
		return generated.IsFolder(folder) || folder == "reports" || len(folder) > 1 && folder[0] == '.'
	}
	return slices.Contains(strings.Fields(extensions), path.Ext(file)) &&
		!slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isOutput)
}
