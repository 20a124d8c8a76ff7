// Package git finds work trees, runs git in them, and reads its answers.
//
// [Find] reads only files, so it is cheap enough for every tool call. A [Tree] runs commands with
// paths taken literally and without git's optional locks, and long lists are handed over record by
// record. The package changes a repository only through commands that its callers spell out.
package git

import (
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/fspath"
)

// Tree is a work tree. Its paths are absolute and free of symlinks.
type Tree struct {
	Root string
	// GitDir is this work tree's own; CommonDir is shared by all of the repository's.
	GitDir, CommonDir string
}

// Find returns the first work tree at or above dir, which need not exist, or
// nil. It only reads files.
func Find(dir string) *Tree {
	if dir == "" {
		return nil
	}
	return Above(fspath.Resolve(dir))
}

// Above is [Find] for a path that is known to be free of symlinks.
func Above(dir string) *Tree {
	for ; ; dir = filepath.Dir(dir) {
		if t := At(dir); t != nil || dir == filepath.Dir(dir) {
			return t
		}
	}
}

// Outer returns the work tree that this one lies in, or nil.
func (t *Tree) Outer() *Tree {
	if parent := filepath.Dir(t.Root); parent != t.Root {
		return Find(parent)
	}
	return nil
}

// At returns the work tree whose root is exactly that real path, or nil.
func At(root string) *Tree {
	gitDir := filepath.Join(root, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return nil
	}
	commonDir := gitDir
	if !info.IsDir() {
		gitDir = follow(gitDir, "gitdir: ")
		if commonDir = follow(filepath.Join(gitDir, "commondir"), ""); commonDir == "" {
			commonDir = gitDir
		}
	}
	if gitDir == "" || !fspath.Exists(filepath.Join(gitDir, "HEAD")) {
		return nil
	}
	return &Tree{Root: root, GitDir: gitDir, CommonDir: commonDir}
}

// follow returns the path that one of git's pointer files holds, or "".
func follow(file, prefix string) string {
	path := readLine(file, prefix)
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return fspath.Resolve(path)
}

func readLine(file, prefix string) string {
	data, _ := os.ReadFile(file)
	if line, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix); ok {
		return line
	}
	return ""
}

// Linked reports whether git worktree add made this work tree.
func (t *Tree) Linked() bool { return t.GitDir != t.CommonDir }

// MainRoot returns the root of the main checkout, or "" for a bare repository.
func (t *Tree) MainRoot() string {
	switch {
	case !t.Linked():
		return t.Root
	case filepath.Base(t.CommonDir) == ".git":
		return filepath.Dir(t.CommonDir)
	}
	return ""
}

// Worktrees returns each of the repository's work trees that still exists, the main one first.
func (t *Tree) Worktrees() []*Tree {
	var trees []*Tree
	if root := t.MainRoot(); root != "" {
		trees = append(trees, &Tree{Root: root, GitDir: t.CommonDir, CommonDir: t.CommonDir})
	}
	entries, _ := os.ReadDir(filepath.Join(t.CommonDir, "worktrees"))
	for _, entry := range entries {
		gitDir := filepath.Join(t.CommonDir, "worktrees", entry.Name())
		if link := follow(filepath.Join(gitDir, "gitdir"), ""); link != "" && fspath.Exists(link) {
			root := filepath.Dir(link)
			trees = append(trees, &Tree{Root: root, GitDir: gitDir, CommonDir: t.CommonDir})
		}
	}
	return trees
}
