package parallel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"pawl/internal/fspath"
	"pawl/internal/ownership"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/text"
)

// AuditRequest says whom to audit, and against what. Its zero value means the
// worker whose worktree this is.
type AuditRequest struct {
	Worker, Manifest, Base string
	Revert                 bool
}

// AuditReport is an audit as it stands after any revert.
type AuditReport struct {
	ownership.Audit
	Reverted []string `json:"reverted,omitempty"`
	Patches  []string `json:"patches,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Next     []Step   `json:"next"`
}

// Audit finds what a worker changed outside its boundary, and undoes it if asked to.
func (r *Run) Audit(ctx context.Context, request AuditRequest) (*AuditReport, error) {
	b, warnings, err := r.boundaryFor(request)
	if err != nil {
		return nil, err
	}
	audit, err := auditBoundary(ctx, b, request)
	if err != nil {
		return nil, err
	}
	report := &AuditReport{Warnings: warnings}
	// Undoing a change to a .gitignore can uncover more strays.
	for request.Revert {
		tried := union(report.Reverted, audit.Revertible())
		if len(tried) == len(report.Reverted) {
			break
		}
		patch, err := b.Revert(ctx, audit)
		if err != nil {
			return nil, err
		}
		report.Patches, report.Reverted = append(report.Patches, patch), tried
		if audit, err = auditBoundary(ctx, b, request); err != nil {
			return nil, err
		}
	}
	remaining := audit.StrayPaths()
	report.Reverted = slices.DeleteFunc(report.Reverted, func(path string) bool {
		return slices.Contains(remaining, path)
	})
	report.Audit = *audit
	var s *state
	if b.Plan != nil {
		s, _ = r.load() // An audit stands without the plan, and then has fewer steps to offer.
	}
	switch {
	case len(audit.Revertible()) > 0 && request.Revert:
		report.Next = []Step{{
			Why: "These lie in a submodule or a nested repository. " +
				"Ask the person to undo them.",
			Command: gitIn(b.Tree, "status"),
		}}
	case len(audit.Strays) > 0:
		report.Next = []Step{s.strayStep(audit, request.flags())}
	case s != nil:
		report.Next = s.steps()
	}
	return report, nil
}

// strayStep says what to do about an audit's strays. A change whose lock is still to be
// decided is not to be undone. The state may be nil.
func (s *state) strayStep(audit *ownership.Audit, flags string) Step {
	switch {
	case len(audit.Revertible()) > 0:
		return step("audit --revert"+flags, "Undo what no lock request covers. "+
			"It is saved as a patch.")
	case s != nil && s.readBy() != nil:
		return step("lock wait", "Keep the changes, and wait for the orchestrator's decision.")
	}
	return step("lock list", "The changes wait for a decision on their lock.")
}

func (q AuditRequest) flags() (flags string) {
	given := [][2]string{{"worker", q.Worker}, {"manifest", q.Manifest}, {"base", q.Base}}
	for _, flag := range given {
		if flag[1] != "" {
			flags += " --" + flag[0] + " " + proc.Quote(text.Line(flag[1]))
		}
	}
	return flags
}

func (r *Run) boundaryFor(
	request AuditRequest,
) (b *ownership.Boundary, warnings []string, err error) {
	if request.Worker != "" {
		b, err = r.boundaryOf(request.Worker)
		return b, nil, err
	}
	b, planErr := PlannedBoundary(r.tree)
	// With its own choice of boundary or base, a worker could revert what is not its to touch.
	if b != nil && request.Revert && request.Manifest+request.Base != "" {
		return nil, nil, refuse("audit --revert",
			"A worker reverts only against the plan's boundary and branch.")
	}
	file, root := request.Manifest, r.tree.Root
	if file == "" && b != nil {
		return b, nil, nil
	}
	if file == "" {
		if root = ownership.FindManifest(r.project.Dir, r.tree.Root); root == "" {
			return nil, nil, errors.Join(planErr,
				refuse("audit --worker ID", "This work tree has no worker and no manifest."))
		}
		file = filepath.Join(root, ownership.ManifestPath)
	}
	if b, warnings, err = ownership.ReadManifest(file, root, r.tree); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", text.Line(file), err)
	}
	return b, warnings, nil
}

func (r *Run) boundaryOf(id string) (*ownership.Boundary, error) {
	if err := r.asWorker(id); err != nil {
		return nil, err
	}
	s, w, err := r.loadWorker(id)
	if err != nil {
		return nil, err
	}
	if tree := r.worktreeOf(w); tree != nil && !w.Status.closed() {
		return s.boundary(tree), nil
	}
	return nil, refuse("plan status", "%s has no worktree to audit: its status is %s.", id,
		w.Status)
}

// audit is for a worker that has a worktree.
func (r *Run) audit(ctx context.Context, s *state, w *worker) (*ownership.Audit, error) {
	tree := r.worktreeOf(w)
	if tree == nil || s.boundary(tree) == nil {
		return nil, s.retry(w.ID, "The worktree of %s is gone.", w.ID)
	}
	audit, err := auditBoundary(ctx, s.boundary(tree), AuditRequest{})
	if err != nil {
		_, gone := r.tip(ctx, s)
		return nil, cmp.Or(gone, err)
	}
	return audit, nil
}

func auditBoundary(
	ctx context.Context, b *ownership.Boundary, request AuditRequest,
) (*ownership.Audit, error) {
	p := project.Find(b.Tree.Root, "")
	now, err := p.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	isArtefact := p.Artefacts(now)
	// CI may write the manifest into the checkout.
	var manifest string
	if file, err := filepath.Abs(request.Manifest); err == nil && request.Manifest != "" {
		manifest, _ = fspath.Within(b.Tree.Root, fspath.Resolve(file))
	}
	return b.Audit(ctx, request.Base, func(path string) bool {
		return path == manifest || isArtefact(path)
	})
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
