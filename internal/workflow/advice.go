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

// maxKindsShown bounds the kinds of evidence that one message deals with.
const maxKindsShown = 6

// Advice is what to do next: a sentence, and the commands that it leads to, in order.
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

func command(words ...string) string {
	return proc.Self() + " workflow " + strings.Join(words, " ")
}

// word quotes stored text as one word of a command.
func word(s string) string { return proc.Quote(brief(s)) }

func initCommand(options ...string) string {
	return command(append([]string{`init --goal "..."`}, options...)...)
}

func (s *State) completeCommand(outcome Outcome, options ...string) string {
	return command(append([]string{"complete", word(s.Current), string(outcome)}, options...)...)
}

func (s *State) failCommand() string {
	return s.completeCommand(FailRetryable, `--signature "..." --summary "..."`)
}

// Next says how to move the workflow on.
func (s *State) Next(now Checkout) Advice {
	switch block := s.Block(); {
	case s.Status == Completed:
		return advise("Next, tell the person what was done. This sums it up:",
			proc.Self()+" report")
	case !s.Unfinished():
		return advise("To start another workflow:", initCommand())
	case block.Spent != "":
		return advise("Next, tell the person what failed, and end the turn. "+
			"Only they can renew the attempts:", command("resume"))
	case s.Status == Blocked:
		return advise("Next, wait for the person. Once they have answered, or say to go on:",
			command("resume"))
	}
	lacking := s.Lacking(now)
	commands := s.commandsToPass(lacking, now)
	switch {
	case slices.ContainsFunc(lacking, graded(Failing)):
		return advise("Next, mend what fails and record it again, or else fail the node:",
			append(commands, s.failCommand())...)
	case slices.ContainsFunc(lacking, graded(Stale)):
		return advise("Next, repeat what is stale on the code as it is now:", commands...)
	case s.lacksRemote(now):
		return advise("Next, commit the work on a branch. The repository has no remote, "+
			"so this waives the nodes that are left:", command("waive-rest"))
	case len(lacking) == 0 && s.Current != approveNode:
		return advise("Next:", commands...)
	}
	lead := "Next, " + cmp.Or(roleOf(s.Current).work, "do the node's work")
	if slices.ContainsFunc(lacking, func(st Standing) bool { return st.Kind == integrationTest }) {
		lead += `. If the project has no integration tests, leave their run out, and add ` +
			`--waive integration-test="why" to the last command`
	}
	return advise(lead+":", commands...)
}

// lacksRemote reports whether the current node is about a remote that does not exist.
func (s *State) lacksRemote(now Checkout) bool {
	return roleOf(s.Current).needsRemote && !now.HasRemote()
}

// commandsToPass returns the commands that supply what is lacking. The last passes the node.
func (s *State) commandsToPass(lacking []Standing, now Checkout) []string {
	var commands, options []string
	for _, st := range lacking[:min(len(lacking), maxKindsShown)] {
		newBaseline := st.Kind == baselineKind && st.Grade == Missing
		switch {
		case isTest(st.Kind), st.Run() != nil, newBaseline && now.HasChecks():
			commands = append(commands, st.runCommand(now))
		case s.Current == approveNode, st.Node != s.Current && st.Grade != Stale:
			commands = append(commands, command("evidence", word(st.Node),
				"--kind", word(st.Kind), `--result pass --summary "..."`))
		default:
			options = append(options, "--evidence "+word(st.Kind)+`="..."`)
		}
	}
	if s.Current == approveNode {
		return append(commands, command(`approve --by NAME --summary "..."`))
	}
	return append(commands, s.completeCommand(Pass, options...))
}

// runCommand returns the command that has pawl run this kind, or run it again.
func (st Standing) runCommand(now Checkout) string {
	run, kind := command("run", word(st.Node)), " --kind "+word(st.Kind)
	usualKind := st.Kind == DefaultKind(st.Node)
	useChecks := valueOf(st.Run()).Checks || st.Run() == nil && usualKind && now.HasChecks()
	switch {
	case useChecks && usualKind:
		return run
	case useChecks:
		return run + kind
	}
	return run + kind + " -- " + cmp.Or(st.repeatableCommand(), "COMMAND")
}

// repeatableCommand returns the deciding run's command, if it can be run again as it is stored.
func (st Standing) repeatableCommand() string {
	if st.Run() == nil {
		return ""
	}
	line := st.Command()
	if brief(line) != line || strings.Contains(line, redact.Mask) {
		return ""
	}
	return line
}

// Nudge tells an agent that is about to stop what its current node still needs.
func (s *State) Nudge(now Checkout) string {
	need := cmp.Or(s.describe(s.Lacking(now)), "its evidence is complete")
	next := s.Next(now)
	parts := []string{
		fmt.Sprintf("The workflow for %s is unfinished, at node %s: %s.",
			s.QuotedGoal(), brief(s.Current), need),
		next.String(),
	}
	if !slices.Contains(next.Commands, s.failCommand()) {
		parts = append(parts, advise("If the work has failed:", s.failCommand()).String())
	}
	wayOut := advise("If only a person can settle it, ask them, and this lets the turn end:",
		s.completeCommand(NeedsHuman, `--summary "..."`))
	return strings.Join(append(parts, wayOut.String()), "\n")
}

// describe says what is wrong with the lacking kinds.
func (s *State) describe(lacking []Standing) string {
	var clauses []string
	for _, fault := range []struct {
		grade     Grade
		one, many string
	}{
		{Missing, "it lacks %s evidence", "it lacks %s evidence"},
		{Failing, "%s is failing", "%s are failing"},
		{Stale, "%s is stale, as files have changed", "%s are stale, as files have changed"},
	} {
		var subjects []string
		for _, st := range lacking {
			if st.Grade == fault.grade {
				subjects = append(subjects, s.subject(st))
			}
		}
		if list := text.List(subjects, maxKindsShown); len(subjects) == 1 {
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
	if dir := valueOf(st.Run()).Dir; dir != "" {
		subject += " (run in " + brief(dir) + ")"
	}
	return subject
}

// Remedy says how to get past an error that left the state unknown.
func Remedy(err error) Advice {
	if _, newer := errors.AsType[newerError](err); newer {
		return advise("Upgrade pawl, or archive that workflow and start another:",
			initCommand("--force"))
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
	return advise("The files are left as they are. Restore them, or archive them and start again:",
		initCommand("--force"))
}
