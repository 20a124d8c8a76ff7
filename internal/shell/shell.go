// Package shell tells which programs a command line would run, with which
// arguments, in which folder, writing which files. It never runs anything, and
// marks what it cannot know as unknown.
package shell

import (
	"errors"
	"os"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxBytes   = 1 << 20
	maxNesting = 64
	// maxWork bounds, in bytes or their equal, what variables and functions may multiply a line to.
	maxWork = 16 << 20
	// maxFields bounds one brace expansion or loop. Past it, the words are unknown.
	maxFields = 256
)

// The limits that Parse refuses a line for.
var (
	ErrTooLong  = errors.New("the command is longer than the limit of 1 MiB")
	ErrTooDeep  = errors.New("the command is nested deeper than the limit of 64 levels")
	ErrTooLarge = errors.New("the command's variables and functions expand past the limit of 16 MiB")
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
	// is followed by the command that it wraps.
	Commands []Command
	// Partial means that some of the line did not parse and was left out.
	Partial bool
	// Temporary holds the paths that stand for what mktemp would make.
	Temporary []string

	line   string
	env    Env
	stmts  []*syntax.Stmt
	endDir string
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
func (c Command) Stdin() string { return c.stdin.String() }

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
		w.script.stmts = w.parse(line)
		w.stmts(w.script.stmts)
		w.script.endDir = w.dir
		w.runTraps()
	}
	if w.err != nil {
		return nil, w.err
	}
	return w.script, nil
}
