package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/journal"
	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/runner"
	"pawl/internal/snapshot"
	"pawl/internal/store"
	"pawl/internal/testreport"
)

// What the store keeps of each check in each work tree, and of all checks' output.
const (
	keptChecks = 200
	keptRuns   = 60
	// keptBytes bounds the reports of a check, which are large where a suite has very many tests.
	keptBytes = 100 << 20
	runAge    = 30 * 24 * time.Hour
	keptLogs  = 20
	logAge    = 7 * 24 * time.Hour
)

// Outcome is how a check ended.
type Outcome string

// The outcomes. Only Failed is a finding. NotRun lets a turn end, but proves nothing.
const (
	Passed Outcome = journal.Passed
	Failed Outcome = journal.Failed
	NotRun Outcome = journal.NotRun
)

// The reason codes of a result, besides those of package runner.
const (
	// CodeTimedOut is a run that was ended at its time limit.
	CodeTimedOut = runner.CodeTimedOut
	// CodeHang is a run that met its limit, where earlier runs show that it was not just slow.
	CodeHang = "hang"
	// CodeNoTime is a check that was not started, because it could not have ended in time.
	CodeNoTime = "no-time"
	// CodePartlyRun is a check whose likeliest tests passed, while others were left for lack of time.
	CodePartlyRun = "partly-run"
	// CodeHidden is a run that an old failure kept from testing everything.
	CodeHidden = "hidden-by-old-failure"
	// CodeUntold is a type or lint check that cannot show whether any error is new.
	CodeUntold = "cannot-be-told"
	// CodeFault is a fault in pawl itself.
	CodeFault = "pawl-fault"
)

// Starter says who or what began a run.
type Starter string

// The starters.
const (
	ByStop     Starter = "stop"
	ByCommand  Starter = "check"
	ByAgent    Starter = "agent"
	ByWorkflow Starter = "workflow"
	ByMerge    Starter = "merge"
	// ByCopy is a run on a turn's starting snapshot, in another folder.
	ByCopy Starter = "copy"
)

// Scope says which of a check's tests a run speaks for.
type Scope string

const (
	// Whole is a run of every test.
	Whole Scope = "whole"
	// Reached is a run of each test that the changes since an earlier run could reach. The others'
	// results are carried over from that run.
	Reached Scope = "reached"
	// Partial is any other run, such as one that was narrowed or cut short.
	Partial Scope = "partial"
)

// Run is the record of one run of a check.
type Run struct {
	// Check is the check's label.
	Check   string  `json:"check"`
	By      Starter `json:"by"`
	Session string  `json:"session,omitzero"`
	// At is when it ended.
	At         time.Time `json:"at"`
	DurationMs int64     `json:"durationMs"`
	// WholeMs is how long a run of every test takes, where DurationMs does not tell: in a run of only
	// some, or in one that may have had to build its dependencies.
	WholeMs int64 `json:"wholeMs,omitzero"`
	// LimitMs is the check's time limit, if it had one.
	LimitMs int64 `json:"limitMs,omitzero"`
	// Snapshot is the content that it ran on. It is empty if that is not known.
	Snapshot snapshot.ID `json:"snapshot,omitzero"`
	// Setup stands for the command, its variables and what was installed.
	Setup string `json:"setup"`
	Scope Scope  `json:"scope"`
	// Units lists the test files or packages that ran in full, unless the scope is Whole.
	Units []string `json:"units,omitempty"`
	// Divided lists the test files or packages of which only some tests ran.
	Divided []string `json:"divided,omitempty"`
	// Skipped names the Go tests that were left out of those.
	Skipped []string `json:"skipped,omitempty"`
	// Outcome is the command's own, before any failure is excused.
	Outcome  Outcome `json:"outcome"`
	Code     string  `json:"code,omitzero"`
	ExitCode int     `json:"exitCode,omitzero"`
	// Why says in a clause why it did not run to a result.
	Why string `json:"why,omitzero"`
	// Install is the command that would bring the dependencies which it lacked.
	Install string `json:"install,omitzero"`
	// Void means that the content changed while it ran, so that it proves nothing of either.
	Void bool `json:"void,omitzero"`
	// Listed means that its report names the tests that passed too.
	Listed bool `json:"listed,omitzero"`
	// Log is the path of the output of a run that did not pass.
	Log string `json:"log,omitzero"`

	// folder is where the run is stored, and report is read from there on first use.
	folder string
	report *testreport.Report
	// silence is how long it had printed nothing when it timed out. It is not stored.
	silence time.Duration
}

