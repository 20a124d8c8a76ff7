package check

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/runner"
	"pawl/internal/store"
	"pawl/internal/testkit"
	"pawl/internal/testreport"
)

// newNodeShop returns a shop whose real tests, under node --test, want 20 of each rate.
func newNodeShop(t *testing.T, tax, fee string) *shop {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not installed")
	}
	s := newShop(t, "")
	for name, rate := range map[string]string{"tax": tax, "fee": fee} {
		s.setRate(name, rate)
		s.Write("test/"+name+".test.js", fmt.Sprintf(
			"require('node:test')('%s', () => require('node:assert').equal(require('../lib/%[1]s')(), 20));\n", name))
	}
	s.configure(`"command": "node --test"`)
	return s
}

func (s *shop) setRate(name, rate string) {
	s.Write("lib/"+name+".js", "module.exports = () => "+rate+";\n")
}

const wrongOnlyOnce = "require('fs').mkdirSync(process.env.OUTSIDE + '/once', {recursive: true}) ? 0 : 20"

func TestEachFailureGetsItsOrigin(t *testing.T) {
	for name, c := range map[string]struct{ taxBefore, tax, fee, verdict string }{
		"a break is new":                 {"20", "25", "20", "failed tax:new"},
		"a failure that stays is old":    {"25", "5 * 5", "20", "passed tax:old"},
		"an old failure hides no other":  {"25", "5 * 5", "30", "failed fee:new tax:old"},
		"a changed message is a concern": {"25", "30", "20", "failed tax:old:message-changed"},
		"a second pass means flaky":      {"20", wrongOnlyOnce, "20", "passed tax:flaky"},
	} {
		for _, stored := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", stored ", stored), func(t *testing.T) {
				s := newNodeShop(t, c.taxBefore, "20")
				if stored {
					s.run(Executor{})
				}
				stop := s.begin()
				stop.Concern = func(Check, Failure) Concern { return "" }
				s.setRate("tax", c.tax)
				s.setRate("fee", c.fee)
				report := s.run(stop)
				slices.SortFunc(report[0].Failures, func(a, b Failure) int {
					return strings.Compare(a.Name, b.Name)
				})
				s.want(report, c.verdict)
				inCopy := func(r *Run) bool { return r.By == ByCopy }
				if stored && slices.ContainsFunc(Runs(s.project()), inCopy) {
					t.Error("the start was run again, though a stored run had the answer")
				}
			})
		}
	}
}

func TestOnlyTheQuickestOfSlowFailuresIsTriedAgain(t *testing.T) {
	slowly := func(rate string) string {
		return "(Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500), " + noted("fee", rate) + ")"
	}
	for name, c := range map[string]struct{ tax, verdict, calls string }{
		"it fails again":      {"25", "failed fee:new tax:new", "fee "},
		"it was only a flake": {wrongOnlyOnce, "failed fee:new tax:flaky", "fee fee "},
	} {
		t.Run(name, func(t *testing.T) {
			s := newNodeShop(t, "20", "20")
			s.run(Executor{})
			stop := s.begin()
			s.setRate("tax", c.tax)
			s.setRate("fee", slowly("30"))
			report := s.run(stop)
			slices.SortFunc(report[0].Failures, func(a, b Failure) int { return strings.Compare(a.Name, b.Name) })
			s.want(report, c.verdict)
			if calls, _ := os.ReadFile(filepath.Join(s.outside, "calls")); string(calls) != c.calls {
				t.Errorf("the slow test's calls were %q, want %q", calls, c.calls)
			}
		})
	}
}

func TestWithoutAStartEveryFailureCounts(t *testing.T) {
	s := newNodeShop(t, "25", "20")
	s.want(s.run(Executor{By: ByStop, Select: true}), "failed tax:unknown")
}

func TestAFailureIsNotOldOnceTheTurnHasInstalledPackages(t *testing.T) {
	s := newNodeShop(t, "require('rates')", "20")
	s.Write(".gitignore", "node_modules\n")
	s.Write("package.json", "{}")
	s.run(Executor{}) // It fails here too, but with other dependencies.
	stop := s.begin()
	s.Write("node_modules/rates/index.js", "module.exports = 25;\n")
	s.Write("node_modules/.package-lock.json", "{}")
	s.setRate("fee", "10 + 10")
	s.want(s.run(stop), "failed tax:unknown")
}

