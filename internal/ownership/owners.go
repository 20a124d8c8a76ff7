package ownership

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/project"
)

const ownersHeader = "pawl-owners 1\n"

// OwnersPath is where the list of every workstream's patterns lies.
func OwnersPath(tree *git.Tree) string {
	return filepath.Join(project.StoreOf(tree), "parallel", "owners")
}

// Owners is the content of the list of who owns what, which only a denial reads.
type Owners struct{ lines strings.Builder }

// Add lists a workstream's patterns. Neither may hold a control character.
// A line splits a pattern at its first wildcard, so that a reader can pass
// over it by its plain beginning.
func (o *Owners) Add(id string, patterns glob.Set) {
	for _, form := range patterns.Forms() {
		plain := strings.IndexAny(form+"*", "*?")
		o.lines.WriteString(form[:plain] + "\t" + form[plain:] + "\t" + id + "\n")
	}
}

func (o *Owners) String() string { return ownersHeader + o.lines.String() }

// withOwner says whose an Unowned path is, where the plan gives it to another workstream.
func (b *Boundary) withOwner(r Ruling) Ruling {
	if r.Reason == Unowned && b.Plan != nil {
		if r.Owner = b.ownerOf(r.Path); r.Owner != "" {
			r.Reason = Foreign
		}
	}
	return r
}

// ownerOf returns "" if the list is gone, and the path is then denied as nobody's.
func (b *Boundary) ownerOf(path string) string {
	f, err := os.Open(OwnersPath(b.Tree))
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	path = b.fold(path)
	for lines := bufio.NewScanner(f); lines.Scan(); {
		plain, rest, _ := bytes.Cut(lines.Bytes(), []byte{'\t'})
		if len(plain) > len(path) || path[:len(plain)] != string(plain) && !b.foldsCase() {
			continue
		}
		wild, id, listed := strings.Cut(string(rest), "\t")
		if listed && id != b.Worker && glob.Match(b.fold(string(plain)+wild), path) {
			return id
		}
	}
	return ""
}
