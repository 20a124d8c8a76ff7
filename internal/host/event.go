// Package host translates between the coding agents' hook protocols and pawl's
// own Event and Verdict. No other package knows a host's JSON.
package host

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
	// toolFailure is a hook of its own in Claude Code's settings, and reaches pawl as an AfterTool.
	toolFailure
)

// Source is what began a conversation.
type Source int

// The sources of a SessionStart.
const (
	Startup Source = iota
	Resume
	Clear
	Compact
)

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
	// Window is the model's context size in tokens, or 0 when unknown.
	Window int
	// Attended means that a person is at the keyboard, in a mode that prompts anyway.
	Attended bool
	PlanMode bool

	// Source is set on SessionStart.
	Source Source
	// FromPerson is set on a Prompt that is neither a notification nor a hook's own feedback.
	FromPerson bool
	// Tool is set on BeforeTool and AfterTool.
	Tool Tool

	// Continued is the host's word that a hook already sent this turn back.
	Continued bool
	// Forgetful marks a host whose Continued can be false in a continued turn.
	Forgetful bool
	// Uncapped marks a host that would let pawl block stops for ever.
	Uncapped bool
	// SubagentsRunning means that background subagents are still at work.
	SubagentsRunning bool

	// name is the host's own word for the event, which some replies need.
	name string
}

// Tool is a call that runs a command or writes files. Other calls leave it empty.
type Tool struct {
	// ID pairs a call's BeforeTool with its AfterTool, where the host gives one.
	ID string
	// Command is a shell tool's text, and Dir the absolute folder it starts in.
	Command, Dir string
	PowerShell   bool
	// Writes holds the absolute path of each file that a file tool would change.
	Writes []string
	// Succeeded is set on AfterTool when the command was seen to end with exit 0.
	Succeeded bool
}
