package hook

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/ownership"
	"pawl/internal/parallel"
	"pawl/internal/proc"
	"pawl/internal/shell"
	"pawl/internal/text"
)

// ownershipPatience bounds the questions to git about what one command writes.
const ownershipPatience = 10 * time.Second

func ownershipDisabled() bool { return os.Getenv("ASTERWEAVE_DISABLE_OWNERSHIP_GUARD") == "1" }

// guardOwnership holds a worker's file tools and shell commands to its boundary.
func (c *call) guardOwnership() host.Verdict {
	if ownershipDisabled() {
		return host.Verdict{}
	}
	own, err := c.plannedBoundary()
	if own == nil && err == nil && c.isWorkerAgent() {
		return c.guardUnclaimed()
	}
	var v host.Verdict
	if err != nil {
		v = c.noticeOnce(gateOwnership, "guard", "pawl holds this worker to its manifest only. "+oneLine(err))
	}
	if own == nil {
		var notices host.Verdict
		own, notices = c.manifestBoundary(ownership.FindManifest(c.Cwd, c.project.Root()), c.project.Tree)
		v = v.And(notices)
	}
	switch {
	case own != nil:
		return v.And(c.holdTo(own, false))
	case c.Agent != "":
		return v.And(c.guardVisitor())
	}
	return v
}

// isWorkerAgent knows pawl's worker agent, as pawl init installs it and as the plugin's.
func (c *call) isWorkerAgent() bool {
	name, fromPlugin := strings.CutPrefix(c.AgentType, "pawl:")
	return name == "pawl-worker" || fromPlugin && name == "worker"
}

// plannedBoundary returns the boundary that a plan set on the work tree that
// the agent is in, or was started in.
func (c *call) plannedBoundary() (*ownership.Boundary, error) {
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
func (c *call) manifestBoundary(root string, tree *git.Tree) (b *ownership.Boundary, v host.Verdict) {
	if root == "" {
		return nil, v
	}
	file := filepath.Join(root, ownership.ManifestPath)
	b, warnings, err := ownership.ReadManifest(file, root, tree)
	if err != nil && len(c.Tool.Writes)+len(c.shellWrites()) > 0 {
		return nil, host.Notice(gateOwnership, fmt.Sprintf("%s cannot be used, so this write was not checked: %s. Fix or remove the file.",
			text.Line(file), oneLine(err)))
	}
	if len(warnings) > 0 {
		v = c.noticeOnce(gateOwnership, "guard", fmt.Sprintf("%s: %s. The rest is enforced.", text.Line(file), text.List(warnings, 3)))
	}
	return b, v
}

func (c *call) shellWrites() []shell.Write {
	if script, err := c.script(); err == nil {
		return script.Writes()
	}
	return nil
}

// holdTo denies the first thing in the call that b forbids. A visitor is held to it only inside its root.
func (c *call) holdTo(b *ownership.Boundary, visitor bool) host.Verdict {
	applies := func(path string) bool { return !visitor || b.Contains(fspath.Resolve(path)) }
	deny := func(subject, reason string) host.Verdict {
		return host.Verdict{Action: host.Deny, Gate: gateOwnership, Subject: subject, Reason: reason}
	}
	for _, path := range c.Tool.Writes {
		if r := b.JudgeFile(path); r.Reason != ownership.Allowed && applies(path) {
			return deny(r.Path, b.Denial(r))
		}
	}
	if c.Tool.Command == "" {
		return host.Verdict{}
	}
	script, err := c.script()
	if err != nil {
		return deny(c.Tool.Command, fmt.Sprintf("Worker %s may not run a command that pawl cannot read: %v. Split it up.", b.Name(), err))
	}
	for _, command := range script.Commands {
		if sub, changes := ownership.GitChange(command); changes && applies(sub.Dir) {
			if r := b.JudgeGit(sub); r.Reason != ownership.Allowed {
				return deny(r.Path, b.Denial(r))
			}
		}
	}
	ctx, cancel := context.WithTimeout(c.ctx, ownershipPatience)
	defer cancel()
	judge := ownership.ShellJudge{Boundary: b}
	for _, write := range script.Writes() {
		if !applies(write.Path) {
			continue
		}
		r := judge.Judge(ctx, write)
		if ctx.Err() != nil {
			return host.Notice(gateOwnership, "pawl ran out of time checking what this command writes. Run: "+proc.Self()+" audit")
		}
		if r.Reason != ownership.Allowed {
			return deny(r.Path, b.Denial(r))
		}
	}
	return host.Verdict{}
}

// guardVisitor holds a subagent to the boundary of each worker whose worktree it reaches into.
func (c *call) guardVisitor() (v host.Verdict) {
	places := slices.Clone(c.Tool.Writes)
	if script, err := c.script(); err == nil {
		for _, write := range script.Writes() {
			places = append(places, write.Path)
		}
		for _, command := range script.Commands {
			if sub, changes := ownership.GitChange(command); changes {
				places = append(places, sub.Dir)
			}
		}
	}
	seen := map[string]bool{c.project.Root(): true}
	for _, place := range places {
		for tree := git.Find(place); tree != nil && !seen[tree.Root]; tree = tree.Outer() {
			seen[tree.Root] = true
			b, _ := parallel.PlannedBoundary(tree) // if the plan is damaged, the manifest stands in
			if b == nil && tree.Linked() {
				var notices host.Verdict
				b, notices = c.manifestBoundary(ownership.FindManifest(tree.Root, tree.Root), tree)
				v = v.And(notices)
			}
			if b != nil {
				v = v.And(c.holdTo(b, true))
			}
			if tree.Linked() {
				break
			}
		}
	}
	return v
}

// guardUnclaimed denies the worker agent every write until it has a boundary.
func (c *call) guardUnclaimed() host.Verdict {
	var subject string
	for _, write := range c.shellWrites() {
		if !ownership.IsDevice(write.Path) {
			subject = cmp.Or(subject, write.Path)
		}
	}
	for _, path := range c.Tool.Writes {
		subject = cmp.Or(subject, path)
	}
	if subject == "" {
		return host.Verdict{}
	}
	return host.Verdict{Action: host.Deny, Gate: gateOwnership, Subject: subject, Reason: fmt.Sprintf(
		"WRITE DENIED: a worker may write nothing, %s included, until it has claimed the workstream named in its prompt. "+
			"Run this by itself:\n  %s worker claim ID", text.Line(text.Clip(subject, 500)), proc.Self())}
}

// oneLine fits an error that was laid out for a terminal into a notice.
func oneLine(err error) string { return text.Line(strings.Join(strings.Fields(err.Error()), " ")) }
