package shell

import "strings"

const wildcards = "*?["

// fieldList gathers the words that one word of source expands to.
type fieldList struct {
	done          []Word
	text, pattern []byte
	// open means that a word has begun, even an empty one.
	open, wild bool
	// whole turns off splitting and wildcards, as in an assignment.
	whole bool
	// carried holds the marks of the values in the open word.
	carried Word
}

func (f *fieldList) quoted(text string) {
	f.open = true
	f.text = append(f.text, text...)
	if !f.whole {
		f.pattern = append(f.pattern, escape(text, wildcards+`\`)...)
	}
}

func (f *fieldList) bare(text string) {
	f.open = f.open || text != ""
	f.wild = f.wild || !f.whole && strings.ContainsAny(text, wildcards)
	f.text = append(f.text, text...)
	f.pattern = append(f.pattern, escape(text, `\`)...)
}

// split adds an unquoted value, in which space ends a word.
func (f *fieldList) split(text string) {
	for len(f.done) <= maxWords {
		i := strings.IndexAny(text, " \t\n")
		if i < 0 {
			f.bare(text)
			return
		}
		f.bare(text[:i])
		f.end()
		text = text[i+1:]
	}
}

func (f *fieldList) end() {
	if f.open {
		word := Literal(string(f.text))
		word.Many, word.search, word.content = f.carried.Many, f.carried.search, f.carried.content
		if f.wild {
			word.Pattern = string(f.pattern)
		}
		f.done = append(f.done, word)
	}
	*f = fieldList{done: f.done, whole: f.whole, text: f.text[:0], pattern: f.pattern[:0]}
}

// escaped adds unquoted source text, in which a backslash quotes the next character.
func (f *fieldList) escaped(text string) {
	for {
		before, rest, escaped := strings.Cut(text, `\`)
		f.bare(before)
		if !escaped || rest == "" {
			return
		}
		f.quoted(rest[:1])
		text = rest[1:]
	}
}
