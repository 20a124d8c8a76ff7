package parallel

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/git"
	"pawl/internal/ownership"
	"pawl/internal/project"
	"pawl/internal/testkit"
)

const shopPlan = `{"goal": "Shop", "shared": ["core/**"], "workstreams": [
	{"id": "cart", "write": ["cart/**"]},
	{"id": "pay", "write": ["pay/**"]},
	{"id": "checkout", "write": ["checkout/**", "cart/api.txt"], "dependsOn": ["cart", "pay"]}]}`

// shop is a repository with an approved plan. Its check runs ~/check, which passes until a
// test replaces it.
type shop struct {
	*testkit.Repo
	*Run
	t testing.TB
}

func newShop(t testing.TB, plan string) *shop {
	t.Helper()
	repo := testkit.NewRepo(t)
	for _, name := range []string{"cart/api.txt", "pay/api.txt", "core/money.txt"} {
		repo.Write(name, "one\n")
	}
	repo.Write(".claude/pawl.json", `{"stopGate": {"command": "sh ~/check"}}`)
	repo.Commit()
	s := &shop{Repo: repo, Run: runIn(t, repo.Root), t: t}
	s.checkWith("true")
	s.replan(plan)
	return s
}

func runIn(t testing.TB, dir string) *Run {
	t.Helper()
	return must(Open(project.Find(dir, "")))(t)
}

// must is for calls that a test needs to succeed: must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		testkit.Must(t, err)
		return value
	}
}

// refused is for calls that must fail, saying all the words: refused(f())(t, words...).
func refused[T any](_ T, err error) func(testing.TB, ...string) {
	return func(t testing.TB, words ...string) {
		t.Helper()
		if err == nil {
			t.Fatalf("not refused; wanted %q", words)
		}
		for _, word := range words {
			if !strings.Contains(strings.Join(strings.Fields(err.Error()), " "), word) {
				t.Fatalf("the refusal lacks %q:\n%v", word, err)
			}
		}
	}
}

func (s *shop) checkWith(script string) {
	testkit.Write(s.t, filepath.Join(os.Getenv("HOME"), "check"), script)
}

func (s *shop) propose(plan string) (*Board, error) {
	p, err := ReadPlan(strings.NewReader(plan))
	if err != nil {
		return nil, err
	}
	return s.Set(s.t.Context(), p)
}

func (s *shop) replan(plan string) {
	s.t.Helper()
	must(s.propose(plan))(s.t)
	must(s.Approve("tester"))(s.t)
}

// at returns one of the repository's other work trees.
func (s *shop) at(root string) *shop {
	repo := *s.Repo
	repo.Root = root
	return &shop{Repo: &repo, Run: runIn(s.t, root), t: s.t}
}

func (s *shop) start(id string) *shop {
	s.t.Helper()
	return s.at(must(s.Start(s.t.Context(), id))(s.t).Worktree)
}

// finish commits a change to each file, and passes.
func (s *shop) finish(id string, files ...string) {
	s.t.Helper()
	for _, file := range files {
		s.Write(file, id+"\n")
	}
	s.Commit()
	must(s.Complete(s.t.Context(), id, Pass, ""))(s.t)
}

func (s *shop) merge(id string) (*Report, error) { return s.Merge(s.t.Context(), id, false) }

func (s *shop) wantStatus(id string, want Status) {
	s.t.Helper()
	if got := must(s.load())(s.t).row(id).Status; got != want {
		s.t.Fatalf("%s is %s, want %s", id, got, want)
	}
}

// wantRuling asks the guard as a tool call would.
func (s *shop) wantRuling(path string, want ownership.Reason) {
	s.t.Helper()
	if got := must(PlannedBoundary(git.Find(s.Root)))(s.t).JudgeFile(s.Path(path)).Reason; got != want {
		s.t.Fatalf("%s: got %q, want %q", path, got, want)
	}
}

func (s *shop) wantFile(name, want string) {
	s.t.Helper()
	if got, _ := os.ReadFile(s.Path(name)); string(got) != want {
		s.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

// hook gives the repository one of git's hooks.
func (s *shop) hook(name, script string) {
	s.Write(".git/hooks/"+name, "#!/bin/sh\n"+script+"\n")
	testkit.Must(s.t, os.Chmod(s.Path(".git/hooks/"+name), 0o755))
}

// wantSaid checks that an answer has all the words, however it is wrapped.
func wantSaid(t testing.TB, answer interface{ Text() string }, words ...string) {
	t.Helper()
	refused(0, errors.New(answer.Text()))(t, words...)
}
