package check

import (
	"context"
	"slices"
	"time"

	"pawl/internal/runner"
	"pawl/internal/snapshot"
)

// job is the making of one check by one call of [Executor.Run].
type job struct {
	*history
	executor Executor
	now      *snapshot.Snapshot
	// asked is when the caller asked. A run that ended since then is as good as one's own.
	asked time.Time
	// inCompany reports whether another work tree has been running tests meanwhile.
	inCompany func() bool
	// others is how many more jobs may be collecting output.
	others int

	result Result
	// final is the run that the result rests on, stored or fresh. It is nil if there is none.
	final *Run
	// fresh holds the runs that are yet to be stored, the newest first.
	fresh []*Run
	// steps holds the jobs for the rest of a script that an old failure cut short.
	steps []*job
	// asWritten means that the command must run with nothing added to it.
	asWritten bool
	// ran means that a command was started in the work tree, and sawFailure that one failed.
	ran, sawFailure bool
}

func (e Executor) newJobs(now *snapshot.Snapshot, checks []Check, asked time.Time) (jobs []*job) {
	for _, c := range checks {
		jobs = append(jobs, e.newJob(now, c, asked))
	}
	return jobs
}

func (e Executor) newJob(now *snapshot.Snapshot, c Check, asked time.Time) *job {
	return &job{
		history: openHistory(e.Project, c), executor: e, now: now, asked: asked,
		inCompany: func() bool { return false }, result: Result{Check: c, Outcome: NotRun},
	}
}

func (j *job) giveUp(code, why string) {
	j.result.Outcome, j.result.Code, j.result.Why = NotRun, code, why
}

// stored returns the run that already speaks for the present content, or nil.
func (j *job) stored(ctx context.Context) *Run {
	if j.executor.Force {
		return nil
	}
	return j.standing(ctx, j.now, !j.executor.Select)
}

// answerFromStore gives the job its result if stored runs alone show that the check does not fail.
func (j *job) answerFromStore(ctx context.Context) bool {
	if j.Kind != runner.Test {
		return j.inspect(ctx, false)
	}
	run := j.stored(ctx)
	if run == nil {
		return false
	}
	t := j.newTrial(ctx, run, runner.Request{})
	// Only a stop trusts a stored failure to be there still. Any other caller wants to see.
	trusted := j.executor.Select || !slices.ContainsFunc(t.failures, func(f *Failure) bool {
		return f.Origin != Accepted
	})
	if run.Outcome == Failed && (!trusted || !t.allExcused() || !t.explained() || j.hasLaterSteps(run)) {
		return false
	}
	j.result.Remembered, j.result.Selection = true, "it has run on this content already"
	j.conclude(ctx, run, t.conclusions(ctx))
	return true
}

// run gives the job its result, by the cheapest evidence that will do.
func (j *job) run(ctx context.Context) {
	if j.answerFromStore(ctx) {
		return
	}
	if j.Kind != runner.Test {
		j.inspect(ctx, true)
		return
	}
	if run := j.stored(ctx); run != nil && j.canBuildOn(run) {
		j.result.Selection = "it has failed on this content already"
		j.judge(ctx, run)
		return
	}
	p := j.plan(ctx)
	j.result.Selection = p.why
	if p.spared {
		j.result.Outcome, j.result.Spared = Passed, true
		return
	}
	if why := j.whyNotToStart(ctx, p); why != "" {
		j.giveUp(CodeNoTime, why)
		return
	}
	j.follow(ctx, p)
}

// canBuildOn reports whether a stored failing run can stand in for a first run. Its failures may
// since have been mended outside the work tree, so it must be brand new, or have failures that can
// be tried again by themselves.
func (j *job) canBuildOn(run *Run) bool {
	if run.At.After(j.asked) {
		return true
	}
	report := run.Report()
	narrows := j.narrows(runner.Request{Tests: report.Failures()})
	return j.executor.Select && narrows && report.Doubt == "" && len(report.Failures()) > 0
}

