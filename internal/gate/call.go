package gate

import (
	"context"
	"sync"
	"time"

	"pawl/internal/config"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/shell"
	"pawl/internal/snapshot"
	"pawl/internal/text"
)

// Call is one event being decided. What costs time is read on first use, and only once.
type Call struct {
	host.Event
	ctx     context.Context
	host    *host.Host
	began   time.Time
	project *project.Project
	// script returns the shell tool's command, parsed. It is empty for any other event.
	script func() (*shell.Script, error)
	// tree is the project's own work tree.
	tree *workTree
	// dryRun means that the tool call will not happen, so nothing may be recorded.
	dryRun bool
	// interrupted means that the host signalled the hook, and will hear no verdict.
	interrupted bool
}

// NewCall returns the call for an event that h sent at the time began.
func NewCall(ctx context.Context, h *host.Host, event host.Event, began time.Time) *Call {
	c := &Call{Event: event, ctx: ctx, host: h, began: began}
	c.project = project.Find(event.Cwd, event.ProjectDir)
	c.project.UsePinned(c.Session)
	c.script = sync.OnceValues(c.parseCommand)
	return c
}

// Project returns the project that the event is about.
func (c *Call) Project() *project.Project { return c.project }

func (c *Call) parseCommand() (*shell.Script, error) {
	if c.Tool.Command == "" {
		return &shell.Script{}, nil
	}
	root := ""
	if c.project.Tree != nil {
		root = c.project.Tree.Root
	}
	env := shell.NewEnv(c.Tool.Dir, root, c.Tool.PowerShell)
	env.Follows = c.wroteScript
	return shell.Parse(c.Tool.Command, env)
}

func (c *Call) ownTree() *workTree {
	if c.tree == nil {
		c.tree = newWorkTree(c.ctx, c.project)
	}
	return c.tree
}

// snapshot returns the work tree's content as the event found it.
func (c *Call) snapshot() (*snapshot.Snapshot, error) {
	if c.project.Tree == nil {
		return nil, git.ErrUnusable
	}
	now, err := c.ownTree().snapshot()
	if err == nil && now.NoGit {
		return nil, git.ErrUnusable
	}
	return now, err
}

// acts reports whether the tool call runs a command or writes a file.
func (c *Call) acts() bool { return c.Tool.Command != "" || len(c.Tool.Writes) > 0 }

func (c *Call) settings() config.Settings {
	settings, _ := c.project.Settings()
	return settings
}

// tellOnce tells the person a line, unless this session already has on the same occasion.
func (c *Call) tellOnce(gate, code, occasion, line string) host.Verdict {
	if c.project.Once(c.Session, occasion+"\n"+line) {
		return host.Tell(gate, code, line)
	}
	return host.Verdict{}
}

// oneLine fits an error that was laid out for a terminal into a notice.
func oneLine(err error) string { return text.Line(text.Squeeze(err.Error())) }
