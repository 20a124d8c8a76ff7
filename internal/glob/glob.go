// Package glob matches slash-separated relative paths against the patterns of
// plans, manifests and settings, and finds the paths two patterns share.
//
// "*" and "?" stay within a segment, "**" spans whole segments, and "{a,b}"
// gives alternatives. Brackets are literal and a backslash is a separator. A
// pattern with no wildcard also covers the folder of that name.
package glob

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// These limit one pattern. [Validate] refuses a pattern past them, and it matches nothing.
const (
	MaxLength       = 1024
	MaxAlternatives = 256
)

// Set is a list of patterns.
type Set []string

// Match reports whether any pattern of the set covers path.
func (s Set) Match(path string) bool {
	return slices.ContainsFunc(s, func(pattern string) bool { return Match(pattern, path) })
}

// Lower returns the set in lower case, for a file system that ignores case.
func (s Set) Lower() Set {
	lower := make(Set, len(s))
	for i, pattern := range s {
		lower[i] = strings.ToLower(pattern)
	}
	return lower
}

// Match reports whether pattern covers path, which must be clean.
func Match(pattern, path string) bool {
	forms, _ := expand(pattern)
	return slices.ContainsFunc(forms, func(form string) bool {
		if isLiteral(form) {
			return path == form || strings.HasPrefix(path, form+"/")
		}
		for _, special := range [...]string{"[", "]", "{", "}"} {
			form = strings.ReplaceAll(form, special, `\`+special)
		}
		return doublestar.MatchUnvalidated(form, path)
	})
}

// Validate says why pattern cannot name paths inside a work tree, if it cannot.
func Validate(pattern string) error {
	forms, err := expand(pattern)
	switch {
	case err != nil:
		return err
	case len(forms) == 0:
		return errors.New("it is empty")
	case strings.HasPrefix(pattern, "!"):
		return errors.New(`patterns cannot be negated with "!"`)
	}
	for _, form := range forms {
		if slices.Contains(strings.Split(form, "/"), "..") {
			return errors.New(`".." is not allowed`)
		}
	}
	return nil
}

// isLiteral reports whether a form has no wildcard.
func isLiteral(form string) bool { return !strings.ContainsAny(form, "*?") }

// expand gives a pattern's forms: its alternatives, without braces and in one spelling.
func expand(pattern string) ([]string, error) {
	if len(pattern) > MaxLength {
		return nil, fmt.Errorf("it is longer than %d bytes", MaxLength)
	}
	var forms []string
	pending := []string{strings.ReplaceAll(strings.TrimSpace(pattern), `\`, "/")}
	for seen := 1; len(pending) > 0; pending = pending[1:] {
		before, choices, after := firstBraces(pending[0])
		if choices == nil {
			if pending[0] != "" {
				forms = append(forms, normalize(pending[0]))
			}
			continue
		}
		if seen += len(choices) - 1; seen > MaxAlternatives {
			return nil, fmt.Errorf("its braces give more than %d alternatives", MaxAlternatives)
		}
		for _, choice := range choices {
			pending = append(pending, before+strings.TrimSpace(choice)+after)
		}
	}
	return forms, nil
}

// firstBraces splits s at its first "{a,b}". Braces that are unbalanced or hold no comma
// are literal.
func firstBraces(s string) (before string, choices []string, after string) {
	for open := range len(s) {
		if s[open] != '{' {
			continue
		}
		choices = nil
		depth, start := 1, open+1
		for i := start; i < len(s) && depth > 0; i++ {
			switch {
			case s[i] == '{':
				depth++
			case s[i] == ',' && depth == 1:
				choices, start = append(choices, s[start:i]), i+1
			case s[i] == '}' && depth == 1 && choices != nil:
				return s[:open], append(choices, s[start:i]), s[i+1:]
			case s[i] == '}':
				depth--
			}
		}
	}
	return "", nil, ""
}

// normalize drops empty and "." segments and repeated stars. A folder's
// contents, however they were written, end in "**/*".
func normalize(form string) string {
	var segments []string
	add := func(segment string) {
		if segment != "**" || len(segments) == 0 || segments[len(segments)-1] != "**" {
			segments = append(segments, segment)
		}
	}
	for segment := range strings.SplitSeq(form, "/") {
		for segment != "**" && strings.Contains(segment, "**") {
			segment = strings.Replace(segment, "**", "*", 1)
		}
		if segment != "" && segment != "." {
			add(segment)
		}
	}
	if len(segments) == 0 || strings.HasSuffix(form, "/") && !isLiteral(form) {
		add("**")
	}
	if segments[len(segments)-1] == "**" {
		add("*")
	}
	return strings.Join(segments, "/")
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

// Covers reports whether the set holds all that pattern does. It tries the
// pattern's most general paths, with each wildcard spelled short and long in
// letters that no pattern names. A literal may be held as a file or as a folder.
func (s Set) Covers(pattern string) bool {
	const unnamed = "\x01"
	holds := func(form string) bool {
		for _, depth := range [...]int{0, 1, 16} {
			for _, length := range [...]int{1, 64} {
				path := strings.ReplaceAll(form, "**/", strings.Repeat("*/", depth))
				path = strings.ReplaceAll(path, "*", strings.Repeat(unnamed, length))
				if !s.Match(strings.ReplaceAll(path, "?", unnamed)) {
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