// judge concludes from a run that covers every test.
func (j *job) judge(ctx context.Context, run *Run) {
	t := j.newTrial(ctx, run, runner.Request{KeepGoing: true})
	t.investigate(ctx)
	j.sawFailure = j.sawFailure || j.ran && !t.allExcused()
	if t.run != run {
		j.keep(t.run)
	}
	j.conclude(ctx, t.run, t.conclusions(ctx))
}

// follow runs a plan's stages in order, and stops as soon as a failure that counts is certain.
func (j *job) follow(ctx context.Context, p *plan) {
	if p.isDone() && !p.mustRunWhole {
		carried := p.combine(j, nil)
		j.keep(carried)
		j.result.Spared = true
		j.judge(ctx, carried)
		return
	}
	var parts []*Run
	var failures []Failure
	var doubted []*Failure
	// A later step of the command may read what was measured.
	noCoverage := j.executor.Select && !j.suite.Makeup().OtherSteps
	for request, ok := p.next(ctx); ok; request, ok = p.next(ctx) {
		request.NoCoverage = noCoverage
		t := j.runStage(ctx, p, request)
		if p.undivide(ctx, j, t) {
			continue
		}
		if doubts := j.doubtsOfCompany(ctx, p, t); len(doubts) > 0 {
			p.whole, doubted = true, doubts
			j.result.Selection = "every test ran, as a failure may have come from leaving some out"
			continue
		}
		if j.loadsWhatWasBroken(p, t) {
			p.whole, j.result.Selection = true, "every test ran, as a file that did not load before has loaded"
			continue
		}
		// An old failure that the whole suite has too says nothing about the order.
		if t.allExcused() && slices.ContainsFunc(doubted, func(f *Failure) bool { return clears(t.run, *f) }) {
			j.noteThatOrderMatters()
		}
		if p.ranWhole { // That leaves nothing to add up.
			failures = slices.DeleteFunc(failures, func(f Failure) bool { return f.Origin != Flaky })
		}
		parts, failures = append(parts, t.run), append(failures, t.conclusions(ctx)...)
		if t.run.Code == CodeTimedOut {
			p.queue = slices.Concat(request.Units, p.queue)
		}
		// Guessed units may hold no test, or none that the command runs, and then the whole still can.
		if t.run.Outcome == NotRun && !p.whole || t.run.Code == CodeTimedOut || !t.allExcused() {
			break
		}
		p.times.learn(request.Units, t.run)
	}
	run := p.combine(j, parts)
	j.keep(run)
	j.conclude(ctx, run, failures)
	j.tellWhatWasLeft(p, run)
}

func (j *job) runStage(ctx context.Context, p *plan, request runner.Request) *trial {
	run := j.execute(ctx, request)
	t := j.newTrial(ctx, run, request)
	if j.sawFailure = j.sawFailure || run.Outcome == Failed; j.sawFailure && j.inCompany() {
		return t // It will be tried again alone.
	}
	t.waitForCopy = j.tryAloneAtStart(ctx, p, t)
	t.investigate(ctx)
	if request.FailFast && t.run.Outcome == Failed && t.allExcused() && !j.inCompany() {
		request.FailFast, request.KeepGoing = false, true
		return j.runStage(ctx, p, request)
	}
	return t
}

// keep adds a run to those that the job will store, and to those that it consults.
func (j *job) keep(run *Run) {
	j.fresh = slices.Insert(j.fresh, 0, run)
	j.runs = slices.Insert(j.runs, 0, run)
}

func (j *job) limitMs() int64 {
	if !j.executor.Capped {
		return 0
	}
	return j.executor.limit(j.Check).Milliseconds()
}

