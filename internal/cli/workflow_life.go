package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

func workflowInit(a *app) *cobra.Command {
	var (
		brief workflow.Brief
		goal  *string
		force bool
	)
	cmd := &cobra.Command{
		Use:     "init --goal GOAL",
		Short:   "Start a workflow, and archive the last one",
		Example: "  pawl workflow init --goal \"Export invoices\" --source shop#12\n  pawl workflow init --goal \"Fix the date format\" --graph quick",
		Args: func(cmd *cobra.Command, args []string) error {
			return cmp.Or(cobra.NoArgs(cmd, args), checkChoice("--graph", brief.Graph, workflow.Graphs()))
		},
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			brief.Goal = *goal
			s, archive, err := workflow.Init(cmd.Context(), p, host.ShellSession(), brief, force)
			if err != nil {
				return workflowRefusal(err, s, workflow.Unchanged)
			}
			said := workflow.Paragraph("Started the workflow "+s.QuotedGoal()+".") + "\n" + s.Sketch("  ")
			if archive != "" {
				said += "\n" + "The last one is in " + nearby(archive)
			}
			return a.tell(workflowReply{Report: s.Report(workflow.Unchanged), Archive: archive}, said)
		}),
	}
	goal = needText(cmd, "goal", "what the change is to achieve")
	cmd.Flags().StringVar(&brief.Source, "source", "", "the issue or ticket that asks for it")
	cmd.Flags().StringVar(&brief.Graph, "graph", workflow.DefaultGraph, "default, or quick for small changes")
	cmd.Flags().BoolVar(&force, "force", false, "archive an unfinished or damaged workflow too")
	return cmd
}

func workflowPause(a *app) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:     "pause",
		Short:   "Set the workflow aside until resume",
		Example: `  pawl workflow pause --reason "a hotfix comes first"`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.changeStatus(cmd, func(s *workflow.Step) error { return s.Pause(reason) })
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, for whoever comes back to it")
	return cmd
}

func workflowResume(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "resume",
		Short:   "Let a blocked workflow go on, renewing spent attempts",
		Example: "  pawl workflow resume",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.changeStatus(cmd, (*workflow.Step).Resume) },
	}
}

func workflowAbort(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "abort",
		Short:   "End the workflow without finishing it",
		Example: "  pawl workflow abort",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.changeStatus(cmd, (*workflow.Step).Abort) },
	}
}

func (a *app) changeStatus(cmd *cobra.Command, change func(*workflow.Step) error) error {
	return a.makeMove(cmd, func(s *workflow.Step, _ workflow.Checkout) (string, error) {
		err := change(s)
		return "The workflow is " + s.Where() + ".", err
	})
}

func workflowStatus(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Draw the graph with each node's state, attempts and evidence",
		Example: "  pawl workflow status\n  pawl workflow status --json",
		Args:    cobra.NoArgs,
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			s, err := workflow.Load(p)
			if errors.Is(err, workflow.ErrNone) {
				none := workflow.Report{Status: "none", Advice: workflow.Remedy(err)}
				return a.tell(workflowReply{Report: none}, "There is no workflow in this project.")
			} else if err != nil {
				return workflowRefusal(err, nil, nil)
			}
			now := workflow.CheckoutOf(cmd.Context(), p)
			if _, err := now.ContentID(); err != nil {
				fmt.Fprintln(a.stderr, workflow.Paragraph("pawl: "+text.Line(err.Error())))
			}
			return a.tell(workflowReply{Report: s.Report(now)}, s.Drawing(now))
		}),
	}
}

func workflowValidate(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "validate",
		Short:   "Check that the state is sound and agrees with its ledger",
		Example: "  pawl workflow validate",
		Args:    cobra.NoArgs,
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			s, faults, err := workflow.Validate(cmd.Context(), p)
			if err != nil {
				return workflowRefusal(err, nil, nil)
			}
			reply := workflowReply{Report: s.Report(workflow.Unchanged), Faults: append([]string{}, faults...)}
			if len(faults) == 0 {
				return a.tell(reply, "The state is sound and agrees with its ledger.")
			}
			said := fmt.Sprintf("The workflow has %s:", text.Count(len(faults), "fault"))
			for _, fault := range faults[:min(len(faults), mostFaults)] {
				said += "\n" + text.Wrap(fault, a.width(), "  ")
			}
			reply.Advice = workflow.StartOver()
			return cmp.Or(a.tell(reply, said), error(exitError(exitFailed)))
		}),
	}
}

// mostFaults is how many faults validate spells out for people.
const mostFaults = 20
