package parallel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/fspath"
	"pawl/internal/testkit"
)

// untouched returns a check that the work tree and its branch are as they are now.
func (s *shop) untouched() func() {
	look := func() string { return s.Git("status", "--porcelain=v2", "--branch") + s.Git("diff") }
	before := look()
	return func() {
		s.t.Helper()
		if now := look(); now != before {
			s.t.Fatalf("was:\n%s\nis:\n%s", before, now)
		}
	}
}

func TestAConflictChangesNothingAndCanBeRetried(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	cart.finish("cart", "cart/api.txt")
	s.Write("cart/api.txt", "hotfix\n")
	s.Write("pay/api.txt", "hotfix\n")
	s.Commit()
	main, worker := s.untouched(), cart.untouched()
	refused(s.merge("cart"))(t, "conflicts", "cart/api.txt")
	main()
	worker()

	if said := must(s.Start(t.Context(), "cart"))(t).Text(); !strings.Contains(said,
		"git merge main") {
		t.Fatal(said)
	}
	cart.Git("merge", "-q", "-Xours", "main")
	cart.finish("cart")
	must(s.merge("cart"))(t)
	s.wantFile("cart/api.txt", "cart\n")
}

func TestChecksRunOnTheMergedResult(t *testing.T) {
	s := newShop(t, shopPlan)
	s.checkWith("if grep -q cart cart/api.txt && grep -q pay pay/api.txt; then echo together " +
		"they clash; exit 1; fi")
	cart, pay := s.start("cart"), s.start("pay")
	cart.finish("cart", "cart/api.txt")
	pay.finish("pay", "pay/api.txt")
	merged := race(2, func(i int) error {
		_, err := runIn(t, s.Root).Merge(t.Context(), []string{"cart", "pay"}[i], false)
		return err
	})
	if summary := must(s.Status())(t).Summary(); merged != 1 ||
		summary != "1 of 3 merged, 1 stopped" {
		t.Fatalf("%d merged: %s", merged, summary)
	}
}

func TestAMergeDiscardsNoUncommittedWork(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	cart.finish("cart", "cart/api.txt")
	cart.Write("cart/late.txt", "late\n")
	refused(s.merge("cart"))(t, "uncommitted", "cart/late.txt")
	cart.Commit()

	s.Git("config", "merge.autoStash", "true")
	s.Write("cart/api.txt", "the person's edit\n")
	main := s.untouched()
	refused(s.merge("cart"))(t, "in the way")
	main()
	s.wantStatus("cart", Passed)

	s.Git("restore", "cart/api.txt")
	s.Write("README.md", "the person's edit\n")
	s.Write("unrelated.txt", "")
	s.Git("add", "unrelated.txt")
	s.Git("commit", "-qm", "so that the checks run again")
	s.checkWith("echo 'package cart' > cart/saved_meanwhile.go")
	must(s.merge("cart"))(t)
	s.wantFile("README.md", "the person's edit\n")
	cart.wantFile("cart/saved_meanwhile.go", "package cart\n")
}

func TestMergeFindsThePlansBranch(t *testing.T) {
	s := newShop(t, shopPlan)
	s.start("cart").finish("cart", "cart/api.txt")
	s.Git("-c", "sequence.editor=echo break >", "rebase", "-qi", "HEAD")
	refused(s.merge("cart"))(t, "rebase")
	s.Git("rebase", "--abort")

	s.Git("switch", "-qc", "elsewhere")
	here := s.untouched()
	must(s.merge("cart"))(t)
	here()
	if got := s.Git("show", "main:cart/api.txt"); got != "cart" {
		t.Fatalf("main has %q", got)
	}
}

