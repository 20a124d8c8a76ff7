package report

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/check"
	"pawl/internal/journal"
	"pawl/internal/parallel"
	"pawl/internal/project"
	"pawl/internal/testkit"
	"pawl/internal/workflow"
)

// night is a repository in which a test plays out some work.
type night struct {
	*testkit.Repo
	t *testing.T
}

func newNight(t *testing.T) night { return night{testkit.NewRepo(t), t} }

func (n night) project() *project.Project { return project.Find(n.Root, "") }

func (n night) report(scope Scope) *Report { return Gather(n.t.Context(), n.project(), scope) }

func (n night) start(goal string) {
	n.t.Helper()
	brief := workflow.Brief{Goal: goal, Graph: workflow.QuickGraph}
	_, _, err := workflow.Init(n.t.Context(), n.project(), "s1", brief, true)
	testkit.Must(n.t, err)
}

func (n night) step(change func(*workflow.Step, workflow.Checkout) error) {
	n.t.Helper()
	now := workflow.CheckoutOf(n.t.Context(), n.project())
	_, err := workflow.Update(n.t.Context(), n.project(), "s1", func(s *workflow.Step) error {
		return change(s, now)
	})
	testkit.Must(n.t, err)
}

func (n night) complete(end workflow.Ending, claims ...workflow.Claim) {
	n.t.Helper()
	n.step(func(s *workflow.Step, now workflow.Checkout) error {
		testkit.Must(n.t, s.Claim(s.Current, now, claims...))
		return s.Complete(s.Current, end, now)
	})
}

func (n night) pass(claims ...workflow.Claim) {
	n.t.Helper()
	n.complete(workflow.Ending{Outcome: workflow.Pass}, claims...)
}

func (n night) deny(session, command string) {
	journal.Append(n.project(), journal.Entry{Kind: journal.Deny, Session: session, Subject: command})
}

// needs fails unless the report and status both list exactly these kinds.
func (n night) needs(want ...Kind) {
	n.t.Helper()
	for _, needs := range [][]Need{Needs(n.t.Context(), n.project()), n.report(Scope{}).Needs} {
		var got []Kind
		for _, need := range needs {
			got = append(got, need.Kind)
		}
		if !slices.Equal(got, want) {
			n.t.Fatalf("the needs are %+v, want %q", needs, want)
		}
	}
}

func TestAWorkflowNeedsThePersonUntilItIsFinishedAndRead(t *testing.T) {
	n := newNight(t)
	n.needs()
	n.start("Add refunds")
	n.needs(Unfinished)
	n.pass(workflow.Claim{Kind: "plan", Summary: "One column"})
	n.needs(Approval)
	n.step(func(s *workflow.Step, now workflow.Checkout) error { return s.Approve("Kim", "go", now) })
	n.complete(workflow.Ending{Outcome: workflow.NeedsHuman, Summary: "Shipping too?"})
	testkit.Must(t, MarkRead(n.project(), time.Now().Add(-time.Millisecond)))
	n.needs(Question)
	n.step(func(s *workflow.Step, _ workflow.Checkout) error { return s.Resume() })
	n.pass(workflow.Claim{Kind: "change"})
	n.pass(workflow.Claim{Kind: "unit-test", Waiver: "no time"},
		workflow.Claim{Kind: "integration-test", Waiver: "no time"})
	n.needs(Unfinished, Waiver)
	n.pass(workflow.Claim{Kind: "code-review"}, workflow.Claim{Kind: "security-review"})
	n.needs(Waiver)

	n.start("The next change")
	n.step(func(s *workflow.Step, _ workflow.Checkout) error { return s.Abort("too hard") })
	n.needs(Waiver, Abandoned)
	testkit.Must(t, MarkRead(n.project(), time.Now()))
	n.needs()
	if r := n.report(Scope{}); len(r.Read) != 2 || len(r.Workflows) != 2 {
		t.Errorf("the report has lost what was read: %+v", r)
	}
}

func TestADamagedWorkflowNeedsThePerson(t *testing.T) {
	n := newNight(t)
	n.Write(project.StateFolder+"/state.json", "{")
	n.needs(Unreadable)
}

func TestNoticesAreToldApartByTheirCodes(t *testing.T) {
	n := newNight(t)
	for _, code := range []string{check.NoticeTooSlow, check.NoticeFlaky, "test-changed"} {
		notice := journal.Entry{Kind: journal.Notice, Code: code, Reason: "about " + code}
		journal.Append(n.project(), notice, notice)
	}
	n.needs(ChangedTests, UncheckedTurn)
	if excused := n.report(Scope{}).Excused; len(excused) != 1 {
		t.Errorf("the excused failures are %q", excused)
	}

	n.check("false")
	n.needs(ChangedTests, UncheckedTurn)
	n.check("true")
	n.needs(ChangedTests)
}

// check makes the project's one check, which runs the given script.
func (n night) check(script string) {
	n.Write(".claude/pawl.json", `{"stopGate": {"command": "sh test.sh"}}`)
	n.Write("test.sh", script)
	ctx, p := n.t.Context(), n.project()
	check.Executor{Project: p, By: check.ByCommand}.Run(ctx, check.Present(ctx, p), check.Configured(p))
}

