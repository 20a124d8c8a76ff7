package hook

import (
	"os"
	"strings"
	"time"
)

// twinDelay is how long after one install's answer a host may run the other.
const twinDelay = 2 * time.Second

// stopStamp tells one stop from the next. With pawl installed twice, the host
// reports each stop to both installs, and only the first may act on it.
type stopStamp struct {
	Install   string    `json:"install"`
	Continued bool      `json:"continued"`
	Answered  time.Time `json:"answered"`
}

func stampOf(c *call) stopStamp {
	return stopStamp{Install: install(), Continued: c.Continued, Answered: time.Now()}
}

// install tells installs apart by how each starts pawl.
func install() string { return strings.Join(os.Args, " ") + " " + os.Getenv("CLAUDE_PLUGIN_ROOT") }

// isTwin reports whether c is about the stop that was stamped.
func (s stopStamp) isTwin(c *call) bool {
	if s.Continued != c.Continued || s.Answered.After(time.Now()) { // the latter is a clock that was set back
		return false
	}
	delay := c.began.Sub(s.Answered)
	return delay < 0 || delay < twinDelay && s.Install != install()
}
