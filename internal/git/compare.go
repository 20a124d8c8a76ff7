package git

import (
	"context"
	"slices"
	"strings"
)

// Lens gives the id under which a version of a file counts: its own, an
// earlier one's, or "" for not at all.
type Lens func(path, id string) string

// Change is a path whose content differs between two snapshots. An id of "" is no file.
type Change struct{ Path, From, To string }

// ModeOnly reports whether the file's bytes are as they were.
func (c Change) ModeOnly() bool {
	_, from, _ := strings.Cut(c.From, " ")
	_, to, _ := strings.Cut(c.To, " ")
	return from == to
}

// Paths lists the path of each change.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// Diff lists, in order, the paths that differ between two snapshots through
// the lens. It starts git only when their commits differ.
func (t *Tree) Diff(ctx context.Context, old, now Snapshot, lens Lens) ([]Change, error) {
	committed, err := t.diffCommits(ctx, old.Head, now.Head)
	if err != nil {
		return nil, err
	}
	var changes []Change
	compare := func(path string) {
		before, wasListed := old.Files[path]
		after, isListed := now.Files[path]
		c, moved := committed[path]
		switch {
		case moved:
		case isListed:
			c = Change{path, after.Base, after.Base}
		default:
			c = Change{path, before.Base, before.Base}
		}
		if wasListed {
			c.From = before.ID
		}
		if isListed {
			c.To = after.ID
		}
		if c.From != c.To && lens(path, c.From) != lens(path, c.To) {
			changes = append(changes, c)
		}
	}
	for path := range committed {
		compare(path)
	}
	for _, files := range []map[string]File{old.Files, now.Files} {
		for path := range files {
			compare(path)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(changes), nil
}

func (t *Tree) diffCommits(ctx context.Context, from, to string) (map[string]Change, error) {
	changes := map[string]Change{}
	switch {
	case from == to:
		return changes, nil
	case from == "":
		return changes, t.eachFile(ctx, to, func(path, id string) { changes[path] = Change{path, "", id} })
	case to == "":
		return changes, t.eachFile(ctx, from, func(path, id string) { changes[path] = Change{path, id, ""} })
	}
	var header []string
	return changes, t.oldRecords(ctx, func(record string) {
		if len(header) < 4 {
			header = strings.Fields(strings.TrimPrefix(record, ":"))
			return
		}
		changes[record] = Change{record, id(header[0], header[2]), id(header[1], header[3])}
		header = nil
	}, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
}

func (t *Tree) eachFile(ctx context.Context, commit string, visit func(path, id string), only ...string) error {
	if commit == "" {
		return nil
	}
	return t.oldRecords(ctx, func(record string) {
		header, path, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(header, " ")
		visit(path, id(mode, header[strings.LastIndexByte(header, ' ')+1:]))
	}, append([]string{"ls-tree", "-r", "-z", commit, "--"}, only...)...)
}

// Walk visits each file of a snapshot, in no fixed order.
func (t *Tree) Walk(ctx context.Context, s Snapshot, visit func(path, id string)) error {
	for path, f := range s.Files {
		if f.ID != "" {
			visit(path, f.ID)
		}
	}
	return t.eachFile(ctx, s.Head, func(path, id string) {
		if _, listed := s.Files[path]; !listed {
			visit(path, id)
		}
	})
}
