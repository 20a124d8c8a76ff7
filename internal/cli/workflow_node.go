package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

func workflowEnter(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "enter NODE",
		Short:   "Start work on the current node",
		Example: "  pawl workflow enter plan",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.makeMove(cmd, func(s *workflow.Step, _ workflow.Checkout) (string, error) {
				if err := s.Enter(args[0]); err != nil {
					return "", err
				}
				return fmt.Sprintf("Entered %s, %s.", text.Line(args[0]), s.Attempt()), nil
			})
		},
	}
}

func workflowEvidence(a *app) *cobra.Command {
	var (
		claim workflow.Claim
		kind  *string
	)
	cmd := &cobra.Command{
		Use:   "evidence NODE --kind KIND --summary TEXT",
		Short: "Record evidence on your own word, or waive it",
		Long: `Record evidence on your own word. unit-test and integration-test need a run or a
waiver instead, and so does any kind whose last run failed.`,
		Example: `  pawl workflow evidence plan --kind plan --result pass --summary "Two steps"
  pawl workflow evidence test --kind integration-test --waive "There are none"`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch waives := cmd.Flags().Changed("waive"); {
			case waives && strings.TrimSpace(claim.Waiver) == "":
				return usagef("--waive needs a reason")
			case waives && claim.Result == workflow.ResultFail:
				return usagef("--waive and --result fail contradict each other")
			case !waives && strings.TrimSpace(claim.Summary) == "":
				return usagef("--summary is required")
			}
			return cmp.Or(cobra.ExactArgs(1)(cmd, args), checkChoice("--result", string(claim.Result), workflow.Results()))
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			claim.Kind, claim.Summary = *kind, cmp.Or(claim.Summary, claim.Waiver)
			return a.makeMove(cmd, func(s *workflow.Step, _ workflow.Checkout) (string, error) {
				if err := s.Claim(args[0], claim); err != nil {
					return "", err
				}
				return s.Receipt(args[0]), nil
			})
		},
	}
	kind = needText(cmd, "kind", "what it is evidence of, such as plan")
	flags := cmd.Flags()
	flags.StringVar(&claim.Summary, "summary", "", "what you found, in a sentence")
	flags.StringVar((*string)(&claim.Result), "result", string(workflow.ResultInfo), "pass, fail or info")
	flags.StringVar(&claim.Path, "path", "", "a file that holds the details")
	flags.StringVar(&claim.Command, "command", "", "the command that showed it, which is not run")
	flags.StringVar(&claim.Waiver, "waive", "", "do without this kind, for the given `reason`")
	return cmd
}

func workflowRun(a *app) *cobra.Command {
	var kind *string
	cmd := &cobra.Command{
		Use:   "run NODE --kind KIND -- COMMAND...",
		Short: "Run a command and record its result as evidence",
		Long: `Run a command, without a shell, and record its exit code, duration, log and the
content that it ran on. It exits with the command's own code.`,
		Example: `  pawl workflow run test --kind unit-test -- go test ./...
  pawl workflow run test --kind integration-test -- sh -c "make up && make e2e"`,
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
				return usagef("give one node, then -- and the command")
			}
			return nil
		},
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, args []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			running := a.startProgress()
			running.add(*kind)
			s, seen, err := workflow.Observe(cmd.Context(), p, host.ShellSession(), workflow.RunRequest{Node: args[0], Kind: *kind, Argv: args[1:], Dir: dir})
			running.stop()
			if err != nil {
				return workflowRefusal(err, s, workflow.Unchanged)
			}
			reply := workflowReply{Report: s.Report(workflow.CheckoutOf(cmd.Context(), p)), Observation: &seen}
			if err := a.tell(reply, runAccount(seen, s.Receipt(args[0]))); err != nil || seen.Run.ExitCode == 0 {
				return err
			}
			return exitError(seen.Run.ExitCode)
		}),
	}
	kind = needText(cmd, "kind", "what it is evidence of, such as unit-test")
	return cmd
}

func runAccount(seen workflow.Observation, receipt string) string {
	account := workflow.Paragraph(receipt)
	if excerpt := strings.TrimRight(seen.Excerpt, "\n"); excerpt != "" {
		account = excerpt + "\n\n" + account
	}
	if seen.Log != "" {
		account += "\nLog: " + nearby(seen.Log)
	}
	return account
}

func workflowComplete(a *app) *cobra.Command {
	var signature string
	cmd := &cobra.Command{
		Use:   "complete NODE OUTCOME",
		Short: "End the attempt at the current node",
		Long: `End the attempt at the current node, with one of these outcomes:

  pass                 advance, if the evidence is complete and current
  fail-retryable       try again, from implement if the node judges the code
  fail-replan          go back to plan, which needs a new approval
  needs-human, blocked, policy-denied, security-escalation
                       wait for resume, at no cost in attempts
  abort                end the workflow`,
		Example: "  pawl workflow complete plan pass\n  pawl workflow complete test fail-retryable --signature TestTotals",
		Args: func(cmd *cobra.Command, args []string) error {
			if err := cobra.ExactArgs(2)(cmd, args); err != nil {
				return err
			}
			return checkChoice("OUTCOME", args[1], workflow.Outcomes())
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			node, outcome := args[0], workflow.Outcome(args[1])
			return a.makeMove(cmd, func(s *workflow.Step, now workflow.Checkout) (string, error) {
				err := s.Complete(node, workflow.Ending{Outcome: outcome, Signature: signature}, now)
				return fmt.Sprintf("%s: %s. The workflow is %s.", text.Line(node), outcome, s.Where()), err
			})
		},
	}
	cmd.Flags().StringVar(&signature, "signature", "", "names the failure; a repeat blocks for a person")
	return cmd
}

func workflowApprove(a *app) *cobra.Command {
	var by, summary *string
	cmd := &cobra.Command{
		Use:     "approve --by WHO --summary TEXT",
		Short:   "Record a person's approval of the plan",
		Example: `  pawl workflow approve --by NAME --summary "Go ahead, CSV only"`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.makeMove(cmd, func(s *workflow.Step, now workflow.Checkout) (string, error) {
				err := s.Approve(*by, *summary, now)
				return "The plan is approved. The workflow is " + s.Where() + ".", err
			})
		},
	}
	by = needText(cmd, "by", "the person who approves")
	summary = needText(cmd, "summary", "what they agreed to")
	return cmd
}
