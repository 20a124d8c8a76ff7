package host

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Host is one coding agent: how to read its payloads and transcripts, and how to answer it.
type Host struct {
	// Name is the value of --host; Title is the name that people know.
	Name, Title string

	event      func(*payload) Event
	reply      func(Event, answer) Reply
	canAsk     bool
	transcript transcriptFormat
	settings   settingsFormat
}

// All lists the hosts, Claude Code first.
func All() []*Host {
	return []*Host{&claude, &codex, &gemini, &copilot, &cursor}
}

// Default is the host that needs no --host: Claude Code.
func Default() *Host { return &claude }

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

// Read reads one payload, and returns as soon as its object is complete. The
// name is --host; without one the payload tells, since Copilot and Cursor run
// Claude Code's hooks too; the event is then Other if their own hooks will also
// bring it. The Host is never nil.
func Read(stdin io.Reader, name string) (*Host, Event, error) {
	h, err := Named(name)
	if err != nil {
		return &claude, Event{}, err
	}
	p, err := readPayload(stdin)
	named := h
	if h == &claude {
		h = senderOf(p)
	}
	if err != nil {
		return h, Event{name: p.event}, err
	}
	e := h.event(p)
	if h != named && e.Kind != Other && h.hasOwnHook(e) {
		e.Kind = Other
	}
	return h, e, nil
}

// senderOf tells apart the hosts that run Claude Code's hooks.
func senderOf(p *payload) *Host {
	switch {
	case p.fromCursor:
		return &cursor
	case p.timestamped && os.Getenv("COPILOT_CLI") == "1":
		return &copilot
	}
	return &claude
}

// ShellSession is the session's id as the agent's shell sees it, or "" where the host sets none.
func ShellSession() string {
	return cmp.Or(os.Getenv("CLAUDE_CODE_SESSION_ID"), os.Getenv("CODEX_SESSION_ID"), os.Getenv("COPILOT_AGENT_SESSION_ID"))
}

// commonEvent fills in what every host reports in the same way.
func commonEvent(p *payload, kind Kind) Event {
	e := Event{
		Kind: kind, name: p.event, Session: p.session, Agent: p.agent, AgentType: p.agentType,
		Cwd: p.cwd, Transcript: p.transcript, Window: max(p.window, 0),
		PlanMode: p.permissionMode == "plan", Continued: p.continued, Tool: Tool{ID: p.toolID, Name: p.tool},
		Prompt: p.prompt,
	}
	if !filepath.IsAbs(e.Cwd) {
		e.Cwd, _ = filepath.Abs(e.Cwd) // without a working folder there is no project, and every gate passes
	}
	switch p.source {
	case "resume":
		e.Source = Resume
	case "clear":
		e.Source = Clear
	case "compact":
		e.Source = Compact
	case "fork":
		e.Source = Fork
	}
	e.FromPerson = kind == Prompt && !strings.Contains(p.prompt, feedbackMark)
	return e
}

// eventNames holds a host's name for each Kind, or "" where it has no such event.
type eventNames [toolFailure + 1]string

// standardEvents are the names that Codex and Copilot have taken over from Claude Code.
var standardEvents = eventNames{
	SessionStart: "SessionStart", Prompt: "UserPromptSubmit", BeforeTool: "PreToolUse", AfterTool: "PostToolUse",
	Stop: "Stop", SubagentStart: "SubagentStart", SubagentStop: "SubagentStop",
}

func (names *eventNames) kind(name string) Kind {
	return max(Kind(slices.Index(names[:], name)), Other)
}

// runs records a shell tool's call.
func (e *Event) runs(input toolInput, powerShell bool) {
	e.Tool.Command, e.Tool.PowerShell = input.command, powerShell
	e.Tool.Dir = absolute(e.Cwd, cmp.Or(input.dir, "."))
}

// writes records the files that a file tool names.
func (e *Event) writes(paths ...string) {
	for _, path := range paths {
		if path != "" {
			e.Tool.Writes = append(e.Tool.Writes, absolute(e.Cwd, path))
		}
	}
}
