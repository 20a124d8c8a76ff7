// Package project finds the project that an event or a command is about, and
// holds what every gate needs of it: its settings, its content and its store.
package project

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"pawl/internal/config"
	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/store"
)

// StateFolder holds a project's workflow, manifest and handoffs.
const StateFolder = ".claude/asterweave"

// Project is a folder that an agent works in. Its paths are free of symlinks.
type Project struct {
	// Dir is the work tree's root, or the folder below it where the host was started.
	Dir string
	// Tree is nil outside git.
	Tree *git.Tree
	// Store is pawl's private folder, which all of a repository's worktrees share.
	Store string

	// session is the one whose pinned settings apply, if usesPin.
	session  string
	usesPin  bool
	settings *settings
	// latest is what Content last read.
	latest git.Snapshot
}

// Find returns the project of an agent that is in cwd and was started in
// startDir, which may be "". Neither folder need exist.
func Find(cwd, startDir string) *Project {
	tree := git.Find(cwd)
	if startDir == "" && tree == nil {
		cwd = fspath.Resolve(cwd)
		return at(nil, cmp.Or(nearestMarked(cwd, ""), cwd))
	}
	if startDir == "" || tree != nil && startDir == tree.Root {
		return at(tree, "")
	}
	home := git.Find(startDir)
	if home == nil {
		return at(tree, startDir)
	}
	for t := tree; t != nil; t = t.Outer() {
		if t.CommonDir == home.CommonDir {
			tree = t
			break
		}
	}
	if tree != nil && tree.Root != home.Root {
		return at(tree, "")
	}
	p := at(home, "")
	if fspath.Exists(startDir) {
		p.Dir = fspath.Resolve(startDir)
	}
	return p
}

// at returns the project at a work tree's root or, without one, at dir.
func at(tree *git.Tree, dir string) *Project {
	if tree != nil {
		return &Project{Dir: tree.Root, Tree: tree, Store: filepath.Join(tree.CommonDir, "pawl")}
	}
	dir = fspath.Resolve(dir)
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return &Project{Dir: dir, Store: filepath.Join(cache, "pawl", store.Name(dir))}
}

// Here returns the project for a command run in the working folder. An agent's
// shell is not told where its host was started, so the hooks leave word of it.
func Here() (*Project, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot tell the working folder: %w", err)
	}
	if startDir := os.Getenv("CLAUDE_PROJECT_DIR"); startDir != "" {
		return Find(cwd, startDir), nil
	}
	p := Find(cwd, "")
	if p.Tree == nil {
		return p, nil
	}
	if session := host.ShellSession(); session != "" {
		for t := p.Tree; t != nil; t = t.Outer() {
			if startDir := at(t, "").startDir(session); startDir != "" {
				return Find(cwd, startDir), nil
			}
		}
	}
	p.Dir = cmp.Or(nearestMarked(fspath.Resolve(cwd), p.Dir), p.Dir)
	return p, nil
}

// nearestMarked returns the first folder from dir upwards that has pawl's state
// or settings. It looks neither at top nor at the user's home, nor beyond them.
func nearestMarked(dir, top string) string {
	home, _ := os.UserHomeDir()
	for home = fspath.Resolve(home); dir != top && dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if fspath.Exists(filepath.Join(dir, ".claude")) && (fspath.Exists(filepath.Join(dir, StateFolder)) || len(config.ProjectFiles(dir)) > 0) {
			return dir
		}
	}
	return ""
}

// Root returns the work tree's root, or Dir outside git.
func (p *Project) Root() string {
	if p.Tree != nil {
		return p.Tree.Root
	}
	return p.Dir
}

// StorePath returns a path in the store. Pass untrusted ids through store.Name.
func (p *Project) StorePath(elem ...string) string {
	return filepath.Join(p.Store, filepath.Join(elem...))
}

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
