package gate

import (
	"fmt"

	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/redact"
	"pawl/internal/text"
)

// maxNudges is how often in a turn the agent can be told to carry on.
const maxNudges = 25

// finding is a fault in the work tree, or with no Reason the lack of one.
type finding struct {
	Code string
	// Reason sends the agent back. Summary tells the user instead, in a
	// sentence or two, when the turn is let go with the fault still there.
	Reason, Summary string
}

// unfinished is work that the agent should carry on with.
type unfinished struct {
	Code string
	// Reason tells the agent to carry on. Summary tells the user instead, in a
	// sentence or two, when the turn is let go with the work unfinished.
	Reason, Summary string
	// Position changes whenever the work moves.
	Position string
}

// look is the content at which a gate last judged a turn, and what it found.
type look struct {
	// Snapshot is left out where it is the turn's start.
	Snapshot *git.Snapshot `json:"snapshot,omitzero"`
	// Stamp stands in for the snapshot outside git.
	Stamp   string `json:"stamp,omitzero"`
	Summary string `json:"summary,omitzero"`
}

// idle reports whether a continued stop holds just what a gate has seen already.
func (c *Stop) idle(gate string) bool { return c.continued && c.seenAlready(c.turn, gate) }

func (c *Call) seenAlready(t *turn, gate string) bool {
	last, looked := t.Attempts.Looks[gate]
	if !looked {
		return false
	}
	if last.Snapshot == nil && last.Stamp == "" && t.Start != nil {
		last.Snapshot = &t.Start.Snapshot
	}
	content, err := c.content()
	if err != nil || last.Snapshot == nil {
		return last.Stamp == c.project.Stamp()
	}
	changes, err := content.Since(c.ctx, *last.Snapshot)
	return err == nil && len(changes) == 0
}

// block sends the turn back for a finding, unless the agent has changed nothing
// since the last time or the turn's blocks are spent.
func (c *Stop) block(gate string, f finding) host.Verdict {
	t, idle := c.turn, c.idle(gate)
	seen := look{Summary: redact.String(f.Summary)}
	if content, err := c.content(); err == nil {
		seen.Snapshot = &content.Snapshot
	} else {
		seen.Stamp = c.project.Stamp()
	}
	if t.Attempts.Looks == nil {
		t.Attempts.Looks = map[string]look{}
	}
	t.Attempts.Looks[gate] = seen

	var v host.Verdict
	switch {
	case f.Reason == "":
	case idle:
		v = host.Tell(gate, "let-go", "pawl let the turn end, as the agent changed nothing more. "+f.Summary)
	case t.Attempts.Blocks >= c.settings().StopGate.MaxBlocks:
		v = host.Tell(gate, "let-go", fmt.Sprintf("pawl let the turn end after %s. %s", text.Count(t.Attempts.Blocks, "block"), f.Summary))
	default:
		t.Attempts.Blocks++
		v = host.Verdict{Action: host.Block, Gate: gate, Code: f.Code, Reason: f.Reason}
	}
	return v
}

// nudge keeps the turn going for unfinished work, as long as that work moves.
func (c *Stop) nudge(gate string, h unfinished) (v host.Verdict) {
	t := c.turn
	last, nudged := t.Attempts.Positions[gate]
	switch {
	case c.continued && nudged && last == h.Position:
		v = host.Tell(gate, "let-go", "pawl let the turn end, as the work did not move. "+h.Summary)
	case t.Attempts.Nudges >= maxNudges:
		v = host.Tell(gate, "let-go", fmt.Sprintf("pawl let the turn end after continuing it %d times. %s", maxNudges, h.Summary))
	default:
		if t.Attempts.Positions == nil {
			t.Attempts.Positions = map[string]string{}
		}
		t.Attempts.Positions[gate] = h.Position
		t.Attempts.Nudges++
		v = host.Verdict{Action: host.Continue, Gate: gate, Code: h.Code, Reason: h.Reason}
	}
	return v
}
