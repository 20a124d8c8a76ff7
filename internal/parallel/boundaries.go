package parallel

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/ownership"
	"pawl/internal/project"
	"pawl/internal/store"
)

// record is one worker's boundary, copied out so that a tool call need not read the whole
// plan. It lies in the run's folder, which a host's sandbox lets every session write.
type record struct {
	Worker  string `json:"worker"`
	Branch  string `json:"branch"`
	Dropped bool   `json:"dropped,omitzero"`
	// Revision counts approvals, so that each one has the manifest written afresh.
	Revision  int      `json:"revision"`
	Write     glob.Set `json:"write,omitempty"`
	Shared    glob.Set `json:"shared,omitempty"`
	Granted   glob.Set `json:"granted,omitempty"`
	Requested glob.Set `json:"requested,omitempty"`
	Outdated  []string `json:"outdated,omitempty"`
	Installed []string `json:"installed,omitempty"`
}

func recordPath(tree *git.Tree) string {
	return (&Run{tree: tree}).path(filepath.Join("boundaries", filepath.Base(tree.GitDir)))
}

// markPath names the file that says that a plan bound a worktree. Git removes it with the
// worktree, so a new one that gets the same name is nobody's.
func markPath(tree *git.Tree) string { return filepath.Join(tree.GitDir, "pawl-boundary") }

// PlannedBoundary returns the boundary of the worker that a plan bound to tree, or nil.
// It reads the work tree's record, and the plan only when that is unusable.
func PlannedBoundary(tree *git.Tree) (*ownership.Boundary, error) {
	if tree == nil || !tree.Linked() || !fspath.Exists(markPath(tree)) {
		return nil, nil
	}
	copied, _ := store.Cached[record](recordPath(tree)) // The plan stands in for it.
	run := &Run{tree: tree}
	if copied.Worker != "" {
		return copied.boundary(tree, sync.OnceValue(func() map[string]glob.Set {
			s, _ := run.read() // Without the plan, the path is refused as nobody's.
			return s.owners()
		})), nil
	}
	s, err := run.read()
	if s == nil {
		return nil, err
	}
	return s.boundary(tree), nil
}

func (c *record) boundary(tree *git.Tree, owners func() map[string]glob.Set) *ownership.Boundary {
	return &ownership.Boundary{
		Worker: c.Worker, Root: tree.Root, Tree: tree,
		Write: c.Write, Shared: c.Shared, Granted: c.Granted,
		Plan: &ownership.Assignment{
			Branch: c.Branch, Dropped: c.Dropped, Owners: owners,
			Installed: c.Installed, Outdated: c.Outdated, Requested: c.Requested,
		},
	}
}

// owners gives each workstream's patterns. A nil state has none.
func (s *state) owners() map[string]glob.Set {
	owners := map[string]glob.Set{}
	if s != nil && s.Plan != nil {
		for _, stream := range s.Plan.Workstreams {
			owners[stream.ID] = stream.Write
		}
	}
	return owners
}

// record returns nil for a work tree that no worker is bound to.
func (s *state) record(tree *git.Tree) *record {
	w := s.boundTo(tree)
	if w == nil {
		return nil
	}
	c := &record{Worker: w.ID, Branch: s.Branch, Revision: s.Revision, Installed: w.Installed}
	if c.Dropped = w.Status == GivenUp; !c.Dropped {
		c.Write, c.Shared = s.Plan.workstream(w.ID).Write, s.Plan.Shared
		c.Granted, c.Outdated = s.pathsOf(w.ID, Granted), s.outdated(w.ID)
		c.Requested = s.pathsOf(w.ID, Pending)
	}
	return c
}

// boundary returns nil for a work tree that no worker is bound to.
func (s *state) boundary(tree *git.Tree) *ownership.Boundary {
	if c := s.record(tree); c != nil {
		return c.boundary(tree, sync.OnceValue(s.owners))
	}
	return nil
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
	if tree := git.Find(dir); tree != nil && tree.Root == dir &&
		tree.CommonDir == r.tree.CommonDir {
		return tree
	}
	return nil
}

// noticeLostWorktrees follows worktrees that were moved, and frees the workers
// of those that were removed, as a host does with one that holds no changes.
// A new worktree that got the old one's name has no mark.
func (r *Run) noticeLostWorktrees(s *state) {
	roots := map[string]string{}
	for _, tree := range r.tree.Worktrees() {
		if tree.Linked() && fspath.Exists(markPath(tree)) {
			roots[filepath.Base(tree.GitDir)] = tree.Root
		}
	}
	for _, w := range s.Workers {
		w.interrupted = w.Status == Starting && !r.isLocked("worker", w.ID)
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

// publish runs commit, which stores s, and brings each work tree's record in line. A record
// that will change is removed first, which sends its readers to the plan: wherever this is
// killed, no record contradicts the plan on disk.
func (r *Run) publish(s *state, commit func() error) error {
	var outdated []*git.Tree
	for _, tree := range r.tree.Worktrees() {
		want, marked := s.record(tree), fspath.Exists(markPath(tree))
		have, _ := store.Cached[record](recordPath(tree)) // One that is unreadable is outdated.
		if want == nil && !marked || want != nil && marked && reflect.DeepEqual(*want, have) {
			continue
		}
		if err := os.Remove(recordPath(tree)); err != nil && !store.Missing(err) {
			return err
		}
		if !marked {
			if err := store.WriteFile(markPath(tree), nil, 0o600); err != nil {
				return err
			}
		}
		outdated = append(outdated, tree)
	}
	if err := commit(); err != nil {
		return err
	}
	// The change is made. What fails from here on leaves a worktree without its record,
	// which is slow but right, and the next change tries again.
	for _, tree := range outdated {
		_ = s.writeRecord(tree)
	}
	return nil
}

// writeRecord also keeps the manifest, which is only there for people and other tools to read.
func (s *state) writeRecord(tree *git.Tree) error {
	manifest := filepath.Join(tree.Root, ownership.ManifestPath)
	b := s.boundary(tree)
	if b == nil {
		if err := os.Remove(manifest); err != nil && !store.Missing(err) {
			return err
		}
		return os.Remove(markPath(tree))
	}
	m := ownership.Manifest{WorkstreamID: b.Worker, Write: b.Write, Shared: b.Shared,
		ApprovedShared: b.Granted}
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
	return store.Save(recordPath(tree), s.record(tree))
}
