package project

import (
	"os"
	"path/filepath"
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

func TestAnAgentsShellKnowsTheFolderAboveThatItsSessionStartedIn(t *testing.T) {
	repo := testkit.NewRepo(t)
	above := filepath.Dir(repo.Root)
	Find(repo.Root, above).BeginSession("s1", false)
	t.Setenv("CLAUDE_CODE_SESSION_ID", "s1")
	t.Chdir(repo.Root)
	p, err := Here()
	testkit.Must(t, err)
	if p.Dir != repo.Root || p.Origin().Dir != above {
		t.Errorf("the project is %s, and its origin %s", p.Dir, p.Origin().Dir)
	}
}
