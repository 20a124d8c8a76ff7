package turn

// Tool calls come by the hundred, several at once, and also while a stop holds the turn's record.
// So what they do is noted in small files of its own, which take no lock.

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/project"
	"pawl/internal/store"
)

// siblings returns the files below dir that match the elements of a pattern.
func siblings(dir string, pattern ...string) []string {
	names, _ := fs.Glob(os.DirFS(dir), path.Join(pattern...)) // The patterns are pawl's own.
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// notes returns the paths of a session's notes of one kind.
func notes(p *project.Project, session, kind string) []string {
	return siblings(filepath.Dir(p.Origin().SessionPath(session, kind)), kind+"-*.json")
}

// Visit notes that a turn made a tool call that could change a work tree.
type Visit struct {
	// Owner is the subagent whose own turn made the call. It is empty for the conversation's turn.
	Owner string `json:"owner,omitzero"`
	// Start is the work tree before the call. It has no snapshot in the turn's own work tree.
	Start Point `json:"start"`

	path string
}

// NoteVisit notes an agent's first call in the work tree at root. Only then does it ask what the
// visit is, so that any later call costs one look at a file.
func NoteVisit(p *project.Project, session, agent, root string, first func() Visit) {
	if path := p.Origin().SessionPath(session, "visit", agent, root); !fspath.Exists(path) {
		_ = store.Cache(path, first()) // Without it the stop checks the work tree that it is in.
	}
}

// Visits returns the visits that a session's turns have noted and not yet forgotten.
func Visits(p *project.Project, session string) (visits []Visit) {
	for _, path := range notes(p, session, "visit") {
		if v, err := store.Cached[Visit](path); err == nil {
			v.path = path
			visits = append(visits, v)
		}
	}
	return visits
}

// TakeOverVisits gives a session the visits of the conversation whose turn it goes on with.
func TakeOverVisits(p *project.Project, from, session string) {
	for _, v := range Visits(p, from) {
		if v.Owner == "" {
			NoteVisit(p, session, "", v.Start.Root, func() Visit { return v })
		}
	}
}

// NoteTestCommand notes the words of a command by which the agent may have run tests.
func NoteTestCommand(p *project.Project, session, command string) {
	_ = store.Cache(p.Origin().SessionPath(session, "tried", command), WordsOf(command))
}

// TestCommands returns the words of the commands that [NoteTestCommand] has noted.
func TestCommands(p *project.Project, session string) (all Words) {
	for _, path := range notes(p, session, "tried") {
		words, _ := store.Cached[Words](path)
		all = all.Then(words)
	}
	return all
}

// NoteNoCheck notes, for the rest of the turn, that a line runs none of the project's checks.
func NoteNoCheck(p *project.Project, session, line string) {
	_ = store.Cache(p.Origin().SessionPath(session, "other", line), true)
}

// IsNoCheck reports whether [NoteNoCheck] has been told of a line.
func IsNoCheck(p *project.Project, session, line string) bool {
	return fspath.Exists(p.Origin().SessionPath(session, "other", line))
}

// Forget drops what was noted of a turn that has ended. owner is as in [Visit].
func Forget(p *project.Project, session, owner string) {
	for _, v := range Visits(p, session) {
		if v.Owner == owner {
			_ = os.Remove(v.path)
		}
	}
	if owner == "" {
		for _, path := range slices.Concat(notes(p, session, "tried"), notes(p, session, "other")) {
			_ = os.Remove(path)
		}
	}
}

// longestTask is how long a subagent counts as at work, in case its end is never reported.
const longestTask = 2 * time.Hour

// NoteAtWork notes that a subagent has started or stopped.
func NoteAtWork(p *project.Project, session, agent string, atWork bool) {
	if path := p.Origin().SessionPath(session, "working", agent); atWork {
		_ = store.Cache(path, time.Now())
	} else {
		_ = os.Remove(path)
	}
}

// AtWork reports whether a subagent has started and not stopped.
func AtWork(p *project.Project, session, agent string) bool {
	return isAtWork(p.Origin().SessionPath(session, "working", agent))
}

func isAtWork(note string) bool {
	since, err := store.Cached[time.Time](note)
	return err == nil && time.Since(since) < longestTask
}

// AnyAtWork reports whether one of the session's subagents has started and not stopped.
func AnyAtWork(p *project.Project, session string) bool {
	return slices.ContainsFunc(notes(p, session, "working"), isAtWork)
}

// A work tree's list of writes is two files of at most maxWriteList bytes, the newer and the older.
const (
	writeList    = "writes"
	olderWrites  = "writes.1"
	maxWriteList = 512 << 10
)

// Write is a file that an agent's tool call said that it would write.
type Write struct {
	Session, Agent string
	// Path is relative to the work tree's root, with forward slashes.
	Path string
	At   time.Time
}

// NoteWrites adds to the list of p's work tree. A write that cannot be noted is later taken for
// somebody else's, which is the careful side.
func NoteWrites(p *project.Project, session, agent string, paths []string) {
	var lines bytes.Buffer
	for _, path := range paths {
		fmt.Fprintf(&lines, "%d\t%q\t%q\t%q\n", time.Now().UnixNano(), session, agent, path)
	}
	list := p.TreePath(writeList)
	if lines.Len() == 0 || os.MkdirAll(filepath.Dir(list), 0o700) != nil {
		return
	}
	f, err := os.OpenFile(list, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return
	}
	_, _ = f.Write(lines.Bytes())
	size, _ := f.Seek(0, io.SeekCurrent)
	_ = f.Close()
	if size > maxWriteList {
		_ = os.Rename(list, p.TreePath(olderWrites))
	}
}

// Writes returns the latest writes that were noted in p's work tree, the oldest first.
func Writes(p *project.Project) (writes []Write) {
	for _, name := range []string{olderWrites, writeList} {
		data, _ := os.ReadFile(p.TreePath(name))
		for line := range strings.Lines(string(data)) {
			if w, ok := parseWrite(line); ok {
				writes = append(writes, w)
			}
		}
	}
	return writes
}

func parseWrite(line string) (w Write, ok bool) {
	fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
	nanoseconds, err := strconv.ParseInt(fields[0], 10, 64)
	if err != nil || len(fields) != 4 {
		return w, false
	}
	w.At = time.Unix(0, nanoseconds)
	for i, field := range []*string{&w.Session, &w.Agent, &w.Path} {
		if *field, err = strconv.Unquote(fields[i+1]); err != nil {
			return w, false
		}
	}
	return w, true
}
