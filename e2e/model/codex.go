package model

import (
	"fmt"
	"strings"
)

// codexRequest is Codex calling the Responses API.
type codexRequest struct {
	Input []struct {
		Type, Role      string
		Content, Output content
	}
}

func (r *codexRequest) transcript() (messages []message) {
	for _, item := range r.Input {
		fromModel := item.Role == "assistant" || strings.HasSuffix(item.Type, "_call")
		messages = append(messages, message{fromModel, string(item.Content + item.Output)})
	}
	return messages
}

func (*codexRequest) answer(step Step, id string) []event {
	events := []event{typed("response.created", object{"response": object{"id": "resp_" + id}})}
	add := func(item object) { events = append(events, typed("response.output_item.done", object{"item": item})) }
	if step.calls == nil {
		add(object{"type": "message", "id": "msg_" + id, "role": "assistant",
			"content": []object{{"type": "output_text", "text": step.text}}})
	}
	for i, c := range step.calls {
		item := codexTool(c)
		item["call_id"] = fmt.Sprintf("call_%s_%d", id, i)
		add(item)
	}
	return append(events, typed("response.completed", object{"response": object{"id": "resp_" + id,
		"usage": object{"input_tokens": step.tokens - 1, "output_tokens": 1, "total_tokens": step.tokens}}}))
}

func codexTool(c call) object {
	if c.tool == named {
		namespace, name, _ := strings.Cut(c.subject, ".")
		return object{"type": "function_call", "namespace": namespace, "name": name, "arguments": c.body}
	}
	if c.tool == write {
		lines := "+" + strings.ReplaceAll(strings.TrimSuffix(c.body, "\n"), "\n", "\n+")
		return object{"type": "custom_tool_call", "name": "apply_patch",
			"input": "*** Begin Patch\n*** Add File: " + c.subject + "\n" + lines + "\n*** End Patch\n"}
	}
	// Codex leaves a command running in the background once yield_time_ms has passed.
	return object{"type": "function_call", "name": "exec_command",
		"arguments": encode(object{"cmd": c.subject, "yield_time_ms": 30_000})}
}
