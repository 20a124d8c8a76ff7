package snapshot

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/git"
	"pawl/internal/testkit"
)

func storeAt(root string) *Store {
	tree := git.Find(root)
	return &Store{Root: root, Tree: tree, Dir: filepath.Join(tree.CommonDir, "pawl"), Kept: DefaultKept()}
}

// take returns a snapshot that has been through storage.
func take(t *testing.T, root string) *Snapshot {
	t.Helper()
	taken, err := storeAt(root).Take(t.Context())
	testkit.Must(t, err)
	opened, err := storeAt(root).Open(taken.ID)
	testkit.Must(t, err)
	return opened
}

func diff(t *testing.T, from, to *Snapshot) (changes []Change) {
	t.Helper()
	testkit.Must(t, to.Diff(t.Context(), from, func(c Change) bool {
		changes = append(changes, c)
		return true
	}))
	return changes
}

func paths(changes []Change) (list []string) {
	for _, c := range changes {
		list = append(list, c.Path)
	}
	return list
}

func wantContent(t *testing.T, s *Snapshot, path, want string) {
	t.Helper()
	if got, err := s.ReadFile(t.Context(), path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func layOut(t *testing.T, s *Snapshot) map[string]string {
	t.Helper()
	dir := testkit.TempDir(t)
	testkit.Must(t, s.LayOut(t.Context(), dir))
	return testkit.Files(t, dir)
}

// Whatever is staged or committed on the way, a snapshot tells what the files held and nothing else.
func TestSnapshotsDependOnContentAlone(t *testing.T) {
	testkit.Home(t)
	names := []string{"a", "dir/b c", "dir.txt", "-é \"x\"\t\n\\\xff", ".env"}
	steps := []string{"one\r\n", "two\r\n", "link", "remove", "stage", "unstage", "commit"}
	testkit.Property(t, 10, func(rt *rapid.T) {
		repo := testkit.RepoAt(t, testkit.TempDir(t))
		repo.Git("init", "-q")
		repo.Write(".gitattributes", "*.txt text eol=crlf\n")
		repo.Write(".gitignore", ".env\n")
		models, snapshots := []map[string]string{testkit.Files(t, repo.Root)}, []*Snapshot{take(t, repo.Root)}
		for range 10 {
			name := rapid.SampledFrom(names).Draw(rt, "name")
			switch step := rapid.SampledFrom(steps).Draw(rt, "step"); step {
			case "stage":
				repo.Git("add", "-A")
			case "unstage":
				repo.Git("--literal-pathspecs", "rm", "-qf", "--cached", "--ignore-unmatch", "--", name)
			case "commit":
				repo.Commit()
			case "remove":
				_ = os.Remove(repo.Path(name))
			case "link":
				repo.Write(name+".tmp", "")
				testkit.Must(t, os.Remove(repo.Path(name+".tmp")))
				_ = os.Remove(repo.Path(name))
				testkit.Must(t, os.Symlink("nowhere", repo.Path(name)))
			default:
				_ = os.Remove(repo.Path(name))
				repo.Write(name, step)
			}
			files, now := testkit.Files(t, repo.Root), take(t, repo.Root)
			i := rapid.IntRange(0, len(snapshots)-1).Draw(rt, "earlier")
			want := slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool {
				return files[name] == models[i][name]
			})
			if got := paths(diff(t, snapshots[i], now)); !slices.Equal(got, want) {
				rt.Fatalf("changes %q, want %q", got, want)
			}
			if same := now.ID == snapshots[i].ID; same != (len(want) == 0) {
				rt.Fatalf("same id = %v, with %q changed", same, want)
			}
			if got := layOut(t, snapshots[i]); !maps.Equal(got, models[i]) {
				rt.Fatalf("laid out %q, want %q", got, models[i])
			}
			models, snapshots = append(models, files), append(snapshots, now)
		}
	})
}

func addSubmodule(r *testkit.Repo) {
	r.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", r.Root, "sub")
	r.Git("config", "submodule.sub.ignore", "all")
	r.Commit()
}

func TestEditsAreSeenAndKeptInRepositoriesAsPeopleHaveThem(t *testing.T) {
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
			if _, err := git.Find(topic.Root).Run(t.Context(), "rebase", "main"); err == nil {
				t.Error("the rebase should have stopped at a conflict")
			}
			return topic.Root, "README.md"
		},
		"submodule": func(r *testkit.Repo) (string, string) {
			addSubmodule(r)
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
		"assume-unchanged": func(r *testkit.Repo) (string, string) {
			r.Git("update-index", "--assume-unchanged", "README.md")
			return r.Root, "README.md"
		},
		"skip-worktree": func(r *testkit.Repo) (string, string) {
			r.Git("update-index", "--skip-worktree", "README.md")
			return r.Root, "README.md"
		},
	} {
		t.Run(name, func(t *testing.T) {
			root, file := prepare(testkit.NewRepo(t))
			first, files := take(t, root), testkit.Files(t, root)
			testkit.Write(t, filepath.Join(root, file), "one")
			one := take(t, root)
			testkit.Write(t, filepath.Join(root, file), "two")
			two := take(t, root)
			for _, pair := range [][2]*Snapshot{{first, one}, {one, two}} {
				if got := paths(diff(t, pair[0], pair[1])); !slices.Equal(got, []string{file}) {
					t.Errorf("changes %q, want %q", got, file)
				}
			}
			if again := take(t, root); again.ID != two.ID || !again.Dirty() {
				t.Errorf("untouched, %s became %s; dirty = %v", two.ID, again.ID, again.Dirty())
			}
			wantContent(t, one, file, "one")
			if got := layOut(t, first); !maps.Equal(got, files) {
				t.Errorf("laid out %q, want %q", got, files)
			}
			was, err := first.Stat(t.Context(), file)
			testkit.Must(t, err)
			testkit.Must(t, first.Restore(t.Context(), file, was))
			first.store.RemoveEmptyFolders(file, func(string) bool { return false })
			if got := testkit.Files(t, root); !maps.Equal(got, files) {
				t.Errorf("restored %q, want %q", got, files)
			}
		})
	}
}

