package ownership

import (
	"os"
	"slices"
	"testing"

	"pawl/internal/testkit"
)

func audit(t *testing.T, b *Boundary) *Audit {
	t.Helper()
	a, err := b.Audit(t.Context(), "main", func(path string) bool { return path == "coverage.xml" })
	testkit.Must(t, err)
	return a
}

func TestRevertUndoesEveryKindOfStrayAndSavesIt(t *testing.T) {
	work, main, b := billing(t)
	work.Write("billing/a.go", "mine\n")
	work.Write("search/a.go", "committed\n")
	work.Write("search/gone.go", "committed, then deleted\n")
	work.Git("mv", "core/log.go", "billing/log.go")
	work.Commit()
	testkit.Must(t, os.Remove(work.Path("search/gone.go")))
	work.Write("README.md", "staged\n")
	work.Write("billing/staged.go", "mine\n")
	work.Git("add", "README.md", "billing")
	work.Write("-odd *\nname", "\x00binary")
	work.Write("coverage.xml", "")
	main.Write("search/later.go", "someone else's\n")
	main.Commit()

	a := audit(t, b)
	if want := []string{"-odd *\nname", "README.md", "core/log.go", "search/a.go",
		"search/gone.go"}; !slices.Equal(a.StrayPaths(), want) {
		t.Fatalf("strays: %q", a.StrayPaths())
	}
	patch, err := b.Revert(t.Context(), a)
	testkit.Must(t, err)
	a = audit(t, b)
	if !slices.Equal(a.Changed, []string{"billing/a.go", "billing/log.go", "billing/staged.go"}) ||
		len(a.Uncommitted) != 1 {
		t.Fatalf("after the revert: %+v", a)
	}
	work.Git("apply", patch)
	if got, _ := os.ReadFile(work.Path("-odd *\nname")); string(got) != "\x00binary" ||
		len(audit(t, b).Strays) != 4 {
		t.Errorf("the patch does not bring the strays back: %q", audit(t, b).StrayPaths())
	}
}

func TestWhatAMergeBringsInIsNoStray(t *testing.T) {
	work, main, b := billing(t)
	work.Write("billing/a.go", "mine\n")
	work.Commit()
	main.Write("search/a.go", "theirs\n")
	main.Commit()
	work.Git("merge", "--no-commit", "main")
	if a := audit(t, b); !slices.Equal(a.Changed, []string{"billing/a.go"}) {
		t.Errorf("during the merge: %q", a.Changed)
	}
	work.Commit()
	if a := audit(t, b); !slices.Equal(a.Changed, []string{"billing/a.go"}) {
		t.Errorf("after the merge: %q", a.Changed)
	}
}

func TestRevertWhenFilesAndFoldersTradePlaces(t *testing.T) {
	for _, commit := range []bool{false, true} {
		work, _, b := billing(t)
		for _, path := range []string{"README.md", "search", "dist"} {
			testkit.Must(t, os.RemoveAll(work.Path(path)))
		}
		work.Write("README.md/inner.txt", "a folder now\n")
		work.Write("search", "a file now\n")
		testkit.Must(t, os.Symlink("web", work.Path("dist")))
		if commit {
			work.Commit()
		}
		_, err := b.Revert(t.Context(), audit(t, b))
		testkit.Must(t, err)
		if left := audit(t, b).Changed; len(left) > 0 {
			t.Errorf("committed %v: %q are left", commit, left)
		}
	}
}

func TestASubmoduleBelongsToTheOwnerOfItsFiles(t *testing.T) {
	work, _, b := billing(t)
	b.Write = append(b.Write, "mine/**")
	for _, name := range []string{"mine", "theirs"} {
		work.Git("init", "-q", name)
		work.Git("-C", name, "commit", "-q", "--allow-empty", "-m", "first")
	}
	work.Commit()
	if strays := audit(t, b).StrayPaths(); !slices.Equal(strays, []string{"theirs"}) {
		t.Errorf("strays: %q", strays)
	}
}

func TestWithoutAPlanARemotesCommitsAreNoStrays(t *testing.T) {
	work, _, b := billing(t)
	work.Write("search/a.go", "pushed by a colleague\n")
	work.Commit()
	work.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	work.Write("core/log.go", "the worker's\n")
	work.Commit()
	work.Git("update-ref", "refs/remotes/origin/work", "HEAD")
	a, err := b.Audit(t.Context(), "", func(string) bool { return false })
	testkit.Must(t, err)
	if !slices.Equal(a.Changed, []string{"core/log.go"}) {
		t.Errorf("changed: %q", a.Changed)
	}
}
