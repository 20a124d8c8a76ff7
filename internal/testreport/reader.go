package testreport

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/text"
)

// Of a longer line, only the beginning and the end are read.
const (
	lineHead = 7500
	lineTail = 500
)

const noFailureNamed = "the output names no failing test"

// maxTasks is how many packages' relayed output is read apart.
const maxTasks = 64

// A Format understands one tool's output.
type Format interface {
	// Read reports whether the line is the tool's. It has no escapes and no blanks at its end.
	// The format that claimed a line is offered the next one first, so that what a test prints is
	// not mistaken for another tool's report.
	Read(line string) bool
	// End is called once, after the last line.
	End()
}

// Source makes a tool's format. Runner is empty for output that is no test runner's.
type Source struct {
	Runner string
	New    func(*Collector) Format
}

// Reader is a writer for the merged output of one run. It is not safe for concurrent use.
type Reader struct {
	// Folder is where the runner runs, relative to the suite's folder, if that is another.
	Folder string
	// RunnerIsLast says that nothing runs after the test runner. What follows its summary is then its
	// own advice, and raises a doubt only if it tells of an error.
	RunnerIsLast bool
	// Log, if set, receives each line as a terminal would show it, without escapes.
	Log io.Writer
	// Events, if set, is offered each line first, as it was written. It is for a runner that prints
	// events and not text.
	Events Format
	// Launcher, if set, is offered each line that no format claims. It reports whether the line
	// comes from a program that only starts others, such as make, and if so whether it is noise.
	Launcher func(line string) (own, noise bool)

	dirs       []string // the suite's folder, as resolved and as given
	sources    []Source
	streams    []*stream // the command's own, and then one for each task that it relays
	collectors []*Collector
	cases      int
	failedRuns int
	output     Output
	partial    []byte // the line being written
	// unexplained is the last line since a runner's summary that nothing accounts for.
	unexplained string
	ended       bool
}

// NewReader returns a reader for a command that runs in dir. Compilers' errors are always read.
func NewReader(dir string, sources ...Source) *Reader {
	r := &Reader{
		dirs:    []string{fspath.Resolve(dir), dir},
		sources: append(slices.Clone(sources), Source{New: newCompiler}),
	}
	r.stream("")
	return r
}

// stream is the formats that read one command's lines.
type stream struct {
	task    string
	formats []Format
	speaker Format // claimed the previous line
}

// stream returns the stream of a task, or nil if there are too many.
func (r *Reader) stream(task string) *stream {
	if at := slices.IndexFunc(r.streams, func(s *stream) bool { return s.task == task }); at >= 0 {
		return r.streams[at]
	}
	if len(r.streams) > maxTasks {
		return nil
	}
	s := &stream{task: task}
	isFolder := task != "" && fspath.IsFolder(filepath.Join(r.dirs[0], task))
	for _, source := range r.sources {
		c := r.Collector(source.Runner)
		if isFolder {
			c.folder = task
		} else {
			c.task = task
		}
		s.formats = append(s.formats, source.New(c))
	}
	r.streams = append(r.streams, s)
	return s
}

func (s *stream) claims(line string) bool {
	first := s.speaker
	if first != nil && first.Read(line) {
		return true
	}
	for _, format := range s.formats {
		if format != first && format.Read(line) {
			s.speaker = format
			return true
		}
	}
	s.speaker = nil
	return false
}

// Collector returns a new collector, for what is known of a runner besides its text.
func (r *Reader) Collector(runner string) *Collector {
	c := &Collector{reader: r, runner: runner}
	r.collectors = append(r.collectors, c)
	return c
}

// Replace ends the output, and lets read fill a collector from the runner's own report. If it
// does, that takes the place of what the runner's text showed. Otherwise the text stands.
func (r *Reader) Replace(runner string, read func(*Collector)) {
	r.end()
	unexplained := r.unexplained
	r.cases = 0
	fresh := r.Collector(runner)
	read(fresh)
	if !fresh.open && fresh.summaries == 0 {
		return
	}
	r.unexplained = ""
	r.collectors = slices.DeleteFunc(r.collectors, func(c *Collector) bool {
		replaced := c.runner == runner && c != fresh
		if replaced && c.summaries > 0 { // only then is it known what came after the tests
			r.unexplained = unexplained
		}
		return replaced
	})
}

// Write never fails.
func (r *Reader) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		var part []byte
		var complete bool
		part, rest, complete = bytes.Cut(rest, []byte{'\n'})
		r.partial = append(r.partial, part...)
		if excess := len(r.partial) - lineHead - lineTail; excess > 0 {
			r.partial = slices.Delete(r.partial, lineHead, lineHead+excess)
		}
		if complete {
			r.endLine()
		}
	}
	return len(p), nil
}

