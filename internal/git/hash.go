package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// largeFile is the size past which a changed file is known by its size and
// times: reading it would cost more than an occasional needless test run.
const largeFile = 16 << 20

// hasher gives changed files the ids that git would. Only git knows the
// filters and line-end rules, so ordinary files queue for one git process.
type hasher struct {
	tree    *Tree
	earlier Snapshot
	skip    func(string) bool
	sha256  bool
	queue   []string
}

// identify returns a file's id and stamp. A queued file's id lacks its object until finish.
func (h *hasher) identify(ctx context.Context, change Status) (string, string) {
	path := filepath.Join(h.tree.Root, change.Path)
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", ""
	case info.IsDir():
		return h.repository(ctx, path), ""
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(path)
		return id(modeSymlink, h.blob(filepath.ToSlash(target))), ""
	}
	mode := change.Current.Mode()
	if mode == "" {
		if mode = modeFile; info.Mode()&0o100 != 0 {
			mode = modeExecutable
		}
	}
	stamp := stampOf(info)
	if old := h.earlier.Files[change.Path]; old.stamp == stamp && strings.HasPrefix(old.ID, mode) {
		return old.ID, stamp
	}
	if info.Size() > largeFile || !info.Mode().IsRegular() {
		return id(mode, "@"+stamp), ""
	}
	h.queue = append(h.queue, change.Path)
	if !settled(info.ModTime()) {
		stamp = ""
	}
	return id(mode, ""), stamp
}

func stampOf(info fs.FileInfo) string {
	return strconv.FormatInt(info.Size(), 36) + "." + strconv.FormatInt(info.ModTime().UnixNano(), 36) + "." + strconv.FormatInt(changeTime(info), 36)
}

// settled reports whether another write would be sure to give the file a new
// time. Whole seconds mean a file system with a coarse clock.
func settled(modified time.Time) bool {
	if modified.Nanosecond() == 0 {
		return time.Since(modified) > 2*time.Second
	}
	return time.Since(modified) > 20*time.Millisecond
}

// repository identifies a submodule or nested repository by its commit and its own changes.
func (h *hasher) repository(ctx context.Context, root string) string {
	nested := at(root)
	if nested == nil {
		return ""
	}
	s, err := nested.Snapshot(ctx, Snapshot{}, Hidden{}, h.skip)
	if err != nil {
		return id(modeSubmodule, "unreadable")
	}
	var changes Sum
	for path, f := range s.Files {
		changes.replace(path, f.Base, f.ID)
	}
	if changes == (Sum{}) {
		return id(modeSubmodule, s.Head)
	}
	return id(modeSubmodule, s.Head+"+"+changes.String())
}

func (h *hasher) blob(content string) string {
	digest := sha1.New()
	if h.sha256 {
		digest = sha256.New()
	}
	_, _ = fmt.Fprintf(digest, "blob %d\x00%s", len(content), content)
	return hex.EncodeToString(digest.Sum(nil))
}

// finish completes the ids of the queued files. Git stops at a file that it
// cannot read: that one is known by its stamp, and the rest go round again.
func (h *hasher) finish(ctx context.Context, files map[string]File) error {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	for len(h.queue) > 0 {
		var paths strings.Builder
		for _, path := range h.queue {
			paths.WriteString(`"` + quote.Replace(path) + "\"\n")
		}
		out, err := h.tree.RunInput(ctx, paths.String(), "hash-object", "--stdin-paths")
		if ctx.Err() != nil {
			return ctx.Err()
		}
		objects := strings.Fields(out)
		if len(objects) < len(h.queue) {
			objects = append(objects, "@"+files[h.queue[len(objects)]].stamp)
		} else if err != nil {
			return err
		}
		for i, object := range objects {
			file := files[h.queue[i]]
			file.ID += object
			files[h.queue[i]] = file
		}
		h.queue = h.queue[len(objects):]
	}
	return nil
}
