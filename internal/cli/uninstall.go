package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/host/install"
	"pawl/internal/proc"
	"pawl/internal/setup"
)

func uninstallCommand(a *app) *cobra.Command {
	var flags siteFlags
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the hooks and skills that init installed",
		Long: `Remove the hooks and skills that init installed with the same flags, and leave
the settings as init found them. Workflows, handoffs and logs stay.`,
		Example: "  pawl uninstall\n  pawl uninstall --user --host codex",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			at, sites, err := flags.sites(a)
			if err != nil {
				return err
			}
			plan, err := setup.Uninstall(sites)
			if err != nil {
				return err
			}
			result := setupResult{DryRun: flags.dryRun, Changes: plan}
			switch {
			case !plan.Changes():
				return a.print(result, nothingIn(at, sites)+stillInstalled(at, sites))
			case flags.dryRun:
				return a.print(result, a.describePlan(at, plan)+dryRunNote)
			}
			if err := plan.Apply(); err != nil {
				return err
			}
			done := a.describePlan(at, plan) + "\nUninstalled."
			if kept := keptCopiesOf(at.project); kept.Bytes > 0 {
				done += "\nThe copies that pawl kept for undo are still there, and may hold secrets. " +
					"To delete them:\n  " + proc.Self() + " undo --empty"
			}
			return a.print(result, done+stillInstalled(at, sites))
		},
	}
	flags.add(cmd)
	return cmd
}

func nothingIn(at place, sites []install.Site) string {
	var lines []string
	for _, site := range sites {
		lines = append(lines, "Nothing of pawl's is in "+at.shorten(site.File())+".")
	}
	return strings.Join(lines, "\n")
}

func stillInstalled(at place, removed []install.Site) (note string) {
	for _, site := range setup.Installed(at.project.Root(), at.home) {
		if !slices.Contains(removed, site) {
			note += "\npawl is still in " + at.shorten(site.File()) + ". To remove it:\n  " +
				setup.Command("uninstall", site)
		}
	}
	return note
}
