package git

import (
	"testing"

	"pawl/internal/testkit"
)

func TestFindReadsWorktreesAsGitDoes(t *testing.T) {
	repo := testkit.NewRepo(t)
	linked := repo.Worktree("topic")
	tree := Find(linked.Path("no/such/folder"))
	want := Tree{linked.Root, linked.Git("rev-parse", "--absolute-git-dir"), repo.Path(".git")}
	if *tree != want || tree.Branch() != "topic" || tree.MainRoot() != repo.Root {
		t.Errorf("got %+v on %q, want %+v", tree, tree.Branch(), want)
	}
	if all := tree.Worktrees(); len(all) != 2 || *all[0] != *Find(repo.Root) || *all[1] != want {
		t.Errorf("got worktrees %+v", all)
	}
}
