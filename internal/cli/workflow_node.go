package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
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
		Short:   "Mark the current node as running, which is never required",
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
		Long: `Record evidence on your own word, without ending the attempt. unit-test and
integration-test need a run or a waiver instead, and so does any kind whose last
run failed.`,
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
			resultErr := checkChoice("--result", string(claim.Result), workflow.Results())
			return cmp.Or(cobra.ExactArgs(1)(cmd, args), resultErr)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			claim.Kind = *kind
			return a.makeMove(cmd, func(s *workflow.Step, now workflow.Checkout) (string, error) {
				if err := s.Claim(args[0], now, claim); err != nil {
					return "", err
				}
				return s.Receipt(args[0]), nil
			})
		},
	}
	kind = needText(cmd, "kind", "what it is evidence of, such as plan")
	flags := cmd.Flags()
	flags.StringVar(&claim.Summary, "summary", "", "what you found, in a sentence")
	flags.StringVar((*string)(&claim.Result), "result", string(workflow.ResultInfo),
		"pass, fail or info")
	flags.StringVar(&claim.Path, "path", "", "a file that holds the details")
	flags.StringVar(&claim.Command, "command", "", "the command that showed it, which is not run")
	flags.StringVar(&claim.Waiver, "waive", "", "do without this kind, for the given `reason`")
	return cmd
}

func workflowRun(a *app) *cobra.Command {
	var kind string
	cmd := &cobra.Command{
		Use:   "run NODE [--kind KIND] [-- COMMAND...]",
		Short: "Run the tests, or a command, and record the result as evidence",
		Long: `Run the project's checks, or the given command without a shell. pawl records the
exit code, the duration, a log and the content that it ran on. It exits 0 if the
run counts as a pass, and otherwise with the command's own code.`,
		Example: `  pawl workflow run test
  pawl workflow run test --kind integration-test -- sh -c "make up && make e2e"`,
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, args []string) error {
			nodeAlone := cmd.ArgsLenAtDash() < 0 && len(args) == 1
			nodeAndCommand := cmd.ArgsLenAtDash() == 1 && len(args) > 1
			if !nodeAlone && !nodeAndCommand {
				return usagef("give one node, then -- and the command if you name one")
			}
			return nil
		},
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, args []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			request := workflow.RunRequest{
				Node: args[0], Kind: cmp.Or(kind, workflow.DefaultKind(args[0])),
				Argv: args[1:], Dir: dir,
			}
			running := a.startProgress()
			running.add(text.Line(request.Kind))
			s, seen, err := workflow.Observe(cmd.Context(), p, host.ShellSession(), request)
			running.stop()
			now := workflow.CheckoutOf(cmd.Context(), p)
			if err != nil {
				return workflowRefusal(err, s, now)
			}
			reply := workflowReply{Report: s.Report(now), Observation: &seen}
			err = a.tell(reply, runAccount(seen, s.Receipt(request.Node)))
			if err != nil || seen.Run.ExitCode == 0 || seen.Run.Excused != "" {
				return err
			}
			return exitError(seen.Run.ExitCode)
		}),
	}
	cmd.Flags().StringVar(&kind, "kind", "",
		"default: baseline before implement, then unit-test")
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
	var (
		end               workflow.Ending
		evidence, waivers []string
		claims            []workflow.Claim
	)
	cmd := &cobra.Command{
		Use:   "complete NODE OUTCOME",
		Short: "Record the current node's evidence, and end the attempt",
		Long: `End the attempt at the current node, with one of these outcomes:

  pass                 advance, if the evidence is complete and current
  fail-retryable       try again, from implement if the node judges the code
  fail-replan          go back to plan, which needs a new approval
  needs-human, blocked, policy-denied, security-escalation
                       wait for resume, at no cost in attempts
  abort                end the workflow

Evidence and waivers are recorded first, and kept even if the node cannot pass.`,
		Example: `  pawl workflow complete plan pass --evidence plan="Add one endpoint"
  pawl workflow complete test pass --waive integration-test="There are none"
  pawl workflow complete test fail-retryable --signature TestTotals
  pawl workflow complete implement needs-human --summary "Refund shipping too?"`,
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if err := cobra.ExactArgs(2)(cmd, args); err != nil {
				return err
			}
			end.Outcome = workflow.Outcome(args[1])
			claims, err = parseClaims(end.Outcome, evidence, waivers)
			return cmp.Or(checkChoice("OUTCOME", args[1], workflow.Outcomes()), err)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			node := args[0]
			record := func(s *workflow.Step, now workflow.Checkout) (string, error) {
				return "", s.Claim(node, now, claims...)
			}
			complete := func(s *workflow.Step, now workflow.Checkout) (string, error) {
				err := s.Complete(node, end, now)
				return fmt.Sprintf("%s: %s. The workflow is %s.",
					text.Line(node), end.Outcome, s.Where()), err
			}
			if len(claims) == 0 {
				return a.makeMove(cmd, complete)
			}
			return a.makeMove(cmd, record, complete)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&evidence, "evidence", nil, "record `KIND=TEXT` on your word; repeatable")
	flags.StringArrayVar(&waivers, "waive", nil, "do without `KIND=REASON`; repeatable")
	flags.StringVar(&end.Summary, "summary", "", "what failed, or your question for the person")
	flags.StringVar(&end.Signature, "signature", "", "names the failure; a repeat needs a person")
	return cmd
}

// parseClaims reads the values of --evidence and --waive. Evidence that comes with any outcome
// but a pass is only a note.
func parseClaims(outcome workflow.Outcome, evidence, waivers []string) ([]workflow.Claim, error) {
	var claims []workflow.Claim
	for i, value := range slices.Concat(evidence, waivers) {
		kind, said, _ := strings.Cut(value, "=")
		claim := workflow.Claim{Kind: strings.TrimSpace(kind), Result: workflow.ResultInfo}
		switch isWaiver := i >= len(evidence); {
		case claim.Kind == "" || strings.TrimSpace(said) == "":
			return nil, usagef("--evidence and --waive take KIND=TEXT, not %q",
				text.Clip(value, 40))
		case isWaiver:
			claim.Waiver = said
		case outcome == workflow.Pass:
			claim.Summary, claim.Result = said, workflow.ResultPass
		default:
			claim.Summary = said
		}
		claims = append(claims, claim)
	}
	return claims, nil
}

func workflowWaiveRest(a *app) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "waive-rest",
		Short: "Waive the nodes from submit-pr on, where there is no forge",
		Long: `Finish the workflow by waiving what the nodes from submit-pr on still lack.
Stale or failing evidence is not waived. With a remote, it needs a reason.`,
		Example: `  pawl workflow waive-rest
  pawl workflow waive-rest --reason "The user opens the pull request"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.makeMove(cmd, func(s *workflow.Step, now workflow.Checkout) (string, error) {
				err := s.WaiveRest(reason, now)
				return "The workflow is " + s.Where() + ".", err
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the person")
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
