package workflow

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/testkit"
	"pawl/internal/text"
)

// fixed is a checkout whose content has that id.
type fixed string

func (f fixed) ContentID() (string, error) { return string(f), nil }
func (f fixed) Matches(id string) bool     { return id == string(f) }
func (fixed) HasRemote() bool              { return false }
func (fixed) HasChecks() bool              { return true }

// driver plays an agent against a state in memory.
type driver struct {
	*Step
	t       *testing.T
	content fixed
}

func start(t *testing.T, graph string) *driver {
	t.Helper()
	step, err := begin("id", Brief{Goal: "Export invoices", Graph: graph}, time.Now())
	testkit.Must(t, err)
	return &driver{Step: step, t: t, content: "first"}
}

func sampleFile(t testing.TB, sample, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "asterweave", sample, name))
	testkit.Must(t, err)
	return data
}

func takeOver(t *testing.T, sample string) *driver {
	t.Helper()
	s, err := decode(sampleFile(t, sample, stateName))
	testkit.Must(t, err)
	return &driver{Step: newStep(s, time.Now()), t: t, content: "first"}
}

func (s *Step) observe(node, kind string, code int, content fixed) error {
	t, err := s.startRun(node, kind)
	if err != nil {
		return err
	}
	return s.finishRun(t, "make "+kind, "", Run{ExitCode: code, ContentID: string(content)})
}

// passNode does all that the current node needs.
func (s *Step) passNode(content fixed) error {
	for _, st := range s.Lacking(content) {
		if err := s.observe(st.Node, st.Kind, 0, content); err != nil {
			return err
		}
	}
	if s.Current == approveNode {
		return s.Approve("Kim", "fine", content)
	}
	return s.Complete(s.Current, Ending{Outcome: Pass}, content)
}

func (d *driver) reach(node string) *driver {
	d.t.Helper()
	for d.Current != node {
		testkit.Must(d.t, d.passNode(d.content))
	}
	return d
}

func (d *driver) end(outcome Outcome, signature string) {
	d.t.Helper()
	testkit.Must(d.t, d.Complete(d.Current, Ending{Outcome: outcome, Signature: signature}, d.content))
}

