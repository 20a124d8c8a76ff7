package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

func workflowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workflow",
		Short: "Take one change from plan to done, node by node",
		Long: `Take one change through a graph of nodes, each of which passes only on evidence.
Every command ends by printing the next one.`,
		Example: `  pawl workflow init --goal "Export invoices" --graph quick
  pawl workflow status`,
	}
	cmd.AddCommand(
		workflowInit(a), workflowStatus(a), workflowValidate(a),
		workflowPause(a), workflowResume(a), workflowAbort(a),
		workflowEnter(a), workflowEvidence(a), workflowRun(a), workflowComplete(a),
		workflowApprove(a), workflowWaiveRest(a),
	)
	return cmd
}

func workflowInit(a *app) *cobra.Command {
	var (
		brief workflow.Brief
		goal  *string
		force bool
	)
	cmd := &cobra.Command{
		Use:   "init --goal GOAL",
		Short: "Start a workflow, and archive the last one",
		Example: `  pawl workflow init --goal "Export invoices" --source shop#12
  pawl workflow init --goal "Fix the date format" --graph quick`,
		Args: func(cmd *cobra.Command, args []string) error {
			graphErr := checkChoice("--graph", brief.Graph, workflow.Graphs())
			return cmp.Or(cobra.NoArgs(cmd, args), graphErr)
		},
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			brief.Goal = *goal
			now := workflow.CheckoutOf(cmd.Context(), p)
			s, archive, err := workflow.Init(cmd.Context(), p, host.ShellSession(), brief, force)
			if err != nil {
				return workflowRefusal(err, s, now)
			}
			said := workflow.Paragraph("Started the workflow " + s.QuotedGoal() + ".")
			said += "\n" + s.Sketch("  ")
			if archive != "" {
				said += "\nThe last one is in " + nearby(archive)
			}
			return a.tell(workflowReply{Report: s.Report(now), Archive: archive}, said)
		}),
	}
	goal = needText(cmd, "goal", "what the change is to achieve")
	flags := cmd.Flags()
	flags.StringVar(&brief.Source, "source", "", "the issue or ticket that asks for it")
	flags.StringVar(&brief.Graph, "graph", workflow.DefaultGraph,
		"default, or quick for small changes")
	flags.BoolVar(&force, "force", false, "archive an unfinished or damaged workflow too")
	return cmd
}

func workflowStatus(a *app) *cobra.Command {
	var full bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Draw the graph with each node's state, attempts and evidence",
		Example: "  pawl workflow status\n  pawl workflow status --full",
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
			return a.tell(workflowReply{Report: s.Report(now)}, s.Drawing(now, full))
		}),
	}
	cmd.Flags().BoolVar(&full, "full", false, "also print every record, with nothing cut")
	return cmd
}

// maxFaultsShown is how many faults validate spells out for people.
const maxFaultsShown = 20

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
			reply := workflowReply{
				Report: s.Report(workflow.CheckoutOf(cmd.Context(), p)),
				Faults: append([]string{}, faults...),
			}
			if len(faults) == 0 {
				return a.tell(reply, "The state is sound and agrees with its ledger.")
			}
			said := fmt.Sprintf("The workflow has %s:", text.Count(len(faults), "fault"))
			for _, fault := range faults[:min(len(faults), maxFaultsShown)] {
				said += "\n" + text.Wrap(fault, a.width(), "  ")
			}
			reply.Advice = workflow.StartOver()
			return cmp.Or(a.tell(reply, said), error(exitError(exitFailed)))
		}),
	}
}

func workflowPause(a *app) *cobra.Command {
	return a.withReason((*workflow.Step).Pause, &cobra.Command{
		Use:     "pause",
		Short:   "Set the workflow aside until resume",
		Example: `  pawl workflow pause --reason "a hotfix comes first"`,
	})
}

func workflowResume(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "resume",
		Short:   "Let a blocked workflow go on, renewing spent attempts",
		Example: "  pawl workflow resume",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.changeStatus(cmd, (*workflow.Step).Resume)
		},
	}
}

func workflowAbort(a *app) *cobra.Command {
	return a.withReason((*workflow.Step).Abort, &cobra.Command{
		Use:     "abort",
		Short:   "End the workflow without finishing it",
		Example: `  pawl workflow abort --reason "the ticket was withdrawn"`,
	})
}

// withReason has a command change the workflow's status, for the reason that --reason gives.
func (a *app) withReason(
	change func(*workflow.Step, string) error, cmd *cobra.Command,
) *cobra.Command {
	reason := cmd.Flags().String("reason", "", "why, for whoever comes back to it")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.changeStatus(cmd, func(s *workflow.Step) error { return change(s, *reason) })
	}
	return cmd
}

func (a *app) changeStatus(cmd *cobra.Command, change func(*workflow.Step) error) error {
	return a.makeMove(cmd, func(s *workflow.Step, _ workflow.Checkout) (string, error) {
		err := change(s)
		return "The workflow is " + s.Where() + ".", err
	})
}

// workflowReply is what every workflow command prints under --json.
type workflowReply struct {
	workflow.Report
	Archive     string                `json:"archive,omitempty"`
	Observation *workflow.Observation `json:"observation,omitzero"`
	Faults      []string              `json:"faults,omitzero"`
}

// tell prints what a command did, and ends with the next one.
func (a *app) tell(reply workflowReply, said string) error {
	return a.print(reply, fmt.Sprintf("%s\n%s", said, reply.Advice))
}

// move makes one change, and says what it did.
type move func(s *workflow.Step, now workflow.Checkout) (said string, err error)

// makeMove stores each move in turn, until one is refused. It prints what the last one did, and
// what comes next.
func (a *app) makeMove(cmd *cobra.Command, moves ...move) error {
	p, err := project.Here()
	if err != nil {
		return err
	}
	var (
		s    *workflow.State
		said string
	)
	now := workflow.CheckoutOf(cmd.Context(), p)
	for _, m := range moves {
		change := func(step *workflow.Step) (err error) {
			said, err = m(step, now)
			return err
		}
		if s, err = workflow.Update(cmd.Context(), p, host.ShellSession(), change); err != nil {
			return workflowRefusal(err, s, now)
		}
	}
	said = workflow.Paragraph(said)
	if s.Status == workflow.Completed {
		said += "\n\n" + s.Drawing(now, false)
	}
	return a.tell(workflowReply{Report: s.Report(now)}, said)
}

// workflowRefusal adds the way on to an error. The state is nil where it is not known.
func workflowRefusal(err error, s *workflow.State, now workflow.Checkout) error {
	const prefix = "pawl: " // Main adds this, so wrapping has to allow for it.
	message := text.Line(err.Error())
	if _, namesPath := errors.AsType[*fs.PathError](err); !namesPath { // Wrapping could split one.
		message = strings.TrimPrefix(workflow.Paragraph(prefix+message), prefix)
	}
	if s != nil {
		return errors.New(message + "\n" + s.Next(now).String())
	}
	return errors.New(message + "\n" + workflow.Remedy(err).String())
}

// nearby spells a path from the working folder, if it lies below that.
func nearby(path string) string {
	cwd, _ := os.Getwd() // Without it, the path stays whole.
	if rel, ok := fspath.Within(fspath.Resolve(cwd), path); ok {
		path = filepath.FromSlash(rel)
	}
	return text.Line(path)
}
