package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/testkit"
)

func TestTrimDropsWhatWasUsedLongestAgo(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		limits Limits
		left   string
	}{
		"bytes":   {Limits{Bytes: 2 * blockSize, Entries: 9, Age: 9 * day}, "ad"},
		"entries": {Limits{Bytes: 1 << 20, Entries: 3, Age: 9 * day}, "abd"},
		"age":     {Limits{Bytes: 1 << 20, Entries: 9, Age: day / 2}, "d"},
	} {
		dir, left := t.TempDir(), ""
		names := strings.Split("abcd", "")
		for i, file := range names {
			testkit.Write(t, filepath.Join(dir, file), "x")
			used := time.Now().Add(-time.Duration(i+1) * day)
			testkit.Must(t, os.Chtimes(filepath.Join(dir, file), used, used))
		}
		Renew(filepath.Join(dir, "d"))
		c.limits.Trim(dir, 0)
		for _, file := range names {
			if fspath.Exists(filepath.Join(dir, file)) {
				left += file
			}
		}
		if left != c.left || Size(dir) != int64(len(left))*blockSize {
			t.Errorf("by %s, %q is left in %d bytes; want %q", name, left, Size(dir), c.left)
		}
	}
}
