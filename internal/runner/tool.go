package runner

import (
	"slices"
	"strings"

	"pawl/internal/testreport"
)

// tool is all that pawl knows of one program. Every field but the name is optional.
type tool struct {
	// name is the [Suite.Runner], and the [testreport.Report.Runner] of its output.
	name string
	// kind is what a run of the tool checks. It is empty for a tool that only starts others.
	kind Kind
	// languages names those whose code a run checks.
	languages []string
	// syntax describes a language's files and tests. One of the language's tools gives it.
	syntax *language

	// detect returns the suites that a folder's files set up for this tool.
	detect func(f folder) []project
	// definition returns what reads a file of this name for [Definition], or nil.
	definition func(name string) definitionReader
	// install returns the command that installs a project's dependencies, if the output of a run
	// that failed shows that they are absent.
	install func(f folder, r testreport.Report, programMissing bool) string

	// commands are the words that start the tool, as in "go test". The first is a base name.
	commands []string
	// accepts, if set, must also hold for the arguments after those words.
	accepts func(args []word) bool
	options grammar
	// expand adds what a call runs in turn to the plan, and reports whether that is exactly all.
	expand func(p *plan, c call, at scope) bool

	// newFormat makes the reader of the tool's text. c is the tool's call in the suite, or else has
	// only a folder: every format reads every run, since a command may hide what it starts.
	newFormat func(out *testreport.Collector, c call) testreport.Format
	// report asks for the fullest account that leaves unchanged what runs.
	report func(j *job)
	// narrow makes the job run only its tests or units, and reports whether it can.
	narrow func(j *job) bool
	// keepGoing and failFast are the options that set how many failures end a run.
	keepGoing, failFast []string
	// stopsEarly, if set, reports whether a call's settings may stop it at a failure. Only then are
	// the keepGoing options added.
	stopsEarly func(c call) bool
	// stopsSilently reports whether a call with these arguments ends at a failure, for a tool whose
	// output does not say so.
	stopsSilently func(dir string, args arguments) bool
	// foundNoTests reports whether an exit code other than 0 only means that there was nothing to
	// run.
	foundNoTests func(code int, r testreport.Report) bool
	// judgesCoverage reports whether a call may fail for low coverage when all of its tests pass.
	judgesCoverage func(c call) bool
	// spareCoverage stops a whole run from measuring coverage, if that surely cannot fail it. It
	// is given the command with its recipes. Only a tool has it whose settings pawl can read in full.
	spareCoverage func(j *job, command string)
}

// tools lists every tool. Within a folder, their suites are detected and run in this order, and
// their formats are offered each line of output in this order.
func tools() []*tool {
	return []*tool{
		npmTool(), makeTool(), nextestTool(), cargoTool(), goTool(), pytestTool(), justTool(),
		gradleTool(), mavenTool(), dotnetTool(), denoTool(), mixTool(), rspecTool(), minitestTool(),
		taskTool(), miseTool(), composerTool(), phpunitTool(), unittestTool(),
		nodeTool(), vitestTool(), jestTool(), mochaTool(), bunTool(),
		ctestTool(), swiftTool(), dartTool(), shellTool(),
	}
}

// hasOtherSuite reports whether a test tool besides the named one finds a suite in a folder.
func hasOtherSuite(f folder, name string) bool {
	return slices.ContainsFunc(tools(), func(t *tool) bool {
		return t.kind == Test && t.name != name && t.detect != nil && len(t.detect(f)) > 0
	})
}

// toolFor returns the tool that the words start, and how many of them name it. The longest name
// wins.
func toolFor(words []word) (found *tool, head int) {
	for _, t := range tools() {
		for _, command := range t.commands {
			n, ok := beginsWith(words, command)
			if ok && n > head && (t.accepts == nil || t.accepts(words[n:])) {
				found, head = t, n
			}
		}
	}
	return found, max(head, 1)
}

// beginsWith reports whether the words begin with those of a command such as "uv run", and how many
// those are. The program may be given by its path.
func beginsWith(words []word, command string) (n int, ok bool) {
	wanted := strings.Fields(command)
	if len(words) < len(wanted) || programName(words[0].text) != wanted[0] {
		return 0, false
	}
	return len(wanted), slices.Equal(texts(words[1:len(wanted)]), wanted[1:])
}

// programName is a program's base name, without an extension that only says how to start it.
func programName(path string) string {
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	if strings.Contains(path, "node_modules") {
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".js"), ".mjs")
	}
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	if strings.HasPrefix(name, "python") {
		return strings.TrimRight(name, "0123456789.")
	}
	return name
}
