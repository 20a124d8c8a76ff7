package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/parallel"
)

func workerCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Start, finish and merge the workers of a plan",
		Example: "  pawl worker start cart\n  pawl worker complete cart pass\n  pawl worker " +
			"merge cart",
	}
	cmd.AddCommand(workerStart(a), workerClaim(a), workerComplete(a), workerMerge(a))
	return cmd
}

func workerStart(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "start ID",
		Short:   "Make a workstream's worktree, or retry it on the same branch",
		Example: "  pawl worker start cart",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return steerRun(a, func(run *parallel.Run) (*parallel.Brief,
				error) {
				return run.Start(cmd.Context(), args[0])
			})
		},
	}
}

func workerClaim(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "claim ID",
		Short:   "Bind this fresh worktree to a workstream",
		Example: "  pawl worker claim cart",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return onRun(a, func(run *parallel.Run) (*parallel.Brief,
				error) {
				return run.Claim(cmd.Context(), args[0])
			})
		},
	}
}

func workerComplete(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "complete ID OUTCOME",
		Short: "Report a worker's outcome",
		Long: `Report a worker's outcome.

  pass needs committed work, a clean audit and passing checks.
  implementation-failure, test-failure and environment-failure can be retried.
  dependency-discovered, ownership-conflict, shared-code-required and
  needs-human wait for the orchestrator.`,
		Example: "  pawl worker complete cart pass\n  pawl worker complete cart needs-human " +
			"--summary \"Which currency?\"",
		Args: cobra.MatchAll(cobra.ExactArgs(2), func(_ *cobra.Command, args []string) error {
			return checkChoice("OUTCOME", args[1], parallel.Outcomes())
		}),
	}
	summary := cmd.Flags().String("summary", "", "what happened, for the orchestrator")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return onRun(a, func(run *parallel.Run) (*parallel.Report, error) {
			return run.Complete(cmd.Context(), args[0], parallel.Status(args[1]), *summary)
		})
	}
	return cmd
}

func workerMerge(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge ID",
		Short: "Merge a passed worker, if the checks pass on the result",
		Long: `Merge a passed worker into the plan's branch, if the checks pass on the result.
After a conflict or a failure that branch and its work tree are as they were.
If a merge was interrupted, run it again to finish it.`,
		Example: "  pawl worker merge cart",
		Args:    cobra.ExactArgs(1),
	}
	abort := cmd.Flags().Bool("abort", false, "undo a merge that was interrupted")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return steerRun(a, func(run *parallel.Run) (*parallel.Report,
			error) {
			return run.Merge(cmd.Context(), args[0], *abort)
		})
	}
	return cmd
}

func auditCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find, or undo, what a worker changed outside its boundary",
		Long: `Compare everything a worker changed since its merge-base with the plan's branch,
committed or not, with its boundary. Exits 1 naming each stray path.`,
		Example: "  pawl audit\n  pawl audit --revert\n  pawl audit --manifest ci/cart.json " +
			"--base origin/main",
		Args: cobra.NoArgs,
	}
	var request parallel.AuditRequest
	cmd.Flags().BoolVar(&request.Revert, "revert", false,
		"undo the strays, and save them as a patch")
	cmd.Flags().StringVar(&request.Worker, "worker", "",
		"audit the worker with this `ID`, from anywhere")
	cmd.Flags().StringVar(&request.Manifest, "manifest", "", "take the boundary from this `FILE`")
	cmd.Flags().StringVar(&request.Base, "base", "",
		"compare with this `REF`, not the plan's branch")
	cmd.MarkFlagsMutuallyExclusive("worker", "manifest")
	cmd.MarkFlagsMutuallyExclusive("worker", "base")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if request.Manifest != "" && request.Base == "" {
			return usagef("--manifest needs --base")
		}
		var report *parallel.AuditReport
		err := onRun(a, func(run *parallel.Run) (_ *parallel.AuditReport, err error) {
			report, err = run.Audit(cmd.Context(), request)
			return report, err
		})
		if err == nil && len(report.Strays) > 0 {
			return exitError(exitFailed)
		}
		return err
	}
	return cmd
}
