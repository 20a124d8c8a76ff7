package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/project"
	"pawl/internal/text"
)

func logCommand(a *app) *cobra.Command {
	var (
		filter       journal.Filter
		follow, full bool
	)
	kinds := journal.Kinds()
	gates := gate.Names()
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show what the hooks decided",
		Long: `Shows every block, denial, notice, test verdict, workflow step, grant and merge
in this repository, oldest first. An allowed tool call leaves no entry.

` + text.Hang("Kinds: ", strings.Join(kinds, ", "), text.Columns) +
			text.Hang("Gates: ", strings.Join(gates, ", "), text.Columns),
		Example: "  pawl log --kind deny --since 2h\n  pawl log --follow",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			kindErr := among("--kind", filter.Kinds, kinds)
			if err := cmp.Or(kindErr, among("--gate", filter.Gates, gates)); err != nil {
				return err
			}
			if filter.Last < 0 {
				return usagef("--last cannot be negative")
			}
			if a.json && !cmd.Flags().Changed("last") {
				filter.Last = 0
			}
			p, err := project.Here()
			if err != nil {
				return err
			}
			if follow {
				show := func(e journal.Entry) { a.followEntry(e, full) }
				return journal.Follow(cmd.Context(), p, filter, show)
			}
			entries, err := journal.Read(p, filter)
			if err != nil {
				return err
			}
			if a.json {
				return a.print(entries, "")
			}
			var b strings.Builder
			for _, e := range entries {
				b.WriteString(a.entry(e, full))
			}
			return a.print(entries, cmp.Or(b.String(), "Nothing to show."))
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&filter.Kinds, "kind", nil, "only these `kinds`")
	flags.StringSliceVar(&filter.Gates, "gate", nil, "only these `gates`")
	flags.StringVar(&filter.Session, "session", "", "only the session whose `id` starts so")
	flags.Var((*sinceFlag)(&filter.Since), "since", "only since then: 30m, 3d or 2006-01-02")
	flags.IntVarP(&filter.Last, "last", "n", 50, "only the last `n`; 0 or --json for all")
	flags.BoolVar(&full, "full", false, "show each reason whole")
	flags.BoolVarP(&follow, "follow", "f", false, "show new entries too; with --json, one a line")
	return cmd
}

func (a *app) followEntry(e journal.Entry, full bool) {
	if a.json {
		line, _ := json.Marshal(e) // it was read from JSON
		fmt.Fprintf(a.stdout, "%s\n", line)
	} else {
		fmt.Fprint(a.stdout, a.entry(e, full))
	}
}

func (a *app) entry(e journal.Entry, full bool) string {
	const indent = "    "
	st := yellow
	switch e.Kind {
	case journal.Passed:
		st = green
	case journal.Block, journal.Deny, journal.Failed:
		st = red
	}
	about := text.Duration(time.Duration(e.DurationMs) * time.Millisecond)
	if e.Session != "" {
		about = fmt.Sprintf("%-7s session %.8s", about, text.Line(e.Session))
	}
	when := a.paint(faint, e.Time.Local().Format(time.DateTime))
	kind := a.paint(st, fmt.Sprintf("%-10s", text.Line(e.Kind)))
	out := fmt.Sprintf("%s  %s %-10s %s\n", when, kind, text.Line(e.Gate), a.paint(faint, about))
	lines := strings.Split(e.Reason, "\n")
	if !full {
		lines = lines[:1]
	}
	for _, line := range append([]string{e.Subject}, lines...) {
		if strings.TrimSpace(line) != "" {
			out += text.Wrap(text.Line(line), a.width(), indent) + "\n"
		}
	}
	return out
}
