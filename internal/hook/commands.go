package hook

import (
	"context"
	"fmt"
	"os"
	"time"

	"pawl/internal/destructive"
	"pawl/internal/host"
	"pawl/internal/shell"
	"pawl/internal/text"
)

const (
	// limitRule is reported for a command that is past one of the shell's limits.
	limitRule = "limit"
	// commandGitTime is how long a tool call waits for git to say what a removal would take.
	commandGitTime = 5 * time.Second
)

// guardCommands stops a shell command that destroys what cannot be got back,
// or that is past the shell's limits.
func (c *call) guardCommands() host.Verdict {
	v, _ := c.judgeCommand()
	return v
}

// ExplainRule returns the id of the rule by which the command guard would stop a tool call, or "".
func ExplainRule(ctx context.Context, event host.Event) string {
	c := newCall(ctx, event)
	c.rehearsal = true
	_, rule := c.judgeCommand()
	return rule
}

func (c *call) judgeCommand() (v host.Verdict, rule string) {
	if c.Tool.Command == "" || os.Getenv("ASTERWEAVE_DISABLE_DESTRUCTIVE_GUARD") == "1" || !c.settings().CommandGuard.Enabled {
		return v, ""
	}
	stop := host.Verdict{Action: host.Deny, Gate: gateCommands, Subject: c.Tool.Command}
	script, err := c.script()
	if err != nil {
		stop.Reason = fmt.Sprintf("COMMAND DENIED: %v, so it cannot be checked. Split it up, or write long text with a file tool.", err)
		return stop, limitRule
	}
	guard := destructive.Guard{
		Env: shell.NewEnv(c.Tool.Dir, "", c.Tool.PowerShell), Tree: c.project.Tree, Dir: c.project.Dir,
		Settings: c.settings().CommandGuard, GitTime: commandGitTime,
		UntrackedAtStart: func() ([]string, bool) { return c.project.UntrackedAtStart(c.Session) },
	}
	finding, err := guard.Judge(c.ctx, script)
	if err != nil {
		return host.Notice(gateCommands, "pawl let a removal through without checking it for uncommitted work ("+
			text.Line(err.Error())+"). See that git status works here."), ""
	}
	if finding == nil {
		return v, ""
	}
	if c.Attended && !finding.Rule.Always {
		stop.Action = host.Ask
	}
	stop.Reason = finding.Message(stop.Action == host.Ask, c.project.Root())
	for _, id := range guard.Settings.Allow {
		if _, ok := destructive.Lookup(id); !ok {
			stop.Notices = append(stop.Notices, fmt.Sprintf("pawl: commandGuard.allow names %q, which is no rule's id.", id))
		}
	}
	return stop, finding.Rule.ID
}