func TestUncommittedFilesCanBeLaidOverAnotherCommit(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("notes", "mine")
	before := take(t, repo.Root)
	repo.Write("README.md", "pulled")
	repo.Git("commit", "-qam", "theirs")
	now := take(t, repo.Root)
	moved, err := before.On(t.Context(), now.Head)
	if err != nil || moved.ID != now.ID {
		t.Errorf("got %+v, %v; want the id %s", moved, err, now.ID)
	}
}

func TestTheFirstReleasesSnapshotsOpen(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("notes", "mine")
	testkit.Must(t, os.Remove(repo.Path("README.md")))
	fields := []string{repo.Git("rev-parse", "HEAD"),
		"notes", "100644 " + repo.Git("hash-object", "notes"), "", "?", "4.abc.def",
		"README.md", "", "100644 " + repo.Git("rev-parse", "HEAD:README.md"), "", "",
	}
	packed := base64.StdEncoding.EncodeToString([]byte(strings.Join(fields, "\x00")))
	old, err := storeAt(repo.Root).ImportV1(t.Context(), packed)
	if err != nil || old.ID != take(t, repo.Root).ID {
		t.Errorf("got %+v, %v", old, err)
	}
	if _, err := storeAt(repo.Root).ImportV1(t.Context(), packed[:len(packed)/2]); err == nil {
		t.Error("half of one opened")
	}
}

func TestNothingIsRestoredThroughALink(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("dir/a", "kept")
	snap, elsewhere := take(t, repo.Root), t.TempDir()
	testkit.Write(t, filepath.Join(elsewhere, "a"), "someone else's")
	before := testkit.Files(t, elsewhere)
	testkit.Must(t, os.RemoveAll(repo.Path("dir")))
	testkit.Must(t, os.Symlink(elsewhere, repo.Path("dir")))
	file, err := snap.Stat(t.Context(), "dir/a")
	testkit.Must(t, err)
	if snap.Restore(t.Context(), "dir/a", file) == nil {
		t.Error("writing gave no error")
	}
	testkit.Must(t, snap.Restore(t.Context(), "dir/a", File{}))
	if got := testkit.Files(t, elsewhere); !maps.Equal(got, before) {
		t.Errorf("the other folder holds %q", got)
	}
}

