package check

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"time"

	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/store"
	"pawl/internal/text"
)

// How much of a command's output a Log holds.
const (
	logHead = 2 << 20
	logTail = 1 << 20
)

// Log collects the start and the end of any amount of output. Its zero value is ready.
type Log struct {
	mutex      sync.Mutex
	head, tail []byte
	total      int64
	// others is how many more logs are being collected, which share the limits.
	others int
}

func (l *Log) room() (head, tail int) { return logHead / (l.others + 1), logTail / (l.others + 1) }

func (l *Log) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.total += int64(len(p))
	headRoom, tailRoom := l.room()
	n := min(len(p), headRoom-len(l.head))
	l.head, l.tail = append(l.head, p[:n]...), append(l.tail, p[n:]...)
	if excess := len(l.tail) - tailRoom; excess > tailRoom/2 {
		l.tail = l.tail[:copy(l.tail, l.tail[excess:])]
	}
	return len(p), nil
}

// String returns the log without colour codes or secrets.
func (l *Log) String() string {
	_, tailRoom := l.room()
	head, tail, gap := l.head, l.tail[max(0, len(l.tail)-tailRoom):], ""
	if l.total > int64(len(head)+len(tail)) { // half a line could hold half a secret
		head, tail = head[:bytes.LastIndexByte(head, '\n')+1], tail[bytes.IndexByte(tail, '\n')+1:]
		gap = fmt.Sprintf("[pawl left out %d bytes here]\n", l.total-int64(len(head)+len(tail)))
	}
	return redact.String(text.Clean(string(head) + gap + string(tail)))
}

// Tail returns as many of the last lines as fit in limit bytes.
func (l *Log) Tail(limit int) string {
	all := l.String()
	if len(all) > limit {
		_, all, _ = strings.Cut(all[len(all)-limit:], "\n")
	}
	return strings.TrimRight(all, "\n")
}

// Save writes the log to a file that is private to the user.
func (l *Log) Save(path string) error { return store.WriteFile(path, []byte(l.String()), 0o600) }

// keep saves the log of a check's run in the store and returns its path, or "" if it cannot.
func (l *Log) keep(p *project.Project, c Check) string {
	now := time.Now()
	name := now.Format("0102-150405-") + store.Name(c.key, now.String())[:6]
	path := p.StorePath("logs", name+".log")
	if l.total == 0 || l.Save(path) != nil {
		return ""
	}
	return path
}
