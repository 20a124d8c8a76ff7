package gate

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"pawl/internal/config"
	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// stopTimeout lets a second install wait out the longest run of the first.
const stopTimeout = config.MaxTimeoutMs*time.Millisecond + time.Minute

// stop gives a stop its one verdict.
func (c *Call) stop() host.Verdict {
	if c.Kind == host.SubagentStop && !c.inOwnWorktree() {
		return host.Verdict{}
	}
	t, unlock := c.lockTurn(stopTimeout)
	defer unlock()
	if c.isTwin(t) {
		t.Last.Installs = append(t.Last.Installs, installID())
		t.save()
		return host.Verdict{}
	}
	if c.Continued && !t.recorded {
		return standDown(t)
	}
	c.resume(t)
	v := c.judge(t)
	if c.interrupted { // the turn stays as it was, still owed its check
		return host.Verdict{}
	}
	t.Attempts.SentBackBy = ""
	if v.Action != host.Pass {
		t.Phase, t.Attempts.SentBackBy = open, v.Gate
	}
	t.Last = stampOf(c)
	if t.save(); t.fault != nil && v.Action != host.Pass {
		v = c.uncounted(v, t.fault)
	}
	return v.And(c.settingsProblems()).And(c.settingsChanges())
}

// resume brings a turn up to a stop that no prompt event may have announced.
func (c *Call) resume(t *turn) {
	t.continued = c.Continued || c.Forgetful && t.Attempts.SentBackBy != ""
	// A host without a cap of its own is never trusted to refill pawl's count.
	missedPrompt := !t.Prompted && !c.Uncapped && !c.Forgetful
	if !t.continued && (t.Phase == closed || missedPrompt) {
		t.Attempts = attempts{}
		if t.Phase == closed && !t.Proven {
			t.Start = nil
		}
	}
	t.Prompted = false
}

// Stop is a stop being judged.
type Stop struct {
	*Call
	turn *turn
	// continued means that a hook has already sent back this stop.
	continued bool
}

// deferred reports whether the turn's work is still under way, so that it is too soon to judge.
func (s *Stop) deferred() bool { return s.Kind == host.Stop && (s.PlanMode || s.SubagentsRunning) }

// mayCarryOn reports whether the agent can be told to go on with unfinished work.
func (s *Stop) mayCarryOn() bool {
	return s.Kind == host.Stop && !s.deferred() && s.turn.Attempts.HandoffAsked.IsZero()
}

func (s *Stop) askedForHandoff() { s.turn.Attempts.HandoffAsked = s.began }

// judge asks the gates in order, until one sends the turn back.
func (c *Call) judge(t *turn) (v host.Verdict) {
	s := &Stop{Call: c, turn: t, continued: t.continued}
	for _, g := range all() {
		if v = v.And(g.Stop(s)); v.Action != host.Pass || c.interrupted {
			return v
		}
	}
	if s.deferred() {
		return v
	}
	v = v.And(askAll(s, Gate.TurnEnd))
	t.Phase = closed
	if c.settings().StopGate.Enabled {
		c.mark(t)
		if last, looked := t.Attempts.Looks[gateTests]; looked {
			last.Snapshot = nil
			t.Attempts.Looks[gateTests] = last
		}
	}
	return v
}

// standDown lets a continued stop go when pawl has no count of what it already did.
func standDown(t *turn) host.Verdict {
	if err := cmp.Or(t.fault, t.damage); err != nil {
		return host.Tell(gateTests, "turn-unknown", fmt.Sprintf("pawl has no record of this turn (%s), so it did not check again. Run: %s check", text.Line(err.Error()), proc.Self()))
	}
	return host.Verdict{}
}

// uncounted handles a block that pawl could not record. It stands only where
// the host's own flag will end the loop.
func (c *Call) uncounted(v host.Verdict, fault error) host.Verdict {
	cause := text.Line(fault.Error())
	if !c.Uncapped && !c.Forgetful && !c.Continued {
		return v.And(host.Tell(v.Gate, "store-unwritable", fmt.Sprintf("pawl cannot keep its records (%s), so it will not check a fix. Make that path writable.", cause)))
	}
	headline, _, _ := strings.Cut(v.Reason, "\n")
	return host.Verdict{Notices: v.Notices}.And(host.Tell(v.Gate, "store-unwritable", fmt.Sprintf("pawl cannot count its blocks (%s), so it let the turn end. %s", cause, text.Line(headline))))
}
