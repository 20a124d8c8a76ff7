package parallel

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pawl/internal/ownership"
	"pawl/internal/store"
	"pawl/internal/testkit"
)

// race counts how many of n simultaneous calls succeed.
func race(n int, call func(i int) error) int {
	var group sync.WaitGroup
	var succeeded atomic.Int32
	for i := range n {
		group.Go(func() {
			if call(i) == nil {
				succeeded.Add(1)
			}
		})
	}
	group.Wait()
	return int(succeeded.Load())
}

func TestRacingStartsRespectTheLimit(t *testing.T) {
	var workstreams []string
	for i := range 6 {
		workstreams = append(workstreams, fmt.Sprintf(`{"id": "w%d", "write": ["w%d"]}`, i, i))
	}
	s := newShop(t, planOf(strings.Join(workstreams, ",")))
	started := race(12, func(i int) error {
		_, err := runIn(t, s.Root).Start(t.Context(), fmt.Sprint("w", i%6))
		return err
	})
	if trees := len(s.tree.Worktrees()); started != 3 || trees != 4 {
		t.Fatalf("%d started, in %d work trees", started, trees)
	}
	if dirty := s.Git("status", "--porcelain"); dirty != "" {
		t.Fatalf("the main checkout shows %q", dirty)
	}
}

func TestRacingClaimsBindOneWorker(t *testing.T) {
	s := newShop(t, shopPlan)
	root := s.Worktree("host").Root
	claimed := race(2, func(i int) error {
		_, err := runIn(t, root).Claim(t.Context(), []string{"cart", "pay"}[i])
		return err
	})
	if claimed != 1 {
		t.Fatalf("%d claims succeeded", claimed)
	}
}

func TestClaimTakesOnlyAFreshWorktree(t *testing.T) {
	s := newShop(t, shopPlan)
	refused(s.Claim(t.Context(), "cart"))(t, "main checkout")
	used := s.at(s.Worktree("used").Root)
	used.Write("notes.txt", "mine\n")
	refused(used.Claim(t.Context(), "cart"))(t, "notes.txt")
	used.Commit()
	refused(used.Claim(t.Context(), "cart"))(t, "commits")

	// The same commits, once they are a remote's, are what a host branches from.
	s.Git("update-ref", "refs/remotes/origin/main", "used")
	used.Write(".claude/settings.local.json", "{}")
	must(used.Claim(t.Context(), "cart"))(t)
	must(used.Claim(t.Context(), "cart"))(t)
	if used.Git("rev-parse", "HEAD") != s.Git("rev-parse", "HEAD") {
		t.Fatal("the worktree is not at the plan's tip")
	}
	if strays := must(used.Audit(t.Context(), AuditRequest{}))(t).Strays; len(strays) > 0 {
		t.Fatalf("strays: %v", strays)
	}
}

func TestARetryMovesTheBranchToTheHostsNewWorktree(t *testing.T) {
	s := newShop(t, shopPlan)
	first, second := s.at(s.Worktree("worktree-agent-1").Root), s.at(s.Worktree("worktree-agent-2").Root)
	must(first.Claim(t.Context(), "cart"))(t)
	first.Write("cart/half.txt", "half\n")
	refused(second.Claim(t.Context(), "cart"))(t, "running already")
	must(first.Complete(t.Context(), "cart", TestFailure, "flaky"))(t)
	first.Git("switch", "-q", "--detach")
	refused(second.Claim(t.Context(), "cart"))(t, "cannot commit", "cart/half.txt")
	first.Git("switch", "-q", "-")
	s.Write("later.txt", "later\n")
	s.Commit()

	if brief := must(second.Claim(t.Context(), "cart"))(t); brief.Attempt != 2 ||
		!strings.Contains(brief.Text(), "flaky") {
		t.Fatal(brief.Text())
	}
	second.wantFile("cart/half.txt", "half\n")
	second.wantFile("later.txt", "later\n")
	second.finish("cart", "cart/api.txt")
	must(s.merge("cart"))(t)
	if branches := s.Git("branch"); branches != "* main" || len(s.tree.Worktrees()) != 1 {
		t.Fatalf("left behind: %s\n%s", branches, s.Git("worktree", "list"))
	}
}

func TestARemovedWorktreeFreesItsWorker(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	cart.Write("cart/half.txt", "half\n")
	cart.Commit()
	testkit.Must(t, os.RemoveAll(cart.Root))
	s.wantStatus("cart", EnvironmentFailure)
	cart = s.start("cart")
	cart.wantFile("cart/half.txt", "half\n")
	cart.finish("cart")

	s.Git("worktree", "remove", cart.Root)
	must(s.merge("cart"))(t)
	s.wantFile("cart/half.txt", "half\n")
}

