package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"pawl/internal/config"
	"pawl/internal/journal"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/store"
	"pawl/internal/turn"
)

// Gate is the test gate's name in the journal.
const Gate = "tests"

const (
	// sideBySide is how many checks run at once.
	sideBySide = 8
	// longestWait is how many time limits long a stop waits for other sessions' runs.
	longestWait = 5
	// workingMemory is the heap that the collector aims at while checks are planned and run.
	workingMemory = 256 << 20
)

// Start is the content that failures are judged against: a turn's start, or a branch's base.
type Start struct {
	Snapshot *snapshot.Snapshot
	// At is when the work tree held it. It is zero for a commit that pawl did not see checked out.
	At time.Time
}

// StartOfTurn returns the start of a session's open turn in p's work tree, or nil.
func StartOfTurn(ctx context.Context, p *project.Project, session string) *Start {
	state, _ := turn.Peek(ctx, p, session, "")
	if state.Phase != turn.Open || state.Start.Assumed || state.Start.Root != p.Root() {
		return nil
	}
	start, err := p.Snapshots().OpenRef(state.Start.Snapshot)
	if err != nil {
		return nil
	}
	return &Start{Snapshot: start, At: state.Start.At}
}

// Executor makes checks. Its zero value, given a project, runs whatever has not passed in full on
// the present content, with no time limit, and excuses only accepted and flaky tests.
type Executor struct {
	Project *project.Project
	Session string
	By      Starter
	// Force runs a check even if a stored run would do.
	Force bool
	// Capped holds the runs to the settings' time limits.
	Capped bool
	// Select runs only the tests that a change can reach.
	Select bool
	// Accept takes the tests that fail for accepted from now on.
	Accept bool
	// Start, if known, tells old failures from new ones.
	Start *Start
	// Concern, if set, has old failures count where the turn was about them. pawl itself finds an
	// edited file and a changed message, and the function adds what only the caller knows.
	Concern func(Check, Failure) Concern
	// Env holds changes to the tests' environment, in the form of proc.Command.Env.
	Env []string
	// Output, if set, gets a copy of what the checks print.
	Output io.Writer
	// Started and Ended, if set, hear of each command that really runs, from several goroutines.
	Started func(c Check, what string)
	Ended   func(c Check, what string)
}

// Run gives each check's result on the present content. now is a fresh snapshot of that, or nil if
// there can be none. Checks of different folders or kinds run side by side.
func (e Executor) Run(ctx context.Context, now *snapshot.Snapshot, checks []Check) Report {
	asked := time.Now()
	jobs := e.newJobs(now, checks, asked)
	if slices.ContainsFunc(jobs, func(j *job) bool { return !j.answerFromStore(ctx) }) {
		return e.runInTurn(ctx, now, checks, asked)
	}
	return e.record(ctx, now, jobs)
}

// Remembers reports whether stored runs already show that no check fails on the content.
func (e Executor) Remembers(ctx context.Context, now *snapshot.Snapshot, checks []Check) bool {
	return !slices.ContainsFunc(e.newJobs(now, checks, time.Now()), func(j *job) bool {
		return !j.answerFromStore(ctx)
	})
}

// SetupChanged reports whether anything has been installed or set since one of the checks last ran.
func (e Executor) SetupChanged(checks []Check) bool {
	return slices.ContainsFunc(checks, func(c Check) bool {
		h := openHistory(e.Project, c)
		return len(h.runs) > 0 && !h.hasSetup(h.runs[0])
	})
}

// runInTurn waits for whoever is testing this work tree already, as they may be about to find out
// the same. The wait does not count against the time limit.
func (e Executor) runInTurn(
	ctx context.Context, now *snapshot.Snapshot, checks []Check, asked time.Time,
) Report {
	waiting, cancel := e.boundWait(ctx)
	defer cancel()
	queued := time.Now()
	if unlock, err := store.Lock(waiting, e.Project.TreePath("run.lock")); err == nil {
		defer unlock()
	}
	slot := takeSlot(waiting, e.Project)
	defer slot.release()
	if now != nil && time.Since(queued) > slotPoll {
		if later, err := e.Project.Snapshot(ctx); err == nil {
			now = later
		}
	}

	jobs := e.newJobs(now, checks, asked)
	e.runSideBySide(ctx, jobs, slot.shared)
	if slot.shared() && ctx.Err() == nil {
		var again []*job
		for i, j := range jobs {
			if j.sawFailure {
				jobs[i] = e.newJob(now, j.Check, asked)
				again = append(again, jobs[i])
			}
		}
		if len(again) > 0 {
			waiting, cancel := e.boundWait(ctx)
			defer cancel()
			slot.beAlone(waiting)
			e.runSideBySide(ctx, again, slot.shared)
		}
	}
	return e.record(ctx, now, jobs)
}