func TestACheckIsReportedWithTheContentThatItRanOn(t *testing.T) {
	n := newNight(t)
	n.check("true")
	n.check("false")
	for _, c := range []struct {
		script  string
		outcome check.Outcome
		current bool
	}{{"false", check.Failed, true}, {"true", check.Passed, true}, {"unseen", check.Failed, false}} {
		n.Write("test.sh", c.script)
		got := n.report(Scope{}).Checks
		if len(got) != 1 || got[0].Outcome != c.outcome || got[0].Current != c.current {
			t.Errorf("with the script %q, got %+v", c.script, got)
		}
	}
}

func TestWhatEachScopeCovers(t *testing.T) {
	n := newNight(t)
	n.Git("switch", "-qc", "other")
	n.Write("other.txt", "theirs")
	n.Commit()
	n.deny("s2", "on another branch")
	n.Git("switch", "-q", "main")
	n.deny("s1", "before it had a branch")
	n.Git("switch", "-qc", "refunds")
	n.Write("committed.txt", "ours")
	n.Commit()
	n.Write("untracked.txt", "ours")
	n.deny("s1", "on the branch")

	ours := []string{"before it had a branch", "on the branch"}
	for name, c := range map[string]struct {
		scope  Scope
		denied []string
	}{
		"the branch": {Scope{}, ours},
		"a session":  {Scope{Session: "s2"}, []string{"on another branch"}},
		"an hour":    {Scope{Since: time.Now().Add(-time.Hour)}, append([]string{"on another branch"}, ours...)},
		"the future": {Scope{Since: time.Now().Add(time.Hour)}, nil},
	} {
		var denied []string
		for _, e := range n.report(c.scope).Denied {
			denied = append(denied, e.Subject)
		}
		if !slices.Equal(denied, c.denied) {
			t.Errorf("the report on %s lists %q, want %q", name, denied, c.denied)
		}
	}
	r := n.report(Scope{})
	if !slices.Equal(r.Files, []string{"committed.txt", "untracked.txt"}) || len(r.Commits) != 1 {
		t.Errorf("the branch has the files %q and the commits %v", r.Files, r.Commits)
	}
}

func TestOnTheDefaultBranchWorkCountsFromWhereItBegan(t *testing.T) {
	n := newNight(t)
	n.start("Add refunds")
	n.Write("refund.txt", "ours")
	n.Commit()
	if r := n.report(Scope{}); !slices.Equal(r.Files, []string{"refund.txt"}) || len(r.Commits) != 1 {
		t.Errorf("got the files %q and the commits %v", r.Files, r.Commits)
	}
}

func TestTheLastDayOfWorkIsReadHoweverLongAgo(t *testing.T) {
	n := newNight(t)
	line := func(at, subject string) string {
		return `{"version":1,"time":"2020-01-` + at + `:00:00Z","kind":"deny","subject":"` + subject + "\"}\n"
	}
	n.Write(".git/pawl/journal.jsonl", line("01T22", "earlier")+line("03T22", "dusk")+line("04T05", "dawn"))
	if denied := n.report(Scope{}).Denied; len(denied) != 2 || denied[0].Subject != "dusk" {
		t.Errorf("got %+v", denied)
	}
}

func TestAReportWithoutGit(t *testing.T) {
	n := night{testkit.RepoAt(t, testkit.Home(t)+"/plain"), t}
	n.Write("a.txt", "begun")
	n.start("Add refunds")
	n.needs(Unfinished)
	if page := n.report(Scope{}).Markdown(); !strings.Contains(page, "Add refunds") {
		t.Errorf("got:\n%s", page)
	}
}

func TestSinceLeavesOutOlderUncommittedFiles(t *testing.T) {
	n := newNight(t)
	since := time.Now().Add(time.Hour)
	n.Write("before.txt", "x")
	n.Write("after.txt", "x")
	testkit.Must(t, os.Chtimes(n.Path("after.txt"), time.Time{}, since.Add(time.Hour)))
	if got := n.report(Scope{Since: since}).Files; !slices.Equal(got, []string{"after.txt"}) {
		t.Errorf("the files are %q", got)
	}
}

func TestAMergedWorkersChangesChecksAndDenialsAreReported(t *testing.T) {
	n, ctx := newNight(t), t.Context()
	n.Write(".claude/pawl.json", `{"stopGate": {"command": "true"}}`)
	n.Commit()
	run, err := parallel.Open(n.project())
	testkit.Must(t, err)
	cart := parallel.Workstream{ID: "cart", Write: []string{"cart/**"}}
	_, err = run.Set(ctx, &parallel.Plan{
		Goal: "Shop", MaxWorkers: 1, Workstreams: []parallel.Workstream{cart},
	})
	testkit.Must(t, err)
	_, err = run.Approve("dev")
	testkit.Must(t, err)
	brief, err := run.Start(ctx, "cart")
	testkit.Must(t, err)
	worker := night{testkit.RepoAt(t, brief.Worktree), t}
	worker.deny("s1", "terraform destroy")
	worker.Write("cart/api.txt", "x")
	worker.Commit()
	_, err = run.Complete(ctx, "cart", parallel.Pass, "")
	testkit.Must(t, err)
	_, err = run.Merge(ctx, "cart", false)
	testkit.Must(t, err)

	r := n.report(Scope{})
	if !slices.Equal(r.Files, []string{"cart/api.txt"}) || len(r.Denied) != 1 ||
		!strings.Contains(r.Markdown(), "`true` passed on the merge of `cart`") {
		t.Errorf("the report is:\n%s", r.Markdown())
	}
}
