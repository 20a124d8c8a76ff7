// Package hook answers one event from a host: it decides which gates the event
// meets, in what order, and how often they may send a turn back.
package hook

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// silence is how long the hook waits for more of its payload.
const silence = 3 * time.Second

// Main answers the payload on stdin and returns the exit code. Whatever goes
// wrong, the agent may go on. If stdin falls silent, Main calls giveUp, which
// must end the process.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer, giveUp func()) (code int) {
	began := time.Now()
	answer := func(host.Verdict) {}
	defer func() {
		if cause := recover(); cause != nil { // left alone it would exit 2, which hosts read as a block
			answer(crashed(cause))
		}
	}()

	timer := time.AfterFunc(silence, giveUp)
	h, event, err := host.Read(watched{stdin, timer}, hostFlag(args))
	timer.Stop()
	answer = func(v host.Verdict) {
		reply := h.Reply(event, v)
		emit(stdout, reply.Stdout)
		emit(stderr, reply.Stderr)
		code = reply.Code
	}
	var verdict host.Verdict
	if err == nil && event.Kind != host.Other {
		c := newCall(context.Background(), event)
		c.host, c.began = h, began
		verdict = c.decide()
		c.log(verdict)
	}
	answer(verdict)
	return code
}

func crashed(cause any) host.Verdict {
	return host.Notice("pawl", fmt.Sprintf("pawl crashed and checked nothing (%s). Try: %s doctor", text.Line(fmt.Sprint(cause)), proc.Self()))
}

func emit(w io.Writer, data []byte) {
	if len(data) > 0 {
		_, _ = w.Write(data) // a host that has gone needs no answer
	}
}

// hostFlag returns the value of --host. Other flags may be a newer version's, and are passed over.
func hostFlag(args []string) string {
	for i, arg := range args {
		if name, ok := strings.CutPrefix(arg, "--host="); ok {
			return name
		}
		if arg == "--host" && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

// watched restarts a timer whenever its reader is asked for more.
type watched struct {
	io.Reader
	timer *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(silence)
	return w.Reader.Read(p)
}
