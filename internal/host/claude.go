package host

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Claude is Claude Code, the host that needs no --host.
var Claude = &Host{
	Name: "claude", Title: "Claude Code",
	events: &claudeEvents, sources: []Source{Resume, Clear, Compact, Fork}, canAsk: true,
	read: readClaude, reply: claudeReply,
	transcript: transcriptFormat{
		usageMark: `"usage"`, compactionMark: `"compact_boundary"`, usage: claudeUsage,
		sample:   `{"type":"assistant","message":{"usage":{"input_tokens":%d}}}`,
		activity: claudeActivity, tools: claudeTool,
	},
}

var claudeEvents = eventNames{
	SessionStart: "SessionStart", Prompt: "UserPromptSubmit",
	BeforeTool: "PreToolUse", AfterTool: "PostToolUse", ToolFailure: "PostToolUseFailure",
	Stop: "Stop", SubagentStart: "SubagentStart", SubagentStop: "SubagentStop",
	ConfigChange: "ConfigChange",
}

type claudePayload struct {
	standardPayload
	Error       string         `json:"error"`
	Interrupted bool           `json:"is_interrupt"`
	ConfigFile  string         `json:"file_path"`
	Window      jsontext.Value `json:"context_window"`
	Tasks       []struct {
		Type   string `json:"type"`
		Status string `json:"status"`
	} `json:"background_tasks"`
}

type claudeWindow struct {
	Size int `json:"context_window_size"`
}

func readClaude(payload jsontext.Value) Event {
	p := decodeObject[claudePayload](payload)
	e := p.event(claudeEvents.kind(p.Event), claudeTool)
	e.ProjectDir, e.Process = os.Getenv("CLAUDE_PROJECT_DIR"), os.Getenv("CLAUDE_PID")
	e.ConfigFile = p.ConfigFile
	if e.Kind != BeforeTool {
		e.Window = max(decodeObject[claudeWindow](p.Window).Size, 0)
	}

	attended := os.Getenv("CLAUDE_CODE_SESSION_ATTENDED")
	e.Headless = attended == "0"
	switch p.PermissionMode {
	case "default", "manual", "acceptEdits", "plan":
		e.Attended = attended == "1"
	}
	for _, task := range p.Tasks {
		if task.Status == "running" || task.Status == "pending" {
			// A workflow is a script that runs subagents.
			runsSubagents := task.Type == "subagent" || task.Type == "workflow"
			e.SubagentsRunning = e.SubagentsRunning || runsSubagents
			e.Teammates = e.Teammates || task.Type == "teammate"
		}
	}
	if e.Kind == SubagentStop && p.AgentType != nil && e.AgentType == "" {
		e.Kind = Other // This is the summariser of a compaction.
	}
	if p.Source == "system" || opensWith(p.Prompt, "<task-notification>") {
		e.FromPerson = false
	}
	if e.Kind == AfterTool && e.Tool.Dir != "" {
		p.readResult(&e.Tool, e.failed)
	}
	return e
}

func claudeTool(name string, input jsontext.Value, cwd string) Tool {
	args := decodeObject[struct {
		Command    string `json:"command"`
		Background bool   `json:"run_in_background"`
		File       string `json:"file_path"`
		Notebook   string `json:"notebook_path"`
		Action     string `json:"action"`
		Discard    bool   `json:"discard_changes"`
	}](input)
	switch name {
	case "Bash", "PowerShell", "Monitor":
		t := shellCall(args.Command, cwd, "", name == "PowerShell")
		t.Background = args.Background || name == "Monitor"
		return t
	case "Write":
		return replaceCall(cwd, args.File)
	case "Edit", "MultiEdit", "NotebookEdit":
		return editCall(cwd, cmp.Or(args.Notebook, args.File))
	case "ExitWorktree":
		return Tool{DiscardsWorktree: args.Discard && args.Action != "keep"}
	case "Read", "Glob", "Grep", "LS", "LSP", "NotebookRead", "WebFetch", "WebSearch", "ToolSearch",
		"TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "AskUserQuestion",
		"EnterPlanMode", "ExitPlanMode", "ListMcpResourcesTool", "ReadMcpResourceTool":
		return Tool{ReadOnly: true}
	}
	return mcpCall(name, input, cwd)
}

