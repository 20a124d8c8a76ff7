package check

// This file makes the sentences of a report: what the agent is sent, and what the person is told.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/proc"
	"pawl/internal/runner"
	"pawl/internal/testreport"
	"pawl/internal/text"
	"pawl/internal/turn"
)

const (
	// textLimit leaves room for what callers add within a host's 10,000 characters.
	textLimit = 7500
	// maxShown is how many failed checks are shown in full.
	maxShown = 8
)

// The reason codes of the notices that a report gives.
const (
	NoticeUnchecked = "unchecked"
	NoticeTooSlow   = "too-slow"
	NoticeVoid      = "pass-void"
	NoticeOld       = "old-failures"
	NoticeFlaky     = "flaky-tests"
	NoticeAccepted  = "accepted-failures"
	NoticeMissing   = "tests-missing"
	NoticeCI        = "due-to-ci"
)

// Notice is a line that tells the person what a pass would otherwise hide.
type Notice = turn.Notice

func titles(failures []Failure, most int) string {
	names := make([]string, len(failures))
	for i, f := range failures {
		names[i] = f.Title()
	}
	return text.List(names, most)
}

// detail says in a clause what there is to say beyond the outcome.
func (r Result) detail() string {
	switch {
	case r.Outcome == NotRun, r.Code == CodeHang:
		return text.Line(r.Why)
	case r.Outcome == Failed:
		return cmp.Or(titles(r.Counted(), 5), fmt.Sprintf("exit %d", r.ExitCode))
	case r.Void:
		return "files changed while it ran"
	case len(r.Failures) > 0:
		return "excused: " + titles(r.Failures, 5)
	}
	return ""
}

// Text describes, for the agent, the checks that failed, or else those that did not run.
func (r Report) Text() string {
	var sections []string
	failed := r.with(Failed)
	if len(failed) == 0 {
		for _, notice := range r.with(NotRun).Notices() {
			sections = append(sections, notice.Text)
		}
		return strings.Join(sections, "\n")
	}
	shown := failed[:min(len(failed), maxShown)]
	for _, result := range shown {
		sections = append(sections, result.text(textLimit/len(shown)))
	}
	if more := len(failed) - len(shown); more > 0 {
		sections = append(sections, text.Count(more, "more check")+" failed.")
	}
	return strings.Join(sections, "\n\n")
}

func (r Result) text(limit int) string {
	head, foot := r.headline(), strings.Join(r.remarks(), "\n")
	body := r.Digest(max(limit-len(head)-len(foot), 200))
	return strings.TrimSpace(head + "\n" + strings.TrimRight(body, "\n") + "\n" + foot)
}

// headline is the line that the person sees too, so it names the tests.
func (r Result) headline() string {
	counted := r.Counted()
	tests := slices.DeleteFunc(slices.Clone(counted), func(f Failure) bool { return !f.IsTest() })
	broken := slices.DeleteFunc(slices.Clone(tests), func(f Failure) bool { return f.Origin != New })
	allOld := !slices.ContainsFunc(counted, func(f Failure) bool { return f.Origin != Old })
	switch {
	case r.Kind != runner.Test:
		return fmt.Sprintf("%s FAILED: this turn brought in %s under %s.",
			strings.ToUpper(string(r.Kind)), text.Count(len(counted), "error"), r.FullLabel())
	case r.Code == CodeHang:
		return fmt.Sprintf("TESTS HANG: %s: %s.", r.FullLabel(), r.Why)
	case allOld:
		return "TESTS STILL FAIL: " + titles(counted, 3) + " failed before this turn too."
	case len(broken) > 0:
		return fmt.Sprintf("TESTS FAILED: this turn broke %s: %s.",
			text.Count(len(broken), "test"), titles(broken, 3))
	case len(tests) > 0:
		return fmt.Sprintf("TESTS FAILED: %s: %s.", r.FullLabel(), titles(tests, 3))
	}
	return fmt.Sprintf("TESTS FAILED: %s exited %d.", r.FullLabel(), r.ExitCode)
}

// Digest shows the failures that count, each marked with whose it is. Without any, it shows the end
// of the output.
func (r Result) Digest(limit int) string {
	shown := r.report
	shown.Cases, shown.Errors = nil, nil
	for _, f := range r.Counted() {
		switch f.Form {
		case Test:
			f.ID.Name += f.mark()
			shown.Cases = append(shown.Cases, f.Case)
		case Error:
			shown.Errors = append(shown.Errors, testreport.Diagnostic{
				File: f.File, Line: f.Line, Message: f.Message,
			})
		}
	}
	return shown.Digest(limit)
}

func (f Failure) mark() string {
	switch f.Concern {
	case NamedInPrompt:
		return " (old: it failed before this turn, and the prompt names it)"
	case RunByAgent:
		return " (old: it failed before this turn, and you ran it)"
	case FileEdited:
		return " (old: it failed before this turn, which edited its file)"
	case MessageChanged:
		return " (old: it failed before this turn, but in another way)"
	}
	if f.Origin == New {
		return " (this turn's: it did not fail when the turn began)"
	}
	return ""
}

