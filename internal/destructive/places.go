package destructive

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/shell"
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
		if temp != "" {
			p.temps = append(p.temps, filepath.Clean(temp), resolved(temp))
		}
	}
	if j.Tree == nil && slices.Contains(p.temps, p.root) {
		p.root = ""
	}
	j.places = p
	return p
}

// resolved is where a path leads, spelled as on disk. An unknown path stays "".
func resolved(path string) string {
	if path == "" {
		return ""
	}
	return fspath.Spelling(fspath.Resolve(path))
}

// holds is fspath.Holds for clean paths that may be unknown. It is asked about every pair of a
// target and an uncommitted file, so it first rules out the many that differ at their start.
func holds(folder, path string) bool {
	return folder != "" && len(path) >= len(folder) &&
		strings.EqualFold(path[:len(folder)], folder) && fspath.Holds(folder, path)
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

func (j *judgement) placeOf(path string) place {
	if slices.ContainsFunc(j.temporary, func(made string) bool { return holds(made, path) }) {
		return inTemp
	}
	folders := *j.folders()
	if j.command.Where == shell.Remote {
		folders.root = ""
	}
	return folders.of(path)
}

// Caches that no name tells, below the root and below the home folder.
const (
	systemCaches = "/var/cache /var/lib/apt/lists"
	userCaches   = ".npm .m2/repository .cargo/registry .bun/install/cache .nuget/packages " +
		"go/pkg/mod .rustup/tmp Library/Caches .local/share/pnpm/store"
)

// isCache reports whether a path outside the project lies in a cache or among installed packages.
// The folders above the project do not count: it may itself lie in one that is named so.
func (p *places) isCache(path string) bool {
	for cache := range strings.FieldsSeq(systemCaches) {
		if holds(filepath.FromSlash(cache), path) {
			return true
		}
	}
	for cache := range strings.FieldsSeq(userCaches) {
		if p.home != "" && holds(filepath.Join(p.home, cache), path) {
			return true
		}
	}
	for at := path; at != filepath.Dir(at) && !holds(at, p.root) && !holds(at, p.home); {
		// Gradle keeps the user's settings and keys beside its caches.
		hasSettings := at == path && at == filepath.Join(p.home, ".gradle")
		if isRemade(filepath.Base(at)+"/") && !hasSettings {
			return true
		}
		at = filepath.Dir(at)
	}
	return false
}

// realPaths lists what a word names for rm, which follows a last symlink only if a slash comes
// after it.
func realPaths(c shell.Command, word shell.Word) []string {
	paths := c.Paths(word)
	follows := strings.HasSuffix(word.Text, "/") || path.Base(word.Text) == "."
	for i, p := range paths {
		switch {
		case c.Where == shell.Remote || !filepath.IsAbs(p):
		case follows:
			paths[i] = resolved(p)
		default:
			paths[i] = realPath(p)
		}
	}
	return paths
}

// realPath resolves all of a path's symlinks but the last.
func realPath(path string) string {
	return fspath.Spelling(filepath.Join(fspath.Resolve(filepath.Dir(path)), filepath.Base(path)))
}

// isProjects reports whether a work tree, which may be nil, belongs to the project's repository.
func (j *judgement) isProjects(tree *git.Tree) bool {
	return tree != nil && j.Tree != nil && tree.CommonDir == j.Tree.CommonDir
}
