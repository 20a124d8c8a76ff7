package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/store"
)

// restoreTemp is the name under which a file is written before it takes its place.
const restoreTemp = ".pawl-restore.tmp"

// maxCopied is the size of the largest file that is copied out of the work tree, where a
// snapshot has not kept it and it has not changed since.
const maxCopied = 256 << 20

// ReadFile returns a file's bytes, or a link's target. The error matches [fs.ErrNotExist] where
// the snapshot has no file, [ErrNotKept] where it lacks the bytes, and [git.ErrTooLarge] past
// [MaxFileSize].
func (s *Snapshot) ReadFile(ctx context.Context, path string) ([]byte, error) {
	file, err := s.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	return s.Read(ctx, path, file)
}

// Read is [Snapshot.ReadFile] for a file that Diff, Walk or Stat has given already.
func (s *Snapshot) Read(ctx context.Context, path string, f File) ([]byte, error) {
	var content bytes.Buffer
	limited := &git.LimitedWriter{W: &content, Left: MaxFileSize}
	err := s.copy(ctx, limited, path, f)
	if limited.Left < 0 {
		err = git.ErrTooLarge
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return content.Bytes(), nil
}

// HasBytes reports whether a file of this snapshot can be put back after the work tree has lost
// it, because it is committed or its bytes are kept. It starts no process.
func (s *Snapshot) HasBytes(f File) bool {
	return (f.IsRegular() || f.IsLink()) && (!f.Uncommitted || s.store.Kept.has(f.kept))
}

// copy writes a file's bytes from the first place that has them: pawl's copy, the work tree if
// the file is untouched there, or git.
func (s *Snapshot) copy(ctx context.Context, w io.Writer, path string, f File) error {
	switch {
	case !f.Exists() && !f.Unknown:
		return fs.ErrNotExist
	case !f.IsRegular() && !f.IsLink():
		return ErrNotKept
	case s.store.Kept.has(f.kept):
		return s.store.Kept.copy(w, f.kept)
	}
	info, err := os.Lstat(s.store.abs(path))
	if err == nil && markOf(info) == f.mark && f.Size <= maxCopied {
		return copyFromDisk(w, s.store.abs(path), info)
	}
	if s.store.Tree == nil || !isHash(f.Version.Object()) {
		return ErrNotKept
	}
	s, path, err = s.owner(ctx, path)
	if err != nil {
		return err
	}
	err = s.store.objects(s.Head).Copy(ctx, w, path, f.Version)
	if err != nil && f.Uncommitted && ctx.Err() == nil {
		return ErrNotKept // Git has an uncommitted file only if it was staged at some time.
	}
	return err
}

// LayOut writes the snapshot into an empty folder, with fresh file times. The ignored files that
// it has and the submodules that are checked out come too; unknown files do not. It fails if
// the bytes of a file that is not ignored are missing.
func (s *Snapshot) LayOut(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if s.Head != "" {
		if err := s.store.objects(s.Head).CheckOut(ctx, s.Head, dir); err != nil {
			return err
		}
	}
	// Removals go first, since a folder may have taken the place of a file, or the reverse.
	var failed error
	err := s.Uncommitted(func(c Change) bool {
		if c.From.Exists() {
			failed = removeFile(dir, c.Path)
			removeEmptyFolders(dir, c.Path, func(string) bool { return false })
		}
		return failed == nil
	})
	if err := cmp.Or(failed, err); err != nil {
		return err
	}
	err = s.Walk(ctx, func(path string, f File) bool {
		failed = s.layOutFile(ctx, dir, path, f)
		return failed == nil
	})
	return cmp.Or(failed, err)
}

func (s *Snapshot) layOutFile(ctx context.Context, dir, path string, f File) error {
	switch {
	case f.IsRepository():
		if !f.Uncommitted && s.store.nestedStore(path) == nil {
			return nil // The submodule is not checked out.
		}
		nested, err := s.store.openNested(ctx, path, f)
		if err != nil {
			return err
		}
		return nested.LayOut(ctx, filepath.Join(dir, path))
	case !f.Uncommitted, f.Ignored && f.Size > MaxFileSize:
		return nil
	}
	target, err := reachable(dir, path)
	if err != nil {
		return err
	}
	return s.writeFile(ctx, target, path, f)
}

// Restore makes one path of the work tree hold a file of this snapshot, or nothing for the zero
// File. The path has its old content or its new one at every moment, also if the disk is full or
// the process is killed.
func (s *Snapshot) Restore(ctx context.Context, path string, f File) error {
	root, rest := s.store.split(path)
	if !f.Exists() && !f.Unknown {
		return removeFile(root, rest)
	}
	target, err := reachable(root, rest)
	if err != nil {
		return err
	}
	return s.writeFile(ctx, target, path, f)
}

// ClearLeftovers removes from the work tree what a killed [Snapshot.Restore] had left in it when
// this snapshot was taken.
func (s *Snapshot) ClearLeftovers() error {
	return s.Each(func(path string, _ File) {
		if isLeftover(path) {
			_ = os.Remove(s.store.abs(path)) // One that stays is in nobody's way.
		}
	})
}

func isLeftover(path string) bool { return strings.HasSuffix(path, restoreTemp) }

// reachable returns the place of a path below root, provided that no link or file is in the way.
func reachable(root, path string) (string, error) {
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("%s is outside the work tree", path)
	}
	if name := obstacle(root, path); name != "" {
		return "", fmt.Errorf("%s is in the way of %s", name, path)
	}
	return filepath.Join(root, path), nil
}

