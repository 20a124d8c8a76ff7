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

// Result is what a record of evidence says of its subject.
type Result string

// A record has one of these results.
const (
	ResultPass Result = "pass"
	ResultFail Result = "fail"
	ResultInfo Result = "info"
)

// Results lists every result.
func Results() []Result { return []Result{ResultPass, ResultFail, ResultInfo} }

// Evidence is one record on a node. Records are never changed or removed.
type Evidence struct {
	Kind       string    `json:"kind"`
	Summary    string    `json:"summary"`
	Path       *string   `json:"path"`
	Command    *string   `json:"command"`
	Result     Result    `json:"result"`
	RecordedAt Timestamp `json:"recordedAt"`
	// Pawl is nil in a record that Asterweave wrote.
	Pawl *evidenceExtra `json:"pawl,omitzero"`
	unknownFields
}

type evidenceExtra struct {
	Attempt int    `json:"attempt"`
	Run     *Run   `json:"run,omitzero"`
	Waiver  string `json:"waiver,omitempty"`
	unknownFields
}

// Run is what pawl saw of a command that it ran.
type Run struct {
	ExitCode   int   `json:"exitCode"`
	DurationMs int64 `json:"durationMs"`
	// ContentID names the content that it ran on. It is empty if that changed during the run.
	ContentID string `json:"fingerprint"`
	// Dir is the run's folder, relative to the project's. It is empty for the project's own.
	Dir string `json:"dir,omitempty"`
	unknownFields
}

// A stored text has at most maxText bytes, and the name of a kind at most maxKind.
const (
	maxText = 64 << 10
	maxKind = 40
)

// sanitize removes secrets and control characters from texts that are about to be stored. It
// refuses a text that is over the limit.
func sanitize(texts ...*string) error {
	for _, t := range texts {
		if len(*t) > maxText {
			return fmt.Errorf(
				"a text of %d bytes is over the limit of %d KB: put it in a file and name that",
				len(*t), maxText>>10)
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
	n, err := s.nodeTaking(node, c.Kind)
	if err != nil {
		return err
	}
	if err := sanitize(&c.Summary, &c.Path, &c.Command, &c.Waiver); err != nil {
		return err
	}
	s.enterIfCurrent(n)
	s.record(n, Evidence{
		Kind: c.Kind, Summary: c.Summary, Result: c.Result,
		Path: orNull(c.Path), Command: orNull(c.Command),
		Pawl: &evidenceExtra{Waiver: c.Waiver},
	})
	return nil
}

// pendingRun ties a run that is under way to the attempt in which it started.
type pendingRun struct {
	workflow, node, kind string
	visit                int
}

// startRun checks that a run could be recorded, before any time is spent on it.
func (s *Step) startRun(node, kind string) (pendingRun, error) {
	n, err := s.nodeTaking(node, kind)
	if err != nil {
		return pendingRun{}, err
	}
	s.enterIfCurrent(n)
	return pendingRun{workflow: s.ID, node: node, kind: kind, visit: n.Pawl.Visits}, nil
}

// finishRun records a run, unless its attempt ended meanwhile. A block does not end an attempt.
func (s *Step) finishRun(started pendingRun, command, log string, run Run) error {
	n := s.node(started.node)
	sameWorkflow := s.ID == started.workflow && s.Unfinished()
	if !sameWorkflow || n == nil || !n.begun() || n.Pawl.Visits != started.visit {
		return errors.New("the workflow moved on while the command ran, so the run is not recorded")
	}
	result := ResultPass
	if run.ExitCode != 0 {
		result = ResultFail
	}
	took := text.Duration(time.Duration(run.DurationMs) * time.Millisecond)
	s.record(n, Evidence{
		Kind: started.kind, Summary: fmt.Sprintf("exit %d after %s", run.ExitCode, took),
		Path: orNull(log), Command: &command, Result: result, Pawl: &evidenceExtra{Run: &run},
	})
	return nil
}

// nodeTaking returns the named node if it takes evidence of this kind now. The current node takes
// any kind. A node that has passed still takes tests, so that stale ones can be run again.
func (s *State) nodeTaking(node, kind string) (*Node, error) {
	n := s.node(node)
	switch {
	case !validKind(kind):
		return nil, fmt.Errorf("a kind is one word of at most %d characters, such as %s",
			maxKind, unitTest)
	case kind == approvalKind:
		return nil, errors.New(
			"an approval is not the agent's to record: it comes from a person, at approve")
	case s.Status == Active && isTest(kind) && n != nil && s.index(node) < s.index(s.Current):
		return n, nil
	}
	return s.workingOn(node)
}

func validKind(kind string) bool {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:/", r)
	}
	return kind != "" && len(kind) <= maxKind && !strings.ContainsFunc(kind, odd) &&
		redact.String(kind) == kind
}

func (s *Step) enterIfCurrent(n *Node) {
	if n.Name == s.Current {
		s.enter(n)
	}
}

func (s *Step) record(n *Node, e Evidence) {
	e.RecordedAt, e.Pawl.Attempt = s.at, n.Attempts
	n.Evidence = append(n.Evidence, e)
	s.emit(event{Type: evidenceRecorded, Node: n.Name, Evidence: &e})
}
