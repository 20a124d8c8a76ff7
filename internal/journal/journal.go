// Package journal is the log of what pawl decided and saw, since hooks are otherwise invisible.
//
// Each repository has one journal, which its worktrees share. Writers [Append] whole lines of
// JSON and take no lock. When the file grows too large it becomes the older of two files, so the
// journal forgets its oldest entries. No gate decides anything by it: it is for people, who read
// it with `pawl log` and `pawl report`.
package journal

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/store"
	"pawl/internal/text"
)

// The journal is two files of at most maxSize bytes each.
const (
	fileName  = "journal.jsonl"
	olderName = "journal.1.jsonl"
	maxSize   = 4 << 20
)

// An entry's reason is cut to maxReason bytes, and its other texts to maxField.
const (
	maxReason = 1500
	maxField  = 500
)

// These kinds of entry are a hook's answers.
const (
	Block    = "block"
	Continue = "continue"
	Deny     = "deny"
	Ask      = "ask"
	Notice   = "notice"
)

// These kinds of entry say how a check ended.
const (
	Passed = "passed"
	Failed = "failed"
	NotRun = "not-run"
	// Spared is a check that did not need to run.
	Spared = "spared"
)

// These kinds of entry are steps of a workflow or of a parallel run.
const (
	Transition = "transition"
	Waiver     = "waiver"
	Grant      = "grant"
	Merge      = "merge"
)

// Kinds lists every kind of entry.
func Kinds() []string {
	return []string{
		Block, Continue, Deny, Ask, Notice, Passed, Failed, NotRun, Spared,
		Transition, Waiver, Grant, Merge,
	}
}

// Entry is one thing that pawl decided or saw. [Append] fills in Version, Time and Branch.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind"`
	Gate    string    `json:"gate"`
	// Code is the reason code, by which programs tell entries apart. Older entries have none.
	Code    string `json:"code,omitempty"`
	Session string `json:"session,omitempty"`
	// Branch is the branch that was checked out, if any. Older entries have none.
	Branch string `json:"branch,omitempty"`
	// Subject is what was judged, such as a command or a path.
	Subject    string `json:"subject,omitempty"`
	Reason     string `json:"reason,omitempty"`
	DurationMs int64  `json:"durationMs"`
}

// Append adds entries, without secrets and cut to size. No decision depends on the journal, so a
// failure to write it is dropped.
func Append(p *project.Project, entries ...Entry) {
	if len(entries) == 0 || os.MkdirAll(p.Store, 0o700) != nil {
		return
	}
	var lines bytes.Buffer
	for _, e := range entries {
		e.Version = store.Version
		e.Time = time.Now().UTC().Truncate(time.Millisecond)
		if p.Tree != nil {
			e.Branch = storable(p.Tree.Branch(), maxField)
		}
		e.Session = storable(e.Session, maxField)
		e.Subject = storable(e.Subject, maxField)
		e.Reason = storable(e.Reason, maxReason)
		if json.MarshalWrite(&lines, &e) == nil {
			lines.WriteByte('\n')
		}
	}
	f, err := os.OpenFile(p.StorePath(fileName), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return
	}
	_, err = f.Write(lines.Bytes())
	size, _ := f.Seek(0, io.SeekCurrent)
	if cmp.Or(err, f.Close()) == nil && size > maxSize {
		rotate(p)
	}
}

// storable redacts a text and cuts it to limit bytes. It redacts some way past the limit, because
// a secret that the cut divides would no longer be recognised.
func storable(s string, limit int) string {
	s = redact.String(text.Clip(s, limit+4096))
	return text.Clip(strings.ToValidUTF8(s, "\ufffd"), limit)
}

// rotate makes the full file the older one, unless another writer has just done so.
func rotate(p *project.Project) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	unlock, err := store.Lock(ctx, p.StorePath(fileName+".lock"))
	if err != nil {
		return
	}
	defer unlock()
	if info, err := os.Stat(p.StorePath(fileName)); err == nil && info.Size() > maxSize {
		_ = os.Rename(p.StorePath(fileName), p.StorePath(olderName)) // The next writer tries again.
	}
}

// Filter picks entries. Its zero value picks them all.
type Filter struct {
	Kinds, Gates []string
	// Session is the start of a session's id.
	Session string
	Since   time.Time
	// Last keeps only that many of the newest entries.
	Last int
}

func (f Filter) picks(e Entry) bool {
	return (len(f.Kinds) == 0 || slices.Contains(f.Kinds, e.Kind)) &&
		(len(f.Gates) == 0 || slices.Contains(f.Gates, e.Gate)) &&
		strings.HasPrefix(e.Session, f.Session) &&
		!e.Time.Before(f.Since)
}

// Read returns the entries that the filter picks, oldest first.
func Read(p *project.Project, filter Filter) ([]Entry, error) {
	older, newer, err := readFiles(p)
	return filter.parse(append(older, newer...)), err
}

// Follow shows what [Read] would, and then each new entry that the filter picks, until ctx ends.
func Follow(ctx context.Context, p *project.Project, filter Filter, show func(Entry)) error {
	older, seen, err := readFiles(p)
	unseen := slices.Concat(older, seen)
	for err == nil {
		for _, e := range filter.parse(unseen) {
			show(e)
		}
		filter.Last = 0
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(250 * time.Millisecond):
		}
		var newer []byte
		older, newer, err = readFiles(p)
		var grown bool
		if unseen, grown = bytes.CutPrefix(newer, seen); !grown {
			// The file that was being followed has become the older one.
			unseen = slices.Concat(bytes.TrimPrefix(older, seen), newer)
		}
		seen = newer
	}
	return err
}

func readFiles(p *project.Project) (older, newer []byte, err error) {
	newer, newerErr := wholeLines(p.StorePath(fileName))
	older, olderErr := wholeLines(p.StorePath(olderName))
	return older, newer, cmp.Or(newerErr, olderErr)
}

// wholeLines reads a file up to its last newline. A missing file is empty.
func wholeLines(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if store.Missing(err) {
		return nil, nil
	}
	return data[:bytes.LastIndexByte(data, '\n')+1], err
}

// parse returns the picked entries, oldest first. It splits the data where entries start and not
// at newlines, so that an entry which a full disk cut short does not take the next one with it.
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
