package check

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"pawl/internal/installed"
	"pawl/internal/proc"
	"pawl/internal/redact"
	"pawl/internal/runner"
	"pawl/internal/snapshot"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// environment returns the changes to pawl's own environment that the tests get.
func (j *job) environment() []string {
	settings, _ := j.project.Settings()
	env := slices.Concat(j.executor.Env, proc.TestEnv())
	for _, name := range slices.Sorted(maps.Keys(settings.StopGate.Env)) {
		env = append(env, name+"="+settings.StopGate.Env[name])
	}
	return env
}

// execute runs the check in the work tree. A request that the runner cannot honour runs it whole.
func (j *job) execute(ctx context.Context, request runner.Request) *Run {
	j.ran = true
	j.dropStaleCaches(ctx)
	run := j.start(ctx, j.suite, request, j.environment())
	if j.foundNothing(run, request) {
		j.asWritten = true
		plain := j.start(ctx, j.suite, request, j.environment())
		plain.DurationMs += run.DurationMs
		// If that shows no test either, the first run says so more surely.
		if plain.Outcome != Passed || plain.Report().Total > 0 {
			run = plain
		}
	}
	j.result.DurationMs += run.DurationMs
	if j.now != nil {
		run.Snapshot = j.now.ID
	}
	j.distrust(run)
	return run
}

// dropStaleCaches keeps the tests from seeing what a changed file held before.
func (j *job) dropStaleCaches(ctx context.Context) {
	var since []snapshot.ID
	if start := j.executor.Start; start != nil {
		since = append(since, start.Snapshot.ID)
	}
	if len(j.runs) > 0 {
		since = append(since, j.runs[0].Snapshot)
	}
	for _, id := range since {
		if changes := j.changes(ctx, id, j.now); changes != nil {
			installed.DropStaleBytecode(j.project.Root(), changes.Paths())
		}
	}
}

// foundNothing reports whether a run passed without a single test, where there should be some. A
// project's own settings can read the options that pawl adds as a choice of tests.
func (j *job) foundNothing(run *Run, request runner.Request) bool {
	report := run.Report()
	if j.asWritten || run.Code != runner.CodePassed || !report.Listed || len(report.Cases) > 0 {
		return false
	}
	if basis := j.basis(j.suite.Makeup()); basis != nil && len(request.Units) > 0 {
		return slices.ContainsFunc(unitsOf(basis.Report()), func(unit string) bool {
			return slices.Contains(request.Units, unit) && !isDivided(request, unit)
		})
	}
	return run.Scope == Whole
}

// start runs a suite's command, wherever its folder is, and reads the output.
func (j *job) start(
	ctx context.Context, suite runner.Suite, request runner.Request, env []string,
) *Run {
	e := j.executor
	run := &Run{
		Check: j.Label(), By: e.By, Session: e.Session, Setup: j.setup, LimitMs: j.limitMs(),
		Scope: Whole, Outcome: NotRun,
	}
	scratch, err := os.MkdirTemp("", "pawl-run-")
	if err == nil {
		defer func() { _ = os.RemoveAll(scratch) }()
	}
	request.Env = env
	invocation, ok := suite.Prepare(request, scratch)
	if !ok {
		request = runner.Request{KeepGoing: true, NoReport: request.NoReport, Env: env}
		invocation, _ = suite.Prepare(request, scratch)
	}
	if j.asWritten {
		request, invocation = runner.Request{}, suite.Watch()
	}
	if e.Started != nil {
		e.Started(j.Check, describe(request))
		defer e.Ended(j.Check, describe(request))
	}

	log := &Log{others: j.others}
	invocation.LogTo(io.MultiWriter(log, cmp.Or(e.Output, io.Discard)))
	output := &watchedOutput{Writer: invocation, ctx: ctx, last: time.Now()}
	ended := proc.Run(ctx, proc.Command{
		Line: invocation.Line, Dir: suite.Dir, Env: slices.Concat(env, invocation.Env),
		Output: output,
	})
	read := invocation.Finish(ended)
	if read.Code == runner.CodeReportRefused {
		request.NoReport = true
		return j.start(ctx, suite, request, env)
	}
	run.At, run.DurationMs, run.ExitCode = time.Now(), ended.Took.Milliseconds(), ended.Code
	run.Outcome, run.Code, run.Why = Outcome(read.Outcome), read.Code, redact.String(read.Why)
	run.Install = read.Install
	run.setReport(read.Report)

	cutShort := ended.TimedOut || request.FailFast && run.Outcome == Failed
	if cutShort || request.IsNarrowed() {
		run.Scope = Partial
	}
	if run.Scope == Whole && read.Report.TestingMs > 0 && !suite.Makeup().OtherSteps {
		run.WholeMs = min(run.DurationMs, withWarmCache(read.Report))
	}
	if !cutShort {
		run.Units, run.Divided = wholeAndDivided(request)
		run.Skipped = skippedNames(request)
	}
	if ended.TimedOut {
		run.Why, run.silence = "it timed out after "+text.Duration(ended.Took), output.silence()
	}
	if run.Outcome != Passed && !ended.Cancelled {
		run.Log = log.keep(j.project, j.Check)
	}
	return run
}

// withWarmCache returns the most that a run of go test takes once its dependencies are built. A cold
// build can take minutes, and must not make the suite count as too slow from then on.
func withWarmCache(report testreport.Report) (ms int64) {
	const buildMs = 3000 // for each package
	return report.TestingMs + buildMs*int64(len(unitsOf(&report)))
}

// narrows reports whether the check's command can be made to run just what a request asks for.
func (j *job) narrows(request runner.Request) bool {
	_, ok := j.suite.Prepare(request, "")
	return ok && !j.asWritten
}

// describe says in a few words what a request runs.
func describe(request runner.Request) string {
	switch {
	case len(request.Tests) > 0:
		return text.Count(len(request.Tests), "failed test") + " again"
	case len(request.Units) > 0:
		return text.List(request.Units, 2)
	}
	return ""
}

// distrust holds a run against the check's earlier ones. One that meets its limit may hang, and one
// that used to end with a summary and now exits 0 without it has quit early.
func (j *job) distrust(run *Run) {
	if why := j.whyItHangs(run); why != "" {
		run.Outcome, run.Code, run.Why = Failed, CodeHang, run.Why+", and "+why
	}
	if run.Code != runner.CodePassed || run.Report().Finished || j.Kind != runner.Test {
		return
	}
	at := slices.IndexFunc(j.runs, func(r *Run) bool { return r.Outcome == Passed && r.By != ByAgent })
	if at >= 0 && j.runs[at].Report().Finished && j.suite.Runner != "" {
		run.Outcome, run.Code = NotRun, runner.CodeQuitEarly
		run.Why = "it exited 0 before its tests were done, with no summary of them"
	}
}
