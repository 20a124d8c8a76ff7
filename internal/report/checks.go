package report

import (
	"cmp"
	"slices"
	"time"

	"pawl/internal/check"
	"pawl/internal/host"
	"pawl/internal/journal"
	"pawl/internal/proc"
	"pawl/internal/snapshot"
	"pawl/internal/testreport"
	"pawl/internal/turn"
)

// Check is what one check showed. It goes by the latest run on the present content or, without
// one, by the latest run. A pass of only some tests is used only if there is no other.
type Check struct {
	Name string `json:"name"`
	// Runs counts the check's runs in the report's scope.
	Runs int           `json:"runs"`
	At   time.Time     `json:"at"`
	By   check.Starter `json:"by"`
	// Outcome is the command's own, before any old or flaky failure is excused.
	Outcome check.Outcome `json:"outcome"`
	Why     string        `json:"why,omitempty"`
	Scope   check.Scope   `json:"scope"`
	// Snapshot names the content that it ran on, and Current means that this is still there.
	Snapshot snapshot.ID `json:"snapshot,omitempty"`
	Current  bool        `json:"current"`
	// Passed counts the tests that passed, where the runner lists them. Failed names the others.
	Passed int      `json:"passed,omitzero"`
	Failed []string `json:"failed,omitempty"`
}

// runsByCheck returns each check's runs in the scope, the newest first. It leaves out the runs on
// a copy of earlier content, which only tell old failures from new ones.
func (g *gatherer) runsByCheck() (groups [][]*check.Run) {
	for _, run := range g.runs() {
		if run.By == check.ByCopy || !g.scope.covers(run.At, "", run.Session) {
			continue
		}
		at := slices.IndexFunc(groups, func(runs []*check.Run) bool {
			return runs[0].Check == run.Check
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], run)
	}
	return groups
}

// isPartialPass reports whether a run passed on only some tests, which says nothing of the rest.
func isPartialPass(run *check.Run) bool {
	return run.Scope == check.Partial && run.Outcome == check.Passed
}

func (g *gatherer) checks() (checks []Check) {
	now := check.Present(g.ctx, g.project)
	isCurrent := func(run *check.Run) bool {
		return run.Snapshot != "" && !run.Void && g.project.Unchanged(g.ctx, run.Snapshot, now)
	}
	for _, runs := range g.runsByCheck() {
		count := len(runs)
		if telling := slices.DeleteFunc(slices.Clone(runs), isPartialPass); len(telling) > 0 {
			runs = telling
		}
		at := slices.IndexFunc(runs, isCurrent)
		run := runs[max(at, 0)]
		c := Check{
			Name: run.Check, Runs: count, At: run.At, By: run.By, Outcome: run.Outcome,
			Why: run.Why, Scope: run.Scope, Snapshot: run.Snapshot, Current: at >= 0,
		}
		for _, test := range run.Report().Cases {
			switch test.Status {
			case testreport.Passed:
				c.Passed++
			case testreport.Failed:
				c.Failed = append(c.Failed, test.ID.String())
			}
		}
		checks = append(checks, c)
	}
	return checks
}

// excusedFailures returns the latest notice of each kind about failures that blocked nothing.
func (g *gatherer) excusedFailures() (notices []string) {
	for _, code := range []string{check.NoticeOld, check.NoticeFlaky, check.NoticeAccepted} {
		for _, e := range slices.Backward(g.entries) {
			if e.Kind == journal.Notice && e.Code == code {
				notices = append(notices, e.Reason)
				break
			}
		}
	}
	return notices
}

// passedSince reports whether a check has run after a time, and the latest run of each has passed.
func (g *gatherer) passedSince(t time.Time) bool {
	ran := false
	for _, runs := range g.runsByCheck() {
		runs = slices.DeleteFunc(runs, isPartialPass)
		if len(runs) == 0 || runs[0].Outcome != check.Passed {
			return false
		}
		ran = ran || runs[0].At.After(t)
	}
	return ran
}

// cutOffTurns lists the turns that changed files and never reached a stop, as when the client was
// killed or ran into a limit. No notice tells of those, since no hook was there to give one.
func (g *gatherer) cutOffTurns() (needs []Need) {
	if settings, _ := g.project.Settings(); !settings.StopGate.Enabled {
		return nil
	}
	for _, t := range turn.OpenElsewhere(g.project, host.ShellSession()) {
		began := cmp.Or(t.Request.Point.At, t.Start.At)
		checkedSince := func(run *check.Run) bool {
			laterStop := run.By == check.ByStop && run.Session != t.Session
			return (laterStop || run.By == check.ByCommand && run.Session == "") &&
				run.At.After(began) && run.Scope != check.Partial && run.Outcome == check.Passed
		}
		if t.HostIsRunning() || !g.scope.covers(began, "", t.Session) ||
			turn.IsSettled(g.project, t.Session, t.Start) || slices.ContainsFunc(g.runs(), checkedSince) {
			continue
		}
		if files := g.uncheckedSince(t.Start.Snapshot); len(files) > 0 {
			needs = append(needs, Need{
				Kind: UncheckedTurn, Title: "A turn changed files and has not reached its stop",
				Subjects: files, Command: pawl("check"), At: began,
			})
		}
	}
	return needs
}

// uncheckedSince returns the files that differ from a snapshot, if they call for a check that has
// not passed on the present content.
func (g *gatherer) uncheckedSince(ref snapshot.Ref) []string {
	start, err := g.project.Snapshots().OpenRef(ref)
	now := check.Present(g.ctx, g.project)
	if err != nil || now == nil {
		return nil
	}
	changes, _ := g.project.Changes(g.ctx, start, now)
	due := slices.DeleteFunc(check.Due(g.project, changes.Paths()), func(c check.Check) bool { return !c.RunsTests() })
	executor := check.Executor{Project: g.project}
	if len(due) == 0 || executor.Remembers(g.ctx, now, due) {
		return nil
	}
	return changes.Paths()
}

// openFailures lists what turns broke, with a need for each check in each work tree.
func (g *gatherer) openFailures() (needs []Need) {
	for _, open := range check.AllOpenFailures(g.project) {
		if g.scope.Session != "" && !g.scope.covers(open.Since, open.Branch, open.Session) {
			continue
		}
		n := Need{
			Kind: OpenFailure, Title: "Still failing", Detail: "under " + open.Check,
			Command: pawl("check"),
		}
		if open.Root != g.project.Root() {
			n.Command = "cd " + proc.Quote(open.Root) + " && " + n.Command
		} else if open.Branch != "" && open.Branch != branchOf(g.project) {
			n.Detail += ", broken on branch " + open.Branch
		}
		at := slices.IndexFunc(needs, func(other Need) bool {
			return other.Detail == n.Detail && other.Command == n.Command
		})
		if at < 0 {
			at, needs = len(needs), append(needs, n)
		}
		needs[at].Subjects = append(needs[at].Subjects, open.Failure.Title())
	}
	return needs
}
