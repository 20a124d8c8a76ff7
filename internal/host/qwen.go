package host

import (
	"cmp"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Qwen is Qwen Code, which has Claude Code's events and replies with Gemini's tools.
var Qwen = &Host{
	Name: "qwen", Title: "Qwen Code",
	events: &qwenEvents, sources: []Source{Resume, Clear, Compact}, canAsk: true,
	read: readQwen, reply: qwenReply,
	transcript: transcriptFormat{
		usageMark: `"usageMetadata"`, compactionMark: `"chat_compression"`, usage: qwenUsage,
		sample:   `{"type":"assistant","usageMetadata":{"totalTokenCount":%d}}`,
		activity: qwenActivity, tools: qwenTool,
	},
}

var qwenEvents = eventNames{
	SessionStart: "SessionStart", Prompt: "UserPromptSubmit",
	BeforeTool: "PreToolUse", AfterTool: "PostToolUse", ToolFailure: "PostToolUseFailure",
	Stop: "Stop", SubagentStart: "SubagentStart", SubagentStop: "SubagentStop",
}

type qwenPayload struct {
	standardPayload
	Error       string `json:"error"`
	Interrupted bool   `json:"is_interrupt"`
	Window      int    `json:"context_limit"`
}

func readQwen(payload jsontext.Value) Event {
	p := decodeObject[qwenPayload](payload)
	e := p.event(qwenEvents.kind(p.Event), qwenTool)
	e.ProjectDir, e.Window = os.Getenv("QWEN_PROJECT_DIR"), max(p.Window, 0)
	if e.Kind == Prompt && (strings.TrimSpace(p.Prompt) == "" || p.Agent != "") {
		// The event also fires whenever tools' results go to the model.
		e.Kind, e.FromPerson = Other, false
	}
	if e.Kind == AfterTool && e.Tool.Dir != "" && !p.Interrupted {
		report := cmp.Or(p.Error, decodeObject[geminiResponse](p.Response).Report)
		// The report opens with the command and its folder, and then goes on as Gemini's does.
		if _, rest, found := strings.Cut(report, "\nDirectory: "); found {
			_, rest, _ = strings.Cut(rest, "\n")
			readShellReport(&e.Tool, rest)
		}
	}
	return e
}

func qwenTool(name string, input jsontext.Value, cwd string) Tool {
	args := decodeObject[struct {
		Command    string `json:"command"`
		Dir        string `json:"directory"`
		Background bool   `json:"is_background"`
		File       string `json:"file_path"`
		Notebook   string `json:"notebook_path"`
	}](input)
	switch name {
	case "run_shell_command", "monitor":
		t := shellCall(args.Command, cwd, args.Dir, false)
		t.Background = args.Background || name == "monitor"
		return t
	case "write_file":
		return replaceCall(cwd, args.File)
	case "edit", "replace", "notebook_edit":
		return editCall(cwd, cmp.Or(args.Notebook, args.File))
	case "read_file", "list_directory", "glob", "grep_search", "web_fetch", "web_search",
		"todo_write", "ask_user_question":
		return Tool{ReadOnly: true}
	}
	return mcpCall(name, input, cwd)
}

func qwenReply(e Event, a answer) Reply {
	return Reply{Stdout: line(qwenEvents.standard(e, a))}
}

func qwenUsage(line []byte) usageEntry {
	l := decode[struct {
		Type      string `json:"type"`
		Subtype   string `json:"subtype"`
		Sidechain bool   `json:"isSidechain"`
		Window    int    `json:"contextWindowSize"`
		Usage     struct {
			Total int `json:"totalTokenCount"`
		} `json:"usageMetadata"`
	}](line)
	if l.Type == "assistant" && !l.Sidechain {
		return usageEntry{tokens: l.Usage.Total, window: l.Window}
	}
	return usageEntry{compaction: l.Subtype == "chat_compression" && !l.Sidechain}
}

func qwenActivity(line []byte) (a activity) {
	l := decode[struct {
		Type    string `json:"type"`
		Message struct {
			Parts []struct {
				Call *recordedCall `json:"functionCall"`
			} `json:"parts"`
		} `json:"message"`
	}](line)
	a.prompt = l.Type == "user"
	for _, part := range l.Message.Parts {
		if part.Call != nil {
			a.calls = append(a.calls, *part.Call)
		}
	}
	return a
}
