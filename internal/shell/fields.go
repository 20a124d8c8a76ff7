package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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
	*f = fieldList{done: f.done, whole: f.whole}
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

func escape(text, special string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsRune(special, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func unescape(text, special string) string {
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// decodeEscapes reads \n and the like, as $'...' and printf do.
func decodeEscapes(text string) string {
	var plain strings.Builder
	for {
		before, rest, escaped := strings.Cut(text, `\`)
		plain.WriteString(before)
		if !escaped || rest == "" {
			return plain.String()
		}
		r, _, tail, err := strconv.UnquoteChar(text[len(before):], rest[0])
		switch {
		case err == nil:
		case rest[0] == '0':
			r, tail = 0, rest[1:]
		default:
			r, tail = '\\', rest
		}
		plain.WriteRune(r)
		text = tail
	}
}

// expandBraces gives the parts of each word that {a,b} and {1..3} make of one.
// A brace that would take it past maxFields words is unknown.
func (w *walker) expandBraces(word *syntax.Word) [][]syntax.WordPart {
	braces, commas := 0, 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
			commas += strings.Count(lit.Value, ",")
		}
	}
	if braces > maxNesting || braces > 0 && commas > maxFields {
		return [][]syntax.WordPart{append(holeParts(), word.Parts...)}
	}
	split := *word // SplitBraces rewrites its word, which a loop may meet again
	if braces == 0 || !syntax.SplitBraces(&split) {
		return [][]syntax.WordPart{word.Parts}
	}
	return w.product(split.Parts)
}

func holeParts() []syntax.WordPart { return []syntax.WordPart{&syntax.SglQuoted{Value: Hole}} }

func (w *walker) product(parts []syntax.WordPart) [][]syntax.WordPart {
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		choices := [][]syntax.WordPart{{part}}
		switch part := part.(type) {
		case *syntax.BraceExp:
			choices = w.choices(part)
		case *syntax.Lit:
			if part.Value == "" {
				continue
			}
			w.spend(len(words) * len(part.Value))
		}
		if len(choices) == 0 || len(words)*len(choices) > maxFields {
			choices = [][]syntax.WordPart{holeParts()}
		}
		var longer [][]syntax.WordPart
		for _, word := range words {
			for _, choice := range choices {
				longer = append(longer, slices.Concat(word, choice))
			}
		}
		w.spend(len(longer) * len(longer[0]))
		if w.err != nil {
			return nil
		}
		words = longer
	}
	return words
}

func (w *walker) choices(brace *syntax.BraceExp) [][]syntax.WordPart {
	var choices [][]syntax.WordPart
	if brace.Sequence {
		for _, text := range sequence(brace.Elems) {
			choices = append(choices, []syntax.WordPart{&syntax.Lit{Value: text}})
		}
		return choices
	}
	for _, element := range brace.Elems {
		choices = append(choices, w.product(element.Parts)...)
	}
	return choices
}

// sequence lists {first..last}, or nothing if it is long or has a step.
func sequence(bounds []*syntax.Word) []string {
	first, last := bounds[0].Lit(), bounds[1].Lit()
	from, err := strconv.ParseInt(first, 10, 32)
	to, _ := strconv.ParseInt(last, 10, 32)
	format := "%d"
	switch {
	case len(bounds) > 2 || first == "" || last == "":
		return nil
	case err != nil:
		from, to, format = int64(first[0]), int64(last[0]), "%c"
	case len(first) > 1 && first[0] == '0':
		format = "%0" + strconv.Itoa(max(len(first), len(last))) + "d"
	}
	if max(from, to)-min(from, to) >= maxFields {
		return nil
	}
	var texts []string
	for n := min(from, to); n <= max(from, to); n++ {
		texts = append(texts, fmt.Sprintf(format, n))
	}
	if from > to {
		slices.Reverse(texts)
	}
	return texts
}
