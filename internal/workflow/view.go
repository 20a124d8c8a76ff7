package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"pawl/internal/text"
)

// Where says where the workflow stands: "active at test".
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

// QuotedGoal is the goal, fit for a message.
func (s *State) QuotedGoal() string { return `"` + brief(s.Goal) + `"` }

// PlanSummary is what the agent last recorded of its plan, fit for a message, or "".
func (s *State) PlanSummary() string {
	if n := s.node(planNode); n != nil {
		return brief(valueOf(n.standings(Unchanged)[0].Record).Summary)
	}
	return ""
}

// Summary is the workflow in one line.
func (s *State) Summary() string { return s.QuotedGoal() + " is " + s.Where() }

// Sketch draws the graph in a few lines, each starting with indent.
func (s *State) Sketch(indent string) string {
	const glue = "\x00" // It keeps a mark on the line of its name.
	marks := make([]string, len(s.Nodes))
	for i, n := range s.Nodes {
		marks[i] = s.mark(n) + glue + brief(n.Name)
	}
	return strings.ReplaceAll(text.Wrap(strings.Join(marks, glue+"→ "), text.Columns, indent), glue, " ")
}

func (s *State) mark(n *Node) string {
	switch {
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

// Drawing shows the goal, then each node with its state, attempt and evidence, then any waivers.
func (s *State) Drawing(now Checkout) string {
	if !s.Unfinished() {
		now = Unchanged
	}
	var b strings.Builder
	fmt.Fprintln(&b, Paragraph(inFull(s.Goal)))
	facts := s.Where()
	if s.Source != nil {
		facts += ", from " + brief(*s.Source)
	}
	fmt.Fprintf(&b, "%s\n\n", Paragraph(facts+", changed "+text.Ago(s.UpdatedAt.Time())))

	nameWidth := len("node")
	for _, n := range s.Nodes {
		nameWidth = max(nameWidth, utf8.RuneCountInString(columnName(n)))
	}
	row := func(mark, name, status, attempt, evidence string) {
		line := fmt.Sprintf("  %s %-*s  %-7s  %-7s  %s", mark, nameWidth, name, status, attempt, evidence)
		fmt.Fprintln(&b, strings.TrimRight(line, " "))
	}
	room := text.Columns - nameWidth - len("  x   pending  attempt  ")
	row(" ", "node", "state", "attempt", "evidence")
	for _, n := range s.Nodes {
		cells := s.evidenceCells(n, now, room)
		row(s.mark(n), columnName(n), text.Clip(text.Line(string(n.Status)), 7), fmt.Sprintf("%d/%d", n.Attempts, n.MaxAttempts), cells[0])
		for _, cell := range cells[1:] {
			row("│", "", "", "", cell)
		}
	}
	if waivers := s.waiverNote(); waivers != "" {
		fmt.Fprintf(&b, "\n%s\n", waivers)
	}
	return b.String()
}

// brief makes stored or typed text fit to quote in a message.
func brief(s string) string { return text.Clip(text.Line(s), 200) }

// inFull is brief for text that the reader came to see.
func inFull(s string) string { return text.Clip(text.Clean(s), 2000) }

func columnName(n *Node) string { return text.Clip(text.Line(n.Name), 24) }

// leastSummary is the shortest start of a summary that is worth showing.
const leastSummary = 8

// evidenceCells gives a line to each kind and to each run's command, and at least one to the node.
func (s *State) evidenceCells(n *Node, now Checkout, room int) []string {
	standings := s.standingsAt(n, now)
	var cells []string
	for _, st := range standings[:min(len(standings), mostAdvised)] {
		grade := ""
		if n.begun() || n.Name == s.Current {
			grade = ": " + string(st.Grade)
		}
		cell := text.Clip(text.Line(st.Kind), room-len(grade)) + grade
		switch spare := room - len(cell) - len(" ()"); {
		case st.run() != nil:
			cells = append(cells, cell, text.Clip("  $ "+text.Line(valueOf(st.Record.Command)), room))
		case st.Record != nil && st.Grade != Waived && spare >= leastSummary:
			cells = append(cells, cell+" ("+text.Clip(text.Line(st.Record.Summary), spare)+")")
		default:
			cells = append(cells, cell)
		}
	}
	if more := len(standings) - mostAdvised; more > 0 {
		cells = append(cells, "and "+text.Count(more, "more kind"))
	}
	if cells == nil {
		return []string{""}
	}
	return cells
}

// waiverNote lists what was waived and why, or is empty.
func (s *State) waiverNote() string {
	note := ""
	for _, st := range s.Waivers() {
		note = cmp.Or(note, "Waived:") + fmt.Sprintf("\n  %s at %s\n", brief(st.Kind), brief(st.Node)) +
			text.Wrap(inFull(st.Record.Pawl.Waiver), text.Columns, "    ")
	}
	return note
}

// Report is where a workflow stands, for programs to read.
type Report struct {
	ID      string       `json:"workflowId,omitempty"`
	Goal    string       `json:"goal,omitempty"`
	Source  string       `json:"source,omitempty"`
	Status  Status       `json:"status"`
	Current string       `json:"currentNode,omitempty"`
	Block   Block        `json:"block,omitzero"`
	Nodes   []NodeReport `json:"nodes"`
	// Lacking is what keeps the current node from passing.
	Lacking []Standing `json:"lacking"`
	Waivers []Standing `json:"waivers"`
	Advice
}

// NodeReport is one node of a Report.
type NodeReport struct {
	Name        string     `json:"name"`
	Status      NodeStatus `json:"status"`
	Attempts    int        `json:"attempts"`
	MaxAttempts int        `json:"maxAttempts"`
	Evidence    []Standing `json:"evidence"`
}

// Report grades the evidence against the checkout.
func (s *State) Report(now Checkout) Report {
	if !s.Unfinished() {
		now = Unchanged
	}
	r := Report{
		ID: s.ID, Goal: s.Goal, Source: valueOf(s.Source), Status: s.Status, Current: s.Current, Block: s.Block(),
		Lacking: s.Lacking(now), Waivers: s.Waivers(), Advice: s.Next(now),
	}
	for _, n := range s.Nodes {
		r.Nodes = append(r.Nodes, NodeReport{n.Name, n.Status, n.Attempts, n.MaxAttempts, s.standingsAt(n, now)})
	}
	return r
}

// Position changes whenever the workflow moves, and only then.
func (s *State) Position() string {
	records, failures := 0, 0
	for _, n := range s.Nodes {
		records, failures = records+len(n.Evidence), failures+n.Pawl.Failures
	}
	n := valueOf(s.node(s.Current))
	return fmt.Sprint(brief(s.ID), " ", s.index(s.Current), " ", n.Status, " ", n.Attempts, records, failures)
}

// Attempt says which attempt the current node is on.
func (s *State) Attempt() string {
	n := s.node(s.Current)
	return fmt.Sprintf("attempt %d of %d", n.Attempts, n.MaxAttempts)
}

// Receipt says what the record that was just added to a node counts for.
func (s *State) Receipt(node string) string {
	n := s.node(node)
	e, standings := &n.Evidence[len(n.Evidence)-1], n.standings(Unchanged)
	st := Standing{Grade: Missing}
	if i := slices.IndexFunc(standings, func(st Standing) bool { return st.Kind == e.Kind }); i >= 0 {
		st = standings[i]
	}
	recorded := fmt.Sprintf("Recorded %s at %s: %s", e.Kind, brief(node), e.Result)
	switch {
	case e.Pawl.Waiver != "":
		return fmt.Sprintf("Waived %s at %s. The status and the final summary show it.", e.Kind, brief(node))
	case e.Pawl.Run != nil && st.Grade == Stale:
		return recorded + ", but files changed while it ran, so it is stale. If the command itself " +
			"changes them every time, list them in stopGate.ignore."
	case e.Pawl.Run != nil:
		return fmt.Sprintf("%s (%s).", recorded, e.Summary)
	case st.Grade == Missing:
		return recorded + ", as a note. Only a run or a waiver counts for this kind."
	case st.Grade == Failing && e.Result != ResultFail:
		return recorded + ", as a note. It does not clear the failure."
	}
	return recorded + "."
}
