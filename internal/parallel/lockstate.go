package parallel

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"pawl/internal/glob"
	"pawl/internal/proc"
	"pawl/internal/text"
)

func (s *state) lock(number string) (*Lock, error) {
	if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(s.Locks) {
		return s.Locks[n-1], nil
	}
	return nil, refuse("lock list", "There is no lock %q.", text.Clip(number, 40))
}

func (s *state) addLock(w *worker, paths glob.Set, reason string) *Lock {
	l := &Lock{
		ID: len(s.Locks) + 1, Worker: w.ID, Path: paths[0], Paths: paths, Reason: reason,
		Status: Pending, Attempt: w.Attempts, Requested: time.Now().UTC(),
	}
	s.Locks = append(s.Locks, l)
	return l
}

// locksOf lists a worker's locks that have any of the statuses.
func (s *state) locksOf(id string, statuses ...LockStatus) (locks []*Lock) {
	for _, l := range s.Locks {
		if l.Worker == id && slices.Contains(statuses, l.Status) {
			locks = append(locks, l)
		}
	}
	return locks
}

func (s *state) hasLock(w *worker, statuses ...LockStatus) bool {
	return len(s.locksOf(w.ID, statuses...)) > 0
}

// pathsOf lists the paths of a worker's locks that have the status.
func (s *state) pathsOf(id string, status LockStatus) (paths glob.Set) {
	for _, l := range s.locksOf(id, status) {
		paths = append(paths, l.Paths...)
	}
	return paths
}

// outdated lists the files granted to a worker that had changed on the plan's branch since
// its base.
func (s *state) outdated(id string) (paths []string) {
	for _, l := range s.locksOf(id, Granted) {
		paths = append(paths, l.Changed...)
	}
	return paths
}

// shares reports whether the plan shares all of a lock's paths.
func (s *state) shares(l *Lock) bool { return coversAll(s.Plan.Shared, l.Paths) }

func coversAll(set, patterns glob.Set) bool {
	return !slices.ContainsFunc(patterns, func(pattern string) bool { return !set.Covers(pattern) })
}

// answered reports whether a worker was granted a request in this attempt, and has none
// left pending.
func (s *state) answered(w *worker) bool {
	fresh := func(l *Lock) bool { return !l.Planned && l.Attempt == w.Attempts }
	return !s.hasLock(w, Pending) && slices.ContainsFunc(s.locksOf(w.ID, Granted), fresh)
}

// holders knows which workstreams hold shared paths, or are promised them by a plan.
type holders struct {
	plan    *Plan
	order   *order
	layout  *layout
	regions map[string]glob.Region
}

func (s *state) holders() *holders {
	held := map[string]glob.Set{}
	for _, l := range s.Locks {
		if l.Status == Granted {
			held[l.Worker] = append(held[l.Worker], l.Paths...)
		}
	}
	for _, stream := range s.Plan.Workstreams {
		if s.worker(stream.ID) == nil {
			held[stream.ID] = stream.Locks
		}
	}
	if s.Proposed != nil {
		for _, stream := range s.Proposed.Workstreams {
			if !s.merged(stream.ID) {
				held[stream.ID] = slices.Concat(held[stream.ID], stream.Locks)
			}
		}
	}
	all := slices.Concat(slices.Collect(maps.Values(held))...)
	h := &holders{plan: s.Plan, layout: newLayout(s.reader.tree.Root, all)}
	h.order, _ = s.Plan.order(func(string) bool { return true }) // Reading the state checked it.
	h.regions = map[string]glob.Region{}
	for id, paths := range held {
		h.regions[id] = h.layout.region(paths)
	}
	return h
}

// of returns a workstream that stands in a request's way, and a path that both want. One
// that cannot start before the requester is merged stands in nobody's way.
func (h *holders) of(l *Lock) (id, example string) {
	wanted := h.layout.region(l.Paths)
	requester := h.plan.index(l.Worker)
	for _, id := range slices.Sorted(maps.Keys(h.regions)) {
		example, overlaps := wanted.Overlap(h.regions[id])
		if !overlaps || id == l.Worker {
			continue
		}
		if holder := h.plan.index(id); holder < 0 || !h.order.after[holder][requester] {
			return id, example
		}
	}
	return "", ""
}

// grantPlanned gives a started worker the locks that the plan promises it, unless it has
// them. It returns the new lock, or nil.
func (s *state) grantPlanned(w *worker) *Lock {
	paths := s.Plan.workstream(w.ID).Locks
	has := slices.ContainsFunc(s.locksOf(w.ID, Granted), func(l *Lock) bool { return l.Planned })
	if len(paths) == 0 || has {
		return nil
	}
	l := s.addLock(w, paths, "granted in the plan")
	l.Status, l.Planned = Granted, true
	l.Decision, l.Decided, l.By = ApproveExclusiveLock, l.Requested, s.ApprovedBy
	return l
}

