package gate

import (
	"fmt"
	"path/filepath"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/ownership"
	"pawl/internal/parallel"
	"pawl/internal/store"
	"pawl/internal/text"
)

// isWorkerAgent knows pawl's worker agent, as pawl init installs it and as the plugin's.
func (c *Call) isWorkerAgent() bool {
	name, fromPlugin := strings.CutPrefix(c.AgentType, "pawl:")
	return name == "pawl-worker" || fromPlugin && name == "worker"
}

// plannedBoundary returns the boundary that a plan set on the work tree that
// the agent is in, or was started in.
func (c *Call) plannedBoundary() (*ownership.Boundary, error) {
	tree := c.project.Tree
	b, err := parallel.PlannedBoundary(tree)
	switch {
	case b != nil || err != nil || tree == nil || c.ProjectDir == tree.Root:
		return b, err
	case c.ProjectDir != "":
		return parallel.PlannedBoundary(git.Find(c.ProjectDir))
	case !tree.Linked(): // The agent may be in a repository that is nested in its worktree.
		return parallel.PlannedBoundary(tree.Outer())
	}
	return nil, nil
}

// manifestBoundary reads the manifest that rules root, if there is a root, and
// tells the user of what is wrong with it.
func (c *Call) manifestBoundary(
	root string, tree *git.Tree,
) (b *ownership.Boundary, v host.Verdict) {
	if root == "" {
		return nil, v
	}
	file := filepath.Join(root, ownership.ManifestPath)
	b, warnings, err := ownership.ReadManifest(file, root, tree)
	if err != nil && len(c.placesWritten()) > 0 {
		return nil, host.Tell(gateOwnership, "manifest-unusable", fmt.Sprintf("%s cannot be "+
			"used, so this write was not checked: %s. Fix or remove the file.",
			text.Line(file), oneLine(err)))
	}
	if len(warnings) > 0 {
		v = c.tellOnce(gateOwnership, "manifest-faulty", "guard",
			fmt.Sprintf("%s: %s. The rest is enforced.", text.Line(file), text.List(warnings, 3)))
	}
	return b, v
}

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
	b, _ := parallel.PlannedBoundary(tree) // If the plan is damaged, the manifest stands in.
	if b == nil {
		b, v = c.manifestBoundary(ownership.FindManifest(tree.Root, tree.Root), tree)
	}
	if b == nil {
		return v
	}
	if b.Plan != nil && !c.dryRun && !fspath.Exists(c.visitorMark()) {
		// Without it the commands still refuse in the worktree.
		_ = store.Cache(c.visitorMark(), b.Worker)
	}
	return v.And(c.holdTo(b, true))
}

// visitorMark is the file that says that this subagent does a planned worker's work.
func (c *Call) visitorMark() string { return c.project.SessionPath(c.Session, "visitor", c.Agent) }

// guardIsolated keeps a subagent that has a worktree of its own out of the main checkout,
// and out of the one that its parent works in.
func (c *Call) guardIsolated() host.Verdict {
	own := c.project.Tree
	if own == nil || !own.Linked() {
		return host.Verdict{}
	}
	for _, place := range c.placesWritten() {
		place = fspath.Resolve(place)
		tree := git.Find(place)
		if tree == nil || tree.CommonDir != own.CommonDir || tree.Root == own.Root {
			continue
		}
		// Git's own files are common to all work trees, and the host keeps agents' memory
		// in the checkout that it was started in.
		rel, _ := fspath.Within(tree.Root, place)
		if fspath.Holds(own.CommonDir, place) || strings.HasPrefix(rel, ".claude/agent-memory") {
			continue
		}
		started := git.Find(c.ProjectDir)
		isParents := !tree.Linked() || started != nil && started.Root == tree.Root
		if isParents && c.inOwnWorktree() {
			return host.Verdict{
				Action: host.Deny, Gate: gateOwnership, Code: "main-checkout", Subject: place,
				Reason: ownership.IsolationDenial(place, filepath.Join(own.Root, rel)),
			}
		}
	}
	return host.Verdict{}
}
