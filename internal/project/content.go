package project

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/store"
)

// gitPatience is how long git gets to say what a work tree holds.
const gitPatience = 10 * time.Second

// ErrNoGit means that the project is in no repository, or that git is missing or refuses it.
var ErrNoGit = errors.New("git cannot read this folder")

// Content is what the work tree holds at one moment, as far as it counts:
// without pawl's state, stopGate.ignore and the artefacts that test runs left.
type Content struct {
	Snapshot git.Snapshot

	project *Project
	ignore  glob.Set
	// base is the settings' folder, relative to the root.
	base         string
	artefacts    artefacts
	fingerprints map[string]string
}

// Content reads the work tree. It takes one git status, and one more git
// process each if files were edited or the index changed since the last reading.
func (p *Project) Content(ctx context.Context) (*Content, error) {
	if p.Tree == nil {
		return nil, ErrNoGit
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	cache := p.TreePath("snapshot.json")
	earlier := p.latest
	if earlier.Files == nil {
		earlier, _ = store.Cached[git.Snapshot](cache)
	}
	snapshot, err := p.Tree.Snapshot(ctx, earlier, p.hidden(ctx), isOwn)
	if err != nil {
		if ctx.Err() == nil {
			err = fmt.Errorf("%w: %w", ErrNoGit, err)
		}
		return nil, err
	}
	if snapshot.Equal(earlier) {
		snapshot = earlier // one copy in memory will do
	} else if len(snapshot.Files) > 0 {
		_ = store.Cache(cache, snapshot) // only saves hashing again
	}
	p.latest = snapshot
	return p.Recall(snapshot), nil
}

func (p *Project) hidden(ctx context.Context) git.Hidden {
	cache := p.TreePath("hidden.json")
	earlier, _ := store.Cached[git.Hidden](cache)
	now := p.Tree.Hidden(ctx, earlier)
	if now.Index != earlier.Index {
		_ = store.Cache(cache, now) // only saves listing again
	}
	return now
}

// Recall returns the content that an earlier snapshot recorded.
func (p *Project) Recall(snapshot git.Snapshot) *Content {
	settings, _ := p.Settings()
	c := &Content{Snapshot: snapshot, project: p, ignore: settings.StopGate.Ignore, fingerprints: map[string]string{}}
	c.base, _ = fspath.Within(p.Root(), p.SettingsDir())
	c.artefacts, _ = store.Cached[artefacts](p.TreePath("artefacts.json"))
	return c
}

// isOwn reports whether a path is in a folder that pawl or the host writes for itself.
func isOwn(file string) bool {
	if !strings.Contains(file, ".claude/") {
		return false
	}
	file = "/" + file
	return strings.Contains(file, "/"+StateFolder+"/") || strings.Contains(file, "/"+WorktreesFolder+"/")
}

// Covers reports whether patterns from the settings match a path that is relative to the root.
func (c *Content) Covers(patterns glob.Set, file string) bool {
	if c.base != "." {
		var inside bool
		if file, inside = strings.CutPrefix(file, c.base+"/"); !inside {
			return false
		}
	}
	return patterns.Match(file)
}

func (c *Content) ignores(file string) bool {
	return isOwn(file) || len(c.ignore) > 0 && c.Covers(c.ignore, file)
}

func (c *Content) lens(file, id string) string {
	if c.ignores(file) {
		return ""
	}
	return c.artefacts.replaced(file, id)
}

// Since lists what differs from an earlier snapshot.
func (c *Content) Since(ctx context.Context, old git.Snapshot) ([]git.Change, error) {
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	return c.project.Tree.Diff(ctx, old, c.Snapshot, c.lens)
}

// Samples lists one file from each folder that has any that count, relative to the root.
func (c *Content) Samples(ctx context.Context) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	err := c.project.Tree.Walk(ctx, c.Snapshot, func(file, id string) {
		if dir := path.Dir(file); !seen[dir] && c.lens(file, id) != "" {
			seen[dir], files = true, append(files, strings.Clone(file))
		}
	})
	return files, err
}

// Counted returns the paths, relative to the root, that are not among those that never count.
func (c *Content) Counted(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), c.ignores)
}
