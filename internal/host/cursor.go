package host

import (
	"cmp"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/fspath"
)

// Cursor follows that editor's documentation, and has not been run against the client.
var Cursor = &Host{
	Name: "cursor", Title: "Cursor",
	events: &cursorEvents,
	read:   readCursor, reply: cursorReply,
}

var cursorEvents = eventNames{
	SessionStart: "sessionStart", Prompt: "beforeSubmitPrompt",
	BeforeTool: "preToolUse", AfterTool: "postToolUse",
	Stop: "stop", SubagentStart: "subagentStart", SubagentStop: "subagentStop",
}

type cursorPayload struct {
	standardPayload
	Conversation   string         `json:"conversation_id"`
	WorkspaceRoots []string       `json:"workspace_roots"`
	Subagent       string         `json:"subagent_id"`
	SubagentType   string         `json:"subagent_type"`
	Status         string         `json:"status"`
	LoopCount      int            `json:"loop_count"`
	Output         jsontext.Value `json:"tool_output"`
	// Command is set on beforeShellExecution, which names no tool.
	Command string `json:"command"`
}

type cursorArguments struct {
	Command    string `json:"command"`
	Dir        string `json:"working_directory"`
	Background bool   `json:"is_background"`
	File       string `json:"file_path"`
	Path       string `json:"path"`
}

// workspace is the workspace's folder that holds what the call works on, or else its first. The
// user's hooks start in ~/.cursor, and most events name no cwd.
func (p *cursorPayload) workspace() string {
	args := decodeObject[cursorArguments](p.Input)
	subject := absolute("", cmp.Or(args.File, args.Path, args.Dir, p.Cwd))
	first := ""
	for _, root := range p.WorkspaceRoots {
		if root == "" {
			continue
		}
		root = absolute("", root)
		if fspath.Holds(root, subject) {
			return root
		}
		first = cmp.Or(first, root)
	}
	return cmp.Or(first, os.Getenv("CURSOR_PROJECT_DIR"))
}

func readCursor(payload jsontext.Value) Event {
	p := decodeObject[cursorPayload](payload)
	workspace := p.workspace()
	p.Cwd = absolute(workspace, p.Cwd)
	e := p.event(cmp.Or(cursorEvents.kind(p.Event), standardEvents.kind(p.Event)), cursorTool)
	e.Session, e.ProjectDir = cmp.Or(p.Conversation, p.Session), workspace
	e.Uncapped, e.Continued = true, p.Continued || p.LoopCount > 0
	e.Agent, e.AgentType = cmp.Or(e.Agent, p.Subagent), cmp.Or(e.AgentType, p.SubagentType)
	if e.Kind == SubagentStart || e.Kind == SubagentStop {
		e.Agent = cmp.Or(e.Agent, e.AgentType)
	}
	cutShort := p.Status == "aborted" || p.Status == "error"
	switch {
	case p.Event == "beforeShellExecution":
		e.Kind, e.Tool = BeforeTool, shellCall(p.Command, e.Cwd, "", onWindows)
	case e.Kind == AfterTool && e.Tool.Dir != "":
		result := decodeObject[struct {
			ExitCode jsontext.Value `json:"exitCode"`
			Output   string         `json:"output"`
			Stdout   string         `json:"stdout"`
		}](p.Output)
		e.Tool.Output = cmp.Or(result.Output, result.Stdout)
		e.Tool.end(string(result.ExitCode))
	case (e.Kind == Stop || e.Kind == SubagentStop) && cutShort:
		e.Kind = Other // A follow-up would restart a turn that the person or a fault ended.
	}
	return e
}

func cursorTool(name string, input jsontext.Value, cwd string) Tool {
	args := decodeObject[cursorArguments](input)
	switch name {
	case "Shell", "Bash":
		t := shellCall(args.Command, cwd, args.Dir, onWindows)
		t.Background = args.Background
		return t
	case "Write", "Delete":
		return replaceCall(cwd, cmp.Or(args.File, args.Path))
	case "Edit", "StrReplace":
		return editCall(cwd, cmp.Or(args.File, args.Path))
	case "ApplyPatch":
		return patchCall(cwd, input)
	}
	return mcpCall(name, input, cwd)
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
	switch {
	case a.action == Block || a.action == Continue:
		out.FollowUp = feedbackMark + a.reason
	case a.action == Deny:
		out = cursorOutput{Permission: "deny", UserMessage: a.reason, AgentMessage: a.reason}
	case e.Kind == BeforeTool || e.Kind == SubagentStart:
		// These events have no neutral reply, and some versions refuse the call without one.
		out.Permission = "allow"
	case a.action == Inform && (e.Kind == SessionStart || e.Kind == AfterTool):
		out.Context = a.reason
	}
	reply := Reply{Stdout: line(out)}
	if len(a.notices) > 0 {
		reply.Stderr = []byte(a.message() + "\n")
	}
	return reply
}
