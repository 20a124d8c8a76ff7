package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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
	// ContentID names the content that a review on the agent's word was of.
	ContentID string `json:"content,omitempty"`
	unknownFields
}

func (e Evidence) extra() evidenceExtra { return valueOf(e.Pawl) }

// Run is what pawl saw of a command that it ran.
type Run struct {
	ExitCode   int   `json:"exitCode"`
	DurationMs int64 `json:"durationMs"`
	// ContentID names the content that it ran on. It is empty if that changed during the run.
	ContentID string `json:"fingerprint"`
	// Dir is the run's folder, relative to the project's. It is empty for the project's own.
	Dir string `json:"dir,omitempty"`
	// Checks means that the agent named no command, so pawl ran the project's own checks.
	Checks bool `json:"checks,omitzero"`
	// Excused names the failures that the test gate holds to be old or flaky, if the run had no
	// others. Such a run counts as a pass, whatever its exit code.
	Excused string `json:"excused,omitempty"`
	unknownFields
}

// neverStarted reports whether the exit code is a shell's for a program that could not be run.
func (r Run) neverStarted() bool { return r.ExitCode == 126 || r.ExitCode == 127 }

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

// Claim records evidence that pawl did not see for itself. If one claim is refused, all are.
func (s *Step) Claim(node string, now Checkout, claims ...Claim) error {
	var records []Evidence
	for _, c := range claims {
		if _, err := s.nodeTaking(node, c.Kind); err != nil {
			return err
		}
		record, err := c.evidence(now)
		if err != nil {
			return err
		}
		records = append(records, record)
	}
	for _, record := range records {
		s.enterIfCurrent(s.node(node))
		s.record(s.node(node), record)
	}
	return nil
}

func (c Claim) evidence(now Checkout) (Evidence, error) {
	err := sanitize(&c.Summary, &c.Path, &c.Command, &c.Waiver)
	extra := &evidenceExtra{Waiver: c.Waiver}
	if err == nil && isReview(c.Kind) && c.Waiver == "" {
		extra.ContentID, err = now.ContentID()
	}
	return Evidence{
		Kind: c.Kind, Summary: cmp.Or(c.Summary, c.Waiver), Result: c.Result,
		Path: orNull(c.Path), Command: orNull(c.Command), Pawl: extra,
	}, err
}

// WaiveRest passes the nodes that need a remote, from the current one on, by waiving the evidence
// that they lack. Without a reason it does so only in a repository that has no remote.
func (s *Step) WaiveRest(reason string, now Checkout) error {
	if err := cmp.Or(s.mustBeActive(), sanitize(&reason)); err != nil {
		return err
	}
	if !roleOf(s.Current).needsRemote {
		return fmt.Errorf("only the nodes from submit-pr on can be waived together, and this is %s",
			brief(s.Current))
	}
	if reason == "" && now.HasRemote() {
		return errors.New("the repository has a remote, so say why with --reason")
	}
	if lacking := slices.DeleteFunc(s.Lacking(now), graded(Missing)); len(lacking) > 0 {
		return fmt.Errorf("%s cannot pass: %s", brief(s.Current), s.describe(lacking))
	}
	reason = cmp.Or(reason, "the repository has no remote")
	for roleOf(s.Current).needsRemote {
		n := s.node(s.Current)
		s.enter(n)
		for _, st := range s.Lacking(now) {
			s.record(n, Evidence{
				Kind: st.Kind, Summary: reason, Result: ResultInfo,
				Pawl: &evidenceExtra{Waiver: reason},
			})
		}
		s.advance(n, Ending{Outcome: Pass})
	}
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
	took := text.Duration(time.Duration(run.DurationMs) * time.Millisecond)
	result, summary := ResultPass, fmt.Sprintf("exit %d after %s", run.ExitCode, took)
	if run.Excused != "" {
		summary = fmt.Sprintf("in %s, with these failures excused: %s", took, run.Excused)
	} else if run.ExitCode != 0 {
		result = ResultFail
	}
	s.record(n, Evidence{
		Kind: started.kind, Summary: summary, Result: result,
		Path: orNull(log), Command: &command, Pawl: &evidenceExtra{Run: &run},
	})
	return nil
}

// nodeTaking returns the named node if it takes evidence of this kind now. The current node takes
// any kind. A node that has passed still takes tests and reviews, to replace stale ones.
func (s *State) nodeTaking(node, kind string) (*Node, error) {
	n := s.node(node)
	passed := n != nil && s.index(node) < s.index(s.Current)
	switch {
	case !validKind(kind):
		return nil, fmt.Errorf("a kind is one word of at most %d characters, such as %s",
			maxKind, unitTest)
	case kind == approvalKind:
		return nil, errors.New(
			"an approval is not the agent's to record: it comes from a person, at approve")
	case s.Status == Active && passed && (isTest(kind) || isReview(kind)):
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
