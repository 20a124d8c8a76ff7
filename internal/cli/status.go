package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/check"
	"pawl/internal/text"
)

func statusCommand(a *app) *cobra.Command {
	var watch, line, exitCode bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show where things stand",
		Long: `Shows the checks and their last result, the workflow, the workers, the last
handoff, and how many test runs pawl could do without. It runs no test.`,
		Example: "  pawl status --watch\n  pawl status --line    # for Claude Code's statusLine setting",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if line {
				return a.statusLine()
			}
			if watch {
				return a.watchStatus(cmd.Context())
			}
			o, err := survey(cmd.Context())
			if err != nil {
				return err
			}
			if err := a.print(o, a.screen(o)); err != nil || !exitCode || len(o.Needs) == 0 {
				return err
			}
			return exitError(exitFailed)
		},
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "draw it again whenever it changes")
	cmd.Flags().BoolVar(&line, "line", false, "print one short line")
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit 1 while something needs you")
	cmd.MarkFlagsMutuallyExclusive("watch", "line", "exit-code")
	return cmd
}

const inset = "  "

func (a *app) screen(o *overview) string {
	var sections []string
	section := func(title string, lines ...string) {
		sections = append(sections, a.paint(bold, title)+"\n"+strings.Join(lines, "\n"))
	}
	wrap := func(s string) string { return text.Wrap(s, a.width(), inset) }
	if len(o.Needs) > 0 {
		section("Needs you", a.needLines(o.Needs)...)
	}
	section("Checks", a.checkLines(o)...)
	if s := o.state; s != nil {
		section("Workflow", wrap(s.Summary()), s.Sketch(inset))
	}
	if o.Plan != nil {
		sections = append(sections, strings.TrimSpace(o.Plan.Glance()))
	}
	if o.Handoff != nil {
		section("Handoff", wrap(o.Handoff.Summary()))
	}
	section("Undo", wrap(o.Kept.String()))
	if len(o.Problems) > 0 {
		var lines []string
		for _, problem := range o.Problems {
			lines = append(lines, wrap(problem))
		}
		section("Problems", lines...)
	}
	if o.state == nil && o.Plan == nil && o.Handoff == nil && len(o.Problems) == 0 {
		sections = append(sections, a.paint(faint, "No workflow, plan or handoff."))
	}
	return strings.Join(sections, "\n\n")
}

func (a *app) checkLines(o *overview) []string {
	var lines []string
	for _, c := range o.Checks {
		outcome, about := a.paint(faint, "not yet"), "never run"
		if c.Last.Outcome != "" {
			outcome = a.outcome(c.Last.Outcome)
			about = text.Ago(c.Last.At) + ", in " + text.Duration(time.Duration(c.Last.DurationMs)*time.Millisecond)
		}
		switch {
		case c.Proven && c.Last.Outcome != check.Passed:
			outcome, about = a.outcome(check.Passed), "on this content, earlier"
		case !c.Proven && c.Last.Outcome == check.Passed && c.Last.Current:
			about += "; only the tests that the changes reach"
		case !c.Proven && c.Last.Outcome == check.Passed:
			about += "; changed since"
		}
		if n := len(c.Last.Known); n > 0 {
			about += "; " + text.Count(n, "known failure")
		}
		if len(c.Flaky) > 0 {
			about += "; flaky: " + text.Line(text.List(c.Flaky, 2))
		}
		gap := "  "
		if len(c.Label())+len(about)+12 > a.width() {
			gap = "\n" + strings.Repeat(" ", 10)
		}
		lines = append(lines, inset+outcome+" "+c.Label()+gap+a.paint(faint, about))
	}
	if len(lines) == 0 {
		lines = append(lines, inset+"None found. Set stopGate.command in .claude/pawl.json.")
	}
	if !o.GateOn {
		lines = append(lines, inset+a.paint(yellow, "The test gate is off (stopGate.enabled)."))
	}
	saved := text.Count(o.RunsSaved, "test run") + " saved"
	if o.MsSaved >= 1000 {
		saved += ", and about " + text.Duration(time.Duration(o.MsSaved)*time.Millisecond) + " of waiting"
	}
	return append(lines, inset+a.paint(faint, saved))
}

func (a *app) watchStatus(ctx context.Context) error {
	const clearScreen = "\x1b[H\x1b[2J"
	for shown := ""; ; {
		o, err := survey(ctx)
		if ctx.Err() == nil && err != nil {
			return err
		}
		if ctx.Err() == nil && a.screen(o) != shown {
			if shown = a.screen(o); isTerminal(a.stdout) && !a.json {
				fmt.Fprint(a.stdout, clearScreen)
			}
			if err := a.print(o, shown); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}
