package reach

// This file answers questions about Go's declarations from their tokens alone.

import (
	"slices"
	"strings"

	"pawl/internal/scan"
)

// goStatements splits a file into its package clause and its declarations. Each line of a group of
// imports or variables becomes a declaration of its own.
func goStatements(ts tokens) (statements []tokens) {
	start := 0
	for i := 1; i <= len(ts); i++ {
		if i == len(ts) || beginsGoStatement(ts, i, 0) {
			statements, start = append(statements, splitGoGroup(ts[start:i])...), i
		}
	}
	return statements
}

// beginsGoStatement reports whether a semicolon, written or implied, stands before the token at i,
// inside the given number of brackets.
func beginsGoStatement(ts tokens, i, depth int) bool {
	last := ts[i-1]
	ended := ts.is(i-1, ";") || ts[i].first && (last.kind != mark || scan.OneOf(last.text, ") ] }"))
	return ended && ts[i].depth == depth && (ts[i].kind != mark || ts.is(i, "."))
}

func splitGoGroup(ts tokens) (statements []tokens) {
	if !ts.is(0, "import", "(") && !ts.is(0, "var", "(") {
		return []tokens{ts}
	}
	start, end := 2, ts.closing(1)
	for i := start + 1; i <= end; i++ {
		if i == end || beginsGoStatement(ts, i, 1) {
			statements, start = append(statements, slices.Concat(ts[:1], ts[start:i])), i
		}
	}
	return statements
}

// goNames returns the names that a declaration defines. A method's is that of its type.
func goNames(ts tokens) (names []string) {
	if ts.is(0, "func", "(") {
		receiver := ""
		for _, t := range ts[2:ts.closing(1)] {
			if t.kind == word && t.depth == 1 {
				receiver = t.text
			}
		}
		return []string{receiver}
	}
	if !scan.OneOf(ts[0].text, "func var const type") {
		return nil
	}
	for i := 1; i < len(ts); i++ {
		inGroup := ts.is(1, "(") && ts[i].depth == 1 && (ts[i].first || i == 2 || ts.is(i-1, ";"))
		if ts[i].kind == word && (i == 1 || inGroup) {
			for names = append(names, ts[i].text); ts.is(i+1, ","); i += 2 {
				names = append(names, ts.at(i+2).text)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "_" })
}

// goMethodName returns the index of a method's name, or -1 for any other declaration.
func goMethodName(ts tokens) int {
	if !ts.is(0, "func", "(") {
		return -1
	}
	return ts.closing(1) + 1
}

// goImportPath returns the index of the path in an import, or -1 for any other declaration.
func goImportPath(ts tokens) int {
	if !ts.is(0, "import") {
		return -1
	}
	return slices.IndexFunc(ts, func(t token) bool { return t.kind == literal })
}

// withoutGoComments returns a declaration without the comments that only people read, so that an
// edit to those changes nothing. The compiler reads directives, and go test an example's output.
func withoutGoComments(source string) string {
	if strings.Contains(source, "func Example") {
		return source
	}
	ts, _ := lex(source, goSyntax)
	var code strings.Builder
	at := 0
	for _, t := range append(ts, token{start: len(source), end: len(source)}) {
		gap := source[at:t.start]
		for line := range strings.Lines(gap) {
			if containsAny(line, "//go: //line /*line +build") {
				code.WriteString("\n" + line)
			}
		}
		if strings.Contains(gap, "\n") {
			code.WriteByte('\n')
		} else if gap != "" {
			code.WriteByte(' ')
		}
		code.WriteString(source[t.start:t.end])
		at = t.end
	}
	return strings.TrimSpace(code.String())
}

// assignsInGo reports whether the name from i to next is given a new value in a function's body,
// in one of the ways that [part.noteWrites] does not know.
func assignsInGo(ts tokens, i, next int) bool {
	steps := ts.steps(next)
	for ts.is(next, ",") && ts.at(next+1).kind == word {
		_, next = ts.dotted(next + 1)
	}
	if scan.OneOf(ts.at(next).text, "+ - | * / & ^") {
		next++
	}
	return i > 1 && (steps || ts.is(next, "=") && !ts.is(next+1, "="))
}

// goConstructors make values that no code alters.
const goConstructors = "errors.New fmt.Errorf regexp.MustCompile reflect.TypeOf strings.NewReplacer"

func holdsGoConstant(ts tokens) bool {
	maker, _ := ts.dotted(3)
	return ts.is(2, "=") && scan.OneOf(maker, goConstructors)
}

// callsOnLoad reports whether a variable's value comes from a call that may do more than make it.
func callsOnLoad(ts tokens) bool {
	const harmless = goConstructors + " make new len byte rune string"
	for i := 1; i < len(ts); i++ {
		switch {
		case ts.is(i, "func"): // The body waits for a call, which would be the next token.
			for depth := ts[i].depth; i < len(ts)-1 && (!ts.is(i, "{") || ts[i].depth > depth); {
				i++
			}
			if i = ts.closing(i); ts.is(i+1, "(") || ts.is(i+1, "{") {
				return true
			}
		case ts[i].kind == word:
			name, next := ts.dotted(i)
			if ts.is(next, "(") && !scan.OneOf(name, harmless) {
				return true
			}
			i = next - 1
		case ts.is(i, "(") && scan.OneOf(ts[i-1].text, ") ]") && !ts.is(i+1, "nil", ")"):
			return true
		}
	}
	return false
}
