package check

import (
	"context"
	"slices"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/store"
)

// maxOpen is how many failures of one check are kept open. One is enough to need the person.
const maxOpen = 50

// OpenFailure is something that a turn broke, and that has not been seen to pass since.
type OpenFailure struct {
	// Check is the check's label, and Key names it in the store.
	Check   string  `json:"check"`
	Key     string  `json:"key"`
	Failure Failure `json:"failure"`
	// Root is the work tree in which it broke, and Branch what was checked out there.
	Root    string    `json:"root"`
	Branch  string    `json:"branch,omitzero"`
	Session string    `json:"session,omitzero"`
	Since   time.Time `json:"since"`
	// CutShort means that the run stopped at this failure, so the turn may have broken more.
	CutShort bool `json:"cutShort,omitzero"`
}

// String names the failure on one line.
func (o OpenFailure) String() string {
	if o.Failure.IsTest() {
		return o.Failure.Title()
	}
	return o.Check + ": " + o.Failure.Title()
}

// openList is a repository's record of open failures.
type openList struct {
	Failures []OpenFailure `json:"failures"`
	// Elsewhere lists the other repositories in which this project's turns broke something.
	Elsewhere []string `json:"elsewhere,omitempty"`
}

func openPath(p *project.Project) string { return p.StorePath("open.json") }

// OpenFailures returns the open failures of p's own work tree. It starts no process.
func OpenFailures(p *project.Project) []OpenFailure {
	list, _ := store.Cached[openList](openPath(p))
	return slices.DeleteFunc(list.Failures, func(o OpenFailure) bool { return o.Root != p.Root() })
}

// AllOpenFailures adds those of the repository's other worktrees, and of the other repositories
// that the project's turns wrote to.
func AllOpenFailures(p *project.Project) []OpenFailure {
	list, _ := store.Cached[openList](openPath(p))
	for _, root := range list.Elsewhere {
		list.Failures = append(list.Failures, OpenFailures(project.Find(root, ""))...)
	}
	return slices.DeleteFunc(list.Failures, func(o OpenFailure) bool { return !fspath.Exists(o.Root) })
}

