package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/proc"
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

// word is stored text as one word of a command.
func word(s string) string { return proc.Quote(brief(s)) }

func initCommand(options ...string) string {
	return command("init", append([]string{`--goal "..."`}, options...)...)
}

func (s *State) completeCommand(outcome Outcome, options ...string) string {
	return command("complete "+word(s.Current)+" "+string(outcome), options...)
}

// Next names the command that moves the workflow on.
func (s *State) Next(content string) Advice {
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
	lacking := s.Lacking(content)
	switch {
	case slices.ContainsFunc(lacking, func(st Standing) bool { return st.Grade == Failing }):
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
func (s *State) Nudge(content string) string {
	var steps []string
	if s.node(s.Current).Status != NodeRunning {
		steps = append(steps, command("enter "+word(s.Current)))
	}
	lacking := s.Lacking(content)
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

// StartOver is the way past damaged files.
func StartOver() Advice {
	return advise("The files are left as they are. Restore them, or archive them and start again:", initCommand("--force"))
}
