package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/check"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/text"
)

func checkCommand(a *app) *cobra.Command {
	var runner check.Runner
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Run the test gate now",
		Long: `Runs every check that has not already passed on this content, with no time
limit. The next stop honours the pass.`,
		Example: "  pawl check\n  pawl check --accept    # the tests that fail now stop blocking",
		Args:    cobra.NoArgs,
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			a.warnOfSettings(p)
			content, _ := p.Content(cmd.Context()) // without it the checks run, and are not remembered
			checks := check.All(cmd.Context(), p, content)
			if len(checks) == 0 {
				return a.print(checkOutput{Passed: true}, "Nothing to run: pawl found no tests here.\nName the command in .claude/pawl.json: {\"stopGate\": {\"command\": \"...\"}}")
			}
			runner.Project, runner.Session = p, host.ShellSession()
			progress := a.startProgress()
			runner.Started = func(c check.Check) { progress.add(c.Label()) }
			runner.Ended = func(r check.Result) { progress.remove(r.Label()) }
			report := runner.Run(cmd.Context(), content, checks)
			progress.stop()
			return a.showReport(report, runner.Accept)
		}),
	}
	cmd.Flags().BoolVar(&runner.Force, "force", false, "run the checks that already passed too")
	cmd.Flags().BoolVar(&runner.Accept, "accept", false, "record the tests that fail now as known")
	return cmd
}

type checkOutput struct {
	Passed bool         `json:"passed"`
	Checks check.Report `json:"checks"`
	Digest string       `json:"digest,omitzero"`
}

func (a *app) showReport(report check.Report, accepting bool) error {
	if err := report.Unsaved(); accepting && err != nil {
		return fmt.Errorf("could not record the known failures: %w", err)
	}
	var lines []string
	for _, r := range report {
		when := text.Duration(time.Duration(r.DurationMs) * time.Millisecond)
		if r.Remembered {
			when = "already passed on this content"
		}
		lines = append(lines, fmt.Sprintf("%s %s  %s", a.outcome(r.Outcome), r.Label(), a.paint(faint, when)))
	}
	output := checkOutput{Passed: report.Passed(), Checks: report}
	if report.Failed() {
		output.Digest = report.Text()
		lines = append(lines, "", output.Digest)
	}
	for _, notice := range report.Notices() {
		lines = append(lines, "", text.Wrap(strings.TrimPrefix(notice, "pawl: "), a.width(), ""))
	}
	if err := a.print(output, strings.Join(lines, "\n")); err != nil || report.Passed() {
		return err
	}
	if accepting && report.Failed() {
		return errors.New("only named tests can be accepted, so what is shown above still blocks")
	}
	return exitError(exitFailed)
}

// outcome is a check's outcome as a word of fixed width.
func (a *app) outcome(o check.Outcome) string {
	st := yellow
	switch o {
	case check.Passed:
		st = green
	case check.Failed:
		st = red
	}
	return a.paint(st, fmt.Sprintf("%-7s", strings.ReplaceAll(string(o), "-", " ")))
}

func (a *app) warnOfSettings(p *project.Project) {
	_, problems := p.Settings()
	for _, problem := range problems {
		fmt.Fprintln(a.stderr, "pawl: "+problem)
	}
}
