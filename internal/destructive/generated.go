package destructive

import (
	"io"
	"os"
	"path"
	"path/filepath"

	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/shell"
)

// isRemade reports whether a relative path lies in a folder whose name alone proves that a tool
// makes it again, so that git need not be asked. Some projects commit vendored code.
func isRemade(rel string) bool {
	folder, kind := generated.Above(rel)
	mayBeCommitted := shell.OneOf(filepath.Base(folder), "vendor Pods .yarn")
	return kind == generated.Cache || kind == generated.Dependencies && !mayBeCommitted
}

// isGenerated reports whether a file that git does not track is one that tools make. Moving work
// in among such files does not make it one.
func (t *workTree) isGenerated(f file) bool {
	if !t.looksGenerated(f) {
		return false
	}
	origin := t.j.origin(f.path)
	if origin == f.path || !holds(t.root, origin) {
		return true
	}
	isIgnored := t.ask("check-ignore", origin) != ""
	return isCompiled(f.path) ||
		t.looksGenerated(file{path: origin, untracked: !isIgnored, ignored: isIgnored})
}

func (t *workTree) looksGenerated(f file) bool {
	rel, ok := fspath.Within(t.root, f.path)
	if !ok || !f.untracked && !f.ignored {
		return false
	}
	name := filepath.Base(f.path)
	if generated.IsFile(name) || shell.OneOf(filepath.Ext(name), ".orig .rej .tmp") {
		return true
	}
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		if t.isGeneratedFolder(dir, f.ignored) {
			return true
		}
	}
	return isCompiled(f.path)
}

// isGeneratedFolder goes by a folder's name, or by a mark that its tool leaves in it. Sources can
// have the names of build output too, so those count only if git ignores the folder, or if they
// are the usual ones and it tracks nothing there.
func (t *workTree) isGeneratedFolder(rel string, ignored bool) bool {
	name := path.Base(rel)
	kind := generated.KindOf(name)
	if isRemade(name+"/") || kind != generated.None && (ignored || t.git == nil) {
		return true
	}
	is, known := t.generatedFolders[rel]
	if !known {
		has := func(mark string) bool { return fspath.Exists(filepath.Join(t.root, rel, mark)) }
		isUsual := kind != generated.None && !shell.OneOf(name, "bin tmp temp cache cover")
		is = has("CACHEDIR.TAG") || has("pyvenv.cfg") || has("CMakeCache.txt") ||
			isUsual && !t.tracksAnythingIn(rel)
		t.generatedFolders[rel] = is
	}
	return is
}

// isCompiled reports whether a file is an executable in the ELF or Mach-O format.
func isCompiled(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	magic, _ := io.ReadAll(io.LimitReader(file, 4)) // What cannot be read matches nothing.
	return string(magic) == "\x7fELF" || string(magic) == "\xcf\xfa\xed\xfe"
}
