package check

import (
	"testing"
	"time"

	"pawl/internal/testreport"
)

func TestATestThatStallsInASlowSuiteIsAHang(t *testing.T) {
	s := newPytestShop(t, "pass", "pass")
	s.configure(`"command": "pytest -q", "timeoutMs": 8000`)
	s.pretendItTook(5 * time.Second)
	stop := s.begin()
	s.setTax("__import__('time').sleep(600)")
	s.want(s.run(stop), "failed hang command:unknown")
}

func TestWhatSilenceShows(t *testing.T) {
	for name, c := range map[string]struct {
		command, running      string
		silence, whole, tests int64 // in seconds
		hangs                 bool
	}{
		"a quick test after a cold build": {"go test ./...", "tax", 110, 100, 1, true},
		"a test that has only just begun": {"go test ./...", "tax", 1, 100, 1, false},
		"a test that was always slow":     {"go test ./...", "tax", 110, 100, 30, false},
		"a new one beside it":             {"go test ./...", "new", 110, 100, 30, false},
		"tests that nothing timed":        {"go test ./...", "tax", 110, 100, 0, false},
		"the same in a shorter suite":     {"go test ./...", "tax", 110, 40, 0, true},
		"a compiler":                      {"go test ./...", "", 120, 40, 1, false},
		"a type checker":                  {"tsc && vitest run", "", 120, 40, 1, false},
		"a runner that builds nothing":    {"vitest run", "", 120, 40, 1, true},
		"one that is silent to its end":   {"vitest run", "", 120, 100, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "")
			s.configure(`"command": "` + c.command + `"`)
			p := s.project()
			j := Executor{Project: p}.newJob(nil, Configured(p)[0], time.Now())
			pass := &Run{Scope: Whole, Outcome: Passed, Setup: j.setup, DurationMs: c.whole * 1000}
			pass.setReport(testreport.Report{Listed: true, Cases: []testreport.Case{{
				ID: testreport.ID{Name: "tax"}, Unit: "tax", Status: testreport.Passed, DurationMs: c.tests * 1000,
			}}})
			j.runs = []*Run{pass}
			run := &Run{Code: CodeTimedOut, DurationMs: 120_000, LimitMs: 120_000, silence: time.Duration(c.silence) * time.Second}
			if run.setReport(testreport.Report{}); c.running != "" {
				run.Report().Running = []testreport.ID{{Name: c.running}}
			}
			if why := j.whyItHangs(run); (why != "") != c.hangs {
				t.Errorf("got %q, want a hang: %t", why, c.hangs)
			}
		})
	}
}
