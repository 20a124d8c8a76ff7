// Package journal records what pawl decided, since hooks are otherwise invisible.
package journal

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/store"
	"pawl/internal/text"
)

// The journal is two files of at most maxSize each, the newer and the older.
const (
	fileName  = "journal.jsonl"
	olderName = "journal.1.jsonl"
	maxSize   = 4 << 20
	maxReason = 1500
	maxField  = 500
)

// The kinds of entry: what a hook answered, and how a check ended.
const (
	Block    = "block"
	Continue = "continue"
	Deny     = "deny"
	Ask      = "ask"
	Notice   = "notice"
	Passed   = "passed"
	Failed   = "failed"
	NotRun   = "not-run"
)

// Entry is one decision.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind"`
	Gate    string    `json:"gate"`
	// Code is the reason code, which stays the same when the wording changes.
	Code    string `json:"code,omitempty"`
	Session string `json:"session,omitempty"`
	// Subject is the command or path that was judged.
	Subject    string `json:"subject,omitempty"`
	Reason     string `json:"reason,omitempty"`
	DurationMs int64  `json:"durationMs"`
}

// Append adds entries, redacted and clipped. The journal is no part of any
// decision, so a failure to write it is dropped.
func Append(p *project.Project, entries ...Entry) {
	var lines bytes.Buffer
	for _, e := range entries {
		e.Version, e.Time = store.Version, time.Now().UTC().Truncate(time.Millisecond)
		e.Session, e.Subject, e.Reason = storable(e.Session, maxField), storable(e.Subject, maxField), storable(e.Reason, maxReason)
		if json.MarshalWrite(&lines, &e) == nil {
			lines.WriteByte('\n')
		}
	}
	if lines.Len() == 0 || os.MkdirAll(p.Store, 0o700) != nil {
		return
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

// storable redacts a margin beyond the limit too, so that the cut cannot hide a secret's shape.
func storable(s string, limit int) string {
	return text.Clip(strings.ToValidUTF8(redact.String(text.Clip(s, limit+4096)), "\ufffd"), limit)
}

func rotate(p *project.Project) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	unlock, err := store.Lock(ctx, p.StorePath(fileName+".lock"))
	if err != nil {
		return
	}
	defer unlock()
	if info, err := os.Stat(p.StorePath(fileName)); err == nil && info.Size() > maxSize {
		_ = os.Rename(p.StorePath(fileName), p.StorePath(olderName))
	}
}
