// Package report tells a person what happened while they were away.
//
// [Gather] reads what the other packages stored, and runs no test. A [Report] begins with a list
// of what needs the person, each a [Need]; `pawl status --exit-code` goes by that same list. The
// rest says what was done. A [Scope] picks the stretch of work that both are about.
//
// Whatever a report states is something that pawl saw, unless the field says that it is the
// agent's word. [Report.Markdown] keeps that distinction, and keeps all outside text inert.
package report

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pawl/internal/check"
	"pawl/internal/journal"
	"pawl/internal/parallel"
	"pawl/internal/project"
	"pawl/internal/workflow"
)

// Report is an account of one stretch of work.
type Report struct {
	Scope Scope  `json:"scope"`
	Needs []Need `json:"needs"`
	// Read holds the needs that the person has marked as read.
	Read      []Need     `json:"read"`
	Workflows []Workflow `json:"workflows"`
	// Files and Commits are what the work changed. Commits come newest first.
	Files   []string `json:"files"`
	Commits []Commit `json:"commits"`
	Checks  []Check  `json:"checks"`
	// Excused holds what the person was last told of old, flaky and accepted failures.
	Excused []string `json:"excused"`
	// Plan is the parallel run, if there is one. Its goal and summaries are the agents' word.
	Plan *parallel.Board `json:"plan"`
	// Denied lists the tool calls that a gate refused, or left to a person to allow.
	Denied []journal.Entry `json:"denied"`
	// SentBack counts the times that a turn was sent back for a fault.
	SentBack int `json:"sentBack"`
}

// Workflow is how far one workflow got, and on what evidence.
type Workflow struct {
	// Goal, Source and Plan are the agent's word.
	Goal   string          `json:"goal"`
	Source string          `json:"source,omitempty"`
	Plan   string          `json:"plan,omitempty"`
	Status workflow.Status `json:"status"`
	Node   string          `json:"node"`
	// Approval is nil while the plan has none.
	Approval *workflow.Approval `json:"approval,omitzero"`
	// Evidence is graded against the content that is there now.
	Evidence []workflow.Standing `json:"evidence"`
}

// gatherer holds what the parts of a report are worked out from.
type gatherer struct {
	ctx     context.Context
	project *project.Project
	scope   Scope
	// entries is the part of the journal that the scope covers, oldest first.
	entries []journal.Entry
	// workflows are those that the scope covers, oldest first. The current one is the project's
	// present workflow, if it is among them.
	workflows []*workflow.State
	current   *workflow.State
	board     *parallel.Board
	runs      func() []*check.Run
	needs     []Need
}

// Gather makes the report on a scope. A source that cannot be read becomes one of its needs.
func Gather(ctx context.Context, p *project.Project, scope Scope) *Report {
	g := read(ctx, p, scope)
	r := &Report{Checks: g.checks(), Excused: g.excusedFailures(), Plan: g.board}
	r.Files, r.Commits = g.changes()
	r.Needs, r.Read = g.findNeeds()
	r.Scope = g.scope
	now := workflow.CheckoutOf(ctx, p)
	for _, s := range g.workflows {
		w := Workflow{
			Goal: s.Goal, Plan: s.Plan(), Status: s.Status, Node: s.Current,
			Approval: s.Approval(), Evidence: s.Standings(now),
		}
		if s.Source != nil {
			w.Source = *s.Source
		}
		r.Workflows = append(r.Workflows, w)
	}
	for _, e := range g.entries {
		switch {
		case e.Kind == journal.Deny, e.Kind == journal.Ask && e.Code != "approval":
			r.Denied = append(r.Denied, e)
		case e.Kind == journal.Block:
			r.SentBack++
		}
	}
	return r
}

// Needs returns what needs the person on the present branch, as [Gather] lists it.
func Needs(ctx context.Context, p *project.Project) []Need {
	needs, _ := read(ctx, p, Scope{}).findNeeds()
	return needs
}

// read loads the sources, and keeps of each what the scope covers.
func read(ctx context.Context, p *project.Project, scope Scope) *gatherer {
	g := &gatherer{ctx: ctx, project: p, scope: scope}
	g.runs = sync.OnceValue(func() []*check.Run { return check.Runs(p) })
	entries, err := journal.Read(p, journal.Filter{})
	g.noteUnreadable(err, "log")
	board, err := parallel.BoardOf(p)
	g.noteUnreadable(err, "plan status")
	current, err := workflow.Load(p)
	if !errors.Is(err, workflow.ErrNone) {
		g.noteUnreadable(err, "workflow status")
	}

	g.scope.resolve(ctx, p, board, lastActivity(p, entries, current))
	g.entries = slices.DeleteFunc(entries, func(e journal.Entry) bool {
		return !g.scope.covers(e.Time, e.Branch, e.Session)
	})
	g.workflows = slices.DeleteFunc(workflow.Archived(p), func(s *workflow.State) bool {
		return !g.coversWorkflow(s)
	})
	// Unfinished work is there to be dealt with, however long ago it stopped.
	anySession := g.scope.Session == ""
	if current != nil && (current.Unfinished() && anySession || g.coversWorkflow(current)) {
		g.current, g.workflows = current, append(g.workflows, current)
	}
	if board != nil && (!board.Finished && anySession || g.coversPlan(board)) {
		g.board = board
	}
	return g
}

// lastActivity returns when pawl last saw work on the present branch, or the zero time.
func lastActivity(p *project.Project, entries []journal.Entry, s *workflow.State) (last time.Time) {
	branch := branchOf(p)
	note := func(at time.Time, on string) {
		if at.After(last) && (on == branch || on == "") {
			last = at
		}
	}
	for _, e := range entries {
		note(e.Time, e.Branch)
	}
	if s != nil {
		note(s.UpdatedAt.Time(), s.Pawl.Branch)
	}
	return last
}

// coversWorkflow goes by the workflow's last change, and by the log for the earlier ones.
func (g *gatherer) coversWorkflow(s *workflow.State) bool {
	if g.scope.covers(s.UpdatedAt.Time(), s.Pawl.Branch, s.Pawl.Owner) {
		return true
	}
	return g.scope.Session != "" && slices.ContainsFunc(g.entries, func(e journal.Entry) bool {
		during := !e.Time.Before(s.CreatedAt.Time()) && e.Time.Before(s.UpdatedAt.Time())
		return e.Kind == journal.Transition && e.Gate == "workflow" && during
	})
}

func (g *gatherer) coversPlan(board *parallel.Board) bool {
	if g.scope.Session == "" {
		return g.scope.covers(board.Updated, board.Branch, "")
	}
	return slices.ContainsFunc(g.entries, func(e journal.Entry) bool {
		return e.Gate == "parallel"
	})
}
