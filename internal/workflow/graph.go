// Package workflow takes one change through a graph of nodes, each of which passes only on
// evidence.
//
// A [State] is the file state.json, in the format of Asterweave, whose workflows pawl can continue.
// Its nodes come in a fixed order, and each requires some kinds of [Evidence]: "plan" requires a
// plan, "test" a unit-test and an integration-test, and so on. Evidence is the agent's claim, a
// waiver, or a run that pawl saw. The records of one kind add up to a [Grade], which for tests
// also depends on whether the [Checkout] has changed since they ran.
//
// A [Step] is one command's change to a state. The rules are methods of State and Step, and do no
// I/O. [Load], [Init] and [Update] keep the state on disk, beside a ledger of every event.
package workflow

import "slices"

// The rules single out these nodes. The name "done" stands for the end of any graph.
const (
	planNode      = "plan"
	approveNode   = "approve"
	implementNode = "implement"
	doneNode      = "done"
)

// The agent's word cannot supply these kinds of evidence.
const (
	approvalKind    = "approval"
	unitTest        = "unit-test"
	integrationTest = "integration-test"
)

// DefaultGraph names the graph with every node.
const DefaultGraph = "default"

// QuickGraph names the graph for small changes.
const QuickGraph = "quick"

// Graphs lists the names that a new workflow can use.
func Graphs() []string { return []string{DefaultGraph, QuickGraph} }

// role is what a node's name means, in whichever graph it appears.
type role struct {
	name     string
	attempts int
	requires []string
	// quick means that the node is in the quick graph too.
	quick bool
	// judgesCode means that a retryable failure of the node is mended in implement.
	judgesCode bool
}

// roles holds the nodes of the default graph, in order.
var roles = []role{
	{name: "intake", attempts: 2, requires: []string{"task"}},
	{name: "analyze", attempts: 2, requires: []string{"repository", "baseline"}},
	{name: "challenge", attempts: 2, requires: []string{"requirements"}},
	{name: planNode, attempts: 2, requires: []string{"plan"}, quick: true},
	{name: approveNode, attempts: 1, requires: []string{approvalKind}, quick: true},
	{name: implementNode, attempts: 3, requires: []string{"change"}, quick: true},
	{
		name: "test", attempts: 3, requires: []string{unitTest, integrationTest},
		quick: true, judgesCode: true,
	},
	{name: "verify", attempts: 2, requires: []string{"acceptance"}, judgesCode: true},
	{
		name: "review", attempts: 2, requires: []string{"code-review", "security-review"},
		quick: true, judgesCode: true,
	},
	{name: "submit-pr", attempts: 2, requires: []string{"pull-request"}},
	{name: "monitor-pipeline", attempts: 3, requires: []string{"pipeline"}, judgesCode: true},
	{
		name: "resolve-review-comments", attempts: 3, requires: []string{"review-comments"},
		judgesCode: true,
	},
	{name: "update-work-item", attempts: 2, requires: []string{"work-item-update"}},
}

// newGraph returns the pending nodes of the named graph, or nil if there is no such graph.
func newGraph(name string) Nodes {
	var nodes Nodes
	for _, r := range roles {
		if name == DefaultGraph || name == QuickGraph && r.quick {
			nodes = append(nodes, &Node{
				Name: r.name, Status: NodePending, MaxAttempts: r.attempts, Pawl: &nodeExtra{},
			})
		}
	}
	return nodes
}

// roleOf returns a node's role. A node that pawl does not know requires no evidence.
func roleOf(node string) role {
	if i := slices.IndexFunc(roles, func(r role) bool { return r.name == node }); i >= 0 {
		return roles[i]
	}
	return role{name: node}
}

// isTest reports whether a kind of evidence needs a run that pawl saw.
func isTest(kind string) bool { return kind == unitTest || kind == integrationTest }
