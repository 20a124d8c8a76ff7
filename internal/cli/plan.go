package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/text"
)

func planCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan",
		Short:   "Split a goal into workstreams for parallel workers",
		Example: "  pawl plan set plan.json\n  pawl plan status",
	}
	cmd.AddCommand(planSet(a), planApprove(a), planStatus(a), planAbort(a))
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
     {"id": "pay", "write": ["src/pay/**"], "dependsOn": ["cart"]}]}`,
		Example: "  pawl plan set plan.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := readPlan(a, args[0])
			if err != nil {
				return &parallel.Refusal{Why: fmt.Sprintf("%s: %v", text.Line(args[0]), err), Next: proc.Self() + " plan set --help"}
			}
			return steerRun(a, func(run *parallel.Run) (*parallel.Board, error) { return run.Set(cmd.Context(), plan) })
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
		return steerRun(a, func(run *parallel.Run) (*parallel.Board, error) { return run.Approve(*by) })
	}
	return cmd
}

func planStatus(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show the waves, workers, locks and denials, and what comes next",
		Example: "  pawl plan status",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return onRun(a, (*parallel.Run).Status) },
	}
}

func planAbort(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "abort",
		Short:   "Give the plan up, keeping every branch and worktree",
		Example: "  pawl plan abort",
		Args:    cobra.NoArgs,
	}
	force := cmd.Flags().Bool("force", false, "also when the plan is damaged or a merge has not ended")
	cmd.RunE = func(*cobra.Command, []string) error {
		return onRun(a, func(run *parallel.Run) (*parallel.Aborted, error) { return run.Abort(*force) })
	}
	return cmd
}
