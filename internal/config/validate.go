package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pawl/internal/glob"
	"pawl/internal/text"
)

// MaxTimeoutMs is the longest a stop can be made to wait. The timeout that
// pawl init gives the host is longer still.
const MaxTimeoutMs = 3_000_000

// faults collects a clause for each value that was left out.
type faults []string

func (f *faults) add(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

// dropInvalid gives each value that is out of range its earlier one back, drops
// unusable list entries, and says what it did.
func (s *Settings) dropInvalid(before *Settings) []string {
	const unbounded = 1<<31 - 1
	var f faults
	s.StopGate.dropInvalid(&f, &before.StopGate)

	budget, earlier := &s.Handoff.ContextBudget, before.Handoff.ContextBudget
	bound(&f, "handoff.contextBudget.warnAtTokens",
		&budget.WarnAtTokens, earlier.WarnAtTokens, 0, unbounded)
	bound(&f, "handoff.contextBudget.warnAtPercent",
		&budget.WarnAtPercent, earlier.WarnAtPercent, 0, 100)
	bound(&f, "handoff.staleAfterHours",
		&s.Handoff.StaleAfterHours, before.Handoff.StaleAfterHours, 0, 1_000_000)
	bound(&f, "completion.parallelism.maxWorkers",
		&s.Completion.Parallelism.MaxWorkers, before.Completion.Parallelism.MaxWorkers, 1, 1000)

	s.CommandGuard.Deny = slices.DeleteFunc(s.CommandGuard.Deny, func(rule DenyRule) bool {
		return f.lacksCommand("commandGuard.deny", rule.Command)
	})
	return f
}

func (g *StopGate) dropInvalid(f *faults, before *StopGate) {
	bound(f, "stopGate.timeoutMs", &g.TimeoutMs, before.TimeoutMs, 1, MaxTimeoutMs)
	bound(f, "stopGate.maxBlocks", &g.MaxBlocks, before.MaxBlocks, 0, 100)
	g.Command = strings.TrimSpace(g.Command)
	g.Ignore = f.usablePatterns("stopGate.ignore", g.Ignore)

	g.Checks = slices.DeleteFunc(g.Checks, func(check Check) bool {
		return f.lacksCommand("stopGate.checks", check.Command)
	})
	for i := range g.Checks {
		check := &g.Checks[i]
		check.Paths = f.usablePatterns("stopGate.checks", check.Paths)
		check.JUnit = strings.TrimSpace(check.JUnit)
		bound(f, "timeoutMs in stopGate.checks", &check.TimeoutMs, 0, 0, MaxTimeoutMs)
	}

	// The whole list is left out, because dropping only a misspelt "tests" would stop the tests.
	for _, kind := range g.Kinds {
		if !slices.Contains(AllKinds(), kind) {
			f.add("stopGate.kinds can hold test, types and lint, but not %s", shown(kind))
			g.Kinds = before.Kinds
			break
		}
	}

	for _, name := range slices.Sorted(maps.Keys(g.Env)) {
		if name == "" || strings.Contains(name, "=") || strings.Contains(name+g.Env[name], "\x00") {
			beforeValue, _, _ := strings.Cut(name, "=")
			f.add("the variable %s in stopGate.env has no name, an = in its name, or a NUL",
				shown(beforeValue))
			delete(g.Env, name)
		}
	}
}

func (f *faults) lacksCommand(key, command string) bool {
	blank := strings.TrimSpace(command) == ""
	if blank {
		f.add("an entry of %s has no command", key)
	}
	return blank
}

func (f *faults) usablePatterns(key string, patterns []string) []string {
	return slices.DeleteFunc(patterns, func(pattern string) bool {
		err := glob.Validate(pattern)
		if err != nil {
			f.add("the pattern %s in %s is unusable (%v)", shown(pattern), key, err)
		}
		return err != nil
	})
}

func bound[T int | float64](f *faults, key string, value *T, earlier T, least, most int) {
	if *value < T(least) || *value > T(most) {
		*value = earlier
		f.add("%s must be from %d to %d", key, least, most)
	}
}

// shown makes a value from a file fit for a one-line message.
func shown(value string) string { return text.Clip(text.Line(value), 80) }
