package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/jsonedit"
)

var claude = Host{
	Name: "claude", Title: "Claude Code",
	event: claudeEvent, reply: claudeReply, canAsk: true,
	transcript: transcriptFormat{
		usageMark: `"usage"`, compactionMark: `"compact_boundary"`, entry: claudeEntry,
		sample: `{"type":"assistant","message":{"usage":{"input_tokens":%d}}}`,
	},
	settings: settingsFormat{
		folder: ".claude", file: "settings.json", localFile: "settings.local.json", ownsSkills: true,
		userFolder: func(home string) string { return folderFromEnv("CLAUDE_CONFIG_DIR", home, ".claude") },
		events:     &claudeEvents,
		// Bash also matches the Monitor tool.
		shellTools: []string{"Bash", "PowerShell"}, writeTools: []string{"Write", "Edit", "MultiEdit", "NotebookEdit"},
		timeoutUnit: time.Second, defaultTimeout: 10 * time.Minute,
		obstacles: claudeObstacles,
	},
}

var claudeEvents = eventNames{
	SessionStart: "SessionStart", Prompt: "UserPromptSubmit", BeforeTool: "PreToolUse", AfterTool: "PostToolUse",
	Stop: "Stop", SubagentStart: "SubagentStart", SubagentStop: "SubagentStop", toolFailure: "PostToolUseFailure",
}

func claudeEvent(p *payload) Event {
	e := commonEvent(p, claudeEvents.kind(p.event))
	e.ProjectDir = os.Getenv("CLAUDE_PROJECT_DIR")
	e.SubagentsRunning = p.subagentsRunning
	switch p.permissionMode {
	case "default", "manual", "acceptEdits", "plan":
		e.Attended = os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1"
	}
	if e.Kind == SubagentStop && p.hasAgentType && p.agentType == "" {
		e.Kind = Other // the summariser of a compaction
	}
	if p.source == "system" || strings.HasPrefix(strings.TrimSpace(p.prompt), "<task-notification>") {
		e.FromPerson = false
	}
	switch p.tool {
	case "Bash", "PowerShell", "Monitor":
		e.runs(p.input, p.tool == "PowerShell")
		// A failure is another event, but this one also fires for commands that have not ended.
		e.Tool.Succeeded = e.Kind == AfterTool && p.tool != "Monitor" && p.result.given && !p.result.doubtful && !p.input.background
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		e.writes(p.input.path)
		e.Tool.Replaces = p.tool == "Write"
	}
	e.Tool.Ended, e.Tool.Output = e.Tool.Succeeded, p.result.text
	e.Headless = os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0"
	if e.Kind == toolFailure {
		e.Kind = AfterTool
	}
	return e
}

func claudeReply(e Event, a answer) Reply {
	out := standardReply{SystemMessage: a.message()}
	switch a.action {
	case Block:
		// Without an object on stdout, the client drops a block whose text says "no such file".
		return Reply{Stdout: line(out), Stderr: []byte(a.reason + "\n"), Code: 2}
	case Inform, Continue:
		out.Specific = specificOutput{Event: claudeEvents[e.Kind], Context: a.reason}
	case Ask, Deny:
		out.Specific = specificOutput{Event: claudeEvents[e.Kind], Decision: permission(a.action), Reason: a.reason}
	case Pass:
	}
	return Reply{Stdout: line(out)}
}

type claudeTokens struct {
	Type          string `json:"type"`
	Input         int    `json:"input_tokens"`
	CacheCreation int    `json:"cache_creation_input_tokens"`
	CacheRead     int    `json:"cache_read_input_tokens"`
	Output        int    `json:"output_tokens"`
}

func (t claudeTokens) total() int { return t.Input + t.CacheCreation + t.CacheRead + t.Output }

func claudeEntry(decode func(any) bool) entry {
	var l struct {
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
	}
	if !decode(&l) || l.Sidechain || l.Error || l.Message.Model == "<synthetic>" {
		return entry{}
	}
	if l.Type != "assistant" {
		return entry{compaction: l.Type == "system" && l.Subtype == "compact_boundary"}
	}
	// The outer counts add up every pass of a response, each of which read the whole context.
	for _, pass := range slices.Backward(l.Message.Usage.Iterations) {
		if pass.Type == "message" && pass.total() > 0 {
			return entry{tokens: pass.total()}
		}
	}
	return entry{tokens: l.Message.Usage.total()}
}

// claudeSettings lists the settings files that apply, the strongest first.
func claudeSettings(s Site) []string {
	return []string{s.in(Local).File(), s.in(Project).File(), s.in(User).File()}
}

func claudeObstacles(s Site, doc *jsonedit.Document) []Obstacle {
	return append(hooksDisabled(claudeSettings(s)...), s.unreadable(doc, dialect{byteOrderMark: true})...)
}

// ClaudePlugins names the Claude Code plugins that are switched on in a project, without their marketplaces.
func ClaudePlugins(project, home string) (names []string) {
	files := claudeSettings(Site{Host: &claude, Project: project, Home: home})
	for _, file := range files {
		for _, id := range peek(file).Keys(jsonedit.Path{"enabledPlugins"}) {
			name, _, _ := strings.Cut(id, "@")
			if on, _ := setting[bool](files, "enabledPlugins", id); on && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// ShellEnvFiles lists the scripts that the host sources before each of the agent's commands, and
// not before a hook: those that the session's SessionStart hooks wrote to CLAUDE_ENV_FILE.
func (h *Host) ShellEnvFiles(e Event) []string {
	if h != &claude || e.Session == "" {
		return nil
	}
	home, _ := os.UserHomeDir()
	folder := filepath.Join(h.settings.userFolder(home), "session-env", filepath.Base(e.Session))
	files, _ := filepath.Glob(filepath.Join(folder, "*.sh"))
	return files
}
