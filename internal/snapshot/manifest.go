package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sort"
	"strconv"
	"strings"

	"pawl/internal/git"
)

const (
	// memoryLimit is how many bytes of one manifest stay in memory. The rest go to a file.
	memoryLimit = 1 << 20
	// sortLimit is how many entries are sorted at a time.
	sortLimit = 10_000
)

var errDamaged = errors.New("a snapshot's list of files is damaged")

// entry is one path of a manifest.
type entry struct {
	path string
	File
	// base is the version that the snapshot's Head has.
	base git.Version
}

// inside returns what is known of a path below an entry that stands for a whole folder.
func (e entry) inside() File {
	return File{Unknown: true, Untracked: e.Untracked, Ignored: e.Ignored}
}

// flagLetters has a letter for each of an entry's flags.
const flagLetters = "?!~r"

func (e *entry) flags() [len(flagLetters)]*bool {
	return [...]*bool{&e.Untracked, &e.Ignored, &e.Unknown, &e.racy}
}

// encode spells an entry as fields between tabs. The path, which can hold any byte but NUL,
// comes last, and a NUL ends the record.
func (e entry) encode() string {
	flags := ""
	for i, set := range e.flags() {
		if *set {
			flags += flagLetters[i : i+1]
		}
	}
	return fmt.Sprintf("%s\t%s\t%s\t%o\t%d\t%s\t%s\t%s\x00",
		flags, e.Version, e.base, e.Perm, e.Size, e.mark, e.kept, e.path)
}

func decode(record string) (entry, error) {
	const fields = 8
	f := strings.SplitN(strings.TrimSuffix(record, "\x00"), "\t", fields)
	if len(f) != fields {
		return entry{}, errDamaged
	}
	perm, permErr := strconv.ParseUint(f[3], 8, 32)
	size, sizeErr := strconv.ParseInt(f[4], 10, 64)
	e := entry{path: f[7], base: git.Version(f[2]), File: File{
		Version: git.Version(f[1]), Perm: fs.FileMode(perm), Size: size, mark: f[5], kept: f[6],
	}}
	e.Uncommitted = e.Version != e.base
	for i, set := range e.flags() {
		*set = strings.Contains(f[0], flagLetters[i:i+1])
	}
	return e, cmp.Or(permErr, sizeErr)
}

// manifest is a list of entries in the order of their paths, in memory or in an open file.
// The zero value is empty.
type manifest struct {
	data         io.ReaderAt
	offset, size int64
}

// reader reads the manifest's bytes from a position on.
func (m manifest) reader(from int64) io.Reader {
	return io.NewSectionReader(m.data, m.offset+from, m.size-from)
}

// start returns a cursor at the first entry.
func (m manifest) start() *cursor {
	c := &cursor{records: bufio.NewReader(m.reader(0))}
	c.advance()
	return c
}

// find looks a path up by bisecting the manifest's bytes.
func (m manifest) find(path string) (entry, bool) {
	// firstAfter returns the first entry that starts at or after a position.
	firstAfter := func(position int) *cursor {
		c := &cursor{records: bufio.NewReaderSize(m.reader(int64(max(position-1, 0))), 512)}
		if position > 0 {
			_, _ = c.records.ReadString(0) // The read after this one meets the same error.
		}
		c.advance()
		return c
	}
	position := sort.Search(int(m.size), func(position int) bool {
		c := firstAfter(position)
		return !c.valid || c.path >= path
	})
	return firstAfter(position).take(path)
}

// cursor moves forward through a manifest. Its entry is meaningful while it is valid.
type cursor struct {
	entry
	valid   bool
	err     error
	records *bufio.Reader
}

func (c *cursor) advance() {
	record, err := c.records.ReadString(0)
	if err == nil {
		c.entry, err = decode(record)
	}
	c.valid = err == nil
	if !errors.Is(err, io.EOF) {
		c.err = err
	}
}

// take moves past a path, and returns its entry if the manifest has one.
func (c *cursor) take(path string) (entry, bool) {
	for c.valid && c.path < path {
		c.advance()
	}
	if !c.valid || c.path != path {
		return entry{}, false
	}
	found := c.entry
	c.advance()
	return found, true
}

// lowest returns the cursor whose path comes first, or nil when all are at their ends.
func lowest(cursors ...*cursor) (first *cursor) {
	for _, c := range cursors {
		if c.valid && (first == nil || c.path < first.path) {
			first = c
		}
	}
	return first
}

// writer builds a manifest from entries that come in order. After an error it takes no more.
type writer struct {
	// dir is where a long manifest's file goes, if that folder can be written.
	dir    string
	file   *os.File
	buffer bytes.Buffer
	size   int64
	err    error
}

func (w *writer) add(e entry) {
	record := e.encode()
	w.size += int64(len(record))
	w.buffer.WriteString(record)
	if w.buffer.Len() > memoryLimit {
		w.flush()
	}
}

func (w *writer) flush() {
	if w.file == nil && w.err == nil {
		if w.file, w.err = os.CreateTemp(w.dir, tempPattern); w.err != nil {
			w.file, w.err = os.CreateTemp("", tempPattern)
		}
		if w.err == nil {
			// The file lives on while it is open. Windows refuses this, and there it ages out.
			_ = os.Remove(w.file.Name())
		}
	}
	if w.err == nil {
		_, w.err = w.buffer.WriteTo(w.file)
	}
	w.buffer.Reset()
}

// finish returns what has been written, which is nothing after an error.
func (w *writer) finish() manifest {
	if w.file == nil && w.err == nil {
		return manifest{data: bytes.NewReader(w.buffer.Bytes()), size: w.size}
	}
	if w.flush(); w.err != nil {
		return manifest{}
	}
	return manifest{data: w.file, size: w.size}
}

// sorter puts any number of entries in order. It writes them in sorted runs, and merges those.
type sorter struct {
	out     *writer
	pending []entry
	// ends holds the position in out at which each run ends.
	ends []int64
}

func (s *sorter) add(e entry) {
	s.pending = append(s.pending, e)
	if len(s.pending) == sortLimit {
		s.endRun()
	}
}

func (s *sorter) endRun() {
	slices.SortFunc(s.pending, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	for _, e := range s.pending {
		s.out.add(e)
	}
	s.pending, s.ends = s.pending[:0], append(s.ends, s.out.size)
}

// each visits the entries in order, each path once, until visit fails.
func (s *sorter) each(visit func(entry) error) error {
	s.endRun()
	s.pending = nil
	all := s.out.finish()
	if s.out.err != nil {
		return s.out.err
	}
	var runs []*cursor
	for _, end := range s.ends {
		all.size = end - all.offset
		runs = append(runs, all.start())
		all.offset = end
	}
	for next := lowest(runs...); next != nil; next = lowest(runs...) {
		e := next.entry
		next.advance()
		if twice := lowest(runs...); twice != nil && twice.path == e.path {
			e = join(e, twice.entry)
			twice.advance()
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	for _, run := range runs {
		s.out.err = cmp.Or(s.out.err, run.err)
	}
	return s.out.err
}

// sorted writes all entries out in order.
func (s *sorter) sorted() *writer {
	out := &writer{dir: s.out.dir}
	out.err = s.each(func(e entry) error {
		out.add(e)
		return out.err
	})
	return out
}

// join makes one entry of the two that git lists for a file after git rm --cached. One says that
// it is deleted, and the other that it is untracked or ignored.
func join(a, b entry) entry {
	if b.Untracked || b.Ignored {
		a, b = b, a
	}
	a.base = b.base
	return a
}
