package workflow

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"pawl/internal/text"
)

// brief makes stored or typed text fit to quote in a message.
func brief(s string) string { return text.Clip(text.Line(s), 200) }

// quote sets stored text off below a heading, whole and with its own line breaks.
func quote(s, indent string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text.Clean(s))) {
		fmt.Fprintln(&b, strings.TrimRight(indent+line, " \n"))
	}
	return b.String()
}

// Where says where the workflow stands, as in "active at test".
func (s *State) Where() string {
	switch s.Status {
	case Completed:
		return string(Completed)
	case Blocked:
		return fmt.Sprintf("blocked at %s (%s)", brief(s.Current), brief(s.Block().Reason))
	default:
		return fmt.Sprintf("%s at %s", s.Status, brief(s.Current))
	}
}

// QuotedGoal returns the goal, fit for a message.
func (s *State) QuotedGoal() string { return `"` + brief(s.Goal) + `"` }

// Summary returns the workflow in one line.
func (s *State) Summary() string { return s.QuotedGoal() + " is " + s.Where() }

// Sketch draws the graph in a few lines, each starting with indent.
func (s *State) Sketch(indent string) string {
	const glue = "\x00" // It keeps a mark on the line of its name.
	marks := make([]string, len(s.Nodes))
	for i, n := range s.Nodes {
		marks[i] = s.mark(n) + glue + brief(n.Name)
		if n.passedByWaiver() {
			marks[i] += glue + "(waived)"
		}
	}
	wrapped := text.Wrap(strings.Join(marks, glue+"→ "), text.Columns, indent)
	return strings.ReplaceAll(wrapped, glue, " ")
}

// passedByWaiver reports whether the node passed without some of its evidence.
func (n *Node) passedByWaiver() bool {
	return n.Status == NodePassed && slices.ContainsFunc(n.standings(Unchanged), graded(Waived))
}

func (s *State) mark(n *Node) string {
	switch {
	case n.passedByWaiver():
		return "~"
	case n.Status == NodePassed:
		return "✓"
	case n.Name != s.Current:
		return "○"
	case s.Status == Blocked:
		return "!"
	case s.Status == Aborted:
		return "✗"
	}
	return "▶"
}

// Drawing shows the goal, a table of the nodes, the waivers, and any question for the person. The
// table cuts texts to one line. With full, every record follows it whole.
func (s *State) Drawing(now Checkout, full bool) string {
	if !s.Unfinished() {
		now = Unchanged
	}
	shown := func(stored string) string {
		if full {
			return stored
		}
		return text.Clip(stored, 2000)
	}
	facts := s.Where()
	if s.Source != nil {
		facts += ", from " + brief(*s.Source)
	}
	facts += ", changed " + text.Ago(s.UpdatedAt.Time())
	sections := []string{
		quote(shown(s.Goal), "") + Paragraph(facts) + "\n",
		s.table(now),
	}
	if full {
		sections = append(sections, s.everyRecord())
	} else if s.AwaitsApproval() {
		sections = append(sections, "The plan:\n"+quote(s.Plan(), "  "))
	}
	if waivers := s.Waivers(); len(waivers) > 0 {
		list := "Waived:\n"
		for _, st := range waivers {
			heading := brief(st.Kind) + " at " + brief(st.Node)
			if st.FailedRun {
				heading += ", over a failed run"
			}
			list += quote(heading, "  ") + quote(shown(st.Waiver()), "    ")
		}
		sections = append(sections, list)
	}
	if setback := s.Setback(); setback != "" {
		sections = append(sections, "The last failure:\n"+quote(shown(setback), "  "))
	}
	if question := s.Block().Question; question != "" {
		sections = append(sections, "For the person:\n"+quote(question, "  "))
	}
	return strings.Join(sections, "\n")
}

