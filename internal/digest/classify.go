package digest

import (
	"fmt"
	"slices"
	"strings"

	"pawl/internal/proc"
	"pawl/internal/text"
)

// Outcome is what a run says about the code.
type Outcome int

// The outcomes. Only Failed is a finding.
const (
	Passed Outcome = iota
	Failed
	CouldNotRun
)

// Exit codes.
const (
	makeFailed    = 2
	pytestNoTests = 5
	aborted       = 128 + 6 // as after a failed assert in C
)

// Classify judges a run by how it ended and what it printed. script is the command line, then the
// script or recipe behind it, if known. For CouldNotRun, why is a clause that gives the cause.
func Classify(run proc.Result, script string, r Result) (outcome Outcome, why string) {
	switch {
	case run.TimedOut:
		return CouldNotRun, "it timed out"
	case run.Cancelled:
		return CouldNotRun, "it was interrupted"
	case run.Err != nil:
		return CouldNotRun, text.Line(run.Err.Error())
	case run.Code == 0:
		return Passed, ""
	case run.Signalled && run.Code != aborted:
		return CouldNotRun, "a signal ended it"
	case len(r.Failures) > 0 || len(r.BuildErrors) > 0 || r.rest.testFailed:
		return Failed, ""
	case r.launcher.absent != "":
		return CouldNotRun, "the runner is missing" + quoted(r.launcher.absent)
	}

	// make and pnpm exit with codes of their own, but print those of the commands they ran.
	steps := []step{{code: run.Code}}
	if len(r.launcher.steps) > 0 && (run.Code == makeFailed || r.launcher.codeHidden) {
		steps = r.launcher.steps
	}
	steps = slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return r.foundNoTests(s.code, script) })
	for _, s := range steps {
		if why = r.obstacle(s); why == "" {
			return Failed, ""
		}
	}
	if len(steps) == 0 {
		return Passed, ""
	}
	return CouldNotRun, why
}

// obstacle says what kept a step from giving a verdict, if anything did.
func (r Result) obstacle(s step) string {
	last := r.launcher.last
	switch {
	case s.signal != "":
		return "a signal ended it" + quoted(s.signal)
	case proc.SignalCode(s.code):
		return fmt.Sprintf("a signal ended it (exit %d)", s.code)
	case s.code == proc.NotExecutable, s.code == proc.NotFound && r.complaint("Permission denied") != "": // make says 127 for both
		return "a command is not executable" + quoted(r.complaint("Permission denied", "Is a directory"))
	case s.code == proc.NotFound:
		return "a command was not found" + quoted(r.complaint("not found", "No such file"))
	case r.launcher.codeHidden && saysNotFound(last), strings.Contains(last, "is not recognized as an internal or external command"):
		return "a command was not found" + quoted(last)
	}
	return ""
}

// foundNoTests reports whether an exit code only means that a runner had nothing to run.
func (r Result) foundNoTests(code int, script string) bool {
	last := r.launcher.last
	if code != pytestNoTests && !r.launcher.codeHidden {
		return code == 1 && (last == "no packages to test" || last == "error: No test modules found")
	}
	if counts := strings.Trim(last, "= "); isPytestCounts(counts) {
		return !containsAny(counts, "passed", "failed", "error")
	}
	// With -qq pytest prints nothing, so the exit code is its own if it ran last.
	script = strings.TrimSpace(strings.ReplaceAll(script, "2>&1", ""))
	lastCommand := script[strings.LastIndexAny(script, "\n;&|")+1:]
	return code == pytestNoTests && !r.sawPytest && (runsPytest(lastCommand) || runsPytest(last))
}

func runsPytest(command string) bool {
	return slices.ContainsFunc(strings.Fields(command), func(word string) bool {
		program := strings.TrimSuffix(strings.Trim(word[strings.LastIndexAny(word, `/\`)+1:], `"'`), ".exe")
		return program == "pytest" || program == "py.test" || program == "pytest-3"
	})
}

// complaint returns the last line that holds any of the phrases.
func (r Result) complaint(phrases ...string) string {
	for _, line := range slices.Backward(r.rest.last(tailLines)) {
		if containsAny(line, phrases...) {
			return line
		}
	}
	return ""
}

func quoted(line string) string {
	if line == "" {
		return ""
	}
	return " (" + text.Clip(text.Line(line), 160) + ")"
}
