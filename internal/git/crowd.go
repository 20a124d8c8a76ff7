package git

import (
	"os"
	"path/filepath"
	"strings"
)

// maxListed is how many untracked files of one dependency folder a snapshot lists by name.
const maxListed = 1000

// Crowd returns the path that stands in a snapshot for the unlisted files of
// the dependency folder that holds path, or "" if it lies in none.
func Crowd(path string) string {
	end := 0
	for part := range strings.SplitAfterSeq(path, "/") {
		end += len(part)
		switch part {
		case "node_modules/", "site-packages/", "target/", ".pnpm-store/", ".gradle/":
			return path[:end] + "…"
		}
	}
	return ""
}

// crowds keeps a snapshot small where installed dependencies are not ignored
// yet. Past the first files of such a folder, the rest are known together, by
// their names, sizes and times.
type crowds map[string]*crowd

type crowd struct {
	seen int
	rest Sum
}

// absorb reports whether it took the change.
func (all crowds) absorb(root string, change Status) bool {
	name := Crowd(change.Path)
	if name == "" || !change.Untracked {
		return false
	}
	if all[name] == nil {
		all[name] = &crowd{}
	}
	c := all[name]
	if c.seen++; c.seen <= maxListed {
		return false
	}
	if info, err := os.Lstat(filepath.Join(root, change.Path)); err == nil {
		c.rest.replace(change.Path, "", stampOf(info))
	}
	return true
}

func (all crowds) addTo(files map[string]File) {
	for name, c := range all {
		if c.seen > maxListed {
			files[name] = File{ID: id(modeFile, "@"+c.rest.String()), Untracked: true}
		}
	}
}
