package host

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/git"
)

// Codex is OpenAI's Codex CLI.
var Codex = &Host{
	Name: "codex", Title: "Codex",
	events: &standardEvents, sources: []Source{Resume, Clear, Compact},
	read: readCodex, reply: codexReply,
	transcript: transcriptFormat{
		usageMark: `"token_count"`, compactionMark: `"compacted"`, usage: codexUsage,
		sample: `{"type":"event_msg","payload":{"type":"token_count",` +
			`"info":{"last_token_usage":{"total_tokens":%d}}}}`,
		activity: codexActivity, tools: codexTool,
	},
}

// codexPayload has the standard fields alone. The response of a shell tool is its bare output.
type codexPayload struct{ standardPayload }

func readCodex(payload jsontext.Value) Event {
	p := decodeObject[codexPayload](payload)
	e := p.event(standardEvents.kind(p.Event), codexTool)
	e.Uncapped = true
	e.FromPerson = e.FromPerson && p.Agent == ""
	// A command's cwd may lie anywhere, while the hook starts in the session's folder.
	if started, err := os.Getwd(); err == nil && started != e.Cwd {
		if tree := git.Find(started); tree != nil {
			e.ProjectDir = tree.Root
		}
	}
	if e.Kind == AfterTool && e.Tool.Dir != "" {
		e.Tool.Output = textOf(p.Response)
		e.Tool.end(codexExitCode(p.Transcript, p.ToolID))
	}
	return e
}

func codexTool(name string, input jsontext.Value, cwd string) Tool {
	switch name {
	case "Bash", "exec_command": // The transcript has the second name, with its own arguments.
		args := decodeObject[struct {
			Command string `json:"command"`
			Cmd     string `json:"cmd"`
			Dir     string `json:"workdir"`
		}](input)
		return shellCall(cmp.Or(args.Command, args.Cmd), cwd, args.Dir, onWindows)
	case "update_plan", "view_image", "web_search_call", "request_user_input":
		return Tool{ReadOnly: true}
	case patchTool:
		return patchCall(cwd, input)
	}
	return mcpCall(name, input, cwd)
}

// codexExitCode looks for a call's exit code, which the payload lacks, in the transcript's last
// lines. It returns "" if Codex has not written it yet.
func codexExitCode(transcript, call string) string {
	const lastBytes = 1 << 20
	file, size := openTranscript(transcript)
	if file == nil {
		return ""
	}
	defer closeQuietly(file)
	tail := io.NewSectionReader(file, max(size-lastBytes, 0), min(size, lastBytes))
	for _, line := range linesBackward(tail, tail.Size()) {
		if !bytes.Contains(line, []byte(`"exit_code"`)) {
			continue
		}
		item := decode[struct {
			Payload struct {
				Item struct {
					ID       string         `json:"id"`
					ExitCode jsontext.Value `json:"exit_code"`
				} `json:"item"`
			} `json:"payload"`
		}](line).Payload.Item
		if call != "" && item.ID == call {
			return string(item.ExitCode)
		}
	}
	return ""
}

func codexReply(e Event, a answer) Reply {
	return Reply{Stdout: line(standardEvents.standard(e, a))}
}

func codexUsage(line []byte) usageEntry {
	l := decode[struct {
		Type    string `json:"type"`
		Payload struct {
			Type string `json:"type"`
			Info struct {
				// Its neighbour total_token_usage adds up the whole session.
				Last struct {
					Total int `json:"total_tokens"`
				} `json:"last_token_usage"`
				Window int `json:"model_context_window"`
			} `json:"info"`
		} `json:"payload"`
	}](line)
	if l.Type == "event_msg" && l.Payload.Type == "token_count" {
		return usageEntry{tokens: l.Payload.Info.Last.Total, window: l.Payload.Info.Window}
	}
	return usageEntry{compaction: l.Type == "compacted"}
}

func codexActivity(line []byte) (a activity) {
	l := decode[struct {
		Type    string `json:"type"`
		Payload struct {
			Type      string         `json:"type"`
			Role      string         `json:"role"`
			Name      string         `json:"name"`
			Arguments jsontext.Value `json:"arguments"`
			Input     jsontext.Value `json:"input"`
		} `json:"payload"`
	}](line)
	if l.Type != "response_item" {
		return a
	}
	item := l.Payload
	if strings.HasSuffix(item.Type, "_call") {
		input := slices.Concat(item.Arguments, item.Input) // A call has only one of the two.
		a.calls = []recordedCall{{cmp.Or(item.Name, item.Type), input}}
	}
	a.prompt = item.Role == "user"
	return a
}
