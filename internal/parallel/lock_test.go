package parallel

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pawl/internal/ownership"
)

func (s *shop) request(path string) string {
	s.t.Helper()
	return strconv.Itoa(must(s.Request(s.Root, path, "needed"))(s.t).ID)
}

func (s *shop) grant(id string) (*LockReport, error) {
	return s.Decide(s.t.Context(), id, ApproveExclusiveLock, "tester")
}

func TestAGrantIsExclusiveUntilTheMerge(t *testing.T) {
	s := newShop(t, shopPlan)
	cart, pay := s.start("cart"), s.start("pay")
	first, second := cart.request(cart.Path("core/money.txt")), pay.request("core")
	must(s.grant(first))(t)
	cart.wantRuling("core/money.txt", ownership.Allowed)
	cart.wantRuling("core/other.txt", ownership.SharedCode)
	refused(s.grant(first))(t, "is granted")
	refused(s.grant(second))(t, "cart holds core/money.txt")
	must(s.grant(pay.request("core/**/*.json")))(t)

	cart.Write("core/money.txt", "two\n")
	refused(pay.Release(t.Context(), first))(t, "cannot act for cart")
	refused(cart.Release(t.Context(), first))(t, "has changed core/money.txt")
	cart.finish("cart")
	refused(s.Release(t.Context(), first))(t, "has changed core/money.txt")
	must(s.merge("cart"))(t)
	if said := must(s.grant(second))(t).Text(); !strings.Contains(said,
		"core/money.txt changed on main") {
		t.Fatal(said)
	}
	must(pay.Release(t.Context(), second))(t)
	pay.wantRuling("core/money.txt", ownership.SharedCode)
}

func TestOnlySharedPathsAreGranted(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	for _, path := range []string{"pay/api.txt", "**", "{core,pay}/a", "core/../README.md",
		".git/config"} {
		refused(s.grant(cart.request(path)))(t, "Only shared paths")
	}
	refused(cart.Request(cart.Root, "../core/a", "r"))(t, `".."`)
	refused(cart.Request(cart.Root, "cart/a", "r"))(t, "owns")
	refused(s.Request(s.Root, "core/a", "r"))(t, "Only a worker")
	if got := must(cart.Request(cart.Path("core"), "money.txt",
		"r"))(t).Path; got != "core/money.txt" {
		t.Fatalf("from a subfolder: %q", got)
	}
}

func TestDecisionsThatDoNotGrantSayWhatComesNext(t *testing.T) {
	s := newShop(t, shopPlan)
	cart, pay := s.start("cart"), s.start("pay")
	for _, decision := range []Decision{CreateSharedWorkstream, ReplanDependencies} {
		must(s.Decide(t.Context(), cart.request("core/money.txt"), decision, "tester"))(t)
		if next := must(s.Status())(t).Next[0]; !strings.HasSuffix(next.Command, "plan set FILE") {
			t.Fatalf("after %s: %v", decision, next)
		}
		s.replan(shopPlan)
	}
	deferred := cart.request("core/money.txt")
	must(cart.Complete(t.Context(), "cart", SharedCodeRequired, ""))(t)
	must(s.Decide(t.Context(), deferred, DeferUntilNextWave, "tester"))(t)
	cart.wantRuling("core/money.txt", ownership.SharedCode)
	refused(s.Start(t.Context(), "cart"))(t, "rest of its wave")
	pay.finish("pay", "pay/api.txt")
	must(s.merge("pay"))(t)
	must(s.grant(deferred))(t)
	s.start("cart").wantRuling("core/money.txt", ownership.Allowed)
}

func TestConcurrentRequestsAreKeptAndOneGrantWins(t *testing.T) {
	s := newShop(t, shopPlan)
	roots := []string{s.start("cart").Root, s.start("pay").Root}
	kept := race(64, func(i int) error {
		_, err := runIn(t, roots[i%2]).Request(roots[i%2], fmt.Sprintf("core/%d.txt", i/2),
			"needed")
		return err
	})
	granted := race(64, func(i int) error {
		_, err := runIn(t, s.Root).Decide(t.Context(), strconv.Itoa(i+1), ApproveExclusiveLock,
			"tester")
		return err
	})
	holders := map[string]int{}
	for _, l := range must(s.Locks())(t) {
		if l.Status == Granted {
			holders[l.Path]++
		}
	}
	if kept != 64 || granted != 32 || len(holders) != 32 {
		t.Fatalf("%d kept, %d granted, on %d paths", kept, granted, len(holders))
	}
}

func TestTheNextStepIsNoGrantThatWouldBeRefused(t *testing.T) {
	s := newShop(t, shopPlan)
	cart, pay := s.start("cart"), s.start("pay")
	must(cart.Request(cart.Root, "core/**", "rounding"))(t)
	must(pay.Request(pay.Root, "core/money.txt", "may I?"))(t)
	next := must(s.Decide(t.Context(), "1", ApproveExclusiveLock, "tester"))(t).Next[0]
	if !strings.Contains(next.Command, "2 --decision defer-until-next-wave") ||
		!strings.HasSuffix(next.Why, "cart holds until it is merged: may I?") {
		t.Fatalf("%+v", next)
	}
}
