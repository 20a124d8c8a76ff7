package workflow

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/project"
	"pawl/internal/store"
)

// ownerlessLife is how long a workflow with no known owner holds every session.
const ownerlessLife = 24 * time.Hour

// sightingLife is how long before a change its command may have passed the hook.
const sightingLife = 10 * time.Minute

// keptSightings bounds the store, where each worktree has one.
const keptSightings = 100

// sighting is the last session that the hook saw send a changing command, which may yet be refused.
type sighting struct {
	Session string    `json:"session"`
	At      time.Time `json:"at"`
}

func sightingPath(p *project.Project) string {
	return p.StorePath("workflow-owners", store.Name(p.StateDir()))
}

// NoteCommand records that a session is about to change the workflow, for
// hosts that do not tell the command itself which session runs it.
func NoteCommand(p *project.Project, session string) error {
	store.Prune(filepath.Dir(sightingPath(p)), keptSightings, ownerlessLife)
	return store.Cache(sightingPath(p), sighting{session, time.Now()})
}

// sightedAfter is "" if no session was, or if the record cannot be read.
func sightedAfter(p *project.Project, t time.Time) string {
	if seen, _ := store.Cached[sighting](sightingPath(p)); seen.At.After(t) {
		return seen.Session
	}
	return ""
}

// own gives the workflow to the session that makes the step: the one named, or
// else the one just sighted. A change from a person's terminal keeps the owner.
func (s *Step) own(p *project.Project, session string) {
	if session != "" {
		s.Pawl.Owner = session
		_ = os.Remove(sightingPath(p)) // any that there is has been overtaken
		return
	}
	s.Pawl.Owner = cmp.Or(sightedAfter(p, time.Now().Add(-sightingLife)), s.Pawl.Owner)
}

// Owner is the session that last changed the workflow. Where that is unknown it
// is one that has since set about changing it, or else "".
func Owner(p *project.Project, s *State) string {
	if s.Pawl.Owner != "" {
		return s.Pawl.Owner
	}
	return sightedAfter(p, s.UpdatedAt.Time())
}

// Dormant reports whether the workflow has lain too long to hold a session that is not known to own it.
func (s *State) Dormant(now time.Time) bool { return now.Sub(s.UpdatedAt.Time()) > ownerlessLife }
