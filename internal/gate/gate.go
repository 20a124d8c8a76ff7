// Package gate holds pawl's policy: a type for each gate, with what it decides and how it says so.
//
// [Decide] puts one event to every gate in the order of [all], and merges their answers into one
// verdict. A gate answers only the moments that concern it, and embeds [passive] for the rest.
// The gates know nothing of one another. What they share is the [Call], which reads whatever costs
// time once, and at a stop the [Stop], which bounds how often a turn can be sent back.
package gate

import (
	"runtime/debug"

	"pawl/internal/host"
)

// Gate is one of pawl's policies.
type Gate interface {
	// Name is what the log calls the gate.
	Name() string
	// SessionStart may tell a new, resumed or compacted conversation what it should know.
	SessionStart(*Call) host.Verdict
	// TurnStart hears of a new turn, once its start has been noted.
	TurnStart(*Call) host.Verdict
	// BeforeTool judges a tool call. It records nothing in a dry run.
	BeforeTool(*Call) host.Verdict
	// ToolAllowed hears of a tool call that no gate denied, before it runs.
	ToolAllowed(*Call)
	// AfterTool hears how a tool call ended.
	AfterTool(*Call) host.Verdict
	// Stop may send a turn back. It is asked only while no earlier gate has.
	Stop(*Stop) host.Verdict
	// TurnEnd hears of a turn that no gate sent back, and can only add notices.
	TurnEnd(*Stop) host.Verdict
}

// all lists the gates in the order in which they are asked. At a stop, what is wrong comes first,
// then a due handoff, and only then the order to carry on.
func all() []Gate {
	return []Gate{
		ownershipGate{}, testGate{}, handoffGate{}, workflowGate{}, parallelGate{},
		commandGate{}, settingsGate{}, undoGate{},
	}
}

// The gates' names.
const (
	gateOwnership = "ownership"
	gateTests     = "tests"
	gateHandoff   = "handoff"
	gateWorkflow  = "workflow"
	gateParallel  = "parallel"
	gateCommands  = "commands"
	gateSettings  = "settings"
	gateUndo      = "undo"
)

// Names lists the names that a verdict or a notice can carry.
func Names() (names []string) {
	for _, g := range all() {
		names = append(names, g.Name())
	}
	return names
}

// passive answers every moment with a silent pass.
type passive struct{}

func (passive) SessionStart(*Call) host.Verdict { return host.Verdict{} }
func (passive) TurnStart(*Call) host.Verdict    { return host.Verdict{} }
func (passive) BeforeTool(*Call) host.Verdict   { return host.Verdict{} }
func (passive) ToolAllowed(*Call)               {}
func (passive) AfterTool(*Call) host.Verdict    { return host.Verdict{} }
func (passive) Stop(*Stop) host.Verdict         { return host.Verdict{} }
func (passive) TurnEnd(*Stop) host.Verdict      { return host.Verdict{} }

// heapGoal makes the collector keep up where a work tree has thousands of changes. A tool call is
// spared it, as its payload may be larger and it has no time to collect.
const heapGoal = 15 << 20

// Decide gives an event its one verdict.
func Decide(c *Call) host.Verdict {
	if c.Kind != host.BeforeTool && c.Kind != host.AfterTool {
		debug.SetMemoryLimit(heapGoal)
	}
	switch c.Kind {
	case host.BeforeTool:
		return guard(c)
	case host.AfterTool:
		return askAll(c, Gate.AfterTool)
	case host.SessionStart:
		c.startSession()
		return askAll(c, Gate.SessionStart)
	case host.Prompt, host.SubagentStart:
		if c.startTurn() {
			return askAll(c, Gate.TurnStart)
		}
	case host.Stop, host.SubagentStop:
		return c.stop()
	case host.ConfigChange:
		return c.holdHooks()
	}
	return host.Verdict{}
}

// Explain returns what [Decide] would answer before a tool call, and records nothing.
func Explain(c *Call) host.Verdict {
	c.dryRun = true
	return guard(c)
}

func askAll[T any](about T, question func(Gate, T) host.Verdict) (v host.Verdict) {
	for _, g := range all() {
		v = v.And(question(g, about))
	}
	return v
}

// guard puts a tool call to each gate, until one denies it.
func guard(c *Call) (v host.Verdict) {
	for _, g := range all() {
		if v = v.And(g.BeforeTool(c)); v.Action == host.Deny {
			break
		}
	}
	if c.dryRun {
		return v
	}
	if v.Gate == gateCommands { // The settings may hold an exception that failed to apply.
		v = v.And(c.settingsProblems())
	}
	if v.Action != host.Deny {
		c.noteToolCall()
		for _, g := range all() {
			g.ToolAllowed(c)
		}
	}
	return v
}
