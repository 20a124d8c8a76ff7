package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/check"
	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/runner"
	"pawl/internal/store"
	"pawl/internal/text"
	"pawl/internal/turn"
)

// testGate sends a turn back when it broke the tests, and tells the person of whatever a pass
// would hide.
type testGate struct{ passive }

func (testGate) Name() string { return gateTests }

// SessionStart tells a conversation which command checks its work, and what is still broken.
func (testGate) SessionStart(c *Call) (v host.Verdict) {
	check.Prune(c.project)
	if !c.settings().StopGate.Enabled {
		return v
	}
	inform := func(code, line string) {
		v = v.And(host.Verdict{Action: host.Inform, Gate: gateTests, Code: code, Reason: line})
	}
	var open, commands []string
	for _, failure := range check.AllOpenFailures(c.project) {
		open = append(open, failure.String())
	}
	if len(open) > 0 {
		inform("open-failures", fmt.Sprintf(
			"Broken by an earlier turn, and not seen to pass since: %s.\n"+
				"To see where that stands: %s check", text.List(open, 10), proc.Self()))
	}
	for _, own := range check.Own(c.project) {
		commands = append(commands, own.FullLabel())
	}
	if len(commands) > 0 && c.Source != host.Resume {
		inform("project-command",
			"When a turn changes files, pawl checks it with: "+text.List(commands, 5))
	}
	return v
}

// BeforeTool leaves it to the person to say that failing tests may stay so.
func (testGate) BeforeTool(c *Call) host.Verdict {
	script, err := c.script()
	if err != nil {
		return host.Verdict{}
	}
	for _, command := range script.Commands {
		if args := command.Pawl(); args.Begins("check") && args.Has("accept") {
			return host.Verdict{
				Action: host.Ask, Gate: gateTests, Code: "approval", Subject: c.Tool.Command,
				Reason: "pawl check --accept stops the tests that fail now from blocking any turn. " +
					"That is for the person to decide.",
			}
		}
	}
	return host.Verdict{}
}

// Stop runs the checks that the turn's changes call for, in every work tree that it changed.
func (testGate) Stop(s *Stop) (v host.Verdict) {
	if s.deferred() || !s.settings().StopGate.Enabled {
		return v
	}
	idle := s.idle(gateTests)
	var reviews []*review
	for _, tree := range s.trees() {
		r := s.newReview(tree)
		reviews, v = append(reviews, r), v.And(r.notices)
	}
	var report check.Report
	if idle && !mayBeMended(reviews) {
		earlier, _ := s.lastLook(gateTests)
		v = v.And(s.block(gateTests, finding{Reason: earlier.Summary, Summary: earlier.Summary}))
	} else {
		for _, r := range reviews {
			if r.run(idle); s.interrupted {
				return v
			}
			report = append(report, r.report...)
		}
		s.proven = report.Proven()
		s.turn.Apply(turn.HeldBack{Notices: report.Notices()})
		v = v.And(s.act(report))
	}
	return v.And(s.tellOfChecks(reviews, report, v.Action != host.Pass))
}

// act sends the turn back if a report calls for that.
func (s *Stop) act(report check.Report) host.Verdict {
	if report.Failed() {
		return s.sendBack(report)
	}
	if ask := s.askToInstall(report); ask.Action != host.Pass {
		return ask
	}
	return s.settleDebts().And(s.block(gateTests, finding{}))
}

// tellOfChecks tells the person, once a turn, whatever a pass would hide. While the turn is blocked,
// it holds back what the agent may yet put right, and what a later stop can tell as well.
func (s *Stop) tellOfChecks(reviews []*review, report check.Report, blocked bool) (v host.Verdict) {
	notices := slices.Clone(s.turn.Attempts.Held)
	if blocked {
		notices = slices.DeleteFunc(notices, func(n check.Notice) bool {
			return n.Code != check.NoticeFlaky && n.Code != check.NoticeCI
		})
	} else {
		for _, r := range reviews {
			notices = append(notices, r.shortcuts()...)
		}
	}
	thisTurn := cmp.Or(s.turn.Start.At, s.began).UTC().String()
	for _, notice := range notices {
		v = v.And(s.tellOnce(gateTests, notice.Code, thisTurn, notice.Text))
	}
	for _, result := range report {
		if result.NoTests && result.Kind == runner.Test {
			v = v.And(s.tellOnce(gateTests, "untested", "",
				"pawl: "+result.Label()+" found no tests to run. "+
					"If there are some, name their command as stopGate.command in .claude/pawl.json."))
		}
	}
	return v
}

