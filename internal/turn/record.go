package turn

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/store"
)

// Record is a turn's state as the store keeps it, held under a lock until [Record.Close].
type Record struct {
	State
	// Found means that the state was read from the store.
	Found bool
	// Unwritable is why the store cannot keep the state, and Damaged why it could not be read.
	Unwritable, Damaged error

	session, path string
	unlock        func()
}

// stored is the form of a record on disk.
type stored struct {
	State   `json:",inline"`
	Session string `json:"session,omitzero"`

	// Format version 1 kept the start in these fields, with the snapshot packed into the record.
	V1Root  string `json:"root,omitzero"`
	V1Start struct {
		At       time.Time `json:"at"`
		Snapshot string    `json:"snapshot"`
		Reflog   int64     `json:"reflog"`
	} `json:"start,omitzero"`
}

// recordPath names the record of a conversation or, if agent is not empty, of one of its subagents.
func recordPath(p *project.Project, session, agent string) string {
	if agent != "" {
		agent = "agent " + agent
	}
	// Format version 1 kept a record in each repository that the agent went into.
	if path := p.SessionPath(session, "turn", agent); p.Origin() == p || fspath.Exists(path) {
		return path
	}
	return p.Origin().SessionPath(session, "turn", agent)
}

// Lock returns a turn's record, which no other hook changes until it is closed. It waits for at
// most the timeout. Where the store cannot be used, the record is empty and says why.
func Lock(
	ctx context.Context, p *project.Project, session, agent string, timeout time.Duration,
) *Record {
	r := &Record{session: session, path: recordPath(p, session, agent), unlock: func() {}}
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	unlock, err := store.Lock(waiting, r.path+".lock")
	if err != nil {
		r.Unwritable = err
		return r
	}
	r.unlock = unlock
	r.State, err = load(ctx, p, r.path)
	r.Found = err == nil
	if _, newer := errors.AsType[*store.NewerError](err); newer {
		r.Unwritable = err
	} else if !errors.Is(err, fs.ErrNotExist) {
		r.Damaged = err
	}
	return r
}

func load(ctx context.Context, p *project.Project, path string) (State, error) {
	s, err := store.Cached[stored](path)
	if s.V1Root != "" {
		s.Start = Point{Root: s.V1Root, At: s.V1Start.At, Reflog: s.V1Start.Reflog}
	}
	if s.V1Start.Snapshot != "" && s.V1Root == p.Root() {
		if start, err := p.Snapshots().ImportV1(ctx, s.V1Start.Snapshot); err == nil {
			s.Start.Snapshot = start.Ref()
		}
	}
	return s.State, err
}

// Apply moves the state on. [Record.Save] keeps the result.
func (r *Record) Apply(e Event) { r.State = r.State.Apply(e) }

// Save stores the state, or sets Unwritable.
func (r *Record) Save() {
	if r.Unwritable == nil {
		r.Unwritable = store.Cache(r.path, stored{State: r.State, Session: r.session})
	}
}

// Close lets other hooks at the record again.
func (r *Record) Close() { r.unlock() }

// Peek returns a turn's state without its lock, and whether there is one.
func Peek(ctx context.Context, p *project.Project, session, agent string) (State, bool) {
	s, err := load(ctx, p, recordPath(p, session, agent))
	return s, err == nil
}

// Start returns p's work tree as an agent's open turn found it: at the person's latest prompt or,
// in another work tree than the prompt's, before the turn first acted there. A subagent without a
// worktree of its own shares the conversation's turn.
func Start(
	p *project.Project, session, agent string,
) (start *snapshot.Snapshot, at time.Time, ok bool) {
	s, found := Peek(context.Background(), p, session, agent)
	if !found && agent != "" {
		s, _ = Peek(context.Background(), p, session, "")
	}
	points := []Point{s.Request.Point, s.Start}
	for _, v := range Visits(p, session) {
		points = append(points, v.Start)
	}
	for _, point := range points {
		if s.Phase == Open && point.Root == p.Root() && point.Snapshot != "" && !point.Assumed {
			start, err := p.Snapshots().OpenRef(point.Snapshot)
			return start, point.At, err == nil
		}
	}
	return nil, time.Time{}, false
}

// Other is the turn of another conversation.
type Other struct {
	State
	Session string
}

// HostIsRunning reports whether the other conversation's client is known to be still there.
func (o Other) HostIsRunning() bool {
	pid, err := strconv.Atoi(o.Process)
	return err == nil && proc.Alive(pid)
}

// OpenElsewhere returns the turns that other conversations have open in p's work tree, the one
// with the latest prompt first.
func OpenElsewhere(p *project.Project, session string) (others []Other) {
	own := recordPath(p, session, "")
	for _, path := range siblings(filepath.Dir(filepath.Dir(own)), "*", filepath.Base(own)) {
		s, err := store.Cached[stored](path)
		if err == nil && path != own && s.Phase == Open && s.Start.Root == p.Root() {
			others = append(others, Other{s.State, s.Session})
		}
	}
	slices.SortFunc(others, func(a, b Other) int {
		return b.Request.Point.At.Compare(a.Request.Point.At)
	})
	return others
}

func settled(start Point) string { return "settled " + start.At.UTC().String() }

// Settle marks a session's open turn as dealt with by another, and reports whether this was the
// first to do so. Its record stays open, since the session may be at work after all.
func Settle(p *project.Project, session string, start Point) bool {
	return p.Origin().Once(session, settled(start))
}

// IsSettled reports whether another session has dealt with a session's open turn.
func IsSettled(p *project.Project, session string, start Point) bool {
	return p.Origin().Already(session, settled(start))
}
