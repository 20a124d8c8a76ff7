package check

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"pawl/internal/installed"
	"pawl/internal/runner"
	"pawl/internal/snapshot"
)

const (
	// maxRetried is how many failed tests are tried again by themselves. More are no flake.
	maxRetried = 40
	// knownFlakyTries is how often a test that has flaked before is tried again.
	knownFlakyTries = 3
	// worthSparingMs is how long failed tests must take for just one of them to be tried again.
	worthSparingMs = 1000
)

// trial finds out whose the failures of one run are. It takes the cheapest evidence first: stored
// runs, then the failed tests again by themselves, and only then a run on the starting snapshot.
type trial struct {
	job *job
	// run is the run in question, or a later one of the same tests that took its place.
	run *Run
	// request is the company that the tests ran in.
	request  runner.Request
	failures []*Failure
	// before holds, for a failure that was there at the start, what it said then.
	before map[*Failure]string
	// varies marks the failures whose message differs from one run to the next.
	varies map[*Failure]bool
	// needsCompany means that a test passed alone and failed again among the others.
	needsCompany bool
	// oldDoubt means that a run at the start was left in doubt too.
	oldDoubt bool
	// waitForCopy is set while the failed tests are running on the turn's start too.
	waitForCopy func()
}

// newTrial judges a run's failures as far as stored evidence goes.
func (j *job) newTrial(ctx context.Context, run *Run, request runner.Request) *trial {
	t := &trial{
		job: j, run: run, request: request, before: map[*Failure]string{}, varies: map[*Failure]bool{},
	}
	if run.Outcome != Failed {
		return t
	}
	accepted := j.Memory(j.project).Accepted
	for _, f := range failuresOf(run) {
		f.Origin = Unknown
		if f.IsTest() && (j.executor.Accept || slices.Contains(accepted, f.Name) ||
			len(accepted) > 0 && slices.Contains(accepted, j.suite.FirstReleaseID(f.ID))) {
			f.Origin = Accepted
		}
		t.failures = append(t.failures, &f)
	}
	for _, earlier := range j.runsAtStart(ctx) {
		t.compareWith(earlier)
	}
	return t
}

// runsAtStart returns the stored runs that saw the start's code with the start's dependencies.
func (j *job) runsAtStart(ctx context.Context) []*Run {
	start := j.executor.Start
	if start == nil {
		return nil
	}
	admit := func(r *Run) bool { return !r.Void && j.hasSetup(r) }
	if !start.At.IsZero() && installed.ChangedSince(j.project.Root(), j.suite.Dir, start.At) != "" {
		// What was installed at the start is no longer known, so no earlier failure excuses one.
		admit = func(r *Run) bool { return r.Outcome == Passed && !r.Void && r.At.Before(start.At) }
	}
	runs := j.on(ctx, start.Snapshot, admit)
	return slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool {
		return r.Outcome == Failed && r.By != ByCopy && j.followsOtherContent(r, runs)
	})
}

// followsOtherContent reports whether the work tree had been tested with the turn's edits before a
// run on its starting content, as when the agent stashes them. What was built from those edits is
// then still there, and the run may have failed for that.
func (j *job) followsOtherContent(run *Run, atStart []*Run) bool {
	began := j.executor.Start.At
	return !began.IsZero() && slices.ContainsFunc(j.runs, func(r *Run) bool {
		return r.At.After(began) && r.At.Before(run.At) && !slices.Contains(atStart, r)
	})
}

// with returns the failures that have one of the origins.
func (t *trial) with(origins ...Origin) []*Failure {
	return slices.DeleteFunc(slices.Clone(t.failures), func(f *Failure) bool {
		return !slices.Contains(origins, f.Origin)
	})
}

// compareWith settles each open question that a run on the starting content answers.
func (t *trial) compareWith(earlier *Run) {
	pairs := pairUp(t.failures, failuresOf(earlier))
	for i, f := range t.failures {
		was := pairs[i]
		switch {
		case f.Origin != Unknown:
		case was == nil:
			// An error that is one more of its kind is new, though its name was there before.
			oneMore := f.Form == Error && earlier.covering() && len(earlier.Report().Errors) > 0
			if oneMore || clears(earlier, *f) {
				f.Origin = New
			}
		case f.Form == Error || t.alike(f, was.Message) || f.IsTest() && earlier.By != ByAgent:
			// What an agent's command printed may be cut short, so it can show no change of message.
			f.Origin, t.before[f] = Old, was.Message
		}
	}
	sameDoubt := signature(earlier.Report().Doubt) == signature(t.run.Report().Doubt)
	t.oldDoubt = t.oldDoubt || earlier.Outcome == Failed && sameDoubt
}

