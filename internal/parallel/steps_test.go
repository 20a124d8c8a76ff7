package parallel

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// wantNext checks the pawl command of each step. An empty one stands for "report back".
func wantNext(t testing.TB, steps []Step, want ...string) {
	t.Helper()
	var got []string
	for _, step := range steps {
		got = append(got, strings.TrimPrefix(step.Command, command("")))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("next: %q, want %q\n%s", got, want, StepsText(steps))
	}
}

func (s *shop) wantDuties(want ...string) {
	s.t.Helper()
	wantNext(s.t, must(s.Duties("session"))(s.t).Steps, want...)
}

func TestTheOrchestratorIsHeldFromWaveToWave(t *testing.T) {
	s := newShop(t, shopPlan)
	s.wantDuties("worker start cart", "worker start pay")
	cart, pay := s.start("cart"), s.start("pay")
	s.wantDuties()
	cart.finish("cart", "cart/api.txt")
	must(pay.Complete(t.Context(), "pay", TestFailure, ""))(t)
	s.wantDuties("worker merge cart", "worker start pay")
	must(s.merge("cart"))(t)
	s.start("pay").finish("pay", "pay/api.txt")
	must(s.merge("pay"))(t)
	s.wantDuties("worker start checkout")

	s.Steer("another session")
	s.wantDuties()
	s.Steer("session")
	s.start("checkout").finish("checkout", "checkout/api.txt")
	must(s.merge("checkout"))(t)
	s.wantDuties()
}

func TestWhatOnlyThePersonCanDoHoldsNobody(t *testing.T) {
	s := newShop(t, shopPlan)
	must(s.start("cart").Complete(t.Context(), "cart", NeedsHuman, "Which currency?"))(t)
	for range maxAttempts {
		s.wantDuties("worker start pay")
		must(s.start("pay").Complete(t.Context(), "pay", TestFailure, ""))(t)
	}
	s.wantDuties()
	needs := must(s.Status())(t).Needs
	if len(needs) != 2 || !strings.Contains(needs[0].Why, "Which currency?") {
		t.Fatalf("needs: %+v", needs)
	}
	must(s.propose(shopPlan))(t)
	s.wantDuties()
	must(s.Approve("tester"))(t)
	s.wantDuties("worker start cart", "worker start pay")
}

func TestARunThatWasLeftNeedsThePersonUntilItMoves(t *testing.T) {
	s := newShop(t, shopPlan)
	s.NoteLeft()
	wantNext(t, must(s.Status())(t).Needs, "plan status")
	s.start("cart")
	wantNext(t, must(s.Status())(t).Needs)
}

func TestEachReaderIsToldOnlyWhatItMayDo(t *testing.T) {
	s := newShop(t, shopPlan)
	s.Delegates = true
	wantNext(t, must(s.Status())(t).Next, "plan wait")
	wantSaid(t, must(s.Status())(t), "cart is ready. pay is ready. Start a pawl-worker agent")

	cart := s.at(s.Worktree(hostBranchPrefix + "1").Root)
	wantNext(t, must(cart.Status())(t).Next, "worker claim ID")
	refused(cart.Claim(t.Context(), "checkout"))(t, reportBack)
	must(cart.Claim(t.Context(), "cart"))(t)
	s.wantDuties("worker complete cart environment-failure", "plan wait")

	lock := cart.request("core/money.txt")
	wantNext(t, must(cart.Locks())(t).Next, "lock wait")
	wantNext(t, must(s.Locks())(t).Next,
		"lock decide 1 --decision approve-exclusive-lock --by orchestrator", "plan wait")
	must(s.Decide(t.Context(), lock, DeferUntilNextWave, "tester"))(t)
	wantNext(t, must(cart.Status())(t).Next, "worker complete cart shared-code-required")
	wantNext(t, must(cart.Release(t.Context(), lock))(t).Next, "worker complete cart pass")
	cart.finish("cart", "cart/api.txt")
	wantNext(t, must(cart.Status())(t).Next, "")
	if next := must(s.Status())(t).Next[0]; next.Review != "git diff main...pawl-cart" {
		t.Fatalf("%+v", next)
	}
}

func TestAnInterruptedStartIsOfferedAgain(t *testing.T) {
	s := newShop(t, planOf(`{"id": "cart", "write": ["cart"]}`))
	unlock := must(s.lock(t.Context(), "worker", "cart"))(t)
	must(s.reserve(t.Context(), must(s.load())(t), "cart", nil))(t)
	s.wantDuties()
	unlock()
	s.wantDuties("worker start cart")
}

func TestTheOrchestratorWaitsUntilThereIsWork(t *testing.T) {
	s := newShop(t, shopPlan)
	cart, _ := s.start("cart"), s.start("pay")
	wantNext(t, must(s.Wait(t.Context(), 0))(t).Next, "plan wait")
	go func() { _, _ = cart.Request(cart.Root, []string{"core/money.txt"}, "rounding") }()
	wantNext(t, must(s.Wait(t.Context(), time.Hour))(t).Next,
		"lock decide 1 --decision approve-exclusive-lock --by orchestrator")
}

func TestThePersonSeesAllOfAPlan(t *testing.T) {
	s := newShop(t, shopPlan)
	s.start("pay")
	var workstreams, words []string
	for i := range 15 {
		workstreams = append(workstreams, fmt.Sprintf(`{"id": "w%d", "locks": ["core/%[1]d.go"],
			"write": ["a%[1]d", "b%[1]d", "c%[1]d", "last%[1]d/**"], "tasks": ["Do part %[1]d."]}`, i))
		words = append(words, fmt.Sprintf("last%d/** locks: core/%[1]d.go - Do part %[1]d.", i))
	}
	board := must(s.propose(lockPlan(strings.Join(workstreams, ","))))(t)
	wantSaid(t, board, append(words, "Shared: core/**", "Gives up: pay")...)
	if cut := board.PlanWithin(100); !strings.Contains(cut, "plan status --full") {
		t.Fatalf("a plan that is cut must say so:\n%s", cut)
	}
}
