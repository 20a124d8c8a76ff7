package shell

import (
	"path"
	"slices"
	"strings"
)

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
	case len(o.Operands) > 0 && !o.Has("s") && w.runScript(c, o.Operands[0], o.After(1)):
	case len(o.Operands) > 0 && !o.Has("s"):
		w.runInput(c.contentOf(o.Operands[0]), o.After(1))
	case c.stdin == nil || !w.runScript(c, c.stdin.file, o.Operands):
		w.runInput(c.stdin, o.Operands)
	}
}

// runInput follows a script that a shell reads from a pipe or a document.
func (w *walker) runInput(script *stream, args []Word) {
	w.apart(func() {
		w.stdin = nil
		w.runText(Literal(script.String()), args)
	})
}

// xargs follows the command that xargs or parallel runs on its list.
func (w *walker) xargs(c Command) {
	o := Read(c.Args, "0|null a|arg-file= d|delimiter= E= e|eof? I|J= i|replace? L= "+
		"l|max-lines? n|max-args= P|j|jobs|max-procs= s|max-chars=", Leading)
	separators := " \t\n"
	if o.Has("J", "replace", "null", "delimiter") || c.Name == "parallel" {
		separators = "\x00\n"
	}
	w.spend(c.stdin.size())
	words, items := o.Operands, c.stdin.items(separators)
	if o.Has("arg-file") {
		items = []Word{unknownNames()}
	}
	mark, replaces := o.Value("J")
	if !replaces {
		mark, replaces = o.Value("replace")
	}
	if c.Name == "parallel" {
		if i := slices.Index(texts(words), ":::"); i >= 0 {
			words, items = words[:i], words[i+1:]
		}
		if len(words) == 1 {
			words = w.splitWords(words[0])
		}
		replaces = strings.Contains(Join(words), "{}")
	}
	if mark.Text == "" {
		mark.Text = "{}"
	}
	w.apart(func() {
		w.stdin = nil
		switch {
		case len(words) == 0:
			w.runApart(append(literals([]string{"echo"}), items...))
		case !replaces:
			w.runApart(slices.Concat(words, items))
		default:
			for _, item := range items {
				w.runApart(w.substitute(words, mark.Text, item))
			}
		}
	})
}

// substitute puts item wherever the words hold the mark.
func (w *walker) substitute(words []Word, mark string, item Word) []Word {
	words = slices.Clone(words)
	for i, word := range words {
		w.spend(64 + strings.Count(word.Text, mark)*len(item.Text))
		if w.err != nil {
			return nil
		}
		if word.Text == mark {
			words[i] = item
		} else if strings.Contains(word.Text, mark) {
			words[i] = Literal(strings.ReplaceAll(word.Text, mark, item.Text))
			words[i].Many, words[i].search = item.Many, item.search
		}
	}
	return words
}

// dockerRunOptions lists the options of run and exec that take a value.
const dockerRunOptions = "e|env= env-file= u|user= w|workdir= name= network|net= p|publish= " +
	"v|volume|mount|volumes-from|mounts= entrypoint= platform= l|label= h|hostname= m|memory= " +
	"cpus= add-host= cap-add= cap-drop= device= dns= gpus= ipc= link= log-driver= log-opt= " +
	"pid= pull= restart= security-opt= shm-size= tmpfs= ulimit= userns= a|attach= expose= " +
	"group-add= health-cmd= detach-keys= index="

func (w *walker) docker(c Command) bool {
	sub := c.Subcommand()
	composed := sub.Name == "compose" || OneOf(c.Name, "docker-compose podman-compose")
	if sub.Name == "compose" || sub.Name == "container" {
		sub = sub.Subcommand()
	}
	if sub.Name != "exec" && sub.Name != "run" {
		return false
	}
	o := Read(sub.Args, dockerRunOptions, Leading)
	where := Container
	if sub.Name == "run" && !composed && !o.Has("mounts") {
		where = Throwaway
	}
	words := append(o.Values("entrypoint"), o.After(1)...)
	for _, mount := range o.Values("mounts") {
		w.spend(8 * len(words))
		if w.err == nil {
			c.unmount(words, mount)
		}
	}
	w.elsewhere(where, func() {
		w.pastAssignments(o.Values("env"))
		w.noteEnvFile(o)
		w.runApart(words)
	})
	return true
}

// unmount respells each word that lies in a bind mount, given as HOST:CONTAINER, as the path on
// this machine.
func (c Command) unmount(words []Word, mount Word) {
	outer, inner, _ := strings.Cut(mount.Text, ":")
	inner, _, _ = strings.Cut(inner, ":")
	folder := c.Path(Literal(outer))
	if folder == "" || !strings.ContainsAny(outer[:1], "./") || !strings.HasPrefix(inner, "/") {
		return
	}
	for i, word := range words {
		if rest, ok := strings.CutPrefix(word.Text+"/", strings.TrimSuffix(inner, "/")+"/"); ok {
			words[i] = Literal(path.Join(folder, rest))
		}
	}
}

func (w *walker) kubectl(c Command) bool {
	o := Read(c.Args, KubectlOptions, 0)
	if !o.Begins("exec run") {
		return false
	}
	where := Remote
	if o.Begins("run") {
		where = Throwaway
	}
	w.elsewhere(where, func() { w.runApart(o.After(max(o.Dashes, 2))) })
	return true
}

func (w *walker) ssh(c Command) {
	const grammar = "B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= p= Q= R= S= W= w="
	words := Read(Read(c.Args, grammar, Leading).After(1), grammar, Leading).Operands
	w.elsewhere(Remote, func() {
		if len(words) == 0 {
			w.runInput(c.stdin, nil)
		} else {
			w.runText(joined(words), nil)
		}
	})
}

// platform follows the command that heroku run or fly ssh console runs on a hosted machine.
func (w *walker) platform(c Command) bool {
	o := Read(c.Args, "a|app= r|remote= s|size= e|env= C|command=", 0)
	words := o.Values("command")
	if o.Begins("run") {
		words = o.After(1)
	}
	if len(words) > 0 {
		w.elsewhere(Remote, func() { w.runText(joined(words), nil) })
	}
	return len(words) > 0
}

// elsewhere follows f on another file system, where the line's variables are not set.
func (w *walker) elsewhere(where Where, f func()) {
	w.apart(func() {
		w.where, w.vars, w.assigned = max(w.where, where), nil, nil
		if where == Remote {
			w.dir = ""
		}
		f()
	})
}
