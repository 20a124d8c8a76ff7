package workflow

import (
	"slices"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

// bare is a checkout with a remote, and with no test command that pawl knows.
type bare struct{ fixed }

func (bare) HasRemote() bool { return true }
func (bare) HasChecks() bool { return false }

func TestWhatIsAdvisedNext(t *testing.T) {
	putPawlOnPath(t)
	const integration = "run test --kind integration-test -- COMMAND"
	for name, c := range map[string]struct {
		node string
		then func(*driver)
		bare bool
		want []string
	}{
		"a claim": {node: "plan", want: []string{`complete plan pass --evidence plan="..."`}},
		"a baseline": {node: "analyze", want: []string{
			"run analyze", `complete analyze pass --evidence repository="..."`,
		}},
		"a baseline with no known command": {node: "analyze", bare: true, want: []string{
			`complete analyze pass --evidence repository="..." --evidence baseline="..."`,
		}},
		"an approval": {node: "approve", want: []string{`approve --by NAME --summary "..."`}},
		"tests":       {node: "test", want: []string{"run test", integration, "complete test pass"}},
		"tests with no known command": {node: "test", bare: true, want: []string{
			"run test --kind unit-test -- COMMAND", integration, "complete test pass",
		}},
		"a failure": {
			node: "test",
			then: func(d *driver) { testkit.Must(d.t, d.observe("test", unitTest, 1, d.content)) },
			want: []string{
				"run test --kind unit-test -- make unit-test", integration, "complete test pass",
				`complete test fail-retryable --signature "..." --summary "..."`,
			},
		},
		"a late finding": {
			node: "submit-pr",
			then: func(d *driver) {
				finding := Claim{Kind: codeReview, Result: ResultFail}
				testkit.Must(d.t, d.Claim("submit-pr", d.content, finding))
			},
			want: []string{
				`complete submit-pr pass --evidence pull-request="..." --evidence code-review="..."`,
				`complete submit-pr fail-retryable --signature "..." --summary "..."`,
			},
		},
		"no remote": {node: "submit-pr", want: []string{"waive-rest"}},
		"a remote": {node: "submit-pr", bare: true, want: []string{
			`complete submit-pr pass --evidence pull-request="..."`,
		}},
		"a question": {
			node: "plan", then: func(d *driver) { d.end(NeedsHuman, "") }, want: []string{"resume"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := start(t, DefaultGraph).reach(c.node)
			if c.then != nil {
				c.then(d)
			}
			var now Checkout = d.content
			if c.bare {
				now = bare{d.content}
			}
			var got []string
			for _, line := range d.Next(now).Commands {
				got = append(got, strings.TrimPrefix(line, "pawl workflow "))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAFailureIsShownUntilItsNodePasses(t *testing.T) {
	d := start(t, QuickGraph).reach("test")
	end := Ending{Outcome: FailRetryable, Summary: "the totals are off"}
	testkit.Must(t, d.Complete("test", end, d.content))
	if got := d.reach("test").Setback(); !strings.Contains(got, end.Summary) {
		t.Errorf("back at test, the last failure is %q", got)
	}
	if got := d.reach("review").Setback(); got != "" {
		t.Errorf("past test, the last failure is %q", got)
	}
}

func TestANewPlanReplacesTheOldOneAndItsApproval(t *testing.T) {
	d := start(t, QuickGraph)
	testkit.Must(t, d.Claim("plan", d.content, Claim{Kind: "plan", Summary: "first"}))
	if d.reach(implementNode); d.Plan() != "first" || d.Approval() == nil {
		t.Fatalf("the plan is %q, with the approval %v", d.Plan(), d.Approval())
	}
	d.end(FailReplan, "")
	testkit.Must(t, d.Claim("plan", d.content, Claim{Kind: "plan", Summary: "second"}))
	if d.Plan() != "second" || d.Approval() != nil {
		t.Errorf("the plan is %q, with the approval %v", d.Plan(), d.Approval())
	}
}
