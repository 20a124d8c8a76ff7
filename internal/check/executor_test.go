package check

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pawl/internal/project"
	"pawl/internal/runner"
	"pawl/internal/shell"
	"pawl/internal/testkit"
)

// shop is a repository whose check is a shell script that the test writes.
type shop struct {
	*testkit.Repo
	t *testing.T
	// outside is a folder beside the work tree, for what a run must not count as content.
	outside string
}

func newShop(t *testing.T, script string) *shop {
	s := &shop{Repo: testkit.NewRepo(t), t: t, outside: testkit.TempDir(t)}
	t.Setenv("OUTSIDE", s.outside)
	s.Write("suite.sh", `echo "$PWD" >> "$OUTSIDE/runs"`+"\n"+script+"\n")
	s.configure(`"command": "sh suite.sh"`)
	return s
}

func (s *shop) configure(stopGate string) {
	s.Write(".claude/pawl.json", `{"stopGate": {`+stopGate+`}}`)
	s.Commit()
}

func (s *shop) project() *project.Project { return project.Find(s.Root, "") }

func (s *shop) run(e Executor) Report {
	e.Project = s.project()
	now := Present(s.t.Context(), e.Project)
	return e.Run(s.t.Context(), now, All(s.t.Context(), e.Project, now))
}

// begin starts a turn, and returns the executor of its stop.
func (s *shop) begin() Executor {
	time.Sleep(20 * time.Millisecond) // File times are coarser than the clock.
	start := &Start{Snapshot: Present(s.t.Context(), s.project()), At: time.Now()}
	time.Sleep(20 * time.Millisecond)
	return Executor{By: ByStop, Capped: true, Select: true, Start: start}
}

func (s *shop) runs() []string {
	data, _ := os.ReadFile(filepath.Join(s.outside, "runs"))
	return strings.Split(string(data), "\n")[:strings.Count(string(data), "\n")]
}

func (s *shop) wantRuns(want int) {
	s.t.Helper()
	if got := s.runs(); len(got) != want {
		s.t.Errorf("the suite ran %d times, want %d", len(got), want)
	}
}

// verdictOf sums a report up as each result's outcome, and each failure's origin and concern.
func verdictOf(report Report) string {
	var parts []string
	for _, r := range report {
		parts = append(parts, string(r.Outcome))
		if r.Outcome == NotRun || r.Code == CodeHang {
			parts = append(parts, r.Code)
		}
		for _, f := range r.Failures {
			name := string(f.Form)
			if f.IsTest() {
				name = ShortName(f.ID)
			}
			parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s:%s:%s", name, f.Origin, f.Concern), ":"))
		}
	}
	return strings.Join(parts, " ")
}

func (s *shop) want(report Report, verdict string) {
	s.t.Helper()
	if got := verdictOf(report); got != verdict {
		s.t.Errorf("the verdict is %q, want %q\n%s", got, verdict, report.Text())
	}
}

const failsInAnOutage = `if test -e "$OUTSIDE/outage"; then echo no database; exit 1; fi`

func TestAPassIsReusedUntilAFailureIsSeen(t *testing.T) {
	s := newShop(t, failsInAnOutage)
	s.want(s.run(Executor{}), "passed")
	s.want(s.run(Executor{}), "passed")
	s.wantRuns(1)
	testkit.Write(t, filepath.Join(s.outside, "outage"), "")
	s.want(s.run(Executor{Force: true}), "failed command:unknown")
	s.want(s.run(Executor{}), "failed command:unknown")
	s.wantRuns(3)
}

func TestAPassHoldsForOneCheckoutWithItsLocalFiles(t *testing.T) {
	s := newShop(t, "")
	s.Write(".gitignore", ".env\n")
	s.Commit()
	s.run(Executor{})
	other := &shop{Repo: s.Worktree("other"), t: t, outside: s.outside}
	other.run(Executor{})
	s.wantRuns(2)
	s.Write(".env", "RATE=25\n")
	s.run(Executor{})
	s.wantRuns(3)
}

func TestAPassIsVoidIfTheContentChangedUnderIt(t *testing.T) {
	s := newShop(t, "echo more >> README.md")
	report := s.run(Executor{})
	if !report.Passed() || report.Proven() {
		t.Errorf("passed %v, proven %v", report.Passed(), report.Proven())
	}
	s.Write("README.md", "hello\n")
	s.run(Executor{})
	s.wantRuns(2)
}

func TestSessionsInOneTreeShareARun(t *testing.T) {
	for script, verdict := range map[string]string{
		"sleep 0.5": "passed", "sleep 0.5; echo broken; exit 1": "failed command:unknown",
	} {
		s := newShop(t, script)
		p := s.project()
		now := Present(t.Context(), p)
		checks, asked := All(t.Context(), p, now), time.Now()
		var sessions sync.WaitGroup
		for range 4 {
			sessions.Go(func() {
				s.want(Executor{Project: s.project(), Capped: true}.runInTurn(t.Context(), now, checks, asked), verdict)
			})
		}
		sessions.Wait()
		s.wantRuns(1)
	}
}

