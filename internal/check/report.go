package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/journal"
	"pawl/internal/proc"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// Outcome is how a check ended.
type Outcome string

// The outcomes. Only Failed is a finding: NotRun lets a turn end, but proves nothing.
const (
	Passed Outcome = journal.Passed
	Failed Outcome = journal.Failed
	NotRun Outcome = journal.NotRun
)

// Result is one check's outcome on some content.
type Result struct {
	Check
	Outcome    Outcome `json:"outcome"`
	Remembered bool    `json:"remembered,omitzero"`
	// Void marks a pass during which the content changed.
	Void       bool  `json:"void,omitzero"`
	Code       int   `json:"exitCode,omitzero"`
	DurationMs int64 `json:"durationMs"`
	// Why says why it did not run, and Slow whether time was the cause.
	Why  string `json:"why,omitzero"`
	Slow bool   `json:"-"`
	// Known lists the accepted failures, which the outcome discounts.
	Known []string `json:"known,omitempty"`
	// Log is the path of the output of a run that failed.
	Log string `json:"log,omitzero"`

	digest testreport.Report
	// unsaved is why the check's history could not be updated.
	unsaved error
}

// Label names a check on one line, with its folder unless that is the root.
func (c Check) Label() string {
	label := text.Clip(text.Line(c.Name), 200)
	if c.Dir != "." {
		label += " (in " + text.Line(c.Dir) + ")"
	}
	return label
}

// fullLabel adds the command to the label of a check that has a name of its own.
func (c Check) fullLabel() string {
	if c.Command == "" || c.Command == c.Name {
		return c.Label()
	}
	return c.Label() + " [" + text.Clip(text.Line(c.Command), 200) + "]"
}

// detail says in a clause what there is to say beyond the outcome.
func (r Result) detail() string {
	switch {
	case r.Outcome == NotRun:
		return text.Line(r.Why)
	case r.Outcome == Failed:
		output := text.Squeeze(r.digest.Digest(200))
		return cmp.Or(text.List(r.failedIDs(), 5), fmt.Sprintf("exit %d, %s", r.Code, text.Line(output)))
	case r.Void:
		return "files changed while it ran"
	case len(r.Known) > 0:
		return "known failures: " + text.List(r.Known, 5)
	}
	return ""
}

// Report holds the results of one run of the checks.
type Report []Result

func (r Report) with(outcome Outcome) Report {
	return slices.DeleteFunc(slices.Clone(r), func(result Result) bool { return result.Outcome != outcome })
}

// Failed reports whether any check found a fault.
func (r Report) Failed() bool { return len(r.with(Failed)) > 0 }

// Passed reports whether every check ran and passed.
func (r Report) Passed() bool { return len(r.with(Passed)) == len(r) }

// Proven reports whether every check passed, on content that is still there.
func (r Report) Proven() bool {
	return r.Passed() && !slices.ContainsFunc(r, func(result Result) bool { return result.Void })
}

// Unsaved returns why a check's history, with its known failures, could not be stored.
func (r Report) Unsaved() (err error) {
	for _, result := range r {
		err = cmp.Or(err, result.unsaved)
	}
	return err
}

// textLimit leaves room for what callers add within a host's 10,000 characters.
const (
	textLimit = 8000
	maxShown  = 8
)

// Text describes, for the agent, the checks that failed, or else those that did not run.
func (r Report) Text() string {
	failed := r.with(Failed)
	if len(failed) == 0 {
		return strings.Join(r.with(NotRun).Notices(), "\n")
	}
	shown := failed[:min(len(failed), maxShown)]
	var sections []string
	for _, result := range shown {
		head := fmt.Sprintf("TESTS FAILED: %s exited %d.\n", result.fullLabel(), result.Code)
		if len(result.Known) > 0 && len(result.digest.Failures()) == 0 {
			head += "Known failures do not explain it: " + text.Line(result.digest.Doubt) + ".\n"
		}
		foot := ""
		if result.Log != "" {
			foot = "\nFull log: " + text.Line(result.Log)
		}
		body := result.digest.Digest(max(textLimit/len(shown)-len(head)-len(foot), 200))
		sections = append(sections, head+strings.TrimRight(body, "\n")+foot)
	}
	if more := len(failed) - len(shown); more > 0 {
		sections = append(sections, text.Count(more, "more check")+" failed.")
	}
	return strings.Join(sections, "\n\n")
}

// Summary tells the user, on one line, what is failing.
func (r Report) Summary() string {
	var clauses []string
	for _, result := range r.with(Failed) {
		clauses = append(clauses, result.Label()+": "+text.Clip(result.detail(), 300))
	}
	return fmt.Sprintf("Still failing: %s. If that is an old failure, accept it with: %s check --accept", text.List(clauses, 4), proc.Self())
}

// Notices tells the user what a pass would otherwise hide.
func (r Report) Notices() []string {
	var notices []string
	for _, result := range r {
		label := result.fullLabel()
		switch {
		case result.Slow:
			notices = append(notices, fmt.Sprintf("pawl did not check %s: %s. In .claude/pawl.json, raise stopGate.timeoutMs or set stopGate.command to a quicker subset; %s check has no time limit.", label, result.detail(), proc.Self()))
		case result.Outcome == NotRun:
			notices = append(notices, fmt.Sprintf("pawl could not run %s: %s. Mend that or set stopGate.command in .claude/pawl.json, then try: %s check", label, result.detail(), proc.Self()))
		case result.Void:
			notices = append(notices, fmt.Sprintf("pawl: %s passed, but files changed while it ran, so that pass is not remembered. If the tests write them, list them in stopGate.ignore.", label))
		}
		if len(result.Known) > 0 {
			notices = append(notices, fmt.Sprintf("pawl: %s still has %s: %s.", result.Label(), text.Count(len(result.Known), "known failure"), text.List(result.Known, 10)))
		}
	}
	return notices
}
