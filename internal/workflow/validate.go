package workflow

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/jsonfile"
	"pawl/internal/project"
)

// Validate recovers from any crash, and then lists what is wrong with the state or its ledger.
func Validate(ctx context.Context, p *project.Project) (s *State, faults []string, err error) {
	s, unlock, err := open(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	ledger, end, err := folderOf(p).openLedger()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = ledger.Close() }()
	lines := make([]byte, end)
	if _, err := ledger.ReadAt(lines, 0); err != nil {
		return nil, nil, err
	}
	return s, append(s.faults(), s.ledgerFaults(lines)...), nil
}

type faultList []string

func (l *faultList) addf(format string, args ...any) {
	*l = append(*l, fmt.Sprintf(format, args...))
}

// faults lists what no sequence of commands could have led to.
func (s *State) faults() []string {
	var faults faultList
	known := []NodeStatus{NodePending, NodeRunning, NodePassed, NodeBlocked, NodeFailed}
	reached := len(s.reached())
	for i, n := range s.Nodes {
		name, behind := brief(n.Name), i < reached && n.Name != s.Current
		switch {
		case !slices.Contains(known, n.Status):
			faults.addf("%s has the unknown status %s", name, brief(string(n.Status)))
		case behind != (n.Status == NodePassed):
			faults.addf("%s is %s, yet the workflow is at %s", name, n.Status, brief(s.Current))
		case behind && n.Name == approveNode && len(s.Approvals) == 0:
			faults.addf("approve has passed without an approval")
		case behind:
			for _, st := range n.standings(Unchanged) {
				if st.Grade == Missing {
					faults.addf("%s has passed without %s evidence", name, st.Kind)
				}
			}
		}
	}
	return faults
}

// ledgerFaults lists where the ledger is damaged or disagrees with the state.
func (s *State) ledgerFaults(ledger []byte) []string {
	var (
		faults   faultList
		number   int
		events   int
		recorded = map[string]int{}
		at       = s.Current
	)
	for line := range bytes.Lines(jsonfile.Text(ledger)) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if !jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true)) {
			faults.addf("line %d of %s is not JSON", number, ledgerName)
		}
		var e event
		err := json.Unmarshal(line, &e, jsontext.AllowInvalidUTF8(true))
		if err != nil || e.WorkflowID != s.ID {
			continue // It is another tool's event.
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
		faults.addf("%s has lost events", ledgerName)
	} else if at != s.Current {
		faults.addf("%s ends at %s, but the state is at %s",
			ledgerName, brief(at), brief(s.Current))
	}
	for _, n := range s.Nodes {
		if held := n.ownRecords(); held != recorded[n.Name] {
			faults.addf("the records at %s number %d in the state and %d in the ledger",
				brief(n.Name), held, recorded[n.Name])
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
