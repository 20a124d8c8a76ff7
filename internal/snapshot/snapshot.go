// Package snapshot records what a work tree holds at one moment, with one id and with its bytes.
//
// A [Snapshot] is a commit, HEAD, and a manifest: the sorted list of the files that differ from
// that commit. [Store.Take] makes one from a single git status. Git has the bytes of the
// committed files, and [Kept] has those of the others, so a snapshot can be compared with
// another, read, laid out in another folder and put back, long after the work tree has moved on.
//
// Small ignored files, such as .env or a local database, are part of a snapshot. Other ignored
// files, and whole folders of generated ones, are listed as [File.Unknown], so that no change to
// an ignore rule makes them look new or deleted.
//
// Manifests are streamed, never loaded, so memory does not grow with the number of files.
// Nothing is written to the repository's index, refs, objects or LFS store.
package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"strings"

	"pawl/internal/git"
)

// ID names all of a snapshot's content, the ignored files that it holds included. It depends on
// nothing else, so staging and committing leave it as it is.
type ID string

// Snapshot is a work tree's content at one moment. It never changes.
type Snapshot struct {
	ID ID
	// Head is the commit that was checked out. It is "" before the first commit and without git.
	Head string
	// NoGit marks a snapshot from [Store.TakeWithoutGit].
	NoGit bool

	dirty    bool
	ref      Ref
	manifest manifest
	store    *Store
}

// Dirty reports whether the snapshot differs from its Head, ignored files aside.
func (s *Snapshot) Dirty() bool { return s.dirty }

// Ref returns the name under which [Store.OpenRef] finds exactly this snapshot.
func (s *Snapshot) Ref() Ref { return s.ref }

// File is what a snapshot holds at one path. The zero value is no file.
type File struct {
	// Version is the mode and the object that git would give the file. Where pawl did not read
	// the file, the object is "@" and a mark made of its size and times.
	Version git.Version
	// Uncommitted means that the snapshot's Head does not have this version.
	Uncommitted bool
	// Untracked and Ignored are as git status has them, so at most one is set.
	Untracked, Ignored bool
	// Unknown means that the snapshot cannot say what is at the path, which is ignored and not
	// small, or lies in a folder that is recorded only as a whole.
	Unknown bool
	// Size and Perm are known for the files that differ from Head, and zero for the others.
	Size int64
	Perm fs.FileMode

	// mark changes whenever the file does, but for a write in the same tick of the clock.
	// If one could have followed, the mark is racy.
	mark string
	racy bool
	// kept is the name of the file's bytes in [Kept], or the Ref of a nested repository.
	kept string
}

// Exists reports whether there is known to be a file.
func (f File) Exists() bool { return f.Version != "" }

// IsRegular reports whether it is an ordinary file, and no link, folder or repository.
func (f File) IsRegular() bool {
	return f.Version.Mode() == git.ModeFile || f.Version.Mode() == git.ModeExecutable
}

// IsLink reports whether it is a symbolic link.
func (f File) IsLink() bool { return f.Version.Mode() == git.ModeSymlink }

// IsRepository reports whether it is a submodule or another repository inside the work tree.
func (f File) IsRepository() bool { return f.Version.Mode() == git.ModeSubmodule }

// Same reports whether two files are alike in all that is known of both. Beyond their versions
// that can be permissions, and bytes that git's filters would hide.
func (f File) Same(other File) bool {
	switch {
	case f.Perm != 0 && other.Perm != 0 && f.Perm != other.Perm:
		return false
	case f.IsRepository() || f.Version.Mode() != other.Version.Mode():
		return f.Version == other.Version
	case f.kept != "" && other.kept != "":
		return f.kept == other.kept
	}
	return f.Version == other.Version || f.mark != "" && f.mark == other.mark
}

// Change is a path whose file differs between two snapshots. The path is relative to the root,
// with forward slashes. It ends in one for a generated folder that is recorded as a whole.
type Change struct {
	Path     string
	From, To File
}

// ModeOnly reports whether the file's bytes are as they were.
func (c Change) ModeOnly() bool { return c.From.Version.Object() == c.To.Version.Object() }

// Diff visits the paths that differ from an earlier snapshot, in order, until visit returns
// false. It looks inside a nested repository that both have. It starts git only where commits
// differ.
func (s *Snapshot) Diff(ctx context.Context, earlier *Snapshot, visit func(Change) bool) error {
	if s.ID == earlier.ID {
		return nil
	}
	return s.Compare(ctx, earlier, func(c Change) bool {
		return c.From.Version == c.To.Version || visit(c)
	})
}

// Compare is [Snapshot.Diff] that also visits the paths that either snapshot lists and that
// have the same version in both. Their permissions or line ends can still differ.
func (s *Snapshot) Compare(ctx context.Context, earlier *Snapshot, visit func(Change) bool) error {
	between, err := s.store.differences(ctx, earlier.Head, s.Head)
	if err != nil {
		return err
	}
	before, after := side{cursor: earlier.manifest.start()}, side{cursor: s.manifest.start()}
	for more := true; more && ctx.Err() == nil; {
		next := lowest(before.cursor, after.cursor, between)
		if next == nil {
			break
		}
		// A path that the commits agree on has the same base in whichever manifest lists it.
		path, from, to := next.path, next.base, next.base
		if moved, ok := between.take(path); ok {
			from, to = moved.base, moved.Version
		}
		change := Change{path, before.file(path, from), after.file(path, to)}
		more = s.visitInside(ctx, change, visit)
	}
	return cmp.Or(ctx.Err(), before.err, after.err, between.err)
}

