package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Step is one command's change to a state, with the events that tell of it. A method that returns
// an error has changed nothing.
type Step struct {
	*State
	at     Timestamp
	events []event
}

// event is one line of the ledger, events.jsonl.
type event struct {
	At         Timestamp `json:"at"`
	WorkflowID string    `json:"workflowId"`
	Type       string    `json:"type"`
	Goal       string    `json:"goal,omitempty"`
	Source     string    `json:"source,omitempty"`
	Node       string    `json:"node,omitempty"`
	Attempt    int       `json:"attempt,omitzero"`
	Evidence   *Evidence `json:"evidence,omitzero"`
	Outcome    Outcome   `json:"outcome,omitempty"`
	Signature  string    `json:"signature,omitempty"`
	Current    string    `json:"currentNode,omitempty"`
	By         string    `json:"by,omitempty"`
	Summary    string    `json:"summary,omitempty"`
	Reason     string    `json:"reason,omitempty"`
}

// These are the types of event. Asterweave uses the same names.
const (
	workflowInitialized = "workflow.initialized"
	workflowPaused      = "workflow.paused"
	workflowResumed     = "workflow.resumed"
	nodeEntered         = "node.entered"
	nodeCompleted       = "node.completed"
	failureRepeated     = "node.failure-repeated"
	attemptsSpent       = "node.budget-exhausted"
	evidenceRecorded    = "evidence.recorded"
	approvalRecorded    = "approval.recorded"
)

func newStep(s *State, now time.Time) *Step { return &Step{State: s, at: TimestampOf(now)} }

func (s *Step) emit(e event) {
	e.At, e.WorkflowID = s.at, s.ID
	s.UpdatedAt = s.at
	s.events = append(s.events, e)
}

// Brief is what a new workflow sets out to do.
type Brief struct {
	Goal, Source, Graph string
}

// begin makes a new workflow, at its first node.
func begin(id string, b Brief, now time.Time) (*Step, error) {
	nodes := newGraph(b.Graph)
	if nodes == nil {
		return nil, fmt.Errorf("there is no graph %q", b.Graph)
	}
	if err := sanitize(&b.Goal, &b.Source); err != nil {
		return nil, err
	}
	s := newStep(&State{
		SchemaVersion: schemaVersion, ID: id, Goal: b.Goal, Source: orNull(b.Source),
		Status: Active, Current: nodes[0].Name, Nodes: nodes, CreatedAt: TimestampOf(now),
	}, now)
	s.emit(event{Type: workflowInitialized, Goal: b.Goal, Source: b.Source})
	return s, nil
}

// Enter starts work on the current node. Entering it again changes nothing.
func (s *Step) Enter(node string) error {
	n, err := s.workingOn(node)
	if err == nil {
		s.enter(n)
	}
	return err
}

func (s *Step) enter(n *Node) {
	if n.Status == NodeRunning {
		return
	}
	if !n.begun() || n.Status == NodePassed {
		n.StartedAt = &s.at
		n.Pawl.EvidenceFrom = len(n.Evidence)
		n.Pawl.Visits++
	}
	n.Status, n.Attempts = NodeRunning, n.Pawl.Failures+1
	n.CompletedAt, n.Outcome = nil, nil
	s.emit(event{Type: nodeEntered, Node: n.Name, Attempt: n.Attempts})
}

// Outcome is how an attempt at a node ends.
type Outcome string

// These outcomes have rules of their own. All the others block the workflow, as NeedsHuman does.
const (
	Pass          Outcome = "pass"
	FailRetryable Outcome = "fail-retryable"
	FailReplan    Outcome = "fail-replan"
	NeedsHuman    Outcome = "needs-human"
	abort         Outcome = "abort"
)

// Outcomes lists what [Step.Complete] accepts.
func Outcomes() []Outcome {
	return []Outcome{
		Pass, FailRetryable, FailReplan,
		"blocked", NeedsHuman, "policy-denied", "security-escalation", abort,
	}
}

// Fails reports whether the outcome spends an attempt.
func (o Outcome) Fails() bool { return o == FailRetryable || o == FailReplan }

// Ending is how the agent ends an attempt.
type Ending struct {
	Outcome Outcome
	// Signature names a failure, so that its repeat is noticed.
	Signature string
	// Summary says what failed, or what the person has to settle.
	Summary string
}

// Complete ends the attempt at the current node.
func (s *Step) Complete(node string, end Ending, now Checkout) error {
	n, err := s.workingOn(node)
	if err != nil {
		return err
	}
	if err := sanitize(&end.Signature, &end.Summary); err != nil {
		return err
	}
	switch {
	case !slices.Contains(Outcomes(), end.Outcome):
		return fmt.Errorf("%q is not an outcome", end.Outcome)
	case end.Outcome == Pass:
		return s.pass(n, end, now)
	case end.Outcome.Fails():
		s.fail(n, end)
	case end.Outcome == abort:
		return s.Abort(end.Summary)
	default:
		s.block(Block{Reason: string(end.Outcome), Question: end.Summary})
		s.close(n, NodeBlocked, end)
	}
	return nil
}

func (s *Step) pass(n *Node, end Ending, now Checkout) error {
	if n.Name == approveNode {
		return errors.New("approve passes only on a person's approval")
	}
	if err := s.mayPass(now); err != nil {
		return err
	}
	s.enter(n)
	s.advance(n, end)
	return nil
}

