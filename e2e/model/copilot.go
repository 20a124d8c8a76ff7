package model

import "fmt"

// copilotRequest is Copilot CLI calling the Chat Completions API.
type copilotRequest struct{ chat }

func (r *copilotRequest) answer(step Step, id string) []event {
	delta, reason := object{"role": "assistant", "content": step.text}, "stop"
	var calls []object
	for i, c := range step.calls {
		calls = append(calls, object{"index": i, "id": fmt.Sprintf("call_%s_%d", id, i), "type": "function", "function": copilotTool(c)})
		delta["tool_calls"], reason = calls, "tool_calls"
	}
	return []event{{data: object{
		"id": "chat_" + id, "object": "chat.completion.chunk", "created": 1, "model": r.Model,
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}},
		"usage":   object{"prompt_tokens": step.tokens - 1, "completion_tokens": 1, "total_tokens": step.tokens},
	}}, {data: "[DONE]"}}
}

func copilotTool(c call) object {
	if c.tool == write {
		return object{"name": "create", "arguments": encode(object{"path": c.subject, "file_text": c.body})}
	}
	return object{"name": "bash", "arguments": encode(object{"command": c.subject, "description": "Run a command"})}
}
