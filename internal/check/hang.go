package check

// A run that meets its limit may only be slow, as after a cold build, or may never end. This file
// tells the two apart by the check's earlier runs.

import (
	"context"
	"io"
	"slices"
	"time"

	"pawl/internal/scan"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// hangFactor is how many times its earlier time a run, or a test in it, must take to be hanging.
const hangFactor = 5

// whyItHangs says in a clause what shows that a run hangs, or returns "" if nothing does.
func (j *job) whyItHangs(run *Run) string {
	if run.Code != CodeTimedOut || run.DurationMs < run.LimitMs/2 {
		return ""
	}
	slowestMs, everPassed := j.slowestPass()
	slowest := time.Duration(slowestMs) * time.Millisecond
	if everPassed && run.DurationMs > hangFactor*slowestMs {
		return "used to pass in " + text.Duration(slowest)
	}
	makeup := j.suite.Makeup()
	basis := j.basis(makeup)
	if basis == nil || run.silence.Milliseconds() < run.LimitMs/2 {
		return ""
	}
	// Silence shows nothing while a compiler may be at work.
	mayBuild := func(tester string) bool { return !scan.OneOf(tester, "jest vitest mocha pytest unittest") }
	running := run.Report().Running
	wasTesting := len(running) > 0 || len(makeup.Testers) > 0 && !makeup.OtherSteps &&
		!slices.ContainsFunc(makeup.Testers, mayBuild)
	earlier, isTimed := longestTime(basis.Report(), running)
	if isTimed && run.silence > hangFactor*earlier ||
		wasTesting && everPassed && run.silence > 2*slowest {
		return "printed nothing for the last " + text.Duration(run.silence)
	}
	return ""
}

// longestTime returns the longest time that any of the tests took in a report, and whether that is
// known. A test that the report lacks may take as long as any other.
func longestTime(report *testreport.Report, tests []testreport.ID) (took time.Duration, known bool) {
	times, longest := map[testreport.ID]int64{}, int64(0)
	for _, c := range report.Cases {
		if c.Status == testreport.Passed {
			times[c.ID], longest = c.DurationMs, max(longest, c.DurationMs)
		}
	}
	for _, id := range tests {
		ms, found := times[id]
		if !found {
			ms = longest
		}
		took = max(took, time.Duration(ms)*time.Millisecond)
	}
	// Some runners time no test.
	return took, len(tests) > 0 && longest > 0
}

// watchedOutput notes when a run last printed. What it prints as it is ended does not count.
type watchedOutput struct {
	io.Writer
	ctx  context.Context
	last time.Time
}

func (w *watchedOutput) Write(p []byte) (int, error) {
	if w.ctx.Err() == nil {
		w.last = time.Now()
	}
	return w.Writer.Write(p)
}

// silence returns how long the run had been silent when its time ran out.
func (w *watchedOutput) silence() time.Duration {
	deadline, _ := w.ctx.Deadline()
	return max(0, deadline.Sub(w.last))
}