func TestATestThatPassesOnlyAloneIsNotFlaky(t *testing.T) {
	s := newNodeShop(t, "20", "20")
	s.Write("test/pair.test.js", `const test = require('node:test');
test('first', () => require('../lib/fee')());
test('second', () => require('node:assert').equal(globalThis.leak, undefined));
`)
	stop := s.begin()
	s.setRate("fee", "(globalThis.leak = 20)")
	s.want(s.run(stop), "failed second:new")
}

func TestAnAcceptedTestThatIsMendedIsAcceptedNoMore(t *testing.T) {
	s := newNodeShop(t, "25", "30")
	s.run(Executor{Accept: true})
	s.setRate("tax", "20")
	s.want(s.run(Executor{}), "passed fee:accepted")
	s.setRate("tax", "25")
	if report := s.run(Executor{}); len(report.Counted()) != 1 {
		t.Errorf("the verdict is %q", verdictOf(report))
	}
	taken, err := Configured(s.project())[0].Unaccept(s.project(), func(string) bool { return true })
	testkit.Must(t, err)
	if report := s.run(Executor{}); len(taken) != 1 || len(report.Counted()) != 2 {
		t.Errorf("took back %q, and the verdict is %q", taken, verdictOf(report))
	}
}

func TestFailuresAcceptedUnderFormatVersion1StillHold(t *testing.T) {
	s := newNodeShop(t, "25", "20")
	name := s.run(Executor{}).Counted()[0].Name
	testkit.Write(t, s.project().StorePath("checks", store.Name("node --test", ".")+".json"),
		fmt.Sprintf(`{"version":1,"data":{"outcome":"passed","everPassed":true,"known":[%q]}}`, name))
	s.want(s.run(Executor{}), "passed tax:accepted")
}

func TestABreakStaysOpenUntilItIsSeenToPass(t *testing.T) {
	s := newNodeShop(t, "20", "20")
	p := s.project()
	wantOpen := func(want int) {
		t.Helper()
		if open := OpenFailures(p); len(open) != want {
			t.Errorf("open: %v, want %d", open, want)
		}
	}
	s.Git("checkout", "-qb", "topic")
	s.setRate("tax", "25")
	s.Commit()
	testkit.Must(t, Open(p, p, "s1", s.run(Executor{})))
	s.setRate("fee", "10 + 10")
	s.run(Executor{})
	s.Commit()
	wantOpen(1)

	s.Git("checkout", "-q", "main")
	s.want(s.run(Executor{}), "passed")
	wantOpen(1)
	s.Git("merge", "-q", "topic")
	s.setRate("tax", "20")
	s.run(Executor{})
	wantOpen(0)
}

func TestTestsThatNoLongerRunAreNamedAndRenamedOnesAreNot(t *testing.T) {
	s := newNodeShop(t, "20", "20")
	s.run(Executor{})
	stop := s.begin()
	s.Write("test/fee.test.js", "require('node:test')('the fee', () => {});\n")
	testkit.Must(t, os.Remove(filepath.Join(s.Root, "test/tax.test.js")))
	missing := s.run(stop)[0].Missing
	if len(missing) != 1 || ShortName(testreport.ParseID(missing[0])) != "tax" {
		t.Errorf("missing: %q", missing)
	}
}

func TestErrorsArePairedWhereverTheyHaveMoved(t *testing.T) {
	errorsIn := func(files ...string) []Failure {
		run := &Run{Outcome: Failed, report: &testreport.Report{}}
		for i, file := range files {
			run.report.Errors = append(run.report.Errors, testreport.Diagnostic{File: file, Line: i, Message: "unused x"})
		}
		return failuresOf(run)
	}
	now := errorsIn("added.ts", "kept.ts", "kept.ts")
	pairs := pairUp([]*Failure{&now[0], &now[1], &now[2]}, errorsIn("moved.ts", "kept.ts"))
	if pairs[0] == nil || pairs[1] == nil || pairs[1].File != "kept.ts" || pairs[2] != nil {
		t.Errorf("paired with %v", pairs)
	}
}

