package project

import (
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/snapshot"
)

const (
	// gitTimeout is how long taking or comparing snapshots may last.
	gitTimeout = 20 * time.Second
	// maxChanges is how many changed files are listed one by one.
	maxChanges = 5000
)

// Snapshots returns the store of this work tree's snapshots.
func (p *Project) Snapshots() *snapshot.Store {
	settings, _ := p.Settings()
	kept := snapshot.DefaultKept()
	kept.Off = !settings.Undo.Enabled
	return &snapshot.Store{
		Root: p.Root(), Tree: p.Tree, Dir: p.StorePath("snapshots"), Kept: kept, Skip: IsOwn,
	}
}

// Snapshot records what the work tree holds now. The error matches [git.ErrUnusable] where
// there is no git to ask.
func (p *Project) Snapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	return p.Snapshots().Take(ctx)
}

// AnySnapshot is [Project.Snapshot] that goes by the files' names, sizes and times where git is
// unusable. Such a snapshot has NoGit set. It can be stored and compared, but keeps no bytes.
func (p *Project) AnySnapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	snap, err := p.Snapshot(ctx)
	if errors.Is(err, git.ErrUnusable) {
		return p.Snapshots().TakeWithoutGit(ctx)
	}
	return snap, err
}

// Changes is what counts among the differences between two snapshots.
type Changes struct {
	// Files are in the order of their paths.
	Files []snapshot.Change
	// Truncated means that there are more changes than Files holds.
	Truncated bool
}

// Empty reports whether nothing that counts has changed.
func (c Changes) Empty() bool { return len(c.Files) == 0 }

// Paths returns the path of each change, relative to the root.
func (c Changes) Paths() []string {
	paths := make([]string, len(c.Files))
	for i, change := range c.Files {
		paths[i] = change.Path
	}
	return paths
}

// Changes lists what counts among the differences between two snapshots: not ignored files,
// pawl's own state, what stopGate.ignore names, or the artefacts that test runs left.
func (p *Project) Changes(ctx context.Context, from, to *snapshot.Snapshot) (Changes, error) {
	var changes Changes
	err := p.EachChange(ctx, from, to, func(change snapshot.Change) bool {
		if changes.Truncated = len(changes.Files) == maxChanges; !changes.Truncated {
			changes.Files = append(changes.Files, change)
		}
		return !changes.Truncated
	})
	return changes, err
}

// EachChange visits what [Project.Changes] lists, without its bound, until visit returns false.
func (p *Project) EachChange(
	ctx context.Context, from, to *snapshot.Snapshot, visit func(snapshot.Change) bool,
) error {
	if from.ID == to.ID {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	left := p.artefacts()
	return to.Diff(ctx, from, func(c snapshot.Change) bool {
		same := left.countsAs(c.Path, c.From) == left.countsAs(c.Path, c.To)
		return same || !p.Counts(c.Path) || visit(c)
	})
}

// Unchanged reports whether nothing that counts differs between the snapshot with the given id
// and now. Given patterns from the settings, it looks only at the paths that they cover. It
// reports false where it cannot tell.
func (p *Project) Unchanged(
	ctx context.Context, since snapshot.ID, now *snapshot.Snapshot, patterns ...string,
) bool {
	if now == nil {
		return false
	}
	if since == now.ID {
		return true
	}
	earlier, err := p.Snapshots().Open(since)
	if err != nil {
		return false
	}
	unchanged := true
	err = p.EachChange(ctx, earlier, now, func(c snapshot.Change) bool {
		unchanged = len(patterns) > 0 && !p.Covers(patterns, c.Path) && !holdsManyFiles(c)
		return unchanged
	})
	return unchanged && err == nil
}

// holdsManyFiles reports whether a change stands for files that it does not name, so that any
// pattern may cover one of them.
func holdsManyFiles(c snapshot.Change) bool {
	return strings.HasSuffix(c.Path, "/") || c.From.IsRepository() || c.To.IsRepository()
}

// Covers reports whether patterns from the settings match a path that is relative to the root.
func (p *Project) Covers(patterns glob.Set, file string) bool {
	if base, _ := fspath.Within(p.Root(), p.SettingsDir()); base != "." {
		var inside bool
		if file, inside = strings.CutPrefix(file, base+"/"); !inside {
			return false
		}
	}
	return patterns.Match(file)
}

// Counts reports whether a change to a path, relative to the root, can count at all.
func (p *Project) Counts(file string) bool {
	settings, _ := p.Settings()
	ignore := settings.StopGate.Ignore
	return !IsOwn(file) && (len(ignore) == 0 || !p.Covers(ignore, file))
}

// IsOwn reports whether a relative path is in a folder that pawl or the host writes for itself.
func IsOwn(file string) bool {
	file = "/" + file
	return strings.Contains(file, "/"+StateFolder+"/") ||
		strings.Contains(file, "/"+WorktreesFolder+"/")
}

// Samples lists one file from each folder that has any that count, relative to the root.
func (p *Project) Samples(ctx context.Context, snap *snapshot.Snapshot) ([]string, error) {
	var files []string
	seen, left := map[string]bool{}, p.artefacts()
	err := snap.Walk(ctx, func(file string, f snapshot.File) bool {
		if dir := path.Dir(file); !seen[dir] && left.countsAs(file, f) != "" && p.Counts(file) {
			seen[dir], files = true, append(files, file)
		}
		return true
	})
	return files, err
}
