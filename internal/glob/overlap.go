package glob

import (
	"strings"
)

// Region is the set of paths that some patterns cover, ready to be compared many times.
// It holds the segments of each brace-free form.
type Region [][]segment

// Compile gives the region of a set. isFile, which may be nil, tells the
// literals that name a file and so cover no folder.
func (s Set) Compile(isFile func(literal string) bool) Region {
	var region Region
	for _, form := range s.Forms() {
		region = append(region, segmentsOf(form))
		if isLiteral(form) && (isFile == nil || !isFile(form)) {
			region = append(region, segmentsOf(form+"/**/*"))
		}
	}
	return region
}

func segmentsOf(form string) []segment {
	var segments []segment
	for text := range strings.SplitSeq(form, "/") {
		segments = append(segments, segment{text, isLiteral(text), []letter(text)})
	}
	return segments
}

// Overlap returns a path that both patterns cover, if there is one.
func Overlap(a, b string) (example string, ok bool) {
	return Set{a}.Compile(nil).Overlap(Set{b}.Compile(nil))
}

// Enters reports whether the set covers any path inside a folder.
func (s Set) Enters(folder string) bool {
	_, overlaps := s.Compile(nil).Overlap(Set{folder + "/**"}.Compile(nil))
	return overlaps
}

// Overlap returns a path that lies in both regions, if there is one.
func (r Region) Overlap(other Region) (example string, ok bool) {
	for _, a := range r {
		for _, b := range other {
			if align(a, b, nil) {
				var names []string
				align(a, b, func(x, y *segment) { names = append(names, commonName(x, y)) })
				return strings.Join(names, "/"), true
			}
		}
	}
	return "", false
}

// commonName spells a name that two segments both match. Either may be nil, for "any".
func commonName(a, b *segment) string {
	lettersOf := func(s *segment) []letter {
		if s == nil {
			return []letter{'*'}
		}
		return s.letters
	}
	var name []letter
	align(lettersOf(a), lettersOf(b), func(x, y *letter) {
		switch {
		case x != nil && *x != '?':
			name = append(name, *x)
		case y != nil && *y != '?':
			name = append(name, *y)
		default:
			name = append(name, 'x')
		}
	})
	if len(name) == 0 || name[0] == '.' && lettersOf(a)[0] == '*' && lettersOf(b)[0] == '*' {
		return "x" + string(name)
	}
	return string(name)
}

// A form is a sequence of segments as a segment is a sequence of letters: at
// both levels an element matches one item, or is a gap that matches any run.
type element[T any] interface {
	*T
	isGap() bool
	meets(*T) bool
}

// letter is one character of a segment, which may be a wildcard.
type letter rune

func (l *letter) isGap() bool              { return *l == '*' }
func (l *letter) meets(other *letter) bool { return *l == *other || *l == '?' || *other == '?' }

// segment is the part of a form between two slashes.
type segment struct {
	text    string
	literal bool
	letters []letter
}

func (s *segment) isGap() bool { return s.text == "**" }

func (s *segment) meets(other *segment) bool {
	if s.literal && other.literal {
		return s.text == other.text
	}
	return align(s.letters, other.letters, nil)
}

// align reports whether some sequence matches both a and b. Where that is
// known, pass emit to get the pair of elements behind each item of one such
// sequence, with nil for a gap.
func align[T any, E element[T]](a, b []T, emit func(x, y *T)) bool {
	if emit == nil {
		emit = func(_, _ *T) {}
	}
	for len(a) > 0 && len(b) > 0 && !E(&a[0]).isGap() && !E(&b[0]).isGap() {
		if !E(&a[0]).meets(&b[0]) {
			return false
		}
		emit(&a[0], &b[0])
		a, b = a[1:], b[1:]
	}
	i, j := len(a), len(b)
	for ; i > 0 && j > 0 && !E(&a[i-1]).isGap() && !E(&b[j-1]).isGap(); i, j = i-1, j-1 {
		if !E(&a[i-1]).meets(&b[j-1]) {
			return false
		}
	}
	if !alignMiddles[T, E](a[:i], b[:j], emit) {
		return false
	}
	for ; i < len(a); i, j = i+1, j+1 {
		emit(&a[i], &b[j])
	}
	return true
}

// alignMiddles takes what is left once the common ends are gone: at each end,
// one of the two has a gap.
func alignMiddles[T any, E element[T]](a, b []T, emit func(x, y *T)) bool {
	switch gapInA, gapInB := nextGap[T, E](a) < len(a), nextGap[T, E](b) < len(b); {
	case gapInA && gapInB:
		// Each side's gaps can swallow all that the other side demands.
		demand := func(part []T) {
			for i := range part {
				if !E(&part[i]).isGap() {
					emit(&part[i], nil)
				}
			}
		}
		if E(&a[0]).isGap() {
			a, b = b, a
		}
		gap := nextGap[T, E](a)
		last := len(b)
		for !E(&b[last-1]).isGap() {
			last--
		}
		demand(a[:gap])
		demand(b[:last])
		demand(a[gap:])
		demand(b[last:])
		return true
	case gapInA:
		return place[T, E](a, b, emit)
	case gapInB:
		return place[T, E](b, a, emit)
	}
	return len(a) == 0 && len(b) == 0
}

// place fits each run between the gaps of loose at its first possible place in
// fixed, which has no gap.
func place[T any, E element[T]](loose, fixed []T, emit func(x, y *T)) bool {
	for len(loose) > 0 {
		run := loose[:nextGap[T, E](loose)]
		loose = loose[min(len(run)+1, len(loose)):]
		for !startsWith[T, E](fixed, run) {
			if len(fixed) == 0 {
				return false
			}
			emit(&fixed[0], nil)
			fixed = fixed[1:]
		}
		for i := range run {
			emit(&fixed[i], &run[i])
		}
		fixed = fixed[len(run):]
	}
	for i := range fixed {
		emit(&fixed[i], nil)
	}
	return true
}

func startsWith[T any, E element[T]](fixed, run []T) bool {
	for i := range run {
		if i >= len(fixed) || !E(&fixed[i]).meets(&run[i]) {
			return false
		}
	}
	return true
}

// nextGap returns the index of the first gap, or the length if there is none.
func nextGap[T any, E element[T]](s []T) int {
	for i := range s {
		if E(&s[i]).isGap() {
			return i
		}
	}
	return len(s)
}