func (d *driver) expect(where string) {
	d.t.Helper()
	if got := d.Where(); got != where {
		d.t.Fatalf("the workflow is %q, want %q", got, where)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func TestWhereEachFailureLeads(t *testing.T) {
	for _, c := range []struct{ node, retry, replan string }{
		{"intake", "intake", "intake"},
		{"challenge", "challenge", "challenge"},
		{"plan", "plan", "plan"},
		{"implement", "implement", "plan"},
		{"test", "implement", "plan"},
		{"verify", "implement", "plan"},
		{"review", "implement", "plan"},
		{"submit-pr", "submit-pr", "plan"},
		{"monitor-pipeline", "implement", "plan"},
		{"resolve-review-comments", "implement", "plan"},
		{"update-work-item", "update-work-item", "plan"},
	} {
		for outcome, want := range map[Outcome]string{FailRetryable: c.retry, FailReplan: c.replan} {
			t.Run(c.node+" "+string(outcome), func(t *testing.T) {
				d := start(t, DefaultGraph).reach(c.node)
				d.end(outcome, "")
				d.expect("active at " + want)
				refused(t, d.Complete(want, Ending{Outcome: Pass}, d.content), "it lacks")
			})
		}
	}
}

func TestWhatRecordsAddUpTo(t *testing.T) {
	for _, c := range []struct {
		records    string
		test, rest Grade
	}{
		{"info", Missing, Recorded},
		{"pass", Missing, Recorded},
		{"fail info", Failing, Failing},
		{"fail pass", Failing, Recorded},
		{"green", Observed, Observed},
		{"green info pass", Observed, Observed},
		{"green fail", Failing, Failing},
		{"green red", Failing, Failing},
		{"red pass", Failing, Failing},
		{"red fail pass", Failing, Failing},
		{"red green", Observed, Observed},
		{"red waive", Waived, Waived},
		{"red waive pass", Waived, Waived},
		{"waive info", Waived, Waived},
		{"waive red", Failing, Failing},
	} {
		for _, on := range []Standing{{Node: "test", Kind: unitTest, Grade: c.test}, {Node: "verify", Kind: "acceptance", Grade: c.rest}} {
			t.Run(on.Kind+" "+c.records, func(t *testing.T) {
				d := start(t, DefaultGraph).reach(on.Node)
				for record := range strings.FieldsSeq(c.records) {
					switch record {
					case "green":
						testkit.Must(t, d.observe(on.Node, on.Kind, 0, d.content))
					case "red":
						testkit.Must(t, d.observe(on.Node, on.Kind, 1, d.content))
					case "waive":
						testkit.Must(t, d.Claim(on.Node, d.content, Claim{Kind: on.Kind, Result: ResultInfo, Waiver: "none exist"}))
					default:
						testkit.Must(t, d.Claim(on.Node, d.content, Claim{Kind: on.Kind, Result: Result(record)}))
					}
				}
				if got := d.node(on.Node).standings(d.content)[0].Grade; got != on.Grade {
					t.Errorf("the grade is %s, want %s", got, on.Grade)
				}
			})
		}
	}
}

func TestAFailureOfAnyKindHoldsItsNode(t *testing.T) {
	d := start(t, "quick")
	testkit.Must(t, d.Claim("plan", d.content, Claim{Kind: "plan", Result: ResultPass}))
	testkit.Must(t, d.observe("plan", "spelling", 1, d.content))
	refused(t, d.Complete("plan", Ending{Outcome: Pass}, d.content), "spelling is failing")
}

func TestStaleTestsHoldLaterNodesUntilRunAgain(t *testing.T) {
	d := start(t, "quick").reach("review")
	d.content = "second"
	refused(t, d.Complete("review", Ending{Outcome: Pass}, d.content), "unit-test at test and integration-test at test are stale")
	testkit.Must(t, d.observe("test", unitTest, 1, d.content))
	refused(t, d.Complete("review", Ending{Outcome: Pass}, d.content), "unit-test at test is failing")
	d.reach(doneNode).expect("completed")
	if n := d.node("test"); n.Attempts != 1 || n.Pawl.Failures != 0 {
		t.Errorf("refreshing cost an attempt: %d, with %d failures", n.Attempts, n.Pawl.Failures)
	}
}

func TestTheSameCommandRefreshesARunFromAnyNode(t *testing.T) {
	d := start(t, "quick").reach(implementNode)
	testkit.Must(t, d.observe(implementNode, unitTest, 0, d.content))
	d.reach("test").content = "second"
	d.reach("review").content = "third"
	ticket, err := d.startRun("review", unitTest)
	testkit.Must(t, err)
	testkit.Must(t, d.finishRun(ticket, "make something-else", "", Run{ContentID: string(d.content)}))
	refused(t, d.Complete("review", Ending{Outcome: Pass}, d.content), "unit-test at implement, unit-test at test and integration-test at test are stale")
	testkit.Must(t, d.observe("review", unitTest, 0, d.content))
	refused(t, d.Complete("review", Ending{Outcome: Pass}, d.content), "; integration-test at test is stale")
	if got := d.standingsAt(d.node("test"), d.content)[0].Grade; got != Observed {
		t.Errorf("unit-test at test is shown as %s", got)
	}
}

func TestAbortIsAnOutcomeToo(t *testing.T) {
	d := start(t, "quick")
	d.end(abort, "")
	d.expect("aborted at plan")
}

func TestARunOnChangingContentIsStaleAtOnce(t *testing.T) {
	d := start(t, "quick").reach("test")
	testkit.Must(t, d.observe("test", unitTest, 0, ""))
	refused(t, d.Complete("test", Ending{Outcome: Pass}, Unchanged), "unit-test is stale")
}

func TestARunThatOutlivesItsAttemptIsNotRecorded(t *testing.T) {
	d := start(t, "quick").reach("test")
	ticket, err := d.startRun("test", unitTest)
	testkit.Must(t, err)
	d.end(FailRetryable, "")
	testkit.Must(t, d.reach("test").Enter("test"))
	refused(t, d.finishRun(ticket, "make", "", Run{ContentID: string(d.content)}), "moved on")
}

func TestSpentAttemptsBlockUntilAPersonRenewsThem(t *testing.T) {
	d := start(t, "quick")
	for range 2 {
		for range 3 {
			d.reach("test").end(FailRetryable, "")
		}
		d.expect("blocked at implement (test has spent its attempts)")
		refused(t, d.Pause(""), "blocked")
		testkit.Must(t, d.Resume())
	}
	d.reach(doneNode).expect("completed")
}

func TestARepeatedSignatureBlocks(t *testing.T) {
	d := start(t, "quick")
	d.reach("test").end(FailRetryable, "TestTotals")
	d.reach("test").end(FailRetryable, "TestTotals")
	d.expect("blocked at implement (test failed twice with the signature TestTotals)")
	if d.Block().Spent != "test" {
		t.Errorf("the block is %+v, want one for a person", d.Block())
	}
}

func TestABlockKeepsTheAttemptAndItsEvidence(t *testing.T) {
	d := start(t, "quick")
	testkit.Must(t, d.Claim("plan", d.content, Claim{Kind: "plan", Result: ResultPass}))
	for _, outcome := range []Outcome{"blocked", NeedsHuman, "policy-denied", "security-escalation"} {
		d.end(outcome, "")
		d.expect("blocked at plan (" + string(outcome) + ")")
		refused(t, d.Enter("plan"), "blocked")
		testkit.Must(t, d.Resume())
	}
	d.end(Pass, "")
	if got := d.node("plan").Attempts; got != 1 {
		t.Errorf("plan took %d attempts, want 1", got)
	}
}

func TestAPlanTurnedDownIsPlannedAgain(t *testing.T) {
	d := start(t, "quick").reach(approveNode)
	d.end(FailReplan, "")
	d.expect("active at plan")
}

func TestOnlyApproveGivesAnApproval(t *testing.T) {
	d := start(t, "quick").reach(approveNode)
	refused(t, d.Claim(approveNode, d.content, Claim{Kind: approvalKind, Result: ResultPass}), "from a person")
	refused(t, d.Claim(approveNode, d.content, Claim{Kind: approvalKind, Waiver: "in a hurry"}), "from a person")
	refused(t, d.observe(approveNode, approvalKind, 0, d.content), "from a person")
	refused(t, d.Complete(approveNode, Ending{Outcome: Pass}, d.content), "person's approval")
}

func TestTextsAreRedactedAndBounded(t *testing.T) {
	d, secret := start(t, "quick"), "ghp_"+strings.Repeat("x7", 18)
	testkit.Must(t, d.Claim("plan", d.content, Claim{Kind: "plan", Summary: secret, Path: secret, Command: secret, Waiver: secret}))
	d.end(FailRetryable, secret)
	testkit.Must(t, d.Pause(secret))
	testkit.Must(t, d.Abort(secret))
	state, _ := d.encode()
	ledger, _ := encodeEvents(d.events)
	if stored := string(state) + string(ledger); strings.Contains(stored, secret) {
		t.Errorf("a secret is stored:\n%s", stored)
	}
	refused(t, start(t, "quick").Claim("plan", Unchanged, Claim{Kind: "plan", Summary: strings.Repeat("x", maxText+1)}), "limit of 64 KB")
}

// putPawlOnPath has messages spell pawl by its bare name.
func putPawlOnPath(t *testing.T) {
	t.Helper()
	bin := t.TempDir()
	testkit.Must(t, os.Symlink(os.Args[0], filepath.Join(bin, "pawl")))
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

func (d *driver) claim(node string, kinds ...string) {
	d.t.Helper()
	for _, kind := range kinds {
		testkit.Must(d.t, d.Claim(node, d.content, Claim{Kind: kind, Summary: kind + " is fine", Result: ResultInfo}))
	}
}

// lacks fails unless exactly these kinds and grades keep the current node from passing.
func (d *driver) lacks(want ...string) {
	d.t.Helper()
	var got []string
	for _, st := range d.Lacking(d.content) {
		got = append(got, st.Kind+" "+string(st.Grade))
	}
	if !slices.Equal(got, want) {
		d.t.Fatalf("%s lacks %q, want %q", d.Current, got, want)
	}
}

func TestABaselineMayBeRedAndNeverGoesStale(t *testing.T) {
	for _, kind := range []string{baselineKind, unitTest} {
		d := start(t, DefaultGraph).reach("analyze")
		d.claim("analyze", "repository", baselineKind)
		testkit.Must(t, d.observe("analyze", kind, 127, d.content))
		d.lacks(kind + " failing")
		testkit.Must(t, d.observe("analyze", kind, 1, d.content))
		if got := d.node("analyze").standing(kind, d.content).Grade; got != Red {
			t.Errorf("a failed %s is graded %s", kind, got)
		}
		d.end(Pass, "")
		d.content = "second"
		d.lacks("requirements missing")
	}
}

func TestAReviewGoesStaleUntilItIsRepeatedOnAnyNode(t *testing.T) {
	d := start(t, DefaultGraph).reach("test")
	for _, kind := range []string{unitTest, integrationTest} {
		testkit.Must(t, d.Claim("test", d.content, Claim{Kind: kind, Waiver: "there are none"}))
	}
	d.reach("review").claim("review", codeReview, securityReview)
	d.end(Pass, "")
	d.content = "second"
	d.lacks("code-review stale", "security-review stale", "pull-request missing")
	refused(t, d.WaiveRest("", d.content), "stale")
	d.claim("review", codeReview)
	d.claim("submit-pr", securityReview)
	d.lacks("pull-request missing")
}

func TestAReviewFromAnEarlierReleaseStands(t *testing.T) {
	d := start(t, QuickGraph).reach("review")
	testkit.Must(t, d.Claim("review", Unchanged, Claim{Kind: codeReview}, Claim{Kind: securityReview}))
	d.lacks()
}

func TestAWaiverIsNeverDrawnAsATick(t *testing.T) {
	d := start(t, QuickGraph).reach("test")
	testkit.Must(t, d.observe("test", unitTest, 1, d.content))
	d.end(FailRetryable, "")
	d.reach("test")
	testkit.Must(t, d.Claim("test", d.content, Claim{Kind: unitTest, Waiver: "no time"}, Claim{Kind: integrationTest, Waiver: "none"}))
	d.end(Pass, "")
	if waivers := d.Waivers(); !waivers[0].FailedRun || waivers[1].FailedRun {
		t.Errorf("only the first waiver is over a failed run: %+v", waivers)
	}
	if shown := d.Drawing(d.content, false) + d.Sketch(""); strings.Contains(shown, "✓ test") || !strings.Contains(shown, "over a failed run") {
		t.Errorf("it is drawn as:\n%s", shown)
	}
}

func TestOnlyTheNodesThatNeedARemoteAreWaivedTogether(t *testing.T) {
	d := start(t, DefaultGraph).reach("review")
	refused(t, d.WaiveRest("in a hurry", d.content), "from submit-pr on")
	d.reach("submit-pr").claim("submit-pr", "pull-request")
	refused(t, d.WaiveRest("", Unchanged), "has a remote")
	testkit.Must(t, d.WaiveRest("", d.content))
	if d.expect("completed"); len(d.Waivers()) != 3 || d.faults() != nil {
		t.Errorf("the waivers are %+v, and the faults %q", d.Waivers(), d.faults())
	}
}

func TestOneRefusedClaimRefusesThemAll(t *testing.T) {
	d := start(t, QuickGraph)
	refused(t, d.Claim("plan", d.content, Claim{Kind: "plan"}, Claim{Kind: approvalKind}), "from a person")
	d.lacks("plan missing")
}

func TestNothingIsCutFromTheFullDrawingOrABriefingWithRoom(t *testing.T) {
	long := func(end string) string { return strings.Repeat("word ", 1000) + end }
	d := start(t, DefaultGraph)
	testkit.Must(t, d.Claim("intake", d.content, Claim{Kind: "task", Summary: long("criterion")}))
	testkit.Must(t, d.reach("plan").Claim("plan", d.content, Claim{Kind: "plan", Summary: long("first")}, Claim{Kind: "plan", Summary: long("second")}))
	testkit.Must(t, d.reach("test").Complete("test", Ending{Outcome: FailRetryable, Summary: long("setback")}, d.content))
	testkit.Must(t, d.Complete(implementNode, Ending{Outcome: NeedsHuman, Summary: long("question")}, d.content))
	for _, shown := range []string{d.Drawing(d.content, true), d.Briefing(d.content, 1<<20)} {
		for _, end := range []string{"criterion", "first", "second", "setback", "question"} {
			if !strings.Contains(text.Squeeze(shown), long(end)) {
				t.Errorf("the %s is cut", end)
			}
		}
	}
	if short := d.Briefing(d.content, 3000); len(short) > 3200 || !strings.Contains(short, "status --full") {
		t.Errorf("a briefing without room has %d bytes:\n%s", len(short), short)
	}
}
