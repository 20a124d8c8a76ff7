package gate

import (
	"cmp"
	"fmt"
	"strings"

	"pawl/internal/config"
	"pawl/internal/handoff"
	"pawl/internal/host"
	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

const (
	// maxOpeningContext is what the gates may tell a conversation as it starts, in bytes. Claude
	// Code moves anything over 10,000 characters into a file, which the agent may never open.
	maxOpeningContext = 9000
	// maxFilesRecalled is how many changed files a compacted conversation is reminded of.
	maxFilesRecalled = 40
)

// handoffGate asks for a handoff before the context fills, and passes it to the next conversation.
type handoffGate struct{ passive }

func (handoffGate) Name() string { return gateHandoff }

// AfterTool reminds the agent in the middle of a turn, which may run on through many compactions.
func (handoffGate) AfterTool(c *Call) host.Verdict {
	if strings.Contains(c.Tool.Command, "handoff write") {
		return host.Verdict{} // The agent is doing it already.
	}
	return c.remind(handoff.MidTurn)
}

// Stop asks for a handoff that is due. In a continued turn it speaks only if another of pawl's
// gates continued it, since an unattended run would otherwise never hear it.
func (handoffGate) Stop(s *Stop) host.Verdict {
	by := s.turn.Attempts.SentBackBy
	if s.Kind != host.Stop || s.turn.Continued && (by == "" || by == gateHandoff) {
		return host.Verdict{}
	}
	if s.Headless { // Nobody is there to clear the conversation, so the work must go on in it.
		return s.remind(handoff.UnattendedStop)
	}
	v := s.remind(handoff.AttendedStop)
	if v.Action != host.Pass {
		s.askedForHandoff()
	}
	return v
}

// remind asks for a handoff if one is due, and records that it did.
func (c *Call) remind(moment handoff.Moment) host.Verdict {
	if c.Agent != "" || c.PlanMode {
		return host.Verdict{}
	}
	budget := c.settings().Handoff.ContextBudget
	if budget == (config.ContextBudget{}) {
		return host.Verdict{}
	}
	reminder := handoff.ReminderFor(c.project, c.Session)
	usage := c.host.Usage(c.Transcript, reminder.Since())
	threshold := handoff.Threshold(budget, cmp.Or(c.Window, usage.Window))
	due, err := reminder.Due(c.ctx, usage, threshold, moment)
	if !due {
		return host.Verdict{}
	}
	v := host.Verdict{
		Action: host.Continue, Gate: gateHandoff, Code: "handoff-due",
		Reason: handoff.Request(usage.Tokens, threshold, moment),
	}
	if moment == handoff.MidTurn {
		v.Action = host.Inform
	}
	if err == nil {
		return v
	}
	if !c.project.Once(c.Session, "unrecorded reminder") { // It would be due every time.
		return host.Verdict{}
	}
	return v.And(host.Tell(gateHandoff, "reminder-unrecorded", fmt.Sprintf(
		"pawl cannot record its handoff reminder (%s), so it asks only once. "+
			"Make that path writable.", oneLine(err))))
}

// TurnEnd tells the person if no handoff was written after the agent was asked for one.
func (handoffGate) TurnEnd(s *Stop) host.Verdict {
	asked := s.turn.Attempts.HandoffAsked
	if asked.IsZero() || handoff.WrittenSince(s.project, asked) {
		return host.Verdict{}
	}
	return host.Tell(gateHandoff, "handoff-missing", "The agent was asked for a handoff and wrote "+
		"none. Before you clear the conversation, have it run: "+proc.Self()+" handoff write")
}

// TurnStart notes whose conversation a /clear in this client would now end.
func (handoffGate) TurnStart(c *Call) host.Verdict {
	if c.Kind == host.Prompt {
		c.conversation()
	}
	return host.Verdict{}
}

func (c *Call) conversation() *handoff.Conversation {
	return handoff.ConversationOf(c.project, c.Process, c.Session)
}

// goesOnFrom reports whether the session that is starting has lost the context of work that owner
// was doing, and should go on with that work. An unknown owner is "".
func (c *Call) goesOnFrom(owner string) bool {
	if c.Source == host.Compact {
		return owner == c.Session || owner == ""
	}
	return c.replaces(owner) || c.conversation().HasHandoffOf(owner)
}

// replaces reports whether the session that is starting came from another by /clear or a fork.
func (c *Call) replaces(session string) bool {
	return (c.Source == host.Clear || c.Source == host.Fork) && c.conversation().MayFollow(session)
}

// SessionStart gives a conversation that has lost its context the last handoff and, after a
// compaction, the files changed so far. Any other conversation is only pointed to the handoff.
func (handoffGate) SessionStart(c *Call) host.Verdict {
	if c.Agent != "" {
		return host.Verdict{} // A subagent's task is not the conversation's.
	}
	conversation := c.conversation()
	room, base := maxOpeningContext, ""
	if s, err := workflow.Load(c.project); err == nil && s.Unfinished() {
		room -= len(s.Briefing(workflow.Unchanged, maxWorkflowBriefing))
		base = s.Pawl.Base
	}
	if board, _ := parallel.BoardOf(c.project); board != nil && !board.Finished {
		room -= len(board.Briefing())
	}
	var v host.Verdict
	if c.Source == host.Compact {
		// If this fails, the transcript still shows the compaction.
		_ = handoff.ReminderFor(c.project, c.Session).Rearm(c.ctx)
		v = c.recallFiles(base)
	}
	return v.And(c.passOnHandoff(conversation, room-len(v.Reason)))
}

// recallFiles names the files that differ from a commit, or from HEAD if that is "".
func (c *Call) recallFiles(commit string) host.Verdict {
	files := handoff.FilesChangedSince(c.ctx, c.project, commit)
	if len(files) == 0 {
		return host.Verdict{}
	}
	return host.Verdict{
		Action: host.Inform, Gate: gateHandoff, Code: "compacted",
		Reason: "The conversation was compacted. If work was under way, go on with it.\n" +
			"The files changed so far: " + text.Clip(text.List(files, maxFilesRecalled), 1000),
	}
}

func (c *Call) passOnHandoff(conversation *handoff.Conversation, room int) host.Verdict {
	report, err := handoff.Newest(c.ctx, c.project)
	if err != nil {
		return c.tellOnce(gateHandoff, "handoff-unreadable", "",
			"pawl cannot pass on the last handoff: "+text.Clip(oneLine(err), 400))
	}
	// Where a host does not announce these, a new session is the only sign of a lost context.
	announced := c.host.Announces(host.Clear) && c.host.Announces(host.Compact)
	takesOver := c.Source == host.Clear || c.Source == host.Startup && !announced
	lostContext := takesOver || c.Source == host.Compact
	v := host.Verdict{Action: host.Inform, Gate: gateHandoff}
	switch usable := report.Usable(); {
	case usable && c.Source == host.Compact && report.MayBeBy(c.Session),
		usable && takesOver && c.project.Once("handoff "+report.Path, report.WrittenAt.String()):
		conversation.NoteHandoff(report.Handoff)
		v.Code, v.Reason = "handoff", report.Briefing(room)
	case usable, lostContext && report.Verdict == handoff.Stale:
		v.Code, v.Reason = "handoff-waiting", report.Pointer()
	case lostContext && report.Verdict == handoff.Untrusted:
		return host.Tell(gateHandoff, "handoff-untrusted", fmt.Sprintf(
			"pawl did not pass on the last handoff: %s. See: %s handoff resume",
			report.Why, proc.Self()))
	default:
		return host.Verdict{}
	}
	return v
}
