package workflow

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"pawl/internal/redact"
	"pawl/internal/text"
)

// The most bytes in any one text that a workflow stores, and in a kind's name.
const (
	maxText = 64 << 10
	maxKind = 40
)

// admit readies texts for storage: within the limit, and without secrets.
func admit(texts ...*string) error {
	for _, t := range texts {
		if len(*t) > maxText {
			return fmt.Errorf("a text of %d bytes is over the limit of %d KB: put it in a file and name that", len(*t), maxText>>10)
		}
		*t = redact.String(strings.TrimSpace(text.Clean(*t)))
	}
	return nil
}

// Claim is evidence on the agent's word.
type Claim struct {
	Kind, Summary, Path, Command string
	Result                       Result
	// Waiver is the reason to do without this kind.
	Waiver string
}

// Claim records evidence that pawl did not see for itself.
func (s *Step) Claim(node string, c Claim) error {
	n, err := s.taking(node, c.Kind)
	if err != nil {
		return err
	}
	if err := admit(&c.Summary, &c.Path, &c.Command, &c.Waiver); err != nil {
		return err
	}
	s.ready(n)
	s.record(n, Evidence{
		Kind: c.Kind, Summary: c.Summary, Path: orNull(c.Path), Command: orNull(c.Command), Result: c.Result,
		Pawl: &evidenceExtra{Waiver: c.Waiver},
	})
	return nil
}

// ticket ties a run to the attempt in which it started.
type ticket struct {
	workflow, node, kind string
	visit                int
}

// startRun checks, before any time is spent on it, that a run could be recorded.
func (s *Step) startRun(node, kind string) (ticket, error) {
	n, err := s.taking(node, kind)
	if err != nil {
		return ticket{}, err
	}
	s.ready(n)
	return ticket{workflow: s.ID, node: node, kind: kind, visit: n.Pawl.Visits}, nil
}

// finishRun records a run, unless its attempt ended meanwhile. A block does not end one.
func (s *Step) finishRun(t ticket, command, log string, run Run) error {
	n := s.node(t.node)
	if s.ID != t.workflow || !s.Unfinished() || n == nil || !n.begun() || n.Pawl.Visits != t.visit {
		return errors.New("the workflow moved on while the command ran, so the run is not recorded")
	}
	result := ResultPass
	if run.ExitCode != 0 {
		result = ResultFail
	}
	s.record(n, Evidence{
		Kind: t.kind, Summary: fmt.Sprintf("exit %d after %s", run.ExitCode, text.Duration(time.Duration(run.DurationMs)*time.Millisecond)),
		Path: orNull(log), Command: &command, Result: result, Pawl: &evidenceExtra{Run: &run},
	})
	return nil
}

// taking returns the node if it takes evidence of this kind now: the current
// node takes any, and one that has passed takes tests, to refresh them.
func (s *State) taking(node, kind string) (*Node, error) {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:/", r)
	}
	switch {
	case kind == "" || len(kind) > maxKind || strings.ContainsFunc(kind, odd) || redact.String(kind) != kind:
		return nil, fmt.Errorf("a kind is one word of at most %d characters, such as %s", maxKind, unitTest)
	case kind == approvalKind:
		return nil, errors.New("an approval is not the agent's to record: it comes from a person, at approve")
	case s.Status == Active && isTest(kind) && s.node(node) != nil && s.index(node) < s.index(s.Current):
		return s.node(node), nil
	}
	return s.workingOn(node)
}

// ready enters the current node on the agent's behalf.
func (s *Step) ready(n *Node) {
	if n.Name == s.Current {
		s.enter(n)
	}
}

func (s *Step) record(n *Node, e Evidence) {
	e.RecordedAt, e.Pawl.Attempt = s.at, n.Attempts
	n.Evidence = append(n.Evidence, e)
	s.tell(event{Type: "evidence.recorded", Node: n.Name, Evidence: &e})
}
