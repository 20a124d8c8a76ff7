package host

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Copilot is GitHub's Copilot CLI.
var Copilot = &Host{
	Name: "copilot", Title: "Copilot CLI",
	events: &standardEvents, sources: []Source{Resume}, canAsk: true,
	read: readCopilot, reply: copilotReply,
	transcript: transcriptFormat{
		usageMark: `"session.usage_record"`, compactionMark: `"session.compaction_complete"`,
		usage:    copilotUsage,
		sample:   `{"type":"session.usage_record","data":{"usage":{"inputTokens":%d}}}`,
		activity: copilotActivity, tools: copilotTool,
	},
}

// copilotPayload holds both of Copilot's dialects. A hook that is listed under a name such as
// PreToolUse gets the standard fields, and one under preToolUse gets those in camel case, with no
// name for the event. SubagentStart mixes the two.
type copilotPayload struct {
	standardPayload
	Parent string         `json:"parent_agent_id"`
	Result *copilotResult `json:"tool_result"`

	CamelSession    string         `json:"sessionId"`
	CamelTranscript string         `json:"transcriptPath"`
	CamelAgent      string         `json:"agentId"`
	CamelAgentType  jsontext.Value `json:"agentType"`
	CamelParent     string         `json:"parentAgentId"`
	CamelTool       string         `json:"toolName"`
	CamelInput      jsontext.Value `json:"toolArgs"`
	CamelResult     *copilotResult `json:"toolResult"`
	AgentName       string         `json:"agentName"`
	StopReason      string         `json:"stopReason"`
}

type copilotResult struct {
	Text      string `json:"text_result_for_llm"`
	CamelText string `json:"textResultForLlm"`
}

// mergeDialects copies what came in camel case to the standard fields.
func (p *copilotPayload) mergeDialects() {
	p.Session = cmp.Or(p.Session, p.CamelSession)
	p.Transcript = cmp.Or(p.Transcript, p.CamelTranscript)
	p.Agent = cmp.Or(p.Agent, p.CamelAgent)
	p.Parent = cmp.Or(p.Parent, p.CamelParent)
	p.Result = cmp.Or(p.Result, p.CamelResult)
	if p.AgentType == nil {
		p.AgentType = p.CamelAgentType
	}
	if p.CamelTool != "" {
		p.Tool, p.Input = p.CamelTool, p.CamelInput
	}
}

// kind tells the event by its fields where Copilot leaves out the name.
func (p *copilotPayload) kind() Kind {
	switch {
	case p.Event != "":
		return standardEvents.kind(p.Event)
	case p.Tool != "" && p.Result != nil:
		return AfterTool
	case p.Tool != "":
		return BeforeTool
	case p.StopReason != "" && p.AgentName != "":
		return SubagentStop
	case p.StopReason != "":
		return Stop
	case p.AgentName != "":
		return SubagentStart
	case p.Prompt != "":
		return Prompt
	case p.Source != "":
		return SessionStart
	}
	return Other
}

func readCopilot(payload jsontext.Value) Event {
	p := decodeObject[copilotPayload](payload)
	p.mergeDialects()
	e := p.event(p.kind(), copilotTool)
	e.ProjectDir = os.Getenv("COPILOT_PROJECT_DIR")
	e.FromPerson = e.FromPerson && !opensWith(p.Prompt, "<system_notification>")
	if p.Agent != "" {
		if p.Session == p.Agent && p.Parent != "" {
			e.Session = p.Parent
		}
		if e.Kind == Stop || e.Kind == Prompt || e.Kind == SessionStart {
			e.Kind = Other // A subagent fires the main conversation's events besides its own.
		}
	}
	home, err := os.UserHomeDir()
	if e.Transcript == "" && err == nil && filepath.IsLocal(e.Session) { // Only a stop names it.
		folder := filepath.Join(CopilotFolder(home), "session-state", e.Session)
		e.Transcript = filepath.Join(folder, "events.jsonl")
	}
	if e.Tool.Dir != "" && p.Result != nil {
		// The text ends with a line such as "<shellId: 0 completed with exit code 1>".
		output, status := cutLastLine(cmp.Or(p.Result.Text, p.Result.CamelText))
		_, code, _ := strings.Cut(status, " with exit code ")
		e.Tool.Output = output
		if code, isStatus := strings.CutSuffix(code, ">"); isStatus {
			e.Tool.end(code)
		}
	}
	return e
}

