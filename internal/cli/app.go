package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/text"
)

// app is what all commands share: their streams, and how they print.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	json           bool
	started        bool
}

// withProject is a command's work, given the project.
func withProject(run func(*cobra.Command, *project.Project, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		p, err := project.Here()
		if err != nil {
			return err
		}
		return run(cmd, p, args)
	}
}

// print writes value under --json, and otherwise the text for people, in which
// the caller has passed other people's words through text.Line or text.Clean.
// It removes secrets from both.
func (a *app) print(value any, forPeople string) error {
	if a.json {
		data, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
		if err != nil {
			return err
		}
		forPeople = string(redact.JSON(data))
	} else {
		forPeople = redact.String(forPeople)
	}
	if forPeople == "" {
		return nil
	}
	_, err := fmt.Fprintln(a.stdout, strings.TrimRight(forPeople, "\n"))
	return err
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// width returns the columns to fit output to.
func (a *app) width() int {
	if f, ok := a.stdout.(*os.File); ok {
		if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns >= 40 {
			return columns
		}
	}
	return text.Columns
}

// style is a terminal's code for a colour or weight.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// paint styles s where the output is a terminal that wants it.
func (a *app) paint(st style, s string) string {
	if os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || !isTerminal(a.stdout) {
		return s
	}
	return "\x1b[" + string(st) + "m" + s + "\x1b[0m"
}

func padded(s string, width int) string { return s + strings.Repeat(" ", max(width-len(s), 1)) }
