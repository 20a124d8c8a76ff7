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
	// ConfigChange reports an edit of the host's settings. Block keeps the old ones in force.
	ConfigChange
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
	// Fork is a new session that begins with a copy of another's conversation.
	Fork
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
	// Forgetful marks a host whose Continued can be false in a continued turn.
	Forgetful bool
	// Uncapped marks a host that would let pawl block stops for ever.
	Uncapped bool
	// SubagentsRunning means that background subagents are still at work.
	SubagentsRunning bool
	// Teammates means that the session leads an agent team. The host lists idle teammates too, so
	// one is at work only between its SubagentStart and its SubagentStop.
	Teammates bool

	// name is the host's own word for the event, which some replies need.
	name string
}

// Tool is one call of a tool. A call that pawl does not understand has only its ID and Name.
type Tool struct {
	// ID pairs a call's BeforeTool with its AfterTool, where the host gives one.
	ID string
	// Name is the host's own name for the tool.
	Name string
	// Command is a shell tool's text, and Dir the absolute folder it starts in.
	Command, Dir string
	PowerShell   bool
	// Writes holds the absolute path of each file that a file tool would change.
	Writes []string
	// Replaces means that the call writes whole files, whatever they held before.
	Replaces bool
	// SQL is the text that a database tool would run.
	SQL string
	// DiscardsWorktree means that the call removes the worktree at the event's Cwd, with whatever
	// is uncommitted or unmerged there.
	DiscardsWorktree bool
	// ReadOnly marks one of the host's own tools that cannot change a file.
	ReadOnly bool

	// Ended is set on AfterTool when the command ran in the foreground to its end, and ExitCode is
	// therefore known. Output is what it printed, as far as the host passes that on.
	Ended    bool
	ExitCode int
	Output   string
	// Succeeded means that the command Ended with exit code 0.
	Succeeded bool
}
