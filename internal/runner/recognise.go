package runner

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/scan"
	"pawl/internal/shell"
	"pawl/internal/testreport"
)

// MayRunTests reports whether a line could run a detected suite. It reads no file, so it can be
// asked of every tool call. A configured command may have any name: compare its program too.
func MayRunTests(script *shell.Script) bool {
	const others = "git grep rg ls cat cd echo find sed head tail rm mkdir test " + shell.Redirect
	inArgument := func(arg shell.Word) bool { return mentionsTests(arg.Text) }
	return slices.ContainsFunc(script.Commands, func(c shell.Command) bool {
		return !scan.OneOf(c.Name, others) &&
			(mentionsTests(c.Name) || slices.ContainsFunc(c.Args, inArgument))
	})
}

func mentionsTests(word string) bool {
	return word == "t" ||
		scan.Contains(word, "test", "jest", "spec", "mocha", "unit", "check", "lint")
}

// Sighting is a suite's runner, seen in a line that the agent runs.
type Sighting struct {
	// Whole says that the line runs all that the suite does, in the same way.
	Whole bool
	// Units lists those that a narrower line names and runs in full; see [HasUnit]. With neither
	// Whole nor Units, the run counts only for the cases in its report.
	Units []string
	// ExitKnown says that the line exits with 0 only if the tests did.
	ExitKnown bool
	// Overlooks is nil unless the line lets some edits pass that the suite would not.
	Overlooks Overlooks

	suite Suite
	plan  *plan // of the part of the line that runs the suite
	// alone says that nothing else in the line can make it fail.
	alone bool
	view  view
}

// Recognise tells whether a line that the agent runs is this suite or a part of it, in any spelling
// that pawl can be sure of: through another launcher, with harmless options, in a chain or a pipe.
func (s Suite) Recognise(script *shell.Script) (Sighting, bool) {
	line, dir := script.Source()
	elements, ok := readElements(line, fspath.Resolve(dir))
	own := newPlan(fspath.Resolve(s.Dir), s.Command)
	asWritten := strings.TrimSuffix(strings.TrimSpace(line), " 2>&1") == strings.TrimSpace(s.Command)
	if asWritten && dir != "" && fspath.Resolve(dir) == fspath.Resolve(s.Dir) {
		return Sighting{
			Whole: true, ExitKnown: true, Overlooks: leniencyOf(own, own), suite: s, plan: own, alone: true,
		}, true
	}
	_, _, sole := script.Sole()
	isPowerShell := slices.ContainsFunc(script.Commands, func(c shell.Command) bool {
		return c.PowerShell
	})
	if !ok || script.Partial || dir == "" || isPowerShell && !sole {
		return Sighting{}, false
	}
	for first := range elements {
		for last := first; last < len(elements); last++ {
			if g, ok := s.sight(own, elements, first, last); ok && g.Whole {
				return g, true
			}
		}
	}
	for at := range elements {
		if g, ok := s.sight(own, elements, at, at); ok {
			return g, true
		}
	}
	return Sighting{}, false
}

// sight compares the suite with the elements from first to last.
func (s Suite) sight(own *plan, elements []element, first, last int) (Sighting, bool) {
	before, after, final := elements[:first], elements[last+1:], elements[last]
	seen := &plan{}
	for i, e := range elements[first : last+1] {
		if first+i < last && (e.piped || !e.required) {
			return Sighting{}, false
		}
		seen.steps = append(seen.steps, e.plan.steps...)
		seen.wrappers = append(seen.wrappers, e.plan.wrappers...)
	}
	// Commands on both sides could swap the content and put it back, as git stash does.
	if slices.ContainsFunc(before, element.mayWrite) && slices.ContainsFunc(after, element.mayWrite) {
		return Sighting{}, false
	}
	g := Sighting{suite: s, plan: seen, view: final.view, ExitKnown: final.required && !final.piped}
	g.alone, g.Overlooks = g.ExitKnown && len(before)+len(after) == 0, leniencyOf(own, seen)
	// What another command prints could pass for the runner's summary.
	if len(after) > 0 || slices.ContainsFunc(before, element.mayPrintSummary) {
		g.view.endLost = true
	}
	if g.Whole = sameSteps(own.steps, seen.steps); g.Whole {
		return g, true
	}
	work := seen.work()
	if len(work) == 0 || !work[len(work)-1].runsTests() || len(seen.testCalls()) != 1 {
		return Sighting{}, false
	}
	theirs := work[len(work)-1].calls[0]
	for _, ours := range own.testCalls() {
		units, ok := narrows(ours, theirs)
		if !ok {
			continue
		}
		if runsUnitsAlike(own, seen) {
			for _, unit := range units {
				g.Units = append(g.Units, relativePath(fspath.Resolve(s.Dir), unit))
			}
		}
		return g, true
	}
	return Sighting{}, false
}

