// Package cli is pawl's commands for people and agents: flags and wording, no logic.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/proc"
	"pawl/internal/redact"
	"pawl/internal/text"
)

// version is set by release builds.
var version string

// The exit codes of every command.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// usageError is a command line that makes no sense, as against one that is refused.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitError ends a command that has already said all it has to, with that code.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit %d", int(e)) }

// Main runs a command line and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := proc.UntilSignalled(context.Background())
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends a command that is slow to notice the first

	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if code, ok := errors.AsType[exitError](err); ok {
		return int(code)
	}
	message, code := redact.String(text.Clean(err.Error())), exitFailed
	if _, misused := errors.AsType[usageError](err); misused || !a.started {
		message, code = fmt.Sprintf("%s\nSee: %s --help", strings.TrimSpace(message), strings.Replace(cmd.CommandPath(), "pawl", proc.Self(), 1)), exitUsage
	}
	if a.json {
		_ = a.print(struct {
			Error string `json:"error"`
		}{message}, "")
	}
	fmt.Fprintln(stderr, "pawl: "+message)
	return code
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "pawl",
		Short: "Hooks that hold coding agents to passing tests, finished work and their own files",
		Long: `pawl runs as a coding agent's hooks. It sends a turn back when it broke the
tests, keeps a workflow from being dropped, asks for a handoff before the
context fills, holds parallel workers to their own files, stops commands that
would destroy work, and can undo a turn.`,
		Example:       "  pawl init      # install the hooks in this project\n  pawl status    # see where things stand",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	add("Set up:", initCommand(a), uninstallCommand(a), doctorCommand(a))
	add("See and check:", statusCommand(a), reportCommand(a), logCommand(a), checkCommand(a), explainCommand(a), undoCommand(a))
	add("Carry work through:", workflowCommand(a), handoffCommand(a))
	add("Work in parallel:", planCommand(a), workerCommand(a), lockCommand(a), auditCommand(a))
	root.AddCommand(hookHelp())
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Short, cmd.Example = "Print the completion script for a shell", "  source <(pawl completion bash)"
		}
		a.prepare(cmd)
	}
	return root
}

// prepare makes a group refuse a subcommand it does not have, and notes when a
// command's own work starts: any error before that is one of usage.
func (a *app) prepare(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.prepare(sub)
	}
	run := cmd.RunE
	if run == nil {
		cmd.Args = cobra.NoArgs
		run = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.started = true
		return run(cmd, args)
	}
}

// hookHelp only documents the hook, which main runs without building the command tree.
func hookHelp() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hook",
		Short:   "Answer one hook payload on standard input (hosts run this)",
		Example: `  echo '{"hook_event_name":"Stop"}' | pawl hook`,
	}
	cmd.Flags().String("host", "", "the host that sent it, as in pawl init (default claude)")
	return cmd
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "dev"
}
