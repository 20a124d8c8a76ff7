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

// Origin says whose uncommitted work a file holds. Where several have worked on the file, it is
// the last of them in the order of these constants.
type Origin int

const (
	// ThisTurn means that the file held no uncommitted work when the turn began.
	ThisTurn Origin = iota
	// EarlierTurn is what an earlier turn of the same session wrote.
	EarlierTurn
	// OtherSession is what a turn of another session wrote.
	OtherSession
	// Person is what was there at a prompt without any turn having written it. So is everything
	// that pawl cannot account for.
	Person
)

// Provenance answers whose work the files of one work tree held when one turn began.
type Provenance struct {
	store     *snapshot.Store
	history   *history
	turn      *turnRecord
	snapshots map[snapshot.Ref]*snapshot.Snapshot
	writes    func() []turn.Write
}

// Origins returns the provenance of p's files for the open turn of an agent of a session. The
// agent is "" for the conversation itself.
func Origins(p *project.Project, session, agent string) *Provenance {
	h := load(p)
	return h.provenance(p, h.current(p, session, agent))
}

func (h *history) provenance(p *project.Project, t *turnRecord) *Provenance {
	return &Provenance{
		store: p.Snapshots(), history: h, turn: t, snapshots: map[snapshot.Ref]*snapshot.Snapshot{},
		writes: sync.OnceValue(func() []turn.Write { return turn.Writes(p) }),
	}
}

// open returns a snapshot, or nil if it is no longer stored.
func (o *Provenance) open(ref snapshot.Ref) *snapshot.Snapshot {
	snap, tried := o.snapshots[ref]
	if !tried {
		snap, _ = o.store.OpenRef(ref)
		o.snapshots[ref] = snap
	}
	return snap
}

// Of returns the origin of the file at a path, which is absolute or relative to the root. It
// follows the file back through the earlier turns, until it finds the one before which there was
// nothing uncommitted, or a change that no turn made.
func (o *Provenance) Of(ctx context.Context, path string) Origin {
	path = o.store.Name(path)
	file, origin := uncommitted(ctx, o.open(o.turn.Start), path), ThisTurn
	for _, t := range slices.Backward(o.history.Turns) {
		if t == o.turn || t.Undone || t.ongoing() || t.Ended.After(o.turn.Began) {
			continue
		}
		if !file.Exists() || uncommitted(ctx, o.open(t.End), path).Version != file.Version {
			break
		}
		before := uncommitted(ctx, o.open(t.Start), path)
		switch {
		case before.Version == file.Version:
		case !t.sawStop() && !o.announced(t, path):
			return Person
		case t.Session != o.turn.Session:
			origin = OtherSession
		}
		file, origin = before, max(origin, EarlierTurn)
	}
	if file.Exists() || file.Unknown {
		return Person
	}
	return origin
}

// announced reports whether one of a turn's tool calls said that it would write a path.
func (o *Provenance) announced(t *turnRecord, path string) bool {
	return slices.ContainsFunc(o.writes(), func(w turn.Write) bool {
		return w.Path == path && w.Session == t.Session && t.includes(w.At)
	})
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
