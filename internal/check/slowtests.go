package check

// Most of a Go suite's time often goes to a few tests that sleep or wait. This file leaves out those
// that a change cannot reach, and has the quick tests run before those that it can.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pawl/internal/runner"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

const (
	// slowTest is how long a test must take to be worth naming.
	slowTest = 50 * time.Millisecond
	// worthSkipping is how long a suite's slow tests must take together.
	worthSkipping = 500 * time.Millisecond
)

// topLevelName returns the Go function that a test or a subtest belongs to.
func topLevelName(id testreport.ID) string {
	function, _, _ := strings.Cut(id.Title(), "/")
	return function
}

// functionTimes returns how long each Go test function took, by unit and name. One whose subtests
// run side by side reports no time of its own, so it gets the longest of theirs.
func functionTimes(report *testreport.Report) map[string]map[string]time.Duration {
	times := map[string]map[string]time.Duration{}
	for _, c := range report.Cases {
		if times[c.Unit] == nil {
			times[c.Unit] = map[string]time.Duration{}
		}
		name := topLevelName(c.ID)
		times[c.Unit][name] = max(times[c.Unit][name], time.Duration(c.DurationMs)*time.Millisecond)
	}
	return times
}

// slowTests names the slowest tests of a Go suite, if leaving them out would be felt.
func (j *job) slowTests(basis *Run, makeup runner.Makeup) []string {
	// A later step may judge the coverage, which some of the tests would not meet.
	judgesCoverage := makeup.OtherSteps && strings.Contains(j.Command+j.suite.Recipe, "cover")
	skipsItself := strings.Contains(j.Command+j.suite.Recipe, "-skip")
	if !slices.Equal(makeup.Testers, []string{"go"}) || judgesCoverage || skipsItself {
		return nil
	}
	slow := map[string]time.Duration{}
	var total time.Duration
	for _, tests := range functionTimes(basis.Report()) {
		for name, took := range tests {
			if took >= slowTest {
				slow[name], total = slow[name]+took, total+took
			}
		}
	}
	if total < worthSkipping {
		return nil
	}
	names := slices.SortedFunc(maps.Keys(slow), func(a, b string) int {
		return cmp.Or(cmp.Compare(slow[b], slow[a]), cmp.Compare(a, b))
	})
	return names[:min(len(names), maxNamed)]
}

// skipSlowTests leaves out the spared tests, given the slow ones that each unit holds. A test that
// failed last always runs. If the other slow tests take most of the time, they are put off.
func (p *plan) skipSlowTests(held map[string][]string, spared, failed []string) {
	for _, unit := range failed {
		spared = slices.DeleteFunc(spared, func(name string) bool { return slices.Contains(held[unit], name) })
	}
	p.skip, p.slow = map[string][]string{}, map[string][]string{}
	times, skipped := functionTimes(p.basis.Report()), 0
	// A run from Go's cache takes no time, but still reports how long each test once took.
	var longestLeft time.Duration
	for _, unit := range p.queue {
		var all, ofSpared, ofSlow time.Duration
		for name, took := range times[unit] {
			all += took
			if slices.Contains(held[unit], name) {
				ofSlow += took
				if slices.Contains(spared, name) {
					ofSpared += took
				} else {
					longestLeft = max(longestLeft, took)
				}
			}
		}
		for _, name := range held[unit] {
			if p.slow[unit] = append(p.slow[unit], name); slices.Contains(spared, name) {
				p.skip[unit] = append(p.skip[unit], name)
				skipped++
			}
		}
		took := p.times.of(unit)
		without := func(part time.Duration) time.Duration {
			return took - time.Duration(float64(took-p.times.loading)*float64(part)/float64(max(all, 1)))
		}
		p.quick += without(ofSlow)
		p.times.known[unit] = without(ofSpared)
	}
	total := max(p.times.of(p.queue...), longestLeft)
	if !p.failFast || total < worthALead || p.quick > total/quickShare {
		p.slow = nil
	}
	if skipped > 0 {
		p.why += fmt.Sprintf("; it cannot reach %s", text.Count(skipped, "slow test"))
	}
}

// skippedNames returns the tests that a request leaves out of its units.
func skippedNames(request runner.Request) (names []string) {
	for _, unit := range request.Units {
		names = append(names, request.Skip[unit]...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
