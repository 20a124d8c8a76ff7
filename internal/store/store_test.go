package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"pawl/internal/testkit"
)

func TestConcurrentUpdatesAreAllKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "count.json")
	var writers sync.WaitGroup
	for range 64 {
		writers.Go(func() {
			if err := Update(path, Cache, func(n *int) { *n++ }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if n, err := Cached[int](path); n != 64 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
	for name, want := range map[string]fs.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		if info, _ := os.Stat(name); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestUnreadableRecordsAreToldApart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.json")
	for content, newer := range map[string]bool{``: false, `{}`: false, `null`: false, `{"version":1}`: false, `{"version":1,"da`: false,
		`{"version":1,"data":null}`: false, `{"version":2,"data":"another shape"}`: true} {
		testkit.Write(t, path, content)
		err := Load(path, new(int))
		_, isNewer := errors.AsType[*NewerError](err)
		_, isDamaged := errors.AsType[*DamagedError](err)
		if isNewer != newer || isDamaged == newer {
			t.Errorf("%q: got %v", content, err)
		}
		err = Update(path, Cache, func(*int) {})
		if after, _ := os.ReadFile(path); (err != nil) != newer || (string(after) == content) != newer {
			t.Errorf("%q as a cache: got %v, and the file holds %q", content, err, after)
		}
	}
}

func TestWriteFileKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	testkit.Must(t, os.WriteFile(target, nil, 0o640))
	testkit.Must(t, os.Symlink("target", link))
	testkit.Must(t, WriteFile(link, []byte("new"), 0o644))
	data, _ := os.ReadFile(target)
	if info, _ := os.Stat(target); string(data) != "new" || info.Mode().Perm() != 0o640 {
		t.Errorf("the target holds %q with mode %v", data, info.Mode())
	}
}

func TestPruneKeepsTheNewest(t *testing.T) {
	dir := t.TempDir()
	for name, hours := range map[string]time.Duration{"a": 1, "b": 2, "c": 3, "d": 4} {
		testkit.Write(t, filepath.Join(dir, name), "")
		testkit.Must(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-hours*time.Hour)))
	}
	for _, c := range []struct {
		keep   int
		maxAge time.Duration
		left   int
	}{{3, 24 * time.Hour, 3}, {3, 90 * time.Minute, 1}} {
		Prune(dir, c.keep, c.maxAge)
		if entries, _ := os.ReadDir(dir); len(entries) != c.left || entries[0].Name() != "a" {
			t.Errorf("%+v left %v", c, entries)
		}
	}
}
