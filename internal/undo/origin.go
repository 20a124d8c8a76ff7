package undo

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/turn"
)

// Origin says whose work would be gone if a file's uncommitted content were. Where several have
// worked on the file, it is the last of them in the order of these constants.
type Origin int

const (
	// Committed is a file that is as HEAD has it, or no file at all.
	Committed Origin = iota
	// ThisTurn is what the asking agent's open turn wrote.
	ThisTurn
	// EarlierTurn is what an earlier turn of the same session wrote.
	EarlierTurn
	// OtherAgent is what another session wrote, or another subagent during this turn.
	OtherAgent
	// Person is what was there at a prompt without any turn having written it. So is everything
	// that pawl cannot account for.
	Person
)

// Provenance answers whose work the files of one work tree are, for one agent.
type Provenance struct {
	project *project.Project
	history *history
	turn    *turnRecord
	// now is the work tree at the first question.
	now       *snapshot.Snapshot
	snapshots map[snapshot.Ref]*snapshot.Snapshot
	// writtenByOthers holds the paths that other agents have said they write during the turn.
	writtenByOthers func() map[string]bool
	// olderContent gives the path that each uncommitted content had at the turn's start.
	olderContent func() map[string]string
}

// Origins returns the provenance of p's files as seen by an agent of a session. The agent is ""
// for the conversation itself. It starts git once, at the first question.
func Origins(p *project.Project, session, agent string) *Provenance {
	h := load(p)
	return h.provenance(p, h.current(p, session, agent), agent)
}

func (h *history) provenance(p *project.Project, t *turnRecord, agent string) *Provenance {
	o := &Provenance{project: p, history: h, turn: t, snapshots: map[snapshot.Ref]*snapshot.Snapshot{}}
	o.writtenByOthers = sync.OnceValue(func() map[string]bool {
		return writtenDuring(p, span{Began: t.Began}, func(w turn.Write) bool {
			return w.Session != t.Session || w.Agent != agent
		})
	})
	o.olderContent = sync.OnceValue(func() map[string]string {
		paths := map[string]string{}
		_ = o.open(t.Start).Uncommitted(func(c snapshot.Change) bool { // It was read whole on opening.
			if c.To.Size > 0 {
				paths[c.To.Content()] = c.Path
			}
			return true
		})
		return paths
	})
	return o
}

// writtenDuring returns the paths of the chosen writes that agents announced during a span.
func writtenDuring(p *project.Project, s span, chosen func(turn.Write) bool) map[string]bool {
	paths := map[string]bool{}
	for _, w := range turn.Writes(p) {
		if w.At.After(s.Began) && (s.ongoing() || w.At.Before(s.Ended)) && chosen(w) {
			paths[w.Path] = true
		}
	}
	return paths
}

// open returns a snapshot, or nil if it is no longer stored.
func (o *Provenance) open(ref snapshot.Ref) *snapshot.Snapshot {
	snap, tried := o.snapshots[ref]
	if !tried {
		snap, _ = o.project.Snapshots().OpenRef(ref)
		o.snapshots[ref] = snap
	}
	return snap
}

// Of returns the origin of the file at a path, which is absolute or relative to the root. Older
// work stays so when it is moved. A file that no snapshot holds, such as one outside the work tree
// or in a large ignored folder, is judged by when it was last written.
func (o *Provenance) Of(ctx context.Context, path string) Origin {
	snapshots := o.project.Snapshots()
	path = snapshots.Name(path)
	if o.now == nil && !filepath.IsAbs(path) {
		o.now, _ = o.project.Snapshot(ctx) // Without it every file is judged by its time.
	}
	now := uncommitted(ctx, o.now, path)
	if !now.Exists() && !now.Unknown {
		return Committed
	}
	origin := ThisTurn
	if o.writtenByOthers()[path] {
		origin = OtherAgent
	}
	start := o.open(o.turn.Start)
	before := uncommitted(ctx, start, path)
	switch {
	case now.Unknown && !snapshots.Look(path).Exists():
		return Committed
	case start == nil:
		return Person
	case before.Exists():
		return max(origin, o.ofOlder(ctx, path, before))
	case before.Unknown || now.Unknown:
		// A file's clock can lag by a tick. That makes new work look old, which is the safe side.
		if snapshots.Look(path).Modified().Before(o.turn.Began) {
			return Person
		}
	default:
		if source, ok := o.olderContent()[now.Content()]; ok && !snapshots.Look(source).Exists() {
			return max(origin, o.ofOlder(ctx, source, uncommitted(ctx, start, source)))
		}
	}
	return origin
}

// uncommitted returns what a snapshot, which may be nil, holds at a path besides HEAD's version.
func uncommitted(ctx context.Context, snap *snapshot.Snapshot, path string) snapshot.File {
	if snap != nil && !filepath.IsAbs(path) {
		if file, err := snap.StatUncommitted(ctx, path); err == nil {
			return file
		}
	}
	return snapshot.File{Unknown: true}
}

// ofOlder follows a file that was uncommitted at the turn's start back through the earlier turns,
// until it finds the one before which there was no uncommitted file, or a change that no turn made.
func (o *Provenance) ofOlder(ctx context.Context, path string, file snapshot.File) Origin {
	origin := EarlierTurn
	for _, t := range slices.Backward(o.history.Turns) {
		if t == o.turn || t.Undone || t.ongoing() || t.Ended.After(o.turn.Began) {
			continue
		}
		if uncommitted(ctx, o.open(t.End), path).Version != file.Version {
			break
		}
		before := uncommitted(ctx, o.open(t.Start), path)
		if before.Version != file.Version && t.Session != o.turn.Session {
			origin = OtherAgent
		}
		if before.Unknown {
			break
		}
		if file = before; !file.Exists() {
			return origin
		}
	}
	return Person
}
