package ownership

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/shell"
)

// JudgeShell rules on one write of a command line. Beyond what a file tool may
// write, it lets through devices, temp files and what git ignores.
func (b *Boundary) JudgeShell(ctx context.Context, w shell.Write) Ruling {
	if IsDevice(w.Path) {
		return Ruling{}
	}
	if named, inside := b.relative(w.Path); inside && b.protects(named) {
		return Ruling{Path: named, Reason: Protected}
	}
	target := b.target(w)
	r := b.judgeTarget(target)
	info, err := os.Lstat(target)
	folder := err == nil && info.IsDir()
	switch {
	case w.Folder && !w.Removes && folder:
		return Ruling{} // This is mkdir -p of a folder that exists.
	case r.Reason == Protected || r.Reason == OtherWorktree:
		return r
	case w.Removes && w.Recursive && folder:
		if inside := b.firstProtectedIn(target); inside.Reason != Allowed {
			return inside
		}
	}
	switch {
	case r.Reason == OutsideTree:
		if IsDevice(target) || isTemp(target) && !b.inOwnTree(target) {
			return Ruling{}
		}
		return r
	case w.Removes && w.Recursive && folder:
		return b.judgeContents(ctx, r)
	case w.Removes && err != nil && strings.Contains(r.Path, "*") &&
		b.withOwner(r).Reason == Unowned:
		return Ruling{} // The wildcard matched nothing.
	case r.Reason == Allowed:
		return r
	}
	reachesIn := w.Folder || folder || w.Recursive && err != nil
	if reachesIn && b.mayOwnPartOf(r.Path) || b.ignored(ctx, target, w.Folder || w.Recursive) {
		return Ruling{}
	}
	if reachesIn {
		if inside := b.Decide(r.Path + "/*"); inside.Reason != Unowned {
			inside.Path = r.Path
			return inside
		}
	}
	return b.withOwner(r)
}

// target returns the real path of a shell write. A link that is removed is not followed.
func (b *Boundary) target(w shell.Write) string {
	if dir, name := filepath.Split(w.Path); w.Removes && name != "" && name != "." && name != ".." {
		return filepath.Join(fspath.Resolve(dir), name)
	}
	return fspath.Resolve(w.Path)
}

// firstProtectedIn finds the manifest or a work tree inside a folder that is to be removed.
func (b *Boundary) firstProtectedIn(folder string) Ruling {
	if fspath.Holds(b.fold(folder), b.fold(filepath.Join(b.Root, ManifestPath))) {
		return Ruling{Path: ManifestPath, Reason: Protected}
	}
	if b.Tree != nil {
		for _, tree := range b.Tree.Worktrees() {
			if fspath.Holds(folder, tree.Root) {
				return Ruling{Path: tree.Root, Reason: OtherWorktree}
			}
		}
	}
	return Ruling{}
}

func (b *Boundary) inOwnTree(target string) bool {
	return b.Tree != nil && fspath.Holds(b.Tree.Root, target)
}

// judgeContents rules on the removal of a folder by the files in it that git does not ignore.
func (b *Boundary) judgeContents(ctx context.Context, folder Ruling) Ruling {
	name := b.fold(folder.Path)
	if !b.foldAll(b.Deny).Enters(name) && b.foldAll(b.Write).Covers(name+"/**") {
		return Ruling{}
	}
	if b.Tree == nil {
		return b.Decide(folder.Path + "/*")
	}
	dir := filepath.Join(b.Root, folder.Path)
	if b.ignored(ctx, dir, true) {
		return Ruling{}
	}
	tree := git.Find(filepath.Dir(dir))
	// If git fails there is no finding, and the audit has the last word.
	files, _ := tree.List(ctx, "ls-files", "-z", "-co", "--exclude-standard", "--", dir)
	for _, file := range files {
		rel, _ := b.relative(filepath.Join(tree.Root, file))
		if r := b.Decide(rel); r.Reason != Allowed && fspath.Exists(filepath.Join(b.Root, rel)) {
			return r
		}
	}
	return Ruling{}
}

// mayOwnPartOf is for a write that may reach anything in a folder. Which files
// is unknown, so it passes if any could be the worker's, and the audit has the last word.
func (b *Boundary) mayOwnPartOf(folder string) bool {
	if folder == "." {
		return true
	}
	enters := func(patterns glob.Set) bool { return b.foldAll(patterns).Enters(b.fold(folder)) }
	return !b.holds(b.Deny, folder+"/*") &&
		(enters(b.Write) || (b.Plan == nil || enters(b.Shared)) && enters(b.Granted))
}

// IsDevice reports whether writing to path changes no file.
func IsDevice(path string) bool {
	slashed := filepath.ToSlash(strings.TrimPrefix(filepath.Clean(path), filepath.VolumeName(path)))
	return strings.HasPrefix(slashed, "/dev/") && !strings.HasPrefix(slashed, "/dev/shm/") ||
		strings.HasPrefix(slashed, "/proc/self/fd/") ||
		runtime.GOOS == "windows" && strings.EqualFold(filepath.Base(path), "nul")
}

func isTemp(target string) bool {
	folders := []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"}
	return slices.ContainsFunc(folders, func(temp string) bool {
		return fspath.Holds(fspath.Resolve(temp), target)
	})
}

// ignored reports whether git ignores what is at an absolute path. With asFolder, a path
// that does not exist yet is tried as a folder too, since git would take it for a file.
func (b *Boundary) ignored(ctx context.Context, path string, asFolder bool) bool {
	tree := git.Find(filepath.Dir(path))
	if b.Tree == nil || tree == nil {
		return false
	}
	rel, _ := fspath.Within(tree.Root, path)
	names := "./" + rel
	if asFolder && !fspath.Exists(path) {
		names += "\x00" + names + "/"
	}
	_, err := tree.RunInput(ctx, names, "check-ignore", "-z", "--stdin")
	return err == nil
}
