package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pawl/internal/git"
	"pawl/internal/store"
)

// What a repository keeps of its manifests.
const (
	manifestBytes = 256 << 20
	manifestFiles = 4000
	manifestAge   = 30 * 24 * time.Hour
)

// headerFormat is the first line of a stored manifest: the snapshot's ID, Head, Dirty and NoGit.
const headerFormat = "pawl snapshot 1 %q %q %t %t\n"

// tempPattern names the files that are still being written.
const tempPattern = "pawl-*.tmp"

// ErrNotFound means that a snapshot was never stored, has been dropped or is damaged.
var ErrNotFound = errors.New("the snapshot is no longer stored")

// Ref names one stored snapshot exactly. Snapshots with the same [ID] have the same content,
// but can differ in their Head, in what is tracked, and in permissions. Only putting files back
// needs to tell them apart.
type Ref string

// Store takes and opens the snapshots of one work tree.
type Store struct {
	// Root is the work tree's root, and Tree is nil outside git.
	Root string
	Tree *git.Tree
	// Dir holds the manifests, which have names and hashes and no content. A repository's work
	// trees share it. If it cannot be written, snapshots can be taken but not opened later.
	Dir string
	// Kept holds the bytes that git has no copy of.
	Kept Kept
	// Skip picks the paths that are no part of any snapshot. A folder's path ends in a slash.
	Skip func(path string) bool

	// nested is set for a repository inside the work tree. Git status names one only while it has
	// changes, so its ignored files would come and go, and are left unknown.
	nested bool
}

// split returns the folder that a snapshot's path starts from, and the rest of it. Only
// [Store.Save] records absolute paths.
func (s *Store) split(path string) (root, rest string) {
	if filepath.IsAbs(path) {
		return filepath.Split(path)
	}
	return s.Root, path
}

func (s *Store) abs(path string) string {
	root, rest := s.split(path)
	return filepath.Join(root, rest)
}

func (s *Store) newWriter() *writer { return &writer{dir: s.Dir} }

// Open returns the last snapshot that was stored with that content, or [ErrNotFound].
func (s *Store) Open(id ID) (*Snapshot, error) {
	path := s.idPath(id)
	ref, _ := store.Cached[Ref](path)
	store.Renew(path)
	return s.OpenRef(ref)
}

func (s *Store) idPath(id ID) string { return filepath.Join(s.Dir, "id-"+store.Name(string(id))) }

// OpenRef returns the snapshot that [Snapshot.Ref] named, or [ErrNotFound].
func (s *Store) OpenRef(ref Ref) (*Snapshot, error) {
	if !isHash(string(ref)) {
		return nil, ErrNotFound
	}
	path := filepath.Join(s.Dir, string(ref))
	whole, err := openManifest(path)
	if err != nil || refOf(whole.reader(0)) != ref {
		return nil, ErrNotFound
	}
	store.Renew(path)
	header, _ := bufio.NewReader(whole.reader(0)).ReadString('\n')
	whole.offset, whole.size = int64(len(header)), whole.size-int64(len(header))
	found := &Snapshot{ref: ref, manifest: whole, store: s}
	_, err = fmt.Sscanf(header, headerFormat, &found.ID, &found.Head, &found.dirty, &found.NoGit)
	if err != nil {
		return nil, ErrNotFound
	}
	return found, nil
}

// openManifest reads a short file whole. A long one stays open until it is garbage.
func openManifest(path string) (manifest, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > memoryLimit {
		file, err := os.Open(path)
		return manifest{data: file, size: info.Size()}, err
	}
	data, err := os.ReadFile(path)
	return manifest{data: bytes.NewReader(data), size: int64(len(data))}, err
}

// refOf hashes a stored manifest, so that its name also shows whether it is damaged.
func refOf(r io.Reader) Ref {
	digest := sha256.New()
	_, _ = io.Copy(digest, r) // After an error the hash matches nothing.
	return Ref(hex.EncodeToString(digest.Sum(nil)))
}

