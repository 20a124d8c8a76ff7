package check

import (
	"cmp"
	"slices"
	"strings"

	"pawl/internal/journal"
	"pawl/internal/proc"
	"pawl/internal/testreport"
)

// Result is the verdict on one check.
type Result struct {
	Check
	// Outcome is Passed where every failure is excused.
	Outcome Outcome `json:"outcome"`
	// Code and Why give the reason for any other outcome, as a reason code and as a clause.
	Code       string `json:"code,omitzero"`
	Why        string `json:"why,omitzero"`
	ExitCode   int    `json:"exitCode,omitzero"`
	DurationMs int64  `json:"durationMs"`
	// Remembered means that a stored run gave the answer, and Spared that no test needed to run.
	Remembered bool `json:"remembered,omitzero"`
	Spared     bool `json:"spared,omitzero"`
	// Subset means that only some of the tests ran on this content.
	Subset bool `json:"subset,omitzero"`
	// Selection says in a clause why tests were run or spared, and SavedMs how much that saved.
	Selection string `json:"selection,omitzero"`
	SavedMs   int64  `json:"savedMs,omitzero"`
	// Void marks a pass during which the content changed.
	Void bool `json:"void,omitzero"`
	// Failures holds all that went wrong, excused or not.
	Failures []Failure `json:"failures,omitempty"`
	// Known lists the names of the accepted ones.
	Known []string `json:"known,omitempty"`
	// Untold says why pawl could not tell whether the failures are old, if it tried.
	Untold string `json:"untold,omitzero"`
	// NoTests means that it passed because its runner found no test.
	NoTests bool `json:"noTests,omitzero"`
	// Missing lists tests that ran before the turn and no longer do.
	Missing []string `json:"missing,omitempty"`
	// DueToCI means that the failures go away without the CI=true that pawl sets.
	DueToCI bool `json:"dueToCI,omitzero"`
	// Alone is the command that runs the failed tests by themselves, if there is one.
	Alone string `json:"alone,omitzero"`
	// Install is the command that brings the dependencies which the check lacks.
	Install string `json:"install,omitzero"`
	// Log is the path of the output of a run that did not pass.
	Log string `json:"log,omitzero"`

	report testreport.Report
	// cutShort means that the run left out tests that were due.
	cutShort bool
	// toldBefore means that the session has heard already why the check is not started.
	toldBefore bool
	// obstacle says what may hide new type or lint errors, if the session has yet to hear of it.
	obstacle string
	// unsaved is why the check's memory could not be updated.
	unsaved error
}

// Counted returns the failures that make the check fail.
func (r Result) Counted() []Failure {
	return slices.DeleteFunc(slices.Clone(r.Failures), func(f Failure) bool { return !f.Counts() })
}

// excused returns the failures of one origin that do not count.
func (r Result) excused(origin Origin) []Failure {
	return slices.DeleteFunc(slices.Clone(r.Failures), func(f Failure) bool {
		return f.Origin != origin || f.Counts()
	})
}

func (r Result) entry(session string) journal.Entry {
	e := journal.Entry{
		Kind: string(r.Outcome), Gate: Gate, Code: r.Code, Session: session,
		Subject: r.Label(), Reason: r.Selection, DurationMs: r.DurationMs,
	}
	if detail := r.detail(); detail != "" {
		e.Reason = strings.TrimSuffix(detail+"; "+r.Selection, "; ")
	}
	// A type or lint check that cannot tell must not make the last verdict look like trouble.
	if r.Outcome == Passed && (r.Remembered || r.Spared) || r.Code == CodeUntold {
		e.Kind = journal.Spared
	}
	return e
}

// Report holds the results of one call of [Executor.Run].
type Report []Result

func (r Report) with(outcome Outcome) Report {
	return slices.DeleteFunc(slices.Clone(r), func(result Result) bool {
		return result.Outcome != outcome
	})
}

// Place words a report for a reader who is in another work tree than its root.
func (r Report) Place(root string) {
	for i := range r {
		r[i].elsewhere = root
		if r[i].Alone == "" {
			r[i].Alone = "cd " + proc.Quote(root) + " && " + proc.Self() + " check"
		} else if r[i].Dir == "." {
			r[i].Alone = "cd " + proc.Quote(root) + " && " + r[i].Alone
		}
	}
}

// Failed reports whether any check found a fault.
func (r Report) Failed() bool { return len(r.with(Failed)) > 0 }

// Passed reports whether every test check gave a result, and no check found a fault.
func (r Report) Passed() bool {
	return !r.Failed() && !slices.ContainsFunc(r.with(NotRun), Result.RunsTests)
}

// Proven reports whether every check passed, on content that is still there.
func (r Report) Proven() bool {
	return r.Passed() && !slices.ContainsFunc(r, func(result Result) bool { return result.Void })
}

// Counted returns the failures that make the checks fail.
func (r Report) Counted() (failures []Failure) {
	for _, result := range r {
		failures = append(failures, result.Counted()...)
	}
	return failures
}

// Unsaved returns why a check's accepted failures could not be stored.
func (r Report) Unsaved() (err error) {
	for _, result := range r {
		err = cmp.Or(err, result.unsaved)
	}
	return err
}
