// Package ownership decides which paths a worker may write.
//
// A [Boundary] holds one worker's patterns. It comes from a hand-written [Manifest] or from
// a plan. Before a tool call, [Boundary.JudgeFile], [Boundary.JudgeShell] and
// [Boundary.JudgeGit] give a [Ruling] on each write that the call shows. A script can write
// more than it shows, so [Boundary.Audit] later holds everything that changed against the
// same patterns, and [Boundary.Revert] undoes the strays: the changes outside the boundary.
package ownership

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/git"
	"pawl/internal/glob"
)

// Boundary is what one worker may write. It comes from a hand-written manifest
// or from a plan.
type Boundary struct {
	Worker                       string
	Write, Deny, Shared, Granted glob.Set
	// Root is the real path of the folder that the patterns are relative to.
	Root string
	// Tree is nil outside git.
	Tree *git.Tree
	// Plan is nil under a hand-written manifest.
	Plan *Assignment

	probed, ignoresCase bool
}

// Assignment is what a plan adds to a boundary.
type Assignment struct {
	// Branch is the plan's branch.
	Branch string
	// Installed lists the untracked files and folders that setup left.
	Installed []string
	// Outdated lists the granted files that had changed on Branch since the worker's base.
	Outdated []string
	// Requested lists the shared paths whose lock the worker has asked for.
	Requested glob.Set
	// Dropped means that a later plan gave the workstream up.
	Dropped bool
	// Owners returns the patterns of every workstream by its id. Only a refusal needs
	// them, to say whose the path is. It may be nil.
	Owners func() map[string]glob.Set
}

// Reason is why a path is not a worker's to write.
type Reason string

// These are the reasons, as --json gives them.
const (
	Allowed       Reason = ""
	Foreign       Reason = "another-workstream"
	SharedCode    Reason = "shared"
	Unowned       Reason = "outside-boundary"
	Protected     Reason = "protected"
	OutsideTree   Reason = "outside-worktree"
	OtherWorktree Reason = "another-worktree"
	Stash         Reason = "stash"
)

// Ruling is a boundary's decision on one path.
type Ruling struct {
	// Path is relative to the root, with forward slashes, unless it lies outside.
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
	// Owner is the workstream that a Foreign path belongs to, where a plan says.
	Owner string `json:"owner,omitzero"`
	// Requested means that a SharedCode path awaits a decision on its lock.
	Requested bool `json:"requested,omitzero"`
}

// Decide applies the decision table to a clean path relative to the root.
func (b *Boundary) Decide(path string) Ruling { return b.withOwner(b.decide(path)) }

// decide is Decide without the search for an owner, which only words a denial.
func (b *Boundary) decide(path string) Ruling {
	r := Ruling{Path: path}
	switch {
	case b.protects(path):
		r.Reason = Protected
	case b.holds(b.Deny, path):
		r.Reason = Foreign
	case b.holds(b.Write, path):
	case (b.Plan == nil || b.holds(b.Shared, path)) && b.holds(b.Granted, path):
	case b.holds(b.Shared, path):
		r.Reason = SharedCode
		r.Requested = b.Plan != nil && b.holds(b.Plan.Requested, path)
	default:
		r.Reason = Unowned
	}
	return r
}

// withOwner says whose an Unowned path is, where the plan gives it to another workstream.
func (b *Boundary) withOwner(r Ruling) Ruling {
	if r.Reason != Unowned || b.Plan == nil || b.Plan.Owners == nil {
		return r
	}
	owners := b.Plan.Owners()
	for _, id := range slices.Sorted(maps.Keys(owners)) {
		if id != b.Worker && b.holds(owners[id], r.Path) {
			r.Reason, r.Owner = Foreign, id
			break
		}
	}
	return r
}

// protects picks git's own files and manifests, at any depth: a second
// manifest in a subfolder would rule whatever is done from there.
func (b *Boundary) protects(path string) bool {
	path = "/" + b.fold(path) + "/"
	return strings.Contains(path, "/.git/") || strings.HasSuffix(path, "/"+ManifestPath+"/")
}

func (b *Boundary) holds(patterns glob.Set, path string) bool {
	return b.foldAll(patterns).Match(b.fold(path))
}

// fold gives the spelling by which the root's file system compares names.
func (b *Boundary) fold(s string) string {
	if b.foldsCase() {
		return strings.ToLower(s)
	}
	return s
}

func (b *Boundary) foldAll(patterns glob.Set) glob.Set {
	if b.foldsCase() {
		return patterns.Lower()
	}
	return patterns
}

func (b *Boundary) foldsCase() bool {
	if !b.probed {
		b.probed, b.ignoresCase = true, IgnoresCase(b.Root)
	}
	return b.ignoresCase
}

// IgnoresCase reports whether names that differ only in case are one file in
// root, which holds .git or .claude.
func IgnoresCase(root string) bool {
	for _, name := range [...]string{".git", ".claude"} {
		if upper, err := os.Stat(filepath.Join(root, strings.ToUpper(name))); err == nil {
			lower, err := os.Stat(filepath.Join(root, name))
			return err == nil && os.SameFile(upper, lower)
		}
	}
	return false
}
