package shell

import (
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxReadings bounds the combinations of values that one command is read with.
const maxReadings = 32

// call follows a simple command. If it uses a variable that branches have set differently, it is
// followed once with each value.
func (w *walker) call(expr *syntax.CallExpr) {
	name := w.undecided(expr)
	values, outer := w.vars[name], w.readings
	if name == "" || outer*len(values) > maxReadings {
		w.callOnce(expr)
		return
	}
	w.readings *= len(values)
	var outcomes []scope
	for _, value := range values {
		outcomes = append(outcomes, w.alternative(func() {
			w.set(name, value...)
			w.call(expr)
		}))
	}
	w.readings = outer
	w.merge(outcomes)
}

// undecided returns a variable that the command uses and that has several values, or "".
func (w *walker) undecided(expr *syntax.CallExpr) (name string) {
	var look func(parts []syntax.WordPart)
	look = func(parts []syntax.WordPart) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.DblQuoted:
				look(part.Parts)
			case *syntax.ParamExp:
				if part.Param != nil && len(w.vars[part.Param.Value]) > 1 {
					name = part.Param.Value
				}
			}
		}
	}
	for _, assign := range expr.Assigns {
		if assign.Value != nil {
			look(assign.Value.Parts)
		}
	}
	for _, arg := range expr.Args {
		look(arg.Parts)
	}
	return name
}

func (w *walker) callOnce(expr *syntax.CallExpr) {
	words := w.fields(expr.Args)
	run := func() {
		for _, assign := range expr.Assigns {
			w.assign(assign)
		}
		if len(words) > 0 && !w.callFunc(words) {
			w.run(words)
		}
	}
	if len(words) > 0 && len(expr.Assigns) > 0 && words[0].Text != "read" {
		w.apart(run)
	} else {
		run()
	}
}

// run records a command, and follows what it changes, prints or runs in turn.
func (w *walker) run(words []Word) {
	if len(words) == 0 {
		return
	}
	c := w.newCommand(programName(words[0].Text), words[1:])
	c.Program = words[0].Text
	if c.runsPawl() {
		c.Name = pawlName
	}
	w.record(c)
	if c.Name == "tee" {
		w.noteCopies(c)
	}
	if !w.builtin(c) && !w.runProgramFile(c) && !w.unwrap(c) && w.stdout != nil {
		w.print(c)
	}
}

// newCommand is a run of a program in the present scope.
func (w *walker) newCommand(name string, args []Word) Command {
	return Command{
		Name: name, Args: args, Dir: w.dir, Fallback: w.fallback, Where: w.where,
		assigned: w.assigned, stdin: w.stdin, reads: &w.reads,
	}
}

// record adds a command to the script.
func (w *walker) record(c Command) {
	w.trustsCd = w.trustsCd || !OneOf(c.Name, "cd echo ls pwd rm true : >")
	if len(w.script.Commands) == maxCommands {
		w.fail(ErrTooMany)
		return
	}
	w.script.Commands = append(w.script.Commands, c)
}

// programName is the base name of a program, in lower case where the system ignores case.
func programName(path string) string {
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	if ext := filepath.Ext(name); OneOf(strings.ToLower(ext), ".exe .cmd") {
		return strings.ToLower(strings.TrimSuffix(name, ext))
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(name)
	}
	return name
}

// eval follows text that this shell is handed to run.
func (w *walker) eval(text Word) {
	w.nested(func() {
		w.spend(64)
		outer := w.search
		w.search = text.search
		w.unchecked = ""
		for _, stmt := range w.parse(text.Text) {
			w.listed(stmt)
		}
		w.search = outer
	})
}

// builtin applies what a command does to the shell's own state, and reports whether it is such a
// command.
func (w *walker) builtin(c Command) bool {
	switch c.Name {
	case "cd", "pushd", "popd":
		w.changeDir(c)
	case "eval":
		w.eval(joined(c.Args))
	case "trap":
		if args := Read(c.Args, "", Leading).Operands; len(args) > 1 {
			w.traps = append(w.traps, args[0])
		}
	case "source", ".":
		if len(c.Args) > 0 {
			w.source(c)
		}
	case "read", "mapfile", "readarray":
		w.read(c)
	case "unset":
		for _, name := range Read(c.Args, "", Leading).Operands {
			w.set(name.Text)
		}
	case "set":
		o := Read(c.Args, "o=", Leading)
		if o.Dashes == 0 || len(o.Operands) > 0 && !strings.HasPrefix(o.Word(0), "+") {
			w.args = append([]Word{}, o.Operands...)
		}
	case "printf":
		name, assigns := Read(c.Args, "v=", Leading).Value("v")
		if assigns {
			w.set(name.Text, unknown())
		}
		return assigns
	case "shift":
		w.shift(c.Args)
	default:
		return false
	}
	return true
}

