package workflow

import (
	"fmt"
	"strings"

	"pawl/internal/text"
)

// Report is where a workflow stands, for programs to read.
type Report struct {
	ID      string       `json:"workflowId,omitempty"`
	Goal    string       `json:"goal,omitempty"`
	Source  string       `json:"source,omitempty"`
	Status  Status       `json:"status"`
	Current string       `json:"currentNode,omitempty"`
	Block   Block        `json:"block,omitzero"`
	Setback string       `json:"lastFailure,omitempty"`
	Plan    string       `json:"plan,omitempty"`
	Nodes   []NodeReport `json:"nodes"`
	// Lacking is what keeps the current node from passing.
	Lacking []Standing `json:"lacking"`
	Waivers []Standing `json:"waivers"`
	Advice
}

// NodeReport is one node of a [Report].
type NodeReport struct {
	Name   string     `json:"name"`
	Status NodeStatus `json:"status"`
	// Waived means that the node passed without some of its evidence.
	Waived      bool       `json:"waived,omitzero"`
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
		ID: s.ID, Goal: s.Goal, Source: valueOf(s.Source), Status: s.Status, Current: s.Current,
		Block: s.Block(), Setback: s.Setback(), Plan: s.Plan(),
		Lacking: s.Lacking(now), Waivers: s.Waivers(), Advice: s.Next(now),
	}
	for _, n := range s.Nodes {
		r.Nodes = append(r.Nodes, NodeReport{
			Name: n.Name, Status: n.Status, Waived: n.passedByWaiver(),
			Attempts: n.Attempts, MaxAttempts: n.MaxAttempts, Evidence: s.standingsAt(n, now),
		})
	}
	return r
}

// Plan returns all that the agent recorded of its latest plan, or "".
func (s *State) Plan() string { return s.recorded(planNode, planNode) }

// Criteria returns all that the agent recorded of what will count as done, or "".
func (s *State) Criteria() string {
	task, requirements := s.recorded("intake", "task"), s.recorded("challenge", "requirements")
	return strings.TrimSpace(task + "\n\n" + requirements)
}

// recorded joins the summaries of one kind in a node's latest attempt, and names their files.
func (s *State) recorded(node, kind string) string {
	n := s.node(node)
	if n == nil {
		return ""
	}
	var parts []string
	for _, e := range n.attemptRecords() {
		if e.Kind != kind {
			continue
		}
		parts = append(parts, text.Clean(e.Summary))
		if e.Path != nil {
			parts = append(parts, "The details are in "+text.Line(*e.Path))
		}
	}
	return strings.Join(parts, "\n\n")
}

// Approval returns the approval of the present plan, or nil if it has none.
func (s *State) Approval() *Approval {
	if n := s.node(approveNode); n == nil || n.Status != NodePassed || len(s.Approvals) == 0 {
		return nil
	}
	return &s.Approvals[len(s.Approvals)-1]
}

// Setback returns what the agent said of the failure that the workflow has yet to get past, or "".
func (s *State) Setback() string {
	n := s.node(s.Pawl.FailedAt)
	if n == nil || n.Status == NodePassed || s.Pawl.Failure == "" {
		return ""
	}
	return "At " + brief(n.Name) + ": " + s.Pawl.Failure
}

// AbortReason returns why the workflow was aborted, in the words of whoever did it, or "".
func (s *State) AbortReason() string {
	if s.Status != Aborted {
		return ""
	}
	return s.node(s.Current).Pawl.Summary
}

// Briefing tells a conversation that has lost its context all that it needs to go on with the
// workflow. If the agent's own words do not fit in about limit bytes, it names the command that
// prints them whole.
func (s *State) Briefing(now Checkout, limit int) string {
	planHeading := "The plan, not yet approved:"
	if a := s.Approval(); a != nil {
		planHeading = fmt.Sprintf("The plan, approved by %s (%s):", brief(a.By), brief(a.Summary))
	}
	var words strings.Builder
	for _, part := range [][2]string{
		{"The goal:", s.Goal},
		{"The question that waits for the person:", s.Block().Question},
		{"The last failure:", s.Setback()},
		{"What counts as done:", s.Criteria()},
		{planHeading, s.Plan()},
	} {
		if part[1] != "" {
			fmt.Fprintf(&words, "%s\n%s\n\n", part[0], text.Clean(part[1]))
		}
	}
	opening := fmt.Sprintf("This conversation has a workflow, which is %s.\n%s\n\n",
		s.Where(), s.Sketch(""))
	ending := s.Next(now).String()
	if s.AgentsMove() {
		ending = "Go on with it, by the deliver skill, unless the user asks for something else.\n" +
			ending
	}
	room := limit - len(opening) - len(ending)
	if words.Len() > room {
		ending = "\n\nThat is cut short. Read all of it before you go on:\n  " +
			command("status --full") + "\n" + ending
	}
	return opening + text.Clip(words.String(), room) + ending
}

// Position changes whenever the workflow moves, and only then.
func (s *State) Position() string {
	records, failures := 0, 0
	for _, n := range s.Nodes {
		records += len(n.Evidence)
		failures += n.Pawl.Failures
	}
	n := valueOf(s.node(s.Current))
	return fmt.Sprintf("%s %d %s %d %d %d",
		brief(s.ID), s.index(s.Current), n.Status, n.Attempts, records, failures)
}

// Attempt says which attempt the current node is on.
func (s *State) Attempt() string {
	n := s.node(s.Current)
	return fmt.Sprintf("attempt %d of %d", n.Attempts, n.MaxAttempts)
}

// Receipt says what the record that was just added to a node counts for.
func (s *State) Receipt(node string) string {
	n := s.node(node)
	e := &n.Evidence[len(n.Evidence)-1]
	st, isRun := n.standing(e.Kind, Unchanged), e.extra().Run != nil
	recorded := fmt.Sprintf("Recorded %s at %s: %s", e.Kind, brief(node), e.Result)
	switch {
	case e.extra().Waiver != "":
		return fmt.Sprintf("%s at %s is %s. The person sees that, and your reason.",
			e.Kind, brief(node), st.Verdict())
	case isRun && st.Grade == Stale:
		return recorded + ", but files changed while it ran, so it is stale. If the command " +
			"itself changes them every time, list them in stopGate.ignore."
	case isRun && st.Grade == Red:
		return fmt.Sprintf("%s (%s). A baseline may be red, so it counts.", recorded, e.Summary)
	case isRun:
		return fmt.Sprintf("%s (%s).", recorded, e.Summary)
	case st.Grade == Missing:
		return recorded + ", as a note. Only a run or a waiver counts for this kind."
	case st.Grade == Failing && e.Result != ResultFail:
		return recorded + ", as a note. It does not clear the failure."
	}
	return recorded + "."
}
