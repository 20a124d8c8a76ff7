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

// What fits a screen. --json has the rest.
const (
	columns      = 80
	shownLocks   = 10
	shownDenials = 5
	shownSteps   = 6
)

// page gathers lines that fit the screen. Everything put on it is made safe to show.
type page struct{ strings.Builder }

// line cuts what does not fit.
func (p *page) line(format string, args ...any) {
	line := []rune(strings.TrimRight(text.Line(fmt.Sprintf(format, args...)), " "))
	if len(line) > columns {
		line = append(line[:columns-1], '…')
	}
	p.WriteString(string(line) + "\n")
}

// paragraph wraps what does not fit, and hangs it after a label.
func (p *page) paragraph(label, s string) {
	if indent := strings.Repeat(" ", utf8.RuneCountInString(label)); strings.TrimSpace(s) != "" {
		p.WriteString(label + strings.TrimPrefix(text.Wrap(text.Line(s), columns, indent), indent) + "\n")
	}
}

func (p *page) notes(notes []string) {
	for _, note := range notes {
		p.paragraph("", note)
	}
}

func (p *page) next(steps []Step) {
	p.WriteString("\nNext:\n" + StepsText(steps))
}

// StepsText shows the first few steps, each above its command.
func StepsText(steps []Step) string {
	var p page
	if len(steps) > shownSteps {
		p.line("  (the first %d of %d)", shownSteps, len(steps))
	}
	for _, step := range steps[:min(len(steps), shownSteps)] {
		p.paragraph("  ", step.Why)
		p.WriteString("    " + step.Command + "\n")
	}
	return p.String()
}

// Text draws the board.
func (b *Board) Text() string {
	var p page
	p.paragraph("Plan: ", text.Clip(b.Goal, 400))
	approval := "not approved yet"
	if b.Approved {
		approval = "approved by " + b.ApprovedBy
	}
	p.paragraph("      ", fmt.Sprintf("into %s, %d at a time, %s", b.Branch, b.MaxWorkers, approval))
	if b.Approved {
		p.paragraph("      ", b.Summary())
	} else {
		p.paragraph("      setup: ", b.Setup)
		p.paragraph("      shared: ", text.List(b.Shared, 10))
	}
	b.drawWaves(&p)
	if len(b.Locks) > 0 {
		p.WriteString("\nLocks\n")
		locks := slices.Clone(b.Locks)
		slices.SortStableFunc(locks, func(a, b Lock) int { return cmp.Compare(b.Status, a.Status) }) // pending ones first
		for _, l := range locks[:min(len(locks), shownLocks)] {
			p.lock(l)
		}
		if more := len(locks) - shownLocks; more > 0 {
			p.line("  and %d more", more)
		}
	}
	if len(b.Denials) > 0 {
		p.WriteString("\nDenials (" + strconv.Itoa(len(b.Denials)) + ")\n")
		for _, d := range b.Denials[max(len(b.Denials)-shownDenials, 0):] {
			p.line("  %-17s  %-12s  %s", text.Ago(d.Time), d.Worker, d.Path)
		}
	}
	p.next(b.Next)
	return p.String()
}

// Outline tells the person who is asked to approve a plan what is in it.
func (b *Board) Outline() string {
	var p page
	p.paragraph("Goal: ", text.Clip(b.Goal, 400))
	p.paragraph("Setup: ", text.Clip(b.Setup, 1000))
	planned := slices.Concat(b.Waves...)
	for _, row := range b.Workers[:min(len(planned), shownLocks)] {
		p.line("  %s writes %s", row.ID, text.List(row.Write, 3))
	}
	p.WriteString("See all of it: " + command("plan status"))
	return p.String()
}

func (b *Board) drawWaves(p *page) {
	idWidth, statusWidth := 0, 0
	for _, row := range b.Workers {
		idWidth, statusWidth = max(idWidth, utf8.RuneCountInString(row.ID)), max(statusWidth, len(row.Status))
	}
	draw := func(title string, belongs func(id string) bool) {
		title = "\n" + title + "\n"
		for _, row := range b.Workers {
			if belongs(row.ID) {
				p.WriteString(title)
				title = ""
				p.line("  %s %-*s  %-*s  %s", row.Status.mark(), min(idWidth, 24), row.ID, statusWidth, row.Status, row.detail(b.Approved))
			}
		}
	}
	for i, wave := range b.Waves {
		draw("Wave "+strconv.Itoa(i+1), func(id string) bool { return slices.Contains(wave, id) })
	}
	planned := slices.Concat(b.Waves...)
	draw("Not in this plan", func(id string) bool { return !slices.Contains(planned, id) })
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

func (p *page) lock(l Lock) {
	p.line("  %3d  %-12s  %-12s  %s", l.ID, l.Status, l.Worker, l.Path)
}

// Text lists the locks with their reasons.
func (locks LockList) Text() string {
	var p page
	for _, l := range locks {
		p.lock(l.Lock)
		for _, said := range append([]string{l.Reason}, l.Notes...) {
			p.paragraph("       ", said)
		}
	}
	if len(locks) == 0 {
		p.line("No lock has been requested.")
	}
	next := Step{"No request awaits a decision.", command("plan status")}
	if i := slices.IndexFunc(locks, func(l LockReport) bool { return l.Status == Pending }); i >= 0 {
		next = decideStep(&locks[i].Lock)
	}
	p.next([]Step{next})
	return p.String()
}

// Text says what became of the lock.
func (r *LockReport) Text() string {
	var p page
	p.paragraph("", fmt.Sprintf("Lock %d on %s for %s: %s.", r.ID, r.Path, r.Worker, r.Status))
	p.notes(slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool {
		return slices.ContainsFunc(r.Next, func(step Step) bool { return step.Why == note })
	}))
	p.next(r.Next)
	return p.String()
}

// Text says where the worker stands.
func (r *Report) Text() string {
	var p page
	p.line("%s %s: %s", r.Status.mark(), r.ID, r.Status)
	p.notes(r.Notes)
	p.next(r.Next)
	return p.String()
}

// Text is the worker's briefing.
func (b *Brief) Text() string {
	var p page
	p.paragraph("", fmt.Sprintf("Worker %s is running on %s (attempt %d), in", b.ID, b.Branch, b.Attempt))
	p.WriteString("  " + text.Line(b.Worktree) + "\n\n")
	p.paragraph("Goal:    ", b.Goal)
	p.paragraph("Module:  ", b.Module)
	p.paragraph("Write:   ", strings.Join(b.Write, ", "))
	p.paragraph("Granted: ", strings.Join(b.Granted, ", "))
	if len(b.Shared) > 0 {
		p.paragraph("Shared:  ", text.List(b.Shared, 20)+" (only under a lock)")
	}
	for i, task := range b.Tasks {
		p.paragraph(fmt.Sprintf("%-9s", "Task "+strconv.Itoa(i+1)+":"), task)
	}
	for _, note := range b.Notes {
		p.paragraph("Note:    ", note)
	}
	p.next(b.Next)
	return p.String()
}

// Text lists what an aborted run left.
func (a *Aborted) Text() string {
	var p page
	p.WriteString("The plan is given up, and every boundary is lifted. Its record is now\n  " + text.Line(a.Record) + "\n")
	for _, row := range a.Kept {
		p.paragraph("", fmt.Sprintf("The work of %s is kept on the branch %s.", row.ID, row.Branch))
	}
	p.next([]Step{{"The worktrees are kept too.", "git worktree list"}})
	return p.String()
}
