package testreport

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/text"
)

// Bounds on what is kept of one run.
const (
	// MaxFailures is also the most that a format should hold back while it reads.
	MaxFailures = 2000
	// MaxCases counts passed and skipped tests. Past it, a report is no longer Listed.
	MaxCases    = 200_000
	maxErrors   = 100
	maxIDLength = 500
)

// Collector receives what one format, or one report file, says about a run.
type Collector struct {
	reader *Reader
	runner string
	// task names the package whose output a monorepo tool relays, if that is no folder.
	task string
	// folder is where the runner ran, if the relaying tool says so.
	folder string

	report Report
	// failed counts the failures so far, and failedBefore those up to the last summary.
	failed, failedBefore int
	namesakes            map[ID]int
	// open says that the runner has begun, and has not printed its summary since.
	open bool
	// summaries counts the calls of Finish, and sinceSummary the cases added after the last.
	summaries    int
	sinceSummary int
	stoppedEarly bool
	unlisted     bool
	// doubts holds each reason for doubt, and brokenBy the one that the broken units stand for.
	doubts   []string
	brokenBy string
}

// Entry is a test or an error whose lines are still being read.
type Entry struct {
	Name string
	// Status is Failed if it is left empty.
	Status Status
	// File and Unit are absolute, or relative to the folder that the runner ran in.
	File, Unit string
	Line       int
	Code       string
	DurationMs int64
	Crashed    bool
	Message    Excerpt
}

// Locate sets the place, unless one is known. A line of 0 is no place.
func (e *Entry) Locate(file string, line int) {
	if e.Line == 0 && line > 0 {
		e.File, e.Line = file, line
	}
}

// Summary is what a runner's closing lines say.
type Summary struct {
	// Suite is the [ID.Suite] of the tests that it covers.
	Suite string
	// Total counts all tests, skipped ones included.
	Total int
	// TestingMs is how long the tests' process ran, for a runner that builds it first.
	TestingMs int64
	// Stopped is why the runner did not get to every test, as a clause, or empty if it did.
	Stopped string
	// Incomplete is why something failed that no case stands for, as a clause, or empty.
	Incomplete string
}

// Begin says that the runner has started. Unless [Collector.Finish] follows, it quit early.
func (c *Collector) Begin() { c.open = true }

// Add records a test's result.
func (c *Collector) Add(suite string, e *Entry) {
	c.open = true
	c.sinceSummary++
	status := cmp.Or(e.Status, Failed)
	switch {
	case status == Failed && c.failed == MaxFailures:
		c.report.Omitted++
		c.unlisted = true
		c.Doubt("more than " + strconv.Itoa(MaxFailures) + " tests failed")
		return
	case status == Failed:
		c.failed++
	case c.reader.cases == MaxCases:
		c.unlisted = true
		return
	default:
		c.reader.cases++
	}
	result := Case{
		ID: c.unique(c.id(suite, e.Name)), Status: status, File: c.Relative(e.File), Line: e.Line,
		DurationMs: e.DurationMs, Unit: c.Relative(e.Unit), Crashed: e.Crashed,
	}
	if status == Failed {
		result.Message = c.portable(e.Message.String())
	}
	c.report.Cases = append(c.report.Cases, result)
}

func (c *Collector) id(suite, name string) ID {
	if c.task != "" {
		suite = c.task + " " + suite
	}
	// The clone keeps a short name from holding on to the long line that it was cut from.
	return ID{Suite: suite, Name: strings.Clone(text.Clip(name, maxIDLength-len(suite+": ")))}
}

func (c *Collector) unique(id ID) ID {
	if c.namesakes == nil {
		c.namesakes = map[ID]int{}
	}
	c.namesakes[id]++
	if n := c.namesakes[id]; n > 1 {
		id.Name += " #" + strconv.Itoa(n)
	}
	return id
}

// Error records a fault that is no single test's. The reason is a clause such as "the build
// failed".
func (c *Collector) Error(reason string, e *Entry) {
	c.Doubt(reason)
	found := Diagnostic{
		File: c.Relative(e.File), Line: e.Line, Code: e.Code, Message: c.portable(e.Message.String()),
	}
	if c.task != "" {
		found.Message += " (in " + c.task + ")"
	}
	if len(c.report.Errors) < maxErrors && !slices.Contains(c.report.Errors, found) {
		c.report.Errors = append(c.report.Errors, found)
	}
}

// Doubt records a reason to think that more went wrong than the failed tests. The first one stays.
func (c *Collector) Doubt(reason string) {
	c.report.Doubt = cmp.Or(c.report.Doubt, reason)
	if reason != "" && !slices.Contains(c.doubts, reason) && len(c.doubts) < maxErrors {
		c.doubts = append(c.doubts, reason)
	}
}

