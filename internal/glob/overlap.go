package glob

import (
	"path"
	"slices"
	"strings"
)

// Region is the set of paths that some patterns cover, ready to be compared many times.
type Region []shape

// shape is one brace-free form. Every path it covers starts with head and ends with tail.
type shape struct {
	segments   []segment
	head, tail string
}

// Compile gives the region of a set. isFile, which may be nil, tells the
// literals that name a file and so cover no folder.
func (s Set) Compile(isFile func(literal string) bool) Region {
	var region Region
	for _, form := range s.Forms() {
		region = append(region, newShape(form))
		if isLiteral(form) && (isFile == nil || !isFile(form)) {
			region = append(region, newShape(form+"/**/*"))
		}
	}
	return region
}

func newShape(form string) shape {
	s := shape{head: form, tail: form}
	if !isLiteral(form) {
		s.head = form[:strings.IndexAny(form, "*?")]
		s.tail = strings.TrimPrefix(form[strings.LastIndexAny(form, "*?")+1:], "/")
	}
	for text := range strings.SplitSeq(form, "/") {
		s.segments = append(s.segments, segment{text: text, literal: isLiteral(text), letters: []letter(text)})
	}
	return s
}

// Overlap returns a path that both patterns cover, if there is one.
func Overlap(a, b string) (example string, ok bool) {
	return Set{a}.Compile(nil).Overlap(Set{b}.Compile(nil))
}

// Enters reports whether the set covers any path inside a folder.
func (s Set) Enters(folder string) bool {
	name := strings.TrimLeft(folder, "./")
	return slices.ContainsFunc(s, func(pattern string) bool {
		// Most patterns name another folder before their first wildcard, and need no compiling.
		plain := strings.TrimSpace(pattern[:strings.IndexAny(pattern+"*", `*?{\`)])
		if plain = strings.Trim(path.Clean(plain), "./"); !strings.HasPrefix(plain, name) && !strings.HasPrefix(name, plain) {
			return false
		}
		_, overlaps := Overlap(pattern, folder+"/**")
		return overlaps
	})
}

// Overlap returns a path that lies in both regions, if there is one.
func (r Region) Overlap(other Region) (example string, ok bool) {
	for i := range r {
		for j := range other {
			a, b := &r[i], &other[j]
			if !a.endsAgree(b) || !align(a.segments, b.segments, nil) {
				continue
			}
			var names []string
			align(a.segments, b.segments, func(x, y *segment) { names = append(names, commonName(x, y)) })
			return strings.Join(names, "/"), true
		}
	}
	return "", false
}

// endsAgree is a cheap test that nearly every disjoint pair fails.
func (s *shape) endsAgree(other *shape) bool {
	head, tail := min(len(s.head), len(other.head)), min(len(s.tail), len(other.tail))
	return s.head[:head] == other.head[:head] && s.tail[len(s.tail)-tail:] == other.tail[len(other.tail)-tail:]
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

// Covers reports whether the set holds all that pattern does. It tries the
// pattern's most general paths, with each wildcard spelled short and long in
// letters that no pattern names. A literal may be held as a file or as a folder.
func (s Set) Covers(pattern string) bool {
	const stranger = "\x01"
	holds := func(form string) bool {
		for _, depth := range [...]int{0, 1, 16} {
			for _, length := range [...]int{1, 64} {
				path := strings.ReplaceAll(form, "**/", strings.Repeat("*/", depth))
				path = strings.ReplaceAll(path, "*", strings.Repeat(stranger, length))
				if !s.Match(strings.ReplaceAll(path, "?", stranger)) {
					return false
				}
			}
		}
		return true
	}
	forms, _ := expand(pattern)
	for _, form := range forms {
		if !holds(form) && (!isLiteral(form) || !holds(form+"/**/*")) {
			return false
		}
	}
	return len(forms) > 0
}

// Forms returns the brace-free patterns that the set stands for, each in one spelling.
func (s Set) Forms() []string {
	var all []string
	for _, pattern := range s {
		forms, _ := expand(pattern)
		all = append(all, forms...)
	}
	return all
}
