package parallel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"pawl/internal/glob"
	"pawl/internal/text"
)

// state is the central record of a run, and the authority on every boundary.
type state struct {
	// Branch is the plan's branch, which workers start from and are merged into.
	Branch string `json:"branch"`
	// Plan is the one in force. Proposed replaces it when the person approves,
	// so that a replan widens nobody's access before then.
	Plan       *Plan  `json:"plan,omitzero"`
	Proposed   *Plan  `json:"proposed,omitzero"`
	ApprovedBy string `json:"approvedBy,omitzero"`
	Revision   int    `json:"revision"`
	// Workers has an entry for each workstream that was ever started.
	Workers []*worker `json:"workers"`
	Locks   []*Lock   `json:"locks"`
	Began   time.Time `json:"began"`
	Updated time.Time `json:"updated"`

	// reader is not stored.
	reader reader
}

// worker is the progress of one workstream, over all of its attempts.
type worker struct {
	ID      string `json:"id"`
	Status  Status `json:"status"`
	Summary string `json:"summary,omitzero"`
	// Released means that the orchestrator has answered an outcome that waits for it.
	Released bool `json:"released,omitzero"`
	Attempts int  `json:"attempts"`

	Branch   string `json:"branch"`
	Worktree string `json:"worktree,omitzero"`
	// Slot is git's name for the worktree, once the worker is bound to it.
	Slot string `json:"slot,omitzero"`
	// Subagent means that the host made this worktree for a subagent, which claimed it.
	Subagent bool `json:"subagent,omitzero"`
	// Used means that the worker has been let into this worktree.
	Used bool `json:"used,omitzero"`
	// Setup is the setup command that last ran here, and Installed what it left untracked.
	Setup     string   `json:"setup,omitzero"`
	Installed []string `json:"installed,omitempty"`
	// Vacated lists the worktrees of earlier attempts, and HostBranches the
	// branches that a host made for its worktrees. Both go after the merge.
	Vacated      []string `json:"vacated,omitempty"`
	HostBranches []string `json:"hostBranches,omitempty"`

	// Merging is set while a merge is under way, in the worktree at Scratch. Trial is
	// the merged commit, once it has passed the checks.
	Scratch string `json:"scratch,omitzero"`
	Merging bool   `json:"merging,omitzero"`
	Trial   string `json:"trial,omitzero"`
	// Commit is the merge commit that landed at MergedAt.
	Commit   string    `json:"commit,omitzero"`
	MergedAt time.Time `json:"mergedAt,omitzero"`
	// MergeChecks names the checks that passed on the last merge that was tried.
	MergeChecks []string `json:"mergeChecks,omitempty"`

	// interrupted means that the command that left the worker Starting is gone. It is not stored.
	interrupted bool
}

// Status is where a workstream stands. A worker's outcome becomes its status.
type Status string

// These are the statuses that pawl gives.
const (
	Waiting       Status = "waiting"
	Ready         Status = "ready"
	Starting      Status = "starting"
	Running       Status = "running"
	Passed        Status = "passed"
	MergeConflict Status = "merge-conflict"
	MergeFailure  Status = "merge-failure"
	Merged        Status = "merged"
	GivenUp       Status = "given-up"
)

// These are the outcomes that a worker reports.
const (
	Pass                  Status = "pass"
	ImplementationFailure Status = "implementation-failure"
	TestFailure           Status = "test-failure"
	EnvironmentFailure    Status = "environment-failure"
	DependencyDiscovered  Status = "dependency-discovered"
	OwnershipConflict     Status = "ownership-conflict"
	SharedCodeRequired    Status = "shared-code-required"
	NeedsHuman            Status = "needs-human"
)

// Outcomes lists what a worker may report.
func Outcomes() []Status {
	return []Status{
		Pass, ImplementationFailure, TestFailure, EnvironmentFailure,
		DependencyDiscovered, OwnershipConflict, SharedCodeRequired, NeedsHuman,
	}
}

func (s Status) active() bool { return s == Starting || s == Running }
func (s Status) closed() bool { return s == Merged || s == GivenUp }