// mayBeMended reports whether an agent that changed no file may still have mended its checks. It
// may have installed something, or put something right elsewhere and shown that by a run of its
// own.
func mayBeMended(reviews []*review) bool {
	reinstalled := func(r *review) bool { return r.executor.SetupChanged(r.checks) }
	hasChecks := func(r *review) bool { return len(r.checks) > 0 }
	stillFails := func(r *review) bool { return !r.remembered() }
	return slices.ContainsFunc(reviews, reinstalled) ||
		slices.ContainsFunc(reviews, hasChecks) && !slices.ContainsFunc(reviews, stillFails)
}

// askToInstall tells the agent, once a session, how to give a fresh checkout its dependencies.
func (s *Stop) askToInstall(report check.Report) host.Verdict {
	var commands []string
	for _, result := range report {
		if result.Install != "" && s.project.Once(s.Session, s.project.Root()+" "+result.Install) {
			commands = append(commands, result.Install)
		}
	}
	if len(commands) == 0 {
		return host.Verdict{}
	}
	listed := strings.Join(commands, "\n  ")
	return s.nudge(gateTests, unfinished{
		Code: "no-dependencies", Position: store.Name(listed),
		Summary: "The dependencies are not installed.",
		Reason: "The tests cannot run, as the dependencies are not installed here. " +
			"To install them:\n  " + listed,
	})
}

// sendBack blocks the turn for the failures that count.
func (s *Stop) sendBack(report check.Report) host.Verdict {
	if s.awaitsApproval() { // To mend the tests now would be to carry out a plan that nobody approved.
		return host.Tell(gateTests, "awaits-approval",
			"pawl let the turn end, as a plan awaits your approval. "+report.Summary())
	}
	f := finding{
		Code: "tests-failed", Summary: report.Summary(),
		Reason: report.Text() +
			"\nFix the cause. If it is not yours to fix, change nothing and tell the user why:\n" +
			"the turn will then end. To run it again:\n  " + strings.Join(report.Again(), "\n  "),
	}
	isOld := func(f check.Failure) bool { return f.Origin == check.Old }
	counted := report.Counted()
	if slices.ContainsFunc(counted, isOld) {
		s.turn.Apply(turn.ToldOfOld{})
	}
	if len(slices.DeleteFunc(counted, isOld)) == 0 {
		f.Code = "old-failure"
	}
	return s.block(gateTests, f)
}

// settleDebts makes the checks that a killed or abandoned session never got to. What they find is
// not this turn's doing, so it stays open and the person is told.
func (s *Stop) settleDebts() (v host.Verdict) {
	for _, debt := range s.turn.Owed {
		other, _ := turn.Peek(s.ctx, s.project, debt.Session, "")
		isAtWork := func(w turn.Write) bool {
			return w.Session == debt.Session && w.At.After(s.turn.Start.At)
		}
		if other.Phase != turn.Open || !other.Start.At.Equal(debt.Start.At) ||
			slices.ContainsFunc(turn.Writes(s.project), isAtWork) ||
			!turn.Settle(s.project, debt.Session, debt.Start) {
			continue
		}
		here := *s.ownTree()
		here.start = turn.Point{}
		for _, tree := range s.treesOf(debt.Session, debt.Start, &here) {
			if tree.open(tree.start) == nil {
				continue
			}
			r := s.newReview(tree)
			r.executor.Concern, r.executor.Session = nil, debt.Session
			if r.run(false); r.report.Failed() {
				v = v.And(host.Tell(gateTests, "owed-check-failed",
					"pawl checked a turn that an earlier session left unfinished. "+r.report.Summary()))
			}
		}
	}
	return v
}
