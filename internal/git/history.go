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

// Blobs returns, by id, the content of those versions of files that git has and
// that are no larger than limit.
func (t *Tree) Blobs(ctx context.Context, ids []string, limit int) map[string][]byte {
	blobs := map[string][]byte{}
	if len(ids) == 0 {
		return blobs
	}
	var request strings.Builder
	for _, id := range ids {
		_, object, _ := strings.Cut(id, " ")
		request.WriteString(strings.TrimPrefix(object, "@") + " " + id + "\n")
	}
	// Sizes first, so that a huge file is never read.
	sizes, _ := t.RunInput(ctx, request.String(), "cat-file", "--batch-check=%(objecttype) %(objectsize) %(objectname) %(rest)")
	request.Reset()
	for line := range strings.Lines(sizes) {
		if f := strings.SplitN(line, " ", 3); f[0] == "blob" {
			if size, err := strconv.Atoi(f[1]); err == nil && size <= limit {
				request.WriteString(f[2])
			}
		}
	}
	out, _ := t.RunInput(ctx, request.String(), "cat-file", "--batch=%(objectsize) %(rest)")
	for {
		header, rest, _ := strings.Cut(out, "\n")
		number, id, _ := strings.Cut(header, " ")
		size, err := strconv.Atoi(number)
		if err != nil || size >= len(rest) {
			return blobs
		}
		blobs[id], out = []byte(rest[:size]), rest[size+1:]
	}
}