// runsUnitsAlike reports whether a narrower line runs its units as the suite would: in its only
// call of a runner, and after each step that may build what the tests load.
func runsUnitsAlike(own, seen *plan) bool {
	builds := func(p *plan) []step {
		work := p.work()
		before := work[:max(0, slices.IndexFunc(work, step.runsTests))]
		return slices.DeleteFunc(before, func(s step) bool {
			return s.plain && s.calls[0].tool != nil && s.calls[0].tool.kind == Lint
		})
	}
	ours := builds(own)
	return len(own.testCalls()) == 1 && (len(ours) == 0 || sameSteps(ours, builds(seen)))
}

func sameSteps(ours, theirs []step) bool {
	ours = slices.DeleteFunc(slices.Clone(ours), step.onlyPrints)
	theirs = slices.DeleteFunc(slices.Clone(theirs), step.onlyPrints)
	return len(ours) > 0 && slices.EqualFunc(ours, theirs, func(a, b step) bool {
		if !a.plain || !b.plain {
			return a.source == b.source && a.dir == b.dir &&
				slices.Equal(conditions(a.context), conditions(b.context))
		}
		x, y := a.calls[0], b.calls[0]
		return sameProgram(x, y) &&
			slices.Equal(meaning(x, roleHarmless, roleBail), meaning(y, roleHarmless, roleBail))
	})
}

// sameProgram reports whether two calls start one program in one folder, under the same conditions.
func sameProgram(a, b call) bool {
	named := a.tool == nil && b.tool == nil ||
		a.tool != nil && b.tool != nil && a.tool.name == b.tool.name
	if a.tool == nil || a.startsOthers() {
		named = named && a.program() == b.program()
	}
	around := func(c call) []string {
		return conditions(slices.Concat(c.context, c.launch, c.words[:1]))
	}
	// A test that is too slow fails only where it has the first call's limit.
	limit := a.arguments().values("-timeout", "--timeout")
	isAsStrict := len(limit) == 0 || slices.Equal(limit, b.arguments().values("-timeout", "--timeout"))
	return named && a.dir == b.dir && slices.Equal(around(a), around(b)) && isAsStrict
}

