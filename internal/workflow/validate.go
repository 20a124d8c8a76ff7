package workflow

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/jsonfile"
)

// faults lists what no sequence of commands could have led to.
func (s *State) faults() []string {
	var faults []string
	reached := len(s.reached())
	for i, n := range s.Nodes {
		name, behind := brief(n.Name), i < reached && n.Name != s.Current
		switch {
		case !slices.Contains([]NodeStatus{NodePending, NodeRunning, NodePassed, NodeBlocked, NodeFailed}, n.Status):
			faults = append(faults, fmt.Sprintf("%s has the unknown status %s", name, brief(string(n.Status))))
		case behind != (n.Status == NodePassed):
			faults = append(faults, fmt.Sprintf("%s is %s, yet the workflow is at %s", name, n.Status, brief(s.Current)))
		case behind && n.Name == approveNode && len(s.Approvals) == 0:
			faults = append(faults, "approve has passed without an approval")
		case behind:
			for _, st := range n.standings(AnyContent) {
				if st.Grade == Missing {
					faults = append(faults, fmt.Sprintf("%s has passed without %s evidence", name, st.Kind))
				}
			}
		}
	}
	return faults
}

// ledgerFaults lists where the ledger is damaged or disagrees with the state.
func (s *State) ledgerFaults(ledger []byte) []string {
	var (
		faults   []string
		number   int
		events   int
		recorded = map[string]int{}
		at       = s.Current
	)
	for line := range bytes.Lines(jsonfile.Text(ledger)) {
		var e event
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if !jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true)) {
			faults = append(faults, fmt.Sprintf("line %d of %s is not JSON", number, ledgerName))
		}
		if json.Unmarshal(line, &e, jsontext.AllowInvalidUTF8(true)) != nil || e.WorkflowID != s.ID {
			continue // another tool's event
		}
		events++
		if e.Evidence != nil && e.Evidence.Pawl != nil {
			recorded[e.Node]++
		}
		if e.Current != "" {
			at = e.Current
		} else if e.Type == nodeEntered {
			at = e.Node
		}
	}
	if int64(len(ledger)) < s.Pawl.Ledger.To || events == 0 {
		faults = append(faults, ledgerName+" has lost events")
	} else if at != s.Current {
		faults = append(faults, fmt.Sprintf("%s ends at %s, but the state is at %s", ledgerName, brief(at), brief(s.Current)))
	}
	for _, n := range s.Nodes {
		if held := n.ownRecords(); held != recorded[n.Name] {
			faults = append(faults, fmt.Sprintf("the records at %s number %d in the state and %d in the ledger", brief(n.Name), held, recorded[n.Name]))
		}
	}
	return faults
}

// ownRecords counts the evidence that pawl wrote.
func (n *Node) ownRecords() (count int) {
	for _, e := range n.Evidence {
		if e.Pawl != nil {
			count++
		}
	}
	return count
}
