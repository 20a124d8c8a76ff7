package ownership

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/shell"
	"pawl/internal/testkit"
)

// billing returns a worker's worktree and boundary, and the main checkout.
func billing(t *testing.T) (work, main *testkit.Repo, b *Boundary) {
	t.Helper()
	main = testkit.NewRepo(t)
	for _, name := range []string{"billing/a.go", "billing/vat/a.go", "search/a.go", "core/log.go",
		"core/id.go", "dist/kept.js", "web/a.css"} {
		main.Write(name, "one\n")
	}
	main.Commit()
	main.Write(".gitignore", "dist/\ncache/\n*.log\n")
	main.Commit()
	work = main.Worktree("work")
	return work, main, &Boundary{
		Worker: "billing", Root: work.Root, Tree: git.Find(work.Root),
		Write: glob.Set{"billing/**", "web/**/*.css"}, Deny: glob.Set{"search/**",
			"billing/vat/**"},
		Shared: glob.Set{"core/**"}, Granted: glob.Set{"core/id.go"},
	}
}

func TestFileWrites(t *testing.T) {
	work, main, b := billing(t)
	testkit.Must(t, os.Symlink("../search", work.Path("billing/door")))
	testkit.Must(t, os.Symlink("../core/new.go", work.Path("billing/dangling")))
	testkit.Must(t, os.Symlink(work.Root, filepath.Join(main.Root, "../alias")))
	for path, want := range map[string]Reason{
		"billing/new/b.go": Allowed, "core/id.go": Allowed, "../alias/billing/b.go": Allowed,
		"search/a.go": Foreign, "billing/vat/a.go": Foreign, "billing/door/x/y.go": Foreign,
		"core/log.go": SharedCode, "billing/dangling": SharedCode,
		"billings/a.go": Unowned, "dist/new.js": Unowned,
		ManifestPath: Protected, "billing/" +
			ManifestPath: Protected, "billing/.git/config": Protected, ".git": Protected,
		"../work-2/billing/a.go": OutsideTree, "../my project/billing/a.go": OtherWorktree,
	} {
		if got := b.JudgeFile(work.Path(path)); got.Reason != want {
			t.Errorf("%s: got %q, want %q", path, got.Reason, want)
		}
	}
}

func TestAWorktreeInsideTheBoundaryIsNotPartOfIt(t *testing.T) {
	main := testkit.NewRepo(t)
	main.Git("worktree", "add", "-q", "trees/other")
	b := &Boundary{Root: main.Root, Tree: git.Find(main.Root), Write: glob.Set{"**"}}
	if got := b.JudgeFile(main.Path("trees/other/README.md")); got.Reason != OtherWorktree {
		t.Errorf("got %q", got.Reason)
	}
}

func TestCaseFollowsTheFileSystem(t *testing.T) {
	for ignoresCase, want := range map[bool]Reason{true: Foreign, false: Allowed} {
		b := &Boundary{Write: glob.Set{"**"}, Deny: glob.Set{"Search/**"}, probed: true,
			ignoresCase: ignoresCase}
		if got := b.Decide("SEARCH/a.go").Reason; got != want {
			t.Errorf("ignoring case %v: got %q", ignoresCase, got)
		}
	}
}

func TestShellWrites(t *testing.T) {
	work, _, b := billing(t)
	work.Write("dist/out.js", "")
	work.Write("cache/a/b", "")
	work.Write(ManifestPath, "{}")
	testkit.Must(t, os.Symlink("../search", work.Path("billing/door")))
	for line, want := range map[string]Reason{
		"date > billing/now; touch core/id.go":        Allowed,
		"make 2>/dev/null >/tmp/make.txt":             Allowed,
		"touch dist/out.js search/run.log":            Allowed,
		"rm -f *.orig":                                Allowed,
		"rm -r cache billing/door":                    Allowed,
		"mkdir -p billing web/themes core cache/x":    Allowed,
		"cp -r /tmp/themes/. web":                     Allowed,
		`touch "$SOMEWHERE"`:                          Allowed,
		"touch billing/door/a.go":                     Foreign,
		"sed -i s/a/b/ */a.go":                        Foreign,
		"rm -r billing":                               Foreign,
		"mkdir search/new":                            Foreign,
		"git mv search billing/search":                Foreign,
		"rm -r core":                                  SharedCode,
		"touch dist/out.js dist/kept.js":              Unowned,
		"rm -r dist":                                  Unowned,
		"rm -r .claude":                               Protected,
		"rm -r ..":                                    Protected,
		"echo '{}' > " + ManifestPath:                 Protected,
		"touch '../my project/dist/out.js'":           OtherWorktree,
		"touch '../my project/.git/hooks/pre-commit'": OtherWorktree,
		"touch /etc/motd":                             OutsideTree,
	} {
		script, err := shell.Parse(line, shell.NewEnv(work.Root, work.Root, false))
		testkit.Must(t, err)
		got := Allowed
		for _, write := range script.Writes() {
			if got == Allowed {
				got = b.JudgeShell(t.Context(), write).Reason
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestEveryKindOfIgnoreListCounts(t *testing.T) {
	work, main, b := billing(t)
	work.Write("search/.gitignore", "\ufeff[Oo]bj/\r\n")
	main.Write(".git/info/exclude", "*.bak\n")
	for path, want := range map[string]bool{"search/obj/a": true, "core/a.bak": true,
		"core/obj/a": false, "core/a.swp": false} {
		if got := b.ignored(t.Context(), work.Path(path), false); got != want {
			t.Errorf("%s: ignored is %v", path, got)
		}
	}
	main.Write("../swap-files", "*.swp\n")
	main.Git("config", "--global", "core.excludesFile", "~/swap-files")
	if got := b.ignored(t.Context(), work.Path("core/a.swp"), false); !got {
		t.Error("core.excludesFile was not honoured")
	}
}

func TestGitStaysInItsOwnWorktree(t *testing.T) {
	work, _, b := billing(t)
	for line, want := range map[string]Reason{
		"git stash": Stash, "git -C billing stash pop": Stash, "git stash -m list": Stash, "git " +
			"stash -- list": Stash,
		`cd "$DIR" && git stash drop`: Stash, "git -C '../my project' merge work": OtherWorktree,
		"git stash list": Allowed, "git stash show -p": Allowed, "git stash " +
			"--help": Allowed, "git merge main": Allowed,
		"git -C '../my project' log stash": Allowed, "cd ../scratch && git stash": Allowed,
	} {
		script, err := shell.Parse(line, shell.Env{Dir: work.Root})
		testkit.Must(t, err)
		got := Allowed
		for _, sub := range GitChanges(script) {
			got = b.JudgeGit(sub).Reason
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestADenialStaysText(t *testing.T) {
	b := &Boundary{Worker: "a", Plan: &Assignment{}}
	denial := b.Denial(Ruling{Path: "core/$(x) \x1b[2J.go", Reason: SharedCode})
	if strings.Contains(denial, "\x1b") || !strings.Contains(denial, "--path 'core/$(x) ") {
		t.Errorf("got %q", denial)
	}
}
