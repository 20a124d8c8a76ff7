package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"pawl/internal/check"
	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/shell"
	"pawl/internal/shortcut"
	"pawl/internal/snapshot"
	"pawl/internal/text"
	"pawl/internal/turn"
)

// review is the test gate's look at one work tree: what the turn changed there, the checks that
// this calls for, and how they ended.
type review struct {
	stop *Stop
	tree *workTree
	// start and now are nil where git cannot give them.
	start, now *snapshot.Snapshot
	changes    project.Changes
	checks     []check.Check
	executor   check.Executor
	report     check.Report
	// notices tell the person why checks could not be chosen as usual.
	notices host.Verdict
}

func (s *Stop) newReview(tree *workTree) *review {
	p, settings := tree.project, s.settings().StopGate
	r := &review{stop: s, tree: tree}
	r.executor = check.Executor{
		Project: p, Session: s.Session, By: check.ByStop, Capped: true, Select: settings.Select,
	}
	if p.Tree == nil {
		r.checks = check.Configured(p)
		return r
	}
	now, err := tree.snapshot()
	if err == nil && now.NoGit {
		if r.checks = check.Configured(p); len(r.checks) == 0 {
			r.notices = s.tellOnce(gateTests, "git-unusable", "", "pawl runs no tests here, as git is "+
				"missing or refuses this repository. Get git status working, or set "+
				"stopGate.command in .claude/pawl.json.")
		}
		return r
	}
	if err == nil {
		r.now = now
		err = r.findChanges()
	}
	switch {
	case err != nil:
		r.checks = check.All(s.ctx, p, r.now)
		r.notices = s.tellOnce(gateTests, "git-failed", "", fmt.Sprintf(
			"pawl could not tell what changed (%s), so it runs every check. "+
				"See that git status works here.", text.Clip(oneLine(err), 300)))
	case !settings.OnlyWhenDirty || r.changes.Truncated:
		r.checks = check.All(s.ctx, p, now)
	default:
		r.checks = r.dueChecks()
	}
	return r
}

// findChanges finds the turn's own changes, assuming a start if pawl saw none.
func (r *review) findChanges() (err error) {
	s, tree := r.stop, r.tree
	if tree.open(tree.start) == nil {
		tree.start = tree.assumeStart(r.now, s.turn.OpenSince())
		if tree == s.ownTree() && (s.turn.Start.Snapshot == "" || s.turn.Start.Root == tree.start.Root) {
			s.turn.Apply(turn.StartAssumed{Start: tree.start})
		}
	}
	if r.start, r.changes, err = tree.changes(r.now); err != nil {
		return err
	}
	if !r.changes.Empty() && tree == s.ownTree() && s.onlyRead() {
		r.changes = project.Changes{}
	}
	if !tree.start.Assumed {
		r.executor.Start = &check.Start{Snapshot: r.start, At: tree.start.At}
		if !s.turn.Attempts.ToldOfOld {
			r.executor.Concern = s.concern
		}
	}
	return nil
}

// dueChecks returns the checks that the changes call for.
func (r *review) dueChecks() []check.Check {
	s, p := r.stop, r.tree.project
	if r.changes.Empty() {
		if r.now.Dirty() && s.turn.Phase == turn.Open {
			check.CountSaved(p, check.Savings{Runs: 1})
		}
		return nil
	}
	files := r.changes.Paths()
	if r.tree.start.Assumed && p.Dir != p.Root() { // Edits outside the package may be anyone's.
		inside := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			return !fspath.Holds(p.Dir, path.Join(p.Root(), file))
		})
		if check.HasTests(check.Own(p)) {
			files = inside
		}
	}
	checks := check.WithoutStrangers(s.ctx, p, r.now, check.Due(p, files))
	r.notices = r.tellOfUntested(files)
	if len(check.Configured(p)) > 0 {
		return checks
	}
	// A nested repository that the turn wrote to has a review of its own.
	return slices.DeleteFunc(checks, func(c check.Check) bool {
		return slices.ContainsFunc(s.trees(), func(other *workTree) bool {
			root := other.project.Root()
			return root != p.Root() && fspath.Holds(p.Root(), root) && fspath.Holds(root, c.Suite().Dir)
		})
	})
}

// tellOfUntested says, once a session for each language, that changed code has no check.
func (r *review) tellOfUntested(files []string) (v host.Verdict) {
	for _, gap := range check.Untested(r.tree.project, files) {
		if r.stop.project.Once(r.stop.Session, "untested "+gap.Language) {
			v = v.And(host.Tell(gateTests, "untested", fmt.Sprintf(
				"pawl found no tests for the %s code that this turn changed. If there are some, name "+
					"their command as stopGate.command, or among stopGate.checks, in .claude/pawl.json.",
				gap.Language)))
		}
	}
	return v
}