// obstacle returns the link or file that stands where a path needs a folder, or "".
func obstacle(root, path string) string {
	for _, folder := range foldersAbove(path) {
		if info, err := os.Lstat(filepath.Join(root, folder)); err == nil && !info.IsDir() {
			return folder
		}
	}
	return ""
}

// removeFile removes a file, if it is there.
func removeFile(root, path string) error {
	if !filepath.IsLocal(path) || obstacle(root, path) != "" {
		return nil // No file of the work tree can be there.
	}
	if err := os.Remove(filepath.Join(root, path)); err != nil && !store.Missing(err) {
		return err
	}
	return nil
}

// RemoveEmptyFolders removes the folders that the removal of a file has left empty, as git does.
// It stops at the first whose absolute path stays picks.
func (s *Store) RemoveEmptyFolders(path string, stays func(folder string) bool) {
	root, rest := s.split(path)
	removeEmptyFolders(root, rest, stays)
}

func removeEmptyFolders(root, path string, stays func(folder string) bool) {
	if !filepath.IsLocal(path) || obstacle(root, path) != "" {
		return
	}
	for _, folder := range slices.Backward(foldersAbove(path)) {
		if folder = filepath.Join(root, folder); stays(folder) || os.Remove(folder) != nil {
			break
		}
	}
}

// writeFile replaces target, in one step, with the snapshot's file at path.
func (s *Snapshot) writeFile(ctx context.Context, target, path string, f File) error {
	err := os.MkdirAll(filepath.Dir(target), 0o777)
	if err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(target), restoreTemp)
	_ = os.Remove(temp) // Creating it fails if it is still there.
	if f.IsLink() {
		var link strings.Builder
		if err = s.copy(ctx, &link, path, f); err == nil {
			err = os.Symlink(link.String(), temp)
		}
	} else {
		err = s.createFile(ctx, temp, path, f, permissions(target, f))
	}
	if err == nil && fspath.IsFolder(target) {
		err = os.Remove(target) // Only an empty folder gives way.
	}
	if err == nil {
		err = store.Rename(temp, target)
	}
	if err != nil {
		_ = os.Remove(temp)
		if inner, ok := errors.AsType[*fs.PathError](err); ok && inner.Path == temp {
			err = inner.Err // The temporary name means nothing to anyone.
		}
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

// permissions returns those that a file is to have at target, or 0 for those of a new file.
// Git records only whether a file can be run, so a committed one keeps the rest of what is there.
func permissions(target string, f File) fs.FileMode {
	info, err := os.Lstat(target)
	if f.Perm != 0 || err != nil || !info.Mode().IsRegular() {
		return f.Perm
	}
	perm := info.Mode().Perm()
	if f.Version.Mode() == git.ModeExecutable {
		return perm | (perm&0o444)>>2
	}
	return perm &^ 0o111
}

func (s *Snapshot) createFile(
	ctx context.Context, temp, path string, f File, perm fs.FileMode,
) error {
	usual := fs.FileMode(0o666)
	if f.Version.Mode() == git.ModeExecutable {
		usual = 0o777
	}
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(perm, usual))
	if err != nil {
		return err
	}
	err = s.copy(ctx, file, path, f)
	if err == nil && perm != 0 {
		err = file.Chmod(perm) // The umask has had its say so far.
	}
	return cmp.Or(err, file.Close())
}
