package shell

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"pawl/internal/patch"
)

func (l *writeList) git() {
	l.Command = l.Subcommand()
	switch l.Name {
	case "mv":
		if o := l.read("n|dry-run"); !o.Has("dry-run") {
			l.transfer(transfer{operands: o.Operands, recursive: true, moves: true})
		}
	case "rm":
		// With --cached the files stay, but the next commit removes them.
		if o := l.read("n|dry-run"); !o.Has("dry-run") {
			l.addPathspecs(Write{Removes: true, Recursive: o.Has("r")}, o.Operands)
		}
	case "worktree":
		if o := l.read(""); o.Begins("remove") && len(o.Operands) > 1 {
			l.add(Write{Removes: true, Recursive: true}, o.Operands[1])
		} else if o.Begins("move") {
			l.transfer(transfer{operands: o.After(1), recursive: true, moves: true})
		}
	case "checkout", "restore":
		l.addPathspecs(Write{Recursive: true}, l.RestoredPaths())
	case "apply", "am":
		l.gitApply()
	case "diff", "log", "show":
		l.addOutputs(Read(l.Args, "output=", 0))
	}
}

// RestoredPaths lists the pathspecs whose files git's checkout or restore, as
// Subcommand gives it, would overwrite. A lone operand of checkout is a path if
// it looks like one or such a file exists, and otherwise a branch.
func (c Command) RestoredPaths() []Word {
	o := Read(c.Args, "b|B|orphan|branch= s|source= S|staged W|worktree "+
		"pathspec-from-file= conflict=", Abbreviated)
	switch {
	case c.Name == "restore" && o.Has("staged") && !o.Has("worktree"), o.Has("branch"):
		return nil
	case o.Has("pathspec-from-file"):
		return []Word{unknown()}
	case c.Name == "restore":
		return o.Operands
	case o.Dashes >= 0:
		return o.After(o.Dashes)
	case len(o.Operands) > 0 && c.namesFiles(o.Operands[0]):
		return o.Operands
	}
	return o.After(1)
}

func (c Command) namesFiles(word Word) bool {
	text := word.Text
	if word.search != nil || strings.ContainsAny(text, wildcards) || strings.HasSuffix(text, "/") ||
		strings.IndexAny(text, "./:") == 0 {
		return true // no branch can be named so
	}
	_, err := os.Lstat(c.Path(word))
	return err == nil
}

// addPathspecs matches quoted wildcards as git does, at any depth.
func (l *writeList) addPathspecs(kind Write, pathspecs []Word) {
	for _, spec := range pathspecs {
		switch {
		case strings.HasPrefix(spec.Text, ":"):
		case spec.Known && spec.Pattern == "" && strings.Contains(spec.Text, "*"):
			pattern := "./" + strings.TrimPrefix(spec.Text, "./")
			l.add(kind, l.searchLike(nil, "-type", "f", "-path", pattern).results(-1))
		default:
			l.add(kind, spec)
		}
	}
}

func (l *writeList) gitApply() {
	o := l.read("p= C= directory= exclude= include= whitespace= " +
		"check stat numstat summary cached apply")
	if o.Has("check", "stat", "numstat", "summary", "cached") && !o.Has("apply") {
		return
	}
	strip, err := strconv.Atoi(Join(o.Values("p")))
	if err != nil {
		strip = 1
	}
	for _, name := range patch.Stripped(l.Input(o.Operands), strip) {
		l.add(Write{}, Literal(filepath.Join(Join(o.Values("directory")), name)))
	}
}

func (l *writeList) patch() {
	if l.Name != "patch" {
		l.addPatched(patch.Paths(Join(l.Args) + "\n" + l.Input(nil)))
		return
	}
	o := l.read("p|strip= i|input= o|output= d|directory= r|reject-file= F|fuzz= " +
		"B|prefix= z|suffix= dry-run")
	text := l.Input(append(o.Values("input"), o.After(1)...))
	if dir, ok := o.Value("directory"); ok {
		l.Dir = l.Path(dir)
	}
	strip, err := strconv.Atoi(Join(o.Values("strip")))
	switch {
	case o.Has("dry-run"):
	case o.Has("output"):
		l.addOutputs(o)
	case len(o.Operands) > 0:
		l.add(Write{}, o.Operands[0])
	case err != nil: // without -p, patch keeps only base names
		l.addPatched(patch.Stripped(text, len(text)))
	default:
		l.addPatched(patch.Stripped(text, strip))
	}
}

func (l *writeList) addPatched(names []string) {
	for _, name := range names {
		l.add(Write{}, Literal(name))
	}
}
