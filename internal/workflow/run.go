package workflow

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"pawl/internal/check"
	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/store"
	"pawl/internal/turn"
)

// The state folder keeps the output of this many runs, for this long.
const (
	keptLogs = 100
	logAge   = 30 * 24 * time.Hour
)

// maxExcerpt is how many bytes of a run's output are shown.
const maxExcerpt = 4000

// RunRequest is a command whose result is to be evidence.
type RunRequest struct {
	Node, Kind string
	// Argv is the command. Without one, the project's own checks are run.
	Argv []string
	// Dir is the absolute folder to run it in.
	Dir string
}

// Observation is how a RunRequest went.
type Observation struct {
	Run Run `json:"run"`
	// Excerpt holds the failures, or else the end of the output.
	Excerpt string `json:"excerpt"`
	// Log is an absolute path, or empty if the output could not be saved.
	Log string `json:"log"`
}

// Observe runs a command and records what it saw. No lock is held meanwhile.
func Observe(
	ctx context.Context, p *project.Project, session string, request RunRequest,
) (*State, Observation, error) {
	checks, line := request.checks(ctx, p)
	var started pendingRun
	s, err := Update(ctx, p, session, func(s *Step) (err error) {
		if len(checks) == 0 {
			return errors.New("pawl finds no test command here, so name one after --")
		}
		if err = sanitize(&line); err == nil {
			started, err = s.startRun(request.Node, request.Kind)
		}
		return err
	})
	if err != nil {
		return s, Observation{}, err
	}
	seen, err := s.execute(ctx, p, request, checks)
	if err != nil {
		return s, seen, err
	}
	log, _ := fspath.Within(p.Root(), seen.Log)
	s, err = Update(ctx, p, session, func(s *Step) error {
		return s.finishRun(started, line, log, seen.Run)
	})
	return s, seen, err
}

// checks returns what the request is to run, and its command line for the record.
func (r RunRequest) checks(ctx context.Context, p *project.Project) ([]check.Check, string) {
	if len(r.Argv) > 0 {
		return []check.Check{check.OfCommand(p, fspath.Resolve(r.Dir), r.Argv)}, commandLine(r.Argv)
	}
	checks := projectChecks(ctx, p)
	commands := make([]string, len(checks))
	for i, c := range checks {
		commands[i] = c.Command
	}
	return checks, strings.Join(commands, "; ")
}

func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = redact.String(arg)
	}
	return proc.QuoteAll(words)
}

// projectChecks returns the checks that a run without a command makes. There are none without tests,
// since a linter's pass is no evidence that the work is done.
func projectChecks(ctx context.Context, p *project.Project) []check.Check {
	checks := check.WithoutIdleExamples(ctx, p, check.All(ctx, p, check.Present(ctx, p)))
	if check.HasTests(checks) {
		return checks
	}
	return nil
}

// noteStart records the content that the workflow's failures are judged against: the start of the
// turn in which it begins, or else the work tree as it is.
func (s *State) noteStart(ctx context.Context, p *project.Project) {
	start := check.StartOfTurn(ctx, p, s.Pawl.Owner)
	if start == nil {
		start = &check.Start{Snapshot: check.Present(ctx, p), At: time.Now()}
	}
	if start.Snapshot != nil {
		s.Pawl.Base = start.Snapshot.Head
		s.Pawl.Start, s.Pawl.StartAt = start.Snapshot.Ref(), start.At
	}
}

// start returns what noteStart recorded, so that a test which one turn of the workflow broke is
// not old in the next. If that snapshot is gone, it falls back on the start of the present turn.
func (s *State) start(ctx context.Context, p *project.Project) *check.Start {
	if s.Pawl.Start != "" {
		if kept, err := p.Snapshots().OpenRef(s.Pawl.Start); err == nil {
			return &check.Start{Snapshot: kept, At: s.Pawl.StartAt}
		}
	}
	return check.StartOfTurn(ctx, p, s.Pawl.Owner)
}

// execute makes the checks as the test gate would, so that both agree on old and flaky failures.
func (s *State) execute(
	ctx context.Context, p *project.Project, request RunRequest, checks []check.Check,
) (Observation, error) {
	var log check.Log
	executor := check.Executor{
		Project: p, Session: s.Pawl.Owner, By: check.ByWorkflow, Force: len(request.Argv) > 0,
		Output: &log,
	}
	if !(Standing{Node: request.Node, Kind: request.Kind}).isBaseline() {
		executor.Start = s.start(ctx, p)
	}
	before, unknown := p.AnySnapshot(ctx)
	now := before
	if unknown != nil || before.NoGit {
		now = nil
	}
	began := time.Now()
	report := executor.Run(ctx, now, checks)
	if ctx.Err() != nil {
		return Observation{}, errors.New("the run was interrupted, and is not recorded")
	}
	run := Run{Checks: len(request.Argv) == 0, DurationMs: time.Since(began).Milliseconds()}
	if unknown == nil {
		after, err := p.AfterRun(ctx, before)
		if err == nil && p.Unchanged(ctx, before.ID, after) {
			run.ContentID = string(before.ID)
		}
	}
	dir, err := filepath.Rel(p.Dir, fspath.Resolve(request.Dir))
	if err == nil && dir != "." && !run.Checks {
		run.Dir = filepath.ToSlash(dir)
	}
	seen := Observation{Run: run, Log: saveLog(p, &log)}
	seen.judge(report, &log, s.Goal)
	return seen, nil
}

// judge fills in what a report says. A named command keeps its own exit code.
func (o *Observation) judge(report check.Report, log *check.Log, goal string) {
	switch {
	case !o.Run.Checks:
		o.Run.ExitCode, o.Excerpt = report[0].ExitCode, log.Tail(maxExcerpt)
		if report.Failed() {
			o.Excerpt = report[0].Digest(maxExcerpt)
		}
		if o.Run.neverStarted() {
			o.Excerpt += "\nThe command runs without a shell. For one, use: sh -c \"...\"\n"
		}
	case report.Failed():
		o.Run.ExitCode, o.Excerpt = 1, report.Text()
	}
	switch target := failingTarget(report, goal); {
	case !report.Passed() && o.Run.ExitCode == 0:
		o.Run.ExitCode, o.Excerpt = proc.NotFound, report.Text()
	case !report.Passed():
	case target != "":
		o.Run.ExitCode = cmp.Or(o.Run.ExitCode, 1)
		o.Excerpt += "\n" + target + " failed before the workflow too, but the goal names it."
	default:
		o.Run.Excused = report.Excused()
	}
}

// failingTarget returns an old failure that the goal names, or "". To mend it is what the
// workflow is for, so its age is no excuse.
func failingTarget(report check.Report, goal string) string {
	words := turn.WordsOf(goal)
	for _, result := range report {
		for _, f := range result.Failures {
			name := check.ShortName(f.ID)
			if f.Origin == check.Old && turn.IsDistinct(name) && words.Mention(name) {
				return f.Title()
			}
		}
	}
	return ""
}

// saveLog returns the path of the saved log, or "" if it could not be saved.
// The run counts all the same.
func saveLog(p *project.Project, log *check.Log) string {
	path, err := p.MakeStatePath(logsName, time.Now().Format("0102-150405-")+newID()[:8]+".log")
	if err != nil || log.Save(path) != nil {
		return ""
	}
	store.Prune(filepath.Dir(path), keptLogs, logAge)
	return path
}
