package digest

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/text"
)

// Bounds on what is kept of one run.
const (
	maxFailures    = 2000
	maxBuildErrors = 100
	maxScopes      = 20000
	maxIDLength    = 500
)

// findings is what the formats have made of the output so far.
type findings struct {
	dirs        []string // the run's folder, as given and as resolved
	failures    []Failure
	buildErrors []Failure
	unlisted    int            // failures past maxFailures
	namesakes   map[string]int // how often each ID has failed
	finished    map[string]bool
	doubts      string // the first reason to think that more went wrong than the named tests
	unexplained string // the last line since a runner's summary that nothing accounts for
	sawPytest   bool
	task        string // whose line is being read, where a monorepo tool relays several
}

func newFindings(dir string) *findings {
	return &findings{dirs: []string{dir, fspath.Resolve(dir)}, namesakes: map[string]int{}, finished: map[string]bool{}}
}

// draft is a failure whose lines are still being read.
type draft struct {
	name, file string
	line       int
	message    excerpt
}

// locate sets the place, unless one is known.
func (d *draft) locate(file string, line int) {
	if d.line == 0 && line > 0 {
		d.file, d.line = file, line
	}
}

// fail records a failed test. Tests that share a name are told apart by a number.
func (f *findings) fail(scope string, d *draft) {
	if len(f.failures) == maxFailures {
		f.unlisted++
		f.doubt("more than " + strconv.Itoa(maxFailures) + " tests failed")
		return
	}
	if f.task != "" {
		scope = f.task + " " + scope
		f.doubt("a tool that runs several tasks may have stopped at the first that failed")
	}
	id := text.Clip(scope+scopeSeparator+d.name, maxIDLength)
	if f.namesakes[id]++; f.namesakes[id] > 1 {
		id += " #" + strconv.Itoa(f.namesakes[id])
	}
	f.failures = append(f.failures, Failure{ID: id, File: f.relative(d.file), Line: d.line, Message: d.message.String()})
}

// broke records a failure that is no test's: code that did not compile or load, or a crash.
func (f *findings) broke(reason string, d *draft) {
	f.doubt(reason)
	failure := Failure{File: f.relative(d.file), Line: d.line, Message: d.message.String()}
	if f.task != "" {
		failure.Message += " (in " + f.task + ")"
	}
	if len(f.buildErrors) < maxBuildErrors && !slices.Contains(f.buildErrors, failure) {
		f.buildErrors = append(f.buildErrors, failure)
	}
}

func (f *findings) doubt(reason string) {
	if f.doubts == "" {
		f.doubts = reason
	}
}

// finish records that a runner's report has ended. complete says that it ran every test of the scope
// and named each that failed; if it did not, otherwise says why.
func (f *findings) finish(scope string, complete bool, otherwise string) {
	f.unexplained = ""
	if !complete {
		f.doubt(otherwise)
	} else if len(f.finished) < maxScopes && f.task == "" {
		f.finished[scope] = true
	}
}

// relative spells a path the same in every checkout.
func (f *findings) relative(file string) string {
	file = strings.TrimPrefix(file, "file://")
	if filepath.IsAbs(file) {
		for _, dir := range f.dirs {
			if rel, ok := fspath.Within(dir, file); ok {
				return rel
			}
		}
	}
	return strings.TrimPrefix(filepath.ToSlash(file), "./")
}

// queue holds drafts until their scope is known. It keeps one more than can be recorded, so that the
// overflow is noticed.
type queue []*draft

func (q *queue) add(name string) *draft {
	d := &draft{name: name}
	if len(*q) <= maxFailures {
		*q = append(*q, d)
	}
	return d
}

// Bounds on one failure's message.
const (
	excerptHead  = 10
	excerptTail  = 6
	excerptWidth = 300
)

// excerpt keeps the first and last lines of a message: a test that logs a lot fails at the end.
type excerpt struct {
	lines []string
	cut   bool
}

func (e *excerpt) add(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	if len(e.lines) == excerptHead+excerptTail {
		e.lines, e.cut = slices.Delete(e.lines, excerptHead, excerptHead+1), true
	}
	e.lines = append(e.lines, text.Clip(line, excerptWidth))
}

func (e *excerpt) empty() bool { return len(e.lines) == 0 }

func (e *excerpt) String() string {
	lines := e.lines
	if e.cut {
		lines = slices.Concat(lines[:excerptHead], []string{"…"}, lines[excerptHead:])
	}
	return strings.Join(lines, "\n")
}
