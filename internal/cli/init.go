package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/proc"
	"pawl/internal/setup"
	"pawl/internal/text"
)

func initCommand(a *app) *cobra.Command {
	var flags siteFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Install the hooks and skills, and test them",
		Long: `Install the hooks and skills, and test them. Only pawl's own entries change.

Without a flag they go in the project's settings, fit to commit: they find pawl
on the PATH, and do nothing for a teammate who lacks it. --local and --user
store this binary's own path.`,
		Example: "  pawl init\n  pawl init --user\n  pawl init --host codex --host gemini",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			at, sites, err := flags.sites(a)
			if err != nil {
				return err
			}
			plan, err := setup.Install(sites)
			if err != nil {
				return err
			}
			result := setupResult{DryRun: flags.dryRun, Changes: plan}
			if flags.dryRun {
				return a.print(result, a.describePlan(at, plan)+dryRunNote)
			}
			if err := plan.Apply(); err != nil {
				return err
			}
			var hosts []*host.Host
			for _, site := range sites {
				hosts = append(hosts, site.Host)
			}
			result.Report = setup.Doctor(cmd.Context(), at.project, at.home, hosts)
			done := a.describePlan(at, plan) + "\n" + a.describeReport(at, result.Report)
			err = a.print(result, done+afterInit(result.Report, sites))
			if err == nil && result.Report.Has(setup.Fail) {
				return exitError(exitFailed)
			}
			return err
		},
	}
	flags.add(cmd)
	return cmd
}

func afterInit(report setup.Report, sites []install.Site) string {
	switch {
	case report.Has(setup.Fail):
		return "Installed, but a gate would not fire. The fix is above."
	case report.Has(setup.ToDo):
		return "Installed. Next, take each step marked todo: a gate would not fire until then."
	case sites[0].Scope == install.Project:
		return "Installed. Start a new session, and commit these files to share the hooks."
	case proc.Self() != install.OnPath && !sites[0].IsDependency():
		return "Installed. Start a new session.\n" +
			"To run pawl by name, add this folder to your PATH:\n  " +
			text.Line(filepath.Dir(proc.Executable()))
	}
	return "Installed. Start a new session."
}

const dryRunNote = "\nThis was a dry run: nothing was changed."

// setupResult is what init and uninstall print under --json.
type setupResult struct {
	DryRun  bool         `json:"dryRun"`
	Changes setup.Plan   `json:"changes"`
	Report  setup.Report `json:"report,omitzero"`
}

func (a *app) describePlan(at place, plan setup.Plan) string {
	var out strings.Builder
	for _, change := range plan {
		note := ""
		if change.Action == setup.Kept {
			note = " (your own)"
		}
		action := a.paint(faint, padded(string(change.Action), len("unchanged ")))
		out.WriteString(action + at.shorten(change.Path) + note + "\n")
	}
	return out.String()
}