func TestALargeFileIsKnownByItsMark(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("big", "")
	testkit.Must(t, os.Truncate(repo.Path("big"), 1<<40)) // It is sparse. Reading it would take hours.
	before := take(t, repo.Root)
	testkit.Must(t, os.Truncate(repo.Path("big"), 1<<40+1))
	if after := take(t, repo.Root); after.ID == before.ID {
		t.Error("the change was missed")
	}
	if err := before.LayOut(t.Context(), t.TempDir()); !errors.Is(err, ErrNotKept) {
		t.Errorf("laying it out gave %v", err)
	}
}

func TestAnOverfullGeneratedFolderIsOneEntry(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("web/node_modules/README", "tracked")
	repo.Commit()
	repo.Write("web/node_modules/README", "edited")
	for i := range maxGenerated + 1 {
		repo.Write(fmt.Sprintf("web/node_modules/a/%04d.js", i), "")
	}
	before := take(t, repo.Root)
	repo.Write("web/node_modules/a/0999.js", "edited")
	if got := paths(diff(t, before, take(t, repo.Root))); !slices.Equal(got, []string{"web/node_modules/"}) {
		t.Errorf("changes %q", got)
	}
	wantContent(t, before, "web/node_modules/README", "edited")
	if f, err := before.Stat(t.Context(), "web/node_modules/a/0001.js"); err != nil || !f.Unknown {
		t.Errorf("a file in it is %+v, %v", f, err)
	}
}

func TestWhichIgnoredFilesAreKept(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write(".gitignore", ".env\n*.db\n*.log\ndata\nmany\nnode_modules\ndist\nclone\n")
	repo.Commit()
	kept := []string{".env", "app/dev.db", "data/2024/orders.csv"}
	unknown := []string{"server.log", "node_modules/a/b.js", "dist/main.js", "data/__pycache__/a.pyc", "clone/a"}
	for i := range ignoredFolderFiles + 1 {
		repo.Write(fmt.Sprint("many/", i), "")
	}
	for _, path := range append(kept, unknown...) {
		repo.Write(path, path)
	}
	repo.Git("init", "-q", "clone")
	snap := take(t, repo.Root)
	if snap.Dirty() {
		t.Error("ignored files made it dirty")
	}
	for _, path := range kept {
		testkit.Must(t, os.Remove(repo.Path(path)))
		wantContent(t, snap, path, path)
	}
	for _, path := range append(unknown, "many/1") {
		if f, err := snap.Stat(t.Context(), path); err != nil || !f.Unknown || !f.Ignored {
			t.Errorf("%s is %+v, %v", path, f, err)
		}
	}
	if _, err := snap.ReadFile(t.Context(), "absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading no file gave %v", err)
	}

	repo.Write(".gitignore", "")
	for _, c := range diff(t, snap, take(t, repo.Root)) {
		if slices.Contains(unknown, c.Path) && !c.From.Unknown {
			t.Errorf("once it is not ignored, %s looks new", c.Path)
		}
	}
}

func TestBytesOutliveGitsGarbageCollection(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("staged", "only in the index")
	repo.Git("add", "staged")
	before := take(t, repo.Root)
	repo.Git("rm", "-qf", "staged")
	repo.Write("README.md", "amended")
	repo.Git("commit", "-qa", "--amend", "--no-edit")
	repo.Git("reflog", "expire", "--expire=now", "--all")
	repo.Git("gc", "-q", "--prune=now")
	if _, err := git.Find(repo.Root).Run(t.Context(), "cat-file", "-e", before.Head); err == nil {
		t.Fatal("the commit should be gone")
	}
	if got := paths(diff(t, before, take(t, repo.Root))); !slices.Equal(got, []string{"README.md", "staged"}) {
		t.Errorf("changes %q", got)
	}
	wantContent(t, before, "staged", "only in the index")
	wantContent(t, before, "README.md", "hello\n")
}

