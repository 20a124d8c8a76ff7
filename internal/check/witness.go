package check

// This file takes in the runs that are not a check's own command as pawl would start it: those that
// the agent makes with its shell tool, and those that a workflow asks for.

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/runner"
	"pawl/internal/shell"
	"pawl/internal/snapshot"
)

// Sighting is a command of the agent's that runs one of the project's checks, or a part of it.
type Sighting struct {
	Check
	runner.Sighting
}

// MayRunTests reports whether a line is worth giving to [Recognise]. It is asked before every shell
// command, so it reads no file of the project's.
func MayRunTests(p *project.Project, script *shell.Script, line string) bool {
	settings, _ := p.Settings()
	commands := []string{settings.StopGate.Command}
	for _, c := range settings.StopGate.Checks {
		commands = append(commands, strings.TrimSpace(c.Command))
	}
	return runner.MayRunTests(script) || slices.ContainsFunc(commands, func(command string) bool {
		return command != "" && strings.Contains(line, command)
	})
}

// Recognise returns the checks that a line runs.
func Recognise(p *project.Project, script *shell.Script) (found []Sighting) {
	checks := Configured(p)
	if len(checks) == 0 {
		// A file in each folder that the line runs in brings that folder's checks to light.
		var files []string
		for _, dir := range script.Dirs() {
			if dir, inside := fspath.Within(p.Root(), fspath.Resolve(dir)); inside {
				files = append(files, strings.TrimPrefix(dir+"/any", "./"))
			}
		}
		checks = detected(p, runner.All(p.Root(), files))
	}
	for _, c := range checks {
		if sighting, ok := c.suite.Recognise(script); ok && c.Kind == runner.Test {
			found = append(found, Sighting{c, sighting})
		}
	}
	return found
}

// Seen is how a command that pawl did not start ended.
type Seen struct {
	// Before is the content as the command found it.
	Before *snapshot.Snapshot
	// TurnStart is the content at the start of the agent's turn, if that is known.
	TurnStart *snapshot.Snapshot
	Took      time.Duration
	Output    string
	ExitCode  int
}

// Witness stores what a command of the agent's has proved of the checks that it ran.
func (e Executor) Witness(ctx context.Context, sightings []Sighting, seen Seen) {
	var jobs []*job
	for _, s := range sightings {
		read := s.Read(seen.Output, seen.ExitCode)
		j := e.newJob(seen.Before, s.Check, time.Now())
		run := &Run{
			Check: s.Label(), By: ByAgent, Session: e.Session, At: time.Now(),
			DurationMs: seen.Took.Milliseconds(), Snapshot: seen.Before.ID, Setup: j.setup,
			Scope: Partial, Units: s.Units,
			Outcome: Outcome(read.Outcome), Code: read.Code, ExitCode: seen.ExitCode,
		}
		if s.Whole {
			run.Scope = Whole
		}
		run.setReport(read.Report)
		if run.Outcome == NotRun || run.Outcome == Passed && !j.wouldPassToo(ctx, s, seen) {
			continue
		}
		j.keep(run)
		j.ran, j.final = true, run
		j.result.Outcome, j.result.ExitCode = run.Outcome, run.ExitCode
		j.result.DurationMs = run.DurationMs
		j.result.Selection = "the agent ran it"
		for _, f := range j.newTrial(ctx, run, runner.Request{}).failures {
			j.result.Failures = append(j.result.Failures, *f)
		}
		jobs = append(jobs, j)
	}
	if len(jobs) == 0 {
		_, _ = e.Project.AfterRun(ctx, seen.Before) // What it left behind is no change of the agent's.
		return
	}
	e.record(ctx, seen.Before, jobs)
}

// wouldPassToo reports whether a pass of the agent's speaks for the check's own command: it had the
// variables that the settings give the tests, and the turn made no edit that it could overlook.
func (j *job) wouldPassToo(ctx context.Context, s Sighting, seen Seen) bool {
	settings, _ := j.project.Settings()
	for name, value := range settings.StopGate.Env {
		if os.Getenv(name) != value && !slices.Contains(j.executor.Env, name+"="+value) {
			return false
		}
	}
	if s.Overlooks == nil {
		return true
	}
	start := seen.TurnStart
	if start == nil {
		return false
	}
	changes := j.changes(ctx, start.ID, seen.Before)
	if changes == nil || changes.Truncated {
		return false
	}
	return !slices.ContainsFunc(changes.Files, func(c snapshot.Change) bool {
		return s.Overlooks(c.Path, func() (string, string) {
			before, _ := start.ReadFile(ctx, c.Path) // A file that is not there is empty.
			after, _ := seen.Before.ReadFile(ctx, c.Path)
			return string(before), string(after)
		})
	})
}

// OfCommand returns the check that runs a program with its arguments in dir. If that is one of the
// project's own checks in any spelling, its runs count for that check, and if it is a part of one,
// that check's accepted failures hold for it.
func OfCommand(p *project.Project, dir string, argv []string) Check {
	line := proc.QuoteAll(argv)
	c := fromSuite(p, runner.Of(dir, line), "command", line)
	script, err := shell.Parse(line, shell.NewEnv(dir, p.Root(), false))
	if err != nil {
		return c
	}
	for _, s := range Recognise(p, script) {
		if s.Whole && s.ExitKnown {
			s.suite = c.suite
			return s.Check
		}
		c.partOf = &s.Check
	}
	return c
}
