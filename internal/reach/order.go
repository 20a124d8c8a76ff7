package reach

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
)

// ordered puts the likeliest units first: those that were edited, then those named after a changed
// file, then the nearest in the graph.
func (s *selection) ordered(units []string, distances map[string]int) []string {
	rank := map[string][2]int{}
	for _, unit := range units {
		distance, reached := distances[unit]
		if !reached {
			distance = math.MaxInt
		}
		rank[unit] = [2]int{s.kinship(unit), distance}
	}
	return slices.SortedFunc(slices.Values(units), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank[a][0], rank[b][0]), cmp.Compare(rank[a][1], rank[b][1]), cmp.Compare(a, b))
	})
}

// How closely a unit's path ties it to a change.
const (
	edited = iota
	namesakeBeside
	namesake
	unrelated
)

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
	if among(name, "index __init__ mod lib test") {
		name = path.Base(path.Dir(file))
	}
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
}
