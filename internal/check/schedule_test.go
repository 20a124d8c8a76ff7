package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/runner"
	"pawl/internal/shell"
	"pawl/internal/testreport"
)

func TestStages(t *testing.T) {
	seconds := func(a, b, c float64) estimates {
		unit := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
		return estimates{known: map[string]time.Duration{"a": unit(a), "b": unit(b), "c": unit(c)}}
	}
	slowToLoad := seconds(1, 2, 2)
	slowToLoad.loading = time.Second
	for name, c := range map[string]struct {
		schedule
		stages, left string
	}{
		"quick tests share a process":         {schedule{times: seconds(0.1, 0.1, 0.1)}, "[a b c]", ""},
		"the likeliest lead":                  {schedule{times: seconds(0.5, 2, 2)}, "[a][b c]", ""},
		"unless they are the slow ones":       {schedule{times: seconds(2, 2, 0.5)}, "[a b c]", ""},
		"or the runner keeps the order":       {schedule{times: seconds(0.5, 2, 2), inOrder: true}, "[a b c]", ""},
		"but is slow to load the files":       {schedule{times: slowToLoad, inOrder: true}, "[a][b c]", ""},
		"or each stage checks types as well":  {schedule{times: seconds(0.5, 2, 2), repeatsSteps: true}, "[a b c]", ""},
		"the whole command comes last":        {schedule{times: seconds(0.5, 2, 2), whole: true, near: 1}, "[a][]", ""},
		"or alone, if no test stands out":     {schedule{times: seconds(0.5, 2, 2), whole: true}, "[]", ""},
		"where order matters, a lead repeats": {schedule{times: seconds(0.5, 2, 2), keepsUsualOrder: true}, "[a][a b c]", ""},
		"quick tests go ahead of slow ones":   {schedule{times: seconds(5, 1, 1), slow: map[string][]string{"a": {"TestSlow"}}}, "[a b c][a]", ""},
		"what cannot end is not begun":        {schedule{times: seconds(1, 5000, 1)}, "[a][c]", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			s, stages := c.schedule, ""
			s.queue, s.narrows = []string{"a", "b", "c"}, func(runner.Request) bool { return true }
			for request, ok := s.next(ctx); ok; request, ok = s.next(ctx) {
				stages += fmt.Sprint(request.Units)
			}
			if left := strings.Join(s.queue, " "); stages != c.stages || left != c.left {
				t.Errorf("ran %s and left %q, want %s and %q", stages, left, c.stages, c.left)
			}
		})
	}
}

func TestAWholeRunsTimeIsSharedAmongItsUnits(t *testing.T) {
	report := &testreport.Report{Cases: []testreport.Case{{Unit: "a", DurationMs: 3000}, {Unit: "b", DurationMs: 1000}}}
	for whole, want := range map[time.Duration]time.Duration{6 * time.Second: 4 * time.Second, 2 * time.Second: 1500 * time.Millisecond} {
		if got := estimate(report, whole).of("a"); got != want {
			t.Errorf("of %v, a takes %v, want %v", whole, got, want)
		}
	}
}

// noted is a rate that notes each call outside the work tree.
func noted(name, rate string) string {
	return fmt.Sprintf("(require('fs').appendFileSync(process.env.OUTSIDE + '/calls', '%s '), %s)", name, rate)
}

// wantCalls checks which rates have been called since it was last asked.
func (s *shop) wantCalls(want string) {
	s.t.Helper()
	path := filepath.Join(s.outside, "calls")
	data, _ := os.ReadFile(path)
	_ = os.Remove(path)
	if got := strings.Join(slices.Compact(slices.Sorted(strings.FieldsSeq(string(data)))), " "); got != want {
		s.t.Errorf("the tests called %q, want %q", got, want)
	}
}

// pretendItTook rewrites the stored runs, as if the test of fee had taken that long.
func (s *shop) pretendItTook(took time.Duration) {
	runs := Runs(s.project())
	run := runs[0]
	run.DurationMs = took.Milliseconds()
	for i, c := range run.Report().Cases {
		if strings.Contains(c.Unit, "fee") {
			run.Report().Cases[i].DurationMs = run.DurationMs
		}
	}
	if err := saveRuns(run.folder, runs[:1]); err != nil {
		s.t.Fatal(err)
	}
}

func TestSelectionsBuildOnEachOther(t *testing.T) {
	s := newNodeShop(t, noted("tax", "20"), noted("fee", "20"))
	s.run(Executor{})
	s.wantCalls("fee tax")
	for _, name := range []string{"tax", "fee"} {
		stop := s.begin()
		s.setRate(name, noted(name, "10 + 10"))
		s.want(s.run(stop), "passed")
		s.wantCalls(name)
	}
	stop := s.begin()
	s.Write("README.md", "new")
	s.want(s.run(stop), "passed")
	s.wantCalls("")
	s.want(s.run(Executor{}), "passed")
	s.wantCalls("fee tax")
}

