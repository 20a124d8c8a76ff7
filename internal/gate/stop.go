package gate

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"pawl/internal/config"
	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/redact"
	"pawl/internal/snapshot"
	"pawl/internal/text"
	"pawl/internal/turn"
)

// stopTimeout lets a second install wait out the longest run of the first.
const stopTimeout = config.MaxTimeoutMs*time.Millisecond + time.Minute

// Stop is a stop being judged. A gate sends it back only through [Stop.block] and [Stop.nudge],
// which keep the count that stops pawl from looping.
type Stop struct {
	*Call
	turn *turn.Record
	// trees returns the work trees that the turn may have changed, the one that it stops in first.
	trees func() []*workTree
	// proven is the test gate's word that no check failed or was left undone.
	proven bool
	// ranTests means that a command may have changed files since the stop began.
	ranTests bool
}

// stop gives a stop its one verdict.
func (c *Call) stop() host.Verdict {
	if c.Kind == host.SubagentStop {
		turn.NoteAtWork(c.project, c.Session, c.Agent, false)
		if !c.inOwnWorktree() {
			return host.Verdict{}
		}
	}
	s := &Stop{Call: c, turn: turn.Lock(c.ctx, c.project, c.Session, c.turnOwner(), stopTimeout)}
	defer s.turn.Close()
	s.trees = sync.OnceValue(s.findTrees)

	report := turn.Duplicate{
		Install: installID(), Continued: c.Continued, Began: c.began, Now: time.Now(),
	}
	if s.turn.IsDuplicate(report, s.nothingNewToTest) {
		s.turn.Apply(report)
		s.turn.Save()
		return host.Verdict{}
	}
	if c.Continued && !s.turn.Found {
		return s.standDown()
	}
	s.turn.Apply(turn.Stopped{Continued: c.Continued, Forgetful: c.Forgetful, Uncapped: c.Uncapped})
	v := s.judge()
	if c.interrupted { // The turn stays as it was, still owed its check.
		return host.Verdict{}
	}
	s.turn.Apply(turn.Answered{Install: report.Install, Continued: c.Continued, At: time.Now()})
	s.turn.Save()
	if s.turn.Unwritable != nil && v.Action != host.Pass {
		v = s.uncounted(v)
	}
	return v.And(c.settingsProblems()).And(c.settingsChanges())
}

// installID tells installs apart by how each starts pawl.
func installID() string {
	return strings.Join(os.Args, " ") + " " + os.Getenv("CLAUDE_PLUGIN_ROOT")
}

func (s *Stop) nothingNewToTest() bool {
	_, looked := s.lastLook(gateTests)
	return !looked || s.seenAlready(gateTests)
}

// judge asks the gates in order, until one sends the turn back.
func (s *Stop) judge() (v host.Verdict) {
	for _, g := range all() {
		if v = v.And(g.Stop(s)); v.Action != host.Pass || s.interrupted {
			s.turn.Apply(turn.SentBack{Gate: v.Gate})
			return v
		}
	}
	if s.deferred() {
		s.turn.Apply(turn.Deferred{NothingOwed: s.onlyPlanned()})
		return v
	}
	v = v.And(askAll(s, Gate.TurnEnd))
	s.turn.Apply(turn.Ended{Here: s.here(), Proven: s.proven})
	turn.Forget(s.project, s.Session, s.turnOwner())
	return v
}

// deferred reports whether the turn's work is still under way, so that it is too soon to judge.
func (s *Stop) deferred() bool {
	return s.Kind == host.Stop &&
		(s.PlanMode || s.SubagentsRunning || s.Teammates && turn.AnyAtWork(s.project, s.Session))
}

// onlyPlanned reports whether a turn in plan mode has left everything as it found it.
func (s *Stop) onlyPlanned() bool {
	if !s.PlanMode || s.SubagentsRunning || turn.AnyAtWork(s.project, s.Session) {
		return false
	}
	return !slices.ContainsFunc(s.trees(), func(tree *workTree) bool {
		start := tree.open(tree.start)
		now, err := tree.snapshot()
		return start == nil || err != nil || !tree.project.Unchanged(s.ctx, start.ID, now)
	})
}

// mayCarryOn reports whether the agent can be told to go on with unfinished work.
func (s *Stop) mayCarryOn() bool {
	return s.Kind == host.Stop && !s.deferred() && s.turn.Attempts.HandoffAsked.IsZero()
}

func (s *Stop) askedForHandoff() { s.turn.Apply(turn.AskedForHandoff{At: s.began}) }

// snapshotAfterTests returns the work tree's content as the stop leaves it.
func (s *Stop) snapshotAfterTests() (*snapshot.Snapshot, error) {
	if s.ranTests {
		return s.project.Snapshot(s.ctx)
	}
	return s.snapshot()
}

