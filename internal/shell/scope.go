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
	// vars holds what the line assigned: one word, or an array's.
	vars map[string][]Word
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

// walker follows a line's syntax tree and records the commands that it meets.
type walker struct {
	scope
	budget
	script *Script
	funcs  map[string]*syntax.Stmt
	// calls holds the functions being followed, each with the values that its locals hide.
	calls []funcCall
	reads int
	// trustsCd is set once a command has run that may have made a folder, or made a failure end
	// the line.
	trustsCd bool
}

type funcCall struct {
	name   string
	hidden map[string][]Word
}

func newWalker(env Env) *walker {
	return &walker{scope: scope{dir: env.Dir}, script: &Script{env: env}, reads: maxReads}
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

// merge continues from any one of the outcomes: what they disagree on is unknown.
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
		for _, vars := range []map[string][]Word{w.vars, other.vars} {
			for name := range vars {
				if !slices.Equal(w.vars[name], other.vars[name]) {
					w.set(name, unknown())
				}
			}
		}
	}
}

func (w *walker) set(name string, values ...Word) {
	if w.vars == nil {
		w.vars = map[string][]Word{}
	}
	w.vars[name] = values
	if OneOf(name, "PATH BASH_ENV LD_PRELOAD GIT_EXTERNAL_DIFF") {
		w.script.altersPrograms = true
	}
}

// get returns a variable's value, which is unknown unless the line or Env gives it.
func (w *walker) get(name string) []Word {
	if values, ok := w.vars[name]; ok {
		return values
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
