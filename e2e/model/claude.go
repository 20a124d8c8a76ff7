package model

import (
	"encoding/json"
	"fmt"
)

// claudeRequest is Claude Code calling the Messages API.
type claudeRequest struct{ chat }

func (r *claudeRequest) answer(step Step, id string) []event {
	events := []event{typed("message_start", object{"message": object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": r.Model, "content": []object{},
		"usage": object{"input_tokens": step.tokens - 1, "output_tokens": 1},
	}})}
	block := func(index int, start, delta object) {
		events = append(events,
			typed("content_block_start", object{"index": index, "content_block": start}),
			typed("content_block_delta", object{"index": index, "delta": delta}),
			typed("content_block_stop", object{"index": index}))
	}
	reason := "tool_use"
	if step.calls == nil {
		reason = "end_turn"
		block(0, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": step.text})
	}
	for i, c := range step.calls {
		name, input := claudeTool(c, step.background)
		block(i, object{"type": "tool_use", "id": fmt.Sprintf("toolu_%s_%d", id, i), "name": name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(input)})
	}
	return append(events,
		typed("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": 1}}),
		typed("message_stop", object{}))
}

func claudeTool(c call, background bool) (name string, input any) {
	switch c.tool {
	case write:
		return "Write", object{"file_path": c.subject, "content": c.body}
	case named:
		return c.subject, json.RawMessage(c.body)
	case delegate:
		return "Agent", object{"subagent_type": c.subject, "prompt": c.body, "description": "Do a task", "run_in_background": background}
	default:
		return "Bash", object{"command": c.subject}
	}
}
