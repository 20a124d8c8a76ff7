package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/installed"
	"pawl/internal/project"
	"pawl/internal/runner"
	"pawl/internal/snapshot"
	"pawl/internal/store"
	"pawl/internal/testreport"
)

// abandonedCopyAge is when a copy that a killed hook left behind is removed.
const abandonedCopyAge = 6 * time.Hour

// runAtStart runs the failures that are still unknown on the starting snapshot, in another folder.
func (t *trial) runAtStart(ctx context.Context) {
	j, unknown := t.job, t.with(Unknown)
	if j.executor.Start == nil || j.now == nil || ctx.Err() != nil || !t.worthACopy(ctx) {
		return
	}
	tests := casesOf(unknown)
	if len(tests) < len(unknown) || len(tests) > maxRetried || !t.explained() || t.needsCompany {
		company := t.request
		company.FailFast, company.KeepGoing = false, true
		t.judgeByCopy(ctx, company)
		return
	}
	// By itself a test may fail that passed after its neighbours, so its whole unit runs first.
	tests = casesOf(t.withoutNewTests(ctx, unknown))
	units := runner.Request{Units: unitsOf(&testreport.Report{Cases: tests}), KeepGoing: true}
	if len(tests) > 0 && !slices.Contains(units.Units, "") && j.narrows(units) {
		t.judgeByCopy(ctx, units)
	}
	// A neighbour's crash may have kept it from running there.
	if tests = casesOf(t.with(Unknown)); len(tests) > 0 && j.result.Untold == "" {
		t.judgeByCopy(ctx, runner.Request{Tests: tests, KeepGoing: true})
	}
}

// judgeByCopy settles what it can by one run on the starting snapshot.
//
// A test can fail there for reasons of the folder's own, so a failure counts as old only where it
// says the same as in the work tree. If it says something else, the present content is run in such
// a folder too. Only if that reproduces the work tree's message has the message really changed.
func (t *trial) judgeByCopy(ctx context.Context, request runner.Request) {
	j, unknown := t.job, t.with(Unknown)
	run, err := j.runInCopy(ctx, j.executor.Start.Snapshot, request)
	if err != nil {
		j.result.Untold = err.Error()
		return
	}
	t.compareWith(run)
	for _, f := range unknown { // A test that the runner did not find there is new.
		if f.Origin == Unknown && f.IsTest() && run.Outcome != NotRun && run.Report().Doubt == "" {
			f.Origin = New
		}
	}

	differing := slices.DeleteFunc(unknown, func(f *Failure) bool { return !t.changedMessage(f) })
	if len(differing) > 0 && !t.copyIsFaithful(ctx, request, differing) {
		j.result.Untold = "they fail in another way in a copy of the work tree"
		for _, f := range differing {
			f.Origin = Unknown
		}
		return
	}
	// Only what this run has shown may serve as evidence later. The rest may be the folder's doing.
	if len(t.with(Unknown)) == 0 && t.confirms(run) {
		j.keep(run)
	}
}

// confirms reports whether each failure of a run in a copy is known to be old.
func (t *trial) confirms(inCopy *Run) bool {
	old := t.with(Old, Accepted)
	return !slices.ContainsFunc(failuresOf(inCopy), func(there Failure) bool {
		return !slices.ContainsFunc(old, func(here *Failure) bool { return here.Name == there.Name })
	})
}

// worthACopy reports whether a run at the start could change the verdict. Output without names
// cannot be compared, and an error in a file that the turn edited is sent back in any case.
func (t *trial) worthACopy(ctx context.Context) bool {
	return !slices.ContainsFunc(t.with(Unknown), func(f *Failure) bool {
		inEditedFile := f.Form == Error && t.job.edited(ctx, t.job.TestFile(*f))
		return f.Form == Command || inEditedFile
	})
}

// withoutNewTests marks as new the tests whose file the start did not have, and returns the others.
// A runner that is given a missing file runs nothing at all.
func (t *trial) withoutNewTests(ctx context.Context, failures []*Failure) (present []*Failure) {
	changes := t.job.changes(ctx, t.job.executor.Start.Snapshot.ID, t.job.now)
	for _, f := range failures {
		file := t.job.TestFile(*f)
		isAdded := func(c snapshot.Change) bool { return c.Path == file && !c.From.Exists() }
		if changes != nil && slices.ContainsFunc(changes.Files, isAdded) {
			f.Origin = New
		} else {
			present = append(present, f)
		}
	}
	return present
}

