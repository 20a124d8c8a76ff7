// Package store keeps files whole through crashes and concurrent writers.
//
// A record is a JSON file of the form {"version": 1, "data": ...}. [Save] and [Cache] replace it
// in one step, so a reader needs no lock. Writers that change the same record use [Update].
// [Prune] and [Limits] keep folders from growing without end.
package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"pawl/internal/fspath"
)

// Name turns untrusted ids into one file name that stands for all of them.
func Name(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Lock waits until it holds the lock file at path, or ctx ends. The system
// releases the lock when its process dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 3*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// WriteFile replaces a file in one step, once the new content is on disk. It
// writes through a symlink, keeps an existing file's mode, and makes missing
// folders, private ones for a private file.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	path = fspath.Resolve(path)
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	return replace(path, bytes.NewReader(data), perm, true)
}

// CacheStream replaces a private file in one step with what it reads, and does not wait for
// the disk.
func CacheStream(path string, content io.Reader) error {
	return replace(path, content, 0o600, false)
}

func replace(path string, content io.Reader, perm fs.FileMode, durable bool) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700|perm&0o044|perm&0o044>>2); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err == nil && perm != 0o600 {
		err = f.Chmod(perm)
	}
	install := swapIn
	if err == nil && durable {
		err, install = f.Sync(), Rename
	}
	if err = cmp.Or(err, f.Close()); err == nil {
		err = install(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// Prune removes the entries of dir that are older than maxAge, and all but the
// newest keep. A folder is as old as the newest thing in it.
// What it cannot remove stays for the next time.
func Prune(dir string, keep int, maxAge time.Duration) {
	entries, _ := os.ReadDir(dir)
	var infos []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range infos {
		path := filepath.Join(dir, info.Name())
		if i >= keep || !writtenWithin(path, info, maxAge) {
			_ = os.RemoveAll(path)
		}
	}
}

func writtenWithin(path string, info fs.FileInfo, age time.Duration) bool {
	var entries []fs.DirEntry
	if info.IsDir() {
		entries, _ = os.ReadDir(path)
	}
	if len(entries) == 0 {
		return time.Since(info.ModTime()) <= age
	}
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		inner, err := entry.Info()
		// An entry that has just gone means that someone is writing.
		return err != nil || time.Since(inner.ModTime()) <= age
	})
}

// Missing reports whether err says that there is no such file, also because
// one of its folders is not a folder.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
