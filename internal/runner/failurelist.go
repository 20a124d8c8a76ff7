package runner

import (
	"slices"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// failureList is the common part of the formats whose runner describes each failure in a block of
// lines, and then counts its tests. The tests that passed are counted and not named.
type failureList struct {
	out   *testreport.Collector
	suite string
	// current is the failure whose block is being read. One without a name is no single test's.
	current *testreport.Entry
	// named counts the blocks since the last summary.
	named int
	// summed says that the summary has been read, so that the runner's last remarks may follow.
	summed bool
	// listed says that this runner has named the tests that passed after all.
	listed bool
}

// open begins the block of a failed test, or with "" that of a failure outside any test.
func (l *failureList) open(name string) {
	l.End()
	l.out.Begin()
	l.current, l.summed = &testreport.Entry{Name: name}, false
	l.named++
}

// End records the failure whose block was being read.
func (l *failureList) End() {
	switch {
	case l.current == nil:
	case l.current.Name == "":
		l.out.Error(failedOutsideTests, l.current)
	default:
		l.out.Add(l.suite, l.current)
	}
	l.current = nil
}

// sum records the runner's counts. stopped is a [testreport.Summary.Stopped].
func (l *failureList) sum(total, failed int, stopped string) {
	l.End()
	summary := testreport.Summary{Suite: l.suite, Total: total, Stopped: stopped}
	if l.named < failed {
		summary.Incomplete = l.suite + "'s output does not name every failure"
	}
	l.out.Finish(summary)
	if !l.listed {
		l.out.Unlisted()
	}
	l.named, l.summed = 0, true
}

// addFrame takes a frame of a stack that is printed innermost first. The first one in the project's
// own code is the failure's place, and the last one in a test file tells the test's own file.
func (l *failureList) addFrame(file string, line int) {
	if !isOwnCode(l.out, file) {
		return
	}
	l.current.Locate(file, line)
	if NamedAsTest(file) {
		l.current.Unit = file
	}
}

// isOwnCode reports whether a file that a runner names is the project's, and not a dependency's.
func isOwnCode(out *testreport.Collector, file string) bool {
	return out.Within(file) && !Foreign(out.Relative(file)) && !strings.HasPrefix(file, "<")
}

// isCounts reports whether a line begins with a number, and holds each of the words.
func isCounts(line string, words ...string) bool {
	_, rest := scan.Number(line)
	for _, word := range words {
		if !strings.Contains(rest, word) {
			return false
		}
	}
	return rest != line
}

// countAfter returns the number that follows a label, as in "Failures: 3", or 0.
func countAfter(line, label string) int {
	_, rest, _ := strings.Cut(line, label)
	n, _ := scan.Number(strings.TrimSpace(rest))
	return n
}

// cutNumbered returns what follows the number in a heading such as "3) name".
func cutNumbered(line string) (title string, ok bool) {
	_, rest := scan.Number(line)
	title, ok = strings.CutPrefix(rest, ") ")
	return title, ok && rest != line
}

// hasBail is the [tool.stopsSilently] of a runner that only its arguments can make stop early.
func hasBail(_ string, args arguments) bool { return args.hasRole(roleBail) }

// allFrom reports whether the job is to run named tests, all of them of one [testreport.ID.Suite].
func (j *job) allFrom(suite string) bool {
	for _, test := range j.tests {
		if family, _, _ := strings.Cut(test.ID.Suite, " "); family != suite {
			return false
		}
	}
	return len(j.tests) > 0 && !j.args.has("--")
}

// eachTest returns what spell gives for the job's tests, in order and without repeats.
func (j *job) eachTest(spell func(testreport.Case) string) []string {
	var all []string
	for _, test := range j.tests {
		all = append(all, spell(test))
	}
	slices.Sort(all)
	return slices.Compact(all)
}
