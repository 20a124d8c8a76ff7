package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/gate"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/shell"
	"pawl/internal/text"
)

// explanation is what the hook would answer, and what it saw.
type explanation struct {
	// Decision is pass, ask or deny.
	Decision string   `json:"decision"`
	Gate     string   `json:"gate"`
	Rule     string   `json:"rule"`
	Reason   string   `json:"reason"`
	Notices  []string `json:"notices"`
	Runs     []string `json:"runs"`
	Writes   []string `json:"writes"`
	// Partial means that some of the command did not parse.
	Partial bool `json:"partial"`
}

func explainCommand(a *app) *cobra.Command {
	var (
		path  string
		event = host.Event{Kind: host.BeforeTool}
	)
	cmd := &cobra.Command{
		Use:   "explain {COMMAND | --path FILE}",
		Short: "Show what the hook would decide about a command or a write",
		Long: `Puts a shell command, or a write to a file, to the same guards as the hook, as
if an agent in this folder had tried it. Nothing is run, written or logged.`,
		Example: "  pawl explain 'git reset --hard'\n  pawl explain --path src/billing/invoice.go",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 1 {
				return usagef("put the command in quotes, as one argument")
			}
			event.Tool.Command = strings.Join(args, "")
			if (event.Tool.Command == "") == (path == "") {
				return usagef("give either a command or --path")
			}
			if event.Cwd, err = os.Getwd(); err != nil {
				return err
			}
			event.Tool.Dir, event.Session = event.Cwd, host.ShellSession()
			if path != "" {
				if path, err = filepath.Abs(path); err != nil {
					return err
				}
				event.Tool.Writes, event.Tool.Replaces = []string{path}, true
			}
			e, err := a.explain(cmd, event)
			if err != nil {
				return err
			}
			return a.print(e, a.explanationText(e))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&path, "path", "", "explain a write to this `FILE`")
	flags.BoolVar(&event.Tool.PowerShell, "powershell", false, "read the command as PowerShell")
	flags.BoolVar(&event.Attended, "attended", false, "decide as if someone were at the keyboard")
	return cmd
}

func (a *app) explain(cmd *cobra.Command, event host.Event) (explanation, error) {
	p, err := project.Here()
	if err != nil {
		return explanation{}, err
	}
	event.ProjectDir = p.Dir
	v := gate.Explain(gate.NewCall(cmd.Context(), host.Claude, event, time.Now()))
	_, problems := p.Settings()
	e := explanation{Decision: "pass", Notices: problems, Writes: event.Tool.Writes}
	for _, notice := range v.Notices {
		e.Notices = append(e.Notices, notice.Text)
	}
	if v.Gate == "commands" {
		e.Rule = v.Code
	}
	switch v.Action {
	case host.Ask:
		e.Decision, e.Gate, e.Reason = "ask", v.Gate, v.Reason
	case host.Deny:
		e.Decision, e.Gate, e.Reason = "deny", v.Gate, v.Reason
	}
	// A command past a limit has nothing to show but the reason.
	env := shell.NewEnv(event.Cwd, p.Root(), event.Tool.PowerShell)
	if script, err := shell.Parse(event.Tool.Command, env); err == nil {
		e.Partial = script.Partial
		for _, c := range script.Commands {
			if c.Name != shell.Redirect {
				e.Runs = append(e.Runs, redact.String(c.String()))
			}
		}
		for _, write := range script.Writes() {
			e.Writes = append(e.Writes, write.Path)
		}
	}
	return e, nil
}

func (a *app) explanationText(e explanation) string {
	var out strings.Builder
	colour := red
	switch e.Decision {
	case "pass":
		colour = green
	case "ask":
		colour = yellow
	}
	fmt.Fprintln(&out, a.paint(colour, e.Decision))
	for line := range strings.SplitSeq(text.Clean(cmp.Or(e.Reason, "No guard objects.")), "\n") {
		if strings.HasPrefix(line, " ") { // a command, which must stay on one line
			fmt.Fprintln(&out, "  "+line)
		} else {
			fmt.Fprintln(&out, text.Wrap(line, a.width(), "  "))
		}
	}
	if e.Partial {
		fmt.Fprintln(&out, "  Some of the command does not parse, and was not judged.")
	}
	list := func(title string, items []string) {
		const most = 20
		if len(items) > 0 {
			fmt.Fprintf(&out, "\n%s\n", a.paint(bold, title))
		}
		for _, item := range items[:min(most, len(items))] {
			fmt.Fprintln(&out, "  "+text.Line(item))
		}
		if len(items) > most {
			fmt.Fprintf(&out, "  and %d more\n", len(items)-most)
		}
	}
	list("Would run", e.Runs)
	list("Would write", e.Writes)
	list("Notices", e.Notices)
	return out.String()
}
