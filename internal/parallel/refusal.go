package parallel

import (
	"fmt"
	"strings"
	"sync"

	"pawl/internal/proc"
	"pawl/internal/text"
)

// refusalWidth leaves room for a prefix within 80 columns.
const refusalWidth = 72

// Refusal is a request that the run's state does not allow.
type Refusal struct {
	Why string
	// Detail is other programs' output or a list, shown as it is.
	Detail string
	// Next is the command to run instead.
	Next string
}

func (r *Refusal) Error() string {
	lines := []string{text.Wrap(text.Clean(r.Why), refusalWidth, "")}
	if r.Detail != "" {
		lines = append(lines, strings.TrimRight(r.Detail, "\n"))
	}
	return strings.Join(append(lines, "Next: "+r.Next), "\n")
}

// refuse takes the pawl command to run next, without the program's name.
func refuse(next, format string, args ...any) *Refusal {
	return &Refusal{Why: fmt.Sprintf(format, args...), Next: command(next)}
}

// refusal is for what cannot happen before a step is taken.
func (s Step) refusal() *Refusal { return &Refusal{Why: s.Why, Next: s.Command} }

func (r *Refusal) with(detail string) *Refusal {
	r.Detail = detail
	return r
}

// command spells a pawl command. Finding pawl searches the PATH, so that is done once.
func command(args string) string {
	self.once.Do(func() { self.word = proc.Self() })
	return self.word + " " + args
}

var self struct {
	once sync.Once
	word string
}
