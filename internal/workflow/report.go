package workflow

import (
	"fmt"
	"slices"
)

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

// Report grades the evidence against the content's fingerprint.
func (s *State) Report(content string) Report {
	r := Report{
		ID: s.ID, Goal: s.Goal, Source: valueOf(s.Source), Status: s.Status, Current: s.Current, Block: s.Block(),
		Lacking: s.Lacking(content), Waivers: s.Waivers(), Advice: s.Next(content),
	}
	for _, n := range s.Nodes {
		r.Nodes = append(r.Nodes, NodeReport{n.Name, n.Status, n.Attempts, n.MaxAttempts, s.standingsAt(n, content)})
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
	e, standings := &n.Evidence[len(n.Evidence)-1], n.standings(AnyContent)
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
