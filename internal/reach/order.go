package reach

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"pawl/internal/scan"
)

// How closely a unit's path ties it to a change.
const (
	edited = iota
	namesakeBeside
	namesake
	unrelated
)

// maxTopics bounds how many words of a change are looked for in the tests.
const maxTopics = 40

// ordered puts the units that are likeliest to fail first: those that were edited, then those named
// after a changed file, then those that share most words with the change, then the nearest in the
// graph. Units that the graph does not tie to the change come after those that it does.
func (s *selection) ordered(units []string) []string {
	likeness := s.likeness(units)
	kinship, distance := map[string]int{}, map[string]int{}
	for _, unit := range units {
		kinship[unit], distance[unit] = s.kinship(unit), math.MaxInt
		if d, reached := s.reached[unit]; reached {
			distance[unit] = d
		}
	}
	return slices.SortedFunc(slices.Values(units), func(a, b string) int {
		return cmp.Or(
			cmp.Compare(kinship[a], kinship[b]),
			cmp.Compare(distance[a]/byName, distance[b]/byName),
			cmp.Compare(likeness[b], likeness[a]),
			cmp.Compare(distance[a], distance[b]),
			cmp.Compare(a, b),
		)
	})
}

func (s *selection) kinship(unit string) int {
	closest := unrelated
	for _, c := range s.changes {
		switch {
		case isProse(c.path):
		case c.path == unit || path.Dir(c.path) == unit:
			return edited
		case isNamedAfter(unit, c.path) && path.Dir(unit) == path.Dir(c.path):
			closest = namesakeBeside
		case isNamedAfter(unit, c.path):
			closest = min(closest, namesake)
		}
	}
	return closest
}

// isNamedAfter reports whether a test's name is a source file's, as test_tax.py is tax.py's.
func isNamedAfter(test, source string) bool { return subject(test) == subject(source) }

// subject returns what a file is about, going by its name, or by its folder's if that says nothing.
func subject(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".")
	name = strings.TrimSuffix(strings.TrimPrefix(name, "test_"), "_test")
	if scan.OneOf(name, "index __init__ mod lib test") {
		name = path.Base(path.Dir(file))
	}
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
}

// likeness scores each test file by how often it has the words of the change, as a search engine
// would: a word counts for more the fewer files have it, and for most in a file's name.
func (s *selection) likeness(units []string) map[string]float64 {
	sources, scores := map[string]string{}, map[string]float64{}
	for _, unit := range units {
		if s.graph.outlines[unit] != nil {
			sources[unit] = strings.ToLower(s.tree.read(unit))
		}
	}
	for _, topic := range s.topics[:min(len(s.topics), maxTopics)] {
		counts := map[string]float64{}
		for unit, source := range sources {
			if n := strings.Count(source, topic); n > 0 {
				counts[unit] = float64(n)
			}
		}
		rarity := math.Log(1 + float64(len(sources))/float64(1+len(counts)))
		for unit, n := range counts {
			const saturation = 5
			scores[unit] += rarity * n / (n + saturation)
			if strings.Contains(strings.ToLower(path.Base(unit)), topic) {
				scores[unit] += rarity
			}
		}
	}
	return scores
}

// noteTopics records the words of a file's first changed line, and of the lines that open the
// blocks around it, among which are the names of its function and its class.
func (s *selection) noteTopics(before, after string) {
	old, lines := strings.Split(before, "\n"), strings.Split(after, "\n")
	at := 0
	for at < len(lines)-1 && at < len(old) && old[at] == lines[at] {
		at++
	}
	for outer := math.MaxInt; at >= 0 && outer > 0; at-- {
		line := strings.TrimLeft(lines[at], " \t")
		indent := len(lines[at]) - len(line)
		if indent >= outer || line == "" || line[0] == ')' {
			continue
		}
		if outer < math.MaxInt {
			line, _, _ = strings.Cut(line, "(")
		}
		outer = indent
		s.noteWords(line)
	}
}

// noteWords adds each name in a line to the topics, both whole and by the words that make it up.
func (s *selection) noteWords(line string) {
	const keywords = "self this return elif else def class function const export none null not and"
	separates := func(r rune) bool { return !unicode.IsLetter(r) && r != '_' }
	for name := range strings.FieldsFuncSeq(strings.ToLower(line), separates) {
		name = strings.Trim(name, "_")
		for _, topic := range append(strings.Split(name, "_"), name) {
			if len(topic) > 2 && !scan.OneOf(topic, keywords) && !slices.Contains(s.topics, topic) {
				s.topics = append(s.topics, topic)
			}
		}
	}
}
