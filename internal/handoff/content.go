package handoff

import (
	"context"
	"errors"

	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/snapshot"
)

// noteContent fills in what the work tree holds as the handoff is written.
func (r *record) noteContent(ctx context.Context, p *project.Project) error {
	now, err := p.AnySnapshot(ctx)
	if err != nil {
		return err
	}
	r.Fingerprint, r.Head = string(now.ID), now.Head
	if now.NoGit {
		return nil
	}
	r.Changed, err = changedSinceCommit(ctx, p, now.Head, now)
	return err
}

// drift reports whether the work tree has changed since the handoff was written. While the
// handoff's snapshot is stored, it can also say which files have.
func (r *record) drift(
	ctx context.Context, p *project.Project,
) (changed bool, files []string, err error) {
	now, err := p.AnySnapshot(ctx)
	if err != nil {
		return false, nil, err
	}
	then, err := p.Snapshots().Open(snapshot.ID(r.Fingerprint))
	if r.V1Snapshot != "" {
		then, err = p.Snapshots().ImportV1(ctx, r.V1Snapshot)
	}
	if canCompare := err == nil && then.NoGit == now.NoGit; !canCompare {
		return string(now.ID) != r.Fingerprint, nil, nil
	}
	changes, err := p.Changes(ctx, then, now)
	return !changes.Empty(), changes.Paths(), err
}

func hasGit(ctx context.Context, p *project.Project) bool {
	_, err := p.Snapshot(ctx)
	return !errors.Is(err, git.ErrUnusable)
}

// FilesChangedSince lists the files that differ from a commit. It goes by HEAD if the commit is ""
// or has left the branch's history, and lists none if git cannot tell.
func FilesChangedSince(ctx context.Context, p *project.Project, commit string) []string {
	now, err := p.Snapshot(ctx)
	if err != nil {
		return nil
	}
	if commit == "" || !descendsFrom(ctx, p, commit) {
		commit = now.Head
	}
	files, _ := changedSinceCommit(ctx, p, commit, now)
	return files
}

func changedSinceCommit(
	ctx context.Context, p *project.Project, commit string, now *snapshot.Snapshot,
) ([]string, error) {
	committed, err := p.Snapshots().OfCommit(ctx, commit)
	if err != nil {
		return nil, err
	}
	changes, err := p.Changes(ctx, committed, now)
	return changes.Paths(), err
}
