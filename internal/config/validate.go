package config

import (
	"fmt"
	"slices"
	"strings"

	"pawl/internal/glob"
	"pawl/internal/text"
)

// MaxTimeoutMs is the longest a stop can be made to wait. The timeout that
// pawl init gives the host is longer still.
const MaxTimeoutMs = 3_000_000

// dropInvalid gives each value that is out of range its earlier one back, drops
// incomplete list entries, and says what it did.
func (s *Settings) dropInvalid(before *Settings) []string {
	const unbounded = 1<<31 - 1
	gate, budget := &s.StopGate, &s.Handoff.ContextBudget
	faults := slices.Concat(
		bound("stopGate.timeoutMs", &gate.TimeoutMs, before.StopGate.TimeoutMs, 1, MaxTimeoutMs),
		bound("stopGate.maxBlocks", &gate.MaxBlocks, before.StopGate.MaxBlocks, 0, 100),
		bound("handoff.contextBudget.warnAtTokens", &budget.WarnAtTokens, before.Handoff.ContextBudget.WarnAtTokens, 0, unbounded),
		bound("handoff.contextBudget.warnAtPercent", &budget.WarnAtPercent, before.Handoff.ContextBudget.WarnAtPercent, 0, 100),
		bound("handoff.staleAfterHours", &s.Handoff.StaleAfterHours, before.Handoff.StaleAfterHours, 0, 1_000_000),
		bound("completion.parallelism.maxWorkers", &s.Completion.Parallelism.MaxWorkers, before.Completion.Parallelism.MaxWorkers, 1, 1000),
	)
	blank := func(key, command string) bool {
		if strings.TrimSpace(command) != "" {
			return false
		}
		faults = append(faults, "an entry of "+key+" has no command")
		return true
	}
	gate.Command = strings.TrimSpace(gate.Command)
	gate.Checks = slices.DeleteFunc(gate.Checks, func(c Check) bool { return blank("stopGate.checks", c.Command) })
	s.CommandGuard.Deny = slices.DeleteFunc(s.CommandGuard.Deny, func(r DenyRule) bool { return blank("commandGuard.deny", r.Command) })
	usable := func(key string, patterns []string) []string {
		return slices.DeleteFunc(patterns, func(pattern string) bool {
			err := glob.Validate(pattern)
			if err != nil {
				faults = append(faults, fmt.Sprintf("the pattern %s in %s is unusable (%v)", text.Clip(text.Line(pattern), 80), key, err))
			}
			return err != nil
		})
	}
	gate.Ignore = usable("stopGate.ignore", gate.Ignore)
	for i := range gate.Checks {
		gate.Checks[i].Paths = usable("stopGate.checks", gate.Checks[i].Paths)
		faults = append(faults, bound("timeoutMs in stopGate.checks", &gate.Checks[i].TimeoutMs, 0, 0, MaxTimeoutMs)...)
	}
	return faults
}

func bound[T int | float64](key string, value *T, earlier T, least, most int) []string {
	if *value >= T(least) && *value <= T(most) {
		return nil
	}
	*value = earlier
	return []string{fmt.Sprintf("%s must be from %d to %d", key, least, most)}
}
