package parallel

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/journal"
	"pawl/internal/text"
)

// Lock is a worker's request for shared paths, and what became of it.
type Lock struct {
	ID     int    `json:"id"`
	Worker string `json:"worker"`
	// Paths are decided together. Path is the first of them.
	Path   string     `json:"path"`
	Paths  glob.Set   `json:"paths"`
	Reason string     `json:"reason"`
	Status LockStatus `json:"status"`
	// Planned means that the plan granted the lock, with no request.
	Planned bool `json:"planned,omitzero"`
	// Attempt is the worker's attempt in which it asked, or was granted.
	Attempt   int       `json:"attempt"`
	Requested time.Time `json:"requested"`
	Decision  Decision  `json:"decision,omitzero"`
	Decided   time.Time `json:"decided,omitzero"`
	By        string    `json:"by,omitzero"`
	// Behind names the worker that held the paths when the request was deferred.
	Behind string `json:"behind,omitzero"`
	// Changed lists the granted files that changed on the plan's branch since the holder's base.
	Changed []string `json:"changed,omitempty"`
}

// LockStatus is where a request stands.
type LockStatus string

// A request is Pending until it is decided. Released is the end of every kind.
const (
	Pending     LockStatus = "pending"
	Granted     LockStatus = "granted"
	Deferred    LockStatus = "deferred"
	NeedsReplan LockStatus = "needs-replan"
	Released    LockStatus = "released"
)

// Decision is the orchestrator's answer to a request.
type Decision string

// Only the first decision grants.
const (
	ApproveExclusiveLock   Decision = "approve-exclusive-lock"
	CreateSharedWorkstream Decision = "create-shared-workstream"
	DeferUntilNextWave     Decision = "defer-until-next-wave"
	ReplanDependencies     Decision = "replan-dependencies"
)

// Decisions lists the orchestrator's answers.
func Decisions() []Decision {
	return []Decision{
		ApproveExclusiveLock, CreateSharedWorkstream, DeferUntilNextWave, ReplanDependencies,
	}
}

// LockReport is a lock after a command, and what follows.
type LockReport struct {
	Lock
	Notes []string `json:"notes"`
	Next  []Step   `json:"next,omitempty"`
}