// visitInside visits the changes within a nested repository or, failing that, the change itself.
func (s *Snapshot) visitInside(ctx context.Context, c Change, visit func(Change) bool) (more bool) {
	if !c.From.IsRepository() || !c.To.IsRepository() || c.From.Version == c.To.Version {
		return visit(c)
	}
	before, beforeErr := s.store.openNested(ctx, c.Path, c.From)
	after, afterErr := s.store.openNested(ctx, c.Path, c.To)
	if beforeErr != nil || afterErr != nil {
		return visit(c)
	}
	more = true
	err := after.Compare(ctx, before, func(inner Change) bool {
		inner.Path = c.Path + "/" + inner.Path
		more = visit(inner)
		return more
	})
	return more && (err == nil || visit(c))
}

// side reads one manifest of a comparison, and remembers the last unknown folder in it.
type side struct {
	*cursor
	unknown entry
}

// file returns what the snapshot holds at a path, given the version that its Head has there.
func (s *side) file(path string, committed git.Version) File {
	if e, ok := s.take(path); ok {
		if strings.HasSuffix(path, "/") && !s.inUnknown(path) {
			s.unknown = e
		}
		return e.File
	}
	if committed == "" && s.inUnknown(path) {
		return s.unknown.inside()
	}
	return File{Version: committed}
}

func (s *side) inUnknown(path string) bool {
	return s.unknown.path != "" && strings.HasPrefix(path, s.unknown.path)
}

// Walk visits each file in order, until visit returns false. A nested repository is one file.
func (s *Snapshot) Walk(ctx context.Context, visit func(path string, f File) bool) error {
	return s.Compare(ctx, &Snapshot{store: s.store}, func(c Change) bool {
		return !c.To.Exists() || c.To.Unknown || visit(c.Path, c.To)
	})
}

// Uncommitted visits the paths at which the snapshot differs from its Head, ignored and unknown
// ones too, in order and until visit returns false. Each change is from Head. It starts no process.
func (s *Snapshot) Uncommitted(visit func(Change) bool) error {
	c := s.manifest.start()
	for ; c.valid; c.advance() {
		change := Change{c.path, File{Version: c.base}, c.File}
		if (c.Uncommitted || c.Unknown) && !visit(change) {
			break
		}
	}
	return c.err
}

// Stat returns what the snapshot holds at a path, which may lie in a nested repository. It
// starts git for a path that the manifest does not list.
func (s *Snapshot) Stat(ctx context.Context, path string) (File, error) {
	s, path, err := s.owner(ctx, path)
	if err != nil {
		return File{}, err
	}
	if e, ok := s.manifest.find(path); ok {
		return e.File, nil
	}
	var file File
	err = s.store.objects(s.Head).EachFile(ctx, s.Head, func(found string, v git.Version) {
		if found == path {
			file.Version = v
		}
	}, path)
	if err != nil || file.Exists() {
		return file, err
	}
	return s.listed(path), nil
}

// StatUncommitted is [Snapshot.Stat] that gives the zero File for a file that is as Head has it.
// It starts no process, but for a path in a nested repository.
func (s *Snapshot) StatUncommitted(ctx context.Context, path string) (File, error) {
	s, path, err := s.owner(ctx, path)
	if err != nil {
		return File{}, err
	}
	if file := s.listed(path); file.Uncommitted || file.Unknown {
		return file, nil
	}
	return File{}, nil
}

// listed returns what the manifest alone says of a path.
func (s *Snapshot) listed(path string) File {
	if e, ok := s.manifest.find(path); ok {
		return e.File
	}
	for _, folder := range append(foldersAbove(path), path) {
		if e, ok := s.manifest.find(folder + "/"); ok {
			return e.inside()
		}
	}
	return File{}
}

// Each visits every path that the manifest lists, in order. For a snapshot from [Store.Save]
// those are all that it has, and those that had no file.
func (s *Snapshot) Each(visit func(path string, f File)) error {
	c := s.manifest.start()
	for ; c.valid; c.advance() {
		visit(c.path, c.File)
	}
	return c.err
}

// owner returns the snapshot of the innermost repository that holds a path, and the path in it.
func (s *Snapshot) owner(ctx context.Context, path string) (*Snapshot, string, error) {
	for _, folder := range foldersAbove(path) {
		if git.At(s.store.abs(folder)) == nil {
			continue
		}
		file, err := s.Stat(ctx, folder)
		if err != nil || !file.IsRepository() {
			return s, path, err
		}
		nested, err := s.store.openNested(ctx, folder, file)
		if err != nil {
			return nil, "", err
		}
		return nested.owner(ctx, path[len(folder)+1:])
	}
	return s, path, nil
}

// foldersAbove lists the folders that lead to a path, outermost first.
func foldersAbove(path string) (folders []string) {
	for i := range len(path) {
		if path[i] == '/' {
			folders = append(folders, path[:i])
		}
	}
	return folders
}

// sum is a hash of a set of files that does not depend on their order. So the sum of a snapshot
// follows from that of its commit, by taking out and putting in only the files that differ.
type sum [2]uint64

// replace takes one version of a file out and puts another in.
func (s *sum) replace(path string, from, to git.Version) {
	out, in := sumOf(path, from), sumOf(path, to)
	for i := range s {
		s[i] += in[i] - out[i]
	}
}

func sumOf(path string, v git.Version) sum {
	if v == "" {
		return sum{}
	}
	digest := sha256.Sum256([]byte(string(v) + "\x00" + path))
	return sum{binary.BigEndian.Uint64(digest[:8]), binary.BigEndian.Uint64(digest[8:])}
}

func (s sum) String() string { return fmt.Sprintf("%016x%016x", s[0], s[1]) }