// Broken records a unit that could not be built or loaded. It stands for each doubt with that reason.
func (c *Collector) Broken(reason, unit string) {
	c.Doubt(reason)
	c.report.Broken, c.brokenBy = append(c.report.Broken, c.Relative(unit)), reason
}

// Running records a test that had begun and not ended when the output stopped.
func (c *Collector) Running(suite, name string) {
	if len(c.report.Running) < maxErrors {
		c.report.Running = append(c.report.Running, c.id(suite, name))
	}
}

// Finish records a runner's summary, after its cases. The tests count as listed if as many were
// added since the last summary as this one counts.
func (c *Collector) Finish(s Summary) {
	c.Explained()
	c.Count(s)
}

// Count is [Collector.Finish] for a summary that is recorded some lines after it was printed.
func (c *Collector) Count(s Summary) {
	c.report.Total += s.Total
	c.report.TestingMs += s.TestingMs
	c.unlisted = c.unlisted || c.sinceSummary < s.Total
	c.open, c.sinceSummary = false, 0
	c.summaries++
	if c.failed > c.failedBefore {
		c.reader.failedRuns++
	}
	c.failedBefore = c.failed
	c.stoppedEarly = c.stoppedEarly || s.Stopped != ""
	reason := cmp.Or(s.Stopped, s.Incomplete)
	c.Doubt(reason)
	if reason == "" && s.Suite != "" {
		c.Complete(s.Suite)
	}
}

// Complete says that a suite ran to its end with every failure named. A summary says so too.
func (c *Collector) Complete(suite string) {
	if len(c.report.Complete) < MaxCases {
		c.report.Complete = append(c.report.Complete, c.id(strings.Clone(suite), "").Suite)
	}
}

// Unlisted says that tests ran which were neither added nor counted.
func (c *Collector) Unlisted() { c.unlisted = true }

// Explained says that the output so far is the runner's own, where no summary follows to say so.
func (c *Collector) Explained() { c.reader.unexplained = "" }

// Relative spells a path as it is in every checkout: from the suite's folder, with forward slashes.
// A file outside that folder keeps its absolute path.
func (c *Collector) Relative(file string) string {
	if address, err := url.Parse(file); err == nil && address.Scheme == "file" {
		file = address.Path
		if filepath.VolumeName(strings.TrimPrefix(file, "/")) != "" {
			file = file[1:]
		}
	}
	if file == "" {
		return ""
	}
	if !filepath.IsAbs(file) {
		return path.Join(cmp.Or(c.folder, c.reader.Folder), filepath.ToSlash(file))
	}
	for _, dir := range c.reader.dirs {
		if rel, ok := fspath.Within(dir, file); ok {
			return rel
		}
	}
	return filepath.ToSlash(file)
}

// Absolute returns the full path of a file that the runner names.
func (c *Collector) Absolute(file string) string {
	file = filepath.FromSlash(c.Relative(file))
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(c.reader.dirs[0], file)
}

// Within reports whether a file that the runner names lies in the suite's folder.
func (c *Collector) Within(file string) bool { return filepath.IsLocal(c.Relative(file)) }

// portable takes the suite's folder out of the paths in a message, so that the same failure reads
// the same in a copy of the project.
func (c *Collector) portable(message string) string {
	for _, dir := range c.reader.dirs {
		if dir != filepath.Dir(dir) {
			message = strings.ReplaceAll(message, "file://"+dir+"/", "")
			message = strings.ReplaceAll(message, dir+string(filepath.Separator), "")
		}
	}
	return message
}

// Bounds on one message.
const (
	excerptHead  = 12
	excerptTail  = 8
	excerptWidth = 300
)

// Excerpt keeps the first and last lines of a message: a test that logs a lot fails at the end.
// The zero value is empty.
type Excerpt struct {
	lines []string
	cut   bool
}

// Add appends the lines of s, but for blank ones and the stack frames of other people's code.
func (e *Excerpt) Add(s string) {
	for line := range strings.SplitSeq(s, "\n") {
		line = asShown(line)
		if strings.TrimSpace(line) == "" || isForeignFrame(line) {
			continue
		}
		if len(e.lines) == excerptHead+excerptTail {
			e.lines = slices.Delete(e.lines, excerptHead, excerptHead+1)
			e.cut = true
		}
		e.lines = append(e.lines, clipWords(line, excerptWidth))
	}
}

// Len is the number of lines kept.
func (e *Excerpt) Len() int { return len(e.lines) }

// String joins the lines, with an ellipsis where some were left out.
func (e *Excerpt) String() string {
	lines := e.lines
	if e.cut {
		lines = slices.Concat(lines[:excerptHead], []string{"…"}, lines[excerptHead:])
	}
	return strings.Join(lines, "\n")
}