func TestNothingIsWrittenToTheRepository(t *testing.T) {
	repo := testkit.NewRepo(t)
	if _, err := exec.LookPath("git-lfs"); err == nil {
		repo.Git("lfs", "install")
		repo.Git("lfs", "track", "*.bin")
	}
	repo.Write("a.bin", "first")
	repo.Commit()
	clean := take(t, repo.Root)
	repo.Write("a.bin", "other") // The same size makes git status run the filter.
	repo.Write("b.bin", "a secret")
	before := testkit.Files(t, repo.Path(".git"))
	dirty := take(t, repo.Root)
	layOut(t, dirty)
	wantContent(t, clean, "a.bin", "first")
	wantContent(t, dirty, "a.bin", "other")
	for path, content := range testkit.Files(t, repo.Path(".git")) {
		if !strings.HasPrefix(path, "pawl/") && content != before[path] || strings.Contains(content, "a secret") {
			t.Errorf(".git/%s was written", path)
		}
	}
	repo.Commit()
	if committed := take(t, repo.Root); committed.ID != dirty.ID || committed.Dirty() {
		t.Errorf("a commit turned %s into %s", dirty.ID, committed.ID)
	}
}

func TestWithoutItsFoldersASnapshotStillCompares(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("notes", "one")
	s := storeAt(repo.Root)
	s.Dir, s.Kept.Dir = repo.Path("README.md/manifests"), repo.Path("README.md/kept")
	before, err := s.Take(t.Context())
	testkit.Must(t, err)
	wantContent(t, before, "notes", "one")
	repo.Write("notes", "changed")
	after, err := s.Take(t.Context())
	testkit.Must(t, err)
	if changes := diff(t, before, after); len(changes) != 1 || before.HasBytes(changes[0].From) {
		t.Errorf("changes %+v", changes)
	}
	if _, err := before.ReadFile(t.Context(), "notes"); !errors.Is(err, ErrNotKept) {
		t.Errorf("reading gave %v", err)
	}
	if _, err := s.Open(before.ID); !errors.Is(err, ErrNotFound) {
		t.Errorf("opening gave %v", err)
	}
}

func TestDamageIsNoticedAndMended(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write("notes", "the only copy")
	snap, s := take(t, repo.Root), storeAt(repo.Root)
	for _, dir := range []string{s.Dir, s.Kept.Dir} {
		for path := range testkit.Files(t, dir) {
			_ = os.Truncate(filepath.Join(dir, path), 7) // A pack is read-only, and may stay whole.
		}
	}
	if _, err := s.OpenRef(snap.Ref()); !errors.Is(err, ErrNotFound) {
		t.Errorf("opening gave %v", err)
	}
	if _, err := snap.ReadFile(t.Context(), "notes"); !errors.Is(err, ErrNotKept) {
		t.Errorf("reading gave %v", err)
	}
	again := take(t, repo.Root)
	testkit.Must(t, os.Remove(repo.Path("notes")))
	wantContent(t, again, "notes", "the only copy")
}

func TestALongManifestIsSortedAndSearched(t *testing.T) {
	const count = 2*sortLimit + 7
	name := func(i int) string { return fmt.Sprintf("%s/%d", strings.Repeat("x", 60), i) }
	entries := sorter{out: &writer{dir: t.TempDir()}}
	for i := range count {
		entries.add(entry{path: name(i), File: File{Size: int64(i)}})
	}
	out := entries.sorted()
	m, last, seen := out.finish(), "", 0
	for c := m.start(); c.valid; c.advance() {
		if c.path <= last {
			t.Fatalf("%s follows %s", c.path, last)
		}
		last, seen = c.path, seen+1
	}
	if seen != count || out.file == nil {
		t.Errorf("got %d entries; in a file: %v", seen, out.file != nil)
	}
	for _, i := range []int{0, 9999, 12345, count - 1, count} {
		if e, ok := m.find(name(i)); ok != (i < count) || ok && e.Size != int64(i) {
			t.Errorf("find(%d) = %+v, %v", i, e, ok)
		}
	}
}

func TestWithoutGitFilesAreKnownByTheirMarks(t *testing.T) {
	root := testkit.Home(t)
	s := &Store{Root: root, Dir: t.TempDir()}
	if _, err := s.Take(t.Context()); !errors.Is(err, git.ErrUnusable) {
		t.Errorf("Take gave %v", err)
	}
	before, err := s.TakeWithoutGit(t.Context())
	testkit.Must(t, err)
	for _, path := range []string{"src/a", "node_modules/b", ".cache/c"} {
		testkit.Write(t, filepath.Join(root, path), "")
	}
	after, err := s.TakeWithoutGit(t.Context())
	testkit.Must(t, err)
	if got := paths(diff(t, before, after)); !slices.Equal(got, []string{"src/a"}) || !after.NoGit {
		t.Errorf("changes %q", got)
	}
}
