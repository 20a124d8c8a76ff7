package parallel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/fspath"
)

const lockfilePlan = `{"goal": "g", "setup": "cp go.sum installed", "shared": ["go.sum"],
	"workstreams": [{"id": "cart", "write": ["cart"]}, {"id": "pay", "write": ["pay"]}]}`

func TestAnIgnoredFileCannotCarryAMerge(t *testing.T) {
	s := newShop(t, shopPlan)
	s.Write(".git/info/exclude", "*.csv\n")
	s.checkWith("test -e cart/rates.csv")
	cart := s.start("cart")
	cart.Write("cart/rates.csv", "the only copy\n")
	cart.Write("named.csv", "the only copy\n")
	cart.Write("cart/api.txt", "reads named.csv\n")
	cart.Commit()
	wantSaid(t, must(cart.Complete(t.Context(), "cart", Pass, ""))(t),
		"without cart/rates.csv and named.csv")
	refused(s.merge("cart"))(t, "lacks cart/rates.csv")
	wantSaid(t, must(s.Start(t.Context(), "cart"))(t), "lacks cart/rates.csv")

	cart.Git("add", "--force", "cart/rates.csv")
	cart.finish("cart")
	must(s.merge("cart"))(t)
	s.wantFile("cart/rates.csv", "the only copy\n")
}

func TestAMergeMeetsTheCheckoutsLocalFiles(t *testing.T) {
	s := newShop(t, shopPlan)
	s.Write(".git/info/exclude", ".env\n")
	s.checkWith("grep -q KEY .env")
	cart := s.start("cart")
	cart.Write(".env", "KEY=1\n")
	cart.finish("cart", "cart/api.txt")
	s.Write(".env", "OTHER=1\n")
	refused(s.merge("cart"))(t, "checks do not pass")
	s.Write(".env", "KEY=1\n")
	must(s.merge("cart"))(t)
	if fspath.Exists(cart.Root) {
		t.Fatal("the worktree was kept for a file that the checkout has too")
	}
}

func TestWithoutSetupAMergeUsesTheWorkersPackages(t *testing.T) {
	s := newShop(t, shopPlan)
	s.Write(".git/info/exclude", "node_modules\n")
	s.checkWith("test -e node_modules/money/index.js")
	cart := s.start("cart")
	cart.Write("node_modules/money/index.js", "exports.round = Math.round\n")
	cart.finish("cart", "cart/api.txt")
	must(s.merge("cart"))(t)
}

func TestAMergeHasTheWorkersSubmodules(t *testing.T) {
	s := newShop(t, shopPlan)
	s.Git("config", "--global", "protocol.file.allow", "always")
	s.Git("clone", "-q", ".", "../library")
	s.Git("submodule", "add", "-q", s.Path("../library"), "library")
	s.Commit()
	s.checkWith("test -e library/core/money.txt")
	cart := s.start("cart")
	cart.Git("submodule", "update", "-q", "--init")
	cart.finish("cart", "cart/api.txt")
	must(s.merge("cart"))(t)
}

func TestSetupFollowsAMergedLockfile(t *testing.T) {
	s := newShop(t, lockfilePlan)
	s.Write(".git/info/exclude", "installed\n")
	s.Write("go.sum", "one\n")
	s.Commit()
	s.checkWith("cmp go.sum installed")
	cart, pay := s.start("cart"), s.start("pay")
	must(s.grant(cart.request("go.sum")))(t)
	cart.Write("installed", "cart\n")
	cart.finish("cart", "go.sum")
	pay.finish("pay", "pay/api.txt")
	wantSaid(t, must(s.merge("cart"))(t), "your own checkout needs setup again: cp go.sum")

	pay.Git("merge", "-q", "main")
	pay.finish("pay")
	pay.wantFile("installed", "cart\n")
	if notes := must(s.merge("pay"))(t).Notes; len(notes) > 0 {
		t.Fatalf("after a merge that changed no lockfile: %q", notes)
	}
}