func (s *State) table(now Checkout) string {
	name := func(n *Node) string { return text.Clip(text.Line(n.Name), 24) }
	nameWidth := len("node")
	for _, n := range s.Nodes {
		nameWidth = max(nameWidth, utf8.RuneCountInString(name(n)))
	}
	var b strings.Builder
	row := func(mark, name, status, attempt, evidence string) {
		line := fmt.Sprintf("  %s %-*s  %-7s  %-7s  %s",
			mark, nameWidth, name, status, attempt, evidence)
		fmt.Fprintln(&b, strings.TrimRight(line, " "))
	}
	room := text.Columns - nameWidth - len("  x   pending  attempt  ")
	row(" ", "node", "state", "attempt", "evidence")
	for _, n := range s.Nodes {
		status := text.Clip(text.Line(string(n.Status)), 7)
		if n.passedByWaiver() {
			status = string(Waived)
		}
		cells := s.evidenceCells(n, now, room)
		row(s.mark(n), name(n), status, fmt.Sprintf("%d/%d", n.Attempts, n.MaxAttempts), cells[0])
		for _, cell := range cells[1:] {
			row("│", "", "", "", cell)
		}
	}
	return b.String()
}

// shortestSummary is the shortest start of a summary that is worth showing.
const shortestSummary = 8

// evidenceCells gives a line to each kind and to each run's command, and at least one to the node.
func (s *State) evidenceCells(n *Node, now Checkout, room int) []string {
	standings := s.standingsAt(n, now)
	var cells []string
	for _, st := range standings[:min(len(standings), maxKindsShown)] {
		grade := ""
		if n.begun() || n.Name == s.Current {
			grade = ": " + string(st.Grade)
		}
		cell := text.Clip(text.Line(st.Kind), room-len(grade)) + grade
		switch spare := room - len(cell) - len(" ()"); {
		case st.Run() != nil:
			line := "  $ " + text.Line(st.Command())
			cells = append(cells, cell, text.Clip(line, room))
		case st.Record != nil && st.Grade != Waived && spare >= shortestSummary:
			summary := text.Line(text.Squeeze(st.Record.Summary))
			cells = append(cells, cell+" ("+text.Clip(summary, spare)+")")
		default:
			cells = append(cells, cell)
		}
	}
	if more := len(standings) - maxKindsShown; more > 0 {
		cells = append(cells, "and "+text.Count(more, "more kind"))
	}
	if cells == nil {
		return []string{""}
	}
	return cells
}

// everyRecord lists all that the state holds in words, those of earlier attempts too.
func (s *State) everyRecord() string {
	var b strings.Builder
	if s.Source != nil {
		b.WriteString("Source:\n" + quote(*s.Source, "  "))
	}
	b.WriteString("Records:\n")
	for _, n := range s.Nodes {
		earlier := len(n.Evidence) - len(n.attemptRecords())
		for i, e := range n.Evidence {
			heading := fmt.Sprintf("%s at %s: %s", e.Kind, n.Name, e.basis())
			if i < earlier {
				heading += ", in an earlier attempt"
			}
			b.WriteString(quote(text.Line(heading), "  ") + quote(e.Summary, "    "))
			if waiver := e.extra().Waiver; waiver != e.Summary {
				b.WriteString(quote(waiver, "    "))
			}
			if e.Command != nil {
				fmt.Fprintf(&b, "    $ %s\n", text.Line(*e.Command))
			}
			if e.Path != nil {
				fmt.Fprintf(&b, "    See %s\n", text.Line(*e.Path))
			}
		}
		for _, signature := range n.Signatures {
			b.WriteString("  a failure at " + brief(n.Name) + "\n" + quote(signature, "    "))
		}
		if n.Pawl.Summary != "" {
			b.WriteString("  the end of " + brief(n.Name) + "\n" + quote(n.Pawl.Summary, "    "))
		}
	}
	if reason := s.Block().Reason; reason != "" {
		b.WriteString("Blocked:\n" + quote(reason, "  "))
	}
	return b.String()
}

// basis says what a record rests on.
func (e Evidence) basis() string {
	switch {
	case e.extra().Waiver != "":
		return string(Waived)
	case e.extra().Run != nil:
		return string(e.Result) + ", as pawl saw"
	case e.Kind == approvalKind:
		return "given"
	}
	return string(e.Result) + ", on the agent's word"
}
