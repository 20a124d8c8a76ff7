package check

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pawl/internal/testreport"
	"pawl/internal/text"
)

// Origin says whose a failure is.
type Origin string

const (
	// Unknown is a failure of which pawl cannot tell. It counts as new.
	Unknown Origin = "unknown"
	// New is a failure that was not there when the turn began.
	New Origin = "new"
	// Old is a failure that was.
	Old Origin = "old"
	// Flaky is a test that failed and then passed, on the same content and among the same tests.
	Flaky Origin = "flaky"
	// Accepted is a failing test that the person has said may stay so.
	Accepted Origin = "accepted"
)

// Concern says how a turn was about an old failure.
type Concern string

// The concerns.
const (
	NamedInPrompt  Concern = "named-in-prompt"
	RunByAgent     Concern = "run-by-agent"
	FileEdited     Concern = "file-edited"
	MessageChanged Concern = "message-changed"
)

// Form says what kind of thing failed.
type Form string

const (
	// Test is a test with a name.
	Test Form = "test"
	// Error is a build, load, type or lint error.
	Error Form = "error"
	// Command is a failure of which pawl knows only the output.
	Command Form = "command"
)

// Failure is one thing that went wrong in a run.
type Failure struct {
	// Name tells it from the check's other failures, and stays the same when lines move.
	Name string `json:"name"`
	Form Form   `json:"form"`
	// Case holds the place and the message. Only a test has an id there.
	testreport.Case `json:"case"`
	Origin          Origin `json:"origin,omitzero"`
	// Concern is set on an old failure that is sent back all the same.
	Concern Concern `json:"concern,omitzero"`
}

// IsTest reports whether the failure is a named test's.
func (f Failure) IsTest() bool { return f.Form == Test }

// Counts reports whether the failure makes its check fail.
func (f Failure) Counts() bool { return f.Origin == New || f.Origin == Unknown || f.Concern != "" }

// Title names the failure on one short line.
func (f Failure) Title() string {
	if f.IsTest() {
		return text.Clip(text.Line(f.Name), 200)
	}
	return text.Clip(text.Line(text.Squeeze(strings.TrimPrefix(f.File+": "+f.Message, ": "))), 200)
}

// commandName is the name of every failure of the form Command.
const commandName = "the command"

// failuresOf lists what went wrong in a run. None has an origin yet.
func failuresOf(r *Run) (failures []Failure) {
	if r.Outcome != Failed {
		return nil
	}
	report := r.Report()
	for _, c := range report.Failures() {
		failures = append(failures, Failure{Name: c.ID.String(), Form: Test, Case: c})
	}
	for _, d := range report.Errors {
		failures = append(failures, Failure{
			Name: d.File + ": " + signature(d.Code+" "+d.Message), Form: Error,
			Case: testreport.Case{File: d.File, Line: d.Line, Message: d.Message},
		})
	}
	if r.Code == CodeHang {
		failures = append(failures, hangFailure(report))
	} else if len(failures) == 0 {
		failures = append(failures, commandFailure(report))
	}
	return failures
}

// hangFailure goes by the tests that were running. How far the output had got differs each time.
func hangFailure(report *testreport.Report) Failure {
	var running []string
	for _, id := range report.Running {
		running = append(running, id.String())
	}
	slices.Sort(running)
	message := strings.TrimSuffix("it hangs in "+text.List(running, 5), " in ")
	return Failure{Name: commandName, Form: Command, Case: testreport.Case{Message: message}}
}

func commandFailure(report *testreport.Report) Failure {
	output := testreport.Report{Output: report.Output}.Digest(2000)
	return Failure{Name: commandName, Form: Command, Case: testreport.Case{Message: output}}
}

// pairUp finds, for each failure, the same one among the earlier ones, or nil. An error that has
// moved to another file is still the same, but one more of its kind is not.
func pairUp(failures []*Failure, earlier []Failure) []*Failure {
	byName := func(f *Failure) string { return f.Name }
	wherever := func(f *Failure) string {
		if f.Form != Error {
			return f.Name
		}
		return strings.TrimPrefix(f.Name, f.File)
	}
	pairs := make([]*Failure, len(failures))
	for _, key := range []func(*Failure) string{byName, wherever} {
		free := map[string][]*Failure{}
		for i := range earlier {
			if f := &earlier[i]; !slices.Contains(pairs, f) {
				free[key(f)] = append(free[key(f)], f)
			}
		}
		for i, f := range failures {
			if candidates := free[key(f)]; pairs[i] == nil && len(candidates) > 0 {
				pairs[i], free[key(f)] = candidates[0], candidates[1:]
			}
		}
	}
	return pairs
}

// incidental matches what differs between two runs of one and the same failure.
var incidental = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\.\w+:\d+(:\d+)?`, `\bline \d+`, `\(\d+,\d+\)`, `(?m:^[ >]*\d+ *\|)`, // places in files
		`\b\d+(\.\d+)? ?(ns|µs|ms|s|seconds)\b`,                     // durations
		`0x[0-9a-fA-F]{5,}`, `goroutine \d+`, `\(\d{3,}\) panicked`, // addresses and threads
		`(\d{4}[-/]\d\d[-/]\d\d.)?\d\d:\d\d:\d\d(\.\d+)?`, // times
		`(/tmp/|/var/folders/|\\Temp\\)\S*`, `(localhost|127\.0\.0\.1|\[::1\]):\d+`,
	}, "|"))
})

// signature is a message less all that is incidental. The numbers that a test compared stay.
func signature(message string) string {
	return text.Squeeze(incidental().ReplaceAllString(message, ""))
}

// TestFile returns the file that holds a failed test, relative to the root, or "" if none is known.
func (c Check) TestFile(f Failure) string {
	if info, err := os.Stat(filepath.Join(c.suite.Dir, f.Unit)); err == nil && !info.IsDir() {
		return c.fromRoot(f.Unit)
	}
	if f.File == "" || filepath.IsAbs(f.File) {
		return ""
	}
	return c.fromRoot(f.File)
}

// casesOf returns the tests among some failures.
func casesOf(failures []*Failure) (cases []testreport.Case) {
	for _, f := range failures {
		if f.IsTest() {
			cases = append(cases, f.Case)
		}
	}
	return cases
}
