package gate

import (
	"fmt"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/shell"
	"pawl/internal/store"
	"pawl/internal/text"
)

// parallelGate keeps each party of a parallel run to its own commands, and the run going.
type parallelGate struct{ passive }

func (parallelGate) Name() string { return gateParallel }

// BeforeTool keeps the orchestrator's commands from workers, and the person's from agents.
func (parallelGate) BeforeTool(c *Call) (v host.Verdict) {
	script, err := c.script()
	if err != nil {
		return v
	}
	for _, command := range script.Commands {
		if !command.IsPawl() {
			continue
		}
		switch o := command.Pawl(); {
		case o.Begins("plan", "set approve abort"), o.Begins("lock", "decide"), o.Begins("worker",
			"start merge"):
			v = v.And(c.guardSteering(command))
		case o.Begins("worker", "claim") && c.Agent != "" && c.inOwnWorktree():
			c.steer() // the session is its parent's, which may be a later one than set the plan
			fallthrough
		case o.Begins("lock", "request release"), o.Begins("worker",
			"claim complete"), o.Begins("audit") && o.Has("revert"):
			v = v.And(c.guardImpersonation(command))
		}
	}
	return v
}

// guardSteering judges a command that only the orchestrator runs.
func (c *Call) guardSteering(command shell.Command) host.Verdict {
	v, o := host.Verdict{Gate: gateParallel, Subject: command.String()}, command.Pawl()
	own, damage := c.plannedBoundary() // only a worker's worktree has a boundary to damage
	if own != nil && o.Begins("worker", "start") && o.Word(2) == own.Worker {
		return host.Verdict{} // its own retry
	}
	if own != nil || damage != nil || c.isWorkerAgent() ||
		c.Agent != "" && fspath.Exists(c.visitorMark()) {
		v.Action, v.Code = host.Deny, "orchestrator-only"
		v.Reason = fmt.Sprintf("A worker may not run `pawl %s %s`: "+
			"only the orchestrator plans, approves, starts workers, decides and merges. "+
			"Say what you need in your report. To see where things stand:\n  %s plan status",
			o.Word(0), o.Word(1), proc.Self())
		if own != nil && c.Agent == "" && c.ProjectDir != "" &&
			!own.Contains(fspath.Resolve(c.ProjectDir)) {
			v.Reason += "\nThe orchestrator is taken for " + own.Name() +
				" while its shell is in that worktree. It leaves with a cd by itself."
		}
		return v
	}
	if c.Agent == "" {
		c.steer()
	}
	if !o.Begins("plan", "approve") || !c.settings().Workflow.RequireApproval {
		return host.Verdict{}
	}
	v.Code = "approval"
	v.Action, v.Reason = host.Ask, "Approving a plan is the person's step: "+
		"it lets workers start, run its setup command and write its paths."
	if board, _ := parallel.BoardOf(c.project); board != nil {
		v.Reason += "\n" + board.Outline()
	}
	return v
}

// steer makes this session the one whose stop is held for the run.
func (c *Call) steer() {
	if run, err := parallel.Open(c.project); err == nil && !c.dryRun {
		run.Steer(c.Session)
	}
}

// guardImpersonation keeps a worker from running its commands elsewhere, where
// they would be taken for the orchestrator's or another worker's.
func (c *Call) guardImpersonation(command shell.Command) host.Verdict {
	own, _ := c.plannedBoundary()
	if own == nil || command.Dir == "" || own.Contains(fspath.Resolve(command.Dir)) {
		return host.Verdict{}
	}
	return host.Verdict{Action: host.Deny, Gate: gateParallel, Code: "other-worktree",
		Subject: command.String(), Reason: fmt.Sprintf(
			"Worker %s runs this command only in its own worktree. Go there first:\n  cd %s",
			own.Name(), proc.Quote(text.Line(own.Root)))}
}

// Stop keeps the orchestrator going while a request or a merge awaits it.
func (parallelGate) Stop(c *Stop) host.Verdict {
	if !c.mayCarryOn() || c.project.Tree == nil {
		return host.Verdict{}
	}
	var duties parallel.Duties
	run, err := parallel.Open(c.project)
	if err == nil {
		duties, err = run.Duties(c.Session)
	}
	if err != nil {
		return c.tellOnce(gateParallel, "plan-unreadable", "stop",
			"pawl cannot tell what the parallel run needs. "+oneLine(err))
	}
	if len(duties.Steps) == 0 {
		return host.Verdict{}
	}
	pawl := proc.Self()
	summary := fmt.Sprintf("The parallel run still needs %s from its orchestrator. See: "+
		"%s plan status", text.Count(len(duties.Steps), "step"), pawl)
	if duties.Stale {
		return c.tellOnce(gateParallel, "plan-dormant", "stop", summary)
	}
	var position strings.Builder
	for _, step := range duties.Steps {
		position.WriteString(step.Command)
	}
	return c.nudge(gateParallel, unfinished{
		Code: "plan-unfinished",
		Reason: fmt.Sprintf("Workers are waiting for you, the orchestrator. "+
			"If you need the person for this, say so and stop. "+
			"`%s lock decide --help` lists the other decisions.\n%s", pawl,
			parallel.StepsText(duties.Steps)),
		Summary:  summary,
		Position: store.Name(position.String()),
	})
}
