package project

import (
	"os"
	"slices"
	"testing"

	"pawl/internal/snapshot"
	"pawl/internal/testkit"
)

func take(t *testing.T, p *Project) *snapshot.Snapshot {
	t.Helper()
	snap, err := p.AnySnapshot(t.Context())
	testkit.Must(t, err)
	return snap
}

func TestWhichChangesCount(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write(".gitignore", ".env\n")
	repo.Write(".claude/pawl.json", `{"stopGate": {"ignore": ["docs/**"]}}`)
	p := Find(repo.Root, "")
	before := take(t, p)
	for _, path := range []string{".env", "docs/a.md", StateFolder + "/state.json"} {
		repo.Write(path, "x")
	}
	if now := take(t, p); now.ID == before.ID || !p.Unchanged(t.Context(), before.ID, now) {
		t.Error("these should change the id, and not count")
	}
	repo.Write("src/a.go", "x")
	now := take(t, p)
	changes, err := p.Changes(t.Context(), before, now)
	if err != nil || !slices.Equal(changes.Paths(), []string{"src/a.go"}) {
		t.Errorf("got %q, %v", changes.Paths(), err)
	}
	for pattern, unchanged := range map[string]bool{"src/**": false, "web/**": true} {
		if p.Unchanged(t.Context(), before.ID, now, pattern) != unchanged {
			t.Errorf("%s: unchanged is not %v", pattern, unchanged)
		}
	}
	if p.Unchanged(t.Context(), "never stored", now) {
		t.Error("an unknown snapshot counts as unchanged")
	}
}

func TestARunsArtefactsAreNoChanges(t *testing.T) {
	for _, withGit := range []bool{true, false} {
		repo := testkit.NewRepo(t)
		if !withGit {
			testkit.Must(t, os.RemoveAll(repo.Path(".git")))
		}
		p := Find(repo.Root, "")
		first := take(t, p)
		run := func(path, content string) bool {
			before := take(t, p)
			repo.Write(path, content)
			after, err := p.AfterRun(t.Context(), before)
			testkit.Must(t, err)
			return p.Unchanged(t.Context(), first.ID, after) && p.Artefacts(after)(path)
		}
		if !run("report.xml", "one") || !run("report.xml", "the second") {
			t.Errorf("with git = %v, a report counts as a change", withGit)
		}
		if run("saved_meanwhile.go", "x") {
			t.Errorf("with git = %v, a source file counts as an artefact", withGit)
		}
	}
}
