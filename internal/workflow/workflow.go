package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/project"
	"pawl/internal/store"
)

// Load reads the project's workflow. The error is [ErrNone] or an [*UnreadableError].
func Load(p *project.Project) (*State, error) { return folderOf(p).read(stateName) }

// Init starts a workflow for a session, which may be unknown. It returns the folder that the last
// workflow was moved to, if there was one. Only force replaces a workflow that is unfinished or
// unreadable.
func Init(
	ctx context.Context, p *project.Project, session string, b Brief, force bool,
) (s *State, archived string, err error) {
	now := time.Now()
	step, err := begin(newID(), b, now)
	if err != nil {
		return nil, "", err
	}
	f := folderOf(p)
	unlock, err := lock(ctx, p)
	if err != nil {
		return nil, "", err
	}
	defer unlock()

	switch old, err := f.read(stateName); {
	case force, errors.Is(err, ErrNone):
	case err != nil:
		return nil, "", err
	case old.Unfinished():
		return old, "", fmt.Errorf(
			"the workflow %s; finish it, abort it, or pass --force to archive it", old.Summary())
	}
	archived, err = archive(p, now.UTC().Format("2006-01-02-150405-")+step.ID[:8])
	if err != nil {
		return nil, "", fmt.Errorf("archiving the last workflow: %w", err)
	}
	step.own(p, session)
	if err := f.restart(step); err != nil {
		return nil, "", err
	}
	return step.State, archived, nil
}

// newID returns a version 4 UUID, which is what Asterweave names workflows with.
func newID() string {
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x",
		rand.Uint32(), rand.N(1<<16), rand.N(1<<12), 0x8000|rand.N(1<<14), rand.N(int64(1)<<48))
}

// Update applies one change for a session, which may be unknown, and returns the new state. If
// the change is refused, nothing is stored, and Update returns the stored state with the refusal.
func Update(
	ctx context.Context, p *project.Project, session string, change func(*Step) error,
) (*State, error) {
	s, unlock, err := open(ctx, p)
	if err != nil {
		return nil, err
	}
	defer unlock()
	step, owner := newStep(s, time.Now()), s.Pawl.Owner
	if err := change(step); err != nil {
		return s, err
	}
	step.own(p, session)
	if len(step.events) == 0 && s.Pawl.Owner == owner {
		return s, nil
	}
	if err := folderOf(p).commit(step); err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	return s, nil
}

// open reads the state under its lock, and creates nothing where there is no workflow.
func open(ctx context.Context, p *project.Project) (s *State, unlock func(), err error) {
	f := folderOf(p)
	if !fspath.Exists(f.path(stateName)) && !fspath.Exists(f.path(stagedName)) {
		return nil, nil, ErrNone
	}
	if unlock, err = lock(ctx, p); err != nil {
		return nil, nil, err
	}
	if s, err = f.read(stateName); err != nil {
		unlock()
		return nil, nil, err
	}
	return s, unlock, nil
}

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
