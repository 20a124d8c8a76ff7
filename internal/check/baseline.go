package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/shortcut"
)

// The search for shortcuts reads at most this many files, and this much of each.
const (
	maxWatched     = 1000
	maxWatchedSize = 1 << 20
)

// Baseline is the point that a turn's changes count from.
type Baseline struct {
	At       time.Time    `json:"at"`
	Snapshot git.Snapshot `json:"snapshot"`
	// Reflog is how long HEAD's reflog was.
	Reflog int64 `json:"reflog"`
	// Watched sums up the uncommitted test files, whose content git does not keep.
	Watched map[string]shortcut.Summary `json:"watched,omitempty"`
}

// Mark returns the content as a baseline. It reuses what it can of an earlier one, which may be nil.
func Mark(p *project.Project, content *project.Content, earlier *Baseline) *Baseline {
	b := &Baseline{At: time.Now(), Snapshot: content.Snapshot, Reflog: p.Tree.ReflogSize(), Watched: map[string]shortcut.Summary{}}
	if earlier == nil {
		earlier = &Baseline{}
	}
	for path, file := range content.Snapshot.Files {
		if summary, ok := earlier.Watched[path]; ok && earlier.Snapshot.Files[path].ID == file.ID {
			b.Watched[path] = summary
		} else if file.ID != "" && len(b.Watched) < maxWatched && shortcut.Watched(path) {
			b.Watched[path] = summarize(p, path)
		}
	}
	return b
}

// Assume returns a baseline for a work tree that has none: a clean checkout of
// the commit that it was at when the turn began or, without that time, is at now.
func Assume(ctx context.Context, p *project.Project, content *project.Content, began time.Time) *Baseline {
	b := &Baseline{At: time.Now(), Snapshot: git.Snapshot{Head: content.Snapshot.Head}, Reflog: p.Tree.ReflogSize()}
	if !began.IsZero() {
		// The reflog counts whole seconds, and gives its first entry for any earlier time.
		if head, err := p.Tree.Run(ctx, "rev-parse", "-q", "--verify", "HEAD@{@"+strconv.FormatInt(began.Unix()-1, 10)+"}"); err == nil {
			b.Snapshot.Head = head
		}
	}
	return b
}

// Changes lists what the turn changed. Looking at an older commit is no change.
func (b *Baseline) Changes(ctx context.Context, p *project.Project, content *project.Content) ([]git.Change, error) {
	changes, err := content.Since(ctx, b.Snapshot)
	if head := content.Snapshot.Head; len(changes) > 0 && head != b.Snapshot.Head {
		edited := slices.ContainsFunc(changes, func(c git.Change) bool {
			_, uncommitted := content.Snapshot.Files[c.Path]
			return uncommitted
		})
		if !edited && p.Tree.OnlyCheckedOut(ctx, head, b.Reflog, b.At) {
			return nil, nil
		}
	}
	return changes, err
}

func summarize(p *project.Project, path string) shortcut.Summary {
	var content []byte
	if info, err := os.Lstat(filepath.Join(p.Root(), path)); err == nil && info.Mode().IsRegular() && info.Size() <= maxWatchedSize {
		content, _ = os.ReadFile(filepath.Join(p.Root(), path))
	}
	return shortcut.Summarize(path, content)
}
