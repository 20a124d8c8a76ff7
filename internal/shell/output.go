package shell

import (
	"path/filepath"
	"strings"

	"pawl/internal/fspath"
)

// print adds what a command would print to the stream being read.
func (w *walker) print(c Command) {
	switch c.Name {
	case "true", "false", ":", "test", "[", "mkdir", "exit":
	case "echo":
		w.write(echoed(c.Args))
	case "printf":
		w.printf(Read(c.Args, "", Leading).Operands)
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
	case "ls":
		w.list(c)
	default:
		if names, ok := c.listedNames(); ok {
			w.stdout.names = append(w.stdout.names, names)
		} else if OneOf(c.Name, "grep egrep fgrep sort uniq head tail tac tr cut awk sed") {
			w.passNames(c)
		} else {
			w.write(orUnknown(w.printedLine(c)).Text + "\n")
		}
	}
}

func echoed(args []Word) string {
	escapes, end := false, "\n"
	for len(args) > 0 && OneOf(args[0].Text, "-n -e -E -ne -en") {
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

// printedLine is the path or name that a command prints, or "" if that is unknown.
func (w *walker) printedLine(c Command) string {
	switch c.Name {
	case "pwd":
		return c.Dir
	case "mktemp":
		name := w.tempName(c)
		w.script.Temporary = append(w.script.Temporary, c.Path(Literal(name)))
		return name
	case "git":
		git, root := c.Subcommand(), w.script.env.Root
		asked := git.Name + " " + Join(git.Args)
		if asked == "rev-parse --show-toplevel" && fspath.Holds(root, git.Dir) {
			return root
		}
		if asked == "branch --show-current" ||
			asked == "rev-parse --abbrev-ref HEAD" || asked == "symbolic-ref --short HEAD" {
			return CurrentBranch
		}
	case "go", "npm", "yarn", "pip", "pip3", "uv", "brew":
		// Wherever a tool's cache lies, it is as good as one in the usual place.
		const questions = "env_GOCACHE env_GOMODCACHE config_get_cache cache_dir --cache"
		asked := strings.Join(texts(c.Args), "_")
		if home := w.script.env.Home; home != "" && OneOf(asked, questions) {
			return filepath.Join(home, ".cache", c.Name)
		}
	case "which", "command":
		return Join(Read(c.Args, "", Leading).Operands)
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
