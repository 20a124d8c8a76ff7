package journal

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"pawl/internal/project"
	"pawl/internal/store"
)

// Filter picks entries. Its zero value picks all.
type Filter struct {
	Kinds, Gates []string
	// Session is the start of a session's id.
	Session string
	Since   time.Time
	// Last keeps only that many of the newest.
	Last int
}

func (f Filter) picks(e Entry) bool {
	return (len(f.Kinds) == 0 || slices.Contains(f.Kinds, e.Kind)) && (len(f.Gates) == 0 || slices.Contains(f.Gates, e.Gate)) &&
		strings.HasPrefix(e.Session, f.Session) && !e.Time.Before(f.Since)
}

// Read returns the entries that the filter picks, oldest first.
func Read(p *project.Project, filter Filter) ([]Entry, error) {
	entries, _, err := read(p, filter)
	return entries, err
}

// read also returns the whole lines of the newer file that it went through.
func read(p *project.Project, filter Filter) ([]Entry, []byte, error) {
	newer, err := wholeLines(p.StorePath(fileName))
	entries := filter.parse(newer)
	if err != nil || filter.Last > 0 && len(entries) == filter.Last {
		return entries, newer, err
	}
	older, err := wholeLines(p.StorePath(olderName))
	filter.Last = max(0, filter.Last-len(entries))
	return append(filter.parse(older), entries...), newer, err
}

// Follow shows what Read would, then each new entry that the filter picks, until ctx ends.
func Follow(ctx context.Context, p *project.Project, filter Filter, show func(Entry)) error {
	entries, seen, err := read(p, filter)
	filter.Last = 0
	for err == nil {
		for _, e := range entries {
			show(e)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(250 * time.Millisecond):
		}
		entries = nil
		if info, statErr := os.Stat(p.StorePath(fileName)); statErr == nil && info.Size() == int64(len(seen)) {
			continue
		}
		var now []byte
		now, err = wholeLines(p.StorePath(fileName))
		fresh, grown := bytes.CutPrefix(now, seen)
		if !grown { // rotated: the rest of the file that was being followed is in the older one
			older, _ := wholeLines(p.StorePath(olderName))
			fresh = slices.Concat(bytes.TrimPrefix(older, seen), now)
		}
		entries, seen = filter.parse(fresh), now
	}
	return err
}

func wholeLines(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if store.Missing(err) {
		return nil, nil
	}
	return data[:bytes.LastIndexByte(data, '\n')+1], err
}

// parse works back from the end, so that the newest few cost little in a long
// journal. It goes by how entries start, which also drops one cut short by a full disk.
func (f Filter) parse(data []byte) []Entry {
	entries := []Entry{}
	for f.Last == 0 || len(entries) < f.Last {
		start := bytes.LastIndex(data, []byte(`{"version":`))
		if start < 0 {
			break
		}
		var e Entry
		if json.Unmarshal(data[start:], &e) == nil && f.picks(e) {
			entries = append(entries, e)
		}
		data = data[:start]
	}
	slices.Reverse(entries)
	return entries
}