func TestATestOutsideTheSuiteIsNeverRun(t *testing.T) {
	const passing = "def test_it(): pass\n"
	s := newLintedShop(t, "pytest", files{
		".gitignore": "__pycache__\n.pytest_cache\n", "pytest.ini": "[pytest]\ntestpaths = tests\n",
		"tests/test_a.py": passing, "tests/test_b.py": passing,
	})
	stop := s.begin()
	s.Write("live/test_live.py", "def test_live(): assert 0\n")
	s.want(s.run(stop), "passed")

	stop = s.begin()
	s.Write("tests/test_a.py", passing+"def test_more(): pass\n")
	p := s.project()
	now := Present(t.Context(), p)
	const output = "=== test session starts ===\ncollected 1 item\n\nlive/test_live.py F [100%]\n\n" +
		"=== short test summary info ===\nFAILED live/test_live.py::test_live - assert 0\n=== 1 failed in 0.01s ===\n"
	script, err := shell.Parse("pytest live/test_live.py", shell.NewEnv(s.Root, s.Root, false))
	if err != nil || len(Recognise(p, script)) != 1 {
		t.Fatal("the agent's run was not recognised:", err)
	}
	Executor{Project: p}.Witness(t.Context(), Recognise(p, script), Seen{Before: now, Output: output, ExitCode: 1})
	s.want(s.run(stop), "passed")
}

func TestOtherStepsRunBesideASelection(t *testing.T) {
	s := newNodeShop(t, noted("tax", "20"), noted("fee", "20"))
	s.Write("suite.sh", "! grep -q TODO README.md")
	s.configure(`"command": "sh suite.sh && node --test"`)
	s.run(Executor{})
	s.wantCalls("fee tax")
	stop := s.begin()
	s.setRate("tax", noted("tax", "10 + 10"))
	s.want(s.run(stop), "passed")
	s.wantCalls("tax")
	stop = s.begin()
	s.Write("README.md", "TODO")
	if report := s.run(stop); !report.Failed() {
		t.Errorf("the verdict is %q, want a failure", verdictOf(report))
	}
}

func TestAWorkspaceRunsThePackagesThatAreReached(t *testing.T) {
	s := newNodeShop(t, "20", "20")
	for _, name := range []string{"tax", "fee"} {
		s.Write(name+"/package.json", `{"name": "`+name+`"}`)
		s.Write(name+"/index.js", "module.exports = () => "+noted(name, "20"))
		s.Write(name+"/a.test.js", "require('node:test')('a', () => require('node:assert').equal(require('./index')(), 20))")
	}
	s.configure(`"command": "cd tax && node --test && cd ../fee && node --test"`)
	s.run(Executor{})
	s.wantCalls("fee tax")
	for _, name := range []string{"tax", "fee"} {
		stop := s.begin()
		s.Write(name+"/index.js", "module.exports = () => "+noted(name, "10 + 10"))
		s.want(s.run(stop), "passed")
		s.wantCalls(name)
	}
	stop := s.begin()
	s.Write("fee/index.js", "module.exports = () => 25")
	s.want(s.run(stop), "failed a:new")
}

func TestASlowSuiteRunsWhatFits(t *testing.T) {
	s := newNodeShop(t, noted("tax", "20"), noted("fee", "20"))
	s.run(Executor{})
	s.pretendItTook(time.Hour)
	s.wantCalls("fee tax")
	stop := s.begin()
	s.Write("rates.json", "{}")
	s.want(s.run(stop), "not-run partly-run")
	s.wantCalls("tax")
	s.setRate("tax", "25")
	s.want(s.run(stop), "failed tax:new")
}

func TestASlowSuiteThatCannotBeDividedIsNotStarted(t *testing.T) {
	s := newShop(t, "")
	s.run(Executor{})
	s.pretendItTook(time.Hour)
	for _, notices := range []int{1, 0} {
		stop := s.begin()
		stop.Session = "one"
		s.Write("README.md", fmt.Sprint(notices))
		report := s.run(stop)
		if s.want(report, "not-run no-time"); len(report.Notices()) != notices {
			t.Errorf("the person is told %v, want %d notices", report.Notices(), notices)
		}
	}
	s.wantRuns(1)
}

func TestASuiteThatNeverEndedStillGetsAVerdict(t *testing.T) {
	s := newNodeShop(t, "20", noted("fee", "20"))
	p := s.project()
	key := Configured(p)[0].key
	timedOut := &Run{At: time.Now(), Scope: Partial, Outcome: NotRun, Code: CodeTimedOut, LimitMs: 120_000}
	timedOut.setReport(testreport.Report{})
	if err := saveRuns(runsFolder(p, key), []*Run{timedOut}); err != nil {
		t.Fatal(err)
	}
	stop := s.begin()
	s.setRate("tax", "10 + 10")
	s.want(s.run(stop), "not-run partly-run")
	s.setRate("tax", "25")
	s.want(s.run(stop), "failed tax:new")
	s.wantCalls("")
}