func TestAFailureBesideAnotherWorktreeIsTriedAgainAlone(t *testing.T) {
	// The first run fails, and writes to the file by which a run in another worktree shows.
	s := newShop(t, `mkdir "$OUTSIDE/once" 2>/dev/null || exit 0; echo other > .git/pawl/slots/latest; exit 1`)
	s.want(s.run(Executor{}), "passed")
	s.wantRuns(2)
}

func TestChecksShareTheGatesTimeLimit(t *testing.T) {
	s := newShop(t, "")
	s.configure(`"timeoutMs": 60000`)
	e, began := Executor{Project: s.project()}, time.Now()
	for name, c := range map[string]struct {
		ownMs          int
		starts, endsAt time.Duration
	}{
		"the first has it all":        {0, 0, time.Minute},
		"a later one has the rest":    {0, 50 * time.Second, time.Minute},
		"a short limit of its own":    {5000, 10 * time.Second, 15 * time.Second},
		"a short one that comes late": {5000, 58 * time.Second, time.Minute},
		"a long limit of its own":     {90000, 10 * time.Second, 90 * time.Second},
	} {
		if got := e.deadline(Check{TimeoutMs: c.ownMs}, began, began.Add(c.starts)).Sub(began); got != c.endsAt {
			t.Errorf("%s: it ends at %v, want %v", name, got, c.endsAt)
		}
	}
}

func TestATimeoutIsAHangOnlyWhereTheCheckUsedToBeQuick(t *testing.T) {
	s := newShop(t, "if grep -q loop README.md; then sleep 60; fi")
	s.configure(`"command": "sh suite.sh", "timeoutMs": 500`)
	s.Write("README.md", "loop\n")
	for _, code := range []string{CodeTimedOut, CodeTimedOut, CodeNoTime} {
		s.want(s.run(Executor{Capped: true}), "not-run "+code)
	}
	quick := &Run{At: time.Now(), DurationMs: 10, Scope: Whole, Outcome: Passed}
	testkit.Must(t, saveRuns(runsFolder(s.project(), Configured(s.project())[0].key), []*Run{quick}))
	s.want(s.run(Executor{Capped: true}), "failed hang command:unknown")
}

func TestOutputWithoutNamesIsOldOnlyIfAStoredRunSaidTheSame(t *testing.T) {
	s := newShop(t, "! grep broken notes.txt")
	s.Write("notes.txt", "broken tax\n")
	stop := s.begin()
	s.Write("a.c", "one")
	s.want(s.run(stop), "failed command:unknown")

	stop = s.begin()
	s.Write("a.c", "two")
	s.want(s.run(stop), "not-run "+CodeHidden+" command:old")
	s.Write("notes.txt", "broken tax\nbroken fee\n")
	s.want(s.run(stop), "failed command:unknown")
}

func TestTheTestsGetTheSettingsVariablesOverPawlsOwn(t *testing.T) {
	s := newShop(t, `test -z "$CI$NO_COLOR" || { echo "not under CI"; exit 1; }`)
	if report := s.run(Executor{}); !report.Failed() || !report[0].DueToCI {
		t.Errorf("CI=true was not found to be the cause: %+v", report)
	}
	s.configure(`"command": "sh suite.sh", "env": {"CI": ""}`)
	s.want(s.run(Executor{}), "passed")
}

func TestAnAgentsFailingRunEndsAPass(t *testing.T) {
	s := newShop(t, "")
	s.run(Executor{})
	p := s.project()
	sighting := Sighting{Check: Configured(p)[0], Sighting: recognised(t, p, "sh suite.sh")}
	Executor{Project: p}.Witness(t.Context(), []Sighting{sighting}, Seen{
		Before: Present(t.Context(), p), Output: "no database\n", ExitCode: 1,
	})
	s.run(Executor{})
	s.wantRuns(2)
	var starters []Starter
	for _, r := range Runs(p) {
		starters = append(starters, r.By)
	}
	if !slices.Equal(starters, []Starter{"", ByAgent, ""}) {
		t.Errorf("the stored runs are by %q", starters)
	}
}

func recognised(t *testing.T, p *project.Project, line string) runner.Sighting {
	script, err := shell.Parse(line, shell.NewEnv(p.Root(), p.Root(), false))
	testkit.Must(t, err)
	found := Recognise(p, script)
	if len(found) != 1 {
		t.Fatalf("%q runs %d checks", line, len(found))
	}
	return found[0].Sighting
}

func TestAFailureInANarrowedRunEndsAPassOfTheWhole(t *testing.T) {
	s := newShop(t, "")
	s.run(Executor{})
	narrowed := *Runs(s.project())[0]
	narrowed.At, narrowed.Scope, narrowed.Outcome = time.Now(), Partial, Failed
	testkit.Must(t, saveRuns(narrowed.folder, []*Run{&narrowed}))
	s.run(Executor{})
	s.wantRuns(2)
}

func TestACheckThatUsesUpTheLimitLeavesTheNextNoTime(t *testing.T) {
	s := newShop(t, "")
	s.configure(`"timeoutMs": 300, "checks": [{"command": "sleep 60"}, {"command": "sh suite.sh"}]`)
	if report := s.run(Executor{Capped: true}); report[1].Code != CodeNoTime {
		t.Errorf("the verdict is %q", verdictOf(report))
	}
}
