package parallel

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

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
	Patch    string   `json:"patch,omitzero"`
	Warnings []string `json:"warnings,omitempty"`
	Next     []Step   `json:"next"`
}

// Audit finds what a worker changed outside its boundary, and undoes it if asked to.
func (r *Run) Audit(ctx context.Context, request AuditRequest) (*AuditReport, error) {
	b, warnings, err := r.boundaryFor(request)
	if err != nil {
		return nil, err
	}
	audit, err := auditBoundary(ctx, b, request.Base)
	if err != nil {
		return nil, err
	}
	report := &AuditReport{Warnings: warnings}
	if request.Revert && len(audit.Strays) > 0 {
		report.Reverted = audit.StrayPaths()
		if report.Patch, err = b.Revert(ctx, audit); err != nil {
			return nil, err
		}
		if audit, err = auditBoundary(ctx, b, request.Base); err != nil {
			return nil, err
		}
	}
	report.Audit = *audit
	switch {
	case len(audit.Strays) > 0 && request.Revert:
		report.Next = []Step{{"These lie in a submodule or a nested repository. Ask the person to undo them.", gitIn(b.Tree, "status")}}
	case len(audit.Strays) > 0:
		report.Next = []Step{{"Undo them. They are saved as a patch.", command("audit --revert" + request.flags())}}
	case b.Plan != nil:
		report.Next = []Step{{"Once the work is done and committed:", command("worker complete " + b.Worker + " pass")}}
	}
	return report, nil
}

func (q AuditRequest) flags() (flags string) {
	for _, flag := range [][2]string{{"worker", q.Worker}, {"manifest", q.Manifest}, {"base", q.Base}} {
		if flag[1] != "" {
			flags += " --" + flag[0] + " " + proc.Quote(text.Line(flag[1]))
		}
	}
	return flags
}

func (r *Run) boundaryFor(request AuditRequest) (b *ownership.Boundary, warnings []string, err error) {
	if request.Worker != "" {
		b, err = r.boundaryOf(request.Worker)
		return b, nil, err
	}
	b, planErr := PlannedBoundary(r.tree)
	// With its own choice of boundary or base, a worker could revert what is not its to touch.
	if b != nil && request.Revert && request.Manifest+request.Base != "" {
		return nil, nil, refuse("audit --revert", "A worker reverts only against the plan's boundary and branch.")
	}
	file, root := request.Manifest, r.tree.Root
	if file == "" && b != nil {
		return b, nil, nil
	}
	if file == "" {
		if root = ownership.FindManifest(r.project.Dir, r.tree.Root); root == "" {
			return nil, nil, errors.Join(planErr, refuse("audit --worker ID", "This work tree has no worker and no manifest."))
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
	return nil, refuse("plan status", "%s has no worktree to audit: its status is %s.", id, w.Status)
}

// audit is for a worker that has a worktree.
func (r *Run) audit(ctx context.Context, s *state, w *worker) (*ownership.Audit, error) {
	tree := r.worktreeOf(w)
	if tree == nil || s.boundary(tree) == nil {
		return nil, refuse("worker start "+w.ID, "The worktree of %s is gone.", w.ID)
	}
	return auditBoundary(ctx, s.boundary(tree), "")
}

func auditBoundary(ctx context.Context, b *ownership.Boundary, base string) (*ownership.Audit, error) {
	content, err := project.Find(b.Tree.Root, "").Content(ctx)
	if err != nil {
		return nil, err
	}
	return b.Audit(ctx, base, content.IsArtefact)
}

// Text names every stray, and what was reverted.
func (r *AuditReport) Text() string {
	var p page
	for _, warning := range r.Warnings {
		p.paragraph("Warning: ", warning)
	}
	if r.Patch != "" {
		p.paragraph("", "Reverted "+text.List(r.Reverted, 10)+". The changes are saved in")
		p.WriteString("  " + text.Line(r.Patch) + "\n")
	}
	if len(r.Strays) > 0 {
		p.WriteString(r.Heading() + "\n" + r.List(len(r.Strays)) + "\n")
	} else {
		p.paragraph("", fmt.Sprintf("Worker %s is within its boundary, with %s changed.", r.Worker, text.Count(len(r.Changed), "path")))
	}
	if len(r.Next) > 0 {
		p.next(r.Next)
	}
	return p.String()
}
