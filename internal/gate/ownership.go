package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pawl/internal/config"
	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/ownership"
	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/store"
	"pawl/internal/text"
)

// ownershipTimeout bounds the questions to git about what one command writes.
const ownershipTimeout = 10 * time.Second

func (c *Call) ownershipDisabled() bool {
	return c.project.SwitchedOff(config.DisableOwnershipGuard)
}

// ownershipGate holds a worker to its boundary: before each write, and by an audit when it stops.
type ownershipGate struct{ passive }

func (ownershipGate) Name() string { return gateOwnership }

// BeforeTool holds a worker's file tools and shell commands to its boundary.
func (ownershipGate) BeforeTool(c *Call) host.Verdict {
	if !c.acts() || c.ownershipDisabled() {
		return host.Verdict{}
	}
	own, err := c.plannedBoundary()
	if own == nil && err == nil && c.isWorkerAgent() {
		return c.guardUnclaimed()
	}
	var v host.Verdict
	if own == nil {
		own, v = c.manifestBoundary(ownership.FindManifest(c.Cwd, c.project.Root()), c.project.Tree)
	}
	if err != nil && own != nil {
		v = v.And(c.tellOnce(gateOwnership, "boundary-unreadable", "guard",
			"pawl holds this worker to its manifest only. "+oneLine(err)))
	} else if err != nil && len(c.placesWritten()) > 0 {
		v = v.And(host.Tell(gateOwnership, "boundary-unreadable", "pawl cannot read this "+
			"worker's boundary, so this write was not checked. "+oneLine(err)))
	}
	switch {
	case own != nil:
		return v.And(c.holdTo(own, false))
	case c.Agent != "":
		return v.And(c.guardIsolated()).And(c.guardVisitor())
	}
	return v
}

// placesWritten lists the files that the call writes, and the folders that it changes with git.
func (c *Call) placesWritten() []string {
	places := slices.Clone(c.Tool.Writes)
	script, err := c.script()
	if err != nil {
		return places
	}
	for _, write := range script.Writes() {
		if !ownership.IsDevice(write.Path) {
			places = append(places, write.Path)
		}
	}
	for _, sub := range ownership.GitChanges(script) {
		if sub.Dir != "" {
			places = append(places, sub.Dir)
		}
	}
	return places
}

func denyWrite(subject, reason string) host.Verdict {
	return host.Verdict{
		Action: host.Deny, Gate: gateOwnership, Code: "outside-boundary",
		Subject: subject, Reason: reason,
	}
}

// holdTo denies the first thing in the call that b forbids. A visitor is held to it only
// inside its root.
func (c *Call) holdTo(b *ownership.Boundary, visitor bool) (v host.Verdict) {
	applies := func(path string) bool { return !visitor || b.Contains(fspath.Resolve(path)) }
	denied := func(r ownership.Ruling) bool {
		v = v.And(c.verdictOn(b, r))
		return v.Action == host.Deny
	}
	for _, path := range c.Tool.Writes {
		if applies(path) && denied(b.JudgeFile(path)) {
			return v
		}
	}
	if c.Tool.Command == "" {
		return v
	}
	script, err := c.script()
	if err != nil {
		return denyWrite(c.Tool.Command, fmt.Sprintf("Worker %s may not run a command that pawl "+
			"cannot read: %v. Split it up.", b.Name(), err))
	}
	for _, sub := range ownership.GitChanges(script) {
		if applies(sub.Dir) && denied(b.JudgeGit(sub)) {
			return v
		}
	}
	ctx, cancel := context.WithTimeout(c.ctx, ownershipTimeout)
	defer cancel()
	for _, write := range script.Writes() {
		if !applies(write.Path) {
			continue
		}
		r := b.JudgeShell(ctx, write)
		if ctx.Err() != nil {
			return host.Tell(gateOwnership, "write-unchecked", "pawl ran out of time checking "+
				"what this command writes. Run: "+proc.Self()+" audit")
		}
		if denied(r) {
			break
		}
	}
	return v
}

