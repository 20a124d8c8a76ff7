package snapshot

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"pawl/internal/git"
)

// MaxFileSize is the size of the largest file that a snapshot reads and keeps. A larger one is
// known by its mark: reading it would cost more than an occasional needless test run.
const MaxFileSize = 16 << 20

// One Take reads at most this much that it has not read before, and half of it from any one
// top-level folder, so that a data set leaves room for the sources.
const (
	readFiles = 20_000
	readBytes = 256 << 20
	readTime  = 5 * time.Second
)

// hashBatch is how many entries wait for one git hash-object.
const hashBatch = 5000

// unread starts the object of a file that is known only by its mark.
const unread = "@"

// reader looks at the listed files in order, gives each its version, keeps its bytes and
// writes it to the manifest. It reads only those whose mark has changed since the last snapshot.
type reader struct {
	store   *Store
	head    string
	earlier *cursor
	out     *writer
	// batch holds the entries that wait to be written, and unhashed those that lack an object.
	batch    []entry
	unhashed []int
	// spent counts what has been read in each top-level folder, and under "/" in all of them.
	spent map[string]amount
	began time.Time
	// cannotKeep is set by the first failure to keep bytes, as the next would fail too.
	cannotKeep bool
	keptBytes  int64
}

type amount struct {
	files int
	bytes int64
}

func (a amount) plus(size int64) amount { return amount{a.files + 1, a.bytes + size} }

func (a amount) within(files int, bytes int64) bool { return a.files <= files && a.bytes <= bytes }

func (s *Store) newReader(head string, earlier *Snapshot) *reader {
	var known manifest
	if earlier != nil {
		known = earlier.manifest
	}
	return &reader{
		store: s, head: head, earlier: known.start(), out: s.newWriter(),
		spent: map[string]amount{}, began: time.Now(),
	}
}

func (r *reader) add(ctx context.Context, e entry) error {
	deleted := !e.Exists() && !e.Untracked && !e.Ignored
	if !deleted && !e.Unknown {
		var isContent bool
		if e, isContent = r.look(ctx, e); !isContent {
			return ctx.Err()
		}
	}
	if e.IsRegular() && e.Version.Object() == "" {
		r.unhashed = append(r.unhashed, len(r.batch))
	}
	if r.batch = append(r.batch, e); len(r.batch) == hashBatch {
		return r.flush(ctx)
	}
	return ctx.Err()
}

// look completes an entry from the disk, but for the object of a file that git has to hash.
// It reports false for a path that has no place in the manifest, such as a device.
func (r *reader) look(ctx context.Context, e entry) (entry, bool) {
	info, err := os.Lstat(r.store.abs(e.path))
	switch {
	case err != nil && e.Version.Object() != "":
		return e, true // It is staged, and outside a sparse checkout.
	case err != nil:
		return entry{path: e.path, base: e.base}, e.base != ""
	case info.IsDir():
		return r.lookInside(ctx, e)
	case !isContent(info):
		return e, false
	}
	staged := e.Version
	file := describe(info, staged.Mode())
	file.Untracked, file.Ignored = e.Untracked, e.Ignored
	e.File = file

	old, _ := r.earlier.take(e.path)
	unchanged := old.mark == e.mark && !old.racy && old.Version.Mode() == e.Version.Mode()
	if unchanged {
		e.Version, e.kept = old.Version, old.kept
	}
	if staged.Object() != "" {
		e.Version = staged
	}
	switch wasUnread := strings.HasPrefix(e.Version.Object(), unread); {
	case wasUnread || unchanged && r.store.Kept.has(e.kept):
	case r.afford(e):
		r.read(&e, info)
	case e.Version.Object() == "":
		e.Version += git.Version(unread + e.mark)
	}
	return e, true
}

// afford counts a file against what one Take may read, and reports whether it fits.
func (r *reader) afford(e entry) bool {
	folder := e.path[:strings.IndexByte(e.path, '/')+1]
	here, all := r.spent[folder].plus(e.Size), r.spent["/"].plus(e.Size)
	fits := here.within(readFiles/2, readBytes/2) && all.within(readFiles, readBytes)
	if !fits || e.Size > MaxFileSize || time.Since(r.began) > readTime {
		return false
	}
	r.spent[strings.Clone(folder)], r.spent["/"] = here, all
	return true
}

// read keeps a file's bytes, and gives a link its object.
func (r *reader) read(e *entry, info fs.FileInfo) {
	path := r.store.abs(e.path)
	if e.IsLink() && e.Version.Object() == "" {
		var target strings.Builder
		_ = copyFromDisk(&target, path, info) // One that has just gone counts as empty.
		e.Version += git.Version(git.HashText(filepath.ToSlash(target.String()), r.head))
	}
	if r.cannotKeep {
		return
	}
	content, err := openContent(path, info)
	if err != nil {
		return
	}
	defer func() { _ = content.Close() }()
	e.kept, err = r.store.Kept.add(io.LimitReader(content, MaxFileSize+1))
	r.cannotKeep = err != nil
	r.keptBytes += max(e.Size, 4<<10)
}