// finding is a fault in the work tree. The zero value is the lack of one.
type finding struct {
	Code string
	// Reason sends the agent back.
	Reason string
	// Summary tells the person instead, in a sentence or two, if the turn is let go with the fault.
	Summary string
}

// lookName is the name under which a gate's look at a work tree is kept. It does not depend on
// which of them the agent stops in.
func (s *Stop) lookName(gate string, tree *workTree) string {
	if root := tree.project.Root(); root != s.turn.Start.Root {
		return gate + " " + root
	}
	return gate
}

// lastLook returns what a gate found when it last judged the turn, and whether it has.
func (s *Stop) lastLook(gate string) (look turn.Look, looked bool) {
	look, looked = s.turn.Attempts.Looks[s.lookName(gate, s.ownTree())]
	return look, looked
}

// seenAlready reports whether every work tree is as it was when a gate last judged the turn.
func (s *Stop) seenAlready(gate string) bool {
	for _, tree := range s.trees() {
		last, looked := s.turn.Attempts.Looks[s.lookName(gate, tree)]
		now, err := tree.snapshot()
		if !looked || err == nil && !tree.project.Unchanged(s.ctx, last.Snapshot, now) {
			return false
		}
	}
	return true
}

// idle reports whether a continued stop holds just what a gate has seen already.
func (s *Stop) idle(gate string) bool { return s.turn.Continued && s.seenAlready(gate) }

// block sends the turn back for a finding, unless the agent has changed nothing since the last
// time, or the turn's blocks are spent. The person is then told instead.
func (s *Stop) block(gate string, f finding) (v host.Verdict) {
	switch ruling := s.turn.MayBlock(s.idle(gate), s.settings().StopGate.MaxBlocks); {
	case f.Reason == "":
	case ruling == turn.NoProgress:
		v = host.Tell(gate, "let-go",
			"pawl let the turn end, as the agent changed nothing more. "+f.Summary)
	case ruling == turn.Spent:
		v = host.Tell(gate, "let-go", fmt.Sprintf("pawl let the turn end after %s. %s",
			text.Count(s.turn.Attempts.Blocks, "block"), f.Summary))
	default:
		v = host.Verdict{Action: host.Block, Gate: gate, Code: f.Code, Reason: f.Reason}
	}
	for i, tree := range s.trees() {
		look := turn.Look{Summary: redact.String(f.Summary)}
		if now, err := tree.snapshot(); err == nil {
			look.Snapshot = now.ID
		}
		blocked := i == 0 && v.Action == host.Block
		s.turn.Apply(turn.Looked{Gate: s.lookName(gate, tree), Look: look, Blocked: blocked})
	}
	return v
}

// unfinished is work that the agent should carry on with.
type unfinished struct {
	Code string
	// Reason tells the agent to carry on.
	Reason string
	// Summary tells the person instead, in a sentence or two, if the turn is let go.
	Summary string
	// Position changes whenever the work moves.
	Position string
}

// nudge keeps the turn going for unfinished work, as long as that work moves.
func (s *Stop) nudge(gate string, work unfinished) host.Verdict {
	switch s.turn.MayNudge(gate, work.Position) {
	case turn.NoProgress:
		return host.Tell(gate, "let-go", "pawl let the turn end, as the work did not move. "+work.Summary)
	case turn.Spent:
		return host.Tell(gate, "let-go", fmt.Sprintf(
			"pawl let the turn end after continuing it %d times. %s", turn.MaxNudges, work.Summary))
	}
	s.turn.Apply(turn.Nudged{Gate: gate, Position: work.Position})
	return host.Verdict{Action: host.Continue, Gate: gate, Code: work.Code, Reason: work.Reason}
}

// standDown lets a continued stop go when pawl has no count of what it already did.
func (s *Stop) standDown() host.Verdict {
	err := cmp.Or(s.turn.Unwritable, s.turn.Damaged)
	if err == nil {
		return host.Verdict{}
	}
	return host.Tell(gateTests, "unchecked", fmt.Sprintf(
		"pawl has no record of this turn (%s), so it did not check again. Run: %s check",
		oneLine(err), proc.Self()))
}

// uncounted handles a block that pawl could not record. It stands only where the host's own flag
// will end the loop.
func (s *Stop) uncounted(v host.Verdict) host.Verdict {
	cause := oneLine(s.turn.Unwritable)
	if !s.Uncapped && !s.Forgetful && !s.Continued {
		return v.And(host.Tell(v.Gate, "store-unwritable", fmt.Sprintf(
			"pawl cannot keep its records (%s), so it will not check a fix. Make that path writable.",
			cause)))
	}
	headline, _, _ := strings.Cut(v.Reason, "\n")
	return host.Verdict{Notices: v.Notices}.And(host.Tell(v.Gate, "let-go", fmt.Sprintf(
		"pawl cannot count its blocks (%s), so it let the turn end. %s", cause, text.Line(headline))))
}
