package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/proc"
	"pawl/internal/redact"
	"pawl/internal/text"
)

func command(verb string, options ...string) string {
	return strings.Join(append([]string{proc.Self(), "workflow", verb}, options...), " ")
}

// Advice is what to do next.
type Advice struct {
	Lead     string   `json:"-"`
	Commands []string `json:"next"`
}

func advise(lead string, commands ...string) Advice { return Advice{lead, commands} }

// String leaves each command on one line, however long, so that any shell takes it as it is.
func (a Advice) String() string {
	return strings.Join(append([]string{Paragraph(a.Lead)}, a.Commands...), "\n  ")
}

// Paragraph wraps prose to the width of every workflow message.
func Paragraph(prose string) string { return text.Wrap(prose, text.Columns, "") }

// word quotes stored text as one word of a command.
func word(s string) string { return proc.Quote(brief(s)) }

func initCommand(options ...string) string {
	return command("init", append([]string{`--goal "..."`}, options...)...)
}

func (s *State) completeCommand(outcome Outcome, options ...string) string {
	return command("complete "+word(s.Current)+" "+string(outcome), options...)
}

// Next names the command that moves the workflow on.
func (s *State) Next(now Checkout) Advice {
	switch {
	case !s.Unfinished():
		return advise("To start another workflow:", initCommand())
	case s.Block().Spent != "":
		return advise("Next, tell the person what failed. Only they can renew the attempts:", command("resume"))
	case s.Status == Blocked:
		return advise("Next, once the person says to go on:", command("resume"))
	case s.Current != approveNode && s.node(s.Current).Status != NodeRunning:
		return advise("Next:", command("enter "+word(s.Current)))
	}
	lacking := s.Lacking(now)
	switch {
	case slices.ContainsFunc(lacking, graded(Failing)):
		giveUp := s.completeCommand(FailRetryable, `--signature "..."`)
		return advise("Next, mend what fails and record it again, or else fail the node:", append(remedies(lacking), giveUp)...)
	case len(lacking) > 0:
		return advise("Next:", remedies(lacking)...)
	case s.Current == approveNode:
		return advise("Next, show the plan to the person, whose approval this records:", command("approve", "--by NAME", `--summary "..."`))
	}
	return advise("Next:", s.completeCommand(Pass))
}

// Nudge tells an agent that is about to stop what its current node still needs.
func (s *State) Nudge(now Checkout) string {
	var steps []string
	if s.node(s.Current).Status != NodeRunning {
		steps = append(steps, command("enter "+word(s.Current)))
	}
	lacking := s.Lacking(now)
	steps = append(append(steps, remedies(lacking)...), s.completeCommand(Pass))
	return strings.Join([]string{
		fmt.Sprintf("The workflow for %s is unfinished, at node %s: %s.",
			s.QuotedGoal(), brief(s.Current), cmp.Or(s.describe(lacking), "its evidence is complete")),
		advise("Do the node's work, record its evidence and complete it:", steps...).String(),
		advise("If the work has failed:", s.completeCommand(FailRetryable, `--signature "..."`)).String(),
		advise("If only a person can settle it, ask them, and this lets the turn end:", s.completeCommand(NeedsHuman)).String(),
	}, "\n")
}

// Remedy says how to get past an error that left the state unknown.
func Remedy(err error) Advice {
	if _, newer := errors.AsType[newerError](err); newer {
		return advise("Upgrade pawl, or archive that workflow and start another:", initCommand("--force"))
	}
	if _, unreadable := errors.AsType[*UnreadableError](err); unreadable {
		return StartOver()
	}
	if errors.Is(err, ErrNone) {
		return advise("To start one:", initCommand())
	}
	return advise("To see where the workflow stands:", command("status"))
}

// StartOver advises the way past damaged files.
func StartOver() Advice {
	return advise("The files are left as they are. Restore them, or archive them and start again:", initCommand("--force"))
}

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

// remedies returns the commands that would supply the lacking kinds.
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

// repeatable returns the command of the deciding run, if it can be run again as stored.
func (st Standing) repeatable() string {
	if st.run() == nil {
		return ""
	}
	if line := valueOf(st.Record.Command); brief(line) == line && !strings.Contains(line, redact.Mask) {
		return line
	}
	return ""
}
