package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/host"
	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/text"
)

func planCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan",
		Short:   "Split a goal into workstreams for parallel workers",
		Example: "  pawl plan set plan.json\n  pawl plan status",
	}
	cmd.AddCommand(planSet(a), planApprove(a), planStatus(a), planWait(a), planAbort(a))
	return cmd
}

func planSet(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "set FILE",
		Short: "Check a plan and propose it, or replan keeping finished work",
		Long: `Check a plan and propose it. Setting one again replans and keeps finished work.
FILE may be - for standard input. Only goal, id and write are required:

  {"goal": "Customers can pay", "maxWorkers": 3, "setup": "npm ci",
   "shared": ["src/core/**"],
   "workstreams": [
     {"id": "cart", "write": ["src/cart/**"], "tasks": ["Add coupons"]},
     {"id": "pay", "write": ["src/pay/**"], "dependsOn": ["cart"],
      "locks": ["src/core/money.ts"]}]}`,
		Example: "  pawl plan set plan.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := readPlan(a, args[0])
			if err != nil {
				return &parallel.Refusal{Why: fmt.Sprintf("%s: %v", text.Line(args[0]), err),
					Next: proc.Self() + " plan set --help"}
			}
			return steerRun(a, func(run *parallel.Run) (*parallel.Board,
				error) {
				return run.Set(cmd.Context(), plan)
			})
		},
	}
}

func readPlan(a *app, file string) (*parallel.Plan, error) {
	if file == "-" {
		return parallel.ReadPlan(a.stdin)
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = f.Close() }()
	return parallel.ReadPlan(f)
}

func planApprove(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve --by WHO",
		Short: "Let the plan start (the person's step)",
		Long: `Put the proposed plan in force. This also lets workers that wait for an answer
start again. When an agent runs it, the host asks the person.`,
		Example: `  pawl plan approve --by "$USER"`,
		Args:    cobra.NoArgs,
	}
	by := needText(cmd, "by", "who approves")
	cmd.RunE = func(*cobra.Command, []string) error {
		return steerRun(a,
			func(run *parallel.Run) (*parallel.Board, error) { return run.Approve(*by) })
	}
	return cmd
}

func planStatus(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the waves, workers, locks and denials, and what comes next",
		Example: "  pawl plan status\n  pawl plan status --full",
		Args:    cobra.NoArgs,
	}
	full := cmd.Flags().Bool("full", false, "also show every path and task of an approved plan")
	cmd.RunE = func(*cobra.Command, []string) error {
		return onRun(a, func(run *parallel.Run) (*parallel.Board, error) {
			board, err := run.Status()
			if err == nil && *full && board.Approved && !a.json {
				fmt.Fprintln(a.stdout, board.PlanText())
			}
			return board, err
		})
	}
	return cmd
}

func planWait(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "wait",
		Short:   "Wait until there is something to decide, merge or start",
		Example: "  pawl plan wait --timeout 9m",
		Args:    cobra.NoArgs,
	}
	timeout := timeoutFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return steerRun(a, func(run *parallel.Run) (*parallel.Board, error) {
			return run.Wait(cmd.Context(), *timeout)
		})
	}
	return cmd
}

func planAbort(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "abort",
		Short:   "Give the plan up, keeping every branch and worktree",
		Example: "  pawl plan abort",
		Args:    cobra.NoArgs,
	}
	force := cmd.Flags().Bool("force", false,
		"also when the plan is damaged or a merge has not ended")
	cmd.RunE = func(*cobra.Command, []string) error {
		return onRun(a,
			func(run *parallel.Run) (*parallel.Aborted, error) { return run.Abort(*force) })
	}
	return cmd
}

// shown is a result that can word itself for people.
type shown interface{ Text() string }

// onRun does one thing to the repository's parallel run, and prints the result.
func onRun[T shown](a *app, do func(*parallel.Run) (T, error)) error {
	p, err := project.Here()
	if err != nil {
		return err
	}
	run, err := parallel.Open(p)
	if err != nil {
		return err
	}
	result, err := do(run)
	if err != nil {
		return err
	}
	return a.print(result, result.Text())
}

// steerRun is onRun for the orchestrator's commands, whose session is the one to hold from then on.
func steerRun[T shown](a *app, do func(*parallel.Run) (T, error)) error {
	return onRun(a, func(run *parallel.Run) (T, error) {
		result, err := do(run)
		if err == nil {
			run.Steer(host.ShellSession())
		}
		return result, err
	})
}

// timeoutFlag declares how long a command waits. The default ends before the two minutes
// after which Claude Code gives up on a shell command.
func timeoutFlag(cmd *cobra.Command) *time.Duration {
	return cmd.Flags().Duration("timeout", 100*time.Second, "give up after this `DURATION`")
}
