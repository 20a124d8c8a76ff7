package detect

import "strings"

// rules are the targets of a makefile or the recipes of a justfile.
type rules map[string]rule

type rule struct {
	needs    []string
	commands []string
}

func (r rules) has(target string) bool {
	_, found := r[target]
	return found
}

func (r rules) add(targets, needs []string, command string) {
	command = strings.TrimLeft(squeeze(command), "@ ")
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

// reachedFrom returns the commands that test for a target: its own, and those of the targets it needs
// if it merely groups them or their names speak of tests. Build steps are left out.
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
