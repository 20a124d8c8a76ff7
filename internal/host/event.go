package host

import "slices"

// Kind is the moment in a conversation that an event reports.
type Kind int

// The moments pawl acts on. Any other event is Other, and passes.
const (
	Other Kind = iota
	SessionStart
	Prompt
	BeforeTool
	AfterTool
	Stop
	SubagentStart
	SubagentStop
	// ConfigChange reports an edit of the host's settings. Block keeps the old ones in force.
	ConfigChange
	// ToolFailure is a hook of its own in some hosts' settings. No [Event] has this kind: a failed
	// call arrives as an AfterTool.
	ToolFailure
)

// eventNames holds a host's name for each Kind, or "" where it has no such event.
type eventNames [ToolFailure + 1]string

// standardEvents are the names that several hosts have taken over from Claude Code.
var standardEvents = eventNames{
	SessionStart: "SessionStart", Prompt: "UserPromptSubmit",
	BeforeTool: "PreToolUse", AfterTool: "PostToolUse",
	Stop: "Stop", SubagentStart: "SubagentStart", SubagentStop: "SubagentStop",
}

func (names *eventNames) kind(name string) Kind {
	return max(Kind(slices.Index(names[:], name)), Other)
}

// Source is what began a conversation.
type Source int

// The sources of a SessionStart.
const (
	Startup Source = iota
	Resume
	Clear
	Compact
	// Fork is a new session that begins with a copy of another's conversation.
	Fork
)

func sourceNamed(name string) Source {
	switch name {
	case "resume":
		return Resume
	case "clear":
		return Clear
	case "compact":
		return Compact
	case "fork":
		return Fork
	}
	return Startup
}

// Event is one hook payload, in no host's terms.
type Event struct {
	Kind Kind
	// Session names the conversation, which its subagents share.
	Session string
	// Agent and AgentType are set inside a subagent, where the host says so.
	Agent, AgentType string
	// Cwd is the agent's folder; ProjectDir is where the host was started, if it says.
	Cwd, ProjectDir string
	Transcript      string
	// Process identifies the running client, where the host says. It outlasts a /clear, which
	// Session does not.
	Process string
	// Through is the host whose settings file held the hook, if that is not the sender's own.
	Through *Host
	// Window is the model's context size in tokens, or 0 when unknown and on BeforeTool.
	Window int
	// Attended means that a person is at the keyboard, in a mode that prompts anyway.
	Attended bool
	// Headless means that the host says that nobody is watching, as under claude -p.
	Headless bool
	PlanMode bool

	// Source is set on SessionStart.
	Source Source
	// FromPerson is set on a Prompt that is neither a notification nor a hook's own feedback.
	FromPerson bool
	// Prompt is the text of a Prompt event.
	Prompt string
	// ConfigFile is the settings file that a ConfigChange is about.
	ConfigFile string
	// Tool is set on BeforeTool and AfterTool.
	Tool Tool

	// Continued is the host's word that a hook already sent this turn back.
	Continued bool
	// Forgetful means that this host's Continued can be false in a continued turn.
	Forgetful bool
	// Uncapped means that this host would let pawl block stops for ever.
	Uncapped bool
	// SubagentsRunning means that background subagents are still at work.
	SubagentsRunning bool
	// Teammates means that the session leads an agent team. The host lists idle teammates too, so
	// one is at work only between its SubagentStart and its SubagentStop.
	Teammates bool

	// failed marks an AfterTool that came as a ToolFailure, under which name it must be answered.
	failed bool
}
