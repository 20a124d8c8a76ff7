package hook

import (
	"os"
	"strings"
	"time"

	"pawl/internal/check"
	"pawl/internal/git"
	"pawl/internal/store"
)

// ownRun is a check's command that the agent is about to run itself.
type ownRun struct {
	ToolID string       `json:"toolId"`
	Check  check.Check  `json:"check"`
	Before git.Snapshot `json:"before"`
	At     time.Time    `json:"at"`
}

func (c *call) ownRunPath() string {
	return c.project.SessionPath(c.Session, "run", c.project.Root(), c.Agent, c.Tool.Command)
}

// watchOwnRun notes the content before a command that is exactly a check's.
func (c *call) watchOwnRun() {
	if c.Tool.Command == "" || c.project.Tree == nil || !c.settings().StopGate.Enabled {
		return
	}
	script, err := c.script()
	if err != nil {
		return
	}
	found, ok := check.Recognise(c.project, c.Tool.Dir, strings.TrimSuffix(strings.TrimSpace(c.Tool.Command), " 2>&1"), nil)
	if argv, dir, sole := script.Sole(); !ok && sole {
		found, ok = check.Recognise(c.project, dir, "", argv)
	}
	if !ok {
		return
	}
	if content, err := c.content(); err == nil {
		_ = store.Cache(c.ownRunPath(), ownRun{c.Tool.ID, found, content.Snapshot, time.Now()}) // without it, the stop runs the check
	}
}

// finishOwnRun counts a watched command that was seen to succeed as its check's pass.
func (c *call) finishOwnRun() {
	if c.Tool.Command == "" {
		return
	}
	path := c.ownRunPath()
	run, err := store.Cached[ownRun](path)
	if err != nil || run.ToolID != c.Tool.ID || os.Remove(path) != nil || !c.Tool.Succeeded {
		return
	}
	check.Witness(c.ctx, c.project, c.Session, c.project.Recall(run.Before), run.Check, time.Since(run.At))
}
