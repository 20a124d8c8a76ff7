package parallel

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/text"
)

// Aborted is what is left of a run that was given up.
type Aborted struct {
	// Record is where the run's record now lies.
	Record string `json:"record"`
	// Kept lists the workers whose work is not merged.
	Kept []Row `json:"kept"`
}

// Abort ends the run and frees its worktrees, keeping them and their branches.
// With force it also sets aside a record that is damaged.
func (r *Run) Abort(force bool) (*Aborted, error) {
	if err := r.asOrchestrator("abort the plan"); err != nil {
		return nil, err
	}
	unlock, err := r.lockState()
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, err := r.read()
	if _, damaged := errors.AsType[*Refusal](err); err != nil && (!damaged || !force) {
		return nil, err
	}
	if s == nil && err == nil {
		// Records can outlive a plan that was deleted by hand.
		return nil, errors.Join(r.publish(&state{}, func() error { return nil }), refuse("plan set FILE", "There is no plan."))
	}
	aborted := &Aborted{Record: r.pastPath()}
	if s != nil {
		r.noticeLostWorktrees(s)
		if i := slices.IndexFunc(s.Workers, func(w *worker) bool { return w.Merging }); i >= 0 && !force {
			id := s.Workers[i].ID
			return nil, refuse("worker merge "+id+" --abort", "The merge of %s has not ended.", text.Line(id))
		}
		aborted.Kept = slices.DeleteFunc(s.rows(), func(row Row) bool { return row.Branch == "" || row.Status == Merged })
	}
	return aborted, r.publish(&state{}, func() error {
		if err := os.MkdirAll(filepath.Dir(aborted.Record), 0o700); err != nil {
			return err
		}
		return os.Rename(r.statePath(), aborted.Record)
	})
}
