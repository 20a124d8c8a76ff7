// Package workflow takes one change through a graph of nodes, each of which
// passes only on evidence. The rules are methods of State and Step and do no
// I/O; Load, Init and Update keep the state and its ledger on disk.
package workflow

import "slices"

// The nodes that the rules single out, and the name of the end of any graph.
const (
	planNode      = "plan"
	approveNode   = "approve"
	implementNode = "implement"
	doneNode      = "done"
)

// The kinds of evidence that the agent's word cannot supply.
const (
	approvalKind    = "approval"
	unitTest        = "unit-test"
	integrationTest = "integration-test"
)

// DefaultGraph names the graph with every node.
const DefaultGraph = "default"

// role is what a node's name means, in whichever graph it appears.
type role struct {
	name     string
	attempts int
	requires []string
	// judgesCode marks a node whose retryable failure is mended in implement.
	judgesCode bool
}

var roles = []role{
	{name: "intake", attempts: 2, requires: []string{"task"}},
	{name: "analyze", attempts: 2, requires: []string{"repository", "baseline"}},
	{name: "challenge", attempts: 2, requires: []string{"requirements"}},
	{name: planNode, attempts: 2, requires: []string{"plan"}},
	{name: approveNode, attempts: 1, requires: []string{approvalKind}},
	{name: implementNode, attempts: 3, requires: []string{"change"}},
	{name: "test", attempts: 3, requires: []string{unitTest, integrationTest}, judgesCode: true},
	{name: "verify", attempts: 2, requires: []string{"acceptance"}, judgesCode: true},
	{name: "review", attempts: 2, requires: []string{"code-review", "security-review"}, judgesCode: true},
	{name: "submit-pr", attempts: 2, requires: []string{"pull-request"}},
	{name: "monitor-pipeline", attempts: 3, requires: []string{"pipeline"}, judgesCode: true},
	{name: "resolve-review-comments", attempts: 3, requires: []string{"review-comments"}, judgesCode: true},
	{name: "update-work-item", attempts: 2, requires: []string{"work-item-update"}},
}

type graph struct {
	name  string
	nodes []string
}

var graphs = []graph{
	{DefaultGraph, []string{
		"intake", "analyze", "challenge", planNode, approveNode, implementNode, "test", "verify", "review",
		"submit-pr", "monitor-pipeline", "resolve-review-comments", "update-work-item",
	}},
	{"quick", []string{planNode, approveNode, implementNode, "test", "review"}},
}

// Graphs lists the names that a new workflow can use.
func Graphs() []string {
	names := make([]string, len(graphs))
	for i, g := range graphs {
		names[i] = g.name
	}
	return names
}

// roleOf gives a node that pawl does not know no requirements.
func roleOf(node string) role {
	if i := slices.IndexFunc(roles, func(r role) bool { return r.name == node }); i >= 0 {
		return roles[i]
	}
	return role{name: node}
}

// isTest reports whether a kind needs an observed run, which can go stale.
func isTest(kind string) bool { return kind == unitTest || kind == integrationTest }
