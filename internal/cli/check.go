package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/check"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

func checkCommand(a *app) *cobra.Command {
	var (
		executor           = check.Executor{By: check.ByCommand}
		since              string
		accepted, unaccept bool
	)
	cmd := &cobra.Command{
		Use:   "check [--since REF]",
		Short: "Run the test gate now",
		Long: `Runs every check that has not already passed in full on this content, with no
time limit. The next stop honours the pass.

With --since, it judges the work since the merge-base with REF as the gate
judges a turn: tests that failed there already are named, and do not count.`,
		Example: `  pawl check
  pawl check --since origin/main    # fail only on what this branch broke
  pawl check --accept               # the tests that fail now stop blocking
  pawl check --accepted             # list those
  pawl check --unaccept TestRefund  # take one back; with no name, all`,
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, args []string) error {
			if len(args) > 0 && !unaccept {
				return usagef("only --unaccept takes the names of tests")
			}
			a.warnOfSettings(p)
			ctx := cmd.Context()
			now := check.Present(ctx, p)
			checks := check.All(ctx, p, now)
			switch {
			case accepted:
				return a.listAccepted(p, checks)
			case unaccept:
				return a.unaccept(p, checks, args)
			case cmd.Flags().Changed("since"):
				base, err := mergeBase(ctx, p, since)
				if err != nil {
					return err
				}
				executor.Start = &check.Start{Snapshot: base}
				executor.Concern = func(check.Check, check.Failure) check.Concern { return "" }
			default:
				checks = check.WithoutIdleExamples(ctx, p, checks)
			}
			executor.Project, executor.Session = p, host.ShellSession()
			return a.runChecks(ctx, executor, now, checks)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&executor.Force, "force", false, "run the checks that already passed too")
	flags.StringVar(&since, "since", "",
		"count only the failures that the merge-base with `REF` lacks")
	flags.BoolVar(&executor.Accept, "accept", false, "record the tests that fail now as known")
	flags.BoolVar(&accepted, "accepted", false, "list the accepted tests, and run nothing")
	flags.BoolVar(&unaccept, "unaccept", false, "take back the named tests' acceptance, or every one")
	cmd.MarkFlagsMutuallyExclusive("since", "accept", "accepted", "unaccept")
	return cmd
}

func mergeBase(ctx context.Context, p *project.Project, ref string) (*snapshot.Snapshot, error) {
	if p.Tree == nil {
		return nil, errors.New("--since needs a git repository")
	}
	base, err := p.Tree.Run(ctx, "merge-base", "--end-of-options", ref, "HEAD")
	if err != nil {
		return nil, fmt.Errorf(
			"HEAD has no merge-base with %q here. In a shallow clone, fetch more history (%w)", ref, err)
	}
	return p.Snapshots().OfCommit(ctx, base)
}

const noTestsFound = "pawl found no tests here.\n" +
	`Name the command in .claude/pawl.json: {"stopGate": {"command": "..."}}`

type checkOutput struct {
	Passed bool         `json:"passed"`
	Checks check.Report `json:"checks"`
	Digest string       `json:"digest,omitzero"`
}

func (a *app) runChecks(
	ctx context.Context, executor check.Executor, now *snapshot.Snapshot, checks []check.Check,
) error {
	if len(checks) == 0 {
		check.CloseOrphans(ctx, executor.Project, nil)
		return a.print(checkOutput{Passed: true}, "Nothing to run: "+noTestsFound)
	}
	label := func(c check.Check, what string) string {
		return strings.TrimSuffix(c.Label()+": "+what, ": ")
	}
	progress := a.startProgress()
	executor.Started = func(c check.Check, what string) { progress.add(label(c, what)) }
	executor.Ended = func(c check.Check, what string) { progress.remove(label(c, what)) }
	report := executor.Run(ctx, now, checks)
	progress.stop()
	check.CloseOrphans(ctx, executor.Project, report)
	if err := report.Unsaved(); executor.Accept && err != nil {
		return fmt.Errorf("could not record the known failures: %w", err)
	}
	if err := a.showReport(report); err != nil || report.Passed() {
		return err
	}
	if executor.Accept && report.Failed() {
		return errors.New("only named tests can be accepted, so what is shown above still blocks")
	}
	return exitError(exitFailed)
}

func (a *app) showReport(report check.Report) error {
	var lines []string
	for _, r := range report {
		when := text.Duration(time.Duration(r.DurationMs) * time.Millisecond)
		switch {
		case r.Code == check.CodeUntold:
			when = text.Line(r.Why)
		case r.Remembered:
			when = "already passed on this content"
		}
		lines = append(lines, a.outcome(r.Outcome)+" "+r.Label()+"  "+a.paint(faint, when))
	}
	if !slices.ContainsFunc(report, check.Result.RunsTests) {
		lines = append(lines, "", noTestsFound)
	}
	output := checkOutput{Passed: report.Passed(), Checks: report}
	if report.Failed() {
		output.Digest = report.Text()
		lines = append(lines, "", output.Digest)
	}
	for _, notice := range report.Notices() {
		lines = append(lines, "", text.Wrap(strings.TrimPrefix(notice.Text, "pawl: "), a.width(), ""))
	}
	return a.print(output, strings.Join(lines, "\n"))
}

// acceptedTest is one line of what --accepted and --unaccept print.
type acceptedTest struct {
	Check string `json:"check"`
	Test  string `json:"test"`
}

func (a *app) printAccepted(tests []acceptedTest, heading, none string) error {
	if len(tests) == 0 {
		return a.print(tests, none)
	}
	lines := []string{heading}
	for _, t := range tests {
		lines = append(lines, inset+text.Line(t.Test)+"  "+a.paint(faint, t.Check))
	}
	return a.print(tests, strings.Join(lines, "\n"))
}

func (a *app) listAccepted(p *project.Project, checks []check.Check) error {
	var tests []acceptedTest
	for _, c := range checks {
		for _, test := range c.Memory(p).Accepted {
			tests = append(tests, acceptedTest{c.Label(), test})
		}
	}
	return a.printAccepted(tests, "These may fail without blocking:", "No failing test is accepted.")
}

func (a *app) unaccept(p *project.Project, checks []check.Check, names []string) error {
	isNamed := func(test string) bool {
		short := check.ShortName(testreport.ParseID(test))
		return len(names) == 0 || slices.Contains(names, test) || slices.Contains(names, short)
	}
	var tests []acceptedTest
	for _, c := range checks {
		taken, err := c.Unaccept(p, isNamed)
		if err != nil {
			return err
		}
		for _, test := range taken {
			tests = append(tests, acceptedTest{c.Label(), test})
		}
	}
	if len(tests) == 0 && len(names) > 0 {
		return errors.New("no accepted test has that name. See: pawl check --accepted")
	}
	return a.printAccepted(tests, "These are accepted no more:", "No failing test is accepted.")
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
