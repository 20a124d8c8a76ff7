package git

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/testkit"
)

func asItIs(_, id string) string { return id }

// reading is a snapshot that has been through storage, with its fingerprint.
type reading struct {
	Snapshot
	fingerprint string
}

func read(t *testing.T, root string, earlier reading) reading {
	t.Helper()
	tree := Find(root)
	taken, err := tree.Snapshot(t.Context(), earlier.Snapshot, tree.Hidden(t.Context(), Hidden{}), func(string) bool { return false })
	testkit.Must(t, err)
	stored, err := taken.MarshalText()
	testkit.Must(t, err)
	var r reading
	testkit.Must(t, r.UnmarshalText(stored))
	head, err := tree.CommitSum(t.Context(), r.Head, asItIs)
	testkit.Must(t, err)
	r.fingerprint = r.Fingerprint(head, asItIs)
	return r
}

// Whatever is staged or committed on the way, a snapshot tells what the files hold and nothing else.
func TestSnapshotsDependOnContentAlone(t *testing.T) {
	testkit.Home(t)
	names := []string{"a", "dir/b c", "-é \"x\"\n\\\xff", "crlf.txt"}
	testkit.Property(t, 12, func(rt *rapid.T) {
		root := testkit.TempDir(t)
		repo := testkit.RepoAt(t, root)
		repo.Git("init", "-q")
		repo.Write(".gitattributes", "*.txt text\n")
		files := map[string]string{}
		models, readings := []map[string]string{{}}, []reading{read(t, root, reading{})}
		for range 10 {
			name := rapid.SampledFrom(names).Draw(rt, "name")
			switch step := rapid.SampledFrom([]string{"one\r\n", "two\r\n", "link", "remove", "stage", "unstage", "commit"}).Draw(rt, "step"); step {
			case "stage":
				repo.Git("add", "-A")
			case "unstage":
				repo.Git("--literal-pathspecs", "rm", "-qf", "--cached", "--ignore-unmatch", "--", name)
			case "commit":
				repo.Commit()
			default:
				_ = os.Remove(repo.Path(name))
				repo.Write(name, step)
				files[name] = step
				if !strings.HasSuffix(step, "\n") {
					testkit.Must(t, os.Remove(repo.Path(name)))
					delete(files, name)
				}
				if step == "link" {
					testkit.Must(t, os.Symlink("nowhere", repo.Path(name)))
					files[name] = step
				}
			}
			now := read(t, root, readings[len(readings)-1])
			i := rapid.IntRange(0, len(readings)-1).Draw(rt, "earlier")
			want := slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool { return files[name] == models[i][name] })
			changes, err := Find(root).Diff(t.Context(), readings[i].Snapshot, now.Snapshot, asItIs)
			testkit.Must(t, err)
			if !slices.EqualFunc(changes, want, func(c Change, name string) bool { return c.Path == name }) {
				rt.Fatalf("changes %q, want %q", changes, want)
			}
			if same := now.fingerprint == readings[i].fingerprint; same != (len(want) == 0) {
				rt.Fatalf("same fingerprint = %v, with %q changed", same, want)
			}
			models, readings = append(models, maps.Clone(files)), append(readings, now)
		}
	})
}

