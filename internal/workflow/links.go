package workflow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"pawl/internal/fspath"
	"pawl/internal/project"
)

// A link in the state folder may have come with the repository, and lead to any
// file or device. So nothing there is written, pruned or read through one.

var (
	errLink      = errors.New("it is a link, and pawl writes through none; remove it")
	errIrregular = errors.New("it is not a regular file")
)

// OwnPath makes the state folder, and returns a path in it that passes through no link.
func OwnPath(p *project.Project, elem ...string) (string, error) {
	path := p.StateDir()
	for _, name := range append([]string{""}, elem...) {
		if path = filepath.Join(path, name); fspath.IsLink(path) {
			return "", &fs.PathError{Op: "write", Path: path, Err: errLink}
		}
	}
	return path, p.MakeStateDir()
}

// ReadOwn reads a file of the state folder, provided that it is a regular one.
func ReadOwn(path string) ([]byte, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errIrregular}
	}
	return os.ReadFile(path)
}