// covering reports whether the run gives a result for every test on its snapshot.
func (r *Run) covering() bool { return r.Scope != Partial && r.Outcome != NotRun && !r.Void }

func (r *Run) reportPath() string {
	return filepath.Join(r.folder, "reports", store.Name(r.At.UTC().String(), string(r.By))+".json")
}

// Report returns each test's result. If that is lost, it doubts itself and so excuses nothing.
func (r *Run) Report() *testreport.Report {
	if r.report == nil {
		report, err := store.Cached[testreport.Report](r.reportPath())
		if err != nil {
			report.Doubt, r.Listed = "its results are no longer stored", false
		}
		r.report = &report
	}
	return r.report
}

// setReport gives the run its results, without the secrets that its output may hold.
func (r *Run) setReport(report testreport.Report) {
	for i := range report.Cases {
		c := &report.Cases[i]
		c.ID = redactParameters(c.ID)
		if c.Status == testreport.Failed {
			c.Message = redact.String(c.Message)
		} else {
			c.Message = ""
		}
	}
	for i, id := range report.Running {
		report.Running[i] = redactParameters(id)
	}
	for i := range report.Errors {
		report.Errors[i].Message = redact.String(report.Errors[i].Message)
	}
	report.Output.Errors = redactLines(report.Output.Errors)
	report.Output.Tail = redactLines(report.Output.Tail)
	report.Doubt = redact.String(report.Doubt)
	r.report, r.Listed = &report, report.Listed
}

// redactParameters covers the values in a name such as test_connect[postgres://...], which may come
// from the environment. The rest of a name is in the source, and is needed to run the test.
func redactParameters(id testreport.ID) testreport.ID {
	if name, parameters, found := strings.Cut(id.Name, "["); found {
		id.Name = name + "[" + redact.String(parameters)
	}
	return id
}

// redactLines takes the lines together, since a private key spans several.
func redactLines(lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return strings.Split(redact.String(strings.Join(lines, "\n")), "\n")
}

// Runs belong to one work tree. Another checkout has other ignored files and dependencies.
func runsFolder(p *project.Project, key string) string {
	return filepath.Join(p.TreePath("runs"), key)
}

const runsName = "runs.json"

// loadRuns returns the runs in a folder, the newest first.
func loadRuns(folder string) []*Run {
	runs, _ := store.Cached[[]*Run](filepath.Join(folder, runsName)) // Without them the check runs.
	runs = slices.DeleteFunc(runs, func(r *Run) bool { return r == nil || time.Since(r.At) > runAge })
	for _, r := range runs {
		r.folder = folder
	}
	return runs
}

// saveRuns adds runs, the newest first, to those in a folder.
func saveRuns(folder string, fresh []*Run) error {
	for _, r := range fresh {
		r.folder = folder
		if err := store.Cache(r.reportPath(), r.Report()); err != nil {
			return err
		}
	}
	return store.Update(filepath.Join(folder, runsName), store.Cache, func(all *[]*Run) {
		*all = slices.Concat(fresh, slices.DeleteFunc(*all, func(r *Run) bool { return r == nil }))
		var kept []*Run
		var size int64
		for i, r := range *all {
			r.folder = folder
			if report, err := os.Stat(r.reportPath()); err == nil {
				size += report.Size()
			}
			if i < len(fresh) || i < keptRuns && size <= keptBytes {
				kept = append(kept, r)
			} else {
				_ = os.Remove(r.reportPath())
			}
		}
		*all = kept
	})
}

// Runs returns the stored runs of every check in p's work tree, the newest first.
func Runs(p *project.Project) (runs []*Run) {
	entries, _ := os.ReadDir(p.TreePath("runs"))
	for _, entry := range entries {
		runs = append(runs, loadRuns(runsFolder(p, entry.Name()))...)
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return b.At.Compare(a.At) })
	return runs
}

// Prune removes old logs and runs, and the passes that format version 1 cached in place of runs.
func Prune(p *project.Project) {
	store.Prune(p.StorePath("logs"), keptLogs, logAge)
	store.Prune(p.TreePath("runs"), keptChecks, runAge)
	store.Prune(p.StorePath("passes"), 0, 0)
}
