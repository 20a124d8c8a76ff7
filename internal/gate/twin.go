package gate

import (
	"os"
	"slices"
	"strings"
	"time"
)

// twinDelay is how long after one install's answer a host may run the other.
const twinDelay = 2 * time.Second

// stopStamp tells one stop from the next. With pawl installed twice, the host
// reports each stop to both installs, and only the first may act on it.
type stopStamp struct {
	// Installs lists those that have heard of this stop.
	Installs  []string  `json:"installs"`
	Continued bool      `json:"continued"`
	Answered  time.Time `json:"answered"`
}

func stampOf(c *Call) stopStamp {
	return stopStamp{Installs: []string{installID()}, Continued: c.Continued, Answered: time.Now()}
}

// installID tells installs apart by how each starts pawl.
func installID() string { return strings.Join(os.Args, " ") + " " + os.Getenv("CLAUDE_PLUGIN_ROOT") }

// isTwin reports whether the call is about the stop that was last answered: it
// began before that answer, or is another install's first word of the same content.
func (c *Call) isTwin(t *turn) bool {
	last := t.Last
	if t.Prompted || last.Continued != c.Continued || last.Answered.After(time.Now()) { // the last is a clock that was set back
		return false
	}
	delay := c.began.Sub(last.Answered)
	if delay < 0 {
		return true
	}
	_, looked := t.Attempts.Looks[gateTests]
	return delay < twinDelay && !slices.Contains(last.Installs, installID()) && (!looked || c.seenAlready(t, gateTests))
}
