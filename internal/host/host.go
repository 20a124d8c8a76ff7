// Package host translates between the coding agents' hook protocols and pawl's own [Event] and
// [Verdict]. No other package knows what a host's payloads, replies or transcripts look like.
//
// [Read] turns a payload into an Event, and [Host.Reply] puts a Verdict in the form that the host
// honours. Each host has one file here, with its payload struct, its tools, its replies and its
// transcript. Where a host keeps its hooks, and when it trusts them, is in package install.
package host

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Host is one coding agent: how to read its payloads and transcripts, and how to answer it.
type Host struct {
	// Name is the value of --host, and Title is the name that people know.
	Name, Title string

	events *eventNames
	// sources lists what the host announces with a SessionStart, besides Startup.
	sources []Source
	// canAsk means that the host can have the person confirm a tool call.
	canAsk bool

	read       func(payload jsontext.Value) Event
	reply      func(Event, answer) Reply
	transcript transcriptFormat
}

// All lists the hosts, Claude Code first.
func All() []*Host {
	return []*Host{Claude, Codex, Gemini, Copilot, Cursor, VSCode, Qwen, Pi, OpenCode}
}

// Named finds a host by its --host value. The empty name is Claude Code's.
func Named(name string) (*Host, error) {
	var names []string
	for _, h := range All() {
		if name == "" || strings.EqualFold(name, h.Name) {
			return h, nil
		}
		names = append(names, h.Name)
	}
	return nil, fmt.Errorf("unknown host %q: choose from %s", name, strings.Join(names, ", "))
}

// EventName is the host's name for a kind of event, or "" if it has none.
func (h *Host) EventName(kind Kind) string { return h.events[kind] }

// KindOf is the kind of event that the host calls by this name.
func (h *Host) KindOf(name string) Kind { return h.events.kind(name) }

// Kinds lists the events of this host that pawl acts on.
func (h *Host) Kinds() (kinds []Kind) {
	for kind, name := range h.events {
		if name != "" {
			kinds = append(kinds, Kind(kind))
		}
	}
	return kinds
}

// Announces reports whether the host sends a SessionStart with this source. One that does not
// announce Clear or Compact gives no sign that the agent has lost its context.
func (h *Host) Announces(source Source) bool {
	return source == Startup || slices.Contains(h.sources, source)
}

// Read reads one payload, and returns as soon as its object is complete. The name is the value of
// --host. Some hosts also run the hooks in other hosts' files, so the Host that is returned is the
// payload's real sender; see [Event.Through]. It is never nil.
func Read(stdin io.Reader, name string) (*Host, Event, error) {
	named, err := Named(name)
	if err != nil {
		return Claude, Event{}, err
	}
	payload, err := readPayload(stdin)
	if err != nil {
		return named, Event{}, err
	}
	sender := senderOf(payload, named)
	e := sender.read(payload)
	if sender != named {
		e.Through = named
	}
	return sender, e, nil
}

// senderOf tells apart the hosts that run one another's hooks: Cursor loads Claude Code's file, and
// Copilot CLI and VS Code load both that and each other's.
func senderOf(payload jsontext.Value, named *Host) *Host {
	if named != Claude && named != Copilot && named != VSCode {
		return named
	}
	var timestamp, transcript, notVSCodes bool
	for key, value := range members(payload) {
		switch key {
		case "cursor_version":
			return Cursor
		case "hookEventName":
			return VSCode
		case "tool_name":
			if vscodeActionOf(textOf(value)) != vscodeUnknown {
				return VSCode
			}
		case "timestamp":
			timestamp = true
		case "transcript_path":
			transcript = true
		case "permission_mode", "stop_reason":
			notVSCodes = true
		}
	}
	switch {
	case !timestamp:
		return named
	case os.Getenv("COPILOT_CLI") == "1":
		return Copilot
	case transcript && !notVSCodes:
		return VSCode
	}
	return named
}

// ShellSession is the session's id as the agent's shell sees it, or "" where the host sets none.
func ShellSession() string {
	return cmp.Or(
		os.Getenv("CLAUDE_CODE_SESSION_ID"),
		os.Getenv("CODEX_SESSION_ID"),
		os.Getenv("COPILOT_AGENT_SESSION_ID"),
		os.Getenv("QWEN_CODE_SESSION_ID"),
	)
}
