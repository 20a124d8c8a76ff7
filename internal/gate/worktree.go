package gate

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/parallel"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/turn"
)

// workTree is a folder that a turn may have changed.
type workTree struct {
	ctx     context.Context
	project *project.Project
	// snapshot returns its present content, which is read once. Where git is unusable, it goes by
	// the files' sizes and times.
	snapshot func() (*snapshot.Snapshot, error)
	// start is where the turn's changes count from. It is set only at a stop.
	start turn.Point
}

func newWorkTree(ctx context.Context, p *project.Project) *workTree {
	read := func() (*snapshot.Snapshot, error) { return p.AnySnapshot(ctx) }
	return &workTree{ctx: ctx, project: p, snapshot: sync.OnceValues(read)}
}

// point returns the work tree as it is now. It has a snapshot only where git gives one.
func (w *workTree) point() turn.Point {
	point := turn.Point{Root: w.project.Root(), At: time.Now()}
	if w.project.Tree != nil {
		if now, err := w.snapshot(); err == nil && !now.NoGit {
			point.Snapshot, point.Reflog = now.Ref(), w.project.Tree.ReflogSize()
		}
	}
	return point
}

// open returns the snapshot of a point in this work tree, or nil.
func (w *workTree) open(point turn.Point) *snapshot.Snapshot {
	if point.Root != w.project.Root() || point.Snapshot == "" {
		return nil
	}
	s, err := w.project.Snapshots().OpenRef(point.Snapshot)
	if err != nil {
		return nil
	}
	return s
}

// assumeStart returns a start for a turn that has none here: a clean checkout of the commit that
// the work tree was at when the turn began or, without that time, is at now.
func (w *workTree) assumeStart(now *snapshot.Snapshot, began time.Time) turn.Point {
	head := now.Head
	if !began.IsZero() {
		// The reflog counts whole seconds, and gives its first entry for any earlier time.
		then := "HEAD@{@" + strconv.FormatInt(began.Unix()-1, 10) + "}"
		if commit, err := w.project.Tree.Run(w.ctx, "rev-parse", "-q", "--verify", then); err == nil {
			head = commit
		}
	}
	point := w.point()
	point.Assumed, point.Snapshot = true, ""
	if clean, err := w.project.Snapshots().OfCommit(w.ctx, head); err == nil {
		point.Snapshot = clean.Ref()
	}
	return point
}

// findTrees lists the work tree that the agent stops in, the one where the turn began, and each
// that it has acted in. A planned worker's worktree is left to that worker's own checks, and a
// repository that has switched the gate off is left alone.
func (s *Stop) findTrees() []*workTree { return s.treesOf(s.Session, s.turn.Start, s.ownTree()) }

// treesOf is [Stop.findTrees] for any session's turn. It gives own its start.
func (s *Stop) treesOf(session string, began turn.Point, own *workTree) []*workTree {
	trees := []*workTree{own}
	starts := []turn.Point{began}
	for _, visit := range turn.Visits(s.project, session) {
		if visit.Owner == s.turnOwner() {
			starts = append(starts, visit.Start)
		}
	}
	for _, start := range starts {
		at := slices.IndexFunc(trees, func(w *workTree) bool { return w.project.Root() == start.Root })
		switch {
		case start.Snapshot == "":
		case at == 0 && own.start.Snapshot == "":
			own.start = start
		case at < 0 && fspath.Exists(start.Root):
			other := newWorkTree(s.ctx, s.projectAt(start.Root))
			other.start = start
			boundary, _ := parallel.PlannedBoundary(other.project.Tree)
			settings, _ := other.project.Settings()
			if boundary == nil && settings.StopGate.Enabled && other.project.Root() == start.Root {
				trees = append(trees, other)
			}
		}
	}
	return trees
}

// ownWork returns the snapshot that the turn's own work counts from. That is its start, unless a
// fast-forward pull or the checkout of an older commit has since brought in other people's work.
func (w *workTree) ownWork(start, now *snapshot.Snapshot) *snapshot.Snapshot {
	if start.Head == now.Head {
		return start
	}
	tree, moves := w.project.Tree, w.project.Tree.MovesSince(w.start.Reflog)
	var arrival git.Move
	for _, move := range moves {
		if move.Kind != git.Committed {
			arrival = move
		}
	}
	isInArrival := func(m git.Move) bool {
		return m.Kind == git.Committed && tree.IsAncestor(w.ctx, m.To, arrival.To)
	}
	switch {
	case arrival.To == "" || !tree.IsAncestor(w.ctx, arrival.To, now.Head):
		return start
	case slices.ContainsFunc(moves, isInArrival): // The turn's own commits came back with it.
		return start
	case arrival.Kind != git.Pulled && !tree.CommittedBy(w.ctx, arrival.To, w.start.At):
		return start
	}
	moved, err := start.On(w.ctx, arrival.To)
	if err != nil {
		return start
	}
	// A reset that keeps the files turns earlier commits into edits, which are not this turn's.
	if arrival.Kind == git.Reset && !w.project.Unchanged(w.ctx, moved.ID, now) {
		return start
	}
	return moved
}

// otherBranches names the branches that hold commits of this turn which are not checked out.
func (w *workTree) otherBranches() (branches []string) {
	tree := w.project.Tree
	if tree == nil || w.start.Snapshot == "" {
		return nil
	}
	moves := tree.MovesSince(w.start.Reflog)
	for i, move := range moves {
		left := move.Kind == git.Committed && i+1 < len(moves) && moves[i+1].Kind == git.CheckedOut
		if left && !tree.IsAncestor(w.ctx, move.To, "HEAD") {
			branches = append(branches, tree.BranchesWith(w.ctx, move.To)...)
		}
	}
	slices.Sort(branches)
	return slices.Compact(branches)
}

// changes returns the snapshot that the turn's own work counts from, and what differs from it.
func (w *workTree) changes(now *snapshot.Snapshot) (*snapshot.Snapshot, project.Changes, error) {
	start := w.open(w.start)
	if start == nil {
		return nil, project.Changes{}, fmt.Errorf("the turn's start: %w", snapshot.ErrNotFound)
	}
	changes, err := w.project.Changes(w.ctx, start, now)
	if err != nil || changes.Empty() {
		return start, changes, err
	}
	if own := w.ownWork(start, now); own != start {
		start = own
		changes, err = w.project.Changes(w.ctx, start, now)
	}
	return start, changes, err
}
