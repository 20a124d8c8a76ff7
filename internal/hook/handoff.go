package hook

import (
	"cmp"
	"fmt"
	"time"

	"pawl/internal/config"
	"pawl/internal/handoff"
	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// remind asks for a handoff if one is due, and records that it did.
func (c *call) remind() host.Verdict {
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
	v := host.Verdict{Action: host.Continue, Gate: gateHandoff, Reason: handoff.Request(usage.Tokens, threshold)}
	if err == nil {
		return v
	}
	if !c.project.Once(c.Session, "unrecorded reminder") { // it would be due at every stop
		return host.Verdict{}
	}
	return v.And(host.Notice(gateHandoff, fmt.Sprintf("pawl cannot record its handoff reminder (%s), so it asks only once. Make that path writable.", text.Line(err.Error()))))
}

// handoffMissing tells the user if no handoff was written after the agent was asked for one.
func (c *call) handoffMissing(asked time.Time) host.Verdict {
	if handoff.WrittenSince(c.project, asked) {
		return host.Verdict{}
	}
	return host.Notice(gateHandoff, "The agent was asked for a handoff and wrote none. Before you clear the conversation, have it run: "+proc.Self()+" handoff write")
}

// greetHandoff hands the last handoff to a conversation that has just lost its
// context, once. Any other is only pointed to it.
func (c *call) greetHandoff() host.Verdict {
	if c.Source == host.Compact {
		_ = handoff.ReminderFor(c.project, c.Session).Rearm(c.ctx) // the transcript shows it too
	}
	report, err := handoff.Newest(c.ctx, c.project)
	if err != nil {
		return c.noticeOnce(gateHandoff, "", "pawl cannot pass on the last handoff: "+text.Clip(text.Line(err.Error()), 400))
	}
	lostContext := c.Source == host.Clear || c.Source == host.Compact
	switch {
	case report.Usable() && lostContext && c.project.Once("handoff "+report.Path, report.WrittenAt.String()):
		return host.Verdict{Action: host.Inform, Gate: gateHandoff, Reason: report.Briefing()}
	case report.Usable(), lostContext && report.Verdict == handoff.Stale:
		return host.Verdict{Action: host.Inform, Gate: gateHandoff, Reason: report.Pointer()}
	case lostContext && report.Verdict == handoff.Untrusted:
		return host.Notice(gateHandoff, fmt.Sprintf("pawl did not pass on the last handoff: %s. See: %s handoff resume", report.Why, proc.Self()))
	}
	return host.Verdict{}
}
