package workflow

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/project"
	"pawl/internal/store"
)

// A workflow belongs to the session that last changed it, and the workflow gate holds only that
// session. Some hosts tell a shell command which session runs it. On the others, the hook notes
// who is about to run a workflow command, and the command reads that note.
const (
	// noteLife is how long before a change the hook may have seen its command.
	noteLife = 10 * time.Minute
	// keptNotes bounds the notes in the store, where each worktree has one.
	keptNotes = 100
	// ownerlessLife is how long a workflow with no known owner holds every session.
	ownerlessLife = 24 * time.Hour
)

// commandNote names the last session that the hook saw send a command that changes the workflow.
// The command may yet be refused, so the note alone takes a workflow from nobody.
type commandNote struct {
	Session string    `json:"session"`
	At      time.Time `json:"at"`
}

func notePath(p *project.Project) string {
	return p.StorePath("workflow-owners", store.Name(p.StateDir()))
}

// NoteCommand records that a session is about to change the workflow.
func NoteCommand(p *project.Project, session string) error {
	store.Prune(filepath.Dir(notePath(p)), keptNotes, ownerlessLife)
	return store.Cache(notePath(p), commandNote{session, time.Now()})
}

// notedAfter returns the session that was noted after t, or "".
func notedAfter(p *project.Project, t time.Time) string {
	if note, _ := store.Cached[commandNote](notePath(p)); note.At.After(t) {
		return note.Session
	}
	return ""
}

// own gives the workflow to the session that makes the step: the one named, or else the one just
// noted. A change from a person's terminal has neither, and keeps the owner.
func (s *Step) own(p *project.Project, session string) {
	if session != "" {
		s.Pawl.Owner = session
		_ = os.Remove(notePath(p)) // Any note is now out of date.
		return
	}
	s.Pawl.Owner = cmp.Or(notedAfter(p, time.Now().Add(-noteLife)), s.Pawl.Owner)
}

// Owner returns the session that last changed the workflow. If that is unknown, it returns one
// that has since sent a command to change it, or else "".
func Owner(p *project.Project, s *State) string {
	if s.Pawl.Owner != "" {
		return s.Pawl.Owner
	}
	return notedAfter(p, s.UpdatedAt.Time())
}

// Dormant reports whether the workflow has lain too long to hold a session that may not own it.
func (s *State) Dormant(now time.Time) bool { return now.Sub(s.UpdatedAt.Time()) > ownerlessLife }

// HandOver gives the workflow to the session that takes over from its owner.
func HandOver(ctx context.Context, p *project.Project, session string) error {
	_, err := Update(ctx, p, session, func(*Step) error { return nil })
	return err
}
