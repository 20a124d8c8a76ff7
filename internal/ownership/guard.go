package ownership

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
)

// JudgeFile rules on a file tool's write to an absolute path, by where it really leads.
func (b *Boundary) JudgeFile(path string) Ruling {
	if named, inside := b.relative(path); inside && b.protects(named) {
		return Ruling{Path: named, Reason: Protected}
	}
	return b.withOwner(b.judgeTarget(b.resolve(path)))
}

// resolve is fspath.Resolve, which it can skip for a plain path below the root.
func (b *Boundary) resolve(path string) string {
	const separator = string(filepath.Separator)
	below, inside := strings.CutPrefix(path, b.Root+separator)
	if !inside || !filepath.IsLocal(below) || filepath.Clean(below) != below || runtime.GOOS == "windows" {
		return fspath.Resolve(path)
	}
	dir := b.Root
	for name := range strings.SplitSeq(below, separator) {
		dir += separator + name
		info, err := os.Lstat(dir)
		if err != nil {
			break
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			return fspath.Resolve(path)
		}
	}
	return path
}

func (b *Boundary) judgeTarget(target string) Ruling {
	rel, inside := b.relative(target)
	switch {
	case (!inside || b.Tree != nil && b.nestsRepository(rel)) && b.inOtherWorktree(target):
		return Ruling{Path: target, Reason: OtherWorktree}
	case !inside:
		return Ruling{Path: target, Reason: OutsideTree}
	}
	return b.decide(rel)
}

// relative is fspath.Within for the root, by its file system's case rules.
func (b *Boundary) relative(path string) (string, bool) {
	if n := len(b.Root); len(path) >= n && b.foldsCase() && strings.EqualFold(path[:n], b.Root) {
		path = b.Root + path[n:]
	}
	return fspath.Within(b.Root, path)
}

// Contains reports whether a real path lies in the folder that the boundary rules.
func (b *Boundary) Contains(path string) bool {
	_, inside := b.relative(path)
	return inside
}

// nestsRepository looks for a .git on the way down to a path, which is cheaper than finding its work tree.
func (b *Boundary) nestsRepository(rel string) bool {
	for dir := rel; dir != "."; dir = filepath.Dir(dir) {
		if fspath.Exists(filepath.Join(b.Root, dir, ".git")) {
			return true
		}
	}
	return false
}

func (b *Boundary) inOtherWorktree(target string) bool {
	if b.Tree == nil {
		return false
	}
	if fspath.Holds(b.Tree.CommonDir, target) {
		return true
	}
	for tree := git.Find(target); tree != nil; tree = tree.Outer() {
		if tree.CommonDir == b.Tree.CommonDir {
			return b.fold(tree.Root) != b.fold(b.Tree.Root)
		}
	}
	return false
}