// conclude sets the result from the run that it rests on and the failures as they were judged.
func (j *job) conclude(ctx context.Context, run *Run, failures []Failure) {
	j.final = run
	r := &j.result
	r.Outcome, r.Code, r.Why, r.ExitCode, r.Log = run.Outcome, run.Code, run.Why, run.ExitCode, run.Log
	r.Subset, r.Failures, r.report = run.Scope != Whole, failures, *run.Report()
	r.cutShort = run.Scope == Partial
	for _, f := range r.excused(Accepted) {
		r.Known = append(r.Known, f.Name)
	}
	r.NoTests = run.Code == runner.CodeNoTests || run.Scope == Whole && run.Outcome == Passed &&
		r.report.Listed && len(r.report.Cases) == 0
	r.Install = j.inFolder(run.Install)
	r.Missing = j.missingTests(ctx, run)
	if usual := j.usual().Milliseconds(); j.executor.By == ByStop {
		r.SavedMs = max(0, usual-r.DurationMs)
	}
	if counted := r.Counted(); len(counted) > 0 {
		r.Outcome = Failed
		r.Alone = j.commandFor(counted)
		r.DueToCI = j.failsOnlyInCI(ctx, counted)
		return
	}
	if run.Outcome != Failed {
		return
	}
	switch {
	case run.Code == CodeTimedOut:
		r.Outcome = NotRun
	case !isExplained(j.Check, run) || slices.ContainsFunc(failures, func(f Failure) bool { return !f.IsTest() }):
		j.giveUp(CodeHidden, "it fails as it did before this turn, which may keep other tests from running")
		j.runLaterSteps(ctx, run)
	default:
		r.Outcome, r.Code = Passed, ""
		j.runLaterSteps(ctx, run)
	}
}

// laterSteps returns the steps of a script, such as tsc in "jest && tsc", that come after the one
// which failed.
func laterSteps(c Check, run *Run) []runner.Suite {
	steps := c.suite.Steps()
	failed := slices.IndexFunc(steps, func(s runner.Suite) bool {
		return s.Runner != "" && s.Runner == run.Report().Runner
	})
	if failed < 0 {
		return nil
	}
	return steps[failed+1:]
}

func (j *job) hasLaterSteps(run *Run) bool { return len(laterSteps(j.Check, run)) > 0 }

// runLaterSteps makes each step that an excused failure kept from running a check of its own.
func (j *job) runLaterSteps(ctx context.Context, run *Run) {
	for _, suite := range laterSteps(j.Check, run) {
		c := fromSuite(j.project, suite, "step", j.key, suite.Command)
		c.Paths, c.TimeoutMs = j.Paths, j.TimeoutMs
		step := j.executor.newJob(j.now, c, j.asked)
		step.inCompany, step.others = j.inCompany, j.others
		step.run(ctx)
		j.steps = append(j.steps, step)
		j.ran, j.sawFailure = j.ran || step.ran, j.sawFailure || step.sawFailure
	}
}

// save stores the job's runs and what follows from them. after is the content that they left.
func (j *job) save(ctx context.Context, after *snapshot.Snapshot) {
	if j.ran {
		// A command may install what it needs, so the mark that counts is the one that it left.
		setup := setupOf(j.project, j.Check)
		void := j.now != nil && !j.unchanged(ctx, j.now.ID, after)
		for _, run := range j.fresh {
			if run.By != ByCopy {
				run.Setup, run.Void = setup, void
			}
		}
		j.result.Void = void && j.result.Outcome == Passed
	}
	if len(j.fresh) > 0 {
		_ = saveRuns(runsFolder(j.project, j.key), j.fresh) // Without them the check runs again.
	}
	if j.final != nil {
		// Files that changed under a run keep it from being reused, not from showing a test mended.
		seen := *j.final
		seen.Void = false
		j.result.unsaved = j.learn(j.project, &seen, j.result.Failures)
		j.openTheRest(j.result.Failures)
		j.closeBy(ctx, j.project, &seen, j.result.Failures)
		for _, suite := range j.suite.Steps() {
			if seen.Outcome == Passed {
				fromSuite(j.project, suite, "step", j.key, suite.Command).closeBy(ctx, j.project, &seen, nil)
			}
		}
	}
}
