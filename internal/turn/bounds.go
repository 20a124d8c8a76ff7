package turn

import (
	"maps"
	"slices"
	"time"

	"pawl/internal/snapshot"
)

// MaxNudges is how often in a turn the agent can be told to carry on.
const MaxNudges = 25

// Attempts is what the gates have already tried in a turn. It is what keeps pawl from looping.
type Attempts struct {
	// Blocks counts the times that the turn was sent back for a fault.
	Blocks int `json:"blocks,omitzero"`
	// Nudges counts the times that it was told to carry on with unfinished work.
	Nudges int `json:"nudges,omitzero"`
	// SentBackBy is the gate that continued the turn at its latest stop.
	SentBackBy string `json:"sentBackBy,omitzero"`
	// Looks holds, by gate, what it last judged.
	Looks map[string]Look `json:"looks,omitzero"`
	// Positions holds, by gate, how far its unfinished work had got at the last nudge.
	Positions    map[string]string `json:"positions,omitzero"`
	HandoffAsked time.Time         `json:"handoffAsked,omitzero"`
	// Held lists what the person is to hear of the latest checks, if the turn ends without others.
	Held []Notice `json:"held,omitempty"`
	// ToldOfOld means that the turn was sent back for a failure that it did not cause.
	ToldOfOld bool `json:"toldOfOld,omitzero"`
}

// Look is the content at which a gate judged a turn, and what it found there.
type Look struct {
	Snapshot snapshot.ID `json:"id,omitzero"`
	// Summary is empty if it found nothing.
	Summary string `json:"summary,omitzero"`
}

// Ruling says whether a gate may send the turn back.
type Ruling int

const (
	// Allowed means that it may.
	Allowed Ruling = iota
	// NoProgress means that the agent did nothing after the last time, which is its way out.
	NoProgress
	// Spent means that the turn has been sent back as often as it may be.
	Spent
)

// MayBlock rules on sending the turn back for a fault. unchanged says that the work tree is as it
// was at the gate's last [Look].
func (s State) MayBlock(unchanged bool, maxBlocks int) Ruling {
	switch {
	case s.Continued && unchanged:
		return NoProgress
	case s.Attempts.Blocks >= maxBlocks:
		return Spent
	}
	return Allowed
}

// MayNudge rules on telling the agent to carry on with work that has got to a position.
func (s State) MayNudge(gate, position string) Ruling {
	last, nudged := s.Attempts.Positions[gate]
	switch {
	case s.Continued && nudged && last == position:
		return NoProgress
	case s.Attempts.Nudges >= MaxNudges:
		return Spent
	}
	return Allowed
}

// Looked reports that a gate judged the work tree, and whether it blocked.
type Looked struct {
	Gate string
	Look
	Blocked bool
}

func (e Looked) apply(s State) State {
	s.Attempts.Looks = with(s.Attempts.Looks, e.Gate, e.Look)
	if e.Blocked {
		s.Attempts.Blocks++
	}
	return s
}

// Nudged reports that a gate told the agent to carry on.
type Nudged struct{ Gate, Position string }

func (e Nudged) apply(s State) State {
	s.Attempts.Positions = with(s.Attempts.Positions, e.Gate, e.Position)
	s.Attempts.Nudges++
	return s
}

// AskedForHandoff reports that the agent was asked to write a handoff.
type AskedForHandoff struct{ At time.Time }

func (e AskedForHandoff) apply(s State) State {
	s.Attempts.HandoffAsked = e.At
	return s
}

// ToldOfOld reports that the turn was sent back for an old failure, which happens only once.
type ToldOfOld struct{}

func (ToldOfOld) apply(s State) State {
	s.Attempts.ToldOfOld = true
	return s
}

// Notice is a line for the person, with its reason code.
type Notice struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

// HeldBack reports what the person was not yet told of the latest checks.
type HeldBack struct{ Notices []Notice }

func (e HeldBack) apply(s State) State {
	s.Attempts.Held = e.Notices
	return s
}

// with returns a copy of m that has one more entry, so that earlier states stay as they were.
func with[V any](m map[string]V, key string, value V) map[string]V {
	copied := map[string]V{}
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}

// duplicateWindow is how long after one install's answer a host may still run another install.
const duplicateWindow = 2 * time.Second

// LastStop identifies the latest stop. With pawl installed twice, the host reports each stop to
// both installs, and only the first may act on it.
type LastStop struct {
	// Installs lists those that have heard of the stop.
	Installs  []string  `json:"installs"`
	Continued bool      `json:"continued"`
	Answered  time.Time `json:"answered"`
}

// Answered reports that an install has given its verdict on a stop.
type Answered struct {
	Install   string
	Continued bool
	At        time.Time
}

func (e Answered) apply(s State) State {
	s.LastStop = LastStop{Installs: []string{e.Install}, Continued: e.Continued, Answered: e.At}
	return s
}

// Duplicate is a report of a stop that another install may have answered already.
type Duplicate struct {
	Install   string
	Continued bool
	// Began is when this hook started, and Now is when it got hold of the turn.
	Began, Now time.Time
}

func (e Duplicate) apply(s State) State {
	s.LastStop.Installs = slices.Concat(s.LastStop.Installs, []string{e.Install})
	return s
}

// IsDuplicate reports whether the stop is the one that was last answered. Either its hook began
// before that answer, or it is another install's first word of content that is unchanged.
func (s State) IsDuplicate(e Duplicate, unchanged func() bool) bool {
	last := s.LastStop
	clockWentBack := last.Answered.After(e.Now)
	if s.Prompted || last.Continued != e.Continued || clockWentBack {
		return false
	}
	delay := e.Began.Sub(last.Answered)
	if delay < 0 {
		return true
	}
	return delay < duplicateWindow && !slices.Contains(last.Installs, e.Install) && unchanged()
}
