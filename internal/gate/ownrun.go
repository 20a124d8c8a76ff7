package gate

// This file lets the agent's own test runs count, so that a stop need not repeat them.

import (
	"os"
	"time"

	"pawl/internal/check"
	"pawl/internal/host"
	"pawl/internal/snapshot"
	"pawl/internal/store"
	"pawl/internal/turn"
)

// ownRun is a command that runs a check, and that the agent is about to start. The command may hold
// a secret, so it is left out and read from the next event.
type ownRun struct {
	ToolID string `json:"toolId"`
	// Dir is where the tool started. The next event gives the folder after any cd.
	Dir    string       `json:"dir"`
	Before snapshot.Ref `json:"before"`
	At     time.Time    `json:"at"`
}

func (c *Call) ownRunPath() string {
	return c.project.SessionPath(c.Session, "run", c.project.Root(), c.Agent, c.Tool.Command)
}

func (c *Call) mayRunTests() bool {
	if c.Tool.Command == "" || c.project.Tree == nil || !c.settings().StopGate.Enabled {
		return false
	}
	script, err := c.script()
	return err == nil && check.MayRunTests(c.project, script, c.Tool.Command)
}

// ToolAllowed notes the content before a command that runs a check.
func (testGate) ToolAllowed(c *Call) {
	// Telling that a line is no check means reading the project's manifests, and agents repeat lines.
	line := c.Tool.Dir + "\n" + c.Tool.Command
	if !c.mayRunTests() || turn.IsNoCheck(c.project, c.Session, line) {
		return
	}
	if script, _ := c.script(); len(check.Recognise(c.project, script)) == 0 {
		turn.NoteNoCheck(c.project, c.Session, line)
		return
	}
	if before, err := c.snapshot(); err == nil {
		run := ownRun{ToolID: c.Tool.ID, Dir: c.Tool.Dir, Before: before.Ref(), At: time.Now()}
		_ = store.Cache(c.ownRunPath(), run) // Without it the stop runs the check.
	}
}

// AfterTool stores what a watched command proved. However it ended, what it left behind are
// artefacts and not the agent's changes.
func (testGate) AfterTool(c *Call) (v host.Verdict) {
	if c.Tool.Command == "" {
		return v
	}
	run, err := store.Cached[ownRun](c.ownRunPath())
	watched := err == nil && run.ToolID == c.Tool.ID && os.Remove(c.ownRunPath()) == nil
	if watched {
		c.Tool.Dir = run.Dir
	}
	if !c.mayRunTests() {
		return v
	}
	turn.NoteTestCommand(c.project, c.Session, c.Tool.Command)
	if !watched {
		return v
	}
	before, err := c.project.Snapshots().OpenRef(run.Before)
	if err != nil {
		return v
	}
	var sightings []check.Sighting
	if script, _ := c.script(); c.Tool.Ended {
		sightings = check.Recognise(c.project, script)
	}
	executor := check.Executor{Project: c.project, Session: c.Session, By: check.ByAgent}
	seen := check.Seen{Before: before, Took: time.Since(run.At), Output: c.Tool.Output, ExitCode: c.Tool.ExitCode}
	if len(sightings) > 0 {
		executor.Env = c.shellEnvironment() // That also makes its secrets known, which the output may hold.
		seen.TurnStart = c.turnStart()
	}
	executor.Witness(c.ctx, sightings, seen)
	return v
}

// turnStart returns the content at the start of the turn, or nil. A subagent has a turn of its own
// only in its own worktree.
func (c *Call) turnStart() *snapshot.Snapshot {
	for _, agent := range []string{c.Agent, ""} {
		state, _ := turn.Peek(c.ctx, c.project, c.Session, agent)
		if start, err := c.project.Snapshots().OpenRef(state.Start.Snapshot); err == nil && state.Start.Root == c.project.Root() {
			return start
		}
	}
	return nil
}
