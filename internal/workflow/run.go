package workflow

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"

	"pawl/internal/check"
	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/runner"
	"pawl/internal/store"
	"pawl/internal/text"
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
	line, execute := commandLine(t.Argv), runCommand
	if len(t.Argv) == 0 {
		var labels []string
		for _, c := range projectChecks(ctx, p) {
			labels = append(labels, c.Command)
		}
		line, execute = strings.Join(labels, "; "), runChecks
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
	seen, err := execute(ctx, p, t)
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
	content, _ := p.Content(ctx) // The configured checks are found without it.
	return check.All(ctx, p, content)
}

func runChecks(ctx context.Context, p *project.Project, _ RunRequest) (Observation, error) {
	checks := projectChecks(ctx, p)
	if len(checks) == 0 {
		return Observation{}, errors.New("pawl finds no test command here, so name one after --")
	}
	before, _ := CheckoutOf(ctx, p).ContentID() // Without it, the run is stale.
	content, _ := p.Content(ctx)
	began := time.Now()
	report := check.Runner{Project: p}.Run(ctx, content, checks)
	seen := Observation{Run: Run{Checks: true, DurationMs: time.Since(began).Milliseconds()}}
	if CheckoutOf(ctx, p).Matches(before) {
		seen.Run.ContentID = before
	}
	if report.Failed() {
		seen.Run.ExitCode, seen.Excerpt = 1, report.Text()
	} else if !report.Proven() {
		seen.Run.ExitCode, seen.Excerpt = 127, report.Text()
	}
	return seen, ctx.Err()
}

func runCommand(ctx context.Context, p *project.Project, t RunRequest) (Observation, error) {
	var log check.Log
	dir := fspath.Resolve(t.Dir)
	failures, finish := runner.Of(dir, proc.QuoteAll(t.Argv)).Watch(), watch(ctx, p, dir, t.Argv)
	output := io.MultiWriter(&log, failures)
	result := proc.Run(ctx, proc.Command{Argv: t.Argv, Dir: t.Dir, Env: proc.TestEnv(), Output: output})
	if result.Cancelled {
		return Observation{}, errors.New("the run was interrupted, and is not recorded")
	}
	if result.Err != nil {
		_, _ = io.WriteString(output, result.Err.Error()+"\nThe command runs without a shell. For one, use: sh -c \"...\"\n")
	}
	seen := Observation{
		Run:     Run{ExitCode: result.Code, DurationMs: result.Took.Milliseconds(), ContentID: finish(result.Code == 0)},
		Excerpt: redact.String(text.Clean(failures.Finish(result).Report.Digest(maxExcerpt))),
	}
	if rel, err := filepath.Rel(p.Dir, dir); err == nil && rel != "." {
		seen.Run.Dir = filepath.ToSlash(rel)
	}
	seen.Log = saveLog(p, &log)
	return seen, nil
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
