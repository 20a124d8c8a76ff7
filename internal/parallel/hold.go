package parallel

import (
	"time"

	"pawl/internal/store"
)

// unownedAge is how long a run that no known session steers holds every session.
const unownedAge = 24 * time.Hour

// Steer makes a session the run's orchestrator, whose stop is held.
func (r *Run) Steer(session string) {
	if session != "" {
		_ = store.Cache(r.path("session.json"), session) // without it, any session is held
	}
}

// Duties is what workers wait for the orchestrator to do.
type Duties struct {
	Steps []Step
	// Stale means that no session is known to steer the run, and nothing has moved for a day.
	Stale bool
}

// Duties returns what a session owes the run: nothing if there is none, if
// another session steers it, or if this is a worker's worktree.
func (r *Run) Duties(session string) (Duties, error) {
	s, err := r.read()
	if s == nil || s.boundTo(r.tree) != nil {
		return Duties{}, err
	}
	owner, _ := store.Cached[string](r.path("session.json"))
	if owner != "" && owner != session {
		return Duties{}, nil
	}
	return Duties{Steps: s.duties(), Stale: owner == "" && time.Since(s.Updated) > unownedAge}, nil
}
