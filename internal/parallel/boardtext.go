package parallel

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"pawl/internal/text"
)

// This much fits a screen. --json has the rest.
const (
	shownWorkers = 10
	shownLocks   = 10
	shownDenials = 5
)

// Text draws the whole board. Until the plan is approved, it shows all of the plan too.
func (b *Board) Text() string {
	var p page
	if !b.Approved {
		p.WriteString("This plan is not approved yet.\n\n" + b.PlanText())
	}
	if b.Approved ||
		slices.ContainsFunc(b.Workers, func(row Row) bool { return row.Attempts > 0 }) {
		if !b.Approved {
			p.WriteString("\n")
		}
		b.drawHeading(&p)
		b.drawWaves(&p)
		b.drawLocks(&p)
		b.drawDenials(&p)
	}
	p.next(b.Next)
	return p.String()
}

// Glance is the board in part of a screen, however large the plan: the workers
// that are under way or stopped, and the most pressing step.
func (b *Board) Glance() string {
	var p page
	b.drawHeading(&p)
	rows := b.Workers
	if len(rows) > shownWorkers {
		rows = slices.DeleteFunc(slices.Clone(rows),
			func(row Row) bool { return row.Status.closed() || row.Attempts == 0 })
		rows = rows[:min(len(rows), shownWorkers)]
	}
	for _, row := range rows {
		b.drawRow(&p, row)
	}
	if hidden := len(b.Workers) - len(rows); hidden > 0 {
		p.WriteString("  " + text.Count(hidden, "workstream") + " not shown. See: " +
			command("plan status") + "\n")
	}
	p.next(b.Next[:1])
	return p.String()
}

func (b *Board) drawHeading(p *page) {
	p.paragraph("Plan: ", text.Clip(b.Goal, 400))
	approval := "not approved yet"
	if b.Approved {
		approval = "approved by " + b.ApprovedBy
	}
	p.paragraph("      ",
		fmt.Sprintf("into %s, %d at a time, %s", b.Branch, b.MaxWorkers, approval))
	p.paragraph("      ", b.Summary())
}

func (b *Board) drawLocks(p *page) {
	if len(b.Locks) > 0 {
		p.WriteString("\nLocks\n")
		locks := slices.Clone(b.Locks)
		// Pending ones come first.
		slices.SortStableFunc(locks, func(a, b Lock) int { return cmp.Compare(b.Status, a.Status) })
		for _, l := range locks[:min(len(locks), shownLocks)] {
			p.lock(l)
		}
		if more := len(locks) - shownLocks; more > 0 {
			p.line("  and %d more", more)
		}
	}
}

func (b *Board) drawDenials(p *page) {
	if len(b.Denials) > 0 {
		p.WriteString("\nDenials (" + strconv.Itoa(len(b.Denials)) + ")\n")
		for _, d := range b.Denials[max(len(b.Denials)-shownDenials, 0):] {
			p.line("  %-17s  %-12s  %s", text.Ago(d.Time), d.Worker, d.Path)
		}
	}
}

// PlanText shows everything that approving the latest plan agrees to, and cuts nothing.
func (b *Board) PlanText() string { return b.planOn(&page{}) }

func (b *Board) planOn(p *page) string {
	p.paragraph("Goal:   ", b.Goal)
	p.paragraph("Branch: ", fmt.Sprintf("%s, with %d workers at a time", b.Branch, b.MaxWorkers))
	p.paragraph("Setup:  ", b.Setup)
	p.paragraph("Shared: ", strings.Join(b.Shared, ", "))
	for i, wave := range b.Waves {
		p.WriteString("\nWave " + strconv.Itoa(i+1) + "\n")
		for _, id := range wave {
			stream := b.plan.workstream(id)
			p.paragraph("  ", id+" writes "+strings.Join(stream.Write, ", "))
			p.paragraph("    module: ", stream.Module)
			p.paragraph("    locks: ", strings.Join(stream.Locks, ", "))
			p.paragraph("    after: ", strings.Join(stream.DependsOn, ", "))
			for _, task := range stream.Tasks {
				p.paragraph("    - ", task)
			}
		}
	}
	var dropped []string
	for _, row := range b.Workers {
		if b.plan.workstream(row.ID) == nil && !row.Status.closed() {
			dropped = append(dropped, row.ID)
		}
	}
	if len(dropped) > 0 {
		p.paragraph("Gives up: ", strings.Join(dropped, ", "))
	}
	return p.String()
}

// PlanWithin is [Board.PlanText] for a host, which shows only so many bytes. A plan that is
// cut says so first.
func (b *Board) PlanWithin(size int) string {
	plan := b.planOn(&page{unwrapped: true})
	if len(plan) <= size {
		return plan
	}
	return "The plan is too long to show whole here. Read all of it first, with: " +
		command("plan status --full") + "\n" + text.Clip(plan, size)
}

// maxBriefedPlan leaves room for the board, and for what other gates tell a conversation.
const maxBriefedPlan = 3500

// Briefing gives the run back to an orchestrator that has lost its context.
func (b *Board) Briefing() string {
	return "You are the orchestrator of an unfinished parallel run. Go on with it.\n" +
		b.Glance() + "\nThe plan:\n" + b.PlanWithin(maxBriefedPlan)
}

func (b *Board) drawWaves(p *page) {
	draw := func(title string, belongs func(id string) bool) {
		title = "\n" + title + "\n"
		for _, row := range b.Workers {
			if belongs(row.ID) {
				p.WriteString(title)
				title = ""
				b.drawRow(p, row)
			}
		}
	}
	for i, wave := range b.Waves {
		draw("Wave "+strconv.Itoa(i+1), func(id string) bool { return slices.Contains(wave, id) })
	}
	planned := slices.Concat(b.Waves...)
	draw("Not in this plan", func(id string) bool { return !slices.Contains(planned, id) })
}

func (b *Board) drawRow(p *page, row Row) {
	idWidth, statusWidth := 0, 0
	for _, other := range b.Workers {
		idWidth = max(idWidth, utf8.RuneCountInString(other.ID))
		statusWidth = max(statusWidth, len(other.Status))
	}
	p.line("  %s %-*s  %-*s  %s", row.Status.mark(), min(idWidth, 24), row.ID, statusWidth,
		row.Status, row.detail(b.Approved))
}

func (s Status) mark() string {
	switch s {
	case Merged, Passed:
		return "✓"
	case Starting, Running:
		return "●"
	case Waiting, Ready, GivenUp:
		return "○"
	default:
		return "✗"
	}
}

func (r Row) detail(approved bool) string {
	switch {
	case r.Summary != "":
		return r.Summary
	case approved && len(r.WaitingFor) > 0:
		return "after " + text.List(r.WaitingFor, 3)
	case r.Status == GivenUp:
		return "on " + r.Branch
	case r.Attempts > 1 && r.Status.active():
		return fmt.Sprintf("attempt %d: %s", r.Attempts, text.List(r.Write, 3))
	}
	return text.List(r.Write, 3)
}
