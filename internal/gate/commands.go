package gate

import (
	"fmt"
	"time"

	"pawl/internal/destructive"
	"pawl/internal/host"
	"pawl/internal/shell"
	"pawl/internal/text"
)

const (
	// limitRule is reported for a command that is past one of the shell's limits.
	limitRule = "limit"
	// removalTimeout is how long a tool call may spend finding out what a removal would take.
	removalTimeout = 5 * time.Second
)

// commandGate stops commands that destroy work.
type commandGate struct{ passive }

func (commandGate) Name() string { return gateCommands }

// BeforeTool stops a shell command that destroys what cannot be got back,
// or that is past the shell's limits.
func (commandGate) BeforeTool(c *Call) (v host.Verdict) {
	if c.Tool.Command == "" {
		return v
	}
	if inForce, _ := c.project.CommandGuard(); !inForce.Enabled {
		return v
	}
	stop := host.Verdict{Action: host.Deny, Gate: gateCommands, Subject: c.Tool.Command}
	script, err := c.script()
	if err != nil {
		stop.Reason = fmt.Sprintf("COMMAND DENIED: %v, so it cannot be checked. Split it up, or write long text with a file tool.", err)
		stop.Code = limitRule
		return stop
	}
	guard := destructive.Guard{
		Env: shell.NewEnv(c.Tool.Dir, "", c.Tool.PowerShell), Tree: c.project.Tree, Dir: c.project.Dir,
		Settings: c.settings().CommandGuard, Timeout: removalTimeout,
		UntrackedAtStart: func() ([]string, bool) { return c.project.UntrackedAtStart(c.Session) },
	}
	finding, err := guard.Judge(c.ctx, script)
	if err != nil {
		return host.Tell(gateCommands, "removal-unchecked", "pawl let a removal through without checking it for uncommitted work ("+
			text.Line(err.Error())+"). See that git status works here.")
	}
	if finding == nil {
		return v
	}
	if c.Attended && !finding.Rule.Always {
		stop.Action = host.Ask
	}
	stop.Code, stop.Reason = finding.Rule.ID, finding.Message(stop.Action == host.Ask, c.project.Root())
	for _, id := range guard.Settings.Allow {
		if _, ok := destructive.Lookup(id); !ok {
			stop = stop.And(host.Tell(gateCommands, "unknown-rule",
				fmt.Sprintf("pawl: commandGuard.allow names %q, which is no rule's id.", id)))
		}
	}
	return stop
}
