package handoff

import (
	"context"
	"errors"

	"pawl/internal/git"
	"pawl/internal/project"
)

// noteContent fills in what the work tree holds as the handoff is written.
func (r *record) noteContent(ctx context.Context, p *project.Project) error {
	content, err := p.Content(ctx)
	if errors.Is(err, project.ErrNoGit) {
		r.Fingerprint = p.Stamp()
		return nil
	} else if err != nil {
		return err
	}
	r.Snapshot, r.Head = &content.Snapshot, content.Snapshot.Head
	changes, err := content.Since(ctx, git.Snapshot{Head: r.Head})
	if err != nil {
		return err
	}
	r.Changed = git.Paths(changes)
	r.Fingerprint, err = content.Fingerprint(ctx, nil)
	return err
}

// drift reports whether the work tree has changed since the handoff was written. Only with git can
// it also say which files have.
func (r *record) drift(
	ctx context.Context, p *project.Project,
) (changed bool, files []string, err error) {
	content, err := p.Content(ctx)
	if errors.Is(err, project.ErrNoGit) || r.Snapshot == nil {
		return p.Stamp() != r.Fingerprint, nil, nil
	} else if err != nil {
		return false, nil, err
	}
	changes, err := content.Since(ctx, *r.Snapshot)
	return len(changes) > 0, git.Paths(changes), err
}

func hasGit(ctx context.Context, p *project.Project) bool {
	_, err := p.Content(ctx)
	return !errors.Is(err, project.ErrNoGit)
}

// FilesChangedSince lists the files that differ from a commit. It goes by HEAD if the commit is ""
// or has left the branch's history, and lists none if git cannot tell.
func FilesChangedSince(ctx context.Context, p *project.Project, commit string) []string {
	content, err := p.Content(ctx)
	if err != nil {
		return nil
	}
	if commit == "" || !descendsFrom(ctx, p, commit) {
		commit = content.Snapshot.Head
	}
	changes, _ := content.Since(ctx, git.Snapshot{Head: commit})
	return git.Paths(changes)
}
