package hook

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"pawl/internal/check"
	"pawl/internal/config"
	"pawl/internal/host"
	"pawl/internal/journal"
	"pawl/internal/project"
	"pawl/internal/shell"
)

// The gates, as the log names them.
const (
	gateTests     = check.Gate
	gateWorkflow  = "workflow"
	gateHandoff   = "handoff"
	gateOwnership = "ownership"
	gateCommands  = "commands"
	gateParallel  = "parallel"
	gateSettings  = "settings"
)

// Gates lists the names that a verdict's Gate can have.
func Gates() []string {
	return []string{gateTests, gateWorkflow, gateHandoff, gateOwnership, gateCommands, gateParallel, gateSettings}
}

// call is one event being decided. What costs time is read on first use, once.
type call struct {
	host.Event
	ctx     context.Context
	host    *host.Host
	began   time.Time
	project *project.Project
	// script is the shell tool's command, parsed. It is empty for any other event.
	script  func() (*shell.Script, error)
	content func() (*project.Content, error)
	// rehearsal means that the tool call will not happen, so nothing may be recorded.
	rehearsal bool
	// interrupted means that the host signalled the hook, and will hear no verdict.
	interrupted bool
}

func newCall(ctx context.Context, event host.Event) *call {
	c := &call{Event: event, ctx: ctx, project: project.Find(event.Cwd, event.ProjectDir)}
	c.project.UsePinned(c.Session)
	c.content = sync.OnceValues(func() (*project.Content, error) { return c.project.Content(c.ctx) })
	c.script = sync.OnceValues(func() (*shell.Script, error) {
		if c.Tool.Command == "" {
			return &shell.Script{}, nil
		}
		root := ""
		if c.project.Tree != nil {
			root = c.project.Tree.Root
		}
		return shell.Parse(c.Tool.Command, shell.NewEnv(c.Tool.Dir, root, c.Tool.PowerShell))
	})
	return c
}

// Explain returns what the hook would answer before a tool call, and records nothing.
func Explain(ctx context.Context, event host.Event) host.Verdict {
	c := newCall(ctx, event)
	c.rehearsal = true
	return c.guard()
}

func (c *call) settings() config.Settings {
	settings, _ := c.project.Settings()
	return settings
}

// heapGoal makes the collector keep up where a work tree has thousands of changes. A
// tool call is spared it: its payload may be larger, and it has no time to collect.
const heapGoal = 18 << 20

func (c *call) decide() host.Verdict {
	if c.Kind != host.BeforeTool && c.Kind != host.AfterTool {
		debug.SetMemoryLimit(heapGoal)
	}
	switch c.Kind {
	case host.BeforeTool:
		v := c.guard()
		if v.Action != host.Deny {
			c.watchOwnRun()
		}
		if v.Gate == gateCommands {
			v = v.And(c.settingsProblems())
		}
		return v
	case host.AfterTool:
		c.finishOwnRun()
	case host.SessionStart:
		c.startSession()
		return c.greet().And(c.settingsProblems())
	case host.Prompt, host.SubagentStart:
		c.startTurn()
	case host.Stop, host.SubagentStop:
		return c.stop()
	}
	return host.Verdict{}
}

// guard puts a tool call to each guard, until one denies it.
func (c *call) guard() host.Verdict {
	var v host.Verdict
	if c.Tool.Command == "" && len(c.Tool.Writes) == 0 {
		return v
	}
	for _, guard := range [...]func(*call) host.Verdict{
		(*call).guardParallel, (*call).guardOwnership, (*call).guardWorkflow, (*call).guardCommands, (*call).guardAccept,
	} {
		if v = v.And(guard(c)); v.Action == host.Deny {
			break
		}
	}
	return v
}

// greet tells a new conversation what was left unfinished.
func (c *call) greet() host.Verdict {
	workflow, handoff := c.greetWorkflow(), c.greetHandoff()
	v := workflow.And(handoff)
	if workflow.Reason != "" && handoff.Reason != "" {
		v.Reason += "\n\n" + handoff.Reason
	}
	return v
}

// log records all that a verdict says. A silent pass writes nothing.
func (c *call) log(v host.Verdict) {
	var entries []journal.Entry
	add := func(kind, reason string) {
		entries = append(entries, journal.Entry{Kind: kind, Gate: v.Gate, Session: c.Session, Subject: v.Subject,
			Reason: reason, DurationMs: time.Since(c.began).Milliseconds()})
	}
	switch v.Action {
	case host.Block:
		add(journal.Block, v.Reason)
	case host.Continue:
		add(journal.Continue, v.Reason)
	case host.Ask:
		add(journal.Ask, v.Reason)
	case host.Deny:
		add(journal.Deny, v.Reason)
	}
	for _, notice := range v.Notices {
		add(journal.Notice, notice)
	}
	journal.Append(c.project, entries...)
}
