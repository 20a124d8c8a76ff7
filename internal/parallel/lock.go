package parallel

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/text"
)

// Lock is a worker's request for shared paths, and what became of it.
type Lock struct {
	ID     int        `json:"id"`
	Worker string     `json:"worker"`
	Path   string     `json:"path"`
	Reason string     `json:"reason"`
	Status LockStatus `json:"status"`
	// Attempt is the worker's attempt in which it asked, or was granted.
	Attempt   int       `json:"attempt"`
	Requested time.Time `json:"requested"`
	Decision  Decision  `json:"decision,omitzero"`
	By        string    `json:"by,omitzero"`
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
	return []Decision{ApproveExclusiveLock, CreateSharedWorkstream, DeferUntilNextWave,
		ReplanDependencies}
}

// LockReport is a lock after a command, and what follows.
type LockReport struct {
	Lock
	Notes []string `json:"notes"`
	Next  []Step   `json:"next,omitempty"`
}

// Request asks, as the worker whose worktree this is, for a path or pattern.
// That is relative to the worktree's root, or else to dir.
func (r *Run) Request(dir, pattern, reason string) (*LockReport, error) {
	id, err := r.caller()
	if err != nil {
		return nil, err
	}
	report := &LockReport{Next: []Step{{"The orchestrator decides. " +
		"Go on with your other tasks, and look again later.", command("lock list")}}}
	_, err = r.update(func(s *state) error {
		w := s.worker(id)
		if w == nil || w.Status.closed() {
			return refuse("plan status", "Only a worker asks for a lock, from its own worktree, "+
				"and none is at work in this one.")
		}
		pattern = r.fromRoot(s, dir, pattern)
		if err := checkPatterns(glob.Set{pattern}); err != nil {
			return refuse(`lock request --path PATH --reason "..."`, "The request was refused: %v.",
				err)
		}
		if s.Plan.workstream(id).Write.Covers(pattern) {
			return refuse("plan status", "%s owns %s already, and needs no lock.", id, pattern)
		}
		if !s.Plan.Shared.Covers(pattern) {
			report.Notes = append(report.Notes, "This is not all shared code, so it cannot be "+
				"granted as it is. The orchestrator can replan.")
		}
		report.Lock = Lock{
			ID: len(s.Locks) + 1, Worker: id, Path: pattern, Reason: note(reason),
			Status: Pending, Attempt: w.Attempts, Requested: time.Now().UTC(),
		}
		s.Locks = append(s.Locks, &report.Lock)
		return nil
	})
	return report, err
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
	if fromDir := path.Join(below, pattern); !s.Plan.Shared.Covers(pattern) &&
		s.Plan.Shared.Covers(fromDir) {
		return fromDir
	}
	return path.Clean(pattern)
}

// Decide answers a pending request. A refused decision leaves it pending.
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
		if l.Status != Pending {
			return refuse("lock list", "Lock %d is %s, and only a pending request is decided.",
				l.ID, l.Status)
		}
		l.Decision, l.By = decision, note(by)
		switch decision {
		case ApproveExclusiveLock:
			return r.grant(ctx, s, l)
		case DeferUntilNextWave:
			l.Status = Deferred
		default:
			l.Status = NeedsReplan
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &LockReport{Lock: *l, Notes: s.lockNotes(l), Next: s.steps()}, nil
}

func (r *Run) grant(ctx context.Context, s *state, l *Lock) error {
	decide := "lock decide " + strconv.Itoa(l.ID) + " --by WHO --decision "
	if !s.Plan.Shared.Covers(l.Path) {
		return refuse(decide+string(ReplanDependencies),
			"Only shared paths are granted, and the plan does not share all of %s.", l.Path)
	}
	held := slices.DeleteFunc(slices.Clone(s.Locks),
		func(other *Lock) bool { return other.Status != Granted || other.Worker == l.Worker })
	paths := glob.Set{l.Path}
	for _, other := range held {
		paths = append(paths, other.Path)
	}
	layout := newLayout(r.tree.Root, paths)
	wanted := layout.region(paths[:1])
	for _, other := range held {
		if example, ok := wanted.Overlap(layout.region(glob.Set{other.Path})); ok {
			return refuse(decide+string(DeferUntilNextWave),
				"%s holds %s under lock %d, until it is merged. Request %d is still pending: "+
					"decide it after that merge, or defer it.", other.Worker, example, other.ID,
				l.ID)
		}
	}
	w := s.worker(l.Worker)
	// This only informs, so a branch that is gone does not stop the grant.
	since, _ := r.tree.Differing(ctx, git.BranchRef(w.Branch)+"..."+git.BranchRef(s.Branch))
	l.Status, l.Attempt, l.Changed = Granted, w.Attempts, matching(l.Path, since)
	w.Released = w.Released || w.Status == SharedCodeRequired && s.answered(w)
	return nil
}

func matching(pattern string, paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !glob.Match(pattern, path) })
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
	if changed = matching(l.Path, changed); len(changed) > 0 {
		return refuse("plan status", "%s has changed %s, so it keeps lock %d until it is merged "+
			"or given up.", w.ID, text.List(changed, 5), l.ID)
	}
	return nil
}

// LockList is every request of a run, oldest first.
type LockList []LockReport

// Locks lists the run's requests.
func (r *Run) Locks() (LockList, error) {
	s, err := r.read()
	if s == nil {
		return nil, err
	}
	reports := make(LockList, len(s.Locks))
	for i, l := range s.Locks {
		reports[i] = LockReport{Lock: *l, Notes: s.lockNotes(l)}
	}
	return reports, nil
}
