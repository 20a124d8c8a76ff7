package parallel

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/journal"
	"pawl/internal/store"
)

// A run has one orchestrator: the session that last steered it. Its stop is held while the
// run has work for it, and it can wait for that work to come.

const (
	// unownedAge is how long a run that no known session steers holds every session.
	unownedAge = 24 * time.Hour
	// agentGrace is how long a worker agent gets to claim its workstream once it is
	// started, and to end once it has passed.
	agentGrace = 30 * time.Second
	// pollInterval is how often a waiting command reads the run's record.
	pollInterval = 250 * time.Millisecond
)

// Steer makes a session the run's orchestrator.
func (r *Run) Steer(session string) {
	if session != "" {
		_ = store.Cache(r.path("session.json"), session) // Without the file, any session is held.
	}
}

// Orchestrator returns the session that steers the run, or "" if none is known to.
func (r *Run) Orchestrator() string {
	session, _ := store.Cached[string](r.path("session.json"))
	return session
}

// Duties is what a run waits for its orchestrator to do.
type Duties struct {
	Steps []Step
	// Position changes whenever the run moves.
	Position string
	// Stale means that no session is known to steer the run, and nothing has moved for a day.
	Stale bool
}

// Duties returns what a session owes the run when it stops with no subagent running. It
// owes nothing if there is no run, if another session steers it, or in a worker's worktree.
func (r *Run) Duties(session string) (Duties, error) {
	s, err := r.read()
	if s == nil || s.readBy() != nil {
		return Duties{}, err
	}
	owner := r.Orchestrator()
	if owner != "" && owner != session {
		return Duties{}, nil
	}
	r.noticeLostWorktrees(s)
	a := s.agenda()
	for _, w := range s.Workers {
		if w.Status == Running && w.Subagent {
			a.duties = append(a.duties, step("worker complete "+w.ID+" environment-failure",
				"%s has reported no outcome. If its agent has returned, end that attempt.", w.ID))
		}
	}
	return Duties{
		Steps:    append(a.duties, a.starts...),
		Position: s.Updated.String(),
		Stale:    owner == "" && time.Since(s.Updated) > unownedAge,
	}, nil
}

// NoteLeft records that the orchestrator's turn ended with duties undone. Until the run
// moves again, it then needs the person.
func (r *Run) NoteLeft() {
	_ = store.Cache(r.path("left.json"), time.Now()) // The person is told at the stop too.
}

func (r *Run) wasLeft(s *state) bool {
	left, _ := store.Cached[time.Time](r.path("left.json"))
	return left.After(s.Updated)
}

// Wait returns the board once the orchestrator has something to do, or after timeout.
func (r *Run) Wait(ctx context.Context, timeout time.Duration) (*Board, error) {
	if err := r.asOrchestrator("wait for the other workers"); err != nil {
		return nil, err
	}
	began, waited := time.Now(), false
	s, err := r.poll(ctx, timeout, func(s *state) bool {
		a := s.agenda()
		switch {
		case len(a.duties) > 0:
			// A merge would take the worktree from under an agent that is writing its report.
			deciding := slices.ContainsFunc(s.Locks, s.awaitsDecision)
			return deciding || !r.agentIsEnding(s) || time.Since(s.Updated) > agentGrace
		case len(a.starts) > 0:
			// Agents that were started just before this command have yet to claim.
			return waited || !r.Delegates || time.Since(began) > agentGrace
		}
		waited = true
		return len(s.active()) == 0
	})
	if err != nil {
		return nil, err
	}
	return r.board(s), nil
}

// agentIsEnding reports whether a passed worker's agent is still there, which its host
// shows by keeping the worktree locked.
func (r *Run) agentIsEnding(s *state) bool {
	return slices.ContainsFunc(s.Workers, func(w *worker) bool {
		tree := r.worktreeOf(w)
		return w.Status == Passed && w.Subagent && tree != nil &&
			fspath.Exists(filepath.Join(tree.GitDir, "locked"))
	})
}

// poll returns the state once done accepts it, or as it is when the time is up.
func (r *Run) poll(ctx context.Context, timeout time.Duration, done func(*state) bool) (*state,
	error) {
	for deadline := time.Now().Add(timeout); ; {
		s, err := r.load()
		if err != nil || done(s) || time.Now().After(deadline) {
			return s, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// log adds an entry about a worker to the journal.
func (r *Run) log(kind, code, id, said string) {
	journal.Append(r.project, journal.Entry{
		Kind: kind, Gate: Gate, Code: code, Subject: id, Reason: said,
		Session: host.ShellSession(),
	})
}

// Gate is what the log calls parallel work.
const Gate = "parallel"
