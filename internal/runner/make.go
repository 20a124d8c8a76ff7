package runner

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/scan"
	"pawl/internal/text"
)

// Bounds on what a makefile can make pawl do.
const (
	maxIncludes   = 200
	maxExpansions = 200 // variable references followed for one line
	maxLineLength = 64 << 10
)

const makefileNames = "GNUmakefile makefile Makefile"

func makeTool() *tool {
	return &tool{
		name:   "make",
		detect: detectMake,
		definition: func(name string) definitionReader {
			return definitionIf(scan.OneOf(name, makefileNames) ||
				path.Ext(name) == ".mk", makeDefinition)
		},
		commands: []string{"make", "gmake"},
		options: grammar{
			harmless: "-s --silent -k --keep-going --no-print-directory",
			settings: "-B --always-make --eval= -C= --directory= -f= --file= -j",
		},
		expand: expandMake,
	}
}

func detectMake(f folder) []project {
	m := readMakefile(f)
	if !m.rules.has("test") {
		return nil
	}
	argv := []string{"make", "test"}
	// Without .PHONY, a folder named test makes the target up to date, and nothing would run.
	if fspath.IsFolder(filepath.Join(f.dir, "test")) && !m.alwaysRuns("test") {
		argv = append(argv, forceTest())
	}
	return []project{{command: proc.QuoteAll(argv), taskRunner: true}}
}

func expandMake(p *plan, c call, at scope) bool {
	args := c.arguments()
	dir := c.dir
	for _, to := range args.values("-C", "--directory") {
		dir = call{dir: dir}.path(to)
	}
	m := readMakefile(openFolder(dir))
	goals := args.operands()
	plain := !slices.ContainsFunc(args.without(roleHarmless, roleOperand), func(arg argument) bool {
		return !scan.OneOf(arg.name, "-C --directory -B --always-make") && arg.value != ".PHONY:test"
	})
	// A target that is a file may be up to date, and then nothing runs.
	forced := args.has("-B", "--always-make", "--eval")
	for _, goal := range goals {
		plain = plain && (forced || m.alwaysRuns(goal) || !m.folder.holds(goal))
	}
	inner := at.inside(c, dir, func(text string) string { return text })
	inner.wrap = func(text string) string { return at.wrap(inFolder(c.dir, dir, m.asRecipe(text))) }
	if len(m.environment) > 0 {
		inner.context = append(inner.context, literal("MAKEFILES="+m.included[0]))
	}
	exact := m.rules.follow(p, goals, "make", m.commandLine, inner)
	for _, line := range m.environment {
		p.recipe = append(p.recipe, m.expand(line))
	}
	if work := p.work(); len(m.environment) > 0 {
		// The line that keeps the environment is no use to a person, and cannot be read back into
		// the steps that would follow the tests.
		exact = exact && !p.forPerson && !m.readsGoals && len(p.testCalls()) == 1 && work[len(work)-1].runsTests()
	}
	return exact && plain && !m.intricate && len(c.launch) == 0 && runtime.GOOS != "windows"
}

// asRecipe returns a line that runs some text as a recipe of the makefile would. Where that has an
// environment of its own, make itself supplies it. The text is in a variable, which make leaves be.
func (m *makefile) asRecipe(text string) string {
	if len(m.environment) == 0 {
		return text
	}
	// Many makefiles find their folder by the last name in MAKEFILE_LIST, so pawl's is taken out.
	const added = `'MAKEFILE_LIST := $(filter-out $(lastword $(MAKEFILE_LIST)),$(MAKEFILE_LIST))' ` +
		`'pawl-step: ; @eval "$$PAWL_STEP"'`
	return `printf '%s\n' ` + added + " | PAWL_STEP=" + proc.QuotePOSIX(text) +
		" make -f " + m.included[0] + " -f - pawl-step"
}

// commandLine returns a recipe's line as the shell gets it, and whether it surely does.
func (m *makefile) commandLine(line string) (string, bool) {
	m.guessed = false
	line = m.expand(strings.ReplaceAll(line, "$$", "\x00"))
	sure := !m.guessed && !strings.Contains(line, "$") && !scan.HasPrefix(line, "-", "+")
	return strings.ReplaceAll(strings.TrimLeft(line, "@-+ "), "\x00", "$"), sure
}

// makefile reads rules and plain variables. It takes every branch of a conditional, and leaves
// functions that would need a shell unexpanded.
type makefile struct {
	folder    folder // the zero folder follows no includes
	included  []string
	variables map[string]string
	rules     rules

	// uncertain holds the variables whose values may differ from make's, and guessed says that one
	// was used. conditionals counts those around the line being read.
	uncertain    map[string]bool
	guessed      bool
	conditionals int
	// inShell says that the command of a $(shell) is being expanded, which may refer to itself.
	inShell bool
	// environment holds the lines that give every recipe its variables or its shell.
	environment []string
	// readsGoals says that the environment may depend on which target was asked for.
	readsGoals bool
	// intricate says that the file changes how recipes run in some other way, as by .ONESHELL.
	intricate bool
	// complete says that all files are read, and that none sets variables in ways that are not
	// followed.
	complete, setsUnseen bool
}

