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

// What the store keeps about artefacts.
const (
	keptVersions = 4
	keptPaths    = 1000 // past this, those that are gone or committed are forgotten
)

// artefacts holds, by path, the latest versions that test runs left of
// untracked files. Each counts as whatever was there before its run, so all
// that was known of the content then still holds.
type artefacts map[string][]artefact

type artefact struct {
	Left string `json:"left"`
	Was  string `json:"was"`
}

func (a artefacts) replaced(file, id string) string {
	for _, version := range a[file] {
		if version.Left == id {
			return version.Was
		}
	}
	return id
}

// IsArtefact reports whether a path is untracked and just as a test run left it.
func (c *Content) IsArtefact(file string) bool {
	if _, listed := c.Snapshot.Files[file]; !listed {
		file = git.Crowd(file)
	}
	f := c.Snapshot.Files[file]
	return f.Untracked && c.artefacts.replaced(file, f.ID) != f.ID
}

// AfterRun reads the work tree again after tests ran on c, and takes what
// became of its untracked files for their artefacts.
func (c *Content) AfterRun(ctx context.Context) (*Content, error) {
	after, err := c.project.Content(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := after.Since(ctx, c.Snapshot)
	if err != nil {
		return nil, err
	}
	if len(changes) == 0 {
		return c, nil // whose fingerprints are known already
	}
	left := artefacts{}
	for _, change := range changes {
		if now := after.Snapshot.Files[change.Path]; now.Untracked && now.Base == "" && !isSource(change.Path) {
			left[change.Path] = []artefact{{change.To, after.artefacts.replaced(change.Path, change.From)}}
		}
	}
	if len(left) == 0 {
		return after, nil
	}
	// Without the record the artefacts count as changes, which is the safe side.
	_ = store.Update(c.project.TreePath("artefacts.json"), store.Cache, func(all *artefacts) {
		for file, versions := range *all {
			if len(*all) < keptPaths || after.Snapshot.Files[file].Untracked {
				versions = append(left[file], versions...)
				left[file] = versions[:min(len(versions), keptVersions)]
			}
		}
		*all = left
	})
	return c.project.Recall(after.Snapshot), nil
}

// isSource reports whether a file looks written rather than generated. Someone
// may have saved it while the tests ran, so it never passes for their artefact.
func isSource(file string) bool {
	sources := []string{".go", ".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx", ".vue", ".svelte", ".rs", ".rb", ".php",
		".java", ".kt", ".scala", ".cs", ".fs", ".c", ".h", ".cc", ".cpp", ".hpp", ".swift", ".ex", ".exs", ".sh", ".sql"}
	outputs := []string{"coverage", "htmlcov", "cover", "build", "_build", "dist", "out", "target", "obj", "bin", "node_modules",
		"reports", "test-results", "playwright-report", "tmp"}
	isOutput := func(dir string) bool {
		return slices.Contains(outputs, dir) || len(dir) > 1 && dir[0] == '.'
	}
	return slices.Contains(sources, path.Ext(file)) && !slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isOutput)
}

func (p *Project) artefacts() artefacts {
	all, _ := store.Cached[artefacts](p.TreePath("artefacts.json")) // Without it they count.
	return all
}

// countsAs returns the version under which a file counts: its own, the one that was there
// before the test run that left it, or none if git ignores it.
func (a artefacts) countsAs(path string, f snapshot.File) string {
	if f.Ignored {
		return ""
	}
	return a.replaced(path, string(f.Version))
}

// Artefacts returns a test for whether a path of the snapshot is untracked and just as a test
// run left it.
func (p *Project) Artefacts(snap *snapshot.Snapshot) (isArtefact func(path string) bool) {
	left, found := p.artefacts(), map[string]bool{}
	_ = snap.Uncommitted(func(c snapshot.Change) bool { // After an error the rest count as work.
		if c.To.Untracked && left.countsAs(c.Path, c.To) != string(c.To.Version) {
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
func (p *Project) AfterRun(ctx context.Context, before *snapshot.Snapshot) (*snapshot.Snapshot, error) {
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
	_ = store.Update(p.TreePath("artefacts.json"), store.Cache, func(all *artefacts) {
		if *all == nil {
			*all = artefacts{}
		}
		if len(*all) >= keptPaths {
			stillThere := p.Artefacts(before)
			maps.DeleteFunc(*all, func(path string, _ []artefact) bool { return !stillThere(path) })
		}
		for _, c := range left {
			latest := artefact{Left: string(c.To.Version), Was: all.countsAs(c.Path, c.From)}
			versions := append([]artefact{latest}, (*all)[c.Path]...)
			(*all)[c.Path] = versions[:min(len(versions), keptVersions)]
		}
	})
	return after, nil
}
