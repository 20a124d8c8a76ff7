package hook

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

// stopPatience lets a second install wait out the longest run of the first.
const stopPatience = config.MaxTimeoutMs*time.Millisecond + time.Minute

// stop gives a stop its one verdict.
func (c *call) stop() host.Verdict {
	if c.Kind == host.SubagentStop && !c.inOwnWorktree() {
		return host.Verdict{}
	}
	t, unlock := c.lockTurn(stopPatience)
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
func (c *call) resume(t *turn) {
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

// judge asks the gates in order, until one sends the turn back: what is wrong
// comes first, then a due handoff, and only without one the order to carry on.
func (c *call) judge(t *turn) (v host.Verdict) {
	main := c.Kind == host.Stop
	deferred := main && (c.PlanMode || c.SubagentsRunning)
	ask := func(applies bool, gate func(*turn) host.Verdict) {
		if applies && v.Action == host.Pass && !c.interrupted {
			v = v.And(gate(t))
		}
	}
	ask(!deferred, c.gateAudit)
	ask(!deferred, c.gateTests)
	ask(main && !c.PlanMode, c.gateHandoff)
	carryOn := main && !deferred && t.Attempts.HandoffAsked.IsZero()
	ask(carryOn, func(t *turn) host.Verdict { return t.nudge(gateWorkflow, c.holdWorkflow()) })
	ask(carryOn, func(t *turn) host.Verdict { return t.nudge(gateParallel, c.holdOrchestrator()) })
	ask(!deferred, c.closeTurn)
	return v
}

// gateHandoff speaks in a continued turn only if another of pawl's gates
// continued it, or an unattended run would never hear it.
func (c *call) gateHandoff(t *turn) host.Verdict {
	if by := t.Attempts.SentBackBy; t.continued && (by == "" || by == gateHandoff) {
		return host.Verdict{}
	}
	v := c.remind()
	if v.Action != host.Pass {
		t.Attempts.HandoffAsked = c.began
	}
	return v
}

func (c *call) closeTurn(t *turn) host.Verdict {
	t.Phase = closed
	if c.settings().StopGate.Enabled {
		c.mark(t)
		if last, looked := t.Attempts.Looks[gateTests]; looked { // at the new start, or at content that counts as the same
			last.Snapshot = nil
			t.Attempts.Looks[gateTests] = last
		}
	}
	if t.Attempts.HandoffAsked.IsZero() {
		return host.Verdict{}
	}
	return c.handoffMissing(t.Attempts.HandoffAsked)
}

// standDown lets a continued stop go when pawl has no count of what it already did.
func standDown(t *turn) host.Verdict {
	if err := cmp.Or(t.fault, t.damage); err != nil {
		return host.Notice(gateTests, fmt.Sprintf("pawl has no record of this turn (%s), so it did not check again. Run: %s check", text.Line(err.Error()), proc.Self()))
	}
	return host.Verdict{}
}

// uncounted handles a block that pawl could not record. It stands only where
// the host's own flag will end the loop.
func (c *call) uncounted(v host.Verdict, fault error) host.Verdict {
	cause := text.Line(fault.Error())
	if !c.Uncapped && !c.Forgetful && !c.Continued {
		return v.And(host.Notice(v.Gate, fmt.Sprintf("pawl cannot keep its records (%s), so it will not check a fix. Make that path writable.", cause)))
	}
	headline, _, _ := strings.Cut(v.Reason, "\n")
	return host.Notice(v.Gate, append(v.Notices, fmt.Sprintf("pawl cannot count its blocks (%s), so it let the turn end. %s", cause, text.Line(headline)))...)
}