func (r Result) remarks() (lines []string) {
	var running []string
	for _, id := range r.report.Running {
		running = append(running, text.Line(id.String()))
	}
	if len(running) > 0 {
		lines = append(lines, "Still running when it was stopped: "+text.List(running, 5))
	}
	if old := len(r.excused(Old)) + len(r.excused(Accepted)); old > 0 {
		lines = append(lines,
			"Left out, as not yours to fix: "+text.Count(old, "failure")+" from before this turn.")
		if !slices.ContainsFunc(r.Counted(), func(f Failure) bool { return f.Form != Command }) {
			lines = append(lines, "Those do not explain it: "+text.Line(r.report.Doubt)+".")
		}
	}
	if r.Untold != "" {
		lines = append(lines, "pawl cannot tell whether this failed before the turn: "+
			text.Clip(text.Line(r.Untold), 300)+".")
	}
	if r.DueToCI {
		lines = append(lines, "It passes without CI=true, which pawl sets for the tests.")
	}
	if r.Log != "" {
		lines = append(lines, "Full log: "+text.Line(r.Log))
	}
	return lines
}

// Again returns the commands that run the failures again: the tests alone, where that can be done.
func (r Report) Again() (commands []string) {
	for _, result := range r.with(Failed) {
		if result.Alone == "" || len(result.Alone) > 500 || len(commands) == 3 {
			return []string{proc.Self() + " check"}
		}
		commands = append(commands, result.Alone)
	}
	return commands
}

// Summary tells the person, on one line, what is failing.
func (r Report) Summary() string {
	var clauses []string
	acceptable := false
	for _, result := range r.with(Failed) {
		clauses = append(clauses, result.Label()+": "+text.Clip(result.detail(), 300))
		// Only named tests can be accepted, and one that is known to be new should not be.
		mayBeOld := func(f Failure) bool { return f.IsTest() && f.Origin == Unknown }
		if result.report.Doubt == "" && slices.ContainsFunc(result.Counted(), mayBeOld) {
			acceptable = true
		}
	}
	summary := "Still failing: " + text.List(clauses, 4) + "."
	if acceptable {
		summary += " If that is an old failure, accept it with: " + proc.Self() + " check --accept"
	}
	return summary
}

// Excused names, in a clause, the failures that do not count and why. It is empty if there are
// none.
func (r Report) Excused() string {
	var names []string
	for _, result := range r {
		for _, f := range result.Failures {
			if !f.Counts() {
				names = append(names, fmt.Sprintf("%s (%s)", f.Title(), f.Origin))
			}
		}
	}
	return text.List(names, 5)
}

// Notices tells the person what a pass would otherwise hide.
func (r Report) Notices() (notices []Notice) {
	for _, result := range r {
		notices = append(notices, result.notices()...)
	}
	return notices
}

func (r Result) notices() (notices []Notice) {
	add := func(code, format string, args ...any) {
		notices = append(notices, Notice{Code: code, Text: fmt.Sprintf(format, args...)})
	}
	if r.obstacle != "" {
		add(NoticeUnchecked, "pawl may miss new errors of %s, as %s. See: %s",
			r.Label(), r.obstacle, r.inFolder(r.Command))
	}
	if r.Kind != runner.Test {
		return notices
	}
	label, pawl := r.FullLabel(), proc.Self()
	switch {
	case r.Code == CodePartlyRun:
		add(NoticeTooSlow,
			"pawl checked only a part of %s: %s. To run it all, with no time limit: %s check",
			label, r.detail(), pawl)
	case r.Code == CodeNoTime && r.toldBefore:
	case r.Outcome == NotRun && (r.Code == CodeTimedOut || r.Code == CodeNoTime):
		add(NoticeTooSlow,
			"pawl did not check %s: %s. In .claude/pawl.json, raise stopGate.timeoutMs or "+
				"set stopGate.command to a quicker subset; %s check has no time limit.", label, r.detail(), pawl)
	case r.Code == CodeHidden || r.Code == runner.CodeQuitEarly:
		add(NoticeUnchecked, "pawl could not check all of %s: %s. See: %s check", label, r.detail(), pawl)
	case r.Install != "":
		add(NoticeUnchecked, "pawl could not run %s: %s. Install them with: %s",
			label, r.detail(), r.Install)
	case r.Outcome == NotRun:
		add(NoticeUnchecked, "pawl could not run %s: %s. Mend that or set stopGate.command in "+
			".claude/pawl.json, then try: %s check", label, r.detail(), pawl)
	case r.Void:
		add(NoticeVoid,
			"pawl: %s passed, but files changed while it ran, so that pass is not remembered. "+
				"If the tests write them, list them in stopGate.ignore.", label)
	}
	if old := r.excused(Old); len(old) > 0 {
		add(NoticeOld, "pawl: %s has %s from before this turn: %s.",
			r.Label(), text.Count(len(old), "old failure"), titles(old, 5))
	}
	if flaky := r.excused(Flaky); len(flaky) > 0 {
		add(NoticeFlaky, "pawl: %s has %s, which failed and then passed: %s.",
			r.Label(), text.Count(len(flaky), "flaky test"), titles(flaky, 5))
	}
	if known := r.excused(Accepted); len(known) > 0 {
		add(NoticeAccepted, "pawl: %s still has %s: %s.",
			r.Label(), text.Count(len(known), "known failure"), titles(known, 10))
	}
	if len(r.Missing) > 0 {
		add(NoticeMissing, "pawl: %s no longer runs %s, which ran before this turn.",
			r.Label(), text.Line(text.List(r.Missing, 5)))
	}
	if r.DueToCI {
		add(NoticeCI, `pawl: %s fails only with CI=true, which pawl sets. To run it without, put `+
			`{"stopGate": {"env": {"CI": ""}}} in .claude/pawl.json.`, r.Label())
	}
	return notices
}
