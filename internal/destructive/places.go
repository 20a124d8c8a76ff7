package destructive

import (
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
)

// place is where a path lies, as far as removing it goes.
type place int

const (
	outside place = iota
	systemRoot
	// home is the home folder, or one above it.
	home
	// tempRoot is a temp folder itself, and inTemp is below one.
	tempRoot
	inTemp
	treeRoot
	inTree
	inGitDir
)

// places holds the folders that decide a place, with symlinks resolved.
type places struct {
	root, home string
	temps      []string
}

func (j *judgement) folders() *places {
	if j.places != nil {
		return j.places
	}
	p := &places{home: resolved(j.Env.Home), root: resolved(j.Dir)}
	if j.Tree != nil {
		p.root = j.Tree.Root
	} else if holds(p.root, p.home) {
		p.root = "" // an agent started at home has no project to work in
	}
	for _, temp := range []string{j.Env.TempDir, "/tmp", "/var/tmp", "/dev/shm"} {
		p.temps = append(p.temps, temp, resolved(temp))
	}
	if j.Tree == nil && slices.Contains(p.temps, p.root) {
		p.root = ""
	}
	j.places = p
	return p
}

func resolved(path string) string {
	if path == "" {
		return ""
	}
	return fspath.Resolve(path)
}

// holds is fspath.Holds for paths that may be unknown.
func holds(folder, path string) bool {
	return folder != "" && path != "" && fspath.Holds(folder, path)
}

// of places a path by the innermost folder that holds it, since a work tree or a
// home can lie in a temp folder and the other way round.
func (p *places) of(path string) place {
	switch {
	case path == filepath.Dir(path) || len(path) == 2 && path[1] == ':':
		return systemRoot
	case holds(path, p.home):
		return home
	}
	at, inner := outside, ""
	if holds(p.home, path) {
		inner = p.home
	}
	if rel, ok := fspath.Within(p.root, path); ok && p.root != "" {
		at, inner = placeInTree(rel), p.root
	}
	for _, temp := range p.temps {
		if holds(temp, path) && len(temp) > max(len(inner), 1) {
			at, inner = inTemp, temp
		}
	}
	switch {
	case at == inTemp && path == inner:
		return tempRoot
	case at == inTemp && holds(path, p.root):
		return treeRoot
	}
	return at
}

// isTemporary reports whether path would be in a temp folder if no project held it.
func (p *places) isTemporary(path string) bool {
	return (&places{home: p.home, temps: p.temps}).of(path) == inTemp
}

func placeInTree(rel string) place {
	switch top, _, _ := strings.Cut(rel, "/"); top {
	case ".":
		return treeRoot
	case ".git":
		return inGitDir
	}
	return inTree
}

// rule is the one that stops the removal of a whole folder at the place, if any does outright.
func (at place) rule() string {
	switch at {
	case systemRoot:
		return removeRoot
	case home:
		return removeHome
	case outside, tempRoot:
		return removeOutside
	case treeRoot:
		return removeWorkTree
	case inGitDir:
		return removeGitDir
	}
	return ""
}