func (s Status) mergeable() bool { return s == Passed || s == MergeConflict || s == MergeFailure }

// blocked reports whether the worker waits for the orchestrator.
func (w *worker) blocked() bool {
	s := w.Status
	return !w.Released && (s == DependencyDiscovered || s == OwnershipConflict ||
		s == SharedCodeRequired || s == NeedsHuman)
}

// spent reports whether the worker has failed too often to go on without the person's word.
func (w *worker) spent() bool { return w.Attempts >= maxAttempts && !w.Released }

// ending says in a sentence how the worker's last attempt ended.
func (w *worker) ending() string {
	if w.Status == Passed {
		return withSummary(w.ID+" has passed", w.Summary)
	}
	return withSummary(w.ID+" ended in "+string(w.Status), w.Summary)
}

// latest is the plan that was set last.
func (s *state) latest() *Plan { return cmp.Or(s.Proposed, s.Plan) }

// worker returns nil for a workstream that was never started.
func (s *state) worker(id string) *worker {
	if i := slices.IndexFunc(s.Workers, func(w *worker) bool { return w.ID == id }); i >= 0 {
		return s.Workers[i]
	}
	return nil
}

// started is worker, with a refusal in place of nil.
func (s *state) started(id string) (*worker, error) {
	if w := s.worker(id); w != nil {
		return w, nil
	}
	if s.latest().workstream(id) == nil {
		return nil, s.unknown(id)
	}
	return nil, refuse("plan status", "%s has not been started.", id)
}

func (s *state) unknown(id string) error {
	var ids []string
	for _, w := range s.latest().Workstreams {
		ids = append(ids, w.ID)
	}
	return refuse("plan status", "The plan has no workstream %q. It has %s.",
		text.Clip(id, 2*maxIDLength), text.List(ids, 8))
}

func (s *state) merged(id string) bool {
	w := s.worker(id)
	return w != nil && w.Status == Merged
}

// unmerged picks the workstreams among ids that are not merged yet.
func (s *state) unmerged(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), s.merged)
}

// waitingFor lists the dependencies of a planned workstream that are not merged yet.
func (s *state) waitingFor(id string) []string {
	return s.unmerged(s.Plan.workstream(id).DependsOn)
}

func (s *state) active() []string {
	var ids []string
	for _, w := range s.Workers {
		if w.Status.active() {
			ids = append(ids, w.ID)
		}
	}
	return ids
}

func (s *state) finished() bool {
	return s.Proposed == nil &&
		!slices.ContainsFunc(s.Plan.Workstreams, func(w Workstream) bool { return !s.merged(w.ID) })
}

// close ends a worker for good, and its grants and requests with it.
func (s *state) close(w *worker, status Status) {
	w.Status, w.Merging, w.Scratch, w.Trial = status, false, "", ""
	for _, l := range s.Locks {
		if l.Worker == w.ID && (l.Status == Pending || l.Status == Granted) {
			l.Status = Released
		}
	}
}

// check refuses a record that parses but that pawl cannot have written.
func (s *state) check() error {
	if s.Branch == "" || s.latest() == nil || slices.Contains(s.Workers, nil) ||
		slices.Contains(s.Locks, nil) {
		return errors.New("it holds no usable plan")
	}
	for _, plan := range []*Plan{s.Plan, s.Proposed} {
		if plan != nil && len(plan.waves()) == 0 {
			return errors.New("its plan has no waves")
		}
	}
	if slices.ContainsFunc(s.Locks, func(l *Lock) bool { return s.worker(l.Worker) == nil }) {
		return errors.New("a lock names no worker")
	}
	for _, w := range s.Workers {
		if !w.Status.closed() && s.Plan.workstream(w.ID) == nil {
			return fmt.Errorf("its worker %q is not in the plan", w.ID)
		}
	}
	return nil
}

// upgrade fills in what a record from an earlier release lacks.
func (s *state) upgrade() {
	for _, l := range s.Locks {
		if len(l.Paths) == 0 {
			l.Paths = glob.Set{l.Path}
		}
	}
}
