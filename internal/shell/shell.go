// Package shell tells which programs a command line would run, with which
// arguments, in which folder, writing which files. It never runs anything, and
// marks what it cannot know as unknown.
package shell

import (
	"os"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// Env is what a line starts from. An empty field is unknown.
type Env struct {
	Dir, Home, TempDir string
	// Root is the top of the work tree that holds Dir.
	Root       string
	PowerShell bool
}

// NewEnv is the Env of a line that this user starts in dir.
func NewEnv(dir, root string, powerShell bool) Env {
	home, _ := os.UserHomeDir() // left unknown on failure
	return Env{Dir: dir, Home: home, TempDir: os.TempDir(), Root: root, PowerShell: powerShell}
}

// Script is what a line would do.
type Script struct {
	// Commands holds each command that may run, in order. A wrapper such as sudo
	// is followed by the command that it wraps. Past the first thousand, repeats
	// and the builtins that only print or test are left out.
	Commands []Command
	// Partial means that some of the line did not parse and was left out.
	Partial bool
	// Temporary holds the paths that stand for what mktemp would make.
	Temporary []string

	line string
	env  Env
	// only is the line's statement, if it has just one.
	only   *syntax.Stmt
	endDir string

	listWrites sync.Once
	writes     []Write
}

// Redirect is the Name of the Command that stands for a redirection into a
// file. Its one argument is the file.
const Redirect = ">"

// Command is one run of a program.
type Command struct {
	// Name is the program's base name, without .exe.
	Name string
	// Args follow the name.
	Args []Word
	// Dir is absolute, or empty when unknown.
	Dir string
	// Fallback is where the command runs if Dir is missing: it follows a cd whose
	// failure nothing checks, and nothing before that could have made the folder.
	Fallback string
	Where    Where
	// PowerShell means that its paths may hold backslashes and drive letters.
	PowerShell bool

	stdin *stream
	// reads is what is left of maxReads, which all of a script's commands share.
	reads *int
}

// Stdin is the text that the line hands the command, with Hole for unknown parts.
func (c Command) Stdin() string { return c.textOf(c.stdin) }

// String is the command as people would read it.
func (c Command) String() string {
	return strings.TrimSpace(Word{Text: c.Name + " " + Join(c.Args)}.String())
}

// Where is the file system that a command sees.
type Where uint8

// The places that a command can run in.
const (
	Local Where = iota
	// Container keeps the line's folder, since projects are commonly mounted there.
	Container
	// Throwaway is a new container with nothing mounted.
	Throwaway
	Remote
)

// Parse reads a line. It fails only for a limit.
func Parse(line string, env Env) (*Script, error) {
	if len(line) > maxBytes {
		return nil, ErrTooLong
	}
	w := newWalker(env)
	line = strings.ToValidUTF8(line, "\uFFFD")
	if env.PowerShell {
		w.script.line = line
		w.powerShell(line)
	} else {
		first := true
		for stmt := range w.parse(line) {
			if w.script.only = nil; first {
				w.script.only, first = stmt, false
			}
			w.listed(stmt)
		}
		w.script.endDir = w.dir
		w.runTraps()
	}
	if w.err != nil {
		return nil, w.err
	}
	return w.script, nil
}