// verdictOn words a ruling. The first write to a granted file that has changed
// on the plan's branch is reported: to the person in a session of its own, and
// to a subagent, which nobody watches, by turning that one write back.
func (c *Call) verdictOn(b *ownership.Boundary, r ownership.Ruling) host.Verdict {
	if r.Reason != ownership.Allowed {
		return denyWrite(r.Path, b.Denial(r))
	}
	if b.Plan == nil || !slices.Contains(b.Plan.Outdated, r.Path) || c.dryRun {
		return host.Verdict{}
	}
	told := c.project.SessionPath(c.Session, "outdated", c.Agent, b.Worker, r.Path)
	if fspath.Exists(told) || store.Cache(told, true) != nil || !b.IsBehindOn(c.ctx, r.Path) {
		return host.Verdict{}
	}
	if c.Agent == "" {
		return host.Tell(gateOwnership, "grant-outdated", b.OutdatedGrant(r.Path))
	}
	return denyWrite(r.Path, b.OutdatedGrant(r.Path)+
		"\nThe grant stands, and this is said once: repeat the write after that.")
}

// guardUnclaimed denies the worker agent every write until it has a boundary.
func (c *Call) guardUnclaimed() host.Verdict {
	if places := c.placesWritten(); len(places) > 0 {
		return denyWrite(places[0], ownership.UnclaimedDenial(places[0]))
	}
	return host.Verdict{}
}

const (
	auditTimeout = time.Minute
	// shownStrays keeps a finding short enough for its way out to be read.
	shownStrays = 20
)

// Stop sends a worker back while it has changes outside its boundary.
func (ownershipGate) Stop(s *Stop) host.Verdict {
	if s.deferred() {
		return host.Verdict{}
	}
	f, err := s.auditWorker()
	if err != nil {
		return host.Tell(gateOwnership, "audit-failed",
			"pawl could not audit this worker's changes. "+oneLine(err))
	}
	if f.Reason == "" {
		return host.Verdict{}
	}
	return s.block(gateOwnership, f)
}

// boundaryToAudit returns nil for a stop that is no worker's. A hand-written
// manifest counts only for a subagent, whose worktree holds nobody else's work.
func (c *Call) boundaryToAudit() (*ownership.Boundary, error) {
	b, err := parallel.PlannedBoundary(c.project.Tree)
	switch {
	case b != nil && b.Plan.Dropped:
		return nil, nil
	case b == nil && err == nil && c.Kind == host.SubagentStop:
		b, _ = c.manifestBoundary(ownership.FindManifest(c.Cwd, c.project.Root()), c.project.Tree)
	}
	return b, err
}

// auditWorker finds what a stopping worker changed outside its boundary.
func (c *Call) auditWorker() (finding, error) {
	b, err := c.boundaryToAudit()
	if c.ownershipDisabled() || b == nil && err == nil {
		return finding{}, nil
	}
	if err != nil {
		return finding{}, err
	}
	ctx, cancel := context.WithTimeout(c.ctx, auditTimeout)
	defer cancel()
	now, err := c.snapshot()
	if err != nil {
		return finding{}, err
	}
	audit, err := b.Audit(ctx, "", c.project.Artefacts(now))
	if err != nil {
		return finding{}, err
	}
	// A change whose lock is still to be decided cannot be merged, and need not be undone.
	if len(audit.Revertible()) == 0 {
		return finding{}, nil
	}
	undo := proc.Self() + " audit --revert"
	undoFromOutside := undo + " --worker " + b.Name()
	if b.Plan == nil {
		undoFromOutside = "cd " + proc.Quote(text.Line(b.Root)) + " && " + undo
	}
	return finding{
		Code: "strays",
		Reason: fmt.Sprintf("%s\n%s\nThe work is not done while these remain. "+
			"This undoes those that no lock request covers, and saves them as a patch:\n  %s",
			audit.Heading(), audit.List(shownStrays), undo),
		Summary: fmt.Sprintf("Worker %s changed %s outside its boundary. To undo that: %s",
			b.Name(), text.Clip(text.List(audit.Revertible(), 3), 500), undoFromOutside),
	}, nil
}
