package snapshot

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/git"
)

// How much of what git ignores is part of a snapshot. A folder is in or out as a whole, and the
// nearer a path is to the root, the sooner it gets its turn.
const (
	ignoredTotal       = 2000
	ignoredFolderFiles = 1000
	ignoredFolderBytes = 64 << 20
)

// ignoredFiles picks the ignored files and folders that may be someone's only copy, and lists
// all the others as unknown.
type ignoredFiles struct {
	store      *Store
	out        *sorter
	candidates []string
	// unlisted holds the folders that stand where the index has a file, and in which git has
	// listed nothing so far.
	unlisted map[string]bool
}

// watch makes up for a gap in git status, which is silent about an ignored folder that has taken
// the place of a tracked file. It takes every change, in git's order.
func (g *ignoredFiles) watch(change git.Status) {
	if change.Deleted && fspath.IsFolder(g.store.abs(change.Path)) {
		g.unlisted[change.Path] = true
	}
	if len(g.unlisted) > 0 {
		for _, folder := range foldersAbove(change.Path) {
			delete(g.unlisted, folder)
		}
	}
}

// add takes a path that git ignores. A folder's ends in a slash.
func (g *ignoredFiles) add(name string) {
	if g.store.nested || madeByTools(name) {
		g.addUnknown(name)
		return
	}
	if g.candidates = append(g.candidates, name); len(g.candidates) == 2*ignoredTotal {
		g.rank()
	}
}

func (g *ignoredFiles) addUnknown(name string) {
	g.out.add(entry{path: name, File: File{Ignored: true, Unknown: true}})
}

// madeByTools reports whether an ignored path is generated, or is an editor's own state.
func madeByTools(name string) bool {
	switch base := path.Base(name); {
	case strings.HasSuffix(name, "/"):
		return generated.Holds(name) || base == ".idea" || base == ".vs"
	case strings.HasPrefix(base, ".env"):
		return false
	default:
		return generated.Holds(name+"/") || generated.IsFile(base) // It may be a link to a folder.
	}
}

// rank sorts the candidates by depth, and gives up on those that are past the limit for sure.
// The slash at its end puts a folder after the files beside it.
func (g *ignoredFiles) rank() {
	slices.SortFunc(g.candidates, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	keep := min(len(g.candidates), ignoredTotal)
	for _, name := range g.candidates[keep:] {
		g.addUnknown(name)
	}
	g.candidates = g.candidates[:keep]
}

// finish lists the candidates' files, as far as the limits allow.
func (g *ignoredFiles) finish() {
	for folder := range g.unlisted {
		g.add(folder + "/")
	}
	g.rank()
	left := ignoredTotal
	for _, name := range g.candidates {
		folder := ignoredFolder{store: g.store, limit: min(left, ignoredFolderFiles)}
		if !folder.add(name) {
			g.addUnknown(name)
			continue
		}
		left -= folder.seen
		for _, e := range folder.entries {
			g.out.add(e)
		}
	}
}

// ignoredFolder collects what is in one ignored folder.
type ignoredFolder struct {
	store       *Store
	entries     []entry
	seen, limit int
	bytes       int64
}

// add takes a file, or a folder with all that is in it. It reports false once that is too much,
// cannot be read or holds a repository.
func (f *ignoredFolder) add(name string) bool {
	if f.seen++; f.seen > f.limit {
		return false
	}
	unknown := madeByTools(name)
	if unknown || !strings.HasSuffix(name, "/") {
		file := File{Ignored: true, Unknown: unknown}
		f.entries = append(f.entries, entry{path: name, File: file})
		return true
	}
	items, ok := f.readFolder(name)
	for _, item := range items {
		inner := name + item.Name()
		if item.IsDir() {
			inner += "/"
		} else if info, err := item.Info(); err == nil && info.Size() <= MaxFileSize {
			f.bytes += info.Size()
		}
		if item.Name() == ".git" || f.bytes > ignoredFolderBytes {
			return false
		}
		if !f.store.skips(inner) && !f.add(inner) {
			return false
		}
	}
	return ok
}

// readFolder returns a folder's entries, unless they are more than the limit leaves room for.
func (f *ignoredFolder) readFolder(name string) ([]fs.DirEntry, bool) {
	dir, err := os.Open(f.store.abs(name))
	if err != nil {
		return nil, false
	}
	defer func() { _ = dir.Close() }()
	room := f.limit - f.seen
	items, _ := dir.ReadDir(room + 1) // The error is io.EOF for an empty folder.
	if len(items) > room {
		return nil, false
	}
	return items, true
}