func TestWhichFilesKeepAMergedWorktree(t *testing.T) {
	const plan = `{"goal": "g", "setup": "echo made > made.log",
		"workstreams": [{"id": "cart", "write": ["cart"]}]}`
	for name, c := range map[string]struct {
		before, after, check string
		kept                 bool
	}{
		"nothing but what setup made":   {},
		"packages":                      {after: "node_modules/a/index.js"},
		"a cache":                       {after: "cart/__pycache__/api.pyc"},
		"build output":                  {after: "dist/app.js"},
		"an ignored file":               {after: "cart/notes.log", kept: true},
		"one in a tracked bin":          {after: "cart/bin/notes.log", kept: true},
		"setup's file, edited":          {after: "made.log", kept: true},
		"a file from before the claim":  {before: "mine.log", kept: true},
		"output from before the claim":  {before: "dist/app.js", kept: true},
		"a file that the test run made": {check: "echo golden > cart/golden.txt", kept: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, plan)
			s.Write(".git/info/exclude", "*.log\ndist\nnode_modules\n__pycache__\n")
			s.checkWith(c.check)
			cart := s.at(s.Worktree("host").Root)
			if c.before != "" {
				cart.Write(c.before, "the only copy\n")
			}
			must(cart.Claim(t.Context(), "cart"))(t)
			if c.after != "" {
				cart.Write(c.after, "the only copy\n")
			}
			cart.finish("cart", "cart/bin/run.sh")
			notes := must(s.merge("cart"))(t).Notes
			if fspath.Exists(cart.Root) != c.kept || (len(notes) > 0) != c.kept {
				t.Fatalf("kept should be %v; the notes: %q", c.kept, notes)
			}
		})
	}
}

func TestAnUnlistedScratchWorktreeWorksLikeAnyOther(t *testing.T) {
	s := newShop(t, shopPlan)
	s.hook("pre-commit", "touch ~/hooked")
	main := s.untouched()
	dir := must(freeFolder(s.Root, scratchName))(t)
	scratch := s.at(must(s.addUnlisted(t.Context(), dir, s.Git("rev-parse", "HEAD")))(t).Root)
	scratch.wantFile("cart/api.txt", "one\n")
	scratch.Write("cart/api.txt", "two\n")
	scratch.Commit()
	commit := scratch.Git("rev-parse", "HEAD")
	s.removeScratch(t.Context(), dir)

	main()
	hooked := fspath.Exists(filepath.Join(os.Getenv("HOME"), "hooked"))
	if !hooked || fspath.Exists(dir) || s.Git("show", commit+":cart/api.txt") != "two" {
		t.Fatalf("the hook ran: %v; the folder is left: %v", hooked, fspath.Exists(dir))
	}
}

func TestAStrayThatWasTakenBackStaysOutOfTheHistory(t *testing.T) {
	s := newShop(t, shopPlan)
	cart, pay := s.start("cart"), s.start("pay")
	cart.Write(".env.local", "a made-up secret\n")
	cart.Commit()
	pay.finish("pay", "pay/one.txt")
	pay.finish("pay", "pay/two.txt")
	paysOwn := strings.TrimSpace(pay.Git("rev-parse", "HEAD"))
	must(s.merge("pay"))(t)
	cart.Git("merge", "-q", "--no-edit", "main")
	cart.Git("rm", "-q", ".env.local")
	cart.finish("cart", "cart/api.txt")

	wantSaid(t, must(s.merge("cart"))(t), "keep .env.local out")
	s.wantFile("cart/api.txt", "cart\n")
	if history := s.Git("log", "--all", "-p"); strings.Contains(history, "made-up") ||
		!strings.Contains(history, paysOwn) {
		t.Errorf("only the branch with a stray should be rewritten:\n%s", history)
	}
	patches := must(filepath.Glob(s.Path(".git/pawl/patches/*")))(t)
	if len(patches) != 1 || !strings.Contains(string(must(os.ReadFile(patches[0]))(t)), "made-up") {
		t.Errorf("the stray is not saved in %q", patches)
	}
}

func TestNoHookGetsLiteralPathspecs(t *testing.T) {
	s := newShop(t, shopPlan)
	for _, name := range []string{"post-index-change", "reference-transaction", "post-checkout"} {
		s.hook(name, `[ -z "$GIT_LITERAL_PATHSPECS" ] || touch ~/leaked`)
	}
	cart := s.start("cart")
	cart.Write("pay/*.txt", "a stray\n")
	must(cart.Audit(t.Context(), AuditRequest{Revert: true}))(t)
	cart.finish("cart", "cart/api.txt")
	must(s.merge("cart"))(t)
	if fspath.Exists(filepath.Join(os.Getenv("HOME"), "leaked")) {
		t.Error("a hook's patterns would match nothing")
	}
}