// copyIsFaithful reports whether the present content fails in another folder as it does at home.
func (t *trial) copyIsFaithful(
	ctx context.Context, request runner.Request, failures []*Failure,
) bool {
	control, err := t.job.runInCopy(ctx, t.job.now, request)
	if err != nil {
		return false
	}
	for i, same := range pairUp(failures, failuresOf(control)) {
		if same == nil || !t.alike(failures[i], same.Message) {
			return false
		}
	}
	return true
}

// runInCopy lays a snapshot out in a private folder, and runs the check there. It fails unless the
// run provably saw that snapshot's code and the start's dependencies.
func (j *job) runInCopy(
	ctx context.Context, s *snapshot.Snapshot, request runner.Request,
) (*Run, error) {
	root := j.project.Root()
	if err := j.sameDependencies(ctx); err != nil {
		return nil, err
	}
	parent, err := makeCopyFolder()
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(parent) }()
	copyRoot := filepath.Join(parent, filepath.Base(root)) // Some tests go by the folder's name.
	if err := s.LayOut(ctx, copyRoot); err != nil {
		return nil, err
	}
	options := installed.Options{Since: j.executor.Start.At, Env: j.environment()}
	env, err := installed.Link(ctx, root, j.suite.Dir, copyRoot, options)
	if err != nil {
		return nil, err
	}
	suite := j.suite.In(filepath.Join(copyRoot, j.Dir))
	suite.Command = installed.Relocate(root, copyRoot, suite.Command)
	if !fspath.Holds(copyRoot, suite.Dir) {
		return nil, errors.New("the check runs outside the work tree")
	}

	// The copy is no repository, and a test that runs git must not find one above it.
	run := j.start(ctx, suite, request, append(env, "GIT_CEILING_DIRECTORIES="+parent))
	j.result.DurationMs += run.DurationMs
	run.By, run.Snapshot, run.Log = ByCopy, s.ID, ""
	if run.Code == CodeTimedOut {
		return nil, errors.New("the time ran out")
	}
	if err := installed.Escaped(copyRoot); err != nil {
		return nil, err
	}
	if err := j.needsWhatIsLeftOut(ctx, run, installed.LeftOut(copyRoot)); err != nil {
		return nil, err
	}
	relocateMessages(run.Report(), copyRoot, root)
	return run, nil
}

func makeCopyFolder() (string, error) {
	copies := filepath.Join(project.CacheFolder(), "pawl", "copies")
	store.Prune(copies, maxRetried, abandonedCopyAge)
	if err := os.MkdirAll(copies, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(fspath.Resolve(copies), "")
}

// sameDependencies refuses a start that is only a commit, if its manifests differ. What was
// installed for that commit is not known.
func (j *job) sameDependencies(ctx context.Context) error {
	changes := j.changes(ctx, j.executor.Start.Snapshot.ID, j.now)
	if changes == nil || !j.executor.Start.At.IsZero() {
		return nil
	}
	for _, c := range changes.Files {
		if installed.IsManifest(c.Path) {
			return fmt.Errorf("%s has changed, and with it perhaps the dependencies", c.Path)
		}
	}
	return nil
}

// needsWhatIsLeftOut refuses a run whose tests may have failed for something that the copy lacks:
// the repository, or ignored build output such as dist that it could not be given.
func (j *job) needsWhatIsLeftOut(ctx context.Context, run *Run, leftOut []string) error {
	for _, f := range failuresOf(run) {
		source, _ := j.now.ReadFile(ctx, j.TestFile(f))
		clues := string(source) + f.Message
		if f.IsTest() && mentions(clues, "git") {
			return errors.New("the tests use git, and a copy of the work tree is no repository")
		}
		for _, folder := range leftOut {
			if mentions(clues, path.Base(filepath.ToSlash(folder))) {
				return fmt.Errorf("the tests use %s, which has changed and which git ignores", folder)
			}
		}
	}
	return nil
}

// mentions reports whether a text has a name as a whole word.
func mentions(text, name string) bool {
	isGap := func(r rune) bool { return strings.ContainsRune(" \t\r\n/\\\"'`$=:;,(){}[]", r) }
	return slices.Contains(strings.FieldsFunc(text, isGap), name) ||
		slices.Contains(strings.FieldsFunc(strings.ReplaceAll(text, ".", " "), isGap), name)
}

// relocateMessages makes a report read as if the run had been in another folder.
func relocateMessages(report *testreport.Report, from, to string) {
	for i := range report.Cases {
		report.Cases[i].Message = installed.Relocate(from, to, report.Cases[i].Message)
	}
	for i := range report.Errors {
		report.Errors[i].Message = installed.Relocate(from, to, report.Errors[i].Message)
	}
	report.Doubt = installed.Relocate(from, to, report.Doubt)
}
