package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Step is one command's change to a state, with the events that tell of it.
// A method that returns an error has changed nothing.
type Step struct {
	*State
	at     Stamp
	events []event
}

func newStep(s *State, now time.Time) *Step { return &Step{State: s, at: StampOf(now)} }

func (s *Step) tell(e event) {
	e.At, e.WorkflowID, s.UpdatedAt = s.at, s.ID, s.at
	s.events = append(s.events, e)
}

// Brief is what a new workflow sets out to do.
type Brief struct {
	Goal, Source, Graph string
}

// begin makes a new workflow, at its first node.
func begin(id string, b Brief, now time.Time) (*Step, error) {
	i := slices.IndexFunc(graphs, func(g graph) bool { return g.name == b.Graph })
	if i < 0 {
		return nil, fmt.Errorf("there is no graph %q", b.Graph)
	}
	if err := admit(&b.Goal, &b.Source); err != nil {
		return nil, err
	}
	s := newStep(&State{
		SchemaVersion: schemaVersion, ID: id, Goal: b.Goal, Source: orNull(b.Source),
		Status: Active, Current: graphs[i].nodes[0], CreatedAt: StampOf(now),
	}, now)
	for _, name := range graphs[i].nodes {
		s.Nodes = append(s.Nodes, &Node{Name: name, Status: NodePending, MaxAttempts: roleOf(name).attempts, Pawl: &nodeExtra{}})
	}
	s.tell(event{Type: "workflow.initialized", Goal: b.Goal, Source: b.Source})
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
		n.StartedAt, n.Pawl.EvidenceFrom = &s.at, len(n.Evidence)
		n.Pawl.Visits++
	}
	n.Status, n.Attempts, n.CompletedAt, n.Outcome = NodeRunning, n.Pawl.Failures+1, nil, nil
	s.tell(event{Type: nodeEntered, Node: n.Name, Attempt: n.Attempts})
}

// Approve passes the approve node, which nothing else can.
func (s *Step) Approve(by, summary, content string) error {
	n, err := s.workingOn(approveNode)
	if err != nil {
		return err
	}
	if err := cmp.Or(admit(&by, &summary), s.mayPass(content)); err != nil {
		return err
	}
	s.enter(n)
	s.Approvals = append(s.Approvals, Approval{By: by, Summary: summary, ApprovedAt: s.at})
	s.tell(event{Type: "approval.recorded", By: by, Summary: summary})
	s.record(n, Evidence{Kind: approvalKind, Summary: by + ": " + summary, Result: ResultPass, Pawl: &evidenceExtra{}})
	s.advance(n)
	return nil
}

// Pause blocks the workflow at the person's wish.
func (s *Step) Pause(reason string) error {
	if err := cmp.Or(s.mustBeActive(), admit(&reason)); err != nil {
		return err
	}
	s.block(Block{Reason: strings.TrimSuffix("paused: "+reason, ": ")})
	s.tell(event{Type: "workflow.paused", Current: s.Current, Reason: reason})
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
	s.tell(event{Type: "workflow.resumed", Current: s.Current})
	return nil
}

// Abort ends the workflow for good.
func (s *Step) Abort() error {
	if !s.Unfinished() {
		return s.mustBeActive()
	}
	s.Status, s.Pawl.Block = Aborted, Block{}
	s.close(s.node(s.Current), NodeFailed, abort, "")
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

// workingOn returns the named node, provided that the workflow is active and at it.
func (s *State) workingOn(name string) (*Node, error) {
	if err := s.mustBeActive(); err != nil {
		return nil, err
	}
	switch n := s.node(name); {
	case n == nil:
		return nil, fmt.Errorf("this workflow has no node %s; it is at %s", brief(name), brief(s.Current))
	case name != s.Current:
		return nil, fmt.Errorf("the workflow is at %s, not at %s", brief(s.Current), brief(name))
	default:
		return n, nil
	}
}
