package host

import "slices"

// Action is what a verdict asks of the host. There is no "allow", because it would skip the
// user's own permission prompts.
type Action int

// The actions, from the weakest to the strongest.
const (
	// Pass lets any event go on.
	Pass Action = iota
	// Inform gives the agent some context without stopping it.
	Inform
	// Continue keeps a turn going without reporting a fault.
	Continue
	// Block sends a turn back because something is wrong.
	Block
	// Ask has the person confirm a tool call.
	Ask
	// Deny refuses a tool call.
	Deny
)

// Verdict is pawl's one answer to an event. The zero value is a silent pass.
type Verdict struct {
	Action Action
	// Gate names the gate that chose the action.
	Gate string
	// Code says why, in a word that stays the same when the wording changes, such as
	// "tests-failed". For the command guard it is the id of the rule.
	Code string
	// Reason is what the agent reads.
	Reason string
	// Subject is the command or path that was judged, for the log.
	Subject string
	// Notices are what the person reads.
	Notices []Notice
}

// Notice is one line for the person. It keeps its own gate and code, since a verdict gathers the
// notices of every gate that was asked.
type Notice struct {
	Gate, Code, Text string
}

// Tell returns a pass that tells the person one line.
func Tell(gate, code, line string) Verdict {
	return Verdict{Notices: []Notice{{Gate: gate, Code: code, Text: line}}}
}

// And merges two verdicts on one event. The stronger action wins, or the first on a tie, and the
// person gets the notices of both. Two pieces of context, or two questions, are given together.
func (v Verdict) And(other Verdict) Verdict {
	notices := slices.Concat(v.Notices, other.Notices)
	switch {
	case other.Action > v.Action:
		v = other
	case other.Action == v.Action && (v.Action == Inform || v.Action == Ask):
		v.Reason += "\n\n" + other.Reason
	}
	v.Notices = notices
	return v
}
