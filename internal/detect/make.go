package detect

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Bounds on what a makefile can make pawl do.
const (
	maxIncludes   = 200
	maxExpansions = 200 // variable references followed for one line
	maxLineLength = 64 << 10
)

func makeProject(f folder) *project {
	name := f.first("GNUmakefile", "makefile", "Makefile") // make reads only the first it finds
	if name == "" {
		return nil
	}
	m := newMakefile(f)
	m.include(name)
	if !m.rules.has("test") {
		return nil
	}
	argv := []string{"make", "test"}
	// Without .PHONY, a folder named test makes the target up to date, and nothing would run.
	if info, err := os.Stat(filepath.Join(f.dir, "test")); err == nil && info.IsDir() && !m.alwaysRuns("test") {
		argv = append(argv, forceTest())
	}
	return &project{kind: Make, argv: argv, recipe: m.testRecipe()}
}

// makefile reads rules and plain variables. It takes every branch of a conditional, and leaves
// functions that would need a shell unexpanded.
type makefile struct {
	folder    folder // the zero folder follows no includes
	included  []string
	variables map[string]string
	rules     rules
}

func newMakefile(f folder) *makefile {
	return &makefile{folder: f, variables: map[string]string{"CURDIR": "."}, rules: rules{}}
}

func (m *makefile) testRecipe() string {
	lines := m.rules.reachedFrom("test")
	for i, line := range lines {
		lines[i] = squeeze(m.expand(line))
	}
	return strings.Join(lines, "\n")
}

// alwaysRuns reports whether a target is phony, or needs one that is.
func (m *makefile) alwaysRuns(target string) bool {
	return slices.ContainsFunc(m.rules[".PHONY"].needs, func(phony string) bool {
		return phony == target || slices.Contains(m.rules[target].needs, phony)
	})
}

// forceTest is the option that runs the test rule though it is up to date. The
// make of macOS has only -B, which also remakes all that the rule needs.
func forceTest() string {
	if runtime.GOOS == "darwin" {
		return "-B"
	}
	return "--eval=.PHONY:test"
}

func (m *makefile) include(pattern string) {
	if m.folder.dir == "" {
		return
	}
	files := []string{pattern}
	if strings.ContainsAny(pattern, "*?[") {
		files = m.folder.glob(pattern)
	}
	for _, file := range files {
		if len(m.included) < maxIncludes && !slices.Contains(m.included, file) {
			m.included = append(m.included, file)
			m.parse(m.folder.read(file))
		}
	}
}

func (m *makefile) parse(text string) {
	var targets []string // of the rule whose recipe may follow
	defining := 0
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		if command, ok := strings.CutPrefix(line, m.recipePrefix()); ok && targets != nil {
			m.rules.add(targets, nil, command)
			continue
		}
		line = strings.TrimSpace(withoutComment(line, "#"))
		word, rest, _ := strings.Cut(squeeze(line), " ")
		for word == "export" || word == "override" {
			word, rest, _ = strings.Cut(rest, " ")
		}
		switch {
		case word == "define":
			defining++
			targets = nil
		case word == "endef":
			defining--
		case defining > 0, slices.Contains([]string{"", "ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"}, word):
		case word == "include", word == "-include", word == "sinclude":
			targets = nil
			for pattern := range strings.FieldsSeq(m.expand(rest)) {
				m.include(pattern)
			}
		default:
			targets = m.statement(word + " " + rest)
		}
	}
}

func (m *makefile) recipePrefix() string {
	if prefix := m.variables[".RECIPEPREFIX"]; prefix != "" {
		return prefix[:1]
	}
	return "\t"
}

// statement records an assignment or a rule, and returns the rule's targets.
func (m *makefile) statement(line string) []string {
	at := indexOutside(line, ":=")
	if at < 0 {
		return nil
	}
	left, right := line[:at], strings.TrimLeft(line[at:], ":")
	if value, ok := strings.CutPrefix(right, "="); ok {
		m.assign(left, strings.TrimSpace(value))
		return nil
	}
	needs, command, _ := strings.Cut(right, ";")
	if indexOutside(needs, "=") >= 0 { // a target's own variable makes no rule
		return nil
	}
	targets := strings.Fields(m.expand(left))
	m.rules.add(targets, strings.Fields(m.expand(needs)), command)
	return targets
}

func (m *makefile) assign(left, value string) {
	name := strings.TrimRight(left, " +?!")
	old, set := m.variables[name]
	switch {
	case strings.HasSuffix(left, "+") && len(old) < maxLineLength:
		m.variables[name] = old + " " + value
	case !set || !strings.HasSuffix(left, "?"):
		m.variables[name] = value
	}
}

// expand replaces the variables that the files set, and $(wildcard) by its patterns.
func (m *makefile) expand(text string) string {
	done := ""
	for range maxExpansions {
		start := strings.IndexByte(text, '$')
		if start < 0 || len(done)+len(text) > maxLineLength {
			break
		}
		done, text = done+text[:start], text[start:]
		if value, length, ok := m.reference(text); ok {
			text = value + text[length:]
		} else {
			done, text = done+"$", text[1:]
		}
	}
	return done + text
}

// reference evaluates the $(...) or ${...} that text begins with.
func (m *makefile) reference(text string) (value string, length int, ok bool) {
	if !strings.HasPrefix(text, "$(") && !strings.HasPrefix(text, "${") {
		return "", 0, false
	}
	end := indexOutside(text[2:], ")}")
	if end < 0 {
		return "", 0, false
	}
	name := text[2 : 2+end]
	if value, ok = m.variables[name]; !ok {
		function, argument, _ := strings.Cut(name, " ")
		value, ok = argument, function == "wildcard" || function == "sort"
	}
	return value, end + 3, ok
}

// indexOutside finds the first of chars that stands outside brackets.
func indexOutside(text, chars string) int {
	depth := 0
	for i, c := range text {
		switch {
		case depth == 0 && strings.ContainsRune(chars, c):
			return i
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth--
		}
	}
	return -1
}
