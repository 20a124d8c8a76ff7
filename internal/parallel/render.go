package parallel

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/text"
)

// shownSteps is what fits a screen. --json has the rest.
const shownSteps = 6

// page gathers lines that fit the screen. Everything put on it is made safe to show.
type page struct {
	strings.Builder
	// unwrapped leaves paragraphs whole, for a host that wraps them itself.
	unwrapped bool
}

// line cuts what does not fit.
func (p *page) line(format string, args ...any) {
	line := []rune(strings.TrimRight(text.Line(fmt.Sprintf(format, args...)), " "))
	if len(line) > text.Columns {
		line = append(line[:text.Columns-1], '…')
	}
	p.WriteString(string(line) + "\n")
}

// paragraph wraps what does not fit, and hangs it after a label.
func (p *page) paragraph(label, s string) {
	width := text.Columns
	if p.unwrapped {
		width = math.MaxInt32
	}
	p.WriteString(text.Hang(label, text.Line(s), width))
}

// notes wraps the first line of each note. Any further line is a command, and stays whole.
func (p *page) notes(notes []string) {
	for _, note := range notes {
		said, command, _ := strings.Cut(note, "\n")
		p.paragraph("", said)
		if command != "" {
			p.WriteString("  " + text.Line(command) + "\n")
		}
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
		for _, command := range []string{step.Review, step.Command} {
			if command != "" {
				p.WriteString("    " + command + "\n")
			}
		}
	}
	return p.String()
}

func (p *page) lock(l Lock) {
	p.line("  %3d  %-12s  %-12s  %s", l.ID, l.Status, l.Worker, l.Path)
	for _, path := range l.Paths[1:] {
		p.line("%35s%s", "", path)
	}
}

// Text lists the locks with their reasons.
func (list *LockList) Text() string {
	var p page
	for _, l := range list.Locks {
		p.lock(l.Lock)
		for _, said := range append([]string{l.Reason}, l.Notes...) {
			p.paragraph("       ", said)
		}
	}
	if len(list.Locks) == 0 {
		p.line("There is no lock.")
	}
	p.next(list.Next)
	return p.String()
}

// Text says what became of the lock.
func (r *LockReport) Text() string {
	var p page
	p.paragraph("", fmt.Sprintf("Lock %d on %s for %s: %s.", r.ID, strings.Join(r.Paths, ", "),
		r.Worker, r.Status))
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
	p.paragraph("",
		fmt.Sprintf("Worker %s is running on %s (attempt %d), in", b.ID, b.Branch, b.Attempt))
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
	p.WriteString("The plan is given up, and every boundary is lifted. Its record is now\n  " +
		text.Line(a.Record) + "\n")
	for _, row := range a.Kept {
		p.paragraph("", fmt.Sprintf("The work of %s is kept on the branch %s.", row.ID, row.Branch))
	}
	p.next([]Step{{Why: "The worktrees are kept too.", Command: "git worktree list"}})
	return p.String()
}

// Text names every stray, and what was reverted.
func (r *AuditReport) Text() string {
	var p page
	for _, warning := range r.Warnings {
		p.paragraph("Warning: ", warning)
	}
	if len(r.Reverted) > 0 {
		p.paragraph("", "Reverted "+text.List(r.Reverted, 10)+". The changes are saved in")
		for _, patch := range r.Patches {
			p.WriteString("  " + text.Line(patch) + "\n")
		}
	}
	if len(r.Strays) > 0 {
		p.WriteString(r.Heading() + "\n" + r.List(len(r.Strays)) + "\n")
	} else {
		p.paragraph("", fmt.Sprintf("Worker %s is within its boundary, with %s changed.", r.Worker,
			text.Count(len(r.Changed), "path")))
	}
	if len(r.Next) > 0 {
		p.next(r.Next)
	}
	return p.String()
}
