package gate

import (
	"fmt"

	"pawl/internal/check"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// testGate sends a turn back when it broke the tests.
type testGate struct{ passive }

func (testGate) Name() string { return gateTests }

// Stop runs the checks that the turn's changes call for.
func (testGate) Stop(c *Stop) host.Verdict {
	if c.deferred() {
		return host.Verdict{}
	}
	t := c.turn
	t.Proven = false
	settings := c.settings().StopGate
	if !settings.Enabled {
		return host.Verdict{}
	}
	idle, earlier := c.idle(gateTests), t.Attempts.Looks[gateTests].Summary
	if idle && earlier == "" {
		return host.Verdict{}
	}
	content, _ := c.content()
	checks, changes, v := c.dueChecks(t)
	runner := check.Runner{Project: c.project, Session: c.Session, Capped: true, Force: !settings.OnlyWhenDirty && !idle}
	// An idle agent may yet have mended something outside the tree, and shown it with a run of its own.
	if idle && (len(checks) == 0 || !runner.Remembers(c.ctx, content, checks)) {
		return c.block(gateTests, finding{Reason: earlier, Summary: earlier})
	}

	var report check.Report
	if len(checks) > 0 {
		ctx, stop := proc.UntilSignalled(c.ctx)
		defer stop()
		report = runner.Run(ctx, content, checks)
		c.interrupted = ctx.Err() != nil
	}
	t.Proven = report.Proven()
	f := finding{Code: "tests-failed"}
	for _, line := range report.Notices() {
		v = v.And(host.Tell(gateTests, "unchecked", line))
	}
	if report.Failed() {
		f.Reason, f.Summary = report.Text()+"\n"+wayOut(), report.Summary()
	} else if len(changes) > 0 {
		if found := t.Start.Shortcuts(c.ctx, c.project, changes, checks); len(found) > 0 {
			v = v.And(c.tellOnce(gateTests, "shortcut", t.Start.At.UTC().String(), "pawl: this turn "+text.List(found, 8)+". Check that you meant that."))
		}
	}
	return v.And(c.block(gateTests, f))
}

func wayOut() string {
	return "Fix the cause. If it is not yours to fix, change nothing and tell the user why:\nthe turn will then end. To run the checks again:\n  " + proc.Self() + " check"
}

// dueChecks returns the checks to make and the changes that call for them.
func (c *Call) dueChecks(t *turn) ([]check.Check, []git.Change, host.Verdict) {
	var changes []git.Change
	content, err := c.content()
	if err == nil {
		if t.Start == nil || t.Root != c.project.Root() {
			t.Root, t.Start = c.project.Root(), check.Assume(c.ctx, c.project, content, t.openSince())
		}
		changes, err = t.Start.Changes(c.ctx, c.project, content)
	}
	cause := text.Clip(text.Line(fmt.Sprint(err)), 300)
	switch {
	case c.project.Tree == nil || git.NotInstalled(err) || git.Distrusted(err):
		checks := check.Configured(c.project)
		if c.project.Tree != nil && len(checks) == 0 {
			return nil, nil, c.tellOnce(gateTests, "git-unusable", "", fmt.Sprintf("pawl runs no tests here (%s). Get git status working, or set stopGate.command in .claude/pawl.json.", cause))
		}
		return checks, nil, host.Verdict{}
	case err != nil:
		return check.All(c.ctx, c.project, content), nil, c.tellOnce(gateTests, "git-unusable", "",
			fmt.Sprintf("pawl could not tell what changed (%s), so it runs every check. See that git status works here.", cause))
	case !c.settings().StopGate.OnlyWhenDirty:
		return check.All(c.ctx, c.project, content), changes, host.Verdict{}
	case len(changes) == 0 && len(content.Snapshot.Files) > 0 && t.Phase == open:
		check.CountSaved(c.project, 1)
	}
	return check.Due(c.project, content, git.Paths(changes)), changes, host.Verdict{}
}

// BeforeTool leaves it to the person to say that failing tests may stay so.
func (testGate) BeforeTool(c *Call) host.Verdict {
	script, err := c.script()
	if err != nil {
		return host.Verdict{}
	}
	for _, command := range script.Commands {
		if args := command.Pawl(); args.Begins("check") && args.Has("accept") {
			return host.Verdict{Action: host.Ask, Gate: gateTests, Code: "approval", Subject: c.Tool.Command,
				Reason: "pawl check --accept stops the tests that fail now from blocking any turn. That is for the person to decide."}
		}
	}
	return host.Verdict{}
}
