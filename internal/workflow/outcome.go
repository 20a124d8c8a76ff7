package workflow

import (
	"errors"
	"fmt"
	"slices"
)

// Outcome is how an attempt at a node ends.
type Outcome string

// The outcomes that move a workflow, and the one that a nudge offers as the way out.
const (
	Pass          Outcome = "pass"
	FailRetryable Outcome = "fail-retryable"
	FailReplan    Outcome = "fail-replan"
	NeedsHuman    Outcome = "needs-human"
	abort         Outcome = "abort"
)

// Outcomes lists what Complete accepts.
func Outcomes() []Outcome {
	return []Outcome{Pass, FailRetryable, FailReplan, "blocked", NeedsHuman, "policy-denied", "security-escalation", abort}
}

// Fails reports whether the outcome spends an attempt.
func (o Outcome) Fails() bool { return o == FailRetryable || o == FailReplan }

// Complete ends the attempt at the current node. A signature names a failure,
// so that its repeat is noticed; content is the fingerprint that tests must match.
func (s *Step) Complete(node string, outcome Outcome, signature, content string) error {
	n, err := s.workingOn(node)
	if err != nil {
		return err
	}
	if err := admit(&signature); err != nil {
		return err
	}
	switch {
	case !slices.Contains(Outcomes(), outcome):
		return fmt.Errorf("%q is not an outcome", outcome)
	case outcome == Pass:
		return s.pass(n, content)
	case outcome.Fails():
		s.fail(n, outcome, signature)
	case outcome == abort:
		return s.Abort()
	default:
		s.block(Block{Reason: string(outcome)})
		s.close(n, NodeBlocked, outcome, signature)
	}
	return nil
}

func (s *Step) pass(n *Node, content string) error {
	if n.Name == approveNode {
		return errors.New("approve passes only on a person's approval")
	}
	if err := s.mayPass(content); err != nil {
		return err
	}
	s.enter(n)
	s.advance(n)
	return nil
}

func (s *State) mayPass(content string) error {
	if lacking := s.Lacking(content); len(lacking) > 0 {
		return fmt.Errorf("%s cannot pass: %s", brief(s.Current), s.describe(lacking))
	}
	return nil
}

func (s *Step) advance(n *Node) {
	if next := s.index(n.Name) + 1; next < len(s.Nodes) {
		s.Current = s.Nodes[next].Name
	} else {
		s.Current, s.Status = doneNode, Completed
	}
	s.close(n, NodePassed, Pass, "")
}

// fail sends the workflow back and charges the node. A plan that is turned
// down is no failure of approve, which has only the one attempt.
func (s *Step) fail(n *Node, outcome Outcome, signature string) {
	s.enter(n)
	s.Current = s.retreat(n, outcome)
	s.close(n, NodePending, outcome, signature)
	for _, again := range s.Nodes[s.index(s.Current):] {
		again.Status, again.StartedAt, again.CompletedAt, again.Outcome = NodePending, nil, nil, nil
	}
	if n.Name == approveNode && outcome == FailReplan {
		return
	}
	n.Pawl.Failures++
	repeated := slices.Contains(n.Signatures, signature)
	if signature != "" {
		n.Signatures = append(n.Signatures, signature)
	}
	switch {
	case repeated:
		s.block(repeatBlock(n, signature))
		s.tell(event{Type: "node.failure-repeated", Node: n.Name, Signature: signature})
	case n.Pawl.Failures >= n.MaxAttempts:
		s.block(spentBlock(n))
		s.tell(event{Type: "node.budget-exhausted", Node: n.Name})
	}
}

// retreat is the node that a failure leads to, which never lies ahead.
func (s *State) retreat(n *Node, outcome Outcome) string {
	target := n.Name
	if outcome == FailReplan {
		target = planNode
	} else if roleOf(n.Name).judgesCode {
		target = implementNode
	}
	if i := s.index(target); i < 0 || i > s.index(n.Name) {
		return n.Name
	}
	return target
}

func (s *Step) close(n *Node, status NodeStatus, outcome Outcome, signature string) {
	n.Status, n.Outcome, n.CompletedAt = status, &outcome, &s.at
	s.tell(event{Type: "node.completed", Node: n.Name, Outcome: outcome, Signature: signature, Current: s.Current})
}
