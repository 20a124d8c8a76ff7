package hook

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
	// Reason sends the agent back. Summary tells the user instead, in a
	// sentence or two, when the turn is let go with the fault still there.
	Reason, Summary string
	// Notices go to the user either way.
	Notices []string
}

// hold is unfinished work, or with no Reason the lack of it.
type hold struct {
	// Reason tells the agent to carry on. Summary tells the user instead, in a
	// sentence or two, when the turn is let go with the work unfinished.
	Reason, Summary string
	// Position changes whenever the work moves.
	Position string
	// Notices go to the user either way.
	Notices []string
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
func (c *call) idle(t *turn, gate string) bool { return t.continued && c.seenAlready(t, gate) }

func (c *call) seenAlready(t *turn, gate string) bool {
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
func (c *call) block(t *turn, gate string, f finding, idle bool) host.Verdict {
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

	v := host.Notice(gate, f.Notices...)
	switch {
	case f.Reason == "":
	case idle:
		v.Notices = append(v.Notices, "pawl let the turn end, as the agent changed nothing more. "+f.Summary)
	case t.Attempts.Blocks >= c.settings().StopGate.MaxBlocks:
		v.Notices = append(v.Notices, fmt.Sprintf("pawl let the turn end after %s. %s", text.Count(t.Attempts.Blocks, "block"), f.Summary))
	default:
		t.Attempts.Blocks++
		v.Action, v.Reason = host.Block, f.Reason
	}
	return v
}

// nudge keeps the turn going for unfinished work, as long as that work moves.
func (t *turn) nudge(gate string, h hold) host.Verdict {
	v := host.Notice(gate, h.Notices...)
	last, nudged := t.Attempts.Positions[gate]
	switch {
	case h.Reason == "":
	case t.continued && nudged && last == h.Position:
		v.Notices = append(v.Notices, "pawl let the turn end, as the work did not move. "+h.Summary)
	case t.Attempts.Nudges >= maxNudges:
		v.Notices = append(v.Notices, fmt.Sprintf("pawl let the turn end after continuing it %d times. %s", maxNudges, h.Summary))
	default:
		if t.Attempts.Positions == nil {
			t.Attempts.Positions = map[string]string{}
		}
		t.Attempts.Positions[gate] = h.Position
		t.Attempts.Nudges++
		v.Action, v.Reason = host.Continue, h.Reason
	}
	return v
}
