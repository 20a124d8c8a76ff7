package runner

import (
	"cmp"
	"os/exec"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/scan"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// Outcome is what a run says about the code.
type Outcome string

// The outcomes. Only Failed is a finding: NotRun proves nothing either way.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	NotRun Outcome = "not-run"
)

// The reason codes of a [Result].
const (
	// CodePassed is an exit code of 0, and CodeNoTests a runner that found nothing to run.
	CodePassed  = "passed"
	CodeNoTests = "no-tests"

	// CodeFailed is any other exit code, and CodeCrashed a signal that a program brought on itself.
	CodeFailed  = "failed"
	CodeCrashed = "crashed"

	// CodeTimedOut is Failed if a failure was printed before the time ran out, and else NotRun.
	CodeTimedOut = "timed-out"

	// The rest are NotRun. CodeQuitEarly is an exit code of 0 from tests that began and did not end.
	CodeQuitEarly      = "quit-early"
	CodeInterrupted    = "interrupted"
	CodeKilled         = "killed"
	CodeNotStarted     = "not-started"
	CodeMissingProgram = "missing-program"
	CodeNoDependencies = "no-dependencies"
	// CodeReportRefused is a runner that would not start with what pawl added for its report, as a
	// version that pawl does not know might. Run it again with [Request.NoReport].
	CodeReportRefused = "report-refused"
	// CodeUnproven is a run of the agent's that shows neither a pass nor a failure.
	CodeUnproven = "unproven"
)

// Result is what a run showed.
type Result struct {
	Outcome Outcome
	Code    string
	// Why gives the cause as a clause, for every code but CodePassed and CodeFailed.
	Why string
	// Install is the command to run in the suite's folder, with CodeNoDependencies.
	Install string
	Report  testreport.Report
}

// Finish ends the output, and judges the run by how it ended and what it showed.
func (inv *Invocation) Finish(ended proc.Result) Result {
	for _, j := range inv.jobs {
		if j.collect != nil {
			inv.reader.Replace(j.tool.name, j.collect)
		}
	}
	result := inv.judge(ended, inv.reader.Report())
	report := &result.Report
	doubt := func(reason string) { report.Doubt, report.Broken = cmp.Or(report.Doubt, reason), nil }
	if len(report.Failures())+len(report.Broken) > 0 && inv.stopsSilently() {
		doubt(report.Runner + " stopped at a failure")
		report.Finished, report.Complete = false, nil
	}
	switch {
	case result.Outcome == Passed:
		report.Doubt, report.Broken = "", nil
	case result.Code == CodeCrashed:
		showCrash(report, result.Why)
	case result.Code == CodeTimedOut:
		report.Doubt, report.Broken = result.Why, nil
	case inv.launcher.otherStepFailed():
		doubt("another step of the recipe failed")
	case inv.launcher.failedPackages > inv.reader.FailedRuns():
		doubt("a package failed without naming a test")
	case inv.hidesSteps():
		doubt("the steps after the failed tests may not have run")
	}
	return result
}

func (inv *Invocation) judge(ended proc.Result, report testreport.Report) Result {
	result := func(outcome Outcome, code, why string) Result {
		return Result{Outcome: outcome, Code: code, Why: why, Report: report}
	}
	named := len(report.Failures()) > 0
	switch {
	case ended.Cancelled:
		return result(NotRun, CodeInterrupted, "it was interrupted")
	case ended.TimedOut && (named || len(report.Errors) > 0 && report.Runner != ""):
		return result(Failed, CodeTimedOut, "it timed out")
	case ended.TimedOut:
		return result(NotRun, CodeTimedOut, "it timed out")
	case ended.Err != nil:
		return result(NotRun, CodeNotStarted, text.Line(ended.Err.Error()))
	case ended.Code == 0 && inv.reader.QuitEarly():
		return result(NotRun, CodeQuitEarly,
			"it exited with 0 before its tests had ended"+quoted(report.Doubt))
	case ended.Code == 0:
		return result(Passed, CodePassed, "")
	}

	exits := inv.launcher.exits(ended.Code)
	if at := slices.IndexFunc(exits, exit.crashed); at >= 0 {
		return result(Failed, CodeCrashed, "it crashed ("+exits[at].describe()+")")
	}
	if ended.Signalled {
		return result(NotRun, CodeKilled, "a signal ended it ("+exit{code: ended.Code}.describe()+")")
	}
	if inv.refusedReport(report) {
		return result(NotRun, CodeReportRefused, "the runner refused pawl's request for a report")
	}
	missing := inv.missingProgram(exits, report)
	if install := inv.install(report, missing != ""); install != "" {
		uninstalled := result(NotRun, CodeNoDependencies, "its dependencies are not installed")
		uninstalled.Install = install
		return uninstalled
	}
	exits = slices.DeleteFunc(exits, func(e exit) bool { return inv.foundNoTests(e.code, report) })
	killed := len(exits) > 0 && !slices.ContainsFunc(exits, func(e exit) bool { return !e.killed() })
	switch {
	case named || len(report.Errors) > 0 || report.Output.NamesFailure():
	case len(exits) == 0:
		return result(Passed, CodeNoTests, "it found no tests")
	case missing != "":
		return result(NotRun, CodeMissingProgram, missing)
	case killed:
		return result(NotRun, CodeKilled, "a signal ended it ("+exits[0].describe()+")")
	}
	return result(Failed, CodeFailed, "")
}

