package gate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/destructive"
	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/shell"
	"pawl/internal/store"
)

// The command gate's reason codes, besides the ids of its rules.
const (
	codeLimit            = "limit"
	codeRemovalUnchecked = "removal-unchecked"
	codeUnknownRule      = "unknown-rule"
)

// stakeTimeout is how long a tool call may spend finding out what it would destroy.
const stakeTimeout = 5 * time.Second

// commandGate stops tool calls that would destroy work for good, and saves what the others destroy.
type commandGate struct{ passive }

func (commandGate) Name() string { return gateCommands }

// TurnStart notes which files the turn's snapshot lacks.
func (commandGate) TurnStart(c *Call) host.Verdict {
	newAgentTurn(c).noteUncovered()
	return host.Verdict{}
}

// BeforeTool puts a call to the guard, and stops a command that is past the shell's limits.
func (commandGate) BeforeTool(c *Call) host.Verdict {
	tool, current := c.Tool, newAgentTurn(c)
	needsSaving := func(path string) bool { return destructive.NeedsSaving(current, path) }
	overwrites := tool.Replaces && slices.ContainsFunc(tool.Writes, needsSaving)
	if tool.Command == "" && tool.SQL == "" && !overwrites && !tool.DiscardsWorktree {
		return host.Verdict{} // Most writes end here, before the settings are read.
	}
	inForce, usersOwn := c.project.CommandGuard()
	if !inForce.Enabled && !usersOwn.Enabled {
		return host.Verdict{}
	}
	call, err := guardedCall(c)
	if err != nil && inForce.Enabled {
		return host.Verdict{
			Action: host.Deny, Gate: gateCommands, Code: codeLimit, Subject: tool.Command,
			Reason: fmt.Sprintf("COMMAND DENIED: %v, so it cannot be checked. "+
				"Split it up, or write long text with a file tool.", err),
		}
	}
	result := destructive.Guard{
		Env: shell.NewEnv(tool.Dir, "", tool.PowerShell), Tree: c.project.Tree, Dir: c.project.Dir,
		Turn: current, Settings: inForce, UsersOwn: usersOwn,
		Asks: c.Attended, Timeout: stakeTimeout,
	}.Judge(c.ctx, call)

	v := commandVerdict(c, result)
	if v.Action != host.Deny {
		current.noteMoves(result.Moves)
	}
	if result.Finding != nil {
		v = v.And(unknownRules(inForce.Allow))
	}
	return v
}

// ToolAllowed notes the files that the call writes and that may be shell scripts. A later command
// that runs one is judged by what is in it.
func (commandGate) ToolAllowed(c *Call) {
	written := c.Tool.Writes
	if script, err := c.script(); err == nil {
		for i, command := range script.Commands {
			// What is copied or downloaded is not the session's own writing.
			if shell.OneOf(command.Name, "> tee sed set-content add-content out-file") {
				for _, w := range script.WritesOf(i) {
					written = append(slices.Clip(written), w.Path)
				}
			}
		}
	}
	for _, path := range written {
		ext, isDevice := filepath.Ext(path), strings.HasPrefix(filepath.ToSlash(path), "/dev/")
		mayBeScript := ext == "" && !isDevice || shell.OneOf(ext, ".sh .bash .zsh .ps1")
		if mayBeScript && !c.wroteScript(path) {
			_ = store.Cache(c.scriptNote(path), true) // Without the note, the script is not read.
		}
	}
}

// wroteScript reports whether the session has written the script at a path.
func (c *Call) wroteScript(path string) bool { return fspath.Exists(c.scriptNote(path)) }

func (c *Call) scriptNote(path string) string {
	return c.project.SessionPath(c.Session, "script", fspath.Resolve(path))
}

// guardedCall describes the tool call to the guard. It fails for a command past a limit.
func guardedCall(c *Call) (destructive.Call, error) {
	call := destructive.Call{Tool: c.Tool.Name, SQL: c.Tool.SQL}
	if c.Tool.Replaces {
		call.Replaces = c.Tool.Writes
	}
	if c.Tool.DiscardsWorktree {
		call.Discards = c.Cwd
	}
	var err error
	if c.Tool.Command != "" {
		call.Script, err = c.script()
	}
	return call, err
}

func commandVerdict(c *Call, result destructive.Result) host.Verdict {
	finding := result.Finding
	if finding == nil && result.Unchecked != nil {
		return host.Tell(gateCommands, codeRemovalUnchecked, fmt.Sprintf(
			"pawl let a removal through without checking it for uncommitted work (%s). "+
				"See that git status works here.", oneLine(result.Unchecked)))
	}
	if finding == nil {
		return host.Verdict{}
	}
	v := host.Verdict{Action: host.Deny, Gate: gateCommands, Code: finding.Rule.ID}
	if c.Attended && !finding.Rule.Always {
		v.Action = host.Ask
	}
	v.Subject = cmp.Or(c.Tool.Command, finding.Command.String())
	v.Reason = finding.Message(v.Action == host.Ask, c.project.Root())
	return v
}

// unknownRules tells of entries in commandGuard.allow that lift nothing, as one may be a
// misspelling of the rule that has just stopped a command.
func unknownRules(allowed []string) (v host.Verdict) {
	for _, id := range allowed {
		if _, ok := destructive.Lookup(id); !ok {
			line := fmt.Sprintf("pawl: commandGuard.allow names %q, which is no rule's id.", id)
			v = v.And(host.Tell(gateCommands, codeUnknownRule, line))
		}
	}
	return v
}
