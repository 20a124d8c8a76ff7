// Package project finds the project that an event or a command is about, and holds what every
// gate needs of it.
//
// [Find] and [Here] return a [Project] after reading only a few files. From it come the settings
// in force, the paths of pawl's private records, and snapshots of the work tree. Package snapshot
// says what differs between two of those, and [Project.Changes] says which of that counts.
package project

import (
	"cmp"
	"os"
	"path/filepath"

	"pawl/internal/git"
	"pawl/internal/store"
)

// The folders of a project that never count as its content.
const (
	// StateFolder holds a project's workflow, manifest and handoffs.
	StateFolder = ".claude/asterweave"
	// WorktreesFolder holds the worktrees that pawl and Claude Code make.
	WorktreesFolder = ".claude/worktrees"
)

// Project is a folder that an agent works in. Its paths are free of symlinks.
type Project struct {
	// Dir is the work tree's root, or the folder below it where the host was started.
	Dir string
	// Tree is nil outside git.
	Tree *git.Tree
	// Store is pawl's private folder, which all of a repository's worktrees share.
	Store string

	// origin is set where the agent has left for another repository than it was started in.
	origin *Project

	// session is the one whose pinned settings apply, if usesPin.
	session  string
	usesPin  bool
	settings *settings
}

// Root returns the work tree's root, or Dir outside git.
func (p *Project) Root() string {
	if p.Tree != nil {
		return p.Tree.Root
	}
	return p.Dir
}

// Origin returns the project that the agent was started in, if it has since gone into another
// repository, and otherwise p. What must follow a session wherever it goes is stored there.
func (p *Project) Origin() *Project { return cmp.Or(p.origin, p) }

// StoreOf returns the Store of a work tree's repository.
func StoreOf(tree *git.Tree) string { return filepath.Join(tree.CommonDir, "pawl") }

// CacheFolder holds what pawl keeps outside any repository, in a folder named pawl.
func CacheFolder() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return os.TempDir()
	}
	return cache
}

// StorePath returns a path in the store. Pass untrusted ids through store.Name.
func (p *Project) StorePath(elem ...string) string {
	return filepath.Join(p.Store, filepath.Join(elem...))
}

// TreePath returns the path in the store of a file about this work tree alone.
func (p *Project) TreePath(name string) string {
	return p.StorePath("trees", store.Name(p.Root()), name)
}
