package gate

import (
	"fmt"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/shell"
	"pawl/internal/text"
)

// parallelGate keeps each party of a parallel run to its own commands, and the run going.
type parallelGate struct{ passive }

func (parallelGate) Name() string { return gateParallel }

// SessionStart gives an unfinished run back to the conversation that lost it, or takes it
// over. Any other conversation is only pointed to it.
func (parallelGate) SessionStart(c *Call) host.Verdict {
	run := c.parallelRun()
	if run == nil || c.Agent != "" {
		return host.Verdict{}
	}
	board, _ := run.Board() // The first stop reports a plan that cannot be read.
	if board == nil || board.Finished {
		return host.Verdict{}
	}
	v := host.Verdict{Action: host.Inform, Gate: gateParallel, Code: "plan-briefing"}
	if b, _ := c.plannedBoundary(); b != nil {
		v.Reason = fmt.Sprintf("This is the worktree of worker %s. For its tasks and paths, run: "+
			"%s worker claim %[1]s", b.Name(), proc.Self())
		return v
	}
	if c.goesOnFrom(run.Orchestrator()) {
		run.Steer(c.Session)
		v.Reason = board.Briefing()
		return v
	}
	v.Code = "plan-pointer"
	v.Reason = fmt.Sprintf("A parallel run is unfinished: %s. If the user wants it continued, "+
		"start with: %s plan status", board.Summary(), proc.Self())
	return v
}

// parallelRun returns nil outside git.
func (c *Call) parallelRun() *parallel.Run {
	run, err := parallel.Open(c.project)
	if err != nil {
		return nil
	}
	run.Delegates = c.host == host.Claude
	return run
}

// BeforeTool keeps the orchestrator's commands from workers, and the person's from agents.
func (parallelGate) BeforeTool(c *Call) (v host.Verdict) {
	script, err := c.script()
	if err != nil {
		return v
	}
	replans := false
	for _, command := range script.Commands {
		if !command.IsPawl() {
			continue
		}
		switch o := command.Pawl(); {
		case o.Begins("plan", "set abort wait"), o.Begins("lock", "decide"),
			o.Begins("worker", "start merge"):
			v = v.And(c.guardSteering(command))
			replans = replans || o.Begins("plan", "set")
		case o.Begins("plan", "approve"):
			v = v.And(c.guardSteering(command)).And(c.askForApproval(command, replans))
		case o.Begins("worker", "claim") && c.Agent != "" && c.inOwnWorktree():
			// The session is its parent's, which may be a later one than set the plan.
			c.steer()
			fallthrough
		case o.Begins("lock", "request release"), o.Begins("worker", "claim complete"),
			o.Begins("audit") && o.Has("revert"):
			v = v.And(c.guardImpersonation(command))
		}
	}
	return v
}

// guardSteering judges a command that only the orchestrator runs.
func (c *Call) guardSteering(command shell.Command) host.Verdict {
	v, o := host.Verdict{Gate: gateParallel, Subject: command.String()}, command.Pawl()
	own, damage := c.plannedBoundary() // Only a worker has a boundary to damage.
	if own != nil && o.Begins("worker", "start") && o.Word(2) == own.Worker {
		return host.Verdict{} // This is its own retry.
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
	return host.Verdict{}
}

// maxAskedPlan keeps a question within what a host shows of it.
const maxAskedPlan = 8000

// askForApproval shows the person all that they would approve. That is not known yet if the
// same line sets the plan first.
func (c *Call) askForApproval(command shell.Command, replans bool) host.Verdict {
	if !c.settings().Workflow.RequireApproval {
		return host.Verdict{}
	}
	v := host.Verdict{Gate: gateParallel, Subject: command.String()}
	if replans {
		v.Action, v.Code = host.Deny, "approval-unseen"
		v.Reason = "The person must see a plan to approve it. Set the plan first, " +
			"then run this by itself:\n  " + proc.Self() + " plan approve --by WHO"
		return v
	}
	v.Action, v.Code = host.Ask, "approval"
	v.Reason = "Approving a plan is the person's step: it lets workers start, run its setup " +
		"command and write its paths.\n"
	board, _ := parallel.BoardOf(c.project) // The command itself refuses a damaged plan.
	if board == nil {
		return v
	}
	if board.Approved {
		for _, need := range board.Needs {
			v.Reason += need.Why + "\n"
		}
	}
	v.Reason += board.PlanWithin(maxAskedPlan)
	return v
}

// steer makes this session the one whose stop is held for the run.
func (c *Call) steer() {
	if run := c.parallelRun(); run != nil && !c.dryRun {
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

// Stop keeps the orchestrator going while there is something to decide, merge or start.
func (parallelGate) Stop(c *Stop) host.Verdict {
	run := c.parallelRun()
	if run == nil || !c.mayCarryOn() {
		return host.Verdict{}
	}
	duties, err := run.Duties(c.Session)
	if err != nil {
		return c.tellOnce(gateParallel, "plan-unreadable", "stop",
			"pawl cannot tell what the parallel run needs. "+oneLine(err))
	}
	if len(duties.Steps) == 0 {
		return host.Verdict{}
	}
	summary := fmt.Sprintf("The parallel run is unfinished, and still needs %s from its "+
		"orchestrator. See: %s plan status", text.Count(len(duties.Steps), "step"), proc.Self())
	if duties.Stale {
		return c.tellOnce(gateParallel, "plan-dormant", "stop", summary)
	}
	v := c.nudge(gateParallel, unfinished{
		Code: "plan-unfinished",
		Reason: "The parallel run is waiting for you, its orchestrator. If you need the person " +
			"for this, say so and stop.\n" + parallel.StepsText(duties.Steps),
		Summary:  summary,
		Position: duties.Position,
	})
	if v.Action == host.Pass {
		run.NoteLeft()
	}
	return v
}