// readResult reads how a shell tool's call ended. A call that did not fail is no proof of exit
// code 0: the command may still be running, or the client may have read an exit 1 as an answer.
func (p *claudePayload) readResult(t *Tool, failed bool) {
	if failed {
		t.Output = p.Error
		first, output, _ := strings.Cut(p.Error, "\n")
		code, exited := strings.CutPrefix(first, "Exit code ")
		if exited && !p.Interrupted && !strings.Contains(output, "Command timed out after ") {
			t.Output = output
			t.end(code)
		}
		return
	}
	result := decodeObject[struct {
		Stdout         string  `json:"stdout"`
		Stderr         string  `json:"stderr"`
		Interrupted    bool    `json:"interrupted"`
		BackgroundTask string  `json:"backgroundTaskId"`
		MonitorTask    string  `json:"taskId"`
		TimedOutAfter  float64 `json:"timedOutAfterMs"`
		Interpretation string  `json:"returnCodeInterpretation"`
	}](p.Response)
	t.Output = result.Stdout
	if result.Stderr != "" {
		t.Output += "\n" + result.Stderr
	}
	running := result.BackgroundTask != "" || result.MonitorTask != "" || result.TimedOutAfter > 0
	if p.Response.Kind() == '{' && !running && !result.Interrupted && result.Interpretation == "" {
		t.end("0")
	}
}

func claudeReply(e Event, a answer) Reply {
	switch a.action {
	case Block:
		// Exit 2 gives the model the reason once, where a "decision" would give it twice. Without
		// an object on stdout, the client drops a block whose text says "no such file".
		out := standardReply{SystemMessage: a.message()}
		return Reply{Stdout: line(out), Stderr: []byte(a.reason + "\n"), Code: 2}
	case Continue:
		a.action = Inform // Context keeps a turn going, and is not shown as an error.
	}
	return Reply{Stdout: line(claudeEvents.standard(e, a))}
}

type claudeTokens struct {
	Type          string `json:"type"`
	Input         int    `json:"input_tokens"`
	CacheCreation int    `json:"cache_creation_input_tokens"`
	CacheRead     int    `json:"cache_read_input_tokens"`
	Output        int    `json:"output_tokens"`
}

func (t claudeTokens) total() int { return t.Input + t.CacheCreation + t.CacheRead + t.Output }

func claudeUsage(line []byte) usageEntry {
	l := decode[struct {
		Type      string `json:"type"`
		Subtype   string `json:"subtype"`
		Sidechain bool   `json:"isSidechain"`
		Error     bool   `json:"isApiErrorMessage"`
		Message   struct {
			Model string `json:"model"`
			Usage struct {
				claudeTokens
				Iterations []claudeTokens `json:"iterations"`
			} `json:"usage"`
		} `json:"message"`
	}](line)
	if l.Sidechain || l.Error || l.Message.Model == "<synthetic>" {
		return usageEntry{}
	}
	if l.Type != "assistant" {
		return usageEntry{compaction: l.Type == "system" && l.Subtype == "compact_boundary"}
	}
	// The outer counts add up every pass of a response, each of which read the whole context.
	for _, pass := range slices.Backward(l.Message.Usage.Iterations) {
		if pass.Type == "message" && pass.total() > 0 {
			return usageEntry{tokens: pass.total()}
		}
	}
	return usageEntry{tokens: l.Message.Usage.total()}
}

func claudeActivity(line []byte) (a activity) {
	l := decode[struct {
		Type    string `json:"type"`
		Cwd     string `json:"cwd"`
		Meta    bool   `json:"isMeta"`
		Summary bool   `json:"isCompactSummary"`
		Message struct {
			Content []struct {
				Type  string         `json:"type"`
				Name  string         `json:"name"`
				Input jsontext.Value `json:"input"`
			} `json:"content"`
		} `json:"message"`
	}](line)
	a.cwd, a.prompt = l.Cwd, l.Type == "user" && !l.Meta && !l.Summary
	for _, block := range l.Message.Content {
		switch block.Type {
		case "tool_result":
			a.prompt = false
		case "tool_use":
			a.calls = append(a.calls, recordedCall{block.Name, block.Input})
		}
	}
	return a
}

// ClaudeFolder is where Claude Code keeps the user's own files.
func ClaudeFolder(home string) string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
}

// ShellEnvFiles lists the scripts that the host sources before each of the agent's commands, but
// not before a hook: those that the session's hooks wrote to CLAUDE_ENV_FILE.
func (h *Host) ShellEnvFiles(e Event) (scripts []string) {
	home, err := os.UserHomeDir()
	if h != Claude || err != nil || !filepath.IsLocal(e.Session) {
		return nil
	}
	folder := filepath.Join(ClaudeFolder(home), "session-env", e.Session)
	entries, _ := os.ReadDir(folder) // Most sessions have no such folder.
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == ".sh" {
			scripts = append(scripts, filepath.Join(folder, entry.Name()))
		}
	}
	// The client goes by the event that wrote a script, and then by its hook's number.
	rank := func(script string) int {
		event, _, _ := strings.Cut(filepath.Base(script), "-")
		return slices.Index([]string{"setup", "sessionstart", "cwdchanged", "filechanged"}, event)
	}
	slices.SortStableFunc(scripts, func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), len(a)-len(b))
	})
	return scripts
}
