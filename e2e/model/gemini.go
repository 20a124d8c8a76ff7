package model

import "encoding/json"

// geminiRequest is Gemini CLI calling streamGenerateContent.
type geminiRequest struct {
	Tools    []json.RawMessage
	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionResponse struct {
				Response struct{ Output, Error string }
			}
		}
	}
}

func (r *geminiRequest) transcript() (messages []message) {
	if len(r.Tools) == 0 {
		return nil
	}
	for _, c := range r.Contents {
		for _, part := range c.Parts {
			result := part.FunctionResponse.Response
			messages = append(messages, message{c.Role == "model", part.Text + result.Output + result.Error})
		}
	}
	return messages
}

func (*geminiRequest) answer(step Step, _ string) []event {
	var parts []object
	if step.calls == nil {
		parts = append(parts, object{"text": step.text})
	}
	for _, c := range step.calls {
		parts = append(parts, object{"functionCall": geminiTool(c)})
	}
	return []event{{data: object{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": step.tokens - 1, "candidatesTokenCount": 1, "totalTokenCount": step.tokens},
	}}}
}

func geminiTool(c call) object {
	if c.tool == named {
		return object{"name": c.subject, "args": json.RawMessage(c.body)}
	}
	if c.tool == write {
		return object{"name": "write_file", "args": object{"file_path": c.subject, "content": c.body}}
	}
	return object{"name": "run_shell_command", "args": object{"command": c.subject}}
}
