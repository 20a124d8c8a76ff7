package shell

import (
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fields expands words as a command's arguments.
func (w *walker) fields(words []*syntax.Word) []Word {
	var f fieldList
	for _, word := range words {
		if word == nil || w.err != nil {
			continue
		}
		for _, parts := range w.expandBraces(word) {
			w.parts(&f, parts)
			f.end()
			w.spend(64)
		}
	}
	w.spend(8 * len(f.done))
	if len(f.done) > maxWords {
		w.fail(ErrTooMany)
	}
	return f.done
}

// value expands a word to one string, as an assignment does.
func (w *walker) value(word *syntax.Word) Word {
	f := fieldList{whole: true, open: true}
	if word != nil {
		w.parts(&f, word.Parts)
	}
	f.end()
	return joined(f.done)
}

func (w *walker) parts(f *fieldList, parts []syntax.WordPart) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 {
				text = w.tilde(f, text)
			}
			w.noteHoles(f, text)
			f.escaped(text)
		case *syntax.SglQuoted:
			w.noteHoles(f, part.Value)
			if part.Dollar {
				f.quoted(decodeEscapes(part.Value))
			} else {
				f.quoted(part.Value)
			}
		case *syntax.DblQuoted:
			f.open = f.open || len(part.Parts) == 0
			w.quotedParts(f, part.Parts, "$`\"\\")
		default:
			w.insert(f, w.expansion(part), f.whole)
		}
	}
}

// quotedParts adds parts in which a backslash escapes only the special characters.
func (w *walker) quotedParts(f *fieldList, parts []syntax.WordPart, special string) {
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			w.noteHoles(f, lit.Value)
			f.quoted(unescape(lit.Value, special))
		} else {
			w.insert(f, w.expansion(part), true)
		}
	}
}

// noteHoles ties a Hole in text that find or xargs handed to a shell back to its search.
func (w *walker) noteHoles(f *fieldList, text string) {
	if w.search != nil && strings.Contains(text, Hole) {
		f.carried.search, f.carried.Many = w.search, true
	}
}

// insert adds an expansion's values, each as a word of its own.
func (w *walker) insert(f *fieldList, values []Word, quoted bool) {
	for i, value := range values {
		w.spend(len(value.Text) + 8)
		if w.err != nil {
			return
		}
		if i > 0 {
			f.end()
		}
		if !value.Known || value.Many || value.content != nil {
			f.carried = value
		}
		switch {
		case value.Pattern != "":
			f.bare(value.Text)
		case quoted || w.isSpacedFolder(value.Text):
			f.quoted(value.Text)
		default:
			f.split(value.Text)
		}
		if len(f.done) > maxWords {
			w.fail(ErrTooMany)
		}
	}
}

// isSpacedFolder reports whether text is a path like $PWD's with a space in it,
// whose first half names nothing. Split, it would be harmless by luck, so it is
// judged as it was meant.
func (w *walker) isSpacedFolder(text string) bool {
	half, _, spaced := strings.Cut(w.script.env.Dir, " ")
	if !spaced || !strings.HasPrefix(text, half+" ") {
		return false
	}
	_, err := os.Lstat(half)
	return err != nil
}

// tilde adds the folder that a leading ~ stands for, and returns the rest.
func (w *walker) tilde(f *fieldList, text string) string {
	if name, value, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		f.quoted(name + "=")
		text = "~" + value
	}
	if !strings.HasPrefix(text, "~") {
		return text
	}
	prefix, _, _ := strings.Cut(text, "/")
	folder := unknown()
	switch home := w.script.env.Home; prefix {
	case "~":
		folder = joined(w.get("HOME"))
	case "~+":
		folder = orUnknown(w.dir)
	case "~" + filepath.Base(home):
		folder = orUnknown(home)
	}
	f.quoted(folder.Text)
	return text[len(prefix):]
}

func (w *walker) expansion(part syntax.WordPart) (values []Word) {
	values = []Word{unknown()}
	switch part := part.(type) {
	case *syntax.ParamExp:
		w.nested(func() { values = w.parameter(part) })
	case *syntax.CmdSubst:
		values = w.captured(func() { w.stmts(part.Stmts) }).substituted()
	case *syntax.ProcSubst:
		file := Literal("/dev/fd/63")
		file.content = w.captured(func() { w.stmts(part.Stmts) })
		values = []Word{file}
	case *syntax.ArithmExp:
		w.substitutionsIn(part)
	}
	return values
}

func (w *walker) heredoc(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	text := r.Hdoc.Lit()
	if delimiter := r.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
		f := fieldList{whole: true, open: true}
		w.quotedParts(&f, r.Hdoc.Parts, "$`\\")
		f.end()
		text = Join(f.done)
	}
	if r.Op != syntax.DashHdoc {
		return text
	}
	var trimmed strings.Builder
	for line := range strings.Lines(text) {
		trimmed.WriteString(strings.TrimLeft(line, "\t"))
	}
	return trimmed.String()
}

// splitWords splits a word at its spaces, as a program does that is given a command in one
// argument.
func (w *walker) splitWords(word Word) []Word {
	var f fieldList
	w.insert(&f, []Word{word}, false)
	f.end()
	return f.done
}