func TestTheManifestStaysOutOfGitBesideATrackedIgnoreFile(t *testing.T) {
	s := newShop(t, shopPlan)
	s.Write(".claude/asterweave/.gitignore", "state.json\n")
	s.Commit()
	if dirty := s.start("cart").Git("status", "--porcelain"); dirty != "" {
		t.Fatalf("the worktree shows %q", dirty)
	}
}

func TestSetup(t *testing.T) {
	s := newShop(t,
		`{"goal": "g", "setup": "mkdir -p deps && date > deps/lib && cat ~/ready", "workstreams": [{"id": "cart", "write": ["cart"]}]}`)
	refused(s.Start(t.Context(), "cart"))(t, "Setup failed", "ready")
	s.wantStatus("cart", EnvironmentFailure)
	testkit.Write(t, filepath.Join(os.Getenv("HOME"), "ready"), "")
	cart := s.start("cart")
	cart.Write("cart/api.txt", "two\n")
	cart.Git("commit", "-qam", "work")
	must(cart.Complete(t.Context(), "cart", Pass, ""))(t)
	if notes := must(s.merge("cart"))(t).Notes; len(notes) > 0 {
		t.Fatalf("what setup left got in the way: %q", notes)
	}
}

func TestAPassMustBeProven(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	s.start("pay")
	pass := func() (*Report, error) { return cart.Complete(t.Context(), "cart", Pass, "") }
	refused(pass())(t, "no change")
	cart.Write("cart/api.txt", "two\n")
	refused(pass())(t, "uncommitted")
	cart.Commit()
	s.checkWith("echo the total is wrong; exit 1")
	refused(pass())(t, "the total is wrong")
	s.checkWith("no-such-runner")
	refused(pass())(t, "cannot pass")
	refused(cart.Complete(t.Context(), "pay", NeedsHuman, ""))(t, "cannot act for pay")
	s.checkWith("date > report.xml")
	must(pass())(t)
	must(s.merge("cart"))(t)
}

func TestOutcomesThatWait(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	for _, outcome := range []Status{DependencyDiscovered, OwnershipConflict, SharedCodeRequired,
		NeedsHuman} {
		must(cart.Complete(t.Context(), "cart", outcome, ""))(t)
		refused(s.Start(t.Context(), "cart"))(t, string(outcome))
		refused(cart.Complete(t.Context(), "cart", TestFailure, ""))(t, string(outcome))
		must(s.Approve("tester"))(t)
		s.start("cart")
	}
}

func TestARecordNeverContradictsThePlan(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	must(cart.Request(cart.Root, []string{"core/money.txt"}, "rounding"))(t)
	next := must(s.load())(t)
	next.Locks[0].Status = Granted
	// A crash just before the plan is stored, and one just after.
	_ = s.publish(next, func() error { return os.ErrClosed })
	cart.wantRuling("core/money.txt", ownership.SharedCode)
	_ = s.publish(next, func() error {
		testkit.Must(t, store.Save(s.statePath(), next))
		return os.ErrClosed
	})
	cart.wantRuling("core/money.txt", ownership.Allowed)

	must(s.Approve("tester"))(t)
	must(store.Cached[record](recordPath(cart.tree)))(t)
}

func TestARetryCommitsOnlyTheWorkersOwnFilesAndObeysTheHooks(t *testing.T) {
	for hook, commits := range map[string]string{"true": "1", "false": "0"} {
		s := newShop(t, shopPlan)
		s.hook("pre-commit", hook)
		first, second := s.at(s.Worktree("first").Root), s.at(s.Worktree("second").Root)
		must(first.Claim(t.Context(), "cart"))(t)
		first.Write("cart/[half].txt", "half\n")
		first.Write(".env.local", "made-up secret\n")
		first.Git("add", ".env.local")
		must(s.Complete(t.Context(), "cart", EnvironmentFailure, ""))(t)

		wantSaid(t, must(second.Claim(t.Context(), "cart"))(t), ".env.local outside the boundary")
		second.wantFile("cart/[half].txt", "half\n")
		history, made := s.Git("log", "--all", "-p"), s.Git("rev-list", "--count",
			"main..pawl-cart")
		if strings.Contains(history, "made-up secret") || made != commits {
			t.Fatalf("with a hook that is %s:\n%s", hook, history)
		}

		s.hook("pre-commit", "true")
		second.finish("cart", "cart/api.txt")
		wantSaid(t, must(s.merge("cart"))(t), "only copy of .env.local")
		first.wantFile(".env.local", "made-up secret\n")
	}
}