// Request asks, as the worker whose worktree this is, for paths or patterns.
// They are relative to the worktree's root, or else to dir.
func (r *Run) Request(dir string, patterns []string, reason string) (*LockReport, error) {
	var l *Lock
	var notes []string
	s, err := r.update(func(s *state) error {
		w, err := s.requester()
		if err != nil {
			return err
		}
		var paths, owned glob.Set
		for _, pattern := range patterns {
			pattern = r.fromRoot(s, dir, pattern)
			if err := checkPatterns(glob.Set{pattern}); err != nil {
				return refuse(`lock request --path PATH --reason "..."`,
					"The request was refused: %v.", err)
			}
			if s.Plan.workstream(w.ID).Write.Covers(pattern) {
				owned = append(owned, pattern)
			} else if !slices.Contains(paths, pattern) {
				paths = append(paths, pattern)
			}
		}
		if len(owned) > 0 {
			notes = []string{w.ID + " owns " + text.List(owned, 5) + " already, and needs no lock."}
		}
		if len(paths) == 0 {
			return refuse("plan status", "%s", strings.Join(notes, ""))
		}
		l = s.addLock(w, paths, note(reason))
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !s.shares(l) {
		notes = append(notes, "This is not all shared code, so it cannot be granted as it is. "+
			"The orchestrator can replan.")
	}
	return &LockReport{Lock: *l, Notes: notes, Next: s.steps()}, nil
}

// requester returns the worker whose worktree the command runs in.
func (s *state) requester() (*worker, error) {
	if w := s.readBy(); w != nil && !w.Status.closed() {
		return w, nil
	}
	return nil, refuse("plan status", "Only a worker asks or waits for a lock, from its own "+
		"worktree, and none is at work in this one.")
}

// AwaitDecision waits, as the worker whose worktree this is, until none of its requests is
// pending or the time is up. The worker stays running meanwhile.
func (r *Run) AwaitDecision(ctx context.Context, timeout time.Duration) (*LockList, error) {
	s, err := r.poll(ctx, timeout, func(s *state) bool {
		return s.readBy() == nil || !s.hasLock(s.readBy(), Pending)
	})
	if err != nil {
		return nil, err
	}
	w, err := s.requester()
	if err != nil {
		return nil, err
	}
	return s.lockList(s.locksOf(w.ID, Pending, Granted, Deferred, NeedsReplan)), nil
}

// fromRoot spells a requested path from the worktree's root. One outside it keeps a "..",
// and is refused.
func (r *Run) fromRoot(s *state, dir, pattern string) string {
	if pattern = strings.TrimSpace(strings.ReplaceAll(pattern, `\`, "/")); pattern == "" {
		return ""
	}
	if filepath.IsAbs(pattern) {
		rel, _ := filepath.Rel(r.tree.Root, fspath.Resolve(pattern))
		return filepath.ToSlash(rel)
	}
	below, _ := fspath.Within(r.tree.Root, fspath.Resolve(dir))
	fromDir := path.Join(below, pattern)
	if !s.Plan.Shared.Covers(pattern) && s.Plan.Shared.Covers(fromDir) {
		return fromDir
	}
	return path.Clean(pattern)
}

// Decide answers a pending or deferred request. A refused decision leaves it as it was.
func (r *Run) Decide(
	ctx context.Context, number string, decision Decision, by string,
) (*LockReport, error) {
	if err := r.asOrchestrator("decide a lock request"); err != nil {
		return nil, err
	}
	var l *Lock
	s, err := r.update(func(s *state) (err error) {
		if l, err = s.lock(number); err != nil {
			return err
		}
		if l.Status != Pending && l.Status != Deferred || s.worker(l.Worker).Status.closed() {
			return refuse("lock list",
				"Lock %d is %s, and only an open request is decided.", l.ID, l.Status)
		}
		l.Decision, l.Decided, l.By = decision, time.Now().UTC(), note(by)
		switch decision {
		case ApproveExclusiveLock:
			return r.grant(ctx, s, l)
		case DeferUntilNextWave:
			l.Status = Deferred
			l.Behind, _ = s.holders().of(l)
		default:
			l.Status = NeedsReplan
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.logDecision(l)
	return &LockReport{Lock: *l, Notes: s.lockNotes(l), Next: s.steps()}, nil
}

func (r *Run) logDecision(l *Lock) {
	kind := journal.Transition
	if l.Status == Granted {
		kind = journal.Grant
	}
	said := fmt.Sprintf("Lock %d on %s for %s: %s, by %s",
		l.ID, strings.Join(l.Paths, ", "), l.Worker, l.Status, l.By)
	r.log(kind, string(l.Decision), l.Worker, withSummary(said, l.Reason))
}

func (r *Run) grant(ctx context.Context, s *state, l *Lock) error {
	if !s.shares(l) {
		return refuse(decideArgs(l, ReplanDependencies), "Only shared paths are granted, and "+
			"the plan does not share all of %s.", text.List(l.Paths, 5))
	}
	holders := s.holders()
	if holder, example := holders.of(l); holder != "" {
		instead := s.decideStep(l, holders)
		instead.Why = fmt.Sprintf("%s holds %s until it is merged. Request %d is still open.",
			holder, example, l.ID)
		return instead.refusal()
	}
	w := s.worker(l.Worker)
	// This only informs, so a branch that is gone does not stop the grant.
	since, _ := r.tree.Differing(ctx, git.BranchRef(w.Branch)+"..."+git.BranchRef(s.Branch))
	l.Status, l.Attempt, l.Changed = Granted, w.Attempts, matching(l.Paths, since)
	w.Released = w.Released || w.Status == SharedCodeRequired && s.answered(w)
	return nil
}

func matching(patterns glob.Set, paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !patterns.Match(path) })
}

// Release withdraws a request, or ends a grant whose paths the holder has left unchanged.
func (r *Run) Release(ctx context.Context, number string) (*LockReport, error) {
	var l *Lock
	s, err := r.update(func(s *state) (err error) {
		if l, err = s.lock(number); err != nil {
			return err
		}
		if err := r.asWorker(l.Worker); err != nil {
			return err
		}
		if l.Status == Released {
			return refuse("lock list", "Lock %d is released already.", l.ID)
		}
		if l.Status == Granted {
			if err := r.checkUnused(ctx, s, l); err != nil {
				return err
			}
		}
		l.Status = Released
		if w := s.worker(l.Worker); w.Status == SharedCodeRequired {
			w.Released = w.Released || !s.hasLock(w, Pending, Deferred, NeedsReplan)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &LockReport{Lock: *l, Next: s.steps()}, nil
}

func (r *Run) checkUnused(ctx context.Context, s *state, l *Lock) error {
	w := s.worker(l.Worker)
	// A branch that is gone changes nothing.
	changed, _ := r.tree.Differing(ctx, git.BranchRef(s.Branch)+"..."+git.BranchRef(w.Branch))
	if r.worktreeOf(w) != nil {
		audit, err := r.audit(ctx, s, w)
		if err != nil {
			return err
		}
		changed = union(changed, audit.Changed)
	}
	if changed = matching(l.Paths, changed); len(changed) > 0 {
		return refuse("plan status", "%s has changed %s, so it keeps lock %d until it is merged "+
			"or given up.", w.ID, text.List(changed, 5), l.ID)
	}
	return nil
}

// LockList is some of a run's locks, oldest first. Its JSON is a plain list of them.
type LockList struct {
	Locks []LockReport
	Next  []Step
}

// MarshalJSONTo leaves the next steps out.
func (l *LockList) MarshalJSONTo(out *jsontext.Encoder) error {
	return json.MarshalEncode(out, l.Locks)
}

// Locks lists the run's requests and grants.
func (r *Run) Locks() (*LockList, error) {
	s, err := r.read()
	if s == nil {
		return &LockList{Next: []Step{step("plan set FILE", "There is no plan.")}}, err
	}
	r.noticeLostWorktrees(s)
	return s.lockList(s.Locks), nil
}

func (s *state) lockList(locks []*Lock) *LockList {
	list := &LockList{Next: s.steps()}
	for _, l := range locks {
		list.Locks = append(list.Locks, LockReport{Lock: *l, Notes: s.lockNotes(l)})
	}
	return list
}
