package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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
		if w.spend(len(longer) * len(longer[0])); w.err != nil {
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
