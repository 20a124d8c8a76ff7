// Package config holds pawl's settings and reads them from their files.
//
// [Parse] lays the user's file and then the project's over [Default], key by key. A fault
// costs only the value that has it, so a typing error never switches a gate off.
//
// A project's files may have come with a clone, and so are trusted less than the user's.
// [UsersOwn] gives the settings without them, and [Risks] says what they add.
package config

// Settings is everything a user can set. pawl.schema.json describes it.
type Settings struct {
	StopGate     StopGate     `json:"stopGate"`
	Workflow     Workflow     `json:"workflow"`
	Handoff      Handoff      `json:"handoff"`
	Completion   Completion   `json:"completion"`
	CommandGuard CommandGuard `json:"commandGuard"`
	Undo         Undo         `json:"undo"`
}

// StopGate sets up the test gate.
type StopGate struct {
	Enabled       bool     `json:"enabled"`
	Command       string   `json:"command"`
	TimeoutMs     int      `json:"timeoutMs"`
	OnlyWhenDirty bool     `json:"onlyWhenDirty"`
	MaxBlocks     int      `json:"maxBlocks"`
	Ignore        []string `json:"ignore"`
	Checks        []Check  `json:"checks"`
	// Select lets a stop run only the tests that the turn's changes can reach.
	Select bool `json:"select"`
	// Kinds holds those of [AllKinds] that run.
	Kinds []string `json:"kinds"`
	// Env holds variables for the checks, which win over all others. Its values can be
	// secrets: do not print them or store them under .git.
	Env map[string]string `json:"env"`
}

// AllKinds returns the kinds of check that pawl detects.
func AllKinds() []string { return []string{"test", "types", "lint"} }

// Check is a named command that is due when its paths change.
type Check struct {
	Name      string   `json:"name"`
	Command   string   `json:"command"`
	Dir       string   `json:"dir"`
	Paths     []string `json:"paths"`
	TimeoutMs int      `json:"timeoutMs"`
	// JUnit names the JUnit XML file that the command writes, relative to Dir.
	JUnit string `json:"junit"`
}

// Workflow sets up workflows and plans.
type Workflow struct {
	RequireApproval bool `json:"requireApproval"`
}

// Handoff sets up the reminder and how long notes stay usable.
type Handoff struct {
	ContextBudget   ContextBudget `json:"contextBudget"`
	StaleAfterHours float64       `json:"staleAfterHours"`
}

// ContextBudget is when to ask for a handoff. Zero is never.
type ContextBudget struct {
	WarnAtTokens  int     `json:"warnAtTokens"`
	WarnAtPercent float64 `json:"warnAtPercent"`
}

// Completion sets up parallel work.
type Completion struct {
	Parallelism Parallelism `json:"parallelism"`
}

// Parallelism bounds the workers of a plan that sets no bound of its own.
type Parallelism struct {
	MaxWorkers int `json:"maxWorkers"`
}

// CommandGuard sets up the guard against destructive commands.
type CommandGuard struct {
	Enabled bool       `json:"enabled"`
	Allow   []string   `json:"allow"`
	Deny    []DenyRule `json:"deny"`
}

// Undo sets up the copies that pawl keeps of files that git has no copy of.
type Undo struct {
	Enabled bool `json:"enabled"`
}

// DenyRule is a team's own rule: a program and its leading arguments.
type DenyRule struct {
	Command string `json:"command"`
	Reason  string `json:"reason"`
}

// Shorthand lets an entry be the command alone, as it is in Claude Code's own deny list.
func (r *DenyRule) Shorthand() *string { return &r.Command }

// Default returns the settings that hold when no file says otherwise.
func Default() Settings {
	return Settings{
		StopGate: StopGate{
			Enabled:       true,
			TimeoutMs:     120_000,
			OnlyWhenDirty: true,
			MaxBlocks:     3,
			Select:        true,
			Kinds:         AllKinds(),
		},
		Workflow:     Workflow{RequireApproval: true},
		Handoff:      Handoff{StaleAfterHours: 24},
		Completion:   Completion{Parallelism{MaxWorkers: 3}},
		CommandGuard: CommandGuard{Enabled: true},
		Undo:         Undo{Enabled: true},
	}
}
