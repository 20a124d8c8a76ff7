package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/store"
)

// A link in the state folder may have come with the repository, and lead to any
// file or device. So nothing there is written, pruned or read through one.

var (
	errLink      = errors.New("it is a link, and pawl writes through none; remove it")
	errIrregular = errors.New("it is not a regular file")
)

// StateDir returns the project's StateFolder. A project below the root that
// has none shares the root's, if that exists.
func (p *Project) StateDir() string {
	own, shared := filepath.Join(p.Dir, StateFolder), filepath.Join(p.Root(), StateFolder)
	if own != shared && !fspath.Exists(own) && fspath.Exists(shared) {
		return shared
	}
	return own
}

// MakeStateDir makes sure that StateDir exists and stays out of git status.
func (p *Project) MakeStateDir() error {
	ignore := filepath.Join(p.StateDir(), ".gitignore")
	if fspath.Exists(ignore) {
		return nil
	}
	for _, path := range []string{p.StateDir(), ignore} {
		if fspath.IsLink(path) { // through it, the file could hide a folder of sources from git
			return fmt.Errorf("%s is a symbolic link, which pawl does not write through", path)
		}
	}
	return store.WriteFile(ignore, []byte("*\n"), 0o644)
}

// MakeStatePath makes the state folder, and returns a path in it that passes through no link.
func (p *Project) MakeStatePath(elem ...string) (string, error) {
	path := p.StateDir()
	for _, name := range append([]string{""}, elem...) {
		if path = filepath.Join(path, name); fspath.IsLink(path) {
			return "", &fs.PathError{Op: "write", Path: path, Err: errLink}
		}
	}
	return path, p.MakeStateDir()
}

// ReadStateFile reads a file of the state folder, provided that it is a regular one.
func ReadStateFile(path string) ([]byte, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errIrregular}
	}
	return os.ReadFile(path)
}

// LockState waits at most the timeout for the lock file of that name in StateDir.
func (p *Project) LockState(
	ctx context.Context, name string, timeout time.Duration,
) (unlock func(), err error) {
	path, err := p.MakeStatePath(name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return store.Lock(ctx, path)
}