// lookInside gives a nested repository a version made of its commit and its own changes.
func (r *reader) lookInside(ctx context.Context, e entry) (entry, bool) {
	nested := r.store.nestedStore(e.path)
	switch {
	case nested == nil && e.IsRepository() && e.Version.Object() != "":
		return e, true // It is a staged submodule that is not checked out.
	case nested == nil:
		return entry{path: e.path, base: e.base}, e.base != "" && !e.IsRepository()
	}
	snap, err := nested.Take(ctx)
	if err != nil {
		e.Version = git.NewVersion(git.ModeSubmodule, "unreadable")
		return e, true
	}
	e.Version, e.kept = git.NewVersion(git.ModeSubmodule, snap.Head), string(snap.ref)
	if snap.dirty {
		e.Version += git.Version("+" + snap.ID)
	}
	return e, true
}

// flush has git hash the waiting files, since only git knows the filters and the rules for
// line ends, and writes the batch to the manifest.
func (r *reader) flush(ctx context.Context) error {
	paths := make([]string, len(r.unhashed))
	for i, index := range r.unhashed {
		paths[i] = r.batch[index].path
	}
	objects, err := r.store.Tree.HashFiles(ctx, paths)
	if err != nil {
		return err
	}
	for i, object := range objects {
		e := &r.batch[r.unhashed[i]]
		if object == "" {
			object = unread + e.mark
		}
		e.Version += git.Version(object)
	}
	for _, e := range r.batch {
		r.out.add(e)
	}
	r.batch, r.unhashed = r.batch[:0], r.unhashed[:0]
	return r.out.err
}

// isContent tells files and links from devices, pipes and sockets.
func isContent(info fs.FileInfo) bool {
	return info.Mode().IsRegular() || info.Mode().Type() == fs.ModeSymlink
}

// describe returns what can be told of a file without reading it, so its version lacks the
// object. If git has given the file a mode, that one holds: git knows whether this file system
// has links and an executable bit.
func describe(info fs.FileInfo, mode string) File {
	switch {
	case info.Mode().Type() == fs.ModeSymlink:
		mode = git.ModeSymlink
	case mode != "" && mode != git.ModeSubmodule:
	case info.Mode()&0o100 != 0:
		mode = git.ModeExecutable
	default:
		mode = git.ModeFile
	}
	return File{
		Version: git.NewVersion(mode, ""), Size: info.Size(), Perm: info.Mode().Perm(),
		mark: markOf(info), racy: isRacy(info.ModTime()),
	}
}

// describeUnread describes a file that git is not asked about, so that its mark is its object.
func describeUnread(info fs.FileInfo) File {
	file := describe(info, "")
	file.Version += git.Version(unread + file.mark)
	file.Uncommitted, file.Untracked, file.racy = true, true, false
	return file
}

// Modified returns when the file was last written, if it differs from Head.
func (f File) Modified() time.Time {
	_, times, _ := strings.Cut(f.mark, ".")
	written, _, _ := strings.Cut(times, ".")
	nanoseconds, _ := strconv.ParseInt(written, 36, 64)
	return time.Unix(0, nanoseconds)
}

// Content returns a key that stays the same when the file is moved, for files in snapshots that
// [Store.Take] made.
func (f File) Content() string {
	if strings.HasPrefix(f.Version.Object(), unread) {
		return f.mark[:max(strings.LastIndexByte(f.mark, '.'), 0)] // A move changes the last part.
	}
	return f.Version.Object()
}

// markOf joins a file's size, the time of its last write, and the time of its inode's last
// change, which no tool can set back.
func markOf(info fs.FileInfo) string {
	return strconv.FormatInt(info.Size(), 36) + "." +
		strconv.FormatInt(info.ModTime().UnixNano(), 36) + "." +
		strconv.FormatInt(changeTime(info), 36)
}

// isRacy reports whether another write could still give a file the same time. Whole seconds
// mean a file system with a coarse clock.
func isRacy(modified time.Time) bool {
	tick := 20 * time.Millisecond
	if modified.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(modified).Abs() < tick
}

// openContent reads a file's bytes, or a link's target.
func openContent(path string, info fs.FileInfo) (io.ReadCloser, error) {
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(path)
		return io.NopCloser(strings.NewReader(target)), err
	}
	return os.Open(path)
}

func copyFromDisk(w io.Writer, path string, info fs.FileInfo) error {
	content, err := openContent(path, info)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, content)
	return errors.Join(err, content.Close())
}
