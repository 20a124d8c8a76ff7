package workflow

import "slices"

// adopt works out pawl's own fields for a node that Asterweave wrote. Its
// count of attempts includes mere visits, so only signatures prove a failure.
func (n *Node) adopt() {
	n.Pawl = &nodeExtra{Failures: min(len(n.Signatures), max(n.MaxAttempts-1, 0))}
	if n.Status == NodePassed {
		return
	}
	for i, e := range n.Evidence {
		if !n.begun() || e.RecordedAt < valueOf(n.StartedAt) {
			n.Pawl.EvidenceFrom = i + 1
		}
	}
}

// inferBlock works out why Asterweave, which records no reason, blocked the workflow.
func (s *State) inferBlock() Block {
	for _, n := range s.Nodes[s.index(s.Current):] {
		if last := len(n.Signatures) - 1; last > 0 && slices.Contains(n.Signatures[:last], n.Signatures[last]) {
			return repeatBlock(n, n.Signatures[last])
		}
	}
	switch n := s.node(s.Current); {
	case n.outcome().Fails(), n.Status == NodePending && n.Attempts >= n.MaxAttempts:
		return spentBlock(n)
	case n.outcome() != "":
		return Block{Reason: string(n.outcome())}
	}
	return Block{Reason: "paused"}
}