// settleLocks ends what a newly approved plan answers: the requests that asked for a replan
// or that it grants, and the grants that it no longer makes or allows.
func (s *state) settleLocks() {
	for _, l := range s.Locks {
		stream := s.Plan.workstream(l.Worker)
		var ends bool
		switch {
		case stream == nil, l.Status == NeedsReplan, s.worker(l.Worker).Status.closed():
			ends = true
		case l.Planned:
			ends = !slices.Equal(l.Paths, stream.Locks)
		case l.Status == Granted:
			// What is left of the grant may be a file that the worker has changed.
			shared := slices.DeleteFunc(slices.Clone(l.Paths), func(path string) bool {
				return !s.Plan.Shared.Covers(path)
			})
			if ends = len(shared) == 0; !ends {
				l.Path, l.Paths = shared[0], shared
			}
		default:
			ends = coversAll(slices.Concat(stream.Write, stream.Locks), l.Paths)
		}
		if ends {
			l.Status = Released
		}
	}
}

// awaitsDecision picks the pending requests, and the deferred ones whose worker has stopped
// for them with nothing left to wait for.
func (s *state) awaitsDecision(l *Lock) bool {
	return l.Status == Pending ||
		l.Status == Deferred && s.worker(l.Worker).blocked() && !s.hasMergeToWaitFor(l)
}

// reviveDeferred makes a deferred request pending again once what it waited for is merged.
func (s *state) reviveDeferred() {
	for _, l := range s.Locks {
		if l.Status == Deferred && !s.worker(l.Worker).Status.closed() && !s.hasMergeToWaitFor(l) {
			l.Status, l.Decision, l.By, l.Behind = Pending, "", "", ""
		}
	}
}

// hasMergeToWaitFor reports whether a deferred request waits for a merge that will come:
// that of its paths' holder, or else of another workstream of its wave.
func (s *state) hasMergeToWaitFor(l *Lock) bool {
	if l.Behind != "" {
		return s.canGoOn(l.Behind)
	}
	other := func(id string) bool { return id != l.Worker && s.canGoOn(id) }
	return slices.ContainsFunc(s.Plan.waves(), func(wave []string) bool {
		return slices.Contains(wave, l.Worker) && slices.ContainsFunc(wave, other)
	})
}

// canGoOn reports whether a workstream has yet to be merged, and neither it nor one that it
// depends on has stopped for a deferred lock.
func (s *state) canGoOn(id string) bool {
	stuck := func(w *worker) bool { return w != nil && w.blocked() && s.hasLock(w, Deferred) }
	i := s.Plan.index(id)
	if i < 0 || s.merged(id) || stuck(s.worker(id)) {
		return false
	}
	order, _ := s.Plan.order(func(string) bool { return true }) // Reading the state checked it.
	for j, earlier := range order.after[i] {
		if earlier && stuck(s.worker(s.Plan.Workstreams[j].ID)) {
			return false
		}
	}
	return true
}

// lockNotes says what a decided request means for its worker.
func (s *state) lockNotes(l *Lock) []string {
	w, paths := s.worker(l.Worker), text.List(l.Paths, 5)
	until := "the rest of its wave is merged"
	if l.Behind != "" {
		until = l.Behind + " is merged"
	}
	var said string
	switch {
	case l.Status == Granted && len(l.Changed) > 0:
		said = fmt.Sprintf("%s changed on %s since the base of %s. Before editing, %[3]s should "+
			"commit and run: git merge %[4]s",
			text.List(l.Changed, 5), s.Branch, w.ID, proc.Quote(s.Branch))
	case l.Status == Deferred && w.Status.closed():
		said = fmt.Sprintf("%s ended without its change to %s. Give that to a workstream in the "+
			"next plan, or drop it with `%s`.", w.ID, paths,
			command(fmt.Sprint("lock release ", l.ID)))
	case l.Status == Deferred && s.awaitsDecision(l):
		said = w.ID + " has stopped for this lock and has no merge to wait for. " +
			"It needs another decision."
	case l.Status == Deferred && w.blocked():
		said = w.ID + " has stopped for this lock. The request is pending again once " + until + "."
	case l.Status == Deferred:
		said = w.ID + " may not write this yet. The request is pending again once " + until + "."
	case l.Status == NeedsReplan && s.readByWorker():
		said = "This is not granted. The orchestrator will change the plan."
	case l.Status == NeedsReplan && l.Decision == CreateSharedWorkstream:
		said = fmt.Sprintf(`Replan: narrow "shared" to leave out %s, give that to a new `+
			"workstream, and make %s depend on it.", paths, w.ID)
	case l.Status == NeedsReplan:
		said = fmt.Sprintf("Replan, so that %s may write %s, or comes after the workstream that "+
			"changes it.", w.ID, paths)
	default:
		return nil
	}
	return []string{said}
}
