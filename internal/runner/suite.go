// Package runner holds all that pawl knows of each test tool: whether a project uses it, whether a
// command line is it, how to run some of its tests, and how to read what it prints.
//
// A [Suite] is one command that checks a project. [Due] finds the suites that a change calls for,
// and [Of] makes one of a configured command. [Suite.Prepare] gives the line to run, and
// [Invocation.Finish] says what the run showed. [Suite.Recognise] spots a suite in a command that
// the agent runs. The package reads files, and never starts a process.
//
// A command is seldom the runner itself: "npm test" runs a script, which may run others. So it is
// first followed through scripts and recipes into a [plan] of steps, and the rest works on that.
//
// Each tool has a file of its own that returns a [tool], and is listed once in [tools].
package runner

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/testreport"
)

// Kind says what a suite checks. The values are those of the setting stopGate.kinds.
type Kind string

// The kinds of suite.
const (
	Test  Kind = "test"
	Types Kind = "types"
	Lint  Kind = "lint"
)

// Suite is one command that checks a project, as detected or as configured.
type Suite struct {
	// Runner names the tool that does all of the command's work, such as "go" or "jest". For a
	// command that runs several test tools and nothing else, it is the program that starts them.
	// It is empty when the command does anything that pawl does not know.
	Runner string
	Kind   Kind
	// Command is a line for the shell, which runs in the absolute folder Dir.
	Command string
	Dir     string
	// Recipe is what Command does, where the project spells that out in scripts or recipes.
	Recipe string
	// Languages names those whose code it checks. None means that pawl cannot tell.
	Languages []string
	// Note is a clause that explains an unexpected choice of command, for doctor to show.
	Note string
	// JUnit names the JUnit XML that Command writes, from Dir: a file, a folder or a pattern.
	JUnit string
}

// Of returns the suite that a command is, working out its runner through scripts and recipes.
func Of(dir, command string) Suite { return newPlan(dir, command).suite(dir, command) }

func (p *plan) suite(dir, command string) Suite {
	return Suite{
		Runner: p.runner(), Kind: Test, Command: command, Dir: dir,
		Recipe: strings.Join(p.recipe, "\n"), Languages: p.languages(),
	}
}

// In returns the same suite in a copy of its folder. It goes by that copy's scripts and settings.
func (s Suite) In(dir string) Suite {
	s.Dir = dir
	return s
}

func (s Suite) plan() *plan { return newPlan(s.Dir, s.Command) }

// Steps returns the parts of a suite that stops at its first failure: those of "jest && tsc", the
// lines of a recipe, or the packages under "pnpm -r". Each runs by itself in the suite's folder,
// and names its tests as the whole does. It is nil if the suite is one step, or cannot be split.
func (s Suite) Steps() []Suite {
	p := s.plan()
	if len(p.work()) < 2 {
		return nil
	}
	var steps []Suite
	for _, part := range p.steps {
		if !part.onlyPrints() {
			step := Of(s.Dir, part.wrap(part.source))
			step.Kind = s.Kind
			if s.goesByJUnit() && strings.Contains(part.source, path.Base(cleanPath(s.JUnit))) {
				step.Runner = junitRunner
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// Makeup says what kinds of work a suite's command does.
type Makeup struct {
	// Testers names the tools that run its tests, in order and without repeats.
	Testers []string
	// Folders holds those in which the testers run, if there are several, relative to the suite's.
	// Each can be given to a [Request] as a unit.
	Folders []string
	// OtherSteps says that it does more than run tests, as "tsc && jest" does, and UnknownSteps that
	// pawl does not know every tool that does the rest.
	OtherSteps, UnknownSteps bool
}

// Makeup reads the suite's scripts and recipes to tell what it does.
func (s Suite) Makeup() (m Makeup) {
	for _, step := range s.plan().work() {
		if step.runsTests() {
			m.Testers = append(m.Testers, step.calls[0].tool.name)
			m.Folders = append(m.Folders, relativePath(s.Dir, step.calls[0].dir))
			continue
		}
		m.OtherSteps = true
		m.UnknownSteps = m.UnknownSteps || !step.plain || step.calls[0].tool == nil ||
			step.calls[0].startsOthers()
	}
	slices.Sort(m.Testers)
	m.Testers = slices.Compact(m.Testers)
	slices.Sort(m.Folders)
	m.Folders = slices.Compact(m.Folders)
	if len(m.Folders) < 2 || slices.ContainsFunc(m.Testers, hasPackagesForUnits) {
		m.Folders = nil
	}
	return m
}

// FirstReleaseID spells a test's id as pawl's first release stored it among accepted failures. That
// named a file from the folder that the runner ran in, where the command went to another.
func (s Suite) FirstReleaseID(id testreport.ID) string {
	if calls := s.plan().testCalls(); len(calls) == 1 && id.Suite != nodeSuite {
		id.Name = strings.TrimPrefix(id.Name, relativePath(s.Dir, calls[0].dir)+"/")
	}
	return id.String()
}

// hasPackagesForUnits reports whether a folder is one unit to a tool, and not all that it runs.
func hasPackagesForUnits(tool string) bool { return tool == "go" || tool == "cargo" }

// Alone returns the plain command that a person would type in the suite's folder to run just these
// tests, or "" if there is none.
func (s Suite) Alone(tests []testreport.Case) string {
	if len(tests) == 0 || s.goesByJUnit() {
		return ""
	}
	var lines []string
	p := planning{forPerson: true}.plan(s.Dir, s.Command)
	for _, step := range p.steps {
		if step.plain && buildsForCTest(step.calls[0]) {
			lines = append(lines, step.wrap(step.source))
		}
	}
	jobs, ok := s.narrow(p, Request{Tests: tests}, "")
	for _, j := range jobs {
		lines = append(lines, j.step.wrap(j.line()))
	}
	if !ok {
		return ""
	}
	return inSequence(lines)
}
