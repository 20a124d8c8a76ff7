package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// renewAfter is how exactly the time of a file's last use is kept.
	renewAfter = 10 * time.Minute
	// blockSize is the least room that a file takes on a disk.
	blockSize = 4 << 10
	// trimMarker is the file whose time says when its folder was last trimmed.
	trimMarker = ".trimmed"
)

// Limits bound a folder whose entries are dropped in the order of their last use.
type Limits struct {
	Bytes   int64
	Entries int
	Age     time.Duration
}

// Renew notes that a file or folder is still in use, and reports whether it exists.
func Renew(path string) bool {
	info, err := os.Lstat(path)
	if now := time.Now(); err == nil && now.Sub(info.ModTime()) > renewAfter {
		_ = os.Chtimes(path, now, now) // At worst it is dropped earlier than it need be.
	}
	return err == nil
}

// Trim brings a folder within its limits, after a caller added that many bytes to it. That
// takes a look at every entry, so small additions lead to it only every few minutes.
func (l Limits) Trim(dir string, added int64) {
	marker := filepath.Join(dir, trimMarker)
	info, err := os.Lstat(marker)
	if err == nil && time.Since(info.ModTime()) < renewAfter && added < l.Bytes/256 {
		return
	}
	_ = os.WriteFile(marker, nil, 0o600) // It may fail on a full disk, where trimming helps most.
	entries := usage(dir)
	slices.SortFunc(entries, func(a, b used) int { return b.time.Compare(a.time) })
	var total int64
	for i, entry := range entries {
		total += entry.size
		if total > l.Bytes || i >= l.Entries || time.Since(entry.time) > l.Age {
			_ = os.RemoveAll(filepath.Join(dir, entry.name)) // What stays goes the next time.
		}
	}
}

// Size returns the room that a folder's entries take, as [Limits] count it.
func Size(dir string) (bytes int64) {
	for _, entry := range usage(dir) {
		bytes += entry.size
	}
	return bytes
}

type used struct {
	name string
	time time.Time
	size int64
}

func usage(dir string) (all []used) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || entry.Name() == trimMarker {
			continue
		}
		size := max(info.Size(), blockSize)
		if info.Mode().Type() == fs.ModeDir {
			size += Size(filepath.Join(dir, entry.Name()))
		}
		all = append(all, used{entry.Name(), info.ModTime(), size})
	}
	return all
}
