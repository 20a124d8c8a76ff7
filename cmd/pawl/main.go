// Pawl runs as a coding agent's hooks.
package main

import (
	"os"

	"pawl/internal/cli"
	"pawl/internal/hook"
)

func main() {
	args := os.Args[1:]
	// Every tool call comes this way, so it must not pay for the command tree.
	wantsHelp := len(args) > 1 && (args[1] == "--help" || args[1] == "-h")
	if len(args) > 0 && args[0] == "hook" && !wantsHelp {
		os.Exit(hook.Main(args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(cli.Main(args, os.Stdin, os.Stdout, os.Stderr))
}
