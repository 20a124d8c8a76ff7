// Package digest reads a test run's output as it streams by, in bounded memory, and says what failed.
package digest

import (
	"bytes"
	"strings"

	"pawl/internal/text"
)

// Of a longer line, only the beginning and the end are read.
const (
	lineHead = 1500
	lineTail = 500
)

// Digest is a writer for the merged output of one run. It is not safe for concurrent use.
type Digest struct {
	found    *findings
	panel    panel
	tasks    []*task
	launcher launcher
	rest     remainder
	partial  []byte // the line being written
	previous string
	result   *Result
}

// New returns a digest for a command that runs in dir. Paths below dir are shown relative to it.
func New(dir string) *Digest {
	found := newFindings(dir)
	return &Digest{found: found, panel: newPanel(found)}
}

// Write never fails.
func (d *Digest) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		var part []byte
		var complete bool
		part, rest, complete = bytes.Cut(rest, []byte{'\n'})
		if complete && len(d.partial) == 0 && len(part) <= lineHead+lineTail {
			d.read(part)
			continue
		}
		d.collect(part)
		if complete {
			d.read(d.partial)
			d.partial = d.partial[:0]
		}
	}
	return len(p), nil
}

func (d *Digest) collect(part []byte) {
	d.partial = append(d.partial, part...)
	if excess := len(d.partial) - lineHead - lineTail; excess > 0 {
		d.partial = append(d.partial[:lineHead], d.partial[lineHead+excess:]...)
	}
}

func (d *Digest) read(raw []byte) {
	if string(raw) == d.previous { // a loop gone wild costs one comparison a line
		return
	}
	d.previous = string(raw)
	line := asShown(d.previous)
	if d.relayed(line) || d.panel.claims(line) {
		return
	}
	if line != "" {
		d.rest.add(line)
		if !d.launcher.read(line) && !isEpilogue(line) {
			d.found.unexplained = line
		}
	}
}

// asShown returns what a terminal would be left showing of a line.
func asShown(line string) string {
	if strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) {
		line = strings.TrimRight(line, "\r")
		line = text.Clean(line[strings.LastIndexByte(line, '\r')+1:])
	}
	return strings.TrimRight(line, " \t")
}

// Result ends the output and returns what it held.
func (d *Digest) Result() Result {
	if d.result == nil {
		if len(d.partial) > 0 {
			d.read(d.partial)
		}
		for _, t := range d.tasks {
			d.found.task = t.name
			t.end()
		}
		d.found.task = ""
		d.panel.end()
		doubt := d.doubt()
		d.result = &Result{
			Failures: d.found.failures, BuildErrors: d.found.buildErrors, Attributed: doubt == "", Doubt: doubt,
			unlisted: d.found.unlisted, finished: d.found.finished, sawPytest: d.found.sawPytest,
			launcher: d.launcher, rest: d.rest,
		}
	}
	return *d.result
}

func (d *Digest) doubt() string {
	switch {
	case d.found.doubts != "":
		return d.found.doubts
	case len(d.found.failures) == 0:
		return "the output names no failing test"
	case d.launcher.otherStepFailed():
		return "another step of the recipe failed"
	case d.found.unexplained != "":
		return "something else printed after the tests: " + text.Clip(d.found.unexplained, 100)
	}
	return ""
}
