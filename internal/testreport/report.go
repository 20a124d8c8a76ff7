// Package testreport says what happened in a test run, test by test.
//
// A [Reader] takes a command's output as it streams by, in bounded memory, and offers each line to
// a list of [Format]s. A format knows one tool's output and tells its [Collector] what it finds.
// The formats that many tools share are here: TAP, compilers' errors and JUnit XML. Those of a
// single tool are in package runner. Lines that no format claims are kept as plain text.
//
// The outcome is a [Report], which can be stored as JSON. [Report.Digest] turns it into the few
// lines that a colleague would paste.
package testreport

import (
	"slices"
	"strings"

	"pawl/internal/scan"
)

// NameSeparator stands between a test's file, its groups and its title in a name.
const NameSeparator = " > "

// ID names a test the same in every run and checkout.
type ID struct {
	// Suite is what the runner reports on as a whole: a Go package, a cargo target, or else the
	// runner's own name.
	Suite string `json:"suite"`
	// Name is the test's name in the suite. Tests that share one get " #2", " #3" and so on.
	Name string `json:"name"`
}

// String gives "example.com/shop: TestRefund" or "pytest: tests/test_shop.py::test_refund".
func (id ID) String() string { return id.Suite + ": " + id.Name }

// ParseID is the reverse of [ID.String].
func ParseID(s string) ID {
	suite, name, _ := strings.Cut(s, ": ")
	return ID{Suite: suite, Name: name}
}

// Title is the name without the number that tells namesakes apart.
func (id ID) Title() string {
	if at := strings.LastIndex(id.Name, " #"); at >= 0 {
		if n, rest := scan.Number(id.Name[at+2:]); n > 1 && rest == "" {
			return id.Name[:at]
		}
	}
	return id.Name
}

// Holds reports whether other is this test or one of its subtests.
func (id ID) Holds(other ID) bool {
	rest, found := strings.CutPrefix(other.Name, id.Name)
	return id.Suite == other.Suite && found &&
		(rest == "" || scan.HasPrefix(rest, "/", NameSeparator))
}

// Status is how a test ended.
type Status string

// The statuses. An expected failure and a test marked to do count as skipped.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Case is one test's result.
type Case struct {
	ID      ID     `json:"id"`
	Status  Status `json:"status"`
	Message string `json:"message,omitzero"`
	// File and Line say where it failed, or else where it is declared, as far as the runner tells.
	// File is relative to the suite's folder if it lies within.
	File       string `json:"file,omitzero"`
	Line       int    `json:"line,omitzero"`
	DurationMs int64  `json:"durationMs,omitzero"`
	// Unit is what the runner can be told to run: a test file or a package's folder, relative to
	// the suite's folder. It is empty if that is not known.
	Unit string `json:"unit,omitzero"`
	// Crashed marks a panic, a fatal signal or a data race.
	Crashed bool `json:"crashed,omitzero"`
}

// Diagnostic is a fault that is no single test's: a build, load, type or lint error, or a crash.
type Diagnostic struct {
	File    string `json:"file,omitzero"`
	Line    int    `json:"line,omitzero"`
	Code    string `json:"code,omitzero"`
	Message string `json:"message"`
}

// Report is what one run's output held.
type Report struct {
	Cases  []Case       `json:"cases,omitempty"`
	Errors []Diagnostic `json:"errors,omitempty"`
	// Runner is the tool whose output was recognised, or the first of several.
	Runner string `json:"runner,omitzero"`
	// Listed says that Cases holds every test that ran, passed ones too.
	Listed bool `json:"listed,omitzero"`
	// Total is how many tests the runner says that it ran, skipped ones included, or 0.
	Total int `json:"total,omitzero"`
	// TestingMs adds up the times of go test's packages, which leave out their building.
	TestingMs int64 `json:"testingMs,omitzero"`
	// Finished says that the runner's closing summary was seen, and that it did not stop early.
	Finished bool `json:"finished,omitzero"`
	// Doubt is empty when the failed cases are provably all that went wrong. Otherwise it says why
	// not, as a clause. A run that passed has none.
	Doubt string `json:"doubt,omitzero"`
	// Broken lists the units that could not be built or loaded, if they are the only cause of Doubt.
	// The other units' results are then as sure as ever.
	Broken []string `json:"broken,omitempty"`
	// Running lists the tests that had begun and not ended when the output stopped. A runner that
	// tells no more than the file gives that as the name.
	Running []ID `json:"running,omitempty"`
	// Complete lists the values of [ID.Suite] that ran to their end with every failure named.
	Complete []string `json:"complete,omitempty"`
	// Omitted counts the failed tests that there was no room for in Cases.
	Omitted int `json:"omitted,omitzero"`
	// Output is what is kept of the lines that no format claimed.
	Output Output `json:"output,omitzero"`
}

// Failures returns the cases that failed.
func (r Report) Failures() []Case {
	var failures []Case
	for _, c := range r.Cases {
		if c.Status == Failed {
			failures = append(failures, c)
		}
	}
	return failures
}

// Without returns the report less the cases with the given ids. It is meant for showing the rest:
// ask the whole report whether a test is [Report.Cleared].
func (r Report) Without(ids []ID) Report {
	r.Cases = slices.DeleteFunc(slices.Clone(r.Cases), func(c Case) bool {
		return slices.Contains(ids, c.ID)
	})
	return r
}

// Cleared reports whether a run that was not narrowed shows that a test no longer fails: the test
// or one around it passed, or its runner got through its whole suite, and neither it nor a test
// around or within it failed.
// A test that a build error, a crash or an early stop kept from running is not cleared.
func (r Report) Cleared(id ID) bool {
	passed := false
	for _, c := range r.Cases {
		if c.Status == Failed && (c.ID.Holds(id) || id.Holds(c.ID)) {
			return false
		}
		passed = passed || c.Status == Passed && c.ID.Holds(id)
	}
	// "cargo" stands for each target, such as "cargo --lib".
	family, _, _ := strings.Cut(id.Suite, " ")
	complete := slices.Contains(r.Complete, id.Suite) || slices.Contains(r.Complete, family)
	return passed || complete && r.Omitted == 0
}
