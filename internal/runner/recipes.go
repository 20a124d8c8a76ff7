package runner

import (
	"strings"

	"pawl/internal/proc"
)

// rules are the targets of a makefile or the recipes of a justfile.
type rules map[string]rule

type rule struct {
	needs    []string
	commands []string
	// doubtful says that the rule may not be as it was read, as in a conditional.
	doubtful bool
}

func (r rules) has(target string) bool {
	_, found := r[target]
	return found
}

func (r rules) add(targets, needs []string, command string) {
	command = strings.TrimLeft(strings.TrimSpace(command), "@ \t")
	for _, target := range targets {
		if strings.ContainsAny(target, "./") && target != ".PHONY" {
			continue // a file to build; generated makefiles have very many
		}
		entry := r[target]
		entry.needs = append(entry.needs, needs...)
		if command != "" && command[0] != '#' {
			entry.commands = append(entry.commands, command)
		}
		r[target] = entry
	}
}

// reachedFrom returns the commands that test for a target: its own, and those of the targets it
// needs if it merely groups them or their names speak of tests. Build steps are left out.
func (r rules) reachedFrom(target string) []string {
	seen := map[string]bool{target: true}
	var commands []string
	for queue := []string{target}; len(queue) > 0; queue = queue[1:] {
		entry := r[queue[0]]
		commands = append(commands, entry.commands...)
		for _, need := range entry.needs {
			if !seen[need] && (strings.Contains(need, "test") || len(entry.commands) == 0) {
				seen[need] = true
				queue = append(queue, need)
			}
		}
	}
	return commands
}

// doubt marks the targets' rules as doubtful, if they are.
func (r rules) doubt(targets []string, doubtful bool) {
	for _, target := range targets {
		if entry, found := r[target]; found && doubtful {
			entry.doubtful = true
			r[target] = entry
		}
	}
}

// follow adds to a plan what a task runner does for its goals, and reports whether that is exact.
// A rule that only builds what the tests need stays one step, which the task runner itself runs.
// spell returns a line as the shell gets it, and whether it surely does.
func (r rules) follow(
	p *plan, goals []string, program string, spell func(string) (string, bool), at scope,
) bool {
	exact := len(goals) > 0
	seen := map[string]bool{}
	var visit func(target string)
	visit = func(target string) {
		entry, found := r[target]
		seen[target] = true
		exact = exact && found && !entry.doubtful
		for _, need := range entry.needs {
			switch {
			case seen[need]:
			case r.has(need) && (strings.Contains(need, "test") || len(entry.commands) == 0):
				visit(need)
			default:
				seen[need] = true
				exact = exact && !strings.ContainsAny(need, "$|(*")
				build := call{dir: at.dir, words: literals([]string{program, need}), head: 1, builds: true}
				p.steps = append(p.steps, step{
					source: program + " " + proc.Quote(need), calls: []call{build}, plain: true, scope: at,
				})
			}
		}
		for _, command := range entry.commands {
			line, sure := spell(command)
			exact = exact && sure
			p.readScript(line, at)
		}
	}
	for _, goal := range goals {
		visit(goal)
	}
	return exact
}
