package check

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/runner"
	"pawl/internal/testkit"
)

func TestUnitsAreSharedOutByTheirTimes(t *testing.T) {
	units := []string{"a", "b", "c", "d"}
	for name, c := range map[string]struct {
		ms          []time.Duration
		independent string
		cores       int
		want        string
	}{
		"evenly":                     {[]time.Duration{1000, 3000, 1000, 1000}, "a b c d", 2, "[a c d][b]"},
		"among more cores":           {[]time.Duration{2000, 2000, 2000, 2000}, "a b c d", 8, "[a][b][c][d]"},
		"but no more than is useful": {[]time.Duration{2000, 600, 100, 100}, "a b c d", 8, "[a][b c d]"},
		"tied ones stay together":    {[]time.Duration{1000, 1000, 1000, 1000}, "b", 4, "[a c d][b]"},
		"not quick ones":             {[]time.Duration{200, 200, 200, 200}, "a b c d", 4, ""},
		"nor on one core":            {[]time.Duration{2000, 2000, 2000, 2000}, "a b c d", 1, ""},
	} {
		s := schedule{
			independent: strings.Fields(c.independent), narrows: func(runner.Request) bool { return true },
			times: estimates{known: map[string]time.Duration{}},
		}
		for i, unit := range units {
			s.times.known[unit] = c.ms[i] * time.Millisecond
		}
		got := ""
		for _, lane := range s.divideAmong(c.cores, runner.Request{Units: units}, units) {
			got += fmt.Sprint(lane.Units)
		}
		if got != c.want {
			t.Errorf("%s: the lanes are %q, want %q", name, got, c.want)
		}
	}
}

// newShopInLanes returns a shop with two slow test files that both use tax. Each test notes its
// process, in a way that pawl cannot see, and then does what it is given.
func newShopInLanes(t *testing.T, feeTest, taxTest string) *shop {
	before := runtime.GOMAXPROCS(2)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	s := newPytestShop(t, "pass", "pass")
	s.Write("notes.py", "import os\ndef note(name):\n"+
		"    print(os.getpid(), file=open(os.environ['OUTSIDE'] + '/' + name, 'w'))\n"+
		"def process(name):\n    return open(os.environ['OUTSIDE'] + '/' + name).read()\n"+
		"def is_taken():\n    path = os.environ['OUTSIDE'] + '/taken'\n"+
		"    return os.path.exists(path) and not os.remove(path)\n")
	for name, line := range map[string]string{"fee": feeTest, "tax": taxTest} {
		s.Write("test_"+name+".py", fmt.Sprintf(
			"import os, notes, tax\ndef test_%s():\n    notes.note('%[1]s')\n    tax.rate()\n    %s\n", name, line))
	}
	s.want(s.run(Executor{}), "passed")
	s.pretendBothAreSlow()
	return s
}

func (s *shop) pretendBothAreSlow() {
	run := Runs(s.project())[0]
	run.DurationMs = 6000
	for i, c := range run.Report().Cases {
		if c.Unit != "test_other.py" {
			run.Report().Cases[i].DurationMs = 3000
		}
	}
	testkit.Must(s.t, saveRuns(run.folder, []*Run{run}))
}

func (s *shop) wantProcesses(want int) {
	s.t.Helper()
	var ids []string
	for _, name := range []string{"fee", "tax"} {
		id, err := os.ReadFile(filepath.Join(s.outside, name))
		testkit.Must(s.t, err)
		testkit.Must(s.t, os.Remove(filepath.Join(s.outside, name)))
		ids = append(ids, string(id))
	}
	if got := len(slices.Compact(ids)); got != want {
		s.t.Errorf("the tests ran in %d processes, want %d", got, want)
	}
}

func TestLanesProveATurnButNotTheWholeSuite(t *testing.T) {
	for name, edit := range map[string]func(*shop){
		"code": func(s *shop) { s.setTax("10 + 10") },
		"data": func(s *shop) { s.Write("rates.json", "{}") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newShopInLanes(t, "pass", "pass")
			s.wantProcesses(1)
			stop := s.begin()
			edit(s)
			s.want(s.run(stop), "passed")
			s.wantProcesses(2)
			if run := Runs(s.project())[0]; run.Scope != Reached || len(run.Report().Cases) != 3 {
				t.Errorf("stored a run of scope %s with %v", run.Scope, run.Report().Cases)
			}
			s.want(s.run(Executor{}), "passed")
			s.wantProcesses(1)
		})
	}
}

func TestAFailureInEitherLaneIsSentBack(t *testing.T) {
	const asserts = "assert tax.rate() == 20"
	for name, tests := range map[string][2]string{"fee": {asserts, "pass"}, "tax": {"pass", asserts}} {
		t.Run(name, func(t *testing.T) {
			s := newShopInLanes(t, tests[0], tests[1])
			stop := s.begin()
			s.setTax("315")
			s.want(s.run(stop), "failed test_"+name+":new")
			if Runs(s.project())[0].covering() {
				t.Error("a run that ended at a failure speaks for every test")
			}
		})
	}
}

func TestLanesFindATestThatNoRunHasListed(t *testing.T) {
	s := newShopInLanes(t, "pass", "pass")
	stop := s.begin()
	s.Write("test_rates.txt", ">>> 1\n2\n") // pytest takes it for a doctest.
	if report := s.run(stop); !report.Failed() {
		t.Errorf("the verdict is %q, want a failure", verdictOf(report))
	}
}

func TestATestThatNeedsAnothersProcessIsNotBlamed(t *testing.T) {
	s := newShopInLanes(t, "pass", "assert notes.process('fee') == notes.process('tax')")
	stop := s.begin()
	s.setTax("10 + 10")
	s.want(s.run(stop), "passed")
	s.wantProcesses(1)
}

func TestACollisionIsNoFlakeAndTwoInARowEndTheLanes(t *testing.T) {
	// The test fails once each time that it is told to, as it would if another had taken its port.
	s := newShopInLanes(t, "assert not notes.is_taken()", "pass")
	for i, c := range []struct {
		collides  bool
		processes int
	}{{true, 1}, {false, 2}, {true, 1}, {false, 2}, {true, 1}, {true, 1}, {false, 1}} {
		s.pretendBothAreSlow()
		stop := s.begin()
		if c.collides {
			testkit.Write(t, filepath.Join(s.outside, "taken"), "")
		}
		s.setTax(fmt.Sprint(i))
		s.want(s.run(stop), "passed")
		s.wantProcesses(c.processes)
	}
}
