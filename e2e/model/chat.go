package model

import "fmt"

// chatRequest is a client calling the Chat Completions API.
type chatRequest struct {
	chat
	tools toolNames
}

// toolNames is what a client calls its shell tool and its file tool, and the latter's arguments.
type toolNames struct{ shell, write, path, content string }

// chatClients gives each client's tools, by the path that it is told to call.
var chatClients = map[string]toolNames{
	"/v1/chat/completions":       {"bash", "create", "path", "file_text"}, // Copilot CLI
	"/qwen/chat/completions":     {"run_shell_command", "write_file", "file_path", "content"},
	"/pi/chat/completions":       {"bash", "write", "path", "content"},
	"/opencode/chat/completions": {"bash", "write", "filePath", "content"},
}

func (r *chatRequest) answer(step Step, id string) []event {
	delta, reason := object{"role": "assistant", "content": step.text}, "stop"
	var calls []object
	for i, c := range step.calls {
		calls = append(calls, object{"index": i, "id": fmt.Sprintf("call_%s_%d", id, i), "type": "function", "function": r.tools.function(c)})
		delta["tool_calls"], reason = calls, "tool_calls"
	}
	return []event{{data: object{
		"id": "chat_" + id, "object": "chat.completion.chunk", "created": 1, "model": r.Model,
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}},
		"usage":   object{"prompt_tokens": step.tokens - 1, "completion_tokens": 1, "total_tokens": step.tokens},
	}}, {data: "[DONE]"}}
}

func (t toolNames) function(c call) object {
	if c.tool == named {
		return object{"name": c.subject, "arguments": c.body}
	}
	if c.tool == write {
		return object{"name": t.write, "arguments": encode(object{t.path: c.subject, t.content: c.body})}
	}
	return object{"name": t.shell, "arguments": encode(object{"command": c.subject, "description": "Run a command"})}
}
