package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/proc"
	"pawl/internal/setup"
	"pawl/internal/text"
)

func doctorCommand(a *app) *cobra.Command {
	var names []string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show whether each gate would fire, and what it would run here",
		Long: `Run the installed hooks against a scratch repository and show each gate firing,
then what pawl finds in this project. Exits 1 only if a gate would not fire.`,
		Example: "  pawl doctor\n  pawl doctor --host codex",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hosts, err := namedHosts(names)
			if err != nil {
				return err
			}
			at, err := a.place()
			if err != nil {
				return err
			}
			report := setup.Doctor(cmd.Context(), at.project, at.home, hosts)
			healthy, verdict := !report.Has(setup.Fail, setup.ToDo), "Every gate fires."
			if !healthy {
				verdict = "A gate would not fire. The fix is above."
			} else if report.Has(setup.Warn) {
				verdict = "The hooks work, with the warnings above."
			}
			err = a.print(struct {
				OK     bool         `json:"ok"`
				Report setup.Report `json:"report"`
			}{healthy, report}, a.describeReport(at, report)+verdict)
			if err == nil && !healthy {
				return exitError(exitFailed)
			}
			return err
		},
	}
	addHostFlag(cmd, &names, "examine only this host (default: all that have the hooks)")
	return cmd
}

func (a *app) describeReport(at place, report setup.Report) string {
	const indent = "        "
	var out strings.Builder
	for _, section := range report {
		heading := a.paint(bold, section.Title) + "  " + a.paint(faint, at.shorten(section.Path))
		out.WriteString(strings.TrimSpace(heading) + "\n")
		for i, f := range section.Findings {
			what := text.Wrap(at.shorten(f.Text), a.width(), indent)
			mark := a.paint(levelStyle(f.Level), padded(string(f.Level), 6))
			out.WriteString("  " + mark + strings.TrimPrefix(what, indent) + "\n")
			if i+1 < len(section.Findings) && section.Findings[i+1].Fix == f.Fix {
				continue // One fix follows all that it mends.
			}
			if strings.HasPrefix(f.Fix, proc.Self()+" ") { // a command stays whole, to be copied
				out.WriteString(indent + "Fix: " + text.Line(f.Fix) + "\n")
			} else if f.Fix != "" {
				out.WriteString(text.Wrap("Fix: "+at.shorten(f.Fix), a.width(), indent) + "\n")
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

func levelStyle(level setup.Level) style {
	switch level {
	case setup.OK:
		return green
	case setup.Fail:
		return red
	default:
		return yellow
	}
}
