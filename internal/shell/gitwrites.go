package shell

import (
	"os"
	"strings"
)

func (l *writeList) git() {
	l.Command = l.Subcommand()
	switch l.Name {
	case "mv":
		if o := l.read("n|dry-run"); !o.Has("dry-run") {
			l.transfer(transfer{operands: o.Operands, recursive: true, moves: true})
		}
	case "rm":
		if o := l.read("n|dry-run"); !o.Has("dry-run") { // with --cached, the next commit removes them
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
	o := Read(c.Args, "b|B|orphan|branch= s|source= S|staged W|worktree pathspec-from-file= conflict=", Abbreviated)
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
		strings.HasPrefix(text, ".") || strings.HasPrefix(text, "/") || strings.HasPrefix(text, ":") {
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
			l.add(kind, l.searchLike(nil, "-type", "f", "-path", "./"+strings.TrimPrefix(spec.Text, "./")).results(-1))
		default:
			l.add(kind, spec)
		}
	}
}