func (r *Reader) endLine() {
	line := string(r.partial)
	r.partial = r.partial[:0]
	if r.Events == nil || !r.Events.Read(line) {
		r.ReadLine(line)
	}
}

// ReadLine reads one line of text, such as one that an event held.
func (r *Reader) ReadLine(line string) {
	line = asShown(line)
	if r.Log != nil {
		_, _ = io.WriteString(r.Log, line+"\n") // a full disk under the log changes no verdict
	}
	task, body := cutTask(line)
	if task != "" {
		if s := r.stream(task); s != nil && s.claims(body) {
			return
		}
	}
	if r.streams[0].claims(line) || body == "" {
		return
	}
	own, noise := false, false
	if r.Launcher != nil {
		own, noise = r.Launcher(line)
	}
	if !noise {
		r.output.add(line)
	}
	// Whether each relayed task is explained is for the launcher to tell.
	if !own && task == "" && !isEpilogue(body) && (!r.RunnerIsLast || isErrorLine(line)) {
		r.unexplained = line
	}
}

// cutTask splits off the prefix that Turborepo, "web:test: ", or pnpm -r, "packages/web test: ",
// gives each line that it relays. A line without one is all body.
func cutTask(line string) (task, body string) {
	prefix, body, found := strings.Cut(line, ": ")
	if !found {
		prefix, found = strings.CutSuffix(line, ":")
	}
	at := strings.IndexAny(prefix, ": ")
	script := prefix[at+1:]
	if !found || at <= 0 || !strings.HasPrefix(script, "test") ||
		strings.ContainsAny(script, " \t./") {
		return "", line
	}
	return prefix[:at], body
}

// asShown returns what a terminal would be left showing of a line.
func asShown(line string) string {
	line = strings.TrimRight(line, "\r")
	line = text.Clean(line[strings.LastIndexByte(line, '\r')+1:])
	return strings.TrimRight(line, " \t")
}

func (r *Reader) end() {
	if r.ended {
		return
	}
	r.ended = true
	if len(r.partial) > 0 {
		r.endLine()
	}
	if r.Events != nil {
		r.Events.End()
	}
	for _, s := range r.streams {
		for _, format := range s.formats {
			format.End()
		}
	}
}

// Report ends the output and returns what it held.
func (r *Reader) Report() Report {
	r.end()
	all := Report{Listed: true, Finished: true, Output: r.output}
	for _, c := range r.collectors {
		all.Cases = append(all.Cases, c.report.Cases...)
		all.Errors = append(all.Errors, c.report.Errors...)
		all.Running = append(all.Running, c.report.Running...)
		all.Complete = append(all.Complete, c.report.Complete...)
		all.Total += c.report.Total
		all.TestingMs += c.report.TestingMs
		all.Omitted += c.report.Omitted
		all.Doubt = cmp.Or(all.Doubt, c.report.Doubt)
		if c.open {
			all.Doubt = cmp.Or(all.Doubt, c.runner+" stopped early")
		}
		if c.open || c.summaries > 0 {
			all.Runner = cmp.Or(all.Runner, c.runner)
			all.Listed = all.Listed && !c.unlisted && !c.open
			all.Finished = all.Finished && !c.stoppedEarly && !c.open
		}
	}
	all.Broken = r.brokenUnits()
	if all.Runner == "" {
		all.Listed, all.Finished = false, false
	}
	switch {
	case all.Doubt != "":
	case len(all.Failures()) == 0:
		all.Doubt = noFailureNamed
	case r.unexplained != "":
		all.Doubt = "something else printed after the tests: " + clipWords(r.unexplained, 100)
	}
	return all
}

// brokenUnits returns the units that could not be built or loaded, if nothing else is in doubt.
func (r *Reader) brokenUnits() (units []string) {
	var doubts, explained []string
	for _, c := range r.collectors {
		if c.open {
			return nil
		}
		units = append(units, c.report.Broken...)
		doubts, explained = append(doubts, c.doubts...), append(explained, c.brokenBy)
	}
	isOther := func(reason string) bool { return !slices.Contains(explained, reason) }
	if r.unexplained != "" || slices.Contains(units, "") || slices.ContainsFunc(doubts, isOther) {
		return nil
	}
	slices.Sort(units)
	return slices.Compact(units)
}

// FailedRuns counts the summaries that followed a failed test.
func (r *Reader) FailedRuns() int { return r.failedRuns }

// QuitEarly reports whether a runner began and printed no summary.
func (r *Reader) QuitEarly() bool {
	r.end()
	return slices.ContainsFunc(r.collectors, func(c *Collector) bool { return c.open })
}

// ShowsPass reports whether the output alone shows that nothing failed: a runner's summary closes
// it, and neither that nor anything before it tells of a fault.
func (r *Reader) ShowsPass() bool {
	report := r.Report()
	return report.Finished && report.Doubt == noFailureNamed && r.unexplained == ""
}
