package gate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"pawl/internal/host"
	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/shell"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

// maxWorkflowBriefing is how many bytes of a session's opening context a workflow may take.
const maxWorkflowBriefing = 8000

// workflowGate keeps a workflow from being dropped, and its state from being edited by hand.
type workflowGate struct{ passive }

func (workflowGate) Name() string { return gateWorkflow }

// SessionStart briefs the conversation that goes on with an unfinished workflow, and makes it the
// owner. Any other conversation is only told that the workflow exists.
func (workflowGate) SessionStart(c *Call) host.Verdict {
	s, err := workflow.Load(c.project)
	if err != nil || !s.Unfinished() || c.Agent != "" {
		return host.Verdict{} // The first stop reports a state that cannot be read.
	}
	v := host.Verdict{Action: host.Inform, Gate: gateWorkflow}
	owner := workflow.Owner(c.project, s)
	switch {
	case owner == "" && s.Dormant(time.Now()), !c.goesOnFrom(owner):
		v.Code = "workflow-waiting"
		v.Reason = fmt.Sprintf("The unfinished workflow %s.\n"+
			"If the user wants it continued, start with: %s workflow status --full",
			s.Summary(), proc.Self())
		return v
	case owner != "" && owner != c.Session:
		// If this fails, the session still becomes the owner with its first change.
		_ = workflow.HandOver(c.ctx, c.project, c.Session)
	}
	v.Code = "workflow-briefing"
	v.Reason = s.Briefing(workflow.CheckoutOf(c.ctx, c.project), maxWorkflowBriefing)
	return v
}

// BeforeTool denies hand edits of the state, and asks the person before what only they may decide.
func (workflowGate) BeforeTool(c *Call) host.Verdict {
	script, err := c.script()
	if err != nil {
		return host.Verdict{} // The command guard refuses it.
	}
	writes := script.Writes()
	for _, path := range c.Tool.Writes {
		writes = append(writes, shell.Write{Path: path})
	}
	for _, write := range writes {
		if dir := workflow.Protected(c.project, write); dir != "" {
			return denyStateEdit(write.Path, dir)
		}
	}
	if slices.ContainsFunc(script.Commands, workflow.SeemsToEdit) {
		return denyStateEdit(c.Tool.Command, c.project.StateDir())
	}
	return c.guardWorkflowCommands(script)
}

func denyStateEdit(subject, dir string) host.Verdict {
	return host.Verdict{
		Action: host.Deny, Gate: gateWorkflow, Code: "state-edit", Subject: subject,
		Reason: "WRITE DENIED: state.json and events.jsonl change only by workflow commands.\n" +
			workflow.Instead(dir),
	}
}

func (c *Call) guardWorkflowCommands(script *shell.Script) (v host.Verdict) {
	const changing = "init enter evidence run complete approve waive-rest pause resume abort"
	failsFirst := false
	for _, command := range script.Commands {
		args := command.Pawl()
		if args.Begins("report") && args.Has("mark-read") {
			v = v.And(host.Verdict{
				Action: host.Ask, Gate: gateWorkflow, Code: "mark-read", Subject: c.Tool.Command,
				Reason: "This records that the person has read the report. Only they can say so.",
			})
		}
		if !args.Begins("workflow", changing) {
			continue
		}
		p := c.project
		if command.Dir != "" && command.Dir != c.Cwd {
			p = project.Find(command.Dir, c.ProjectDir)
		}
		if !c.dryRun && c.Session != "" && c.Session != host.ShellSession() {
			_ = workflow.NoteCommand(p, c.Session) // Without an owner, it holds any session.
		}
		question := ""
		switch args.Word(1) {
		case "complete":
			failsFirst = failsFirst || workflow.Outcome(args.Word(3)).Fails()
		case "approve":
			question = approvalQuestion(p)
		case "resume":
			question = renewalQuestion(p, failsFirst)
		}
		if question != "" && c.settings().Workflow.RequireApproval {
			v = v.And(host.Verdict{
				Action: host.Ask, Gate: gateWorkflow, Code: "approval",
				Subject: c.Tool.Command, Reason: question,
			})
		}
	}
	return v
}

// approvalQuestion shows the person all of the plan that they are asked to approve.
func approvalQuestion(p *project.Project) string {
	const question = "This records a person's approval of the plan%s. Only a person can give it."
	s, err := workflow.Load(p)
	if err != nil {
		return fmt.Sprintf(question, "")
	}
	asked := fmt.Sprintf(question, " for "+s.QuotedGoal())
	if plan := s.Plan(); plan != "" {
		asked += " The plan, in the agent's words:\n\n" + plan
	}
	return asked
}

// renewalQuestion returns "" for a resume that is the agent's to make. A failure earlier in the
// same line may spend attempts that the state does not show yet.
func renewalQuestion(p *project.Project, failsFirst bool) string {
	const question = "Resuming renews spent attempts, which only a person can allow."
	if s, err := workflow.Load(p); err == nil && s.Block().Spent != "" {
		return "The workflow " + s.Summary() + ". " + question
	}
	if failsFirst {
		return question
	}
	return ""
}

// Stop keeps the session that owns an unfinished workflow going.
func (workflowGate) Stop(c *Stop) host.Verdict {
	if !c.mayCarryOn() {
		return host.Verdict{}
	}
	s, err := workflow.Load(c.project)
	if err != nil {
		return c.workflowUnreadable(err)
	}
	if !s.AgentsMove() {
		return host.Verdict{}
	}
	summary := fmt.Sprintf("The workflow %s. See: %s workflow status", s.Summary(), proc.Self())
	switch owner := workflow.Owner(c.project, s); {
	case owner != "" && owner != c.Session:
		return host.Verdict{}
	case owner == "" && s.Dormant(time.Now()):
		if !c.project.Once("workflow "+s.ID, "dormant since "+string(s.UpdatedAt)) {
			return host.Verdict{}
		}
		return host.Tell(gateWorkflow, "workflow-dormant",
			"pawl holds no session to a workflow that has lain for over a day. "+summary)
	}
	return c.nudge(gateWorkflow, unfinished{
		Code: "workflow-unfinished", Summary: summary, Position: s.Position(),
		Reason: s.Nudge(workflow.CheckoutOf(c.ctx, c.project)),
	})
}

func (c *Call) workflowUnreadable(err error) host.Verdict {
	if errors.Is(err, workflow.ErrNone) {
		return host.Verdict{}
	}
	line := fmt.Sprintf("pawl is not guarding the workflow: %s. See: %s workflow status",
		text.Clip(oneLine(err), 400), proc.Self())
	return c.tellOnce(gateWorkflow, "workflow-unreadable", "", line)
}

// awaitsApproval reports whether this session has a plan that the person has yet to approve, for a
// workflow or for a parallel run.
func (c *Call) awaitsApproval() bool {
	if board, _ := parallel.BoardOf(c.project); board != nil && !board.Approved {
		worker, _ := c.plannedBoundary()
		if worker == nil && c.Agent == "" && c.parallelRun().Orchestrator() == c.Session {
			return true
		}
	}
	s, err := workflow.Load(c.project)
	if err != nil || !s.AwaitsApproval() {
		return false
	}
	owner := workflow.Owner(c.project, s)
	return owner == c.Session || owner == "" && !s.Dormant(time.Now())
}