// mayPass returns an error that says what keeps the current node from passing, if anything does.
func (s *State) mayPass(now Checkout) error {
	lacking := s.Lacking(now)
	if len(lacking) == 0 {
		return nil
	}
	if slices.ContainsFunc(lacking, graded(Stale)) {
		if _, err := now.ContentID(); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s cannot pass: %s", brief(s.Current), s.describe(lacking))
}

func (s *Step) advance(n *Node, end Ending) {
	if next := s.index(n.Name) + 1; next < len(s.Nodes) {
		s.Current = s.Nodes[next].Name
	} else {
		s.Current, s.Status = doneNode, Completed
	}
	s.close(n, NodePassed, end)
}

// fail sends the workflow back, and charges the node one attempt.
func (s *Step) fail(n *Node, end Ending) {
	s.enter(n)
	s.Current = s.nodeAfterFailure(n, end.Outcome)
	s.close(n, NodePending, end)
	s.Pawl.FailedAt, s.Pawl.Failure = n.Name, cmp.Or(end.Summary, end.Signature)
	for _, again := range s.Nodes[s.index(s.Current):] {
		again.Status = NodePending
		again.StartedAt, again.CompletedAt, again.Outcome = nil, nil, nil
	}
	if n.Name == approveNode && end.Outcome == FailReplan {
		return // Turning a plan down is no failure of approve, which has only one attempt.
	}
	n.Pawl.Failures++
	repeated := slices.Contains(n.Signatures, end.Signature)
	if end.Signature != "" {
		n.Signatures = append(n.Signatures, end.Signature)
	}
	switch {
	case repeated:
		s.block(repeatBlock(n, end.Signature))
		s.emit(event{Type: failureRepeated, Node: n.Name, Signature: end.Signature})
	case n.Pawl.Failures >= n.MaxAttempts:
		s.block(spentBlock(n))
		s.emit(event{Type: attemptsSpent, Node: n.Name})
	}
}

// nodeAfterFailure returns the node that a failure leads to, which never lies ahead.
func (s *State) nodeAfterFailure(n *Node, outcome Outcome) string {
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

func (s *Step) close(n *Node, status NodeStatus, end Ending) {
	n.Status, n.Outcome, n.CompletedAt = status, &end.Outcome, &s.at
	n.Pawl.Summary = end.Summary
	s.emit(event{
		Type: nodeCompleted, Node: n.Name, Outcome: end.Outcome, Signature: end.Signature,
		Summary: end.Summary, Current: s.Current,
	})
}

// Approve passes the approve node, which nothing else can.
func (s *Step) Approve(by, summary string, now Checkout) error {
	n, err := s.workingOn(approveNode)
	if err != nil {
		return err
	}
	if err := cmp.Or(sanitize(&by, &summary), s.mayPass(now)); err != nil {
		return err
	}
	s.enter(n)
	s.Approvals = append(s.Approvals, Approval{By: by, Summary: summary, ApprovedAt: s.at})
	s.emit(event{Type: approvalRecorded, By: by, Summary: summary})
	s.record(n, Evidence{
		Kind: approvalKind, Summary: by + ": " + summary, Result: ResultPass,
		Pawl: &evidenceExtra{},
	})
	s.advance(n, Ending{Outcome: Pass})
	return nil
}

// Pause blocks the workflow at the person's wish.
func (s *Step) Pause(reason string) error {
	if err := cmp.Or(s.mustBeActive(), sanitize(&reason)); err != nil {
		return err
	}
	s.block(Block{Reason: strings.TrimSuffix("paused: "+reason, ": ")})
	s.emit(event{Type: workflowPaused, Current: s.Current, Reason: reason})
	return nil
}

// Resume lifts a block. A node that had spent its attempts gets them all back.
func (s *Step) Resume() error {
	if s.Status != Blocked {
		return fmt.Errorf("the workflow is %s, not blocked", s.Status)
	}
	if spent := s.node(s.Block().Spent); spent != nil {
		spent.Pawl.Failures, spent.Signatures = 0, nil
	}
	if n := s.node(s.Current); n.Status != NodeRunning {
		n.Status = NodePending
	}
	s.Status, s.Pawl.Block = Active, Block{}
	s.emit(event{Type: workflowResumed, Current: s.Current})
	return nil
}

// Abort ends the workflow for good.
func (s *Step) Abort(reason string) error {
	if !s.Unfinished() {
		return s.mustBeActive()
	}
	if err := sanitize(&reason); err != nil {
		return err
	}
	s.Status, s.Pawl.Block = Aborted, Block{}
	s.close(s.node(s.Current), NodeFailed, Ending{Outcome: abort, Summary: reason})
	return nil
}

func (s *Step) block(b Block) { s.Status, s.Pawl.Block = Blocked, b }

func (s *State) mustBeActive() error {
	switch s.Status {
	case Active:
		return nil
	case Blocked:
		return fmt.Errorf("the workflow is blocked (%s)", brief(s.Block().Reason))
	default:
		return fmt.Errorf("the workflow is %s", s.Status)
	}
}

// workingOn returns the named node, provided that the workflow is active and at that node.
func (s *State) workingOn(name string) (*Node, error) {
	if err := s.mustBeActive(); err != nil {
		return nil, err
	}
	switch n, at := s.node(name), brief(s.Current); {
	case n == nil:
		return nil, fmt.Errorf("this workflow has no node %s; it is at %s", brief(name), at)
	case name != s.Current:
		return nil, fmt.Errorf("the workflow is at %s, not at %s", at, brief(name))
	default:
		return n, nil
	}
}