func TestASignatureKeepsWhatATestCompared(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"at tax.js:4:12 after 12ms", "at tax.js:9:3 after 340ms", true},
		{"open /tmp/x81/a: <Cart at 0x7f00aa10>", "open /tmp/x22/a: <Cart at 0x7f31bb20>", true},
		{"got 25, want 20", "got 30, want 20", false},
	} {
		if got := signature(c.a) == signature(c.b); got != c.same {
			t.Errorf("%q and %q: same is %v", c.a, c.b, got)
		}
	}
}

func TestShortName(t *testing.T) {
	for id, want := range map[string]string{
		"shop/tax: TestRate/zero":                          "TestRate",
		"pytest: tests/test_tax.py::Rates::test_rate[1-2]": "test_rate",
		"jest: tax.test.js > rates > is 20.5 or so":        "is 20.5 or so",
		"cargo --lib: tax::tests::rate":                    "rate",
		"maven: com.shop.TaxTest.rate":                     "rate",
	} {
		if got := ShortName(testreport.ParseID(id)); got != want {
			t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
}

func TestARunThatFindsNoTestsIsMadeAgainAsTheProjectWroteIt(t *testing.T) {
	s := newShop(t, "")
	// This go runs no test once it is given any option of pawl's.
	s.Write("bin/go", `#!/bin/sh
case "$*" in
*-json*) echo '{"Action":"start","Package":"shop"}'; echo '{"Action":"pass","Package":"shop"}';;
*) echo broken; exit 1;;
esac
`)
	testkit.Must(t, os.Chmod(s.Path("bin/go"), 0o755))
	t.Setenv("PATH", s.Path("bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
	s.configure(`"command": "go test ./..."`)
	s.want(s.run(Executor{}), "failed command:unknown")
}

func TestATestThatNeededItsNeighbourIsNotOldForFailingAlone(t *testing.T) {
	s := newNodeShop(t, "20", "(globalThis.ready = 20)")
	s.Write("test/pair.test.js", `const test = require('node:test');
test('first', () => require('../lib/fee')());
test('second', () => require('node:assert').equal(globalThis.ready, 20));
`)
	stop := s.begin()
	s.setRate("fee", "20")
	s.want(s.run(stop), "failed second:new")
}

func TestAFailureWithTheEditsStashedIsNoEvidence(t *testing.T) {
	s := newShop(t, `! grep broken "$OUTSIDE/built"`)
	stop := s.begin()
	s.Write("a.c", "broken")
	testkit.Write(t, filepath.Join(s.outside, "built"), "broken\n")
	s.run(Executor{})
	s.Git("stash", "-u")
	s.run(Executor{})
	s.Git("stash", "pop")
	s.want(s.run(stop), "failed command:unknown")
}

func TestACrashThatOnlyARerunShowsCounts(t *testing.T) {
	failed := func(name string, crashed bool) testreport.Case {
		return testreport.Case{ID: testreport.ID{Name: name}, Status: testreport.Failed, Crashed: crashed}
	}
	s := newShop(t, "")
	j := Executor{Project: s.project()}.newJob(nil, Configured(s.project())[0], time.Now())
	runOf := func(c testreport.Case) *Run {
		return &Run{Outcome: Failed, Scope: Whole, report: &testreport.Report{Cases: []testreport.Case{c}}}
	}
	trial := j.newTrial(t.Context(), runOf(failed("tax", false)), runner.Request{})
	again, suspects := runOf(failed("fee", true)), trial.suspects()
	trial.takeCrashes(again)
	trial.takeRerun(again, suspects)
	s.want(Report{{Outcome: Failed, Failures: trial.conclusions(t.Context())}}, "failed tax:flaky fee:unknown")
}

func TestAHangIsTheSameHoweverFarItsOutputGot(t *testing.T) {
	hang := func(tail, running string) string {
		report := testreport.Report{Running: []testreport.ID{{Name: running}}}
		report.Output.Tail = []string{tail}
		return failuresOf(&Run{Outcome: Failed, Code: CodeHang, report: &report})[0].Message
	}
	if hang("ok fee", "tax") != hang("", "tax") || hang("", "tax") == hang("", "fee") {
		t.Error("hangs are not told apart by the running test alone")
	}
}

func TestABreakOfACheckThatIsGoneEndsWhenThePresentOnesPass(t *testing.T) {
	s := newShop(t, "exit 1")
	testkit.Must(t, Open(s.project(), s.project(), "s1", s.run(Executor{})))
	for _, next := range []struct {
		command string
		open    int
	}{{"false", 1}, {"true", 0}} {
		s.configure(`"command": "` + next.command + `"`)
		CloseOrphans(t.Context(), s.project(), s.run(Executor{}))
		if open := OpenFailures(s.project()); len(open) != next.open {
			t.Errorf("open after %s: %v", next.command, open)
		}
	}
}

func TestATestsParametersAreStoredWithoutSecrets(t *testing.T) {
	id := testreport.ID{Name: "test_db.py::test_connect[postgres://shop:s3cr3t-value@db/shop]"}
	run := &Run{}
	run.setReport(testreport.Report{Cases: []testreport.Case{{ID: id}}, Running: []testreport.ID{id}})
	if stored := fmt.Sprint(run.Report()); strings.Contains(stored, "s3cr3t") {
		t.Errorf("stored: %s", stored)
	}
}

func TestMendingTheFirstFailureOfABreakLeavesTheRestOpen(t *testing.T) {
	s := newNodeShop(t, "20", "20")
	p := s.project()
	s.run(Executor{})
	s.setRate("tax", "25")
	firstOnly := s.run(Executor{})
	firstOnly[0].cutShort = true
	s.setRate("fee", "25")
	testkit.Must(t, Open(p, p, "s1", firstOnly))

	stop := s.begin()
	s.setRate("tax", "20")
	s.want(s.run(stop), "passed fee:old")
	if open := OpenFailures(p); len(open) != 1 || ShortName(open[0].Failure.ID) != "fee" {
		t.Errorf("open: %v", open)
	}
}

func TestTheAgentsRunKeepsAFailureAcceptedUnderItsVersion1Name(t *testing.T) {
	s := newShop(t, "")
	s.Write("api/test_tax.py", "")
	s.configure(`"command": "cd api && pytest"`)
	p := s.project()
	c := Configured(p)[0]
	testkit.Must(t, c.remember(p, func(m *Memory) { m.Accepted = []string{"pytest: test_tax.py::test_rate"} }))
	const output = "=== test session starts ===\ncollected 1 item\n\ntest_tax.py F [100%]\n\n" +
		"=== short test summary info ===\nFAILED test_tax.py::test_rate - assert 0\n=== 1 failed in 0.01s ===\n"
	Executor{Project: p}.Witness(t.Context(), []Sighting{{c, recognised(t, p, c.Command)}}, Seen{
		Before: Present(t.Context(), p), Output: output, ExitCode: 1,
	})
	want := []string{"pytest: api/test_tax.py::test_rate"}
	if accepted := c.Memory(p).Accepted; !slices.Equal(accepted, want) {
		t.Errorf("accepted: %q", accepted)
	}
}

func TestACopysOwnFailureDoesNotMakeANewOneOldAtTheNextStop(t *testing.T) {
	s := newNodeShop(t, "20", "20")
	// The first test passes only in the project's own folder, and so never in a copy.
	s.Write("test/pair.test.js", `const test = require('node:test'), assert = require('node:assert');
test('first', () => assert(!process.cwd().includes('copies') && require('../lib/fee')() < 25));
test('second', () => assert(false));
`)
	first := testreport.Case{ID: testreport.ParseID("node: test/pair.test.js > first"), Status: testreport.Passed}
	p := s.project()
	c := Configured(p)[0]
	testkit.Must(t, saveRuns(runsFolder(p, c.key), []*Run{{
		At: time.Now(), Snapshot: Present(t.Context(), p).ID, Setup: setupOf(p, c), Scope: Partial,
		Outcome: Passed, report: &testreport.Report{Cases: []testreport.Case{first}},
	}}))
	stop := s.begin()
	s.Write("test/fee.test.js", "")
	for _, rate := range []string{"25", "30"} {
		s.setRate("fee", rate)
		s.want(s.run(stop), "failed first:new second:old")
	}
}

func TestATestThatNeedsTheRepositoryIsNotCalledOldByACopy(t *testing.T) {
	s := newNodeShop(t, "20", "20")
	s.Write("test/tax.test.js", `require('node:test')('tax', () => {
  if (!require('fs').existsSync('.git') || require('../lib/tax')() !== 20) throw new Error('wrong');
});
`)
	stop := s.begin()
	s.setRate("tax", "25")
	s.want(s.run(stop), "failed tax:unknown")
}
