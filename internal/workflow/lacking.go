package workflow

import (
	"cmp"
	"fmt"
	"strings"

	"pawl/internal/redact"
	"pawl/internal/text"
)

// mostAdvised bounds the kinds that one message deals with.
const mostAdvised = 6

// describe says what is wrong with the lacking kinds.
func (s *State) describe(lacking []Standing) string {
	var clauses []string
	for _, fault := range []struct {
		grade     Grade
		one, many string
	}{
		{Missing, "it lacks %s evidence", "it lacks %s evidence"},
		{Failing, "%s is failing", "%s are failing"},
		{Stale, "%s is stale, as files have changed since it ran", "%s are stale, as files have changed since they ran"},
	} {
		var subjects []string
		for _, st := range lacking {
			if st.Grade == fault.grade {
				subjects = append(subjects, s.subject(st))
			}
		}
		if list := text.List(subjects, mostAdvised); len(subjects) == 1 {
			clauses = append(clauses, fmt.Sprintf(fault.one, list))
		} else if len(subjects) > 1 {
			clauses = append(clauses, fmt.Sprintf(fault.many, list))
		}
	}
	return strings.Join(clauses, "; ")
}

// subject names a kind, and where it is if that is not here.
func (s *State) subject(st Standing) string {
	subject := brief(st.Kind)
	if st.Node != s.Current {
		subject += " at " + brief(st.Node)
	}
	if dir := valueOf(st.run()).Dir; dir != "" {
		subject += " (run in " + brief(dir) + ")"
	}
	return subject
}

// remedies are the commands that would supply the lacking kinds.
func remedies(lacking []Standing) []string {
	var commands []string
	for _, st := range lacking[:min(len(lacking), mostAdvised)] {
		kind := "--kind " + word(st.Kind)
		if isTest(st.Kind) || st.run() != nil {
			commands = append(commands, command("run "+word(st.Node), kind, "-- "+cmp.Or(st.repeatable(), "COMMAND")))
		} else {
			commands = append(commands, command("evidence "+word(st.Node), kind, "--result pass", `--summary "..."`))
		}
	}
	return commands
}

// repeatable is the command of the deciding run, if it can be run again as stored.
func (st Standing) repeatable() string {
	if st.run() == nil {
		return ""
	}
	if line := valueOf(st.Record.Command); brief(line) == line && !strings.Contains(line, redact.Mask) {
		return line
	}
	return ""
}
