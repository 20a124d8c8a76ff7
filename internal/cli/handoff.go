package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"pawl/internal/handoff"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/text"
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
			return a.print(saved, said+"\nThe conversation after /clear gets it. To read it now:\n  "+h.ResumeCommand())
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
				return a.print(report, fmt.Sprintf("%s\nTo write one, with the notes on standard input:\n  %s handoff write", report.Facts(), proc.Self()))
			}
			return a.print(report, report.Facts()+"\n"+text.Clean(report.Notes))
		}),
	}
	cmd.Flags().StringVar(&task, "task", "", "the task to print (default: the branch)")
	return cmd
}
