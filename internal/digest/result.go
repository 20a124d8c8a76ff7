package digest

import (
	"slices"
	"strings"
)

// scopeSeparator parts an ID into the unit that a runner reports on, and a test's name within it.
const scopeSeparator = ": "

// Failure is a failed test, or an error outside any test.
type Failure struct {
	// ID names a test the same in every run and checkout: "example.com/shop: TestRefund",
	// "pytest: tests/test_shop.py::test_refund". It is empty for an error outside any test.
	ID      string
	File    string // as the runner gave it, relative to its folder where possible; may be empty
	Line    int    // 0 if unknown
	Message string
}

// Result is what a run's output held.
type Result struct {
	Failures    []Failure // tests, in the order reported
	BuildErrors []Failure // code that did not compile or load, and crashes
	// Attributed says that the Failures are all that went wrong, and that the runner ran to its end.
	Attributed bool
	Doubt      string // why not, as a clause

	unlisted  int
	finished  map[string]bool
	sawPytest bool // it ran tests, so it did not exit for want of any
	launcher  launcher
	rest      remainder
	hidden    []Failure // taken out by Without
}

// IDs returns the IDs of the failed tests.
func (r Result) IDs() []string {
	ids := make([]string, len(r.Failures))
	for i, failure := range r.Failures {
		ids[i] = failure.ID
	}
	return ids
}

// Without returns r less the failed tests that have the given IDs.
func (r Result) Without(ids []string) Result {
	all := r.Failures
	r.Failures, r.hidden = nil, slices.Clone(r.hidden)
	for _, failure := range all {
		if slices.Contains(ids, failure.ID) {
			r.hidden = append(r.hidden, failure)
		} else {
			r.Failures = append(r.Failures, failure)
		}
	}
	return r
}

// Cleared reports whether the run shows that a test no longer fails: its runner got through the
// test's whole package or suite, and neither the test nor one around it failed. A test that a build
// error, a crash or an early stop kept from running is not cleared.
func (r Result) Cleared(id string) bool {
	scope, _, _ := strings.Cut(id, scopeSeparator)
	finished := r.finished[scope] || strings.HasPrefix(scope, cargoScope+" ") && r.finished[cargoScope]
	holdsIt := func(f Failure) bool { return f.ID == id || hasAnyPrefix(id, f.ID+"/", f.ID+nameJoiner) }
	return finished && r.unlisted == 0 && !slices.ContainsFunc(r.Failures, holdsIt) && !slices.ContainsFunc(r.hidden, holdsIt)
}
