package gate

import (
	"os"
	"strings"
	"time"

	"pawl/internal/check"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/store"
)

// ownRun is a check's command that the agent is about to run itself. The
// command may hold a secret, so it is left out and read from the next event.
type ownRun struct {
	ToolID string `json:"toolId"`
	// Dir is where the tool started: the next event gives the folder after any cd.
	Dir    string       `json:"dir"`
	Before git.Snapshot `json:"before"`
	At     time.Time    `json:"at"`
}

func (c *Call) ownRunPath() string {
	return c.project.SessionPath(c.Session, "run", c.project.Root(), c.Agent, c.Tool.Command)
}

// ownCheck returns the check that the tool's command is, if it is exactly one.
func (c *Call) ownCheck() (check.Check, bool) {
	script, err := c.script()
	if err != nil {
		return check.Check{}, false
	}
	found, ok := check.Recognise(c.project, c.Tool.Dir, strings.TrimSuffix(strings.TrimSpace(c.Tool.Command), " 2>&1"), nil)
	if argv, dir, sole := script.Sole(); !ok && sole {
		return check.Recognise(c.project, dir, "", argv)
	}
	return found, ok
}

// ToolAllowed notes the content before a command that is exactly a check's.
func (testGate) ToolAllowed(c *Call) {
	if c.Tool.Command == "" || c.project.Tree == nil || !c.settings().StopGate.Enabled {
		return
	}
	if _, ok := c.ownCheck(); !ok {
		return
	}
	if content, err := c.content(); err == nil {
		_ = store.Cache(c.ownRunPath(), ownRun{c.Tool.ID, c.Tool.Dir, content.Snapshot, time.Now()}) // without it, the stop runs the check
	}
}

// AfterTool counts a watched command that was seen to succeed as its check's
// pass. However it ended, what it left are artefacts and not the agent's changes.
func (testGate) AfterTool(c *Call) (v host.Verdict) {
	if c.Tool.Command == "" {
		return v
	}
	path := c.ownRunPath()
	run, err := store.Cached[ownRun](path)
	if err != nil || run.ToolID != c.Tool.ID || os.Remove(path) != nil {
		return v
	}
	c.Tool.Dir = run.Dir
	before := c.project.Recall(run.Before)
	if found, ok := c.ownCheck(); ok && c.Tool.Succeeded {
		check.Witness(c.ctx, c.project, c.Session, before, found, time.Since(run.At))
	} else {
		_, _ = before.AfterRun(c.ctx) // or else they count as changes
	}
	return v
}
