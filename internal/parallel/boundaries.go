package parallel

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/ownership"
	"pawl/internal/project"
	"pawl/internal/store"
)

// PlannedBoundary returns the boundary of the worker that a plan bound to tree,
// or nil. It reads one small file, and the plan only when that is out of date.
func PlannedBoundary(tree *git.Tree) (*ownership.Boundary, error) {
	b, err := ownership.ReadRecord(tree)
	if !errors.Is(err, ownership.ErrStaleRecord) {
		return b, err
	}
	s, err := (&Run{tree: tree}).read()
	if s == nil {
		return nil, err
	}
	return s.boundary(tree), nil
}

// boundary returns nil for a work tree that no worker is bound to.
func (s *state) boundary(tree *git.Tree) *ownership.Boundary {
	w := s.boundTo(tree)
	if w == nil {
		return nil
	}
	b := &ownership.Boundary{Worker: w.ID, Root: tree.Root, Tree: tree, Plan: &ownership.Assignment{
		Branch: s.Branch, Revision: s.Revision, Installed: w.Installed, Dropped: w.Status == GivenUp,
	}}
	if !w.Status.closed() {
		b.Write, b.Shared, b.Granted = s.Plan.workstream(w.ID).Write, s.Plan.Shared, s.granted(w.ID)
		b.Plan.Outdated = s.outdated(w.ID)
	}
	return b
}

func (s *state) boundTo(tree *git.Tree) *worker {
	for _, w := range s.Workers {
		if tree.Linked() && w.Slot == filepath.Base(tree.GitDir) && w.Status != Merged {
			return w
		}
	}
	return nil
}

// worktreeOf returns the work tree that a worker is bound to, or nil.
func (r *Run) worktreeOf(w *worker) *git.Tree {
	if tree := r.worktreeAt(w.Worktree); tree != nil && filepath.Base(tree.GitDir) == w.Slot {
		return tree
	}
	return nil
}

// worktreeAt returns the repository's work tree whose root is dir, or nil.
func (r *Run) worktreeAt(dir string) *git.Tree {
	if tree := git.Find(dir); tree != nil && tree.Root == dir && tree.CommonDir == r.tree.CommonDir {
		return tree
	}
	return nil
}

// noticeLostWorktrees follows worktrees that were moved, and frees the workers
// of those that were removed, as a host does with one that holds no changes.
// A new worktree that got the old one's name has no record.
func (r *Run) noticeLostWorktrees(s *state) {
	roots := map[string]string{}
	for _, tree := range r.tree.Worktrees() {
		if tree.Linked() && fspath.Exists(ownership.RecordPath(tree)) {
			roots[filepath.Base(tree.GitDir)] = tree.Root
		}
	}
	for _, w := range s.Workers {
		if root, found := roots[w.Slot]; found {
			w.Worktree = root
		} else if w.Slot != "" || w.Status != Starting {
			w.unbind()
			if w.Status.active() {
				w.Status, w.Summary = EnvironmentFailure, "its worktree was removed"
			}
		}
	}
}

func (w *worker) unbind() {
	w.Worktree, w.Slot, w.Used, w.Setup, w.Installed = "", "", false, "", nil
}

// publish runs commit, which stores s, and brings each work tree's record in
// line. A record that will change is emptied first, which sends its readers to
// the plan: wherever this is killed, no record contradicts the plan on disk.
func (r *Run) publish(s *state, commit func() error) error {
	var outdated []*git.Tree
	for _, tree := range r.tree.Worktrees() {
		have, err := os.ReadFile(ownership.RecordPath(tree))
		b := s.boundary(tree)
		if b == nil && store.Missing(err) || b != nil && b.Record() == string(have) {
			continue
		}
		if err := store.WriteFile(ownership.RecordPath(tree), nil, 0o600); err != nil {
			return err
		}
		outdated = append(outdated, tree)
	}
	if err := commit(); err != nil {
		return err
	}
	// The change is made. What fails from here on leaves a record empty, which
	// is slow but right, and the next change tries again.
	if len(outdated) > 0 && r.writeOwners(s) == nil {
		for _, tree := range outdated {
			_ = s.writeRecord(tree)
		}
	}
	return nil
}

func (r *Run) writeOwners(s *state) error {
	var owners ownership.Owners
	if s.Plan != nil {
		for _, w := range s.Plan.Workstreams {
			owners.Add(w.ID, w.Write)
		}
	}
	return store.WriteFile(ownership.OwnersPath(r.tree), []byte(owners.String()), 0o600)
}

// writeRecord also keeps the manifest, which is only there for people and other tools to read.
func (s *state) writeRecord(tree *git.Tree) error {
	manifest := filepath.Join(tree.Root, ownership.ManifestPath)
	b := s.boundary(tree)
	if b == nil {
		if err := os.Remove(manifest); err != nil && !store.Missing(err) {
			return err
		}
		return os.Remove(ownership.RecordPath(tree))
	}
	m := ownership.Manifest{WorkstreamID: b.Worker, Write: b.Write, Shared: b.Shared, ApprovedShared: b.Granted}
	for _, w := range s.Plan.Workstreams {
		if w.ID == b.Worker {
			m.Module = w.Module
		} else {
			m.Deny = append(m.Deny, w.Write...)
		}
	}
	// In a manifest deny comes first, so it leaves out what a dependency shares with this worker.
	own := b.Write.Compile(nil)
	m.Deny = slices.DeleteFunc(m.Deny, func(pattern string) bool {
		_, overlaps := own.Overlap(glob.Set{pattern}.Compile(nil))
		return overlaps
	})
	data, err := json.Marshal(m, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	if err := project.Find(tree.Root, "").MakeStateDir(); err != nil {
		return err
	}
	if err := store.WriteFile(manifest, append(data, '\n'), 0o644); err != nil {
		return err
	}
	return store.WriteFile(ownership.RecordPath(tree), []byte(b.Record()), 0o600)
}