// CopilotFolder is where Copilot CLI keeps the user's own files.
func CopilotFolder(home string) string {
	return cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(home, ".copilot"))
}

func copilotTool(name string, input jsontext.Value, cwd string) Tool {
	args := decodeObject[struct {
		Command string `json:"command"`
		Path    string `json:"path"`
		File    string `json:"file_path"`
	}](input)
	path := cmp.Or(args.File, args.Path)
	switch name {
	case "Bash", "bash", "powershell":
		return shellCall(args.Command, cwd, "", name == "powershell" || name == "Bash" && onWindows)
	case "Write", "create":
		return replaceCall(cwd, path)
	case "Edit", "edit", "str_replace_editor", patchTool:
		switch {
		case args.Command == "view":
			return Tool{ReadOnly: true}
		case path == "": // A patch arrives as an Edit too.
			return patchCall(cwd, input)
		}
		return editCall(cwd, path)
	case "view", "grep", "rg", "glob", "web_fetch", "report_intent", "ask_user":
		return Tool{ReadOnly: true}
	}
	return mcpCall(name, input, cwd)
}

// copilotOutput is honoured under both of Copilot's spellings of the events.
type copilotOutput struct {
	Decision         string `json:"decision,omitzero"`
	Reason           string `json:"reason,omitzero"`
	Permission       string `json:"permissionDecision,omitzero"`
	PermissionReason string `json:"permissionDecisionReason,omitzero"`
	Context          string `json:"additionalContext,omitzero"`
}

// copilotProgress is the only thing that Copilot shows the user. It goes before the reply.
type copilotProgress struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

func copilotReply(_ Event, a answer) (reply Reply) {
	var out copilotOutput
	switch a.action {
	case Block, Continue:
		out.Decision, out.Reason = "block", feedbackMark+a.reason
	case Inform:
		out.Context = a.reason
	case Ask, Deny:
		out.Permission, out.PermissionReason = permission(a.action), a.reason
	}
	if message := a.message(); message != "" {
		reply.Stdout = line(copilotProgress{Type: "progress", Message: message})
	}
	reply.Stdout = append(reply.Stdout, line(out)...)
	return reply
}

func copilotUsage(line []byte) usageEntry {
	l := decode[struct {
		Type  string `json:"type"`
		Agent string `json:"agentId"`
		Data  struct {
			Success *bool `json:"success"`
			Usage   struct {
				Purpose string `json:"interactionType"`
				Input   int    `json:"inputTokens"` // Cached tokens are included.
				Output  int    `json:"outputTokens"`
				Window  int    `json:"maxPromptTokens"`
			} `json:"usage"`
		} `json:"data"`
	}](line)
	if l.Agent != "" {
		return usageEntry{}
	}
	if l.Type == "session.compaction_complete" {
		return usageEntry{compaction: l.Data.Success == nil || *l.Data.Success}
	}
	u := l.Data.Usage
	ofConversation := u.Purpose == "" || u.Purpose == "conversation-agent" ||
		u.Purpose == "conversation-user"
	if l.Type == "session.usage_record" && ofConversation {
		return usageEntry{tokens: u.Input + u.Output, window: u.Window}
	}
	return usageEntry{}
}

func copilotActivity(line []byte) (a activity) {
	l := decode[struct {
		Type string `json:"type"`
		Data struct {
			Tool      string         `json:"toolName"`
			Arguments jsontext.Value `json:"arguments"`
		} `json:"data"`
	}](line)
	a.prompt = l.Type == "user.message"
	if l.Type == "tool.execution_start" {
		a.calls = []recordedCall{{l.Data.Tool, l.Data.Arguments}}
	}
	return a
}
