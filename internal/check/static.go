package check

// This file makes the type and lint checks. Projects carry such errors by the hundred, so the rule
// is the reverse of that for tests: an error counts only if it is shown to be new.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"pawl/internal/runner"
	"pawl/internal/snapshot"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// timeoutRest is how long stops leave out a type or lint check that has met its time limit.
const timeoutRest = 24 * time.Hour

// errNotStored means that an answer needs a run, where only stored ones may be used.
var errNotStored = errors.New("no stored run tells")

// inspection is the making of one type or lint check.
type inspection struct {
	*job
	// mayRun is false where only stored runs may be used.
	mayRun bool
	// changed holds what differs from the start, by its path from the check's folder.
	changed map[string]snapshot.Change
	// files are those that it looks at, if narrowed. They include the ones that were deleted.
	files    []string
	narrowed bool
	// gone holds the start's errors that are there no more.
	gone    []finding
	sources map[sourceKey][]string
}

type sourceKey struct {
	content snapshot.ID
	file    string
}

// inspect gives a type or lint check its result, and reports whether it could.
func (j *job) inspect(ctx context.Context, mayRun bool) bool {
	in := &inspection{job: j, mayRun: mayRun, sources: map[sourceKey][]string{}}
	in.narrow(ctx)
	run, err := in.runNow(ctx)
	var fresh []Failure
	if err == nil {
		errs := in.findingsOf(ctx, run, j.now)
		if run.Outcome == Failed {
			fresh, err = in.broughtIn(ctx, slices.Clone(errs))
		}
		in.closeMended(ctx, errs, fresh, err == nil)
	}
	if !mayRun && (errors.Is(err, errNotStored) || len(fresh) > 0) {
		return false
	}
	r := &j.result
	r.Outcome, r.Remembered, r.Subset, r.Failures = Passed, !mayRun, in.narrowed, fresh
	switch {
	case err != nil:
		j.giveUp(CodeUntold, err.Error())
	case len(fresh) > 0:
		r.Outcome, r.ExitCode, r.Log = Failed, run.ExitCode, run.Log
		r.Alone = j.inFolder(j.Command)
	case run.Outcome == Failed:
		r.Selection = "none of its errors is new"
	}
	if why := in.obstacle(run); why != "" && len(fresh) == 0 && j.executor.By == ByStop &&
		j.project.Once(j.executor.Session, "obstacle "+j.key) {
		r.obstacle = why
	}
	return true
}

// obstacle says what may have kept a run from finding new errors, or is empty.
func (in *inspection) obstacle(run *Run) string {
	if run == nil || run.Outcome != Failed || run.Code != runner.CodeFailed {
		return ""
	}
	errs := run.Report().Errors
	if len(errs) == 0 {
		return "it fails without naming a file and a line"
	}
	if at := slices.IndexFunc(errs, in.suite.Conceals()); at >= 0 {
		what := strings.TrimSpace(errs[at].File + " " + errs[at].Message)
		return "an old error may stop it (" + text.Clip(text.Line(what), 200) + ")"
	}
	return ""
}

// narrow lists the changes since the start, and limits a stop's check to them if the tool allows.
func (in *inspection) narrow(ctx context.Context) {
	e := in.executor
	if e.Start == nil {
		return
	}
	changes := in.changes(ctx, e.Start.Snapshot.ID, in.now)
	if changes == nil || changes.Truncated {
		return
	}
	in.changed = map[string]snapshot.Change{}
	var paths []string
	for _, c := range changes.Files {
		if inside, _ := splitAt(in.Dir, []string{c.Path}); len(inside) > 0 {
			in.changed[inside[0]], paths = c, append(paths, inside[0])
		}
	}
	if e.Select && !e.Force {
		in.files, in.narrowed = in.suite.Inspects(paths)
	}
}

// runOn returns a run on some content: one of the stored ones if it will do, or else a new one.
func (in *inspection) runOn(
	s *snapshot.Snapshot, stored []*Run, start func(runner.Request) (*Run, error),
) (*Run, error) {
	var request runner.Request
	if in.narrowed {
		request.Units = slices.DeleteFunc(slices.Clone(in.files), func(file string) bool {
			return !in.versionOf(file, s).Exists()
		})
		if len(request.Units) == 0 {
			return &Run{Outcome: Passed, report: &testreport.Report{}}, nil
		}
	}
	for _, r := range stored {
		lacks := func(file string) bool { return !slices.Contains(r.Units, file) }
		covers := r.Scope == Whole || in.narrowed && !slices.ContainsFunc(request.Units, lacks)
		if covers && !r.Void && whyUnreadable(r) == nil {
			return r, nil
		}
	}
	if !in.mayRun {
		return nil, errNotStored
	}
	run, err := start(request)
	if err != nil {
		return nil, err
	}
	return run, whyUnreadable(run)
}

func (in *inspection) versionOf(file string, s *snapshot.Snapshot) snapshot.File {
	if s == in.now {
		return in.changed[file].To
	}
	return in.changed[file].From
}

// whyUnreadable says why a run's errors are not known in full, or returns nil.
func whyUnreadable(r *Run) error {
	switch {
	case r.Outcome == Passed:
		return nil
	case r.Code != runner.CodeFailed:
		return errors.New(r.Why)
	case len(r.Report().Errors) == 0:
		return errors.New("it failed without naming a file and a line")
	case r.Report().Omitted > 0:
		return errors.New("it found too many errors to compare")
	}
	return nil
}

