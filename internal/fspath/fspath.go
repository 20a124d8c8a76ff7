// Package fspath answers where a path really leads.
package fspath

import (
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is where Linux gives up on a chain of symlinks.
const maxLinks = 40

// Resolve returns the file that a write to the absolute path would reach. It
// follows dangling symlinks too, and keeps the parts that do not exist yet.
func Resolve(path string) string {
	links := maxLinks
	return resolve(path, &links)
}

func resolve(path string, links *int) string {
	if Exists(path) { // One look spares a walk from the top for each part that is yet to be made.
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
	}
	// Split, unlike Dir, leaves "link/.." for the file system to interpret.
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if parent == "" || name == "" {
		return filepath.Clean(path)
	}
	parent = resolve(parent, links)
	path = filepath.Join(parent, name)
	target, err := os.Readlink(path)
	if err != nil || *links == 0 {
		return path
	}
	*links--
	if !filepath.IsAbs(target) {
		target = parent + string(filepath.Separator) + target
	}
	return resolve(target, links)
}

// Within returns path relative to root, with forward slashes, and whether it
// is root (".") or lies below it. It compares names and follows no symlink.
func Within(root, path string) (string, bool) {
	rel, err := filepath.Rel(root, path)
	rel = filepath.ToSlash(rel)
	if err != nil || rel == ".." || strings.HasPrefix(rel, "../") {
		return "", false
	}
	return rel, true
}

// Holds reports whether path is root or lies below it, as Within judges that.
func Holds(root, path string) bool {
	_, ok := Within(root, path)
	return ok
}

// Exists reports whether anything has that name, a dangling symlink included.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsLink reports whether path is a symlink, dangling or not.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// IsFolder reports whether path is a folder, and not a link to one.
func IsFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// Spelling returns a clean, absolute path in the letter case that its files have on disk. That
// differs from the path given only where the file system ignores case, as in SRC for src.
func Spelling(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if dir == path {
		return path
	}
	dir = Spelling(dir)
	other := strings.ToUpper(name)
	if other == name {
		other = strings.ToLower(name)
	}
	if other != name && Exists(filepath.Join(dir, other)) && Exists(filepath.Join(dir, name)) {
		entries, _ := os.ReadDir(dir) // A folder that cannot be read leaves the name as it is.
		name = spelledAmong(entries, name)
	}
	return filepath.Join(dir, name)
}

// spelledAmong returns the entry that has just that name, or else one that differs only in case.
func spelledAmong(entries []os.DirEntry, name string) string {
	spelled := name
	for _, entry := range entries {
		if entry.Name() == name {
			return name
		}
		if strings.EqualFold(entry.Name(), name) {
			spelled = entry.Name()
		}
	}
	return spelled
}