func newMakefile(f folder) *makefile {
	variables := map[string]string{"CURDIR": ".", "MAKE": "make"}
	return &makefile{
		folder: f, variables: variables, rules: rules{}, uncertain: map[string]bool{"CURDIR": true},
	}
}

func readMakefile(f folder) *makefile {
	m := newMakefile(f)
	if name := f.first(strings.Fields(makefileNames)...); name != "" {
		// Make reads only the first it finds.
		m.include(name)
	}
	m.complete = !m.setsUnseen
	return m
}

func makeDefinition(_, content string) string {
	m := newMakefile(folder{})
	m.parse(content)
	lines := m.rules.reachedFrom("test")
	for i, line := range lines {
		lines[i] = text.Squeeze(m.expand(line))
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
			content := m.folder.read(file)
			m.setsUnseen = m.setsUnseen || content == "" || scan.Contains(content, "$(eval", "define ")
			m.readsGoals = m.readsGoals || strings.Contains(content, "MAKECMDGOALS")
			m.parse(content)
		}
	}
}

func (m *makefile) parse(content string) {
	var targets []string // of the rule whose recipe may follow
	defining := 0
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		if command, ok := strings.CutPrefix(line, m.recipePrefix()); ok && targets != nil {
			m.rules.add(targets, nil, command)
			m.rules.doubt(targets, m.conditionals > 0)
			continue
		}
		line = strings.TrimSpace(withoutComment(line, "#"))
		word, rest, _ := strings.Cut(text.Squeeze(line), " ")
		for word == "export" || word == "override" {
			m.intricate = m.intricate || word == "override" || rest == ""
			word, rest, _ = strings.Cut(rest, " ")
			m.environment = append(m.environment, line)
			if !strings.Contains(line, "=") {
				// A bare export names variables that are set elsewhere, and their values count too.
				m.environment = append(m.environment, "$("+strings.ReplaceAll(word+" "+rest, " ", ") $(")+")")
			}
		}
		switch {
		case word == "define":
			defining++
			targets = nil
		case word == "endef":
			defining--
		case defining > 0, word == "", word == "else":
		case scan.OneOf(word, "ifeq ifneq ifdef ifndef"):
			m.conditionals++
		case word == "endif":
			m.conditionals--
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
	m.guessed = false
	targets := strings.Fields(m.expand(left))
	m.intricate = m.intricate || scan.Contains(left, ".ONESHELL", ".EXPORT_ALL_VARIABLES", ".IGNORE")
	if indexOutside(needs, "=") >= 0 { // a target's own variable makes no rule
		m.intricate = true
		return nil
	}
	m.rules.add(targets, strings.Fields(m.expand(needs)), command)
	m.rules.doubt(targets, m.conditionals > 0 || m.guessed)
	return targets
}

func (m *makefile) assign(left, value string) {
	name := strings.TrimRight(left, " +?!")
	old, set := m.variables[name]
	_, inherited := os.LookupEnv(name)
	// A variable from the environment is handed on with its new value.
	if inherited || scan.OneOf(name, "SHELL .SHELLFLAGS") {
		m.environment = append(m.environment, left+"= "+value)
	}
	isOtherShell := name == "SHELL" && !scan.Contains(" "+value, "bash", "/sh", " sh")
	m.intricate = m.intricate || isOtherShell || name == "MAKEFLAGS"
	m.uncertain[name] = m.uncertain[name] || m.conditionals > 0 || strings.HasSuffix(left, "!") ||
		set && strings.Contains(value, "$") || inherited && strings.ContainsAny(left, "?+")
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
	m.guessed = m.guessed || m.uncertain[name]
	value, ok = m.variables[name]
	if !ok && m.complete && (strings.HasPrefix(name, "info ") || isUnsetVariable(name)) {
		return "", end + 3, true
	}
	if command, runs := strings.CutPrefix(name, "shell "); runs && !m.inShell {
		m.inShell = true
		value, ok = listedGoPackages(m.expand(command))
		m.inShell = false
	}
	if !ok {
		m.guessed = true
		function, argument, _ := strings.Cut(name, " ")
		value, ok = argument, function == "wildcard" || function == "sort"
	}
	return value, end + 3, ok
}

// isUnsetVariable reports whether a name that no file sets is neither make's own nor the
// environment's.
func isUnsetVariable(name string) bool {
	const builtIn = "CC CXX CPP AR AS LD RM SHELL MAKEFLAGS MAKECMDGOALS MAKEFILE_LIST MAKELEVEL PWD"
	_, inherited := os.LookupEnv(name)
	return syntax.ValidName(name) && !inherited && !scan.OneOf(name, builtIn)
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