func (in *inspection) runNow(ctx context.Context) (*Run, error) {
	var stored []*Run
	if !in.executor.Force {
		stored = in.on(ctx, in.now, func(r *Run) bool { return in.hasSetup(r) && r.By != ByCopy })
	}
	return in.runOn(in.now, stored, func(request runner.Request) (*Run, error) {
		if in.executor.Capped && len(in.runs) > 0 && !in.narrowed {
			last := in.runs[0]
			timedOut := last.Code == CodeTimedOut || last.Code == CodeHang
			if timedOut && last.LimitMs >= in.limitMs() && time.Since(last.At) < timeoutRest {
				return nil, errors.New("it did not fit the time limit when it last ran")
			}
		}
		run := in.execute(ctx, request)
		in.keep(run)
		return run, nil
	})
}

// runInCopy is [inspection.runOn] for a run in another folder.
func (in *inspection) runInCopy(
	ctx context.Context, s *snapshot.Snapshot, stored []*Run,
) (*Run, error) {
	return in.runOn(s, stored, func(request runner.Request) (*Run, error) {
		run, err := in.job.runInCopy(ctx, s, request)
		if err == nil && s != in.now {
			in.keep(run)
		}
		return run, err
	})
}

// broughtIn returns the errors that are surely new. Without a start, those are the ones that a turn
// is known to have brought in.
func (in *inspection) broughtIn(ctx context.Context, errs []finding) (fresh []Failure, err error) {
	if in.changed == nil {
		open := OpenFailures(in.project)
		errs = slices.DeleteFunc(errs, func(f finding) bool {
			return !slices.ContainsFunc(open, func(o OpenFailure) bool {
				return o.Key == in.key && o.Failure.Name == f.name()
			})
		})
		if len(errs) == 0 {
			return nil, errors.New("it finds errors, which count only where a turn brought them in")
		}
	} else if errs, err = in.sinceStart(ctx, errs); err != nil {
		return nil, err
	}
	for _, f := range errs {
		fresh = append(fresh, Failure{
			Name: f.name(), Form: Error, Origin: New,
			Case: testreport.Case{File: f.File, Line: f.Line, Message: f.Message},
		})
	}
	return fresh, nil
}

// sinceStart returns the errors that the start did not have.
func (in *inspection) sinceStart(ctx context.Context, errs []finding) ([]finding, error) {
	start := in.executor.Start.Snapshot
	earlier, err := in.runInCopy(ctx, start, in.runsAtStart(ctx))
	if err != nil {
		return nil, err
	}
	added, gone := unpaired(errs, in.findingsOf(ctx, earlier, start))
	in.gone = gone
	conceals := in.suite.Conceals()
	if slices.ContainsFunc(gone, func(f finding) bool { return conceals(f.Diagnostic) }) {
		return nil, errors.New(
			"an error that has since been mended may have hidden the others at the start")
	}
	isOnOldLine := func(f finding) bool {
		return f.source == "" || slices.Contains(in.sourceOf(ctx, start, f.File), f.source)
	}
	if !slices.ContainsFunc(added, isOnOldLine) {
		return added, nil
	}
	// An error on a line that the turn did not write may come of what only the work tree has, such as
	// ignored files. It counts if a copy of the present content shows it too.
	control, err := in.runInCopy(ctx, in.now, nil)
	if err != nil {
		if added = slices.DeleteFunc(added, isOnOldLine); len(added) == 0 {
			return nil, err
		}
		return added, nil
	}
	return slices.DeleteFunc(added, func(f finding) bool {
		isThis := func(d testreport.Diagnostic) bool { return d.File == f.File && d.Line == f.Line }
		return isOnOldLine(f) && !slices.ContainsFunc(control.Report().Errors, isThis)
	}), nil
}

// closeMended ends the check's open failures that lie in the files looked at, and are gone. Where
// an old error reads the same, one is gone if it is this turn's and new no more, or if a later turn
// has left fewer of them.
func (in *inspection) closeMended(ctx context.Context, errs []finding, fresh []Failure, told bool) {
	Close(ctx, in.project, func(o OpenFailure) bool {
		if o.Key != in.key || in.narrowed && !slices.Contains(in.files, o.Failure.File) {
			return false
		}
		isThis := func(f finding) bool { return f.name() == o.Failure.Name }
		isNew := slices.ContainsFunc(fresh, func(f Failure) bool { return f.Name == o.Failure.Name })
		start := in.executor.Start
		isThisTurns := in.changed != nil && !start.At.IsZero() && o.Since.After(start.At)
		isGone := !slices.ContainsFunc(errs, isThis) || slices.ContainsFunc(in.gone, isThis)
		return isGone || told && isThisTurns && !isNew
	})
}

// findingsOf returns a run's errors in the files that are looked at.
func (in *inspection) findingsOf(
	ctx context.Context, run *Run, s *snapshot.Snapshot,
) (found []finding) {
	for _, d := range run.Report().Errors {
		if in.narrowed && !slices.Contains(in.files, d.File) {
			continue
		}
		change := in.changed[d.File]
		f := finding{Diagnostic: d, mayBeRenamed: change.From.Exists() != change.To.Exists()}
		if lines := in.sourceOf(ctx, s, d.File); d.Line > 0 && d.Line <= len(lines) {
			f.source = lines[d.Line-1]
		}
		found = append(found, f)
	}
	return found
}

// sourceOf returns the lines of a changed file, without their layout.
func (in *inspection) sourceOf(ctx context.Context, s *snapshot.Snapshot, file string) []string {
	if _, changed := in.changed[file]; !changed {
		return nil
	}
	key := sourceKey{s.ID, file}
	if _, known := in.sources[key]; !known {
		content, _ := s.ReadFile(ctx, in.fromRoot(file)) // A file that is not there has no lines.
		in.sources[key] = nil
		for line := range strings.Lines(string(content)) {
			in.sources[key] = append(in.sources[key], text.Squeeze(line))
		}
	}
	return in.sources[key]
}
