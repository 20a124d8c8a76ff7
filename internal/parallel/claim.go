package parallel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/ownership"
	"pawl/internal/text"
)

// hostBranchPrefix starts the names that Claude Code gives its subagents' branches.
const hostBranchPrefix = "worktree-agent-"

// Claim binds the worktree that the command runs in to a workstream.
func (r *Run) Claim(ctx context.Context, id string) (*Brief, error) {
	brief, err := r.launch(ctx, id, r.tree)
	// Whatever stands in a claim's way is the orchestrator's to clear, and a claim from
	// the main checkout is the orchestrator's own.
	if refusal, ok := errors.AsType[*Refusal](err); ok && r.tree.Linked() {
		refusal.Next = reportBack
	}
	return brief, err
}

// checkClaim refuses a work tree that is not a fresh linked one.
func checkClaim(ctx context.Context, s *state, id string, tree *git.Tree) error {
	last, branch := s.worker(id), tree.Branch()
	if !tree.Linked() || branch == s.Branch {
		return refuse("worker start "+id, "A worker needs a worktree of its own, and this is the "+
			"main checkout or holds the plan's branch.")
	}
	changes, err := tree.Changes(ctx)
	if err != nil {
		return err
	}
	var paths []string
	for _, change := range changes {
		// Hosts copy their settings in.
		if !change.Untracked || !strings.HasPrefix(change.Path, ".claude/") {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) > 0 {
		return refuse("worker start "+id, "This worktree holds work of its own: changes to %s. "+
			"Claim a fresh one.", text.List(paths, 5))
	}
	hasCommits, _, err := tree.OwnCommits(ctx)
	if err != nil {
		return err
	}
	if hasCommits && (last == nil || branch != last.Branch) {
		return refuse("worker start "+id, "This worktree holds work of its own: "+
			"commits that no other branch has. Claim a fresh one.")
	}
	return nil
}

// moveTo makes a claimed work tree the worker's next one.
func (w *worker) moveTo(tree *git.Tree) {
	if w.Worktree != "" {
		w.Vacated = append(w.Vacated, w.Worktree)
	}
	w.Subagent = strings.HasPrefix(tree.Branch(), hostBranchPrefix)
	if w.Subagent {
		w.HostBranches = append(w.HostBranches, tree.Branch())
	}
	w.unbind()
	w.Worktree = tree.Root
}

// leftovers is what an attempt left uncommitted, when the next one has another worktree.
type leftovers struct {
	from *git.Tree
	// uncommitted lists the worker's own changes, if they could not be committed. They are
	// changes to the commit head.
	uncommitted []string
	head        string
	// strays lists the changes outside its boundary. They stay where they are.
	strays []string
}

// commitLeftovers puts the worker's own uncommitted changes on its branch. The
// repository's hooks or a sandbox may refuse that, and the files are then copied along.
func (r *Run) commitLeftovers(ctx context.Context, s *state, w *worker) (*leftovers, error) {
	if w == nil || r.worktreeOf(w) == nil {
		return &leftovers{}, nil
	}
	audit, err := r.audit(ctx, s, w)
	if err != nil {
		return nil, err
	}
	left := &leftovers{from: r.worktreeOf(w)}
	var own []string
	for _, path := range audit.Uncommitted {
		if slices.Contains(audit.StrayPaths(), path) {
			left.strays = append(left.strays, path)
		} else {
			own = append(own, path)
		}
	}
	if len(own) == 0 {
		return left, nil
	}
	if left.from.Branch() != w.Branch || left.from.Merging() {
		return nil, refuse("worker start "+w.ID, "The last attempt at %s left changes to %s that "+
			"pawl cannot commit. The orchestrator can commit them, or start it again in that "+
			"worktree.", w.ID, text.List(own, 5)).with("Its worktree: " + text.Line(w.Worktree))
	}
	message := "--message=Keep the unfinished work of " + w.ID
	if ownership.Stage(ctx, left.from, own) != nil ||
		ownership.RunOn(ctx, left.from, own, "commit", "--quiet", "--only", message) != nil {
		left.uncommitted = own
		left.head, err = left.from.Run(ctx, "rev-parse", "HEAD")
	}
	return left, err
}

// handOver copies what could not be committed to the new worktree, and says where the rest is.
func (l *leftovers) handOver(ctx context.Context, to *git.Tree) (notes []string) {
	if len(l.uncommitted) > 0 {
		moved, err := to.Differing(ctx, l.head, "HEAD")
		var left []string
		for _, path := range l.uncommitted {
			if err != nil || slices.Contains(moved, path) || l.copy(ctx, path, to) != nil {
				left = append(left, path)
			}
		}
		said := "The last attempt's unfinished changes are here, uncommitted."
		if len(left) > 0 {
			said = fmt.Sprintf("The last attempt's changes to %s could not be brought here. "+
				"They are in %s", text.List(left, 5), l.from.Root)
		}
		notes = append(notes, said)
	}
	if len(l.strays) > 0 {
		notes = append(notes, fmt.Sprintf("The last attempt changed %s outside the boundary. "+
			"That was not committed, and is kept in %s", text.List(l.strays, 5), l.from.Root))
	}
	return notes
}

// copy makes one path of a fresh worktree what it is in the old one, where it may be deleted.
func (l *leftovers) copy(ctx context.Context, path string, to *git.Tree) error {
	from, target := filepath.Join(l.from.Root, path), filepath.Join(to.Root, path)
	// Git has a copy of what a commit holds, but not of a file that was there at the claim.
	if _, err := to.Run(ctx, "cat-file", "-e", "HEAD:"+path); err == nil {
		if err := os.Remove(target); err != nil {
			return err
		}
	}
	if !fspath.Exists(from) {
		return nil
	}
	return copyFile(from, target)
}
