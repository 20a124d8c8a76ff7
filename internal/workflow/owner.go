package workflow

import (
	"time"

	"pawl/internal/project"
	"pawl/internal/store"
)

// ownerlessLife is how long a workflow with no known owner holds every session.
const ownerlessLife = 24 * time.Hour

// promptPatience is how long before init its command may have passed the hook.
const promptPatience = 10 * time.Minute

// owner is a session, and when it changed the workflow.
type owner struct {
	Session string `json:"session"`
	At      Stamp  `json:"at"`
}

// own leaves the owner as it is for a change from no known session, such as a person's terminal.
func (s *Step) own(session string) {
	if session != "" {
		s.Pawl.Owner = owner{session, s.at}
	}
}

// NoteCommand records that a session is about to change the workflow, for
// hosts that do not tell the command itself which session runs it.
func NoteCommand(p *project.Project, session string) error {
	return store.Cache(sightingPath(p), owner{session, stampOf(time.Now())})
}

func sightingPath(p *project.Project) string {
	return p.StorePath("workflow-owners", store.Name(p.Dir))
}

// Owner is the session that last changed the workflow, or "" if that is unknown.
func Owner(p *project.Project, s *State) string {
	seen, _ := store.Cached[owner](sightingPath(p)) // none, if it cannot be read
	if seen.At > s.Pawl.Owner.At && seen.At.Time().After(s.CreatedAt.Time().Add(-promptPatience)) {
		return seen.Session
	}
	return s.Pawl.Owner.Session
}

// Dormant reports whether the workflow has lain too long to hold a session that is not known to own it.
func (s *State) Dormant(now time.Time) bool { return now.Sub(s.UpdatedAt.Time()) > ownerlessLife }