// onlyRead reports whether the agent surely did nothing in this turn but read and answer. Both the
// host's transcript and pawl's own notes must say so, since either can miss a call.
func (s *Stop) onlyRead() bool {
	beganAtPrompt := s.turn.Phase == turn.Open && !s.turn.Interrupted &&
		s.turn.Request.Point.Snapshot == s.turn.Start.Snapshot
	if s.Kind != host.Stop || !beganAtPrompt || len(turn.Visits(s.project, s.Session)) > 0 {
		return false
	}
	calls, known := s.host.ToolCalls(s.Transcript, s.turn.Request.Transcript)
	return known && !slices.ContainsFunc(calls, func(call host.Tool) bool {
		script, err := shell.Parse(call.Command, shell.NewEnv(s.Cwd, s.project.Root(), call.PowerShell))
		return !call.ReadOnly && (call.Command == "" || err != nil || !script.ReadOnly())
	})
}

// concern says whether the prompt or one of the agent's commands named a test or its file.
func (s *Stop) concern(c check.Check, f check.Failure) check.Concern {
	var names []string
	if name := check.ShortName(f.ID); f.IsTest() && turn.IsDistinct(name) {
		names = append(names, name)
	}
	if file := path.Base(c.TestFile(f)); file != "." {
		names = append(names, file)
		if stem := strings.TrimSuffix(file, path.Ext(file)); turn.IsDistinct(stem) {
			names = append(names, stem)
		}
	}
	switch {
	case slices.ContainsFunc(names, s.turn.Request.Words.Mention):
		return check.NamedInPrompt
	case slices.ContainsFunc(names, turn.TestCommands(s.project, s.Session).Mention):
		return check.RunByAgent
	}
	return ""
}

func (r *review) remembered() bool { return r.executor.Remembers(r.stop.ctx, r.now, r.checks) }

// run makes the checks, and keeps the list of open failures up to date.
func (r *review) run(idle bool) {
	s, p := r.stop, r.tree.project
	if len(r.checks) > 0 {
		ctx, stop := proc.UntilSignalled(s.ctx)
		defer stop()
		r.executor.Force = !s.settings().StopGate.OnlyWhenDirty && !idle
		r.executor.Env = s.shellEnvironment()
		r.report = r.executor.Run(ctx, r.now, r.checks)
		s.interrupted = ctx.Err() != nil
		ran := func(result check.Result) bool { return !result.Remembered && !result.Spared }
		s.ranTests = s.ranTests || slices.ContainsFunc(r.report, ran)
	}
	if s.interrupted {
		return
	}
	if r.start != nil && r.executor.Session == s.Session {
		// What this turn broke and has taken back again calls for no check that could clear it.
		check.Close(s.ctx, p, func(o check.OpenFailure) bool {
			ran := slices.ContainsFunc(r.report, func(result check.Result) bool {
				return result.Label() == o.Check && !result.Spared
			})
			return !ran && o.Session == s.Session && o.Since.After(r.tree.start.At)
		})
	}
	// A store that cannot be written is reported when the turn's own record fails.
	_ = check.Open(p, s.project.Origin(), r.executor.Session, r.report)
	if p != s.project {
		r.report.Place(p.Root())
	}
}

// shortcuts says how the turn may have passed without mending anything, and tells of work
// that no check has seen.
func (r *review) shortcuts() (notices []check.Notice) {
	s := r.stop
	tell := func(code, line string) { notices = append(notices, check.Notice{Code: code, Text: line}) }
	if branches := r.tree.otherBranches(); len(branches) > 0 {
		tell("other-branch", fmt.Sprintf(
			"pawl did not check what this turn committed on %s, which is no longer checked out.",
			text.Line(text.List(branches, 3))))
	}
	if r.changes.Empty() {
		return notices
	}
	turnsWork := shortcut.Turn{Start: r.start, Now: r.now, Changes: r.changes.Files}
	for _, c := range r.checks {
		command := shortcut.Command{Dir: c.Dir, Text: c.Command + "\n" + c.Suite().Recipe}
		turnsWork.Commands = append(turnsWork.Commands, command)
	}
	if found := turnsWork.Shortcuts(s.ctx); len(found) > 0 {
		tell("shortcut", "pawl: this turn "+text.Line(text.List(found, 8))+". Check that you meant that.")
	}
	var cured []string
	for _, seen := range r.executor.FailedEarlier(s.ctx, r.now, r.checks) {
		failure := shortcut.Failure{ID: seen.ID, File: seen.TestFile, Content: seen.Content}
		if change := turnsWork.Cure(s.ctx, failure); change != "" {
			cured = append(cured, seen.Title()+" ("+text.Line(change)+")")
		}
	}
	if len(cured) > 0 {
		tell("test-changed", fmt.Sprintf(
			"pawl: %s failed in this turn, and no longer fails after the test itself was changed. "+
				"Check that you meant that.",
			text.List(cured, 3)))
	}
	return notices
}
