package cli

import (
	"context"
	"errors"

	"pawl/internal/check"
	"pawl/internal/handoff"
	"pawl/internal/parallel"
	"pawl/internal/project"
	"pawl/internal/report"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

// overview is all that status shows.
type overview struct {
	Project   string           `json:"project"`
	GateOn    bool             `json:"gateEnabled"`
	Checks    []check.Standing `json:"checks"`
	RunsSaved int              `json:"runsSaved"`
	MsSaved   int64            `json:"msSaved"`
	Kept      keptCopies       `json:"undo"`
	Workflow  *workflow.Report `json:"workflow"`
	Plan      *parallel.Board  `json:"plan"`
	Handoff   *handoff.Report  `json:"handoff"`
	Needs     []report.Need    `json:"needs"`
	Problems  []string         `json:"problems"`

	state *workflow.State
}

func survey(ctx context.Context) (*overview, error) {
	p, err := project.Here()
	if err != nil {
		return nil, err
	}
	o := quickSurvey(p)
	saved := check.Saved(p)
	o.Checks, o.RunsSaved, o.MsSaved = check.Standings(ctx, p), saved.Runs, saved.Ms
	o.Kept = keptCopiesOf(p)
	if o.state != nil {
		o.Workflow = new(o.state.Report(workflow.CheckoutOf(ctx, p)))
	}
	o.Needs = report.Needs(ctx, p)
	last, err := handoff.Newest(ctx, p)
	if o.note(err); err == nil && last.Verdict != handoff.Missing {
		o.Handoff = &last
	}
	return o, nil
}

// quickSurvey gathers the part of an overview that needs no git process.
func quickSurvey(p *project.Project) *overview {
	settings, problems := p.Settings()
	o := &overview{Project: p.Dir, GateOn: settings.StopGate.Enabled, Problems: problems}
	state, err := workflow.Load(p)
	if err == nil {
		o.state = state
	} else if !errors.Is(err, workflow.ErrNone) {
		o.note(err)
	}
	o.Plan, err = parallel.BoardOf(p)
	o.note(err)
	return o
}

func (o *overview) note(err error) {
	if err != nil {
		o.Problems = append(o.Problems, text.Clean(err.Error()))
	}
}
