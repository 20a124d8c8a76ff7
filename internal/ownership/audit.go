package ownership

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/text"
)

// Audit is everything a worker changed, set against its boundary.
type Audit struct {
	Worker string `json:"worker"`
	// Base is the commit that the worker's branch shares with the one it is compared to.
	Base string `json:"base"`
	// Changed lists each path that differs from Base, relative to the work tree's
	// root, and Uncommitted those that differ from HEAD.
	Changed     []string `json:"changed"`
	Uncommitted []string `json:"uncommitted"`
	Strays      []Ruling `json:"strays"`

	// planned means that a plan set the boundary, so that locks can be asked for.
	planned bool
}

// Audit compares the work tree, its index and HEAD with their merge-base with
// ref: by default the plan's branch or, without a plan, any other branch.
// It leaves out untracked files that setup or, by isArtefact, a test run made.
func (b *Boundary) Audit(
	ctx context.Context, ref string, isArtefact func(path string) bool,
) (*Audit, error) {
	merging := b.Tree.Merging()
	base, err := b.mergeBase(ctx, ref, merging)
	if err != nil {
		return nil, err
	}
	a := &Audit{Worker: b.Worker, Base: base, planned: b.Plan != nil}
	changes, err := b.Tree.Changes(ctx)
	if err != nil {
		return nil, err
	}
	var untracked []string
	for _, change := range changes {
		if change.Untracked && (isArtefact(change.Path) || b.isProvided(change.Path)) {
			continue
		}
		a.Uncommitted = append(a.Uncommitted, change.Path)
		if change.Untracked {
			untracked = append(untracked, change.Path)
		}
	}
	// Half way through a merge, what it brings in differs from HEAD and is not the worker's doing.
	compared, others := []string{base, "HEAD"}, a.Uncommitted
	if merging {
		compared, others = []string{base}, untracked
	}
	tracked, err := b.Tree.Differing(ctx, compared...)
	if err != nil {
		return nil, err
	}
	a.Changed = slices.Compact(slices.Sorted(slices.Values(append(tracked, others...))))
	for _, path := range a.Changed {
		if ruling := b.judgeChange(path); ruling.Reason != Allowed {
			ruling.Path = path
			a.Strays = append(a.Strays, ruling)
		}
	}
	return a, nil
}

func (b *Boundary) mergeBase(ctx context.Context, ref string, merging bool) (string, error) {
	switch {
	case ref != "":
	case b.Plan != nil:
		ref = git.BranchRef(b.Plan.Branch)
	case merging:
		ref = "MERGE_HEAD"
	default:
		_, base, err := b.Tree.OwnCommits(ctx)
		if err != nil {
			return "", err
		}
		ref = base
	}
	args := []string{"merge-base", "--end-of-options", ref, "HEAD"}
	if merging {
		args = append(args, "MERGE_HEAD")
	}
	base, err := b.Tree.Run(ctx, args...)
	if err != nil {
		return "", fmt.Errorf("found no commit that HEAD shares with %q (a shallow clone may "+
			"lack it): %w", ref, err)
	}
	return base, nil
}

// judgeChange rules on a path that git lists. A folder among them is a
// submodule, which is judged by what it holds.
func (b *Boundary) judgeChange(path string) Ruling {
	rel, inside := fspath.Within(b.Root, filepath.Join(b.Tree.Root, path))
	if !inside {
		return Ruling{Reason: Unowned}
	}
	r := b.Decide(rel)
	if r.Reason == Unowned && fspath.IsFolder(filepath.Join(b.Root, rel)) {
		return b.Decide(rel + "/*/*")
	}
	return r
}

// isProvided reports whether pawl or setup put an untracked path in the work tree.
func (b *Boundary) isProvided(path string) bool {
	if strings.Contains("/"+path, "/"+project.StateFolder+"/") ||
		strings.HasPrefix(path, project.WorktreesFolder+"/") {
		return true
	}
	if b.Plan == nil || b.holds(b.Write, path) {
		return false
	}
	return slices.ContainsFunc(b.Plan.Installed, func(installed string) bool {
		return strings.HasPrefix(path+"/", strings.TrimSuffix(installed, "/")+"/")
	})
}

// StrayPaths lists the paths of the strays.
func (a *Audit) StrayPaths() []string {
	paths := make([]string, len(a.Strays))
	for i, stray := range a.Strays {
		paths[i] = stray.Path
	}
	return paths
}

// Revertible lists the strays that a revert undoes: all but those whose lock is undecided.
func (a *Audit) Revertible() (paths []string) {
	for _, stray := range a.Strays {
		if !stray.Requested {
			paths = append(paths, stray.Path)
		}
	}
	return paths
}

// Heading says in a sentence that the audit found strays.
func (a *Audit) Heading() string {
	return fmt.Sprintf("Worker %s changed %s outside its boundary:", text.Line(a.Worker),
		text.Count(len(a.Strays), "path"))
}

// List gives a line to each of the first strays, with the reason. It ends with the request
// that would let the worker keep the shared ones.
func (a *Audit) List(most int) string {
	var lines []string
	var request string
	for _, stray := range a.Strays[:min(most, len(a.Strays))] {
		why := "not its own"
		switch stray.Reason {
		case Foreign:
			why = "owned by " + cmp.Or(text.Line(stray.Owner), "another workstream")
		case SharedCode:
			why = "shared, and no lock was granted"
			if stray.Requested {
				why = "shared, and kept until its lock is decided"
			} else if a.planned {
				request += " --path " + proc.Quote(shownPath(stray.Path))
			}
		}
		lines = append(lines, "  "+shownPath(stray.Path)+" ("+why+")")
	}
	if more := len(a.Strays) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	if request != "" {
		lines = append(lines, "To keep a shared change that its tasks need, the worker first runs:",
			"  "+proc.Self()+" lock request"+request+` --reason "..."`)
	}
	return strings.Join(lines, "\n")
}

// IsBehindOn reports whether the plan's branch has a change to path that a planned worker's lacks.
func (b *Boundary) IsBehindOn(ctx context.Context, path string) bool {
	// If git fails, there is no finding.
	changed, _ := b.Tree.Differing(ctx, "HEAD..."+git.BranchRef(b.Plan.Branch))
	return slices.Contains(changed, path)
}
