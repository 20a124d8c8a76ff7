package git

import (
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"strings"
)

// Snapshot is a work tree's content at one moment: a commit, and the files
// that differ from it. Ignored files are no part of it.
type Snapshot struct {
	// Head is "" before the first commit.
	Head  string
	Files map[string]File
}

// File is a path's state where git status lists it.
type File struct {
	// ID names the content, as it would after a commit; Base names HEAD's. "" is no file.
	ID, Base  string
	Untracked bool
	// stamp, when set, lets a later snapshot reuse ID without reading the file.
	stamp string
}

// Snapshot reads the work tree, but for the paths that skip picks. It reads
// again only the hidden files and those touched since earlier, and writes nothing.
func (t *Tree) Snapshot(ctx context.Context, earlier Snapshot, hidden Hidden, skip func(path string) bool) (Snapshot, error) {
	var changes []Status
	crowded := crowds{}
	head, err := t.status(ctx, nil, func(change Status) {
		if !skip(change.Path) && !crowded.absorb(t.Root, change) {
			changes = append(changes, change)
		}
	})
	if err != nil {
		return Snapshot{}, err
	}
	suspects, err := t.suspects(ctx, head, hidden.Paths)
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Head: head, Files: make(map[string]File, len(changes))}
	h := hasher{tree: t, earlier: earlier, skip: skip, sha256: len(head) == 64}
	for _, change := range append(changes, suspects...) {
		file := File{Base: string(change.Committed), Untracked: change.Untracked}
		if change.Current.Object() != "" {
			file.ID = string(change.Current)
		}
		if change.Untracked {
			file.Base = s.Files[change.Path].Base // git rm --cached lists a path twice
		}
		if file.ID == "" && !change.Deleted {
			file.ID, file.stamp = h.identify(ctx, change)
		}
		s.Files[change.Path] = file
	}
	crowded.addTo(s.Files)
	err = h.finish(ctx, s.Files)
	for _, path := range hidden.Paths {
		if file := s.Files[path]; file.ID == file.Base {
			delete(s.Files, path)
		}
	}
	return s, err
}

// Equal reports whether two snapshots record the same in every respect.
func (s Snapshot) Equal(other Snapshot) bool {
	return s.Head == other.Head && maps.Equal(s.Files, other.Files)
}

// MarshalText packs the snapshot in base64, since file names need not be text.
func (s Snapshot) MarshalText() ([]byte, error) {
	size := len(s.Head)
	for path, f := range s.Files {
		size += len(path) + len(f.ID) + len(f.Base) + len("?") + len(f.stamp) + packedFields
	}
	packed := append(make([]byte, 0, size), s.Head...)
	for path, f := range s.Files {
		untracked := ""
		if f.Untracked {
			untracked = "?"
		}
		for _, field := range [packedFields]string{path, f.ID, f.Base, untracked, f.stamp} {
			packed = append(append(packed, 0), field...)
		}
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

const packedFields = 5

// UnmarshalText reads what MarshalText wrote.
func (s *Snapshot) UnmarshalText(data []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, data)
	f := strings.Split(string(packed), "\x00")
	if err != nil || len(f)%packedFields != 1 || strings.Trim(f[0], "0123456789abcdef") != "" {
		return errors.New("not a snapshot")
	}
	*s = Snapshot{Head: f[0], Files: make(map[string]File, len(f)/packedFields)}
	for f = f[1:]; len(f) > 0; f = f[packedFields:] {
		s.Files[f[0]] = File{ID: f[1], Base: f[2], Untracked: f[3] != "", stamp: f[4]}
	}
	return nil
}

const modeFile, modeExecutable, modeSymlink, modeSubmodule = ModeFile, ModeExecutable, ModeSymlink, ModeSubmodule

func id(mode, object string) string { return string(NewVersion(mode, object)) }

func (t *Tree) oldRecords(ctx context.Context, visit func(string), args ...string) error {
	return t.eachRecord(ctx, command{args: args}, visit)
}
