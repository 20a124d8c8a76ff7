package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/parallel"
)

func auditCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find, or undo, what a worker changed outside its boundary",
		Long: `Compare everything a worker changed since its merge-base with the plan's branch,
committed or not, with its boundary. Exits 1 naming each stray path.`,
		Example: "  pawl audit\n  pawl audit --revert\n  pawl audit --manifest ci/cart.json --base origin/main",
		Args:    cobra.NoArgs,
	}
	var request parallel.AuditRequest
	cmd.Flags().BoolVar(&request.Revert, "revert", false, "undo the strays, and save them as a patch")
	cmd.Flags().StringVar(&request.Worker, "worker", "", "audit the worker with this `ID`, from anywhere")
	cmd.Flags().StringVar(&request.Manifest, "manifest", "", "take the boundary from this `FILE`")
	cmd.Flags().StringVar(&request.Base, "base", "", "compare with this `REF`, not the plan's branch")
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
