package check

import (
	"slices"
	"time"

	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/testreport"
)

// History is what pawl knows of a check, whatever the content.
type History struct {
	// Outcome, At and DurationMs are of the last run.
	Outcome    Outcome   `json:"outcome,omitzero"`
	At         time.Time `json:"at,omitzero"`
	DurationMs int64     `json:"durationMs,omitzero"`
	EverPassed bool      `json:"everPassed,omitzero"`
	// Known lists the failing tests that the person accepted.
	Known []string `json:"known,omitempty"`
}

func (c Check) historyPath(p *project.Project) string {
	return p.StorePath("checks", store.Name(c.Command, c.Dir)+".json")
}

// History returns what is known of the check: nothing, if the record is damaged.
func (c Check) History(p *project.Project) History {
	h, _ := store.Cached[History](c.historyPath(p))
	return h
}

// updateHistory notes a run, and discounts the failures that are known.
func (r Runner) updateHistory(result *Result) error {
	apply := func(h *History) {
		switch result.Outcome {
		case Passed:
			h.Known = nil
		case Failed:
			h.Known = slices.DeleteFunc(h.Known, func(id string) bool { return result.digest.Cleared(testreport.ParseID(id)) })
			if r.Accept {
				h.Known = slices.Compact(slices.Sorted(slices.Values(append(h.Known, result.failedIDs()...))))
			}
			result.discount(h.Known)
		}
		h.Outcome, h.At, h.DurationMs = result.Outcome, time.Now(), result.DurationMs
		h.EverPassed = h.EverPassed || result.Outcome == Passed
	}
	return store.Update(result.historyPath(r.Project), store.Save, apply)
}

func (r Result) failedIDs() (ids []string) {
	for _, c := range r.digest.Failures() {
		ids = append(ids, c.ID.String())
	}
	return ids
}

// discount takes known failures out of a failed result. It passes if they were all that was wrong.
func (r *Result) discount(known []string) {
	for _, id := range r.failedIDs() {
		if slices.Contains(known, id) {
			r.Known = append(r.Known, id)
		}
	}
	if len(r.Known) == 0 {
		return
	}
	attributed := r.digest.Doubt == ""
	var ids []testreport.ID
	for _, id := range r.Known {
		ids = append(ids, testreport.ParseID(id))
	}
	if r.digest = r.digest.Without(ids); attributed && len(r.digest.Failures()) == 0 {
		r.Outcome = Passed
	}
}

// forgetKnown ends the known failures of a check whose remembered pass had none.
func (r Result) forgetKnown(p *project.Project) {
	if len(r.Known) == 0 && len(r.History(p).Known) > 0 {
		_ = store.Update(r.historyPath(p), store.Save, func(h *History) { h.Known = nil }) // its next real pass tries again
	}
}
