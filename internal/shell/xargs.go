package shell

import (
	"slices"
	"strings"
)

// xargs follows the command that xargs or parallel runs on its list.
func (w *walker) xargs(c Command) {
	o := Read(c.Args, "0|null a|arg-file= d|delimiter= E= e|eof? I|J= i|replace? L= l|max-lines? n|max-args= "+
		"P|j|jobs|max-procs= s|max-chars=", Leading)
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
		if w.spend(64 + strings.Count(word.Text, mark)*len(item.Text)); w.err != nil {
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
