// Package turn keeps track of a conversation's turn: where it started, what it is owed, and how
// often it has been sent back.
//
// A turn is the work between a person's prompt and the stop that pawl lets through. Hosts report
// that stretch unevenly. A prompt may interrupt it, a compaction or a background task's
// notification may arrive in the middle of it, and some hosts announce no prompt at all. [State]
// turns those events into one consistent story. It is a pure state machine: [State.Apply] takes an
// [Event] and returns the next state, and reads neither a clock nor a file.
//
// The rest of the package stores things. A [Record] holds the state between two hook processes, and
// [Visit] and [Write] note what tool calls did, without taking the record's lock.
package turn

import (
	"time"

	"pawl/internal/snapshot"
)

// Phase is how far a turn has got. It is empty where pawl has heard nothing of the session.
type Phase string

const (
	// Provisional follows a session's start, and lasts until the first prompt.
	Provisional Phase = "provisional"
	// Open lasts until a stop has been judged and let through.
	Open Phase = "open"
	// Closed lasts until the next prompt.
	Closed Phase = "closed"
)

// Point is a work tree at one moment.
type Point struct {
	Root string    `json:"root,omitzero"`
	At   time.Time `json:"at,omitzero"`
	// Snapshot is empty if none could be taken.
	Snapshot snapshot.Ref `json:"snapshot,omitzero"`
	// Reflog is how long HEAD's reflog was.
	Reflog int64 `json:"reflog,omitzero"`
	// Assumed marks a point that pawl did not see, and takes to be a clean checkout.
	Assumed bool `json:"assumed,omitzero"`
}

// State is what pawl knows of the turn of one conversation, or of one subagent in its own worktree.
type State struct {
	Phase Phase `json:"phase"`
	// Start is the point that changes count from. Closing the turn moves it up.
	Start Point `json:"from,omitzero"`
	// Request is the person's latest prompt.
	Request Request `json:"request,omitzero"`
	// Interrupted means that the turn holds work from before its latest prompt.
	Interrupted bool `json:"interrupted,omitzero"`
	// Owed lists the turns that other sessions left unchecked in this work tree.
	Owed []Debt `json:"owed,omitempty"`
	// Process is the host's process id, where it gives one.
	Process string `json:"process,omitzero"`
	// Proven means that the turn closed with no check failing or left undone.
	Proven bool `json:"proven,omitzero"`
	// Prompted means that a prompt came after the last stop.
	Prompted bool `json:"prompted,omitzero"`
	// Continued means that a hook has already sent back the stop that is being judged.
	Continued bool     `json:"-"`
	LastStop  LastStop `json:"last,omitzero"`
	Attempts  Attempts `json:"attempts,omitzero"`
}

// Request is a prompt from the person.
type Request struct {
	// Point is the work tree as the prompt found it.
	Point Point `json:"point,omitzero"`
	// Words are the prompt's, and those of any prompts that it interrupted.
	Words Words `json:"words,omitempty"`
	// Transcript is how long the host's transcript was.
	Transcript int64 `json:"transcript,omitzero"`
}

// Debt is a turn that was cut off before its stop.
type Debt struct {
	Session string `json:"session"`
	Start   Point  `json:"start"`
}

// Event is something that moves a turn.
type Event interface{ apply(State) State }

// Apply returns the state that follows an event.
func (s State) Apply(e Event) State { return e.apply(s) }

// SessionStarted reports a conversation that begins, resumes or has been compacted.
type SessionStarted struct {
	Here      Point
	Process   string
	Compacted bool
	// Settled means that another session has dealt with the turn that this one left open.
	Settled bool
	// TakesOver is the start of the open turn that this conversation continues, as after /clear.
	TakesOver *Point
	Owed      []Debt
}

func (e SessionStarted) apply(s State) State {
	s.Process = e.Process
	if e.Compacted || s.Phase == Open && !e.Settled {
		return s
	}
	s = State{Phase: Provisional, Start: e.Here, Owed: e.Owed, Process: e.Process}
	if e.TakesOver != nil {
		s.Phase, s.Start = Open, *e.TakesOver
	}
	return s
}

// Asked reports a prompt from the person, or the start of a subagent.
type Asked struct{ Request }

// A turn that is open keeps its start. Whatever interrupted it, its changes are owed their check.
func (e Asked) apply(s State) State {
	s.Interrupted = s.Phase == Open
	if s.Interrupted {
		e.Words = s.Request.Words.Then(e.Words)
	} else {
		s.Start = e.Point
	}
	s.Phase, s.Request, s.Prompted, s.Attempts = Open, e.Request, true, Attempts{}
	return s
}

// Woken reports a prompt that no person typed, such as a background task's notification.
type Woken struct{}

// The count of an open turn is not refilled, or a stream of notifications would defeat its bound.
func (Woken) apply(s State) State {
	if s.Phase != Open {
		s.Attempts = Attempts{}
	}
	s.Phase, s.Prompted, s.Interrupted = Open, true, true
	return s
}

// Stopped reports a stop that is about to be judged.
type Stopped struct {
	// Continued is the host's word that a hook already sent this turn back.
	Continued bool
	// Forgetful marks a host whose word can be false in a continued turn.
	Forgetful bool
	// Uncapped marks a host that would let pawl block stops for ever.
	Uncapped bool
}

// A stop that no prompt announced begins a new turn all the same. Its start is known only if the
// last turn left the work tree proven.
func (e Stopped) apply(s State) State {
	s.Continued = e.Continued || e.Forgetful && s.Attempts.SentBackBy != ""
	// A host without a cap of its own is never trusted to refill pawl's count.
	missedPrompt := !s.Prompted && !e.Uncapped && !e.Forgetful
	if !s.Continued && (s.Phase == Closed || missedPrompt) {
		s.Attempts = Attempts{}
		if s.Phase == Closed && !s.Proven {
			s.Start = Point{}
		}
	}
	s.Prompted = false
	return s
}

// StartAssumed supplies the start of a turn that pawl did not see begin in this work tree.
type StartAssumed struct{ Start Point }

func (e StartAssumed) apply(s State) State {
	s.Start = e.Start
	return s
}

// SentBack reports that a gate kept the turn going.
type SentBack struct{ Gate string }

func (e SentBack) apply(s State) State {
	s.Phase, s.Attempts.SentBackBy = Open, e.Gate
	return s
}

// Deferred reports a stop that was let through unjudged, because the work is still under way.
type Deferred struct {
	// NothingOwed means that nothing has changed, nor is about to. What the person edits before the
	// next prompt is then no part of this turn.
	NothingOwed bool
}

func (e Deferred) apply(s State) State {
	if e.NothingOwed {
		s.Phase, s.Proven = Closed, true
	}
	s.Attempts.SentBackBy = ""
	return s
}

// Ended reports a stop that was judged and let through.
type Ended struct {
	Here   Point
	Proven bool
}

func (e Ended) apply(s State) State {
	s.Phase, s.Start, s.Proven, s.Owed = Closed, e.Here, e.Proven, nil
	s.Attempts.SentBackBy, s.Attempts.Held = "", nil
	return s
}

// OpenSince returns when the turn began, or the zero time if it is not known to be open.
func (s State) OpenSince() time.Time {
	if s.Phase != Open {
		return time.Time{}
	}
	return s.Start.At
}
