package parallel

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pawl/internal/journal"
	"pawl/internal/ownership"
	"pawl/internal/store"
	"pawl/internal/testkit"
)

func (s *shop) request(path string) string {
	s.t.Helper()
	return strconv.Itoa(must(s.Request(s.Root, []string{path}, "needed"))(s.t).ID)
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
	refused(cart.Request(cart.Root, []string{"../core/a"}, "r"))(t, `".."`)
	refused(cart.Request(cart.Root, []string{"cart/a"}, "r"))(t, "owns")
	refused(s.Request(s.Root, []string{"core/a"}, "r"))(t, "Only a worker")
	if got := must(cart.Request(cart.Path("core"), []string{"money.txt"},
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
	refused(s.Start(t.Context(), "cart"))(t, "waits for a lock")
	pay.finish("pay", "pay/api.txt")
	must(s.merge("pay"))(t)
	must(s.grant(deferred))(t)
	s.start("cart").wantRuling("core/money.txt", ownership.Allowed)
}

func TestConcurrentRequestsAreKeptAndOneGrantWins(t *testing.T) {
	s := newShop(t, shopPlan)
	roots := []string{s.start("cart").Root, s.start("pay").Root}
	kept := race(64, func(i int) error {
		_, err := runIn(t, roots[i%2]).Request(roots[i%2],
			[]string{fmt.Sprintf("core/%d.txt", i/2)},
			"needed")
		return err
	})
	granted := race(64, func(i int) error {
		_, err := runIn(t, s.Root).Decide(t.Context(), strconv.Itoa(i+1), ApproveExclusiveLock,
			"tester")
		return err
	})
	holders := map[string]int{}
	for _, l := range must(s.Locks())(t).Locks {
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
	must(cart.Request(cart.Root, []string{"core/**"}, "rounding"))(t)
	must(pay.Request(pay.Root, []string{"core/money.txt"}, "may I?"))(t)
	next := must(s.Decide(t.Context(), "1", ApproveExclusiveLock, "tester"))(t).Next[0]
	if !strings.Contains(next.Command, "2 --decision defer-until-next-wave") ||
		!strings.HasSuffix(next.Why, "cart holds until it is merged: may I?") {
		t.Fatalf("%+v", next)
	}
}

func TestOneRequestCoversSeveralPaths(t *testing.T) {
	s := newShop(t, shopPlan)
	cart, pay := s.start("cart"), s.start("pay")
	paths := []string{"core/a,b.txt", "cart/mine.txt", "core/clock.txt"}
	request := must(cart.Request(cart.Root, paths, "needed"))(t)
	if !slices.Equal(request.Paths, []string{"core/a,b.txt", "core/clock.txt"}) {
		t.Fatalf("requested: %q", request.Paths)
	}
	must(s.grant("1"))(t)
	cart.wantRuling("core/a,b.txt", ownership.Allowed)
	cart.wantRuling("core/clock.txt", ownership.Allowed)
	refused(s.grant(pay.request("core/clock.txt")))(t, "cart holds core/clock.txt")
}

func lockPlan(workstreams string) string {
	return `{"goal": "g", "shared": ["core/**"], "workstreams": [` + workstreams + `]}`
}

func TestAPlansLockIsExclusiveBeforeItsWorkerStarts(t *testing.T) {
	const cart = `{"id": "cart", "write": ["cart"], "locks": ["core/money.txt"]},`
	s := newShop(t, lockPlan(cart+`{"id": "pay", "write": ["pay"]}`))
	pay := s.start("pay")
	refused(s.grant(pay.request("core")))(t, "cart holds core/money.txt")
	worker := s.start("cart")
	worker.wantRuling("core/money.txt", ownership.Allowed)
	pay.wantRuling("core/money.txt", ownership.SharedCode)

	refused(s.propose(lockPlan(cart+`{"id": "pay", "write": ["pay"], "locks": ["core"]}`)))(
		t, "cart and pay", "both hold the lock")
	refused(s.propose(lockPlan(`{"id": "pay", "write": ["pay"], "locks": ["cart/a"]}`)))(
		t, `not within "shared"`)

	s.replan(lockPlan(`{"id": "cart", "write": ["cart"]},
		{"id": "pay", "write": ["pay"], "locks": ["core"]}`))
	worker.wantRuling("core/money.txt", ownership.SharedCode)
	pay.wantRuling("core/money.txt", ownership.Allowed)
	if locks := must(s.Status())(t).Locks; len(locks) != 1 || !locks[0].Planned {
		t.Fatalf("the plan did not answer the request: %+v", locks)
	}
}

func TestALaterWavesLockHoldsNobodyUp(t *testing.T) {
	s := newShop(t, lockPlan(`{"id": "cart", "write": ["cart"]},
		{"id": "pay", "write": ["pay"], "locks": ["core"], "dependsOn": ["cart"]}`))
	cart := s.start("cart")
	must(s.grant(cart.request("core/money.txt")))(t)
	cart.finish("cart", "core/money.txt")
	must(s.merge("cart"))(t)
	s.start("pay").finish("pay", "core/money.txt")
	must(s.merge("pay"))(t)

	var logged []string
	filter := journal.Filter{Kinds: []string{journal.Grant, journal.Merge}}
	for _, entry := range must(journal.Read(s.project, filter))(t) {
		logged = append(logged, entry.Kind+" "+entry.Subject)
	}
	if !slices.Equal(logged, []string{"grant cart", "merge cart", "grant pay", "merge pay"}) {
		t.Fatalf("logged: %q", logged)
	}
	board := must(s.Status())(t)
	if len(board.Grants) != 2 || board.Workers[1].Commit != s.Git("rev-parse", "HEAD") {
		t.Fatalf("the board: %+v", board)
	}
}

func TestAWorkerWaitsForADecisionWithinItsAttempt(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	lock := cart.request("core/money.txt")
	wantNext(t, must(cart.AwaitDecision(t.Context(), 0))(t).Next, "lock wait")
	go func() { _, _ = s.grant(lock) }()
	answer := must(cart.AwaitDecision(t.Context(), time.Hour))(t)
	wantNext(t, answer.Next, "worker complete cart pass")

	// One that has handed its work back can take it up again, too.
	lock = cart.request("core/clock.txt")
	must(cart.Complete(t.Context(), "cart", SharedCodeRequired, ""))(t)
	must(s.grant(lock))(t)
	wantNext(t, must(cart.Status())(t).Next, "worker claim cart")
	if attempt := must(cart.Claim(t.Context(), "cart"))(t).Attempt; attempt != 1 {
		t.Fatalf("attempt %d", attempt)
	}
}

func TestAChangeWhoseLockIsPendingIsNotReverted(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	cart.Write("core/money.txt", "by a generator\n")
	cart.Write("pay/api.txt", "stray\n")
	refused(cart.Complete(t.Context(), "cart", Pass, ""))(t, "lock request --path core/money.txt")
	cart.request("core/money.txt")
	wantNext(t, must(cart.Audit(t.Context(), AuditRequest{Revert: true}))(t).Next, "lock wait")
	cart.wantFile("core/money.txt", "by a generator\n")
	cart.wantFile("pay/api.txt", "one\n")
	refused(cart.Complete(t.Context(), "cart", Pass, ""))(t, "core/money.txt", "lock wait")
}

func TestADeferredRequestNeverWaitsForNothing(t *testing.T) {
	s := newShop(t, shopPlan)
	cart, pay := s.start("cart"), s.start("pay")
	must(s.grant(cart.request("core/a")))(t)
	must(s.grant(pay.request("core/b")))(t)
	for id, worker := range map[string]*shop{"cart": cart, "pay": pay} {
		lock := worker.request("core/{a,b}")
		must(worker.Complete(t.Context(), id, SharedCodeRequired, ""))(t)
		must(s.Decide(t.Context(), lock, DeferUntilNextWave, "tester"))(t)
	}
	wantNext(t, must(s.Status())(t).Next,
		"lock decide 3 --decision replan-dependencies --by orchestrator",
		"lock decide 4 --decision replan-dependencies --by orchestrator")
	must(s.Decide(t.Context(), "3", ReplanDependencies, "tester"))(t)
}

func TestALockFromBeforeSeveralPathsStillHolds(t *testing.T) {
	s := newShop(t, shopPlan)
	cart, pay := s.start("cart"), s.start("pay")
	must(s.grant(cart.request("core/money.txt")))(t)
	stored := must(s.load())(t)
	stored.Locks[0].Paths = nil
	testkit.Must(t, store.Save(s.statePath(), stored))
	testkit.Must(t, os.Remove(recordPath(cart.tree)))
	testkit.Write(t, markPath(cart.tree), "pawl-boundary 1\nworker \"cart\"\nend\n")
	cart.wantRuling("core/money.txt", ownership.Allowed)
	refused(s.grant(pay.request("core")))(t, "cart holds")
}
