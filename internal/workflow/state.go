package workflow

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/snapshot"
)

// Status is where a workflow stands as a whole.
type Status string

// The statuses of a workflow.
const (
	Active    Status = "active"
	Blocked   Status = "blocked"
	Completed Status = "completed"
	Aborted   Status = "aborted"
)

// NodeStatus is where one node stands.
type NodeStatus string

// The statuses of a node.
const (
	NodePending NodeStatus = "pending"
	NodeRunning NodeStatus = "running"
	NodePassed  NodeStatus = "passed"
	NodeBlocked NodeStatus = "blocked"
	NodeFailed  NodeStatus = "failed"
)

// Timestamp is a time as JavaScript writes it. It is kept as text, so that rewriting another
// program's file does not change it.
type Timestamp string

// TimestampOf spells t in UTC and to the millisecond, so that timestamps sort as their times do.
func TimestampOf(t time.Time) Timestamp {
	return Timestamp(t.UTC().Format("2006-01-02T15:04:05.000Z"))
}

// Time parses the timestamp. It returns the zero time if that fails.
func (s Timestamp) Time() time.Time {
	t, _ := time.Parse(time.RFC3339Nano, string(s))
	return t
}

// unknownFields keeps the members that pawl does not know, so that a rewrite loses none.
type unknownFields struct {
	Unknown jsontext.Value `json:",embed"` //nolint:staticcheck // The library has this option.
}

// State is the file state.json, in Asterweave's format. At every level, what pawl adds to that
// format lies under the key "pawl".
type State struct {
	SchemaVersion int            `json:"schemaVersion"`
	ID            string         `json:"workflowId"`
	Goal          string         `json:"goal"`
	Source        *string        `json:"source"`
	Status        Status         `json:"status"`
	Current       string         `json:"currentNode"`
	Nodes         Nodes          `json:"nodes"`
	StackProfile  jsontext.Value `json:"stackProfile"`
	Approvals     []Approval     `json:"approvals"`
	CreatedAt     Timestamp      `json:"createdAt"`
	UpdatedAt     Timestamp      `json:"updatedAt"`
	Pawl          stateExtra     `json:"pawl"`
	unknownFields
}

type stateExtra struct {
	// Owner is the session that last changed the workflow, if that is known.
	Owner string `json:"owner,omitzero"`
	// Branch is the branch that was checked out at the last change.
	Branch string `json:"branch,omitzero"`
	// Base is the commit that was checked out when the workflow began, if that is known.
	Base string `json:"base,omitzero"`
	// Start is the snapshot that tells old failures from the workflow's own, taken at StartAt.
	Start   snapshot.Ref `json:"start,omitzero"`
	StartAt time.Time    `json:"startAt,omitzero"`
	Block   Block        `json:"block,omitzero"`
	// FailedAt names the node that failed last, and Failure is what the agent said of it.
	FailedAt string `json:"failedAt,omitzero"`
	Failure  string `json:"failure,omitzero"`
	// Ledger is where the events that led to this state lie in events.jsonl.
	Ledger span `json:"ledger"`
	unknownFields
}

// Block says why a workflow is blocked.
type Block struct {
	Reason string `json:"reason"`
	// Question is what the agent needs the person to settle, in its own words.
	Question string `json:"question,omitempty"`
	// Spent names the node that ran out of attempts or repeated a failure, if one did.
	Spent string `json:"spent,omitempty"`
}

func spentBlock(n *Node) Block {
	return Block{Reason: n.Name + " has spent its attempts", Spent: n.Name}
}

func repeatBlock(n *Node, signature string) Block {
	return Block{Reason: n.Name + " failed twice with the signature " + signature, Spent: n.Name}
}

// Nodes are a workflow's graph, in order.
type Nodes []*Node

// Node is one stage of a workflow, with the evidence of all its attempts.
type Node struct {
	Name        string     `json:"-"`
	Status      NodeStatus `json:"status"`
	Attempts    int        `json:"attempts"`
	MaxAttempts int        `json:"maxAttempts"`
	StartedAt   *Timestamp `json:"startedAt"`
	CompletedAt *Timestamp `json:"completedAt"`
	Outcome     *Outcome   `json:"outcome"`
	Evidence    []Evidence `json:"evidence"`
	Signatures  []string   `json:"failureSignatures"`
	Pawl        *nodeExtra `json:"pawl"`
	unknownFields
}

type nodeExtra struct {
	// Failures counts the attempts spent since a person last renewed them.
	Failures int `json:"failures"`
	// Visits counts the times that the node began with a clean slate.
	Visits int `json:"visits"`
	// EvidenceFrom is the index of the latest visit's first record.
	EvidenceFrom int `json:"evidenceFrom"`
	// Summary is what the agent said as it last ended an attempt.
	Summary string `json:"summary,omitzero"`
	unknownFields
}

// Approval is a person's consent to a plan.
type Approval struct {
	By         string    `json:"by"`
	Summary    string    `json:"summary"`
	ApprovedAt Timestamp `json:"approvedAt"`
	unknownFields
}

// Unfinished reports whether there is still work to go on with.
func (s *State) Unfinished() bool { return s.Status == Active || s.Status == Blocked }

// AgentsMove reports whether the agent can go on. At approve, the next move is a person's.
func (s *State) AgentsMove() bool { return s.Status == Active && s.Current != approveNode }

// AwaitsApproval reports whether the plan is waiting for a person.
func (s *State) AwaitsApproval() bool { return s.Status == Active && s.Current == approveNode }

// Block says why the workflow is blocked, if it is.
func (s *State) Block() Block {
	switch {
	case s.Status != Blocked:
		return Block{}
	case s.Pawl.Block.Reason == "":
		return s.inferBlock()
	}
	return s.Pawl.Block
}

// index returns a node's place in the graph, or -1.
func (s *State) index(name string) int {
	return slices.IndexFunc(s.Nodes, func(n *Node) bool { return n.Name == name })
}

// node returns the named node, or nil if the graph has none.
func (s *State) node(name string) *Node {
	if i := s.index(name); i >= 0 {
		return s.Nodes[i]
	}
	return nil
}

// reached returns the graph up to and including the current node.
func (s *State) reached() Nodes {
	if i := s.index(s.Current); i >= 0 {
		return s.Nodes[:i+1]
	}
	return s.Nodes
}

func (n *Node) outcome() Outcome { return valueOf(n.Outcome) }

// begun reports whether an attempt is in hand, running or interrupted by a block.
func (n *Node) begun() bool {
	if n.Status == NodeRunning || n.Status == NodePassed {
		return true
	}
	return n.StartedAt != nil && !n.outcome().Fails()
}

// attemptRecords returns the evidence of the attempt in hand, or of the one that passed.
func (n *Node) attemptRecords() []Evidence {
	if !n.begun() {
		return nil
	}
	return n.Evidence[n.Pawl.EvidenceFrom:]
}

// orNull returns a pointer to s, or nil, which is JSON's null, if s is empty.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// valueOf returns what p points to, or the zero value if p is nil.
func valueOf[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