// conditions reduces the words before a program to what can change a run's outcome: variables,
// Python's virtual environment, a program's path, a limit on coverage and anything that pawl does
// not know.
func conditions(words []word) []string {
	const harmless = "CI NO_COLOR FORCE_COLOR TERM COLUMNS PYTHONUNBUFFERED " +
		"PYTHONDONTWRITEBYTECODE RUST_BACKTRACE CARGO_TERM_COLOR"
	var found []string
	for _, w := range words {
		text := strings.TrimPrefix(w.text, "export ")
		name, _, _ := strings.Cut(text, "=")
		switch {
		case isAssignment(text) && scan.OneOf(name, harmless) && !strings.Contains(text, " "):
		case isAssignment(text):
			found = append(found, text)
		case scan.OneOf(text, "uv poetry pipenv pdm") || strings.Contains(text, "venv/") ||
			strings.Contains(text, `venv\`):
			if os.Getenv("VIRTUAL_ENV") == "" { // or else every spelling runs in it
				found = append(found, "venv")
			}
		case strings.ContainsAny(text, `/\`) && !strings.Contains(text, "node_modules"):
			found = append(found, cleanPath(text))
		case strings.Contains(text, " "),
			scan.OneOf(text, "c8 nyc dotenv --with --python -u -i -O -OO"),
			scan.HasPrefix(text, "-W", "--experimental", "--import", "--require", "--check-coverage"):
			found = append(found, text)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// meaning spells a call's arguments but for those with the given roles, options first and in order.
func meaning(c call, ignored ...role) []string {
	if c.tool == nil {
		return texts(c.words[1:])
	}
	var options, operands []string
	for _, arg := range c.arguments().without(ignored...) {
		if arg.role == roleOperand {
			operands = append(operands, cleanPath(arg.value))
		} else {
			options = append(options, arg.name+"="+arg.value)
		}
	}
	slices.Sort(options)
	return append(slices.Compact(options), operands...)
}

// narrows reports whether theirs is our runner with our settings, told to run other tests. units
// are the absolute paths that it runs in full.
func narrows(ours, theirs call) (units []string, ok bool) {
	choosing := []role{roleHarmless, roleBail, roleOperand, roleFilter}
	if !sameProgram(ours, theirs) ||
		!slices.Equal(meaning(ours, choosing...), meaning(theirs, choosing...)) {
		return nil, false
	}
	// Tests outside the suite say nothing about it.
	suite := &job{call: ours, args: ours.arguments()}
	operands := theirs.arguments().operands()
	isOutside := func(operand string) bool {
		file, _, _ := strings.Cut(operand, "::")
		return !suite.names(cleanPath(file))
	}
	takesPaths := len(suite.args.operands()) > 0 && ours.tool.name != "cargo"
	if takesPaths && (len(operands) == 0 && !suite.names(".") ||
		slices.ContainsFunc(operands, isOutside)) {
		return nil, false
	}
	filters := func(c call) []string { return meaning(c, roleHarmless, roleBail, roleOperand) }
	if !slices.Equal(filters(ours), filters(theirs)) {
		return nil, true
	}
	for _, operand := range operands {
		switch path := theirs.path(operand); {
		case isUnit(theirs.tool, path), theirs.tool.name == "go" && filepath.Base(path) == allBelow:
			units = append(units, path)
		case scan.OneOf(theirs.tool.name, "pytest jest vitest") && fspath.IsFolder(path):
			units = append(units, filepath.Join(path, allBelow))
		}
	}
	return units, true
}

// allBelow, as the last name of a path, stands for every unit in a folder, at any depth.
const allBelow = "..."

// HasUnit reports whether a list of units, such as a [Sighting]'s, takes in a unit: by its name, or
// as "tests/..." takes in all below tests.
func HasUnit(units []string, unit string) bool {
	return slices.ContainsFunc(units, func(listed string) bool {
		folder, isTree := strings.CutSuffix(listed, allBelow)
		return listed == unit || isTree && strings.HasPrefix(unit+"/", folder)
	})
}

// isUnit reports whether a path that a tool is given is one of its units: a folder for Go, whose
// packages are folders, and otherwise a file.
func isUnit(t *tool, path string) bool {
	return fspath.Exists(path) && fspath.IsFolder(path) == (t.name == "go") && t.name != "cargo"
}

// Read says what the run showed, from the tool call's output and exit code. It is Passed only when
// that is proven, and NotRun when it proves nothing.
func (g Sighting) Read(output string, exitCode int) Result {
	inv := g.suite.newInvocation(fspath.Resolve(g.suite.Dir), g.plan)
	_, _ = io.WriteString(inv, output) // it never fails
	result := inv.Finish(proc.Result{Code: exitCode})
	// A host may cut a long output, and go prints no total that would show it.
	result.Report.Listed = result.Report.Listed && !g.view.filtered && result.Report.Runner != "go"
	named := len(result.Report.Failures()) > 0
	switch {
	case exitCode == timeoutExpired && !named &&
		slices.ContainsFunc(g.plan.calls(), call.underTimeout):
		return Result{Outcome: NotRun, Code: CodeTimedOut, Why: "it timed out", Report: result.Report}
	case result.Outcome == Passed && g.ExitKnown && g.lacksSummary(output, result.Report):
		return Result{
			Outcome: NotRun, Code: CodeUnproven, Why: "it printed no summary", Report: result.Report,
		}
	case g.ExitKnown && exitCode == 0, g.alone:
		return result
	case named:
		result.Outcome, result.Code, result.Why = Failed, CodeFailed, ""
		result.Report.Doubt = inv.reader.Report().Doubt
		if g.view.filtered {
			result.Report.Doubt, result.Report.Broken = "only a part of the output was seen", nil
		}
		return result
	case !g.ExitKnown && exitCode == 0 && g.closingLinesCount(output) && inv.reader.ShowsPass() &&
		len(inv.launcher.reported) == 0 && !inv.launcher.codeHidden:
		return result
	}
	return Result{
		Outcome: NotRun, Code: CodeUnproven, Why: "its exit code was lost", Report: result.Report,
	}
}

// lacksSummary reports whether a runner whose output can be seen did not close it, as when its very
// first test exits. A script that prints nothing at all may have silenced it on purpose.
func (g Sighting) lacksSummary(output string, report testreport.Report) bool {
	speaks := func(c call) bool { return c.tool.newFormat != nil && !c.hidden }
	silenced := len(g.plan.wrappers) > 0 && output == ""
	return !report.Finished && !g.view.filtered && !silenced &&
		slices.ContainsFunc(g.plan.testCalls(), speaks)
}

// timeoutExpired is the exit code of the program timeout when it ends a command.
const timeoutExpired = 124

func (c call) underTimeout() bool { return c.launchedBy("timeout gtimeout") }

// closingLinesCount reports whether a summary at the end of the output can stand for the exit code.
func (g Sighting) closingLinesCount(output string) bool {
	cut := g.view.headLines > 0 &&
		strings.Count(strings.TrimRight(output, "\n"), "\n")+1 >= g.view.headLines
	work := g.plan.work()
	if g.view.endLost || cut || len(g.plan.testCalls()) != 1 || !work[len(work)-1].runsTests() {
		return false
	}
	c := work[len(work)-1].calls[0]
	// go and cargo close each package by itself, so a run that timeout or head cut looks like a whole one.
	mayBeCut := (c.underTimeout() || g.view.headLines > 0) && scan.OneOf(c.tool.name, "go cargo")
	return !mayBeCut && !c.judgesCoverage()
}
