package parallel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/proc"
	"pawl/internal/project"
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
	s.checkWith("echo 'package cart' > " + proc.QuotePOSIX(cart.Path("cart/saved_meanwhile.go")))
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
	tried := func(s *shop) string {
		now := must(s.load())(t)
		trial, _, err := s.try(t.Context(), now, now.worker("cart"))
		testkit.Must(t, err)
		must(s.updateWorker("cart", func(_ *state, w *worker) { w.Trial = trial }))(t)
		return trial
	}
	// Each leaves what a kill at that point would.
	for name, progress := range map[string]func(s, cart *shop){
		"before the scratch worktree": func(_, _ *shop) {},
		"in the checks":               func(s, _ *shop) { tried(s) },
		"in the landing": func(s, _ *shop) {
			testkit.Must(t, must(newLanding(t.Context(), s.tree, tried(s)))(t).backUp())
			testkit.Must(t, os.Remove(s.Path("cart/api.txt")))
			s.Write("cart/api.txt", "ca")
			s.Write("cart/new.txt", "")
		},
		"after landing": func(s, _ *shop) {
			testkit.Must(t, s.land(t.Context(), must(s.load())(t), "cart", tried(s)))
		},
		"in the worker's worktree, under an earlier release": func(s, cart *shop) {
			must(s.updateWorker("cart", func(_ *state, w *worker) { w.Scratch = "" }))(t)
			cart.Git("switch", "-q", "--detach", "main")
			cart.Git("merge", "-q", "--no-ff", "pawl-cart")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, shopPlan)
			cart := s.start("cart")
			cart.finish("cart", "cart/api.txt", "cart/new.txt")
			main, worker := s.untouched(), cart.untouched()
			_, _, err := s.beginMerge(t.Context(), must(s.load())(t), "cart")
			testkit.Must(t, err)
			progress(s, cart)
			refused(s.Start(t.Context(), "cart"))(t, "interrupted")

			if report := must(s.Merge(t.Context(), "cart", true))(t); report.Status != Merged {
				main()
				worker()
				must(s.merge("cart"))(t)
			}
			s.wantFile("cart/api.txt", "cart\n")
			merges := s.Git("rev-list", "--count", "--merges", "main")
			left := must(os.ReadDir(s.Path(project.WorktreesFolder)))(t)
			if merges != "1" || len(left) != 1 || len(s.tree.Worktrees()) != 1 {
				t.Fatalf("%s merges, and left behind: %v", merges, left)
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
	s.hook("commit-msg", `grep -Eq '^(feat:|Merge branch )' "$1"`)
	must(s.merge("cart"))(t)
}

func TestAFailureOfGitIsNotBlamedOnTheWorker(t *testing.T) {
	s := newShop(t, shopPlan)
	s.start("cart").finish("cart", "cart/api.txt")
	s.hook("post-merge", "git config status.renames sometimes")
	_, err := s.merge("cart")
	if err == nil || !strings.Contains(err.Error(), "status.renames") {
		t.Fatalf("the merge does not give git's reason: %v", err)
	}
	s.Git("config", "--unset", "status.renames")
	if summary := must(s.Status())(t).Summary(); strings.Contains(summary, "stopped") {
		t.Errorf("the worker was stopped: %s", summary)
	}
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

func TestAFastForwardThatFailsHalfWayIsTakenBack(t *testing.T) {
	// The filter fails on the last file, and the hook once every file and the index are written.
	for name, breakGit := range map[string]func(s *shop){
		"writing a file": func(s *shop) {
			s.Write(".git/info/attributes", "z.txt filter=full\n")
			s.Git("config", "filter.full.required", "true")
			s.Git("config", "filter.full.clean", "cat")
			s.Git("config", "filter.full.smudge", "test -f .git -o -f ~/room && cat")
		},
		"moving the branch": func(s *shop) {
			s.hook("reference-transaction", "test -f ~/room || ! grep -q refs/heads/main")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, shopPlan)
			s.Write("cart/folder/old.txt", "one\n")
			s.Write("cart/file", "one\n")
			s.Commit()
			cart := s.start("cart")
			cart.Git("rm", "-qr", "cart/folder", "cart/file")
			cart.finish("cart", "cart/api.txt", "cart/folder", "cart/file/new.txt", "cart/z.txt")
			s.Write("pay/api.txt", "the person's edit\n")
			breakGit(s)
			main := s.untouched()
			refused(s.merge("cart"))(t, "every file is as it was")
			main()
			s.wantStatus("cart", Passed)

			testkit.Write(t, filepath.Join(os.Getenv("HOME"), "room"), "")
			must(s.merge("cart"))(t)
			s.wantFile("cart/z.txt", "cart\n")
		})
	}
}
