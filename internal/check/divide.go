package check

// A test file is the usual unit of a selection, as its tests are the likeliest to lean on each
// other. This file runs only some tests of a file where the others would take noticeably long.

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"pawl/internal/runner"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

const (
	// worthDividing is how long the tests that a file could do without must take.
	worthDividing = 150 * time.Millisecond
	// maxNamed is how many tests one run names, which keeps its command line short.
	maxNamed = 60
)

// divide limits units to the tests that the change can reach, but for those that failed last.
func (p *plan) divide(reached map[string][]string, failed []string) {
	spared := map[string]time.Duration{}
	for _, c := range p.basis.Report().Cases {
		if tests := reached[c.Unit]; tests != nil && !isAmong(c, tests) {
			spared[c.Unit] += time.Duration(c.DurationMs) * time.Millisecond
		}
	}
	p.only = map[string][]string{}
	room := maxNamed
	mostSparedFirst := func(a, b string) int { return cmp.Compare(spared[b], spared[a]) }
	for _, unit := range slices.SortedStableFunc(slices.Values(p.queue), mostSparedFirst) {
		tests := reached[unit]
		if spared[unit] >= worthDividing && len(tests) <= room && !slices.Contains(failed, unit) {
			p.only[unit], room = tests, room-len(tests)
			p.times.known[unit] = max(0, p.times.known[unit]-spared[unit])
		}
	}
	if len(p.only) > 0 {
		p.why += fmt.Sprintf("; in %s only the tests that are reached ran", text.Count(len(p.only), "file"))
	}
}

// undivide queues a failed stage again with whole files, and reports whether it did. That is for a
// test in an edited file, as no earlier run can show that it does without its neighbours.
func (p *plan) undivide(ctx context.Context, j *job, t *trial) bool {
	if len(t.request.Units) == 0 {
		return false // The whole suite has run.
	}
	again := false
	for _, f := range t.with(New, Unknown) {
		if p.only[f.Unit] != nil && (j.executor.Start == nil || j.edited(ctx, j.fromRoot(f.Unit))) {
			delete(p.only, f.Unit)
			again = true
		}
	}
	if again {
		p.queue = slices.Concat(t.request.Units, p.queue)
	}
	return again
}

// isAmong reports whether a case belongs to one of a file's top-level tests or classes.
func isAmong(c testreport.Case, tests []string) bool {
	if len(tests) == 0 {
		return false
	}
	_, name, byPytest := strings.Cut(c.ID.Title(), "::")
	if !byPytest { // unittest gives module.Class.test.
		test, _, _ := strings.Cut(c.ID.Name, " ")
		name = path.Base(path.Dir(strings.ReplaceAll(test, ".", "/")))
	}
	return slices.Contains(tests, name[:strings.IndexAny(name+" ", ":[ ")])
}

func isDivided(request runner.Request, unit string) bool {
	return request.Only[unit] != nil || request.Skip[unit] != nil
}

func wholeAndDivided(request runner.Request) (whole, divided []string) {
	for _, unit := range request.Units {
		if isDivided(request, unit) {
			divided = append(divided, unit)
		} else {
			whole = append(whole, unit)
		}
	}
	return whole, divided
}