// Open records what a report holds against a turn in p's work tree. home is the project of the
// turn's session, whose status must show it too. Failures that are open already keep their time.
func Open(p, home *project.Project, session string, report Report) error {
	var fresh []OpenFailure
	for _, result := range report {
		for _, f := range result.Failures {
			if f.Counts() && f.Origin != Old && len(fresh) < maxOpen*len(report) {
				fresh = append(fresh, OpenFailure{
					Check: result.Label(), Key: result.key, Failure: f,
					Root: p.Root(), Branch: branchOf(p), Session: session, Since: time.Now(),
					CutShort: result.cutShort,
				})
			}
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	if home.Store != p.Store {
		// The failure's own repository has the record, even if this pointer to it is lost.
		_ = store.Update(openPath(home), store.Save, func(list *openList) {
			if !slices.Contains(list.Elsewhere, p.Root()) {
				list.Elsewhere = append(list.Elsewhere, p.Root())
			}
		})
	}
	return addOpen(p, fresh)
}

func addOpen(p *project.Project, fresh []OpenFailure) error {
	return store.Update(openPath(p), store.Save, func(list *openList) {
		list.Failures = slices.DeleteFunc(list.Failures, func(o OpenFailure) bool {
			return !fspath.Exists(o.Root)
		})
		for _, o := range fresh {
			if at := slices.IndexFunc(list.Failures, o.sameAs); at >= 0 {
				list.Failures[at].Failure, list.Failures[at].CutShort = o.Failure, o.CutShort
			} else {
				list.Failures = append(list.Failures, o)
			}
		}
	})
}

// openTheRest adds to a break whose run was cut short the other tests that have failed since the
// last run without it. Otherwise mending the first would end the break while they still fail.
func (j *job) openTheRest(failures []Failure) {
	open := OpenFailures(j.project)
	at := slices.IndexFunc(open, func(o OpenFailure) bool {
		return o.Key == j.key && o.CutShort && o.Branch == branchOf(j.project)
	})
	if at < 0 {
		return
	}
	first := open[at]
	before := slices.IndexFunc(j.runs, func(r *Run) bool {
		return r.At.Before(first.Since) && r.covering() && clears(r, first.Failure)
	})
	var rest []OpenFailure
	for _, f := range failures[:min(len(failures), maxOpen)] {
		predatesTurn := f.Origin == Old || f.Origin == Unknown && j.executor.By == ByCommand
		if predatesTurn && before >= 0 && clears(j.runs[before], f) {
			another := first
			another.Failure, another.CutShort = f, j.result.cutShort
			rest = append(rest, another)
		}
	}
	if len(rest) > 0 {
		_ = addOpen(j.project, rest) // The failures are shown in any case.
	}
}

func (o OpenFailure) sameAs(other OpenFailure) bool {
	return o.Root == other.Root && o.Key == other.Key && o.Failure.Name == other.Failure.Name
}

func branchOf(p *project.Project) string {
	if p.Tree == nil {
		return ""
	}
	return p.Tree.Branch()
}

// Close ends those open failures of p's work tree that are mended. A failure stays open while it
// lies on another branch that has not been merged, since no run here can show anything of that.
func Close(ctx context.Context, p *project.Project, isMended func(OpenFailure) bool) {
	mended := slices.DeleteFunc(OpenFailures(p), func(o OpenFailure) bool {
		return !isMended(o) || isOnUnmergedBranch(ctx, p, o.Branch)
	})
	if len(mended) == 0 {
		return
	}
	// If this fails they stay open, and the next pass tries again.
	_ = store.Update(openPath(p), store.Save, func(list *openList) {
		list.Failures = slices.DeleteFunc(list.Failures, func(o OpenFailure) bool {
			return slices.ContainsFunc(mended, o.sameAs)
		})
	})
}

// CloseOrphans ends the open failures of checks that the project no longer has, as after its
// command was changed, once a report of [All] checks has passed. No run could ever clear those.
func CloseOrphans(ctx context.Context, p *project.Project, report Report) {
	seesEveryCheck := p.Dir == p.Root() || len(Configured(p)) > 0 && p.SettingsDir() == p.Root()
	if !seesEveryCheck || !report.Passed() {
		return
	}
	Close(ctx, p, func(o OpenFailure) bool {
		return !slices.ContainsFunc(report, func(r Result) bool {
			isSame := func(f Failure) bool { return f.Name == o.Failure.Name && f.Origin != Accepted }
			return r.key == o.Key || slices.ContainsFunc(r.Failures, isSame)
		})
	})
}

func isOnUnmergedBranch(ctx context.Context, p *project.Project, branch string) bool {
	if branch == "" || branch == branchOf(p) {
		return false
	}
	ahead, err := p.Tree.Run(ctx, "rev-list", "-1", git.BranchRef(branch), "--not", "HEAD", "--")
	return err == nil && ahead != ""
}

// closeBy ends the check's open failures that a run has cleared, or that the person has accepted.
func (c Check) closeBy(ctx context.Context, p *project.Project, run *Run, failures []Failure) {
	// Where only named tests fail and each is excused, the command as a whole is mended too.
	isUnexcused := func(f Failure) bool { return f.Counts() || !f.IsTest() }
	explained := run.covering() && len(failures) > 0 && !slices.ContainsFunc(failures, isUnexcused)
	Close(ctx, p, func(o OpenFailure) bool {
		isAccepted := func(f Failure) bool { return f.Name == o.Failure.Name && f.Origin == Accepted }
		return o.Key == c.key && (clears(run, o.Failure) || slices.ContainsFunc(failures, isAccepted) ||
			explained && o.Failure.Form == Command)
	})
}
