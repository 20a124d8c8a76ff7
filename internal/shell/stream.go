package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// stream is what flows through a pipe or a substitution. A nil stream is empty.
type stream struct {
	text []byte
	// names holds words for the files that find or ls would list. They leave no text.
	names []Word
	// conditional means that some of the text may not be printed.
	conditional bool
	// file is set when the stream is a file's content.
	file Word
}

func textStream(text string) *stream { return &stream{text: []byte(text)} }

func fileStream(file Word) *stream {
	if file.content != nil {
		return file.content
	}
	return &stream{text: []byte(Hole), file: file}
}

// contentOf is what the command reads from a file argument.
func (c Command) contentOf(file Word) *stream {
	if file.Text == "-" || file.Text == "/dev/stdin" {
		return c.stdin
	}
	return fileStream(file)
}

// Content is the text that the line itself supplies for a file argument, with Hole for the rest.
func (c Command) Content(file Word) string { return c.contentOf(file).String() }

func (s *stream) String() string {
	switch {
	case s == nil:
		return ""
	case s.conditional:
		return Hole + "\n" + string(s.text)
	case len(s.names) > 0:
		return string(s.text) + Hole
	}
	return string(s.text)
}

func (s *stream) onlyNames() bool { return s != nil && len(s.names) > 0 && len(s.text) == 0 }

func (s *stream) size() int {
	if s == nil {
		return 0
	}
	return len(s.text)
}

// isKnown reports whether the stream is one short value with no unknown part.
func (s *stream) isKnown() bool {
	return s.size() > 0 && s.size() <= maxTrimmed && !strings.Contains(s.String(), Hole)
}

// substituted is the value of $(...).
func (s *stream) substituted() []Word {
	if s.onlyNames() {
		return s.names
	}
	return []Word{Literal(strings.TrimRight(s.String(), "\n"))}
}

// items is the stream as the list that xargs or read takes, split at any of the separators.
func (s *stream) items(separators string) []Word {
	if s.onlyNames() {
		return s.names
	}
	items := literals(strings.FieldsFunc(s.String(), func(r rune) bool { return strings.ContainsRune(separators, r) }))
	if len(items) == 0 || len(items) > maxFields || !allKnown(items) {
		return []Word{unknownNames()}
	}
	return items
}

func (w *walker) write(text string) {
	w.spend(len(text))
	w.stdout.text = append(w.stdout.text, text...)
}

func (w *walker) copyOut(from *stream) {
	if from == nil {
		w.write(Hole)
		return
	}
	w.spend(len(from.text) + 8*len(from.names))
	w.stdout.text = append(w.stdout.text, from.text...)
	w.stdout.names = append(w.stdout.names, from.names...)
	w.stdout.file, w.stdout.conditional = from.file, w.stdout.conditional || from.conditional
}

// print adds what a command would print to the stream being read.
func (w *walker) print(c Command) {
	switch c.Name {
	case "true", "false", ":", "test", "[", "mkdir", "exit":
	case "echo":
		w.write(echoed(c.Args))
	case "printf":
		w.printf(Read(c.Args, "v=", Leading).Operands)
	case "cat":
		files := Read(c.Args, "", 0).Operands
		if len(files) == 0 {
			w.copyOut(c.stdin)
		}
		for _, file := range files {
			w.copyOut(c.contentOf(file))
		}
	case "tee", "envsubst":
		w.copyOut(c.stdin)
	case "grep", "egrep", "sort", "uniq", "head", "tail", "tac":
		if c.stdin.onlyNames() { // some of the names, so no more than all of them
			w.copyOut(c.stdin)
		} else {
			w.write(Hole)
		}
	case "ls":
		w.list(Read(c.Args, "", 0).Operands)
	default:
		if c.Name == "git" && c.Subcommand().Name == "ls-files" {
			w.list(nil)
			return
		}
		w.write(orUnknown(w.printedPath(c)).Text + "\n")
	}
}

// list stands for ls by its wildcards. What it prints for a folder is unknown.
func (w *walker) list(operands []Word) {
	if len(operands) == 0 || slices.ContainsFunc(operands, func(word Word) bool { return word.Pattern == "" }) {
		operands = []Word{unknownNames()}
	}
	w.stdout.names = append(w.stdout.names, operands...)
}

func echoed(args []Word) string {
	escapes, end := false, "\n"
	for len(args) > 0 && len(args[0].Text) > 1 && args[0].Text[0] == '-' && strings.Trim(args[0].Text[1:], "neE") == "" {
		escapes = escapes || strings.Contains(args[0].Text, "e")
		if strings.Contains(args[0].Text, "n") {
			end = ""
		}
		args = args[1:]
	}
	if escapes {
		return decodeEscapes(Join(args)) + end
	}
	return Join(args) + end
}

// printf uses its format again while arguments are left. It ignores widths.
func (w *walker) printf(args []Word) {
	if len(args) == 0 {
		return
	}
	format, args := decodeEscapes(args[0].Text), args[1:]
	for left := len(args) + 1; len(args) < left && left > 0 && w.err == nil; {
		left = len(args)
		for rest := format; rest != ""; {
			before, verb, found := strings.Cut(rest, "%")
			w.write(before)
			if verb = strings.TrimLeft(verb, "-+ #.0123456789"); !found || verb == "" {
				break
			}
			if rest = verb[1:]; verb[0] == '%' {
				w.write("%")
			} else if len(args) > 0 {
				w.write(args[0].Text)
				args = args[1:]
			}
		}
		if len(args) == 0 {
			return
		}
	}
}

// printedPath is the path that a command prints, or "" if that is unknown.
func (w *walker) printedPath(c Command) string {
	switch c.Name {
	case "pwd":
		return c.Dir
	case "mktemp":
		name := w.tempName(c)
		w.script.Temporary = append(w.script.Temporary, c.Path(Literal(name)))
		return name
	case "git":
		git, root := c.Subcommand(), w.script.env.Root
		inTree := strings.HasPrefix(git.Dir+string(filepath.Separator), root+string(filepath.Separator))
		if inTree && git.Name == "rev-parse" && Join(git.Args) == "--show-toplevel" {
			return root
		}
	case "which":
		return Join(c.Args)
	case "dirname", "basename", "realpath", "readlink":
		return derivedPath(c)
	}
	return ""
}

func derivedPath(c Command) string {
	o := Read(c.Args, "", 0)
	switch {
	case len(o.Operands) == 0 || !allKnown(o.Operands):
	case c.Name == "dirname":
		return filepath.Dir(filepath.Clean(o.Word(0)))
	case c.Name == "basename":
		return strings.TrimSuffix(filepath.Base(o.Word(0)), o.Word(1))
	case c.Name == "realpath" || o.Has("f", "m", "e"):
		return c.Path(o.Operands[0])
	}
	return ""
}

// tempName is mktemp's template in its folder, which is all that matters of the name.
func (w *walker) tempName(c Command) string {
	o := Read(c.Args, "p= tmpdir? suffix=", Abbreviated)
	folder, name := joined(w.get("TMPDIR")), "tmp.XXXXXXXXXX"
	if len(o.Operands) > 0 {
		if name = o.Word(0); !o.Has("t", "p", "tmpdir") {
			return name
		}
	}
	for _, given := range append(o.Values("p"), o.Values("tmpdir")...) {
		if given.Text != "" {
			folder = given
		}
	}
	return folder.Text + "/" + strings.ReplaceAll(name, Hole, "X")
}
