package parallel

import (
	"fmt"
	"slices"
	"strconv"

	"pawl/internal/glob"
	"pawl/internal/text"
)

func (s *state) lock(number string) (*Lock, error) {
	if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(s.Locks) {
		return s.Locks[n-1], nil
	}
	return nil, refuse("lock list", "There is no lock %q.", text.Clip(number, 40))
}

func (s *state) granted(id string) glob.Set {
	var paths glob.Set
	for _, l := range s.Locks {
		if l.Worker == id && l.Status == Granted {
			paths = append(paths, l.Path)
		}
	}
	return paths
}

// outdated lists the files granted to a worker that had changed on the plan's branch since
// its base.
func (s *state) outdated(id string) []string {
	var paths []string
	for _, l := range s.Locks {
		if l.Worker == id && l.Status == Granted {
			paths = append(paths, l.Changed...)
		}
	}
	return paths
}

func (s *state) hasLock(w *worker, status LockStatus) bool {
	return slices.ContainsFunc(s.Locks,
		func(l *Lock) bool { return l.Worker == w.ID && l.Status == status })
}

// answered reports whether a worker got a grant for this attempt, and has no request left pending.
func (s *state) answered(w *worker) bool {
	return !s.hasLock(w, Pending) && slices.ContainsFunc(s.Locks, func(l *Lock) bool {
		return l.Worker == w.ID && l.Status == Granted && l.Attempt == w.Attempts
	})
}

// settleLocks ends what a newly approved plan answers: the requests that asked
// for a replan, and the locks on paths that it no longer shares.
func (s *state) settleLocks() {
	for _, l := range s.Locks {
		w := s.worker(l.Worker)
		if l.Status == NeedsReplan || l.Status == Deferred && w.Status.closed() ||
			l.Status == Granted && !s.Plan.Shared.Covers(l.Path) {
			l.Status = Released
		}
	}
}

// reviveDeferred makes a deferred request pending again once the rest of its worker's wave
// is merged.
func (s *state) reviveDeferred() {
	for _, l := range s.Locks {
		if l.Status == Deferred && !s.worker(l.Worker).Status.closed() &&
			!s.waveGoesOnWithout(l.Worker) {
			l.Status, l.Decision, l.By = Pending, "", ""
		}
	}
}

// waveGoesOnWithout reports whether id's wave has another workstream that will
// be merged without waiting for a deferred lock itself.
func (s *state) waveGoesOnWithout(id string) bool {
	goesOn := func(other string) bool {
		w := s.worker(other)
		return other != id && (w == nil || !w.blocked() || !s.hasLock(w, Deferred))
	}
	return slices.ContainsFunc(s.Plan.waves(), func(wave []string) bool {
		return slices.Contains(wave, id) && slices.ContainsFunc(s.unmerged(wave), goesOn)
	})
}

// lockNotes says what a decided request means for its worker.
func (s *state) lockNotes(l *Lock) []string {
	var said string
	switch {
	case l.Status == Granted && len(l.Changed) > 0:
		said = fmt.Sprintf("%s changed on %s since the base of %s. "+
			"Before editing, %s should commit and merge %s into its branch.",
			text.List(l.Changed, 5), s.Branch, l.Worker, l.Worker, s.Branch)
	case l.Status == Deferred && s.worker(l.Worker).Status.closed():
		said = fmt.Sprintf("%s ended without this change. "+
			"Give it to a workstream in the next plan.", l.Worker)
	case l.Status == Deferred:
		said = fmt.Sprintf("Deferred to the next wave: %s goes on without it, and it is pending "+
			"again once the rest of this wave is merged.", l.Worker)
	case l.Status == NeedsReplan && l.Decision == CreateSharedWorkstream:
		said = fmt.Sprintf(`Replan: narrow "shared" to leave out %s, `+
			`give that to a new workstream, and make %s depend on it.`, l.Path, l.Worker)
	case l.Status == NeedsReplan:
		said = fmt.Sprintf("Replan the dependencies, so that %s comes after the workstream that "+
			"changes %s.", l.Worker, l.Path)
	default:
		return nil
	}
	return []string{said}
}
