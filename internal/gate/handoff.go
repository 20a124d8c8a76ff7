package gate

import (
	"cmp"
	"fmt"

	"pawl/internal/config"
	"pawl/internal/handoff"
	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// handoffGate asks for a handoff before the context fills, and passes it to the next conversation.
type handoffGate struct{ passive }

func (handoffGate) Name() string { return gateHandoff }

// Stop asks for a handoff that is due. In a continued turn it speaks only if another of pawl's
// gates continued it, since an unattended run would otherwise never hear it.
func (handoffGate) Stop(s *Stop) host.Verdict {
	by := s.turn.Attempts.SentBackBy
	if s.Kind != host.Stop || s.PlanMode || s.continued && (by == "" || by == gateHandoff) {
		return host.Verdict{}
	}
	v := s.remind()
	if v.Action != host.Pass {
		s.askedForHandoff()
	}
	return v
}

// remind asks for a handoff if one is due, and records that it did.
func (c *Call) remind() host.Verdict {
	budget := c.settings().Handoff.ContextBudget
	if budget == (config.ContextBudget{}) || c.Agent != "" {
		return host.Verdict{}
	}
	reminder := handoff.ReminderFor(c.project, c.Session)
	usage := c.host.Usage(c.Transcript, reminder.Since())
	threshold := handoff.Threshold(budget, cmp.Or(c.Window, usage.Window))
	due, err := reminder.Due(c.ctx, usage, threshold)
	if !due {
		return host.Verdict{}
	}
	v := host.Verdict{Action: host.Continue, Gate: gateHandoff, Code: "handoff-due", Reason: handoff.Request(usage.Tokens, threshold)}
	if err == nil {
		return v
	}
	if !c.project.Once(c.Session, "unrecorded reminder") { // it would be due at every stop
		return host.Verdict{}
	}
	return v.And(host.Tell(gateHandoff, "reminder-unrecorded", fmt.Sprintf("pawl cannot record its handoff reminder (%s), so it asks only once. Make that path writable.", text.Line(err.Error()))))
}

// TurnEnd tells the person if no handoff was written after the agent was asked for one.
func (handoffGate) TurnEnd(s *Stop) host.Verdict {
	asked := s.turn.Attempts.HandoffAsked
	if asked.IsZero() || handoff.WrittenSince(s.project, asked) {
		return host.Verdict{}
	}
	return host.Tell(gateHandoff, "handoff-missing", "The agent was asked for a handoff and wrote none. Before you clear the conversation, have it run: "+proc.Self()+" handoff write")
}

// SessionStart hands the last handoff to a conversation that has just lost its
// context, once. Any other is only pointed to it.
func (handoffGate) SessionStart(c *Call) host.Verdict {
	if c.Source == host.Compact {
		_ = handoff.ReminderFor(c.project, c.Session).Rearm(c.ctx) // the transcript shows it too
	}
	report, err := handoff.Newest(c.ctx, c.project)
	if err != nil {
		return c.tellOnce(gateHandoff, "handoff-unreadable", "", "pawl cannot pass on the last handoff: "+text.Clip(text.Line(err.Error()), 400))
	}
	lostContext := c.Source == host.Clear || c.Source == host.Compact
	switch {
	case report.Usable() && lostContext && c.project.Once("handoff "+report.Path, report.WrittenAt.String()):
		return host.Verdict{Action: host.Inform, Gate: gateHandoff, Code: "handoff", Reason: report.Briefing()}
	case report.Usable(), lostContext && report.Verdict == handoff.Stale:
		return host.Verdict{Action: host.Inform, Gate: gateHandoff, Code: "handoff-waiting", Reason: report.Pointer()}
	case lostContext && report.Verdict == handoff.Untrusted:
		return host.Tell(gateHandoff, "handoff-untrusted", fmt.Sprintf("pawl did not pass on the last handoff: %s. See: %s handoff resume", report.Why, proc.Self()))
	}
	return host.Verdict{}
}
