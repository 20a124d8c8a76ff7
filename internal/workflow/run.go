package workflow

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"pawl/internal/check"
	"pawl/internal/digest"
	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/store"
	"pawl/internal/text"
)

// What the state folder keeps of runs' output.
const (
	keptLogs = 100
	logAge   = 30 * 24 * time.Hour
)

// maxExcerpt is how many bytes of a run's output are shown.
const maxExcerpt = 4000

// Trial is a command whose result is to be evidence.
type Trial struct {
	Node, Kind string
	Argv       []string
	// Dir is the absolute folder to run it in.
	Dir string
}

// Observation is how a Trial went.
type Observation struct {
	Run Run `json:"run"`
	// Excerpt holds the failures, or else the end of the output.
	Excerpt string `json:"excerpt"`
	// Log is an absolute path, or empty if the output could not be saved.
	Log string `json:"log"`
}

// Observe runs a command and records what it saw. No lock is held meanwhile.
func Observe(ctx context.Context, p *project.Project, session string, t Trial) (*State, Observation, error) {
	line := commandLine(t.Argv)
	if err := admit(&line); err != nil {
		return nil, Observation{}, err
	}
	var started ticket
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
	s, err = Update(ctx, p, session, func(s *Step) error { return s.finishRun(started, line, log, seen.Run) })
	return s, seen, err
}

func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = redact.String(arg)
	}
	return proc.QuoteAll(words)
}

func execute(ctx context.Context, p *project.Project, t Trial) (Observation, error) {
	var log check.Log
	dir := fspath.Resolve(t.Dir)
	failures, finish := digest.New(dir), watch(ctx, p, dir, t.Argv)
	output := io.MultiWriter(&log, failures)
	result := proc.Run(ctx, proc.Command{Argv: t.Argv, Dir: t.Dir, Env: proc.TestEnv(), Output: output})
	if result.Cancelled {
		return Observation{}, errors.New("the run was interrupted, and is not recorded")
	}
	if result.Err != nil {
		_, _ = io.WriteString(output, result.Err.Error()+"\nThe command runs without a shell. For one, use: sh -c \"...\"\n")
	}
	seen := Observation{
		Run:     Run{ExitCode: result.Code, DurationMs: result.Took.Milliseconds(), Fingerprint: finish(result.Code == 0)},
		Excerpt: redact.String(text.Clean(failures.Result().Text(maxExcerpt))),
	}
	if rel, err := filepath.Rel(p.Dir, dir); err == nil && rel != "." {
		seen.Run.Dir = filepath.ToSlash(rel)
	}
	seen.Log = saveLog(p, &log)
	return seen, nil
}

// saveLog returns "" if it could not. The run counts all the same.
func saveLog(p *project.Project, log *check.Log) string {
	path, err := p.MakeStatePath(logsName, time.Now().Format("0102-150405-")+newID()[:8]+".log")
	if err != nil || log.Save(path) != nil {
		return ""
	}
	store.Prune(filepath.Dir(path), keptLogs, logAge)
	return path
}
