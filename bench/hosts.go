package main

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
)

const session = "bench"

// host is how one coding agent words its payloads, and what it takes for each answer.
type host struct {
	name string
	// events holds its own names for those of Claude Code's events that it calls something else.
	events       map[string]string
	noSubagents  bool
	shellTool    string
	writeCall    func(path, content string) object
	shellSuccess object
	// usage is a transcript line that gives the context size, with a %d for it.
	usage string
	// blockCode is the exit code of a blocked stop.
	blockCode int
	// allow is the reply that lets a call through, where that takes more than silence.
	allow string
}

func toolCall(name string, input object) object {
	return object{"tool_name": name, "tool_use_id": "call-1", "tool_input": input}
}

func writeTool(name, pathKey, contentKey string) func(path, content string) object {
	return func(path, content string) object { return toolCall(name, object{pathKey: path, contentKey: content}) }
}

var claude = host{
	name: "claude", shellTool: "Bash", writeCall: writeTool("Write", "file_path", "content"), blockCode: 2,
	shellSuccess: object{"tool_response": object{"stdout": "ok", "interrupted": false}},
	usage:        `{"type":"assistant","message":{"usage":{"input_tokens":%d,"output_tokens":1}}}`,
}

var hosts = []host{claude, {
	name: "codex", shellTool: "Bash",
	writeCall: func(path, content string) object {
		added := strings.ReplaceAll("\n"+strings.TrimSuffix(content, "\n"), "\n", "\n+")
		return toolCall("apply_patch", object{"command": "*** Begin Patch\n*** Add File: " + path + added + "\n*** End Patch\n"})
	},
	shellSuccess: object{"tool_response": "ok\n"},
	usage:        `{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"total_tokens":%d}}}}`,
}, {
	name: "gemini", shellTool: "run_shell_command", writeCall: writeTool("write_file", "file_path", "content"), noSubagents: true,
	events:       map[string]string{"UserPromptSubmit": "BeforeAgent", "PreToolUse": "BeforeTool", "PostToolUse": "AfterTool", "Stop": "AfterAgent"},
	shellSuccess: object{"tool_response": object{"llmContent": "Output: ok\nProcess Group PGID: 1"}},
	usage:        `{"type":"gemini","tokens":{"total":%d}}`,
}, {
	name: "copilot", shellTool: "Bash", writeCall: writeTool("Write", "path", "file_text"),
	shellSuccess: object{"tool_result": object{"text_result_for_llm": "ok\n<shellId: 0 completed with exit code 0>"}},
	usage:        `{"type":"session.usage_record","data":{"usage":{"inputTokens":%d}}}`,
}, {
	name: "cursor", shellTool: "Shell", writeCall: writeTool("Write", "file_path", "content"), allow: `"allow"`,
	events: map[string]string{"SessionStart": "sessionStart", "UserPromptSubmit": "beforeSubmitPrompt", "PreToolUse": "preToolUse",
		"PostToolUse": "postToolUse", "Stop": "stop", "SubagentStart": "subagentStart", "SubagentStop": "subagentStop"},
	shellSuccess: object{"tool_output": `{"exitCode":0}`},
}}

// event is a trial of `pawl hook` in dir that expects a pass.
func (h host) event(s *stage, dir, name string, fields ...object) trial {
	payload := object{"session_id": session, "transcript_path": s.beside("transcript.jsonl"), "cwd": s.path(dir),
		"hook_event_name": cmp.Or(h.events[name], name)}
	for _, more := range fields {
		maps.Copy(payload, more)
	}
	t := trial{args: []string{"hook", "--host", h.name}, stdin: encodePayload(payload), dir: dir}
	if name == "PreToolUse" || name == "SubagentStart" {
		t.says = h.allow
	}
	return t
}

// encodePayload names the tool before its input, as every host does.
func encodePayload(payload object) string {
	input, isCall := payload["tool_input"]
	if !isCall {
		return encode(payload)
	}
	delete(payload, "tool_input")
	return strings.TrimSuffix(encode(payload), "}\n") + `,"tool_input":` + strings.TrimSpace(encode(input)) + "}\n"
}

func (h host) prompt(s *stage) trial {
	return h.event(s, "", "UserPromptSubmit", object{"prompt": "Add refunds."})
}

func (h host) stop(s *stage) trial { return h.event(s, "", "Stop", object{"stop_hook_active": false}) }

func (h host) shell(s *stage, dir, command string) trial {
	return h.event(s, dir, "PreToolUse", toolCall(h.shellTool, object{"command": command}))
}

func (h host) afterShell(s *stage, command string) trial {
	return h.event(s, "", "PostToolUse", toolCall(h.shellTool, object{"command": command}), h.shellSuccess)
}

func (h host) write(s *stage, dir, name string, size int) trial {
	const line = "const total = \"net\" + tax; // and a word\n"
	return h.event(s, dir, "PreToolUse", h.writeCall(s.path(dir)+"/"+name, strings.Repeat(line, size/len(line))))
}

func (h host) subagent(s *stage, dir, name string) trial {
	return h.event(s, dir, name, object{"agent_id": "helper-1", "agent_type": "helper"})
}

// blocked is the stop trial t, expecting to be sent back with those words.
func (h host) blocked(t trial, words string) trial {
	t.code = h.blockCode
	return t.saying(words)
}

func (h host) usageLine(tokens int) string { return fmt.Sprintf(h.usage, tokens) + "\n" }

func (t trial) saying(words string) trial {
	t.says = words
	return t
}

func (t trial) runningTests() trial {
	t.suiteRuns = 1
	return t
}

func (t trial) in(dir string) trial {
	t.dir = dir
	return t
}