// refusedReport reports whether no test ran, and the runner's complaint names what pawl added.
func (inv *Invocation) refusedReport(report testreport.Report) bool {
	complains := func(line string) bool {
		isEcho, _ := (&launcher{inFooter: true}).read(line) // a launcher repeats the whole command
		return !isEcho && scan.Contains(line, inv.asked...)
	}
	return len(report.Cases) == 0 && slices.ContainsFunc(mentions(report, ""), complains)
}

// showCrash puts a crash in the report: on the tests that were running, or else as an error.
func showCrash(report *testreport.Report, why string) {
	report.Doubt, report.Broken = why, nil
	if len(report.Running) == 0 {
		report.Errors = append(report.Errors, testreport.Diagnostic{Code: CodeCrashed, Message: why})
	}
	for _, id := range report.Running {
		report.Cases = append(report.Cases, testreport.Case{
			ID: id, Status: testreport.Failed, Message: why, Crashed: true,
		})
	}
}

// stopsSilently reports whether a runner was told to end at a failure, and does not say when it
// has.
func (inv *Invocation) stopsSilently() bool {
	jobs := inv.jobs
	if len(jobs) == 0 {
		jobs = wholeJobs(inv.plan, Request{}, "")
	}
	return slices.ContainsFunc(jobs, func(j *job) bool {
		stops := j.tool.stopsSilently
		return stops != nil && stops(j.dir, append(j.tool.options.read(j.added), j.args...))
	})
}

// hidesSteps reports whether a recipe that [Suite.Steps] cannot split goes on after its tests, with
// anything that could fail for a reason of its own.
func (inv *Invocation) hidesSteps() bool {
	mayFail := func(c call) bool {
		showsCoverage := scan.HasPrefix(spell(c.words), "go tool cover", "coverage html", "coverage xml")
		return !c.isUtility() && !showsCoverage
	}
	return slices.ContainsFunc(inv.plan.steps, func(s step) bool {
		at := slices.IndexFunc(s.calls, call.runsTests)
		goesOn := s.plain && scan.Contains(s.source, "--no-bail", "--continue")
		return at >= 0 && !goesOn && slices.ContainsFunc(s.calls[at+1:], mayFail)
	})
}

// foundNoTests reports whether an exit code only means that the last runner had nothing to run.
func (inv *Invocation) foundNoTests(code int, report testreport.Report) bool {
	calls := inv.plan.calls()
	for _, t := range tools() {
		ranLast := len(calls) > 0 && calls[len(calls)-1].tool != nil &&
			calls[len(calls)-1].tool.name == t.name
		if t.foundNoTests != nil && (ranLast || inv.plan.unknown() && report.Runner == t.name) &&
			t.foundNoTests(code, report) {
			return true
		}
	}
	return false
}

// missingProgram says which program could not be started, as a clause, or returns "". Shells say so
// in the user's language, so it goes by exit codes, and by looking for the programs that they name.
func (inv *Invocation) missingProgram(exits []exit, report testreport.Report) string {
	if inv.launcher.absent != "" {
		return "the runner is missing" + quoted(inv.launcher.absent)
	}
	startFailed := !slices.ContainsFunc(exits, func(e exit) bool {
		return e.code != proc.NotFound && e.code != proc.NotExecutable
	})
	lastLines := testreport.Output{
		Tail: []string{bySystem("", inv.launcher.beforeLast), inv.launcher.last},
	}
	for _, c := range slices.Concat(inv.plan.wrappers, inv.plan.calls()) {
		program := c.words[0].text
		complaint := lastLines.Last(": "+program+":", "'"+program+"'", `"`+program+`"`,
			"not found: "+program)
		if complaint != "" && (startFailed || inv.launcher.hidesCodes()) && !c.isUtility() &&
			!isInstalled(c.dir, program) {
			return "a command was not found" + quoted(complaint)
		}
	}
	if !startFailed {
		return ""
	}
	denied := report.Output.Last("Permission denied", "Is a directory")
	if denied != "" || exits[0].code == proc.NotExecutable {
		return "a command is not executable" + quoted(denied)
	}
	return "a command was not found" + quoted(report.Output.Last("not found", "No such file"))
}

func isInstalled(dir, program string) bool {
	if strings.ContainsAny(program, `/\`) {
		return fspath.Exists(call{dir: dir}.path(program))
	}
	_, err := exec.LookPath(program)
	return err == nil || isPackageProgram(dir, program)
}

// install returns the command that would bring what the run lacked, or "".
func (inv *Invocation) install(report testreport.Report, programMissing bool) string {
	for _, c := range slices.Concat(inv.plan.calls(), inv.plan.wrappers) {
		if c.tool == nil || c.tool.install == nil {
			continue
		}
		if command := c.tool.install(openFolder(c.dir), report, programMissing); command != "" {
			return inFolder(inv.dir, c.dir, command)
		}
	}
	return ""
}

// mentions returns what follows a phrase in a report's messages and output, up to each line's end.
func mentions(report testreport.Report, phrase string) []string {
	all := slices.Concat(report.Output.Errors, report.Output.Tail)
	for _, d := range report.Errors {
		all = append(all, d.Message)
	}
	for _, c := range report.Failures() {
		all = append(all, c.Message)
	}
	var found []string
	for line := range strings.SplitSeq(strings.Join(all, "\n"), "\n") {
		if _, rest, ok := strings.Cut(line, phrase); ok {
			found = append(found, rest)
		}
	}
	return found
}

func quoted(line string) string {
	if line == "" {
		return ""
	}
	return " (" + text.Clip(text.Line(line), 160) + ")"
}