func (w *walker) changeDir(c Command) {
	args := Read(c.Args, "", Leading).Operands
	dir := ""
	switch {
	case c.Name == "popd":
		if last := len(w.dirStack) - 1; last >= 0 {
			dir, w.dirStack = w.dirStack[last], w.dirStack[:last:last]
		}
	case len(args) == 0 && c.Name == "cd":
		dir = c.Path(joined(w.get("HOME")))
	case len(args) == 1 && args[0].Text == "-":
		dir = w.oldDir
	case len(args) == 1:
		if paths := c.Paths(args[0]); len(paths) == 1 {
			dir = paths[0]
		}
	}
	if c.Name == "pushd" {
		w.dirStack = append(w.dirStack, w.dir)
	}
	w.spend(len(dir))
	w.dir, w.oldDir, w.fallback, w.unchecked = dir, w.dir, "", ""
	if !w.trustsCd && c.Name == "cd" && !c.PowerShell {
		w.unchecked = w.oldDir
	}
}

func (w *walker) read(c Command) {
	o := Read(c.Args, "a= d= n= N= p= u=", Leading)
	value := unknown()
	w.spend(w.stdin.size())
	if names := w.stdin.items("\n"); w.stdin != nil && len(names) == 1 && len(o.Operands) == 1 {
		value = names[0]
	}
	for _, name := range append(o.Values("a"), o.Operands...) {
		w.set(name.Text, value)
	}
}

func (w *walker) shift(args []Word) {
	n := 1
	if len(args) > 0 {
		n, _ = strconv.Atoi(args[0].Text)
	}
	if n < 1 || n > len(w.args) {
		w.args = nil
		return
	}
	w.args = w.args[n:]
}

func (w *walker) assign(a *syntax.Assign) {
	if a.Name == nil || a.Naked {
		w.value(a.Value)
		return
	}
	var values []Word
	if a.Append {
		values = slices.Clone(w.get(a.Name.Value))
		w.spend(8 * len(values))
	}
	switch {
	case a.Array != nil:
		for _, element := range a.Array.Elems {
			values = append(values, w.fields([]*syntax.Word{element.Value})...)
		}
	case a.Index != nil:
		w.substitutionsIn(a.Index)
		w.value(a.Value)
		values = []Word{unknown()}
	case a.Append:
		values = []Word{Literal(Join(values) + w.value(a.Value).Text)}
		w.spend(len(values[0].Text))
	default:
		values = []Word{w.value(a.Value)}
	}
	w.set(a.Name.Value, values...)
}

// declare follows export, local and their kin.
func (w *walker) declare(clause *syntax.DeclClause) {
	for _, a := range clause.Args {
		if a.Name != nil && clause.Variant.Value == "local" && len(w.calls) > 0 {
			hidden := w.calls[len(w.calls)-1].hidden
			if _, ok := hidden[a.Name.Value]; !ok {
				hidden[a.Name.Value] = w.get(a.Name.Value)
			}
		}
		w.assign(a)
	}
}

func (w *walker) declareFunc(decl *syntax.FuncDecl) {
	if decl.Name == nil || decl.Body == nil {
		return
	}
	if w.funcs == nil {
		w.funcs = map[string]*syntax.Stmt{}
	}
	w.funcs[decl.Name.Value] = decl.Body
}

// callFunc follows a call if it is to a function of the line's own. Recursion is followed once.
func (w *walker) callFunc(words []Word) bool {
	name := words[0].Text
	body, ok := w.funcs[name]
	if !ok || slices.ContainsFunc(w.calls, func(c funcCall) bool { return c.name == name }) {
		return ok
	}
	w.spend(rereading(body))
	outer, hidden := w.args, map[string][]Word{}
	w.args, w.calls = words[1:], append(w.calls, funcCall{name, hidden})
	w.stmt(body)
	w.args, w.calls = outer, w.calls[:len(w.calls)-1]
	for name, values := range hidden {
		w.set(name, values...)
	}
	return true
}
