package host

import (
	"cmp"
	"os"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/jsonedit"
	"pawl/internal/patch"
)

// Cursor's side follows its documentation and has not been run against the client.
var cursor = Host{
	Name: "cursor", Title: "Cursor",
	event: cursorEvent, reply: cursorReply,
	settings: settingsFormat{
		folder: ".cursor", file: "hooks.json", versioned: true,
		events:     &cursorEvents,
		shellTools: []string{"Shell"}, writeTools: []string{"Write", "Delete"},
		timeoutUnit: time.Second, defaultTimeout: time.Minute,
		adapt: func(h *handler, l launcher) {
			if h.Type = ""; l.kind == Stop || l.kind == SubagentStop {
				h.LoopLimit = 100 // the default, 5, would end a workflow before pawl's own count does
			}
		},
		obstacles: cursorObstacles,
	},
}

var cursorEvents = eventNames{
	SessionStart: "sessionStart", Prompt: "beforeSubmitPrompt", BeforeTool: "preToolUse", AfterTool: "postToolUse",
	Stop: "stop", SubagentStart: "subagentStart", SubagentStop: "subagentStop",
}

func cursorKind(name string) Kind {
	if name == "beforeShellExecution" {
		return BeforeTool
	}
	return cmp.Or(cursorEvents.kind(name), standardEvents.kind(name))
}

// cursorWorkspace is the workspace's folder that holds what the call works on, or
// else its first. The user's hooks start in ~/.cursor, and most events name no cwd.
func cursorWorkspace(p *payload) string {
	first := ""
	for _, root := range p.workspaceRoots {
		if root == "" {
			continue
		}
		root = absolute("", root)
		if fspath.Holds(root, absolute("", cmp.Or(p.input.path, p.input.dir, p.cwd))) {
			return root
		}
		first = cmp.Or(first, root)
	}
	return cmp.Or(first, os.Getenv("CURSOR_PROJECT_DIR"))
}

func cursorEvent(p *payload) Event {
	workspace := cursorWorkspace(p)
	p.cwd = absolute(workspace, p.cwd)
	e := commonEvent(p, cursorKind(p.event))
	e.Session, e.ProjectDir, e.Uncapped = cmp.Or(p.conversation, p.session), workspace, true
	if e.Kind == SubagentStart || e.Kind == SubagentStop {
		e.Agent = cmp.Or(e.Agent, e.AgentType)
	}
	if (e.Kind == Stop || e.Kind == SubagentStop) && (p.status == "aborted" || p.status == "error") {
		e.Kind = Other // a follow-up would restart a turn that the person or a fault ended
	}
	switch cmp.Or(p.tool, p.event) {
	case "Shell", "Bash", "beforeShellExecution":
		e.runs(p.input, onWindows)
		e.Tool.Succeeded = e.Kind == AfterTool && p.result.hasExitCode && !p.result.doubtful && !p.input.background
	case "Write", "Edit", "Delete", "StrReplace", "ApplyPatch":
		e.writes(p.input.path)
		e.writes(patch.Paths(p.input.patch)...)
	}
	return e
}

type cursorOutput struct {
	Permission   string `json:"permission,omitzero"`
	UserMessage  string `json:"user_message,omitzero"`
	AgentMessage string `json:"agent_message,omitzero"`
	FollowUp     string `json:"followup_message,omitzero"`
	Context      string `json:"additional_context,omitzero"`
}

// cursorReply sends notices to stderr, which Cursor's Hooks channel shows: no reply carries them.
func cursorReply(e Event, a answer) Reply {
	var out cursorOutput
	switch kind := cursorKind(e.name); {
	case a.action == Block || a.action == Continue:
		out.FollowUp = feedbackMark + a.reason
	case a.action == Deny:
		out = cursorOutput{Permission: "deny", UserMessage: a.reason, AgentMessage: a.reason}
	case kind == BeforeTool || kind == SubagentStart:
		// These events have no neutral reply, and some versions refuse the call without one.
		out.Permission = "allow"
	case a.action == Inform && kind == SessionStart:
		out.Context = a.reason
	}
	reply := Reply{Stdout: line(out)}
	if len(a.notices) > 0 {
		reply.Stderr = []byte(a.message() + "\n")
	}
	return reply
}

func cursorObstacles(s Site, _ *jsonedit.Document) []Obstacle {
	if s.Scope != Project {
		return nil
	}
	return []Obstacle{{
		Problem: "Cursor runs a project's hooks only in a trusted workspace, which pawl cannot see.",
		Fix:     "Open this folder in Cursor, trust it, and look for pawl under Settings > Hooks.",
		Unsure:  true,
	}}
}
