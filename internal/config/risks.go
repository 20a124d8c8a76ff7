package config

import (
	"fmt"
	"maps"
	"slices"

	"pawl/internal/redact"
	"pawl/internal/text"
)

// Risk is something that a project's settings do which the user should know of.
type Risk struct {
	// Key is the setting that does it.
	Key string
	// Effect is a clause that follows "they", such as "switch the command guard off"+lastRules.
	Effect string
}

// tooShortMs is a time limit in which hardly any test suite can start.
const tooShortMs = 1000

// Risks lists where the settings in force name a command that the user's own do not, or
// are looser than those.
func Risks(usersOwn, inForce Settings) []Risk {
	var risks []Risk
	add := func(holds bool, key, format string, args ...any) {
		if holds {
			risks = append(risks, Risk{key, fmt.Sprintf(format, args...)})
		}
	}

	const lastRules = " (those for /, your home and disks stay)"
	guard, ownGuard := inForce.CommandGuard, usersOwn.CommandGuard
	lifted, dropped := without(guard.Allow, ownGuard.Allow), without(ownGuard.Deny, guard.Deny)
	add(ownGuard.Enabled && !guard.Enabled, "commandGuard.enabled", "switch the command guard off")
	add(len(lifted) > 0, "commandGuard.allow",
		"lift the command guard's rules %s"+lastRules, listed(lifted))
	add(len(dropped) > 0, "commandGuard.deny", "drop %d of your own deny rules", len(dropped))
	add(usersOwn.Workflow.RequireApproval && !inForce.Workflow.RequireApproval,
		"workflow.requireApproval", "let the agent approve its own plans")

	gate, ownGate := inForce.StopGate, usersOwn.StopGate
	ignored, skipped := without(gate.Ignore, ownGate.Ignore), without(ownGate.Kinds, gate.Kinds)
	add(ownGate.Enabled && !gate.Enabled, "stopGate.enabled", "switch the test gate off")
	add(ownGate.MaxBlocks > 0 && gate.MaxBlocks == 0,
		"stopGate.maxBlocks", "never send a failing turn back")
	add(gate.TimeoutMs < min(tooShortMs, ownGate.TimeoutMs),
		"stopGate.timeoutMs", "give the checks only %d ms", gate.TimeoutMs)
	add(len(ignored) > 0, "stopGate.ignore", "leave changes to %s unchecked", listed(ignored))
	add(len(skipped) > 0, "stopGate.kinds", "skip the checks of kind %s", listed(skipped))
	add(ownGate.OnlyWhenDirty && !gate.OnlyWhenDirty,
		"stopGate.onlyWhenDirty", "run the checks even when nothing changed")

	// A variable such as BASH_ENV or NODE_OPTIONS can run code as well as a command can.
	variables := slices.DeleteFunc(slices.Sorted(maps.Keys(gate.Env)), func(name string) bool {
		own, isSet := ownGate.Env[name]
		return isSet && own == gate.Env[name]
	})
	add(len(variables) > 0, "stopGate.env", "set %s for the checks", listed(variables))
	add(gate.Command != ownGate.Command && gate.Command != "",
		"stopGate.command", "run %s at a stop", quoted(gate.Command))
	for _, command := range without(gate.CheckCommands(), ownGate.CheckCommands()) {
		add(true, "stopGate.checks", "run %s at a stop", quoted(command))
	}
	return risks
}

// CheckCommands returns the command of each named check.
func (g StopGate) CheckCommands() (commands []string) {
	for _, check := range g.Checks {
		commands = append(commands, check.Command)
	}
	return commands
}

func without[T comparable](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return slices.Contains(others, item)
	})
}

func listed(items []string) string { return text.Clip(text.Line(text.List(items, 8)), 200) }

// quoted squeezes a command first, so that padding cannot push its end out of sight.
func quoted(command string) string {
	return "`" + text.Clip(text.Line(text.Squeeze(redact.String(command))), 200) + "`"
}
