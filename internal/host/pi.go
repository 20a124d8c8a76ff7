package host

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Pi is the pi coding agent. It has extensions in place of hooks, so its payloads come from the
// extension that pawl installs, which also acts on the replies.
var Pi = &Host{
	Name: "pi", Title: "pi",
	events: &scriptEvents, sources: []Source{Resume, Clear, Compact, Fork},
	read: readPi, reply: scriptReply,
	transcript: transcriptFormat{
		usageMark: `"usage"`, compactionMark: `"compaction"`, usage: piUsage,
		sample:   `{"type":"message","message":{"role":"assistant","usage":{"totalTokens":%d}}}`,
		activity: piActivity, tools: piTool,
	},
}

// scriptEvents are the events that pawl's own scripts send.
var scriptEvents = eventNames{
	SessionStart: "SessionStart", Prompt: "UserPromptSubmit",
	BeforeTool: "PreToolUse", AfterTool: "PostToolUse", Stop: "Stop",
}

func scriptReply(e Event, a answer) Reply {
	return Reply{Stdout: line(scriptEvents.standard(e, a))}
}

// piPayload gives a tool's result as text.
type piPayload struct {
	standardPayload
	Failed   bool   `json:"is_error"`
	Headless bool   `json:"headless"`
	Window   int    `json:"context_limit"`
	Process  string `json:"process"`
}

func readPi(payload jsontext.Value) Event {
	p := decodeObject[piPayload](payload)
	e := p.event(scriptEvents.kind(p.Event), piTool)
	e.Uncapped, e.Headless, e.Window, e.Process = true, p.Headless, max(p.Window, 0), p.Process
	if e.Kind != AfterTool || e.Tool.Dir == "" {
		return e
	}
	e.Tool.Output = textOf(p.Response)
	output, status := cutLastLine(e.Tool.Output)
	if code, exited := strings.CutPrefix(status, "Command exited with code "); p.Failed && exited {
		e.Tool.Output = output
		e.Tool.end(code)
	} else if !p.Failed {
		e.Tool.end("0")
	}
	return e
}

func piTool(name string, input jsontext.Value, cwd string) Tool {
	args := decodeObject[struct {
		Command string `json:"command"`
		Path    string `json:"path"`
	}](input)
	path := strings.TrimPrefix(args.Path, "@") // pi drops the @ of a file mention.
	switch name {
	case "bash":
		return shellCall(args.Command, cwd, "", false)
	case "write":
		return replaceCall(cwd, path)
	case "edit":
		return editCall(cwd, path)
	case "read", "grep", "find", "ls":
		return Tool{ReadOnly: true}
	}
	return mcpCall(name, input, cwd)
}

func piUsage(line []byte) usageEntry {
	l := decode[struct {
		Type    string `json:"type"`
		Message struct {
			Usage struct {
				Total int `json:"totalTokens"`
			} `json:"usage"`
		} `json:"message"`
	}](line)
	return usageEntry{tokens: l.Message.Usage.Total, compaction: l.Type == "compaction"}
}

func piActivity(line []byte) (a activity) {
	message := decode[struct {
		Message struct {
			Role    string `json:"role"`
			Content []struct {
				Type      string         `json:"type"`
				Name      string         `json:"name"`
				Arguments jsontext.Value `json:"arguments"`
			} `json:"content"`
		} `json:"message"`
	}](line).Message
	a.prompt = message.Role == "user"
	for _, part := range message.Content {
		if part.Type == "toolCall" {
			a.calls = append(a.calls, recordedCall{part.Name, part.Arguments})
		}
	}
	return a
}