func TestABareRepositoryWithWorktrees(t *testing.T) {
	origin := newShop(t, shopPlan)
	bare := filepath.Join(filepath.Dir(origin.Root), "bare.git")
	origin.Git("clone", "-q", "--bare", ".", bare)
	origin.Git("-C", bare, "worktree", "add", "-q", "../checkout", "main")
	s := origin.at(filepath.Join(filepath.Dir(bare), "checkout"))
	s.replan(shopPlan)
	refused(s.Claim(t.Context(), "cart"))(t, "plan's branch")
	s.start("cart").finish("cart", "cart/api.txt")
	must(s.merge("cart"))(t)
	s.wantFile("cart/api.txt", "cart\n")
}

func TestAKilledMerge(t *testing.T) {
	// Each leaves what a kill at that point would.
	for name, progress := range map[string]func(s, cart *shop){
		"in a checkout": func(_, cart *shop) {
			cart.Write("cart/api.txt", "on")
			testkit.Write(t, filepath.Join(cart.tree.GitDir, "index.lock"), "")
		},
		"between the index and HEAD": func(_, cart *shop) {
			cart.Git("read-tree", "-mu", "HEAD", "main")
		},
		"in the checks": func(_, cart *shop) {
			cart.Git("switch", "-q", "--detach", "main")
			cart.Git("merge", "-q", "--no-ff", "pawl-cart")
		},
		"after landing": func(s, _ *shop) {
			must(s.try(t.Context(), must(s.load())(t), "cart"))(t)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, shopPlan)
			cart := s.start("cart")
			cart.finish("cart", "cart/api.txt")
			unmoved := cart.untouched()
			must(s.updateWorker("cart", func(_ *state, w *worker) { w.Merging = true }))(t)
			progress(s, cart)
			refused(s.Start(t.Context(), "cart"))(t, "interrupted")

			if report := must(s.Merge(t.Context(), "cart", true))(t); report.Status != Merged {
				unmoved()
				must(s.merge("cart"))(t)
			}
			s.wantFile("cart/api.txt", "cart\n")
			if merges := s.Git("rev-list", "--count", "--merges", "main"); merges != "1" ||
				fspath.Exists(cart.Root) {
				t.Fatalf("%s merges; the worktree: %v", merges, must(os.ReadDir(cart.Root))(t))
			}
		})
	}
}

func TestAWorktreeThatHoldsAnotherIsKept(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	cart.finish("cart", "cart/api.txt")
	cart.Git("worktree", "add", "-q", ".claude/worktrees/helper")
	cart.Write(".claude/worktrees/helper/draft.txt", "draft\n")
	must(s.merge("cart"))(t)
	cart.wantFile(".claude/worktrees/helper/draft.txt", "draft\n")
}

func TestAMergeGetsPastACommitMessageHook(t *testing.T) {
	s := newShop(t, shopPlan)
	s.start("cart").finish("cart", "cart/api.txt")
	s.Write(".git/hooks/commit-msg", "#!/bin/sh\ngrep -Eq '^(feat:|Merge branch )' \"$1\"\n")
	testkit.Must(t, os.Chmod(s.Path(".git/hooks/commit-msg"), 0o755))
	must(s.merge("cart"))(t)
}

func TestAReplanFollowsARenamedBranch(t *testing.T) {
	s := newShop(t, shopPlan)
	s.start("cart").finish("cart", "cart/api.txt")
	s.Git("branch", "-m", "trunk")
	refused(s.merge("cart"))(t, "branch main is gone", "plan set")
	s.replan(shopPlan)
	must(s.merge("cart"))(t)
	s.wantFile("cart/api.txt", "cart\n")
}

func TestAGitInterruptedInACheckoutLeavesNoStray(t *testing.T) {
	s := newShop(t, shopPlan)
	cart := s.start("cart")
	cart.finish("cart", "cart/api.txt")
	unmoved := cart.untouched()
	s.Write(".git/hooks/post-checkout",
		"#!/bin/sh\nrm \"$0\"; echo half > pay/api.txt; kill -TERM $PPID\n")
	testkit.Must(t, os.Chmod(s.Path(".git/hooks/post-checkout"), 0o755))
	refused(s.merge("cart"))(t, "signal", "saved in")
	unmoved()
	must(s.merge("cart"))(t)
}
