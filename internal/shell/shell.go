// Package shell tells what a command line would do, without running any of it: which programs
// it would start, with which arguments, in which folder, and writing which files.
//
// [Parse] reads a bash or PowerShell line and follows it as a shell would. It expands
// variables, enters folders, calls the line's own functions, and looks through wrappers such
// as sudo, xargs and sh -c. The result is a [Script], a flat list of each [Command] that may
// run. So
//
//	cd web && for d in dist .cache; do sudo rm -r "$d"; done
//
// gives cd, and then sudo and rm twice over, in the folder web.
//
// What only running the line could tell is never guessed. A [Hole] stands in its place in the
// [Word], and the caller decides what the doubt means. [Read] sorts a command's words into
// options and operands, and [Script.Writes] lists the files that the programs would change.
package shell

import (
	"os"
	"slices"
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
	// IsSet reports whether the shell is likely to inherit a variable. Where it is not, a default
	// such as ${OUT:-build} is taken to apply. If IsSet is nil, the value is unknown.
	IsSet func(variable string) bool
	// Follows picks, by absolute path, the script files whose commands count as the line's own.
	// If it is nil, only the scripts that the line itself writes are followed.
	Follows func(path string) bool
}

// NewEnv is the Env of a line that this user starts in dir.
func NewEnv(dir, root string, powerShell bool) Env {
	home, _ := os.UserHomeDir() // left unknown on failure
	return Env{
		Dir: dir, Home: home, TempDir: os.TempDir(), Root: root, PowerShell: powerShell,
		IsSet: func(variable string) bool { return os.Getenv(variable) != "" },
	}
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

	line string
	env  Env
	// only is the line's statement, if it has just one.
	only   *syntax.Stmt
	endDir string
	// altersPrograms means that the line sets a variable, such as PATH, that changes what a
	// program's name stands for.
	altersPrograms bool

	listWrites sync.Once
	writes     []Write
	// firstWrite gives, by command, where its writes begin.
	firstWrite []int
}

// Source returns the line as it was given, and the folder that it starts in.
func (s *Script) Source() (line, dir string) { return s.line, s.env.Dir }

// Dirs lists, without repeats, the known folders that the commands would run in.
func (s *Script) Dirs() (dirs []string) {
	for _, c := range s.Commands {
		if c.Dir != "" && !slices.Contains(dirs, c.Dir) {
			dirs = append(dirs, c.Dir)
		}
	}
	return dirs
}

// Redirect is the Name of the Command that stands for a redirection into a
// file. Its one argument is the file.
const Redirect = ">"

// Command is one run of a program.
type Command struct {
	// Name is the program's base name, without .exe.
	Name string
	// Program is the name or path as the line gives it, or "" for a redirection or a cmdlet.
	Program string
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
	// Appends marks a [Redirect] that adds to its file.
	Appends bool

	assigned *assignment
	stdin    *stream
	// reads is what is left of maxReads, which all of a script's commands share.
	reads *int
}

// Stdin is the text that the line hands the command, with Hole for unknown parts.
func (c Command) Stdin() string { return c.textOf(c.stdin) }

// EnvFile is the variable under which [Command.Variables] gives the file that the command's
// environment was loaded from, by source, dotenv or an --env-file option.
const EnvFile = "ENV_FILE"

// Variables returns what the line had assigned by the time of the command, exported or not.
func (c Command) Variables() map[string]Word {
	variables := map[string]Word{}
	for a := c.assigned; a != nil && *c.reads > 0; a = a.earlier {
		*c.reads--
		if _, later := variables[a.name]; !later {
			variables[a.name] = a.value
		}
	}
	return variables
}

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
	w.script.line = line
	if env.PowerShell {
		w.powerShell(line)
	} else {
		stmts := w.parse(line)
		if len(stmts) == 1 {
			w.script.only = stmts[0]
		}
		w.stmts(stmts)
		w.script.endDir = w.dir
		w.runTraps()
	}
	if w.err != nil {
		return nil, w.err
	}
	return w.script, nil
}
