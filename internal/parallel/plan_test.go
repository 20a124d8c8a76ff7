package parallel

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"pawl/internal/ownership"
	"pawl/internal/testkit"
)

func planOf(workstreams string) string {
	return `{"goal": "g", "workstreams": [` + workstreams +
		`]}`
}

func TestPlansThatAreRefused(t *testing.T) {
	s := newShop(t, shopPlan)
	for plan, words := range map[string][]string{
		`{"workstreams": []}`: {`"goal"`},
		planOf(`{"id": "a", "write": ["Shop.Api"]}, {"id": "b", "write": ["**/*.cs"]}`):     {"Shop.Api/x.cs"},
		`{"goal": "g", "maxWorkers": 0}`:                                                    {`"maxWorkers"`},
		planOf(`{"id": "a", "write": ["v1.2/"]}, {"id": "b", "write": ["**/*.ts"]}`):        {"v1.2/x.ts"},
		`{"goal": "g", "shared": ["a/x.go"], "workstreams": [{"id": "a", "write": ["a"]}]}`: {"shared", "a/x.go"},
		planOf(`{"id": "a", "write": "a/**"}`):                                              {"write must be a list"},
		planOf(`{"id": "a", "write": ["a"], "depends": ["b"]}`):                             {"unknown key", "depends"},
		planOf(`{"id": "a", "write": ["a"], "dependsOn": ["b"]}`): {`"b"`,
			"not in the plan"},
		planOf(`{"id": "a", "write": ["a"], "dependsOn": ["a"]}`): {"a " +
			"-> a"},
		planOf(`{"id": "a", "write": ["../a"]}`):    {`".."`},
		planOf(`{"id": "a", "write": ["C:\\a"]}`):   {"relative"},
		planOf(`{"id": "a", "write": ["src\new"]}`): {"control character"},
		planOf(`{"id": "--force", "write": ["a"]}`): {"cannot name a " +
			"branch"},
		planOf(`{"id": "a/../b", "write": ["a"]}`): {"cannot name a " +
			"branch"},
		planOf(`{"id": "a;b", "write": ["a"]}`): {"cannot name a " +
			"branch"},
		planOf(`{"id": "a", "write": ["a"]}, {"id": "A", "write": ["b"]}`): {"two workstreams"},
		planOf(`{"id": "a", "write": ["cart"]}, {"id": "b", "write": ["**/*.ts"]}`): {"a " +
			"and b", "cart/x.ts"},
		planOf(`{"id": "a", "write": ["My.Lib"]}, {"id": "b", "write": ["My.Lib/*.cs"]}`): {"My.Lib/x.cs"},
	} {
		refused(s.propose(plan))(t, words...)
	}
	must(s.propose(planOf(`{"id": "a", "write": ["README.md", "new.json", "Dockerfile", "LICENSE"]}, {"id": "b", "write": ["**/*.ts"]}`)))(t)
}

func TestWavesAndSharedOwnership(t *testing.T) {
	s := newShop(t, planOf(`{"id": "c", "write": ["x/**"], "dependsOn": ["b"]}, {"id": "z", "write": ["z"]},
		{"id": "b", "write": ["y/**"], "dependsOn": ["a"]}, {"id": "a", "write": ["x/a/**"]}`))
	if got, want := must(s.Status())(t).Waves, [][]string{{"z", "a"}, {"b"},
		{"c"}}; !reflect.DeepEqual(got, want) {
		t.Fatalf("waves: %v", got)
	}
	a := s.start("a")
	a.wantRuling("x/a/f", ownership.Allowed)
	a.wantRuling("x/f", ownership.Foreign)
}

func TestAReplanKeepsFinishedWorkAndWaitsForApproval(t *testing.T) {
	s := newShop(t, shopPlan)
	s.start("cart").finish("cart", "cart/api.txt")
	must(s.merge("cart"))(t)
	pay := s.start("pay")
	wider := planOf(`{"id": "pay", "write": ["pay/**", "cart/**"]}, {"id": "mail", "write": ["mail"], "dependsOn": ["cart"]}`)
	must(s.propose(wider))(t)
	pay.wantRuling("cart/api.txt", ownership.Foreign)
	refused(s.Start(t.Context(), "mail"))(t, "plan approve")
	refused(pay.Approve("me"))(t, "A worker cannot")
	refused(pay.propose(wider))(t, "A worker cannot")

	must(s.Approve("tester"))(t)
	pay.wantRuling("cart/api.txt", ownership.Allowed)
	s.wantStatus("cart", Merged)
	s.start("mail").finish("mail", "mail/a.txt")

	s.replan(planOf(`{"id": "docs", "write": ["docs"]}`))
	s.wantStatus("pay", GivenUp)
	pay.wantRuling("pay/api.txt", ownership.Unowned)
	must(s.merge("mail"))(t)
}

func TestAReplanCannotMakeARunningWorkerWaitForItsPaths(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	plan := planOf(`{"id": "base", "write": ["cart/api.txt"]}, {"id": "cart", "write": ["cart/**"], "dependsOn": ["base"]}`)
	refused(s.propose(plan))(t, "cart/api.txt", "running already")
	must(cart.Complete(t.Context(), "cart", DependencyDiscovered, ""))(t)
	must(s.propose(plan))(t)
}

