package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// scope is the state of one shell, which a subshell copies.
type scope struct {
	dir, oldDir string
	dirStack    []string
	// fallback is the next command's Fallback. A cd proposes one in unchecked,
	// which takes effect if its statement ends without testing the cd.
	fallback, unchecked string
	// vars holds what the line assigned, and assigned is the last assignment.
	vars     map[string]variable
	assigned *assignment
	// args are $1 and on. They are unknown when nil.
	args  []Word
	traps []Word
	where Where
	stdin *stream
	// stdout is nil when nothing reads it.
	stdout *stream
	// search yields the names that a Hole in the text being run stands for.
	search *Search
}

// variable lists the values that a variable may have, which is one unless branches disagree. Each
// value is one word, or an array's words.
type variable [][]Word

// maxValues bounds the values that are told apart for one variable.
const maxValues = 8

// assignment is a link in the history of a scope's variables, which commands share.
type assignment struct {
	name    string
	value   Word
	earlier *assignment
}

// walker follows a line's syntax tree and records the commands that it meets.
type walker struct {
	scope
	budget
	script *Script
	funcs  map[string]*syntax.Stmt
	// calls holds the functions being followed, each with the values that its locals hide.
	calls []funcCall
	reads int
	// readings counts the ways in which the present command is being read. See [walker.call].
	readings int
	// files holds what the line has written, by path, and scripts the files being followed.
	files   map[string]*stream
	scripts []string
	// trustsCd is set once a command has run that may have made a folder, or made a failure end
	// the line.
	trustsCd bool
}

type funcCall struct {
	name   string
	hidden map[string][]Word
}

func newWalker(env Env) *walker {
	return &walker{
		scope: scope{dir: env.Dir}, script: &Script{env: env}, reads: maxReads, readings: 1,
		files: map[string]*stream{},
	}
}

// apart runs f in a copy of the scope, and returns what f made of the copy.
func (w *walker) apart(f func()) scope {
	outer := w.scope
	w.spend(4 * len(w.vars))
	w.vars, w.dirStack, w.traps = maps.Clone(w.vars), slices.Clip(w.dirStack), slices.Clip(w.traps)
	f()
	inner := w.scope
	w.scope = outer
	return inner
}

// subshell runs f, and then its traps, in a scope that is thrown away.
func (w *walker) subshell(f func()) {
	w.apart(func() {
		w.traps = nil
		f()
		w.runTraps()
	})
}

// captured returns what f prints in a subshell.
func (w *walker) captured(f func()) *stream {
	out := &stream{}
	w.subshell(func() {
		w.stdout = out
		f()
	})
	return out
}

// runTraps follows trap texts last, when the variables that they name have their values.
func (w *walker) runTraps() {
	traps := w.traps
	w.traps = nil
	for _, trap := range traps {
		w.eval(trap)
	}
}

// merge continues from any one of the outcomes: a variable may have the value that it has in
// each, and whatever else they disagree on is unknown.
func (w *walker) merge(outcomes []scope) {
	if len(outcomes) == 0 {
		return
	}
	w.scope = outcomes[0]
	for _, other := range outcomes[1:] {
		if other.dir != w.dir {
			w.dir = ""
		}
		if !slices.Equal(other.args, w.args) {
			w.args = nil
		}
		if len(other.traps) > len(w.traps) {
			w.traps = other.traps
		}
		for _, vars := range []map[string]variable{w.vars, other.vars} {
			for name := range vars {
				w.allow(name, other.vars[name])
			}
		}
	}
}

// allow adds to the values that a variable may have. No value at all means an inherited one.
func (w *walker) allow(name string, more variable) {
	values := slices.Clone(w.vars[name])
	if len(values) == 0 {
		values = variable{{unknown()}}
	}
	if len(more) == 0 {
		more = variable{{unknown()}}
	}
	for _, value := range more {
		if !slices.ContainsFunc(values, func(v []Word) bool { return slices.Equal(v, value) }) {
			values = append(values, value)
		}
	}
	if len(values) == 1 && w.vars[name] != nil {
		return
	}
	w.set(name, unknown())
	if len(values) <= maxValues {
		w.vars[name] = values
	}
}

func (w *walker) set(name string, values ...Word) {
	if w.vars == nil {
		w.vars = map[string]variable{}
	}
	w.vars[name] = variable{values}
	if len(values) > 0 {
		w.assigned = &assignment{name, values[0], w.assigned}
	}
	if OneOf(name, "PATH BASH_ENV LD_PRELOAD GIT_EXTERNAL_DIFF") {
		w.script.altersPrograms = true
	}
}

// get returns a variable's value, which is unknown unless the line or Env gives it.
func (w *walker) get(name string) []Word {
	if values := w.vars[name]; len(values) == 1 {
		return values[0]
	} else if len(values) > 1 {
		return []Word{unknown()}
	}
	value := ""
	switch name {
	case "PWD":
		value = w.dir
	case "OLDPWD":
		value = w.oldDir
	case "HOME":
		value = w.script.env.Home
	case "TMPDIR":
		value = w.script.env.TempDir
	case "IFS":
		value = " "
	case "$", "BASHPID", "PPID", "RANDOM":
		value = "$" + name // Some number, which is never empty and names nothing older.
	case "SHELL", "BASH":
		value = Hole + "/sh"
	}
	return []Word{orUnknown(value)}
}

func orUnknown(text string) Word {
	if text == "" {
		return unknown()
	}
	return Literal(text)
}

// isUnset reports whether a variable is neither the line's nor, as far as Env tells, inherited.
func (w *walker) isUnset(name string) bool {
	isSet := w.script.env.IsSet
	_, assigned := w.vars[name]
	return !assigned && isSet != nil && syntax.ValidName(name) && !isSet(name)
}
