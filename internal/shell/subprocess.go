package shell

import "slices"

// runApart follows a command that another program starts.
func (w *walker) runApart(words []Word) {
	w.subshell(func() { w.nested(func() { w.run(words) }) })
}

// runText follows text that a new shell is handed, with its positional arguments.
func (w *walker) runText(text Word, args []Word) {
	w.subshell(func() {
		w.args = args
		w.eval(text)
	})
}

// runOption follows the text of the option named command, if it was given.
func (w *walker) runOption(o Options) bool {
	text, ok := o.Value("command")
	if ok {
		w.runText(text, nil)
	}
	return ok
}

func (w *walker) shell(c Command) {
	args := slices.Clone(c.Args)
	for i, arg := range args {
		if OneOf(arg.Text, "+x +e +u +o +O") { // turns an option off
			args[i] = Literal("-" + arg.Text[1:])
		}
	}
	o := Read(args, "o= O= rcfile= init-file= c|command n|noexec", Leading)
	switch {
	case o.Has("noexec"):
	case o.Has("command") && len(o.Operands) > 0:
		w.runText(o.Operands[0], o.After(2))
	case o.Has("s") || len(o.Operands) == 0:
		w.runInput(c.stdin, o.Operands)
	default:
		w.runInput(c.contentOf(o.Operands[0]), o.After(1))
	}
}

// runInput follows a script that a shell reads from a pipe or a document.
func (w *walker) runInput(script *stream, args []Word) {
	w.apart(func() {
		w.stdin = nil
		w.runText(Literal(script.String()), args)
	})
}
