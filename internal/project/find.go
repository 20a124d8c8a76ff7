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
		return at(tree, startDir).from(at(nil, startDir))
	}
	for t := tree; t != nil; t = t.Outer() {
		if t.CommonDir == home.CommonDir {
			tree = t
			break
		}
	}
	p := at(home, "")
	if fspath.Exists(startDir) {
		p.Dir = fspath.Resolve(startDir)
	}
	if tree != nil && tree.Root != home.Root {
		return at(tree, "").from(p)
	}
	return p
}

// from notes where the agent was started, and returns p.
func (p *Project) from(start *Project) *Project {
	if start.Store != p.Store {
		p.origin = start
	}
	return p
}

// at returns the project at a work tree's root or, without one, at dir.
func at(tree *git.Tree, dir string) *Project {
	if tree != nil {
		return &Project{Dir: tree.Root, Tree: tree, Store: StoreOf(tree)}
	}
	dir = fspath.Resolve(dir)
	return &Project{Dir: dir, Store: filepath.Join(CacheFolder(), "pawl", store.Name(dir))}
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
				origin, _ := store.Cached[string](at(t, "").SessionPath(session, "origin"))
				return Find(cwd, cmp.Or(origin, startDir)), nil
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
	home = fspath.Resolve(home)
	for ; dir != top && dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !fspath.Exists(filepath.Join(dir, ".claude")) {
			continue
		}
		if fspath.Exists(filepath.Join(dir, StateFolder)) || len(config.ProjectFiles(dir)) > 0 {
			return dir
		}
	}
	return ""
}