func TestAGlanceAtALargePlanIsShort(t *testing.T) {
	var workstreams []string
	for i := range 100 {
		workstreams = append(workstreams, fmt.Sprintf(`{"id": "w%d", "write": ["w%d"]}`, i, i))
	}
	s := newShop(t, planOf(strings.Join(workstreams, ",")))
	s.start("w77")
	glance := must(s.Status())(t).Glance()
	if strings.Count(glance, "\n") > 12 || !strings.Contains(glance, "w77  running") ||
		!strings.Contains(glance, "99 workstreams not shown") {
		t.Fatal(glance)
	}
}

func TestANewGoalAfterTheLastMergeIsANewRun(t *testing.T) {
	s := newShop(t, planOf(`{"id": "cart", "write": ["cart"]}`))
	s.start("cart").finish("cart", "cart/api.txt")
	must(s.merge("cart"))(t)
	s.replan(shopPlan)
	s.wantStatus("cart", Ready)
}

func TestAPlanNeedsABranchWithACommit(t *testing.T) {
	s := newShop(t, shopPlan)
	s.Git("switch", "-q", "--detach")
	refused(s.propose(shopPlan))(t, "detached")
	s.Git("switch", "-q", "--orphan", "empty")
	refused(s.propose(shopPlan))(t, "has none yet")
}

func TestADamagedPlanIsKeptAndStillGuards(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	for _, damage := range []string{`{"version":1,"data":{}}`, `{"vers`} {
		testkit.Write(t, s.statePath(), damage)
		refused(s.propose(shopPlan))(t, "plan.json", "abort --force")
		refused(s.Abort(false))(t, "damaged")
	}
	cart.wantRuling("pay/api.txt", ownership.Unowned)
	cart.Write("pay/api.txt", "stray\n")
	must(cart.Audit(t.Context(), AuditRequest{Revert: true}))(t)
	cart.wantFile("pay/api.txt", "one\n")

	if kept, _ := os.ReadFile(must(s.Abort(true))(t).Record); string(kept) != `{"vers` {
		t.Fatalf("the damaged record became %q", kept)
	}
	if b := must(PlannedBoundary(cart.tree))(t); b != nil {
		t.Fatal("the worktree is still bound")
	}
	testkit.Write(t, s.statePath(), `{"version":2,"data":{}}`)
	refused(s.Abort(true))(t, "newer pawl")
}

func TestAPlansProseIsRedacted(t *testing.T) {
	content := planOf(`{"id": "a", "write": ["a/**"], "tasks": ["Use password=opensesame"]}`)
	s := newShop(t, content)
	stored := string(must(os.ReadFile(s.statePath()))(t))
	if !strings.Contains(stored, "Use password=[REDACTED]") || strings.Contains(stored, "sesame") {
		t.Errorf("the stored plan is %s", stored)
	}
}

func FuzzReadPlan(f *testing.F) {
	f.Add(shopPlan)
	f.Add(planOf(`{"id": "a", "write": ["{a,b}/**"], "dependsOn": ["a"]}`))
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		plan, err := ReadPlan(strings.NewReader(content))
		if err != nil || (&state{}).checkTogether(plan, root) != nil {
			return
		}
		placed := 0
		for _, wave := range plan.waves() {
			placed += len(wave)
			if strings.ContainsAny(strings.Join(wave, ""), "/\\ $;'\"\n") {
				t.Fatalf("unsafe id in %q", wave)
			}
		}
		if placed != len(plan.Workstreams) {
			t.Fatalf("%d of %d workstreams are in a wave", placed, len(plan.Workstreams))
		}
	})
}

// largePlan has 100 workstreams of 20 patterns.
func largePlan() string {
	var workstreams []string
	for i := range 100 {
		var patterns []string
		for j := range 20 {
			patterns = append(patterns, fmt.Sprintf(`"src/*/module%d/part%d/**"`, i, j))
		}
		workstreams = append(workstreams,
			fmt.Sprintf(`{"id": "w%d", "write": [%s]}`, i, strings.Join(patterns, ",")))
	}
	return planOf(strings.Join(workstreams, ","))
}

func BenchmarkSetLargePlan(b *testing.B) {
	s, plan := newShop(b, shopPlan), largePlan()
	for b.Loop() {
		must(s.propose(plan))(b)
	}
}

func BenchmarkDenialInLargePlan(b *testing.B) {
	w := newShop(b, largePlan()).start("w0")
	for b.Loop() {
		w.wantRuling("src/a/module99/part19/a.go", ownership.Foreign)
	}
}

func TestASetupMayNameASecretButNotHoldOne(t *testing.T) {
	s := newShop(t, shopPlan)
	const plan = `{"goal": "g", "setup": "NPM_TOKEN=VALUE npm ci",
		"workstreams": [{"id": "cart", "write": ["cart"]}]}`
	refused(s.propose(strings.Replace(plan, "VALUE", "Zq9f8e7d6c5b4a39", 1)))(t,
		"NPM_TOKEN=[REDACTED] npm ci")
	must(s.propose(strings.Replace(plan, "VALUE", "${REGISTRY_TOKEN_2}", 1)))(t)
}
