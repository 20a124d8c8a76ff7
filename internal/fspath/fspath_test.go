package fspath

import (
	"os"
	"path/filepath"
	"testing"

	"pawl/internal/testkit"
)

func TestResolveAgreesWithWhereAWriteLands(t *testing.T) {
	dir := testkit.TempDir(t)
	testkit.Write(t, filepath.Join(dir, "real/deep/file"), "")
	for link, target := range map[string]string{"folder": "real/deep", "dangling": "folder/absent", "chain": "dangling", "loop": "loop"} {
		testkit.Must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for _, name := range []string{"folder/new", "chain", "folder/../beside"} {
		predicted := Resolve(dir + "/" + name)
		testkit.Must(t, os.WriteFile(dir+"/"+name, []byte(name), 0o644))
		if actual, _ := filepath.EvalSymlinks(dir + "/" + name); predicted != actual {
			t.Errorf("%s: predicted %s, but the write reached %s", name, predicted, actual)
		}
	}
	for name, want := range map[string]string{"folder/a/b/": "real/deep/a/b", "loop/a": "loop/a"} {
		if got := Resolve(dir + "/" + name); got != filepath.Join(dir, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestWithinRespectsBoundaries(t *testing.T) {
	for path, want := range map[string]string{"/a/b": ".", "/a/b/c/d": "c/d", "/a/b/..c": "..c", "/a/bc": "", "/a": ""} {
		if got, ok := Within("/a/b", path); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", path, got, ok)
		}
	}
}

func TestSpelling(t *testing.T) {
	dir := t.TempDir()
	onDisk, typed := filepath.Join(dir, "Src"), filepath.Join(dir, "SRC")
	if err := os.Mkdir(onDisk, 0o700); err != nil {
		t.Fatal(err)
	}
	want := typed
	if Exists(typed) { // The file system ignores case.
		want = onDisk
	}
	if got := Spelling(filepath.Join(typed, "new")); got != filepath.Join(want, "new") {
		t.Errorf("got %s, want it below %s", got, want)
	}
	entries, _ := os.ReadDir(dir)
	if got := spelledAmong(entries, "sRC"); got != "Src" {
		t.Errorf("among the entries: got %s", got)
	}
}