func isHash(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdef") == "" }

// OfCommit returns the snapshot of a clean checkout of a revision, which has no ignored files.
// The revision "" gives the empty snapshot.
func (s *Store) OfCommit(ctx context.Context, rev string) (*Snapshot, error) {
	if s.Tree == nil {
		return nil, git.ErrUnusable
	}
	if rev != "" {
		commit, err := s.Tree.Run(ctx, "rev-parse", "--verify", "--end-of-options", rev+"^{commit}")
		if err != nil {
			return nil, err
		}
		rev = commit
	}
	return s.assemble(ctx, &Snapshot{Head: rev}, s.newWriter(), nil)
}

// On returns the snapshot's uncommitted and ignored files laid over another commit. That is what
// the work tree would have held, had it been on that commit.
func (s *Snapshot) On(ctx context.Context, commit string) (*Snapshot, error) {
	committed, err := s.store.differences(ctx, s.Head, commit)
	if err != nil {
		return nil, err
	}
	out := s.store.newWriter()
	err = s.Uncommitted(func(c Change) bool {
		e := entry{path: c.Path, base: c.From.Version, File: c.To}
		if moved, ok := committed.take(c.Path); ok {
			e.base = moved.Version
		}
		out.add(e)
		return true
	})
	if err := cmp.Or(err, committed.err); err != nil {
		return nil, err
	}
	return s.store.assemble(ctx, &Snapshot{Head: commit}, out, nil)
}

// differences lists the files that differ between two commits, each with the first as its base.
func (s *Store) differences(ctx context.Context, from, to string) (*cursor, error) {
	out := s.newWriter()
	err := s.objects(from, to).EachDifference(ctx, from, to, func(path string, a, b git.Version) {
		out.add(entry{path: path, base: a, File: File{Version: b}})
	})
	list := out.finish()
	return list.start(), cmp.Or(err, out.err)
}

// ImportV1 opens a snapshot as pawl's first release packed it into turns and handoffs: in
// base64, a commit and five fields for each file, between NULs. It has versions but no bytes.
func (s *Store) ImportV1(ctx context.Context, packed string) (*Snapshot, error) {
	const fields = 5
	data, err := base64.StdEncoding.DecodeString(packed)
	f := strings.Split(string(data), "\x00")
	head := f[0]
	if err != nil || len(f)%fields != 1 || head != "" && !isHash(head) {
		return nil, errDamaged
	}
	if s.Tree == nil {
		return nil, git.ErrUnusable
	}
	entries := sorter{out: s.newWriter()}
	for f = f[1:]; len(f) > 0; f = f[fields:] {
		file := File{Version: git.Version(f[1]), Untracked: f[3] != ""}
		entries.add(entry{path: f[0], base: git.Version(f[2]), File: file})
	}
	return s.assemble(ctx, &Snapshot{Head: head}, entries.sorted(), nil)
}

// assemble completes a snapshot with its manifest and its id, and stores it unless it is the
// earlier one again.
func (s *Store) assemble(
	ctx context.Context, snap *Snapshot, entries *writer, earlier *Snapshot,
) (*Snapshot, error) {
	snap.store, snap.manifest = s, entries.finish()
	if entries.err != nil {
		return nil, entries.err
	}
	total, err := s.sumOfCommit(ctx, snap.Head)
	if err != nil {
		return nil, err
	}
	err = snap.Uncommitted(func(c Change) bool {
		total.replace(c.Path, c.From.Version, c.To.Version)
		snap.dirty = snap.dirty || !c.To.Ignored || c.From.Exists()
		return true
	})
	if err != nil {
		return nil, err
	}
	snap.ID = ID(total.String())
	snap.ref = refOf(snap.stored())
	unchanged := earlier != nil && earlier.ref == snap.ref
	if !unchanged || !store.Renew(s.idPath(snap.ID)) {
		s.save(snap)
	}
	return snap, nil
}

// stored reads the snapshot in the form that it is stored in.
func (s *Snapshot) stored() io.Reader {
	header := fmt.Sprintf(headerFormat, s.ID, s.Head, s.dirty, s.NoGit)
	return io.MultiReader(strings.NewReader(header), s.manifest.reader(0))
}

// save stores a manifest. One that cannot be stored is still good to its caller, and whoever
// opens it later gets ErrNotFound.
func (s *Store) save(snap *Snapshot) {
	if store.CacheStream(filepath.Join(s.Dir, string(snap.ref)), snap.stored()) == nil {
		_ = store.Cache(s.idPath(snap.ID), snap.ref)
	}
	limits := store.Limits{Entries: manifestFiles, Age: manifestAge}
	limits.Bytes = max(manifestBytes, 4*snap.manifest.size) // A turn's start and end must fit.
	limits.Trim(s.Dir, snap.manifest.size)
}

// sumOfCommit lists a commit's files the first time that it is asked about that commit.
func (s *Store) sumOfCommit(ctx context.Context, commit string) (sum, error) {
	if commit == "" {
		return sum{}, nil
	}
	path := filepath.Join(s.Dir, "sum-"+commit)
	total, err := store.Cached[sum](path)
	if err == nil {
		return total, nil
	}
	err = s.objects(commit).EachFile(ctx, commit, func(path string, v git.Version) {
		total.replace(path, "", v)
	})
	if err == nil {
		_ = store.Cache(path, total) // Without it the files are listed again.
	}
	return total, err
}

// objects reads the repository, and the backups of the given commits.
func (s *Store) objects(commits ...string) git.Objects {
	return git.Objects{Tree: s.Tree, Backups: s.Kept.backups(commits)}
}

// nestedStore returns the store of the repository at a path, or nil if there is none now.
func (s *Store) nestedStore(path string) *Store {
	tree := git.At(s.abs(path))
	if tree == nil {
		return nil
	}
	return &Store{Root: tree.Root, Tree: tree, Dir: s.Dir, Kept: s.Kept, Skip: s.Skip, nested: true}
}

// openNested returns what a nested repository held when it was that file.
func (s *Store) openNested(ctx context.Context, path string, f File) (*Snapshot, error) {
	nested := s.nestedStore(path)
	switch {
	case nested == nil:
		return nil, fmt.Errorf("%s is no longer a repository: %w", path, ErrNotKept)
	case f.kept != "":
		return nested.OpenRef(Ref(f.kept))
	}
	return nested.OfCommit(ctx, f.Version.Object())
}