// alike reports whether a failure says the same as an earlier message. A command that fails without
// a word cannot be told from any other.
func (t *trial) alike(f *Failure, message string) bool {
	now, then := signature(f.Message), signature(message)
	if t.varies[f] {
		now, then = withoutFigures(now), withoutFigures(then)
	}
	return now == then && (now != "" || f.IsTest())
}

// withoutFigures drops each word that holds a digit, such as a random id or a port.
func withoutFigures(message string) string {
	hasDigit := func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }
	return strings.Join(slices.DeleteFunc(strings.Fields(message), hasDigit), " ")
}

// changedMessage reports whether an old test now fails in another way.
func (t *trial) changedMessage(f *Failure) bool {
	return f.Origin == Old && f.IsTest() && !t.alike(f, t.before[f])
}

func (t *trial) allExcused() bool { return len(t.with(New, Unknown)) == 0 }

// isExplained reports whether a run's named failures are all that went wrong in it. The steps of a
// script that it never got to are run apart.
func isExplained(c Check, run *Run) bool {
	report := run.Report()
	testsEnded := report.Finished && len(report.Errors) == 0
	return report.Doubt == "" || testsEnded && len(laterSteps(c, run)) > 0
}

// explained reports whether the excused failures hide nothing new.
func (t *trial) explained() bool {
	return t.run.Code == CodeTimedOut || t.oldDoubt ||
		isExplained(t.job.Check, t.run)
}

// investigate runs what it takes to judge the failures that stored evidence left open.
func (t *trial) investigate(ctx context.Context) {
	if t.run.Outcome != Failed {
		return
	}
	t.retry(ctx)
	t.beAlone()
	if len(t.with(Unknown)) > 0 || t.allExcused() && !t.explained() {
		t.runAtStart(ctx)
	}
	t.recogniseOpenFailures()
}

// beAlone waits for a run in a copy that is under way, and reports whether there was one.
func (t *trial) beAlone() bool {
	wait := t.waitForCopy
	if t.waitForCopy = nil; wait != nil {
		wait()
	}
	return wait != nil
}

// tryAlone runs tests again by themselves. Beside a run in a copy, the two may have met at a port
// or a database, so a failure counts only if it says what it said the first time.
func (t *trial) tryAlone(ctx context.Context, suspects []*Failure) *Run {
	alone := runner.Request{Tests: casesOf(suspects), KeepGoing: true}
	again := t.job.execute(ctx, alone)
	if !t.beAlone() || again.Outcome == Passed {
		return again
	}
	for i, same := range pairUp(suspects, failuresOf(again)) {
		if same == nil || !t.alike(suspects[i], same.Message) {
			return t.job.execute(ctx, alone)
		}
	}
	return again
}

// suspects returns the failed tests that could be flaky. A crash or a data race never is.
func (t *trial) suspects() (suspects []*Failure) {
	for _, f := range t.failures {
		if f.IsTest() && !f.Crashed && (f.Origin == New || f.Origin == Unknown || t.changedMessage(f)) {
			suspects = append(suspects, f)
		}
	}
	return suspects
}

// retry finds the flaky tests: those that pass when they run again in the same company. They run by
// themselves first, since that is quick and most failures are no flakes.
func (t *trial) retry(ctx context.Context) {
	j, suspects := t.job, t.suspects()
	// Another session that has just stored this run has tried its failures again already.
	sharedVerdict := t.run.At.After(j.asked) && t.run.folder != "" && t.run.By != ByAgent
	isCertain := func(f *Failure) bool { return f.Origin == New && !slices.Contains(suspects, f) }
	if len(suspects) == 0 || len(suspects) > maxRetried || sharedVerdict ||
		slices.ContainsFunc(t.failures, isCertain) {
		return
	}
	tries, flaky := 1, j.Memory(j.project).Flaky
	if slices.ContainsFunc(suspects, func(f *Failure) bool { return !flaky[f.Name].IsZero() }) {
		tries = knownFlakyTries
	}
	narrows := j.narrows(runner.Request{Tests: casesOf(suspects)})
	for ; tries > 0 && len(suspects) > 0 && ctx.Err() == nil; tries-- {
		if narrows {
			tried := enoughOf(suspects)
			again := t.tryAlone(ctx, tried)
			if t.takeCrashes(again) {
				return
			}
			failing := t.stillFailing(tried, again)
			if len(failing) == len(suspects) || slices.ContainsFunc(failing, isNew) {
				continue
			}
		}
		t.beAlone()
		again := j.execute(ctx, t.request)
		t.takeCrashes(again)
		t.takeRerun(again, suspects)
		suspects = t.suspects()
		t.needsCompany = narrows && len(suspects) > 0
	}
}

