package undo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/generated"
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
	// began is when the span did.
	began time.Time
	// now is what is at the path at present.
	now snapshot.File
	// unrecorded marks a file that the span's end does not hold, so To is not known.
	unrecorded bool
	// byOther means that another session said that it writes the file, during the span.
	byOther bool
	// onlyCopy marks a file that seems to have been moved from a place that cannot be put back.
	onlyCopy bool
}

// canPutBack reports whether there is a copy of what was there before the span.
func (c change) canPutBack() bool {
	return !c.From.Exists() && !c.From.Unknown || c.source.HasBytes(c.From)
}

func byPath(a, b change) int { return strings.Compare(a.Path, b.Path) }

// changes is what a span did, in the order of the paths.
type changes struct {
	files []change
	// start and end are nil for a span that consists of saves alone.
	start, end *snapshot.Snapshot
}

// changes compares the span's start with its end, and fills the gaps from its saves. It lists the
// changes that wanted picks, or all of them if that is nil.
func (s span) changes(
	ctx context.Context, p *project.Project, now *snapshot.Snapshot,
	wanted func(snapshot.Change) bool,
) (changes, error) {
	if wanted == nil {
		wanted = func(snapshot.Change) bool { return true }
	}
	all, err := s.compare(ctx, p, now, wanted)
	if err != nil {
		return changes{}, err
	}
	saved := s.savedFiles(p)
	all.files = slices.DeleteFunc(all.files, func(c change) bool { return c.savedWithin(saved) })
	for i, c := range all.files {
		kept, ok := saved[c.Path]
		if ok && !c.canPutBack() && (c.From.Unknown || c.From.Same(kept.From)) {
			all.files[i].From, all.files[i].source = kept.From, kept.source
		}
		delete(saved, c.Path)
	}
	for name, c := range saved {
		// A file that the span itself wrote before it was saved was not there at the start.
		older := c.From.Modified().Before(s.Began)
		if older && uncommitted(ctx, all.start, name).Unknown && wanted(c.Change) {
			all.files = append(all.files, c)
		}
	}
	slices.SortFunc(all.files, byPath)
	s.markRisks(p, all.files)
	return all, nil
}

// compare lists what the span's two snapshots show.
func (s span) compare(
	ctx context.Context, p *project.Project, now *snapshot.Snapshot,
	wanted func(snapshot.Change) bool,
) (changes, error) {
	if s.Start == "" || s.End == "" && !s.ongoing() || now == nil {
		return changes{}, nil
	}
	snapshots := p.Snapshots()
	start, startErr := snapshots.OpenRef(s.Start)
	end, endErr := now, error(nil)
	if !s.ongoing() && s.End != now.Ref() {
		end, endErr = snapshots.OpenRef(s.End)
	}
	if err := cmp.Or(startErr, endErr); err != nil {
		return changes{}, fmt.Errorf("cannot tell what was changed: %w", err)
	}
	if start.NoGit != end.NoGit {
		return changes{}, nil // The two leave out different files, which would look new or gone.
	}
	var files []change
	err := end.Compare(ctx, start, func(c snapshot.Change) bool {
		if (!c.From.Same(c.To) || vanished(p, c)) && !project.IsOwn(c.Path) && wanted(c) {
			files = append(files, change{Change: c, source: start, now: c.To})
		}
		return true
	})
	slices.SortFunc(files, byPath)
	if err == nil && end != now {
		err = now.Compare(ctx, end, func(since snapshot.Change) bool {
			if i, found := slices.BinarySearchFunc(files, change{Change: since}, byPath); found {
				files[i].now = since.To
			}
			return true
		})
	}
	for i, c := range files {
		if c.To.Unknown || c.now.Unknown {
			files[i].unrecorded, files[i].now = true, snapshots.Look(c.Path)
		}
	}
	return changes{files, start, end}, err
}

// markRisks marks the changes whose undoing could destroy something that is not the span's own.
func (s span) markRisks(p *project.Project, files []change) {
	if len(files) == 0 {
		return
	}
	byOthers := map[string]bool{}
	for _, w := range turn.Writes(p) {
		if w.Session != s.Session && s.includes(w.At) {
			byOthers[w.Path] = true
		}
	}
	isGone := func(c change) bool { return !c.To.Exists() && !c.canPutBack() }
	someGone := slices.ContainsFunc(files, isGone)
	for i, c := range files {
		files[i].byOther = byOthers[c.Path]
		// A move keeps a file's time, so one that is new here and older than the span was moved.
		files[i].onlyCopy = someGone && !c.From.Exists() && c.To.Size > 0 &&
			c.To.Modified().Before(s.Began.Add(-clockTick))
	}
}

// vanished reports whether something that a snapshot did not look into, and that no tool makes
// again, has gone altogether.
func vanished(p *project.Project, c snapshot.Change) bool {
	return c.From.Unknown && !c.To.Exists() && !c.To.Unknown && !madeByTools(c) &&
		!fspath.Exists(absolute(p, c.Path))
}

// madeByTools reports whether a file can be made again, so that losing it is no news.
func madeByTools(c snapshot.Change) bool {
	if filepath.IsAbs(c.Path) {
		return fspath.Holds(fspath.Resolve(os.TempDir()), c.Path)
	}
	name := path.Base(c.Path)
	if !c.From.Untracked && !c.From.Ignored || strings.HasPrefix(name, ".env") {
		return false
	}
	return generated.Holds(c.Path) || generated.IsFile(name)
}

// restoresAbove reports whether a file is to take the place of one of a path's folders.
func (plan *Plan) restoresAbove(name string) bool {
	for folder := path.Dir(name); folder != path.Dir(folder); folder = path.Dir(folder) {
		if plan.steps[folder].From.Exists() {
			return true
		}
	}
	return false
}

func absolute(p *project.Project, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Root(), name)
}

// savedWithin reports whether the change is to a folder whose files were saved one by one.
func (c change) savedWithin(saved map[string]change) bool {
	if strings.HasSuffix(c.Path, "/") {
		for name := range saved {
			if strings.HasPrefix(name, c.Path) {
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
		_ = source.Each(func(name string, f snapshot.File) { // It was read whole on opening.
			files[name] = change{
				Change: snapshot.Change{Path: name, From: f},
				source: source, now: snapshots.Look(name), unrecorded: true,
			}
		})
	}
	return files
}
