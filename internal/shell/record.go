package shell

import (
	"fmt"
	"strings"
)

// fewCommands is how many commands are recorded just as they come.
const fewCommands = 1000

// newCommand is a run of a program in the present scope.
func (w *walker) newCommand(name string, args []Word) Command {
	return Command{Name: name, Args: args, Dir: w.dir, Fallback: w.fallback, Where: w.where, stdin: w.stdin, reads: &w.reads}
}

// record adds a command to the script, and returns it.
func (w *walker) record(c Command) Command {
	w.trustsCd = w.trustsCd || !OneOf(c.Name, "cd echo ls pwd rm true : >")
	if len(w.script.Commands) < fewCommands || !OneOf(c.Name, "echo printf true false : test [") && w.isNew(c) {
		w.script.Commands = append(w.script.Commands, c)
	}
	return c
}

// isNew reports whether the command differs from each that it was asked about
// before. One that reads a stream or a search is always new.
func (w *walker) isNew(c Command) bool {
	if c.stdin != nil && c.Name != Redirect {
		return true
	}
	var key strings.Builder
	fmt.Fprint(&key, c.Where, c.PowerShell, c.Name, "\x00", c.Dir, "\x00", c.Fallback)
	for _, arg := range c.Args {
		if arg.search != nil || arg.content != nil || arg.Many {
			return true
		}
		key.WriteString("\x00" + arg.Text + "\x00" + arg.Pattern)
	}
	if w.recorded == nil {
		w.recorded = map[string]bool{}
	}
	seen := w.recorded[key.String()]
	w.recorded[key.String()] = true
	return !seen
}
