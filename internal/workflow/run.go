package workflow

import (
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
	ctx context.Context, p *project.Project, session string, t RunRequest,
) (*State, Observation, error) {
	line, checks := commandLine(t.Argv), []check.Check(nil)
	if len(t.Argv) > 0 {
		checks = append(checks, check.OfCommand(p, fspath.Resolve(t.Dir), t.Argv))
	} else {
		checks = projectChecks(ctx, p)
		var commands []string
		for _, c := range checks {
			commands = append(commands, c.Command)
		}
		line = strings.Join(commands, "; ")
	}
	if len(checks) == 0 {
		return nil, Observation{}, errors.New("pawl finds no test command here, so name one after --")
	}
	if err := sanitize(&line); err != nil {
		return nil, Observation{}, err
	}
	var started pendingRun
	s, err := Update(ctx, p, session, func(s *Step) (err error) {
		started, err = s.startRun(t.Node, t.Kind)
		return err
	})
	if err != nil {
		return s, Observation{}, err
	}
	seen, err := execute(ctx, p, session, t, checks)
	if err != nil {
		return s, seen, err
	}
	log, _ := fspath.Within(p.Root(), seen.Log)
	s, err = Update(ctx, p, session, func(s *Step) error {
		return s.finishRun(started, line, log, seen.Run)
	})
	return s, seen, err
}

func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = redact.String(arg)
	}
	return proc.QuoteAll(words)
}

// projectChecks returns the checks that a run without a command makes.
func projectChecks(ctx context.Context, p *project.Project) []check.Check {
	return check.All(ctx, p, check.Present(ctx, p))
}

// execute makes the checks as the test gate would, so that both agree on old and flaky failures.
func execute(
	ctx context.Context, p *project.Project, session string, t RunRequest, checks []check.Check,
) (Observation, error) {
	var log check.Log
	executor := check.Executor{
		Project: p, Session: session, By: check.ByWorkflow, Force: len(t.Argv) > 0,
		Start: check.StartOfTurn(ctx, p, session), Output: &log,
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
	seen := Observation{Run: Run{Checks: len(t.Argv) == 0, DurationMs: time.Since(began).Milliseconds()}}
	seen.judge(report, &log)
	if unknown == nil {
		if after, err := p.AfterRun(ctx, before); err == nil && p.Unchanged(ctx, before.ID, after) {
			seen.Run.ContentID = string(before.ID)
		}
	}
	if rel, err := filepath.Rel(p.Dir, fspath.Resolve(t.Dir)); err == nil && rel != "." && !seen.Run.Checks {
		seen.Run.Dir = filepath.ToSlash(rel)
	}
	seen.Log = saveLog(p, &log)
	return seen, nil
}

// judge fills in what a report says. A named command keeps its own exit code.
func (o *Observation) judge(report check.Report, log *check.Log) {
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
	if !report.Passed() && o.Run.ExitCode == 0 {
		o.Run.ExitCode, o.Excerpt = proc.NotFound, report.Text()
	}
	if report.Passed() {
		o.Run.Excused = report.Excused()
	}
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
