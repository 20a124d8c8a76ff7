package gate

import (
	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/ownership"
	"pawl/internal/parallel"
	"pawl/internal/store"
)

// A visitor is a subagent that the host reports in its parent's folder, while it
// writes in a worker's worktree.

// guardVisitor holds a subagent to the boundary of each worker whose worktree it reaches into.
func (c *Call) guardVisitor() (v host.Verdict) {
	seen := map[string]bool{c.project.Root(): true}
	for _, place := range c.placesWritten() {
		for tree := git.Find(place); tree != nil && !seen[tree.Root]; tree = tree.Outer() {
			seen[tree.Root] = true
			if tree.Linked() {
				v = v.And(c.visit(tree))
				break
			}
		}
	}
	return v
}

func (c *Call) visit(tree *git.Tree) (v host.Verdict) {
	b, _ := parallel.PlannedBoundary(tree) // if the plan is damaged, the manifest stands in
	if b == nil {
		b, v = c.manifestBoundary(ownership.FindManifest(tree.Root, tree.Root), tree)
	}
	if b == nil {
		return v
	}
	if b.Plan != nil && !c.dryRun && !fspath.Exists(c.visitorMark()) {
		_ = store.Cache(c.visitorMark(), b.Worker) // without it the commands still refuse in the worktree
	}
	return v.And(c.holdTo(b, true))
}

// visitorMark is the file that says that this subagent does a planned worker's work.
func (c *Call) visitorMark() string { return c.project.SessionPath(c.Session, "visitor", c.Agent) }
