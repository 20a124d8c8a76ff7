package gate

import (
	"fmt"
	"path/filepath"
	"strings"

	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/ownership"
	"pawl/internal/parallel"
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
	case !tree.Linked(): // the agent may be in a repository that is nested in its worktree
		return parallel.PlannedBoundary(tree.Outer())
	}
	return nil, nil
}

// manifestBoundary reads the manifest that rules root, if there is a root, and
// tells the user of what is wrong with it.
func (c *Call) manifestBoundary(root string, tree *git.Tree) (b *ownership.Boundary, v host.Verdict) {
	if root == "" {
		return nil, v
	}
	file := filepath.Join(root, ownership.ManifestPath)
	b, warnings, err := ownership.ReadManifest(file, root, tree)
	if err != nil && len(c.placesWritten()) > 0 {
		return nil, host.Tell(gateOwnership, "manifest-unusable", fmt.Sprintf("%s cannot be used, so this write was not checked: %s. Fix or remove the file.",
			text.Line(file), oneLine(err)))
	}
	if len(warnings) > 0 {
		v = c.tellOnce(gateOwnership, "manifest-faulty", "guard", fmt.Sprintf("%s: %s. The rest is enforced.", text.Line(file), text.List(warnings, 3)))
	}
	return b, v
}
