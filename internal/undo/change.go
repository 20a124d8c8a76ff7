package undo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/turn"
)

// clockTick is how far a file's time can lag behind the clock.
const clockTick = 20 * time.Millisecond

// change is what a span did to one file.
type change struct {
	snapshot.Change
	// source is the snapshot that has the bytes of From.
	source *snapshot.Snapshot
	// now is what is at the path at present.
	now snapshot.File
	// unrecorded marks a file that the span's end does not hold, so To is not known.
	unrecorded bool
	// byOther means that another session said that it writes the file, during the span.
	byOther bool
	// onlyCopy marks a file that seems to have been moved here from a place that cannot be put back.
	onlyCopy bool
}

// canPutBack reports whether there is a copy of what was there before the span.
func (c change) canPutBack() bool {
	return !c.From.Exists() && !c.From.Unknown || c.source.HasBytes(c.From)
}

// changes is all that a span did, in the order of the paths.
type changes struct {
	files []change
	// start and end are nil for a span that consists of saves alone.
	start, end *snapshot.Snapshot
}

// changes compares the span's start with its end, and fills the gaps from its saves.
func (s span) changes(ctx context.Context, p *project.Project, now *snapshot.Snapshot) (changes, error) {
	all, err := s.compare(ctx, p, now)
	if err != nil {
		return changes{}, err
	}
	saved := s.savedFiles(p)
	all.files = slices.DeleteFunc(all.files, func(c change) bool { return savedWithin(saved, c.Path) })
	for i, c := range all.files {
		if kept, ok := saved[c.Path]; ok && !c.canPutBack() && (c.From.Unknown || c.From.Same(kept.From)) {
			all.files[i].From, all.files[i].source = kept.From, kept.source
		}
		delete(saved, c.Path)
	}
	for _, path := range slices.Sorted(maps.Keys(saved)) {
		// A file that the span itself wrote before it was saved was not there at the start.
		c := saved[path]
		if uncommitted(ctx, all.start, path).Unknown && c.From.Modified().Before(s.Began) {
			all.files = append(all.files, c)
		}
	}
	byOthers := writtenDuring(p, s, func(w turn.Write) bool { return w.Session != s.Session })
	someGone := slices.ContainsFunc(all.files, func(c change) bool { return !c.To.Exists() && !c.canPutBack() })
	for i, c := range all.files {
		all.files[i].byOther = byOthers[c.Path]
		// A move keeps a file's time, so one that is new here and older than the span was moved.
		all.files[i].onlyCopy = someGone && !c.From.Exists() && c.To.Size > 0 &&
			c.To.Modified().Before(s.Began.Add(-clockTick))
	}
	return all, nil
}

func (s span) compare(ctx context.Context, p *project.Project, now *snapshot.Snapshot) (changes, error) {
	if s.Start == "" || s.End == "" && !s.ongoing() || now == nil {
		return changes{}, nil
	}
	start, startErr := p.Snapshots().OpenRef(s.Start)
	end, endErr := now, error(nil)
	if !s.ongoing() {
		end, endErr = p.Snapshots().OpenRef(s.End)
	}
	if err := cmp.Or(startErr, endErr); err != nil {
		return changes{}, fmt.Errorf("cannot tell what was changed: %w", err)
	}
	all := changes{start: start, end: end}
	err := end.Compare(ctx, start, func(c snapshot.Change) bool {
		if (!c.From.Same(c.To) || vanished(p, c) && !madeByTools(c)) && !project.IsOwn(c.Path) {
			all.files = append(all.files, change{Change: c, source: start, now: c.To})
		}
		return true
	})
	if err != nil {
		return changes{}, err
	}
	slices.SortFunc(all.files, func(a, b change) int { return strings.Compare(a.Path, b.Path) })
	err = now.Compare(ctx, end, func(since snapshot.Change) bool {
		i, found := slices.BinarySearchFunc(all.files, since.Path, func(c change, path string) int {
			return strings.Compare(c.Path, path)
		})
		if found {
			all.files[i].now = since.To
		}
		return true
	})
	for i, c := range all.files {
		if c.To.Unknown || c.now.Unknown {
			all.files[i].unrecorded, all.files[i].now = true, p.Snapshots().Look(c.Path)
		}
	}
	return all, err
}

// vanished reports whether something that a snapshot did not look into has gone altogether.
func vanished(p *project.Project, c snapshot.Change) bool {
	return c.From.Unknown && !c.To.Exists() && !c.To.Unknown && !fspath.Exists(absolute(p, c.Path))
}

// savedWithin reports whether a path is a folder whose files were saved one by one.
func savedWithin(saved map[string]change, folder string) bool {
	if strings.HasSuffix(folder, "/") {
		for path := range saved {
			if strings.HasPrefix(path, folder) {
				return true
			}
		}
	}
	return false
}

// savedFiles returns the earliest saved version of each path.
func (s span) savedFiles(p *project.Project) map[string]change {
	files, snapshots := map[string]change{}, p.Snapshots()
	for _, save := range slices.Backward(s.Saves) {
		source, err := snapshots.OpenRef(save.Files)
		if err != nil {
			continue // It has been dropped, and its files count as never saved.
		}
		_ = source.Each(func(path string, f snapshot.File) { // It was read whole on opening.
			files[path] = change{
				Change: snapshot.Change{Path: path, From: f},
				source: source, now: snapshots.Look(path), unrecorded: true,
			}
		})
	}
	return files
}
