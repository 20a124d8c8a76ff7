package git

import (
	"errors"
	"os"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

func TestPathsAreLiteralButNotInTheRepositorysHooks(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("a.go", "one")
	repo.Write("*.go", "one")
	repo.Commit()
	repo.Write("a.go", "two")
	repo.Write("*.go", "two")
	repo.Write(".git/hooks/pre-commit", "#!/bin/sh\ngit ls-files 'a*' > .git/matched\n")
	testkit.Must(t, os.Chmod(repo.Path(".git/hooks/pre-commit"), 0o755))

	tree := Find(repo.Root)
	_, err := tree.Run(t.Context(), "commit", "-m", "one file", "--", "*.go")
	testkit.Must(t, err)
	if matched, _ := os.ReadFile(repo.Path(".git/matched")); string(matched) != "a.go\n" {
		t.Errorf("the hook's pattern matched %q", matched)
	}
	if left := repo.Git("status", "--porcelain"); left != "M a.go" {
		t.Errorf("the commit left %q", left)
	}
	if changes, err := tree.Changes(t.Context(), "*.go"); len(changes) > 0 || err != nil {
		t.Errorf("a path was read as a pattern: %+v, %v", changes, err)
	}
}

func TestWhenGitIsUnusable(t *testing.T) {
	for name, c := range map[string]struct {
		variable, value string
		unusable        bool
	}{
		"not installed":  {"PATH", "", true},
		"another user's": {"GIT_TEST_ASSUME_DIFFERENT_OWNER", "1", true},
		"bad settings":   {"GIT_CONFIG_COUNT", "many", false},
	} {
		t.Run(name, func(t *testing.T) {
			tree := Find(testkit.NewRepo(t).Root)
			t.Setenv(c.variable, c.value)
			if _, err := tree.Changes(t.Context()); err == nil || errors.Is(err, ErrUnusable) != c.unusable {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestHashingGoesOnAfterAFileThatCannotBeRead(t *testing.T) {
	repo := testkit.NewRepo(t)
	objects, err := Find(repo.Root).HashFiles(t.Context(), []string{"gone", "README.md"})
	if want := " " + HashText("hello\n", ""); err != nil || strings.Join(objects, " ") != want {
		t.Errorf("got %q, %v", objects, err)
	}
}
