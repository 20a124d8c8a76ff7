package git

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func (t *Tree) reflog() string { return filepath.Join(t.GitDir, "logs", "HEAD") }

// ReflogSize marks how far HEAD's reflog goes, for OnlyCheckedOut.
func (t *Tree) ReflogSize() int64 {
	info, err := os.Stat(t.reflog())
	if err != nil {
		return 0
	}
	return info.Size()
}

// OnlyCheckedOut reports whether, since the reflog had the given size, HEAD
// came to commit by checkout or reset alone, and commit is no newer than since.
func (t *Tree) OnlyCheckedOut(ctx context.Context, commit string, reflogSize int64, since time.Time) bool {
	f, err := os.Open(t.reflog())
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	checkedOut := false
	for lines := bufio.NewScanner(io.NewSectionReader(f, reflogSize, 1<<24)); lines.Scan(); {
		header, message, _ := strings.Cut(lines.Text(), "\t")
		if ids := strings.Fields(header); len(ids) > 1 && ids[1] == commit && ids[0] != commit {
			if checkedOut = strings.HasPrefix(message, "checkout:") || strings.HasPrefix(message, "reset:"); !checkedOut {
				return false
			}
		}
	}
	if !checkedOut {
		return false
	}
	out, _ := t.Run(ctx, "log", "-1", "--no-show-signature", "--format=%ct", commit, "--")
	seconds, err := strconv.ParseInt(out, 10, 64)
	return err == nil && seconds <= since.Unix()
}
