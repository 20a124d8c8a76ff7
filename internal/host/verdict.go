package host

import "slices"

// Action is what a verdict asks of the host. There is no "allow": it would
// skip the user's own permission prompts.
type Action int

// The actions, by the events they answer.
const (
	// Pass lets any event go on.
	Pass Action = iota
	// Inform gives a new conversation some context.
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
	// Gate names who decided, for the log.
	Gate string
	// Rule is the id of the command guard's rule that decided, if one did.
	Rule string
	// Reason is for the agent.
	Reason string
	// Subject is the command or path that was judged, for the log.
	Subject string
	// Notices are for the user, one line each.
	Notices []string
}

// Notice is a pass that tells the user something.
func Notice(gate string, lines ...string) Verdict {
	return Verdict{Gate: gate, Notices: lines}
}

// And merges two verdicts on one event: the stronger action wins, the first on
// a tie, and the user gets the notices of both.
func (v Verdict) And(other Verdict) Verdict {
	notices := slices.Concat(v.Notices, other.Notices)
	if other.Action > v.Action || v.Gate == "" && v.Action == Pass {
		v = other
	}
	v.Notices = notices
	return v
}
