package check

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/runner"
	"pawl/internal/store"
	"pawl/internal/text"
)

// Gate is the test gate's name in the journal.
const Gate = "tests"

// sideBySide is how many folders' checks run at once.
const sideBySide = 8

// Runner runs checks.
type Runner struct {
	Project *project.Project
	Session string
	// Force runs a check even if its pass is remembered.
	Force bool
	// Env holds further changes to the environment of the checks.
	Env []string
	// Capped holds the run to the settings' time limits.
	Capped bool
	// Accept makes the tests that fail in this run known.
	Accept bool
	// Started and Ended, if set, hear of each check that really runs, from several goroutines.
	Started func(Check)
	Ended   func(Result)
}

// Remembers reports whether every check has a remembered pass on this content.
func (r Runner) Remembers(ctx context.Context, content *project.Content, checks []Check) bool {
	return !slices.ContainsFunc(checks, func(c Check) bool {
		_, ok := c.Recall(ctx, r.Project, content)
		return !ok
	})
}

// Run gives each check's result on the content, which is nil if not known.
// Checks in different folders run side by side.
func (r Runner) Run(ctx context.Context, content *project.Content, checks []Check) Report {
	began := time.Now()
	if r.Force || !r.Remembers(ctx, content, checks) {
		// Whoever is testing this work tree already may be about to prove the same.
		waiting, cancel := r.bound(ctx, began, Check{})
		unlock, err := store.Lock(waiting, r.Project.TreePath("run.lock"))
		cancel()
		if err == nil {
			defer unlock()
		}
	}
	report := make(Report, len(checks))
	byDir := map[string][]*Result{}
	var ran []*Result
	for i, c := range checks {
		if earlier, ok := c.Recall(ctx, r.Project, content); ok && !r.Force {
			report[i] = earlier
			earlier.forgetKnown(r.Project)
			continue
		}
		report[i].Check = c
		byDir[c.Dir], ran = append(byDir[c.Dir], &report[i]), append(ran, &report[i])
	}
	CountSaved(r.Project, len(checks)-len(ran))

	var group sync.WaitGroup
	slots := make(chan struct{}, sideBySide)
	for _, results := range byDir {
		group.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			for _, result := range results {
				r.runOne(ctx, began, result, &Log{others: min(len(byDir), sideBySide) - 1})
			}
		})
	}
	group.Wait()
	r.record(ctx, content, ran)
	return report
}

// Verify makes, with no time cap, the checks that changes to the given paths
// call for. Paths are relative to the root; those that never count are left out.
func Verify(ctx context.Context, p *project.Project, changed []string) Report {
	return Runner{Project: p}.verify(ctx, changed)
}

// VerifyAfresh is Verify with changes to the environment, and no use for remembered passes.
func VerifyAfresh(ctx context.Context, p *project.Project, changed, env []string) Report {
	return Runner{Project: p, Force: true, Env: env}.verify(ctx, changed)
}

func (r Runner) verify(ctx context.Context, changed []string) Report {
	content, err := r.Project.Content(ctx)
	if err != nil {
		return Report{{Check: Check{Name: "git status", Dir: "."}, Outcome: NotRun, Why: fmt.Sprint(err)}}
	}
	r.Session = host.ShellSession()
	return r.Run(ctx, content, Due(r.Project, content, content.Counted(changed)))
}

func (r Runner) runOne(ctx context.Context, began time.Time, result *Result, log *Log) {
	result.Outcome = NotRun
	defer func() {
		if cause := recover(); cause != nil { // on this goroutine it would exit 2, which hosts read as a block
			result.Outcome, result.Why = NotRun, fmt.Sprint("pawl crashed: ", cause)
		}
	}()
	ctx, cancel := r.bound(ctx, began, result.Check)
	defer cancel()
	timeoutsPath := result.timeoutsPath(r.Project, r.Session, r.limit(result.Check))
	timeouts, _ := store.Cached[int](timeoutsPath)
	switch {
	case r.Capped && timeouts >= maxTimeouts && !result.History(r.Project).EverPassed:
		result.Why, result.Slow = "it timed out twice and has never passed, so it is skipped for this session", true
		return
	case ctx.Err() != nil:
		result.Why, result.Slow = "the time ran out before its turn came", true
		return
	case r.Started != nil:
		r.Started(result.Check)
	}

	dir := result.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Project.Root(), dir)
	}
	reader := runner.Of(dir, result.Command).Watch()
	ended := proc.Run(ctx, proc.Command{Line: result.Command, Dir: dir, Env: append(proc.TestEnv(), r.Env...), Output: io.MultiWriter(reader, log)})
	result.judge(ended, reader.Finish(ended))
	if ended.TimedOut {
		result.Why, result.Slow = "it timed out after "+text.Duration(ended.Took), true
		_ = store.Cache(timeoutsPath, timeouts+1) // without it the check is only tried again
	} else if timeouts > 0 {
		_ = os.Remove(timeoutsPath)
	}
	if result.Outcome != Passed && !ended.Cancelled {
		result.Log = log.keep(r.Project, result.Check)
	}
	result.unsaved = r.updateHistory(result)
	if r.Ended != nil {
		r.Ended(*result)
	}
}

func (r *Result) judge(ended proc.Result, output runner.Result) {
	outcome, why := output.Outcome, output.Why
	r.DurationMs, r.Code, r.digest = ended.Took.Milliseconds(), ended.Code, output.Report
	switch outcome {
	case runner.Passed:
		r.Outcome = Passed
	case runner.Failed:
		r.Outcome = Failed
	default:
		r.Why = why
	}
}
