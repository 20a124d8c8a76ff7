package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/store"
)

// What is kept, for all of a user's projects together. What was used longest ago goes first.
const (
	KeptBytes = 2 << 30
	KeptAge   = 14 * 24 * time.Hour
	keptFiles = 50_000
)

// A commit that was never pushed can be amended away and pruned, so its objects are backed up
// within these bounds.
const (
	backupCommits = 10
	backupBytes   = 32 << 20
	backupTimeout = 2 * time.Second
)

var (
	// ErrNotKept means that a file's bytes were never kept, or have been dropped since.
	ErrNotKept = errors.New("pawl has no copy of it")
	// ErrOff means that the user has switched keeping off.
	ErrOff = errors.New("keeping copies is switched off")
)

// Kept is the folder that holds the bytes that git has no copy of, each under its hash. They can
// be secrets, so the folder is private to the user and lies outside every repository.
type Kept struct {
	// Dir is "" if the user has no state folder.
	Dir string
	// Off stops anything more from being kept.
	Off bool
}

// DefaultKept returns the folder pawl/kept in the user's state folder.
func DefaultKept() Kept {
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), os.Getenv("LOCALAPPDATA"))
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return Kept{}
		}
		state = filepath.Join(home, ".local", "state")
	}
	return Kept{Dir: filepath.Join(state, "pawl", "kept")}
}

// Size returns how many bytes are kept.
func (k Kept) Size() int64 { return store.Size(k.Dir) }

// Empty drops everything that is kept.
func (k Kept) Empty() error { return os.RemoveAll(k.Dir) }

// Trim drops what is past the limits, after that many bytes were added.
func (k Kept) Trim(added int64) {
	if k.Dir != "" {
		store.Limits{Bytes: KeptBytes, Entries: keptFiles, Age: KeptAge}.Trim(k.Dir, added)
	}
}

func (k Kept) prepare() error {
	switch {
	case k.Off:
		return ErrOff
	case k.Dir == "":
		return errors.New("there is no home folder to keep copies in")
	}
	return os.MkdirAll(k.Dir, 0o700)
}

// has reports whether bytes are kept under that name, and keeps them for longer.
func (k Kept) has(name string) bool {
	return k.Dir != "" && name != "" && store.Renew(filepath.Join(k.Dir, name))
}

// add keeps what it reads, and returns the name that it is kept under.
func (k Kept) add(content io.Reader) (name string, err error) {
	if err := k.prepare(); err != nil {
		return "", err
	}
	temp, err := os.CreateTemp(k.Dir, tempPattern)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	_, err = io.Copy(io.MultiWriter(temp, digest), content)
	name = hex.EncodeToString(digest.Sum(nil))
	if err = cmp.Or(err, temp.Close()); err == nil {
		err = store.Rename(temp.Name(), filepath.Join(k.Dir, name))
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return "", err
	}
	return name, nil
}

// copy writes out what is kept under a name. It fails, at the end, if that has been damaged.
func (k Kept) copy(w io.Writer, name string) error {
	path := filepath.Join(k.Dir, name)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	digest := sha256.New()
	_, err = io.Copy(io.MultiWriter(w, digest), file)
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	if hex.EncodeToString(digest.Sum(nil)) != name {
		_ = os.Remove(path) // The next snapshot keeps the file afresh, if it is still there.
		return fmt.Errorf("%w: its copy was damaged", ErrNotKept)
	}
	return nil
}

// backUp keeps a commit's objects safe from git gc, as far as the bounds allow. It tries once
// for each commit, and returns how many bytes it added.
func (k Kept) backUp(ctx context.Context, tree *git.Tree, commit string) (added int64) {
	name := backupName(commit)
	if commit == "" || k.has(name) || k.prepare() != nil {
		return 0
	}
	dir := filepath.Join(k.Dir, name)
	if os.Mkdir(dir, 0o700) != nil {
		return 0
	}
	ctx, cancel := context.WithTimeout(ctx, backupTimeout)
	defer cancel()
	if tree.BackUp(ctx, commit, backupCommits, dir, backupBytes) != nil {
		_ = tree.BackUp(ctx, commit, 1, dir, backupBytes) // The repository has them for now.
	}
	return store.Size(dir)
}

// backups returns the folders that hold backups of any of the commits.
func (k Kept) backups(commits []string) (dirs []string) {
	for _, commit := range commits {
		dir := filepath.Join(k.Dir, backupName(commit))
		if k.Dir != "" && commit != "" && fspath.Exists(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func backupName(commit string) string { return "commit-" + commit }
