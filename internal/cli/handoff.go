package cli

import (
	"context"

	"github.com/spf13/cobra"

	"pawl/internal/handoff"
	"pawl/internal/host"
	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

func handoffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "handoff",
		Short:   "Carry work to the next conversation",
		Example: "  pawl handoff write < notes.md\n  pawl handoff resume",
	}
	cmd.AddCommand(handoffWrite(a), handoffResume(a))
	return cmd
}

func handoffWrite(a *app) *cobra.Command {
	var task string
	cmd := &cobra.Command{
		Use:   "write",
		Short: "Save notes from standard input, with how things stand",
		Long: `Save Markdown notes from standard input, with the branch, commit, changed files,
workflow node and last check. Secrets are removed. A task's last five are kept.`,
		Example: "  pawl handoff write < notes.md\n  pawl handoff write --task invoices < notes.md",
		Args:    cobra.NoArgs,
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			if isTerminal(a.stdin) {
				return usagef("the notes are read from standard input: pipe them in")
			}
			h, path, err := handoff.Write(cmd.Context(), p, task, a.stdin)
			if err != nil {
				return err
			}
			saved := struct {
				Path string `json:"path"`
				handoff.Handoff
			}{path, h}
			said := text.Wrap("Saved the handoff for "+h.Task+".", a.width(), "")
			said += "\nIt comes back after a compaction or /clear. To read it now:\n  "
			return a.print(saved, said+h.ResumeCommand())
		}),
	}
	cmd.Flags().StringVar(&task, "task", "", "the name to keep it under (default: the branch)")
	return cmd
}

func handoffResume(a *app) *cobra.Command {
	var task string
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "Print the last handoff, with a verdict on it",
		Long: `Print the last handoff with its verdict: fresh, drifted (files have changed),
stale (too old), conflict (another branch or history), untrusted or missing.`,
		Example: "  pawl handoff resume\n  pawl handoff resume --task invoices --json",
		Args:    cobra.NoArgs,
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			report, err := handoff.Resume(cmd.Context(), p, task)
			if err != nil {
				return err
			}
			if report.Handoff == nil {
				advice := "\nTo write one, with the notes on standard input:\n  "
				return a.print(report, report.Facts()+advice+proc.Self()+" handoff write")
			}
			if session := host.ShellSession(); session != "" && report.Usable() {
				takeOver(cmd.Context(), p, report.Handoff, session)
			}
			return a.print(report, report.Facts()+"\n"+text.Clean(report.Notes))
		}),
	}
	cmd.Flags().StringVar(&task, "task", "", "the task to print (default: the branch)")
	return cmd
}

// takeOver gives the session that picks up a handoff whatever its writer left unfinished. If that
// fails, the session still takes over with its first command that changes something.
func takeOver(ctx context.Context, p *project.Project, h *handoff.Handoff, session string) {
	s, err := workflow.Load(p)
	if err == nil && s.Unfinished() && h.Workflow != "" && h.MayBeBy(workflow.Owner(p, s)) {
		_ = workflow.HandOver(ctx, p, session)
	}
	if p.Tree == nil || h.Session == "" {
		return
	}
	if run, err := parallel.Open(p); err == nil && run.Orchestrator() == h.Session {
		run.Steer(session)
	}
}