// enoughOf returns the failures to try again. One new failure that holds sends the turn back, so
// where they are all new and slow, the quickest stands for them.
func enoughOf(failures []*Failure) []*Failure {
	var totalMs int64
	for _, f := range failures {
		if !isNew(f) {
			return failures
		}
		totalMs += f.DurationMs
	}
	quickest := slices.MinFunc(failures, func(a, b *Failure) int { return cmp.Compare(a.DurationMs, b.DurationMs) })
	if totalMs-quickest.DurationMs < worthSparingMs {
		return failures
	}
	return []*Failure{quickest}
}

// takeCrashes adds the crashes and data races that only a rerun has shown, and reports whether
// there were any. They come and go, and are never excused for that.
func (t *trial) takeCrashes(again *Run) (found bool) {
	for _, crash := range failuresOf(again) {
		at := slices.IndexFunc(t.failures, func(f *Failure) bool { return f.Name == crash.Name })
		switch {
		case !crash.Crashed || at >= 0 && t.failures[at].Crashed:
			continue
		case at >= 0:
			t.failures[at].Case = crash.Case
		default:
			crash.Origin = Unknown
			t.failures = append(t.failures, &crash)
		}
		found = true
	}
	return found
}

func isNew(f *Failure) bool { return f.Origin == New }

// stillFailing returns the suspects that a second run did not see pass.
func (t *trial) stillFailing(suspects []*Failure, again *Run) (failing []*Failure) {
	pairs := pairUp(suspects, failuresOf(again))
	for i, f := range suspects {
		if pairs[i] != nil && t.run.By != ByAgent {
			t.varies[f] = t.varies[f] || signature(pairs[i].Message) != signature(f.Message)
		}
		// Some runners name only their failures. If those are all that went wrong, the rest passed.
		unnamed := again.Outcome == Failed && !again.Listed && again.Report().Doubt == "" && pairs[i] == nil
		if again.Outcome != Passed && !unnamed && !clears(again, *f) {
			failing = append(failing, f)
		}
	}
	return failing
}

// takeRerun marks the suspects that passed in a rerun of the same company as flaky. The rerun takes
// the first run's place, unless it found trouble of its own.
func (t *trial) takeRerun(again *Run, suspects []*Failure) {
	failing := t.stillFailing(suspects, again)
	// A run from before the turn may have failed for something that has since been put right.
	start := t.job.executor.Start
	stale := start != nil && t.run.At.Before(start.At)
	for _, f := range suspects {
		if !slices.Contains(failing, f) {
			f.Origin = Flaky
		}
	}
	if stale {
		t.failures = slices.DeleteFunc(t.failures, func(f *Failure) bool { return f.Origin == Flaky })
	}
	if again.Outcome != NotRun && !contradicted(t.run, []*Run{again}) {
		t.run = again
	}
}

// recogniseOpenFailures takes what an earlier turn broke for old, where no run could show it.
func (t *trial) recogniseOpenFailures() {
	j := t.job
	if j.executor.By != ByStop || j.executor.Start == nil {
		return
	}
	for _, o := range OpenFailures(j.project) {
		for _, f := range t.with(Unknown) {
			earlier := o.Key == j.key && o.Since.Before(j.executor.Start.At)
			if earlier && o.Failure.Name == f.Name && t.alike(f, o.Failure.Message) {
				f.Origin, t.before[f], t.oldDoubt = Old, o.Failure.Message, true
			}
		}
	}
}

// conclusions returns the failures as judged. Where the excused ones do not explain the run, the
// rest of its output is one more.
func (t *trial) conclusions(ctx context.Context) (failures []Failure) {
	j := t.job
	for _, f := range t.failures {
		// What an earlier turn broke blocks no later one, but it is no evidence that the work is done.
		isThis := func(o OpenFailure) bool { return o.Failure.Name == f.Name }
		if f.Origin == Old && j.executor.By == ByWorkflow &&
			slices.ContainsFunc(OpenFailures(j.project), isThis) {
			f.Origin = Unknown
		}
		if f.Origin == Old && j.executor.Concern != nil && f.Form != Command {
			f.Concern = t.concern(ctx, f)
		}
		failures = append(failures, *f)
	}
	if t.run.Outcome == Failed && t.allExcused() && !t.explained() {
		rest := commandFailure(t.run.Report())
		rest.Origin = Unknown
		failures = append(failures, rest)
	}
	return failures
}

func (t *trial) concern(ctx context.Context, f *Failure) Concern {
	switch {
	case t.changedMessage(f):
		return MessageChanged
	case t.job.edited(ctx, t.job.TestFile(*f)):
		return FileEdited
	}
	return t.job.executor.Concern(t.job.Check, *f)
}

// edited reports whether a file, relative to the root, has changed since the start.
func (j *job) edited(ctx context.Context, file string) bool {
	changes := j.changes(ctx, j.executor.Start.Snapshot.ID, j.now)
	return changes != nil && slices.ContainsFunc(changes.Files, func(c snapshot.Change) bool {
		return c.Path == file
	})
}
