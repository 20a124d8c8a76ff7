package project

import (
	"os"
	"testing"

	"pawl/internal/fspath"
	"pawl/internal/testkit"
)

func TestTheStateFolderIsNotMadeThroughALink(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("src/a.go", "")
	repo.Write(".claude/pawl.json", "")
	testkit.Must(t, os.Symlink("../src", repo.Path(StateFolder)))
	if err := Find(repo.Root, "").MakeStateDir(); err == nil || fspath.Exists(repo.Path("src/.gitignore")) {
		t.Errorf("got error %v, and want one with src left alone", err)
	}
}
