package runner

import (
	"cmp"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// checker is all that pawl knows of one type checker or linter.
//
// A project's lint script is never run as it is. It may rewrite files, and an old error in its
// first tool would hide the rest. Each call of a checker in it becomes a suite of its own instead.
type checker struct {
	// commands are the words that start it, as in "ruff check".
	commands []string
	kind     Kind
	language string
	// configured returns the arguments to run it with, if a folder's settings alone call for it.
	configured func(f folder) (args []string, ok bool)

	// options lists as harmless those that are dropped, as they choose a format or leave a file.
	options grammar
	// writes lists the options, besides [rewriting], that keep a call from being run at all. If needs
	// lists any, a call rewrites files unless it has one of them.
	writes, needs string
	// added are the options that make it list every error on a line of its own, and change nothing.
	added []string
	// adapt, if set, returns the arguments of each call to make in place of one.
	adapt func(f folder, args arguments) []arguments
	// leaveIn, if set, returns the options that send a file which it must write to a scratch folder.
	leaveIn func(scratch string) []string

	// narrows, if set, reports whether it can be given just some files and will still leave out those
	// that the project excludes. forFiles are the options that go with such files.
	narrows  func(f folder, args arguments, files []string) bool
	forFiles []string
	// strict lists the options under which warnings fail a run.
	strict string
	// conceals matches the errors, such as those of syntax, that keep it from finding others.
	conceals []string
}

// rewriting lists the options by which checkers commonly change files.
const rewriting = "--fix --write --apply --apply-unsafe --unsafe --init"

func checkers() []*checker {
	return []*checker{
		tscChecker(), eslintChecker(), biomeChecker(), oxlintChecker(), standardChecker(),
		prettierChecker(),
		mypyChecker(), pyrightChecker(), ruffChecker(), pythonFormatChecker(), flake8Checker(),
		golangciChecker(), goVetChecker(),
	}
}

func always(folder, arguments, []string) bool { return true }

func withOption(args arguments, option string) arguments {
	return append(args, argument{role: roleSetting, words: literals([]string{option})})
}

// checkerFor returns the checker that a call starts, with the call's head set to its name, or nil.
func checkerFor(c call) (*checker, call) {
	for _, k := range checkers() {
		for _, command := range k.commands {
			if n, ok := beginsWith(c.words, command); ok {
				c.head = n
				return k, c
			}
		}
	}
	return ownChecker(c), c
}

// ownChecker returns a checker for a call such as "node lint.js", if that script plainly only
// reads.
func ownChecker(c call) *checker {
	name := map[string]string{"node": javaScript, "python": python}[c.program()]
	if name == "" || len(c.words) < 2 {
		return nil
	}
	source := strings.ToLower(folder{}.read(c.path(c.words[1].text)))
	source = strings.NewReplacer("stdout.write", "", "stderr.write", "").Replace(source)
	mayWrite := scan.Contains(source, "fix", "write", "append", "open", "rename", "unlink",
		"remove", "rm(", "rmsync", "copy", "child_process", "exec", "spawn",
		"subprocess", "system", "shutil", "zx", "./", "from .")
	if source == "" || mayWrite {
		return nil
	}
	return &checker{language: name}
}

// lines returns the commands that do a call's checking and leave the work tree as it is. There are
// none if the call is meant to write, or if the program is not installed.
func (k *checker) lines(c call) (lines []string) {
	f, args := openFolder(c.dir), k.options.read(c.words[c.head:])
	writes := args.has(strings.Fields(rewriting+" "+k.writes)...) ||
		k.needs != "" && !args.has(strings.Fields(k.needs)...)
	program := installedProgram(f, c.words[0], k.language)
	if writes || program == nil || slices.ContainsFunc(c.words[1:], func(w word) bool {
		return w.dynamic
	}) {
		return nil
	}
	calls := []arguments{args.without(roleHarmless)}
	if k.adapt != nil {
		calls = k.adapt(f, calls[0])
	}
	for _, args := range calls {
		line := spell(literals(program), c.words[1:c.head], literals(k.added), args.words())
		lines = append(lines, withVariablesOf(c, line))
	}
	return lines
}

// installedProgram returns the words that start a program, the project's own copy first, or nil.
func installedProgram(f folder, program word, language string) []string {
	name := programName(program.text)
	isPath := !program.dynamic && strings.Contains(program.text, "/")
	if isPath && fspath.Exists(call{dir: f.dir}.path(program.text)) {
		return []string{program.text}
	}
	if name == "python" {
		name = path.Base(program.text) // It keeps its version.
	}
	if own, found := f.program("node_modules/.bin/" + name + bySystem("", ".cmd")); found {
		return []string{own}
	}
	if own, found := venvProgram(f, name); found {
		return []string{own}
	}
	if _, found := f.program(".pnp.cjs"); found && language == javaScript && name != "node" {
		return []string{"yarn", "run", name}
	}
	if words := pythonProgram(f, name); language == python && scan.OneOf(words[0], "uv poetry") {
		return words
	}
	if _, err := exec.LookPath(name); err != nil {
		return nil
	}
	return []string{name}
}

// withVariablesOf gives a line the variables that the scripts around a call set to plain values.
func withVariablesOf(c call, line string) string {
	for _, w := range slices.Backward(slices.Concat(c.context, c.launch)) {
		words := splitWords(strings.TrimPrefix(w.source, "export "))
		if len(words) == 1 && !words[0].dynamic && isAssignment(words[0].text) {
			name, value, _ := strings.Cut(words[0].text, "=")
			line = withVariable(name, value, line)
		}
	}
	return line
}

// checker returns the checker that a type or lint suite runs, and its call.
func (s Suite) checker() (*checker, call) {
	calls := s.plan().calls()
	k, c := checkerFor(calls[len(calls)-1])
	return cmp.Or(k, &checker{}), c
}

// prepareChecker is [Suite.Prepare] for a type or lint suite, whose units are source files.
func (s Suite) prepareChecker(files []string, scratch string) (*Invocation, bool) {
	k, c := s.checker()
	args := k.options.read(c.words[c.head:])
	line := s.Command
	if len(files) > 0 {
		unclear := args.hasRole(roleUnclear) || args.has("--")
		if unclear || k.narrows == nil || !k.narrows(openFolder(s.Dir), args, files) {
			return nil, false
		}
		start := line[:strings.LastIndex(line, spell(c.words[:c.head]))]
		line = start + spell(c.words[:c.head], args.without(roleOperand).words(), literals(k.forFiles)) +
			" " + proc.QuoteAll(asOperands(files))
	}
	if k.leaveIn != nil && scratch != "" {
		line += " " + spell(literals(k.leaveIn(scratch)))
	}
	strict := args.has(strings.Fields(k.strict)...)
	reader := testreport.NewReader(s.Dir, testreport.Findings(strict))
	return &Invocation{Line: line, plan: s.plan(), dir: s.Dir, reader: reader}, len(line) <= maxLine()
}

// Inspects picks the files that a type or lint suite has to look at again after some have changed.
// All are relative to its folder. It returns false if the suite has to look at everything.
func (s Suite) Inspects(changed []string) (files []string, narrows bool) {
	k, c := s.checker()
	operands := k.options.read(c.words[c.head:]).operands()
	all := languages()
	for _, file := range changed {
		isNamed := func(operand string) bool { return namesUnit(operand, file) }
		name, lang := path.Base(file), all.of(file)
		switch {
		case lang == nil && all.owning(file) != nil, strings.Contains(name, c.program()):
			return nil, false // Its settings may have changed.
		case lang == nil || lang.name != k.language:
		case len(operands) == 0 || slices.ContainsFunc(operands, isNamed):
			files = append(files, file)
		}
	}
	// The tool would take a name such as [id].js for a pattern, and pawl cannot match every operand.
	isPattern := func(file string) bool { return strings.ContainsAny(file, "*?[]{}()!") }
	isIntricate := func(operand string) bool {
		return strings.ContainsAny(operand, "(!") || filepath.IsAbs(operand)
	}
	if slices.ContainsFunc(files, isPattern) || slices.ContainsFunc(operands, isIntricate) {
		return nil, false
	}
	_, narrows = s.prepareChecker(append(files, "."), "")
	return files, narrows
}

// Conceals reports whether a type or lint error may keep the suite from finding others.
func (s Suite) Conceals() func(testreport.Diagnostic) bool {
	k, _ := s.checker()
	return func(d testreport.Diagnostic) bool {
		return d.File == "" || scan.Contains(d.Message, k.conceals...)
	}
}
