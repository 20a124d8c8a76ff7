package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/parallel"
)

func lockCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lock",
		Short: "Ask for, decide and release locks on shared code",
		Example: "  pawl lock request --path src/core/money.ts --reason \"add a currency\"\n  " +
			"pawl lock list",
	}
	cmd.AddCommand(lockRequest(a), lockWait(a), lockDecide(a), lockRelease(a), lockList(a))
	return cmd
}

func lockRequest(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "request --path PATH... --reason TEXT",
		Short:   "Ask for shared code, from a worker's worktree",
		Example: `  pawl lock request --path package.json --path yarn.lock --reason "add zod"`,
		Args:    cobra.NoArgs,
	}
	paths := cmd.Flags().StringArray("path", nil,
		"a shared `PATH` or pattern; repeat it for more (required)")
	reason := needText(cmd, "reason", "what must change, and why")
	cmd.RunE = func(*cobra.Command, []string) error {
		blank := func(path string) bool { return strings.TrimSpace(path) == "" }
		if len(*paths) == 0 || slices.ContainsFunc(*paths, blank) {
			return usagef("--path is required")
		}
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		return onRun(a, func(run *parallel.Run) (*parallel.LockReport, error) {
			return run.Request(dir, *paths, *reason)
		})
	}
	return cmd
}

func lockWait(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "wait",
		Short:   "Wait until this worker's requests are decided",
		Example: "  pawl lock wait",
		Args:    cobra.NoArgs,
	}
	timeout := timeoutFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return onRun(a, func(run *parallel.Run) (*parallel.LockList, error) {
			return run.AwaitDecision(cmd.Context(), *timeout)
		})
	}
	return cmd
}

func lockDecide(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decide ID --decision DECISION --by WHO",
		Short: "Answer a request (the orchestrator's step)",
		Long: `Answer a pending or deferred request. Only the first decision grants.

  approve-exclusive-lock    the worker may write it at once, and nobody else
  create-shared-workstream  replan, giving the change a workstream of its own
  defer-until-next-wave     decide again once its holder, or the wave, is merged
  replan-dependencies       replan, changing the order of the workstreams`,
		Example: "  pawl lock decide 1 --decision approve-exclusive-lock --by orchestrator",
		Args:    cobra.ExactArgs(1),
	}
	var decision *string
	cmd.PreRunE = func(*cobra.Command, []string) error {
		return checkChoice("--decision", *decision, parallel.Decisions())
	}
	decision = needText(cmd, "decision", "one of the four above")
	by := needText(cmd, "by", "who decides")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return steerRun(a, func(run *parallel.Run) (*parallel.LockReport, error) {
			return run.Decide(cmd.Context(), args[0], parallel.Decision(*decision), *by)
		})
	}
	return cmd
}

func lockRelease(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "release ID",
		Short:   "Withdraw a request, or give back a grant that was not used",
		Example: "  pawl lock release 1",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return onRun(a, func(run *parallel.Run) (*parallel.LockReport,
				error) {
				return run.Release(cmd.Context(), args[0])
			})
		},
	}
}

func lockList(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the run's requests and grants",
		Example: "  pawl lock list --json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return onRun(a, (*parallel.Run).Locks) },
	}
}
