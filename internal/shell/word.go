package shell

import (
	"slices"
	"strings"
)

// Hole stands in a text for each part that cannot be known without running the
// line. It is a private-use character, so it survives being parsed again.
const Hole = "\uE000"

// CurrentBranch is the text of what git prints when asked for the branch that it is on.
const CurrentBranch = Hole + "HEAD"

// Word is one argument, after expansion and without its quotes.
type Word struct {
	Text string
	// Known means that Text holds no Hole.
	Known bool
	// Many marks a word that stands for any number of names in turn, as in xargs, find or a loop
	// over a wildcard.
	Many bool
	// Pattern is set when the shell would match the word against file names.
	Pattern string

	// search yields the names that the Hole stands for.
	search *Search
	// content is what reading the word as a file gives, for <(...).
	content *stream
}

// Literal is a word with no wildcards.
func Literal(text string) Word {
	return Word{Text: text, Known: !strings.Contains(text, Hole)}
}

func unknown() Word { return Word{Text: Hole} }

func unknownNames() Word { return Word{Text: Hole, Many: true} }

// String shows each unknown part as an ellipsis.
func (w Word) String() string { return strings.ReplaceAll(w.Text, Hole, "…") }

// Search is the find command whose results the word names, or lies below.
func (w Word) Search() *Search {
	if w.Text == Hole || strings.HasPrefix(w.Text, Hole+"/") && !strings.Contains(w.Text, "..") {
		return w.search
	}
	return nil
}

// from is the word without its first n bytes.
func (w Word) from(n int) Word {
	rest := Literal(w.Text[n:])
	rest.search, rest.content = w.search, w.content
	return rest
}

// Join is the words' texts with spaces between.
func Join(words []Word) string { return strings.Join(texts(words), " ") }

func texts(words []Word) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = word.Text
	}
	return all
}

func literals(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = Literal(text)
	}
	return words
}

// joined is the words as one, as eval and ssh read them.
func joined(words []Word) Word {
	if len(words) == 1 {
		return words[0]
	}
	return Literal(Join(words))
}

// after is the words past the first n, if any.
func after(words []Word, n int) []Word { return words[min(n, len(words)):] }

// OneOf reports whether name is among the space-separated names.
func OneOf(name, names string) bool {
	for candidate := range strings.FieldsSeq(names) {
		if candidate == name {
			return true
		}
	}
	return false
}

// Index returns the position of the first word that is among the space-separated names, or -1.
func Index(words []Word, names string) int {
	return slices.IndexFunc(words, func(word Word) bool { return OneOf(word.Text, names) })
}

func allKnown(words []Word) bool {
	for _, word := range words {
		if !word.Known {
			return false
		}
	}
	return true
}

// HasArg reports whether any of the command's arguments is among the space-separated names.
func (c Command) HasArg(names string) bool { return Index(c.Args, names) >= 0 }
