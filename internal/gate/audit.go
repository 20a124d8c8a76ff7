package gate

import (
	"context"
	"fmt"
	"time"

	"pawl/internal/host"
	"pawl/internal/ownership"
	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/text"
)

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
	content, err := c.content()
	if err != nil {
		return finding{}, err
	}
	audit, err := b.Audit(ctx, "", content.IsArtefact)
	if err != nil {
		return finding{}, err
	}
	if len(audit.Strays) == 0 {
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
			"This undoes them, and saves them as a patch:\n  %s",
			audit.Heading(), audit.List(shownStrays), undo),
		Summary: fmt.Sprintf("Worker %s changed %s outside its boundary. To undo that: %s",
			b.Name(), text.Clip(text.List(audit.StrayPaths(), 3), 500), undoFromOutside),
	}, nil
}
