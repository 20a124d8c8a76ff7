package host

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// payload holds the fields that pawl uses, under every host's spelling of them.
// What they mean is decided in each host's own file.
type payload struct {
	event, session, cwd, transcript string
	agent, agentType, parentAgent   string
	hasAgentType, hasAgentName      bool
	permissionMode, source, status  string
	prompt                          string
	hasPrompt, hasStopReason        bool
	continued, subagentsRunning     bool
	window                          int

	tool, toolID string
	input        toolInput
	result       toolResult

	timestamped, fromCursor bool
	conversation            string
	workspaceRoots          []string
}

// toolInput holds a tool's arguments.
type toolInput struct {
	command, dir, path string
	// patch is set where the whole input, or its only argument, is a patch.
	patch      string
	background bool
}

// toolResult holds what a host says of a finished tool call.
type toolResult struct {
	given bool
	text  string
	// doubtful means that the call failed, was cut short, or is still running.
	doubtful    bool
	exitCode    int
	hasExitCode bool
}

// patchTool is the name of the tool whose command is a patch.
const patchTool = "apply_patch"

var errNotAnObject = errors.New("it is not a JSON object")

// readPayload returns as soon as the object is complete.
func readPayload(r io.Reader) (*payload, error) {
	in := bufio.NewReaderSize(r, 32<<10)
	if first, _, err := in.ReadRune(); err == nil && first != '\uFEFF' {
		_ = in.UnreadRune() // cannot fail after ReadRune
	}
	p, s := &payload{}, newScanner(in)
	isObject := s.next() == '{'
	for key := range s.members() {
		p.read(s, key)
	}
	if s.err == nil && !isObject {
		s.err = errNotAnObject
	}
	if s.err != nil {
		return p, fmt.Errorf("the hook's input is unreadable: %w", s.err)
	}
	return p, nil
}

func (p *payload) read(s *scanner, key string) {
	switch key {
	case "hook_event_name":
		p.event = s.text()
	case "session_id", "sessionId":
		p.session = s.text()
	case "conversation_id":
		p.conversation = s.text()
	case "cwd":
		p.cwd = s.text()
	case "transcript_path", "transcriptPath":
		p.transcript = s.text()
	case "agent_id", "agentId", "subagent_id":
		p.agent = s.text()
	case "agent_type", "agentType", "subagent_type":
		p.agentType, p.hasAgentType = s.text(), true
	case "agentName":
		p.hasAgentName = true
	case "parent_agent_id", "parentAgentId":
		p.parentAgent = s.text()
	case "permission_mode":
		p.permissionMode = s.text()
	case "timestamp":
		p.timestamped = true
	case "cursor_version":
		p.fromCursor = true
	case "workspace_roots":
		for range s.elements() {
			p.workspaceRoots = append(p.workspaceRoots, s.text())
		}
	default:
		p.readEventField(s, key)
	}
}

func (p *payload) readEventField(s *scanner, key string) {
	switch key {
	case "source":
		p.source = s.text()
	case "prompt":
		p.prompt, p.hasPrompt = s.text(), true
	case "tool_name", "toolName":
		p.tool = s.text()
	case "tool_use_id":
		p.toolID = s.text()
	case "tool_input", "toolArgs":
		p.input = readToolInput(s, p.tool)
	case "command":
		p.input.command = s.wholeText()
	case "tool_response", "tool_result", "toolResult", "tool_output":
		p.result = readToolResult(s)
	case "status":
		p.status = s.text()
	case "stopReason":
		p.hasStopReason = true
	case "stop_hook_active":
		p.continued = s.flag()
	case "loop_count":
		count, _ := s.number()
		p.continued = count > 0
	case "background_tasks":
		for range s.elements() {
			p.subagentsRunning = readRunningSubagent(s) || p.subagentsRunning
		}
	case "context_window":
		for key := range s.members() {
			if key == "context_window_size" {
				p.window, _ = s.number()
			}
		}
	}
}

// unwrap reads an object that came as a string of JSON. Any other string is returned as text.
func unwrap(s *scanner) (object *scanner, text string) {
	if s.next() != '"' {
		return s, ""
	}
	if text = s.patchText(); strings.HasPrefix(strings.TrimSpace(text), "{") {
		return newScanner(bufio.NewReader(strings.NewReader(text))), ""
	}
	return nil, text
}

// readToolInput reads the arguments of a tool, whose name is "" if the payload has yet to give it.
func readToolInput(s *scanner, tool string) (input toolInput) {
	if s, input.patch = unwrap(s); s == nil {
		return input
	}
	for key := range s.members() {
		switch key {
		case "command":
			if tool == patchTool {
				input.patch = s.patchText()
			} else {
				input.command = s.wholeText()
			}
		case "dir_path", "working_directory":
			input.dir = s.text()
		case "file_path", "notebook_path", "path":
			if path := s.wholeText(); input.path == "" || key != "path" && path != "" {
				input.path = path
			}
		case "input", "patch":
			input.patch = s.patchText()
		case "run_in_background", "is_background":
			input.background = s.flag()
		}
	}
	return input
}

func readToolResult(s *scanner) (result toolResult) {
	if s, result.text = unwrap(s); s == nil {
		result.given = true
		return result
	}
	result.given = s.next() == '{'
	for key := range s.members() {
		switch key {
		case "stdout", "llmContent", "text_result_for_llm", "textResultForLlm":
			result.text = s.wholeText()
		case "exitCode", "exit_code":
			result.exitCode, result.hasExitCode = s.number()
		case "interrupted", "error", "backgroundTaskId", "taskId", "timedOutAfterMs", "returnCodeInterpretation":
			result.doubtful = s.present() || result.doubtful
		}
	}
	result.doubtful = result.doubtful || s.err != nil || result.exitCode != 0
	return result
}

// readRunningSubagent reads one of Claude Code's background tasks. A workflow is a script that runs subagents.
func readRunningSubagent(s *scanner) bool {
	var kind, status string
	for key := range s.members() {
		switch key {
		case "type":
			kind = s.text()
		case "status":
			status = s.text()
		}
	}
	return (kind == "subagent" || kind == "workflow") && (status == "running" || status == "pending")
}
