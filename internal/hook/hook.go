// Package hook answers one event from a host. It reads the payload, hands the event to the gates,
// logs their verdict and replies in the host's own form.
//
// Hosts read exit code 2 as a block, and that is also how a Go program ends on a panic. So this
// package sees to it that whatever goes wrong inside pawl, the agent may go on.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"pawl/internal/gate"
	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/journal"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// readTimeout is how long the hook waits for more of its payload.
const readTimeout = 3 * time.Second

// Main answers the payload on stdin and returns the exit code.
func Main(args []string, stdin *os.File, stdout, stderr io.Writer) int {
	reply := answer(args, timedFile{stdin}, gate.Decide)
	emit(stdout, reply.Stdout)
	emit(stderr, reply.Stderr)
	return reply.Code
}

// decider gives an event its verdict.
type decider func(*gate.Call) host.Verdict

func answer(args []string, stdin io.Reader, decide decider) (reply host.Reply) {
	began := time.Now()
	h, event := host.Claude, host.Event{}
	defer func() {
		if cause := recover(); cause != nil {
			reply = h.Reply(event, crashed(cause))
		}
	}()

	h, event, err := host.Read(stdin, hostFlag(args))
	if errors.Is(err, host.ErrTooLarge) {
		return h.Reply(event, host.Tell("pawl", "too-large", "pawl checked nothing: "+err.Error()+"."))
	}
	if err != nil || event.Kind == host.Other || install.Duplicate(h, event) {
		return h.Reply(event, host.Verdict{})
	}
	call := gate.NewCall(context.Background(), h, event, began)
	verdict := decide(call)
	journal.Append(call.Project(), entries(verdict, event.Session, time.Since(began))...)
	return h.Reply(event, verdict)
}

func crashed(cause any) host.Verdict {
	line := fmt.Sprintf("pawl crashed and checked nothing (%s). Try: %s doctor",
		text.Line(fmt.Sprint(cause)), proc.Self())
	return host.Tell("pawl", "crashed", line)
}

// entries returns what the log keeps of a verdict. A silent pass leaves nothing.
func entries(v host.Verdict, session string, took time.Duration) (all []journal.Entry) {
	add := func(kind, gate, code, reason string) {
		all = append(all, journal.Entry{
			Kind: kind, Gate: gate, Code: code, Reason: reason,
			Session: session, Subject: v.Subject, DurationMs: took.Milliseconds(),
		})
	}
	kinds := [...]string{
		host.Continue: journal.Continue, host.Block: journal.Block,
		host.Ask: journal.Ask, host.Deny: journal.Deny,
	}
	if kind := kinds[v.Action]; kind != "" {
		add(kind, v.Gate, v.Code, v.Reason)
	}
	for _, notice := range v.Notices {
		add(journal.Notice, notice.Gate, notice.Code, notice.Text)
	}
	return all
}

func emit(w io.Writer, data []byte) {
	if len(data) > 0 {
		_, _ = w.Write(data) // A host that has gone needs no answer.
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

// timedFile is a file whose reads fail once it has been silent for [readTimeout].
type timedFile struct{ file *os.File }