func TestEditsAreSeenInRepositoriesAsPeopleHaveThem(t *testing.T) {
	for name, prepare := range map[string]func(*testkit.Repo) (root, file string){
		"detached": func(r *testkit.Repo) (string, string) {
			r.Git("checkout", "-q", "--detach")
			return r.Root, "README.md"
		},
		"mid-rebase": func(r *testkit.Repo) (string, string) {
			topic := r.Worktree("topic")
			for _, side := range []*testkit.Repo{r, topic} {
				side.Write("README.md", side.Root)
				side.Commit()
			}
			if _, err := Find(topic.Root).Run(t.Context(), "rebase", "main"); err == nil {
				t.Error("the rebase should have stopped at a conflict")
			}
			return topic.Root, "README.md"
		},
		"submodule": func(r *testkit.Repo) (string, string) {
			r.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", r.Root, "sub")
			r.Git("config", "submodule.sub.ignore", "all")
			r.Commit()
			return r.Root, "sub/README.md"
		},
		"nested repository": func(r *testkit.Repo) (string, string) {
			r.Git("init", "-q", "nested")
			return r.Root, "nested/new"
		},
		"sparse": func(r *testkit.Repo) (string, string) {
			r.Write("in/a", "")
			r.Write("out/b", "")
			r.Commit()
			r.Git("sparse-checkout", "set", "--sparse-index", "in")
			return r.Root, "in/a"
		},
		"worktree of a bare repository": func(r *testkit.Repo) (string, string) {
			r.Git("clone", "-q", "--bare", ".", "../bare.git")
			r.Git("-C", "../bare.git", "worktree", "add", "-q", "../tree")
			return r.Path("../tree"), "README.md"
		},
		"sha256": func(r *testkit.Repo) (string, string) {
			r.Git("init", "-q", "--object-format=sha256", "../other")
			return r.Path("../other"), "new"
		},
	} {
		t.Run(name, func(t *testing.T) {
			root, file := prepare(testkit.NewRepo(t))
			last := read(t, root, reading{})
			for _, content := range []string{"one", "two"} {
				testkit.Write(t, filepath.Join(root, file), content)
				now := read(t, root, last)
				if again := read(t, root, now); now.fingerprint == last.fingerprint || again.fingerprint != now.fingerprint {
					t.Fatalf("fingerprints went %s, %s, %s", last.fingerprint, now.fingerprint, again.fingerprint)
				}
				last = now
			}
		})
	}
}

func TestALargeFileIsKnownByItsStamp(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("big", "")
	testkit.Must(t, os.Truncate(repo.Path("big"), 1<<40)) // sparse: reading it would take hours
	before := read(t, repo.Root, reading{})
	testkit.Must(t, os.Truncate(repo.Path("big"), 1<<40+1))
	if after := read(t, repo.Root, before); after.fingerprint == before.fingerprint {
		t.Error("the change was missed")
	}
}

func TestUnignoredDependenciesKeepASnapshotSmall(t *testing.T) {
	repo := testkit.NewRepo(t)
	for i := range maxListed + 50 {
		repo.Write(fmt.Sprintf("web/node_modules/a/%04d.js", i), "")
	}
	before := read(t, repo.Root, reading{})
	if again := read(t, repo.Root, before); len(before.Files) != maxListed+1 || again.fingerprint != before.fingerprint {
		t.Fatalf("listed %d files, and went from %s to %s untouched", len(before.Files), before.fingerprint, again.fingerprint)
	}
	repo.Write(fmt.Sprintf("web/node_modules/a/%04d.js", maxListed+20), "edited")
	changes, err := Find(repo.Root).Diff(t.Context(), before.Snapshot, read(t, repo.Root, before).Snapshot, asItIs)
	if err != nil || len(changes) != 1 || changes[0].Path != "web/node_modules/…" {
		t.Errorf("got %q, %v", changes, err)
	}
}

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

func TestEditsThatStatusIsToldToOverlook(t *testing.T) {
	for _, mark := range []string{"--assume-unchanged", "--skip-worktree"} {
		repo := testkit.NewRepo(t)
		clean := read(t, repo.Root, reading{})
		repo.Git("update-index", mark, "README.md")
		if marked := read(t, repo.Root, clean); len(marked.Files) > 0 {
			t.Errorf("%s alone lists %v", mark, marked.Files)
		}
		repo.Write("README.md", "edited\n")
		hidden := read(t, repo.Root, clean)
		repo.Git("update-index", "--no-"+mark[2:], "README.md")
		if shown := read(t, repo.Root, clean); hidden.fingerprint != shown.fingerprint || hidden.fingerprint == clean.fingerprint {
			t.Errorf("%s: got %v, want %v", mark, hidden.Files, shown.Files)
		}
	}
}
