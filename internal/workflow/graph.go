// Package workflow takes one change through a graph of nodes, each of which passes only on
// evidence.
//
// A [State] is the file state.json, in the format of Asterweave, whose workflows pawl can continue.
// Its nodes come in a fixed order, and each requires some kinds of [Evidence]: "plan" requires a
// plan, "test" a unit-test and an integration-test, and so on. Evidence is the agent's claim, a
// waiver, or a run that pawl saw. The records of one kind add up to a [Grade], which for tests and
// reviews also depends on whether the [Checkout] has changed since.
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

// The rules single out these kinds of evidence.
const (
	approvalKind    = "approval"
	unitTest        = "unit-test"
	integrationTest = "integration-test"
	baselineKind    = "baseline"
	codeReview      = "code-review"
	securityReview  = "security-review"
)

// DefaultGraph names the graph with every node.
const DefaultGraph = "default"

// QuickGraph names the graph for small changes.
const QuickGraph = "quick"

// Graphs lists the names that a new workflow can use.
func Graphs() []string { return []string{DefaultGraph, QuickGraph} }

// role is what a node's name means, in whichever graph it appears.
type role struct {
	name string
	// work tells the agent what to do there.
	work     string
	attempts int
	requires []string
	// quick means that the node is in the quick graph too.
	quick bool
	// beforeChange means that the node comes before any code is written.
	beforeChange bool
	// judgesCode means that a retryable failure of the node is mended in implement.
	judgesCode bool
	// needsRemote means that the node's work is done on a forge, a CI service or a tracker.
	needsRemote bool
}

// roles holds the nodes of the default graph, in order.
var roles = []role{
	{
		name: "intake", work: "restate the task, and what will count as done",
		attempts: 2, requires: []string{"task"}, beforeChange: true,
	},
	{
		name: "analyze", work: "read the code involved, and see how the tests stand",
		attempts: 2, requires: []string{"repository", baselineKind}, beforeChange: true,
	},
	{
		name: "challenge", work: "look for gaps, contradictions and a simpler way",
		attempts: 2, requires: []string{"requirements"}, beforeChange: true,
	},
	{
		name: planNode, work: "write the whole plan: the changes, their tests and the risks",
		attempts: 2, requires: []string{"plan"}, quick: true, beforeChange: true,
	},
	{
		name: approveNode, work: "show the plan to the person, and record it if they approve",
		attempts: 1, requires: []string{approvalKind}, quick: true, beforeChange: true,
	},
	{
		name: implementNode, work: "write the change and its tests",
		attempts: 3, requires: []string{"change"}, quick: true,
	},
	{
		name: "test", work: "have pawl run the tests",
		attempts: 3, requires: []string{unitTest, integrationTest}, quick: true, judgesCode: true,
	},
	{
		name: "verify", work: "use the change as a user would, against each criterion",
		attempts: 2, requires: []string{"acceptance"}, judgesCode: true,
	},
	{
		name: "review", work: "have a fresh subagent read the whole diff for faults and security",
		attempts: 2, requires: []string{codeReview, securityReview}, quick: true, judgesCode: true,
	},
	{
		name: "submit-pr", work: "commit, push and open a pull request",
		attempts: 2, requires: []string{"pull-request"}, needsRemote: true,
	},
	{
		name: "monitor-pipeline", work: "wait for CI, and read its result",
		attempts: 3, requires: []string{"pipeline"}, judgesCode: true, needsRemote: true,
	},
	{
		name: "resolve-review-comments", work: "answer or act on each comment",
		attempts: 3, requires: []string{"review-comments"}, judgesCode: true, needsRemote: true,
	},
	{
		name: "update-work-item", work: "report the result on the issue or ticket",
		attempts: 2, requires: []string{"work-item-update"}, needsRemote: true,
	},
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

func isReview(kind string) bool { return kind == codeReview || kind == securityReview }

// DefaultKind returns what a run at the node is evidence of, unless the agent says otherwise.
func DefaultKind(node string) string {
	if roleOf(node).beforeChange {
		return baselineKind
	}
	return unitTest
}
