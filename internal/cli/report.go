package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/report"
	"pawl/internal/text"
)

func reportCommand(a *app) *cobra.Command {
	var (
		scope    report.Scope
		markRead bool
	)
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Say what needs you and what was done, in Markdown",
		Long: `Says what needs you, and then what was done, proven, waived and denied. It
covers the branch or, on the default branch, the last day of work.`,
		Example: `  pawl report
  pawl report --since 12h
  pawl report --mark-read    # waivers and notices stop counting as needs`,
		Args: cobra.NoArgs,
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			began := time.Now()
			r := report.Gather(cmd.Context(), p, scope)
			if err := a.print(r, r.Markdown()); err != nil || !markRead {
				return err
			}
			return report.MarkRead(p, began)
		}),
	}
	flags := cmd.Flags()
	flags.Var((*sinceFlag)(&scope.Since), "since", "all work since then: 12h, 3d or 2006-01-02")
	flags.StringVar(&scope.Session, "session", "", "the work of the session whose `id` starts so")
	flags.BoolVar(&markRead, "mark-read", false, "then mark the branch's report as read")
	cmd.MarkFlagsMutuallyExclusive("mark-read", "since")
	cmd.MarkFlagsMutuallyExclusive("mark-read", "session")
	return cmd
}

// sinceFlag is a time in the past, given as how long ago it was or as a local date.
type sinceFlag time.Time

func (*sinceFlag) String() string { return "" }
func (*sinceFlag) Type() string   { return "when" }

func (f *sinceFlag) Set(value string) error {
	ago, err := time.ParseDuration(value)
	if count, inDays := strings.CutSuffix(value, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		ago = time.Duration(days) * 24 * time.Hour
	}
	if err == nil && ago > 0 {
		*f = sinceFlag(time.Now().Add(-ago))
		return nil
	} else if err == nil && ago == 0 { // As with a count, zero sets no limit.
		*f = sinceFlag(time.Unix(0, 0))
		return nil
	}
	layouts := []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, time.RFC3339}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			*f = sinceFlag(t)
			return nil
		}
	}
	return fmt.Errorf("give a time such as 30m, 12h, 3d or %s", time.Now().Format(time.DateOnly))
}

// maxNeedsShown is how many needs status spells out.
const maxNeedsShown = 8

// needLines words needs for the status screen.
func (a *app) needLines(needs []report.Need) (lines []string) {
	for _, n := range needs[:min(len(needs), maxNeedsShown)] {
		title := n.Title
		if len(n.Subjects) > 0 {
			title += ": " + text.Clip(text.List(n.Subjects, maxNeedsShown), 400)
		}
		lines = append(lines, text.Wrap(title, a.width(), inset))
		detail := text.Clean(n.Detail)
		if n.Kind != report.Question {
			detail = text.Clip(detail, 400)
		}
		for line := range strings.Lines(detail) {
			lines = append(lines, inset+inset+strings.TrimRight(line, "\n"))
		}
		if n.Command != "" {
			lines = append(lines, inset+inset+a.paint(faint, text.Line(n.Command)))
		}
	}
	return append(lines, inset+a.paint(faint, "For the whole story: "+proc.Self()+" report"))
}
