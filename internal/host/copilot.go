package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/jsonedit"
	"pawl/internal/patch"
)

var copilot = Host{
	Name: "copilot", Title: "Copilot CLI",
	event: copilotEvent, reply: copilotReply, canAsk: true,
	transcript: transcriptFormat{
		usageMark: `"session.usage_record"`, compactionMark: `"session.compaction_complete"`, entry: copilotEntry,
		sample: `{"type":"session.usage_record","data":{"usage":{"inputTokens":%d}}}`,
	},
	settings: settingsFormat{
		folder: ".github", file: "hooks/pawl.json", versioned: true,
		userFolder: func(home string) string { return folderFromEnv("COPILOT_HOME", home, ".copilot") },
		events:     &standardEvents,
		shellTools: []string{"Bash"}, writeTools: []string{"Write", "Edit"},
		timeoutUnit: time.Second, defaultTimeout: 30 * time.Second,
		adapt: func(h *handler, l launcher) {
			h.Command, h.PowerShell = l.posix(), l.powerShell()
			h.Timeout, h.TimeoutSec = 0, h.Timeout
		},
		obstacles: copilotObstacles,
	},
}

// copilotKind tells the event by its fields where Copilot leaves out the name.
func copilotKind(p *payload) Kind {
	switch {
	case p.event != "":
		return standardEvents.kind(p.event)
	case p.tool != "" && p.result.given:
		return AfterTool
	case p.tool != "":
		return BeforeTool
	case p.hasStopReason && p.hasAgentName:
		return SubagentStop
	case p.hasStopReason:
		return Stop
	case p.hasAgentName:
		return SubagentStart
	case p.hasPrompt:
		return Prompt
	case p.source != "":
		return SessionStart
	}
	return Other
}

func copilotEvent(p *payload) Event {
	e := commonEvent(p, copilotKind(p))
	e.ProjectDir = os.Getenv("COPILOT_PROJECT_DIR")
	if p.agent != "" {
		if p.session == p.agent && p.parentAgent != "" {
			e.Session = p.parentAgent
		}
		if e.Kind == Stop || e.Kind == Prompt || e.Kind == SessionStart {
			e.Kind = Other // a subagent fires the main conversation's events besides its own
		}
	}
	e.FromPerson = e.FromPerson && !strings.HasPrefix(strings.TrimSpace(p.prompt), "<system_notification>")
	switch p.tool {
	case "Bash", "bash", "powershell":
		e.runs(p.input, p.tool == "powershell" || p.tool == "Bash" && onWindows)
		e.Tool.Succeeded = e.Kind == AfterTool && strings.HasSuffix(strings.TrimSpace(p.result.text), " with exit code 0>")
	case "Write", "Edit", "create", "edit", "str_replace_editor", patchTool:
		if p.input.command != "view" { // str_replace_editor also reads
			e.writes(p.input.path)
			e.writes(patch.Paths(p.input.patch)...)
		}
	}
	return e
}

// copilotOutput is honoured under both of Copilot's spellings of the events.
type copilotOutput struct {
	Decision         string `json:"decision,omitzero"`
	Reason           string `json:"reason,omitzero"`
	Permission       string `json:"permissionDecision,omitzero"`
	PermissionReason string `json:"permissionDecisionReason,omitzero"`
	Context          string `json:"additionalContext,omitzero"`
}

// copilotProgress is the only thing that Copilot shows the user.
type copilotProgress struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

func copilotReply(_ Event, a answer) Reply {
	var out copilotOutput
	switch a.action {
	case Block, Continue:
		out.Decision, out.Reason = "block", feedbackMark+a.reason
	case Inform:
		out.Context = a.reason
	case Ask, Deny:
		out.Permission, out.PermissionReason = permission(a.action), a.reason
	case Pass:
	}
	if message := a.message(); message != "" {
		return Reply{Stdout: append(line(copilotProgress{Type: "progress", Message: message}), line(out)...)}
	}
	return Reply{Stdout: line(out)}
}

func copilotEntry(decode func(any) bool) entry {
	var l struct {
		Type  string `json:"type"`
		Agent string `json:"agentId"`
		Data  struct {
			Success *bool `json:"success"`
			Usage   struct {
				Purpose string `json:"interactionType"`
				Input   int    `json:"inputTokens"` // cached tokens included
				Output  int    `json:"outputTokens"`
				Window  int    `json:"maxPromptTokens"`
			} `json:"usage"`
		} `json:"data"`
	}
	if !decode(&l) || l.Agent != "" {
		return entry{}
	}
	if u := l.Data.Usage; l.Type == "session.usage_record" && (u.Purpose == "" || u.Purpose == "conversation-agent" || u.Purpose == "conversation-user") {
		return entry{tokens: u.Input + u.Output, window: u.Window}
	}
	return entry{compaction: l.Type == "session.compaction_complete" && (l.Data.Success == nil || *l.Data.Success)}
}

func copilotObstacles(s Site, doc *jsonedit.Document) []Obstacle {
	repository, user := filepath.Join(s.in(Project).folder(), "copilot"), s.in(User).folder()
	obstacles := append(s.unreadable(doc, dialect{}), hooksDisabled(s.File(),
		filepath.Join(repository, "settings.local.json"), filepath.Join(repository, "settings.json"), filepath.Join(user, "settings.json"))...)
	trusted, _ := setting[[]string]([]string{filepath.Join(user, "config.json")}, "trustedFolders")
	forced := os.Getenv("COPILOT_ALLOW_ALL") == "true" || os.Getenv("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS") == "true"
	if s.Scope == Project && !forced && !slices.ContainsFunc(trusted, s.liesIn) {
		obstacles = append(obstacles, Obstacle{
			Problem: "Copilot CLI does not trust this folder yet, and with -p skips its hooks in silence.",
			Fix:     "Start copilot here and have it remember the folder. Unattended, set GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true.",
		})
	}
	return obstacles
}