func (e Executor) runSideBySide(ctx context.Context, jobs []*job, inCompany func() bool) {
	// A stop's tight goal for memory is for long lists of changes. Under it, a graph of imports or
	// a large report would spend half of its time in the collector.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(workingMemory))
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	queues := map[string][]*job{}
	for _, j := range jobs {
		name := string(j.Kind) + " " + j.Dir
		queues[name] = append(queues[name], j)
	}
	began := time.Now()
	var group sync.WaitGroup
	running := make(chan struct{}, sideBySide)
	for _, queue := range queues {
		group.Go(func() {
			running <- struct{}{}
			defer func() { <-running }()
			for _, j := range queue {
				j.inCompany, j.others = inCompany, min(len(queues), sideBySide)-1
				e.runJob(ctx, j, began)
			}
		})
	}
	group.Wait()
}

func (e Executor) runJob(ctx context.Context, j *job, began time.Time) {
	defer func() {
		// On this goroutine a panic would exit 2, which hosts read as a block.
		if cause := recover(); cause != nil {
			j.giveUp(CodeFault, fmt.Sprint("pawl crashed: ", cause))
		}
	}()
	if e.Capped {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, e.deadline(j.Check, began, time.Now()))
		defer cancel()
	}
	j.run(ctx)
}

// limit is how long a check may take: its own limit, or else the gate's.
func (e Executor) limit(c Check) time.Duration {
	settings, _ := e.Project.Settings()
	return time.Duration(cmp.Or(c.TimeoutMs, settings.StopGate.TimeoutMs)) * time.Millisecond
}

// deadline is when a check that starts now must end. All checks share the gate's limit, counted
// from when the first began. Only a check's own longer limit stretches that.
func (e Executor) deadline(c Check, began, now time.Time) time.Time {
	own := now.Add(e.limit(c))
	shared := began.Add(max(e.limit(c), e.limit(Check{})))
	if shared.Before(own) {
		return shared
	}
	return own
}

// boundWait leaves a stop time enough for its own runs before the host's timeout ends it.
func (e Executor) boundWait(ctx context.Context) (context.Context, context.CancelFunc) {
	if !e.Capped {
		return context.WithCancel(ctx)
	}
	limit := e.limit(Check{})
	room := (config.MaxTimeoutMs*time.Millisecond - 2*limit) / 2
	return context.WithTimeout(ctx, min(max(longestWait*limit, time.Minute), room))
}

// record stores the jobs' runs, learns from them and logs their results. If the work tree changed
// while they ran, their runs are void.
func (e Executor) record(
	ctx context.Context, before *snapshot.Snapshot, jobs []*job,
) (report Report) {
	interrupted := errors.Is(ctx.Err(), context.Canceled)
	var after *snapshot.Snapshot
	if before != nil && !interrupted && slices.ContainsFunc(jobs, func(j *job) bool { return j.ran }) {
		after, _ = e.Project.AfterRun(ctx, before) // Not knowing it voids the runs.
	}
	var entries []journal.Entry
	for _, j := range withSteps(jobs) {
		if !interrupted {
			j.save(ctx, after)
			entries = append(entries, j.result.entry(e.Session))
		}
		report = append(report, j.result)
	}
	worstLast := []string{journal.Spared, journal.Passed, journal.NotRun, journal.Failed}
	slices.SortStableFunc(entries, func(a, b journal.Entry) int {
		return slices.Index(worstLast, a.Kind) - slices.Index(worstLast, b.Kind)
	})
	journal.Append(e.Project, entries...)
	countSaved(e.Project, report)
	Prune(e.Project)
	return report
}

func withSteps(jobs []*job) (all []*job) {
	for _, j := range jobs {
		all = append(append(all, j), withSteps(j.steps)...)
	}
	return all
}

// Verify makes, in full and with no time limit, the checks that changes to the given files call
// for. The files are relative to the root, and those that never count are left out. The error
// is for content that could not be read, which is no fault of the changes.
func (e Executor) Verify(ctx context.Context, changed []string) (Report, error) {
	p := e.Project
	now, err := p.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	counted := slices.DeleteFunc(slices.Clone(changed), func(file string) bool {
		return !p.Counts(file)
	})
	return e.Run(ctx, now, Due(p, counted)), nil
}
