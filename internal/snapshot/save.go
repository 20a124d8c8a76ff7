package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/store"
)

// The most that one [Store.Save] keeps.
const (
	MaxSavedBytes = 256 << 20
	MaxSavedFiles = 20_000
)

// Name returns how snapshots spell an absolute path: relative to the root if it lies in the work
// tree, and otherwise absolute. A link at its end is not followed.
func (s *Store) Name(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	path = filepath.Join(fspath.Resolve(filepath.Dir(path)), filepath.Base(path))
	if rel, inside := fspath.Within(s.Root, path); inside {
		return rel
	}
	return path
}

// Save keeps the given files and folders as they are now, whatever git makes of them and also
// outside the work tree, and returns a snapshot of just those. It starts no process. A path with
// nothing at it is listed as such, and dependencies and caches within a folder are left out.
//
// It keeps all or fails, with an error that names the path at fault. That matches
// [git.ErrTooLarge] past the limits, and [ErrOff] if keeping is switched off.
func (s *Store) Save(ctx context.Context, paths []string) (*Snapshot, error) {
	found, err := s.findFiles(ctx, paths)
	if err != nil {
		return nil, err
	}
	entries := sorter{out: s.newWriter()}
	var added int64
	for path, info := range found {
		e := entry{path: path}
		if info != nil {
			if e.File, err = s.keepFile(path, info); err != nil {
				return nil, &fs.PathError{Op: "save", Path: path, Err: err}
			}
		}
		entries.add(e)
		added += e.Size
	}
	s.Kept.Trim(added)
	snap, err := s.assemble(ctx, &Snapshot{}, entries.sorted(), nil)
	if err == nil && !snap.IsStored() {
		return nil, fmt.Errorf("cannot write to %s", s.Dir)
	}
	return snap, err
}

// CanSave returns the error that [Store.Save] is bound to give, or nil. It keeps nothing.
func (s *Store) CanSave(ctx context.Context, paths []string) error {
	found, err := s.findFiles(ctx, paths)
	for path, info := range found {
		if info != nil && s.Kept.Off {
			return &fs.PathError{Op: "save", Path: path, Err: ErrOff}
		}
	}
	return err
}

// IsStored reports whether the snapshot can be opened later.
func (s *Snapshot) IsStored() bool {
	return fspath.Exists(filepath.Join(s.store.Dir, string(s.ref)))
}

// findFiles lists the files at or below the paths, with nil for a path that has none.
func (s *Store) findFiles(ctx context.Context, paths []string) (map[string]fs.FileInfo, error) {
	found, total := map[string]fs.FileInfo{}, amount{}
	for _, path := range paths {
		name := s.Name(path)
		top := s.abs(name)
		err := filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
			switch {
			case path == top && store.Missing(err):
				found[name] = nil
			case err != nil:
				return err
			case info.IsDir() && path != top && isDisposable(info.Name()):
				return filepath.SkipDir
			case isContent(info):
				found[s.Name(path)], total = info, total.plus(info.Size())
			}
			if !total.within(MaxSavedFiles, MaxSavedBytes) {
				return &fs.PathError{Op: "save", Path: name, Err: git.ErrTooLarge}
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (s *Store) keepFile(path string, info fs.FileInfo) (File, error) {
	content, err := openContent(s.abs(path), info)
	if err != nil {
		return File{}, err
	}
	file := describeUnread(info)
	file.kept, err = s.Kept.add(content)
	return file, cmp.Or(err, content.Close())
}

// Look returns what is at a path now, without reading it. A folder or a device is no file.
func (s *Store) Look(path string) File {
	info, err := os.Lstat(s.abs(path))
	if err != nil || !isContent(info) {
		return File{}
	}
	return describeUnread(info)
}

// Holds reports whether a path has the kept bytes of a file now, or nothing for the zero File.
func (s *Store) Holds(path string, f File) bool {
	info, err := os.Lstat(s.abs(path))
	if err != nil || !isContent(info) {
		return !f.Exists()
	}
	if f.kept == "" || info.Size() != f.Size {
		return false
	}
	digest := sha256.New()
	err = copyFromDisk(digest, s.abs(path), info)
	return err == nil && hex.EncodeToString(digest.Sum(nil)) == f.kept
}
