package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"pawl/internal/proc"
	"pawl/internal/redact"
	"pawl/internal/text"
)

// width is that of the narrowest terminal in common use.
const width = 80

// mostAdvised bounds the kinds that one message deals with.
const mostAdvised = 6

// Command is a pawl command to show, in the pieces between which it may wrap.
type Command []string

func command(verb string, options ...string) Command {
	return append(Command{proc.Self() + " workflow " + verb}, options...)
}

// MarshalText gives the command on one line.
func (c Command) MarshalText() ([]byte, error) { return []byte(strings.Join(c, " ")), nil }

// String indents the command, and continues a long one on further lines as a shell would.
func (c Command) String() string {
	done, line := "", "  "+c[0]
	for i, piece := range c[1:] {
		room := width - len(` \`)
		if i == len(c)-2 {
			room = width
		}
		if utf8.RuneCountInString(line+" "+piece) > room {
			done, line = done+line+" \\\n", "   "
		}
		line += " " + piece
	}
	return done + line
}

// Advice is what to do next.
type Advice struct {
	Lead     string    `json:"-"`
	Commands []Command `json:"next"`
}

func advise(lead string, commands ...Command) Advice { return Advice{lead, commands} }

func (a Advice) String() string {
	lines := []string{Paragraph(a.Lead)}
	for _, c := range a.Commands {
		lines = append(lines, c.String())
	}
	return strings.Join(lines, "\n")
}

// Paragraph wraps prose to the width of every workflow message.
func Paragraph(prose string) string { return indented(prose, "") }

// indented wraps prose, and splits a word that no line could hold.
func indented(prose, indent string) string {
	var words []string
	for word := range strings.FieldsSeq(prose) {
		for piece := range slices.Chunk([]rune(word), width-len(indent)) {
			words = append(words, string(piece))
		}
	}
	return text.Wrap(strings.Join(words, " "), width, indent)
}

// word is stored text as one word of a command.
func word(s string) string { return proc.Quote(brief(s)) }

func initCommand(options ...string) Command {
	return command("init", append([]string{`--goal "..."`}, options...)...)
}

func (s *State) completeCommand(outcome Outcome, options ...string) Command {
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

func remedies(lacking []Standing) []Command {
	var commands []Command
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

// describe says what is wrong with each of the lacking kinds.
func (s *State) describe(lacking []Standing) string {
	var missing, clauses []string
	for _, st := range lacking[:min(len(lacking), mostAdvised)] {
		subject := brief(st.Kind)
		if st.Node != s.Current {
			subject += " at " + brief(st.Node)
		}
		if dir := valueOf(st.run()).Dir; dir != "" {
			subject += " (run in " + brief(dir) + ")"
		}
		switch st.Grade {
		case Missing:
			missing = append(missing, subject)
		case Stale:
			clauses = append(clauses, subject+" is stale, as files have changed since it ran")
		default:
			clauses = append(clauses, subject+" is failing")
		}
	}
	if missing != nil {
		clauses = slices.Insert(clauses, 0, "it lacks "+text.List(missing, mostAdvised)+" evidence")
	}
	return strings.Join(clauses, "; ")
}

// Nudge tells an agent that is about to stop what its current node still needs.
func (s *State) Nudge(content string) string {
	var steps []Command
	if s.node(s.Current).Status != NodeRunning {
		steps = append(steps, command("enter "+word(s.Current)))
	}
	lacking := s.Lacking(content)
	steps = append(append(steps, remedies(lacking)...), s.completeCommand(Pass))
	return strings.Join([]string{
		Paragraph(fmt.Sprintf("The workflow for %s is unfinished, at node %s: %s.",
			s.QuotedGoal(), brief(s.Current), cmp.Or(s.describe(lacking), "its evidence is complete"))),
		advise("Do the node's work, record its evidence and complete it:", steps...).String(),
		advise("If the work has failed:", s.completeCommand(FailRetryable, `--signature "..."`)).String(),
		advise("If only a person can settle it, ask them, and this lets the turn end:", s.completeCommand(NeedsHuman)).String(),
	}, "\n")
}

// Position changes whenever the workflow moves, and only then.
func (s *State) Position() string {
	records, failures := 0, 0
	for _, n := range s.Nodes {
		records, failures = records+len(n.Evidence), failures+n.Pawl.Failures
	}
	n := valueOf(s.node(s.Current))
	return fmt.Sprint(brief(s.ID), " ", s.index(s.Current), " ", n.Status, " ", n.Attempts, records, failures)
}

// QuotedGoal is the goal, fit for a message.
func (s *State) QuotedGoal() string { return `"` + brief(s.Goal) + `"` }
