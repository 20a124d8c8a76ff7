package parallel

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/internal/glob"
	"pawl/internal/journal"
	"pawl/internal/ownership"
	"pawl/internal/project"
	"pawl/internal/text"
)

// Board is where a run stands.
type Board struct {
	Goal       string   `json:"goal"`
	Branch     string   `json:"branch"`
	Approved   bool     `json:"approved"`
	ApprovedBy string   `json:"approvedBy,omitzero"`
	MaxWorkers int      `json:"maxWorkers"`
	Setup      string   `json:"setup,omitzero"`
	Shared     glob.Set `json:"shared"`
	// Waves and Workers are in the plan's order. Workers ends with those that a replan left out.
	Waves   [][]string `json:"waves"`
	Workers []Row      `json:"workers"`
	// Locks leaves out those that are released.
	Locks []Lock `json:"locks"`
	// Grants lists every lock that was ever granted, released ones too.
	Grants  []Lock   `json:"grants"`
	Denials []Denial `json:"denials"`
	Next    []Step   `json:"next"`
	// Needs lists what the run cannot get past without the person.
	Needs []Step `json:"needs"`
	// Finished means that every workstream is merged. Updated is when the run last moved.
	Finished bool      `json:"finished"`
	Updated  time.Time `json:"updated"`

	plan *Plan
}

// Row is where one workstream stands.
type Row struct {
	ID         string   `json:"id"`
	Status     Status   `json:"status"`
	Summary    string   `json:"summary,omitzero"`
	Write      glob.Set `json:"write"`
	Locks      glob.Set `json:"locks,omitempty"`
	Tasks      []string `json:"tasks,omitempty"`
	WaitingFor []string `json:"waitingFor,omitempty"`
	Attempts   int      `json:"attempts"`
	Branch     string   `json:"branch,omitzero"`
	Worktree   string   `json:"worktree,omitzero"`
	// Commit is the merge commit that landed at MergedAt.
	Commit   string    `json:"commit,omitzero"`
	MergedAt time.Time `json:"mergedAt,omitzero"`
	// MergeChecks names the checks that passed on that commit.
	MergeChecks []string `json:"mergeChecks,omitempty"`
}

// Denial is a write that the guard refused.
type Denial struct {
	Time   time.Time `json:"time"`
	Worker string    `json:"worker"`
	Path   string    `json:"path"`
}

// BoardOf returns the board of p's repository, or nil if there is no plan.
func BoardOf(p *project.Project) (*Board, error) {
	if p.Tree == nil {
		return nil, nil
	}
	r, err := Open(p)
	if err != nil {
		return nil, err
	}
	return r.Board()
}

// Board returns the board, or nil if there is no plan.
func (r *Run) Board() (*Board, error) {
	s, err := r.read()
	if s == nil {
		return nil, err
	}
	r.noticeLostWorktrees(s)
	return r.board(s), nil
}

// Status returns the board, or refuses if there is no plan.
func (r *Run) Status() (*Board, error) {
	s, err := r.load()
	if err != nil {
		return nil, err
	}
	return r.board(s), nil
}

func (r *Run) board(s *state) *Board {
	plan := s.latest()
	b := &Board{
		Goal: plan.Goal, MaxWorkers: plan.MaxWorkers, Setup: plan.Setup, Shared: plan.Shared,
		Branch: s.Branch, Approved: s.Proposed == nil, Finished: s.finished(), Updated: s.Updated,
		Waves: plan.waves(), Workers: s.rows(), Denials: r.denials(s),
		Next: s.steps(), Needs: s.agenda().needs, plan: plan,
	}
	if b.Approved {
		b.ApprovedBy = s.ApprovedBy
	}
	if r.wasLeft(s) {
		b.Needs = append(b.Needs, step("plan status",
			"The parallel run stands still, as its orchestrator stopped: %s.", b.Summary()))
	}
	for _, l := range s.Locks {
		if l.Status != Released {
			b.Locks = append(b.Locks, *l)
		}
		if l.Decision == ApproveExclusiveLock {
			b.Grants = append(b.Grants, *l)
		}
	}
	return b
}

func (s *state) rows() []Row {
	var rows []Row
	for _, stream := range s.latest().Workstreams {
		rows = append(rows, s.row(stream.ID))
	}
	for _, w := range s.Workers {
		if s.latest().workstream(w.ID) == nil {
			rows = append(rows, s.row(w.ID))
		}
	}
	return rows
}

func (s *state) row(id string) Row {
	row := Row{ID: id, Status: Ready}
	if stream := s.latest().workstream(id); stream != nil {
		row.Write, row.WaitingFor = stream.Write, s.unmerged(stream.DependsOn)
		row.Locks, row.Tasks = stream.Locks, stream.Tasks
	}
	if w := s.worker(id); w != nil {
		row.Status, row.Summary, row.Attempts = w.Status, w.Summary, w.Attempts
		row.Branch, row.Worktree = w.Branch, w.Worktree
		if w.Commit != "" {
			row.Commit, row.MergedAt, row.MergeChecks = w.Commit, w.MergedAt, w.MergeChecks
		}
	} else if len(row.WaitingFor) > 0 || s.Proposed != nil {
		row.Status = Waiting
	}
	return row
}

// Summary puts the board in one short line.
func (b *Board) Summary() string {
	if !b.Approved {
		return "plan of " + text.Count(len(slices.Concat(b.Waves...)), "workstream") +
			" awaits approval"
	}
	var merged, running, passed, stopped, total int
	for _, row := range b.Workers {
		switch {
		case row.Status == GivenUp:
			continue
		case row.Status == Merged:
			merged++
		case row.Status.active():
			running++
		case row.Status == Passed:
			passed++
		case row.Status != Ready && row.Status != Waiting:
			stopped++
		}
		total++
	}
	pending := len(slices.DeleteFunc(slices.Clone(b.Locks),
		func(l Lock) bool { return l.Status != Pending }))
	parts := []string{fmt.Sprintf("%d of %d merged", merged, total)}
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	add(running, "running")
	add(passed, "to merge")
	add(stopped, "stopped")
	add(pending, "to decide")
	return strings.Join(parts, ", ")
}

// denials reads this run's refused writes from the journal, which may have dropped the oldest.
func (r *Run) denials(s *state) []Denial {
	filter := journal.Filter{Kinds: []string{journal.Deny},
		Since: s.Began.Truncate(time.Millisecond)}
	entries, _ := journal.Read(r.project, filter) // The board is still right without them.
	var denials []Denial
	for _, entry := range entries {
		if id := ownership.DeniedWorker(entry.Reason); s.worker(id) != nil {
			denials = append(denials, Denial{Time: entry.Time, Worker: id, Path: entry.Subject})
		}
	}
	return denials
}
