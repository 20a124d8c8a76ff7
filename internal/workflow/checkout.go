package workflow

import (
	"context"
	"fmt"
	"sync"

	"pawl/internal/project"
	"pawl/internal/snapshot"
)

// Checkout is what the rules need to know about the work tree as it is now.
type Checkout interface {
	// ContentID names the present content. It fails if the work tree cannot be read.
	ContentID() (string, error)
	// Matches reports whether nothing that counts has changed since the content had that id.
	Matches(id string) bool
	// HasRemote reports whether there is anywhere to push to.
	HasRemote() bool
	// HasChecks reports whether pawl knows a command that tests the project.
	HasChecks() bool
}

// Unchanged stands in for the checkout where staleness is not in question.
var Unchanged Checkout = unchanged{}

type unchanged struct{}

func (unchanged) ContentID() (string, error) { return "", nil }
func (unchanged) Matches(string) bool        { return true }
func (unchanged) HasRemote() bool            { return true }
func (unchanged) HasChecks() bool            { return true }

// CheckoutOf returns a project's checkout. It is read once, when a rule first asks about it.
func CheckoutOf(ctx context.Context, p *project.Project) Checkout {
	return &workTree{
		read: sync.OnceValues(func() (*snapshot.Snapshot, error) { return p.AnySnapshot(ctx) }),
		unchanged: func(since snapshot.ID, now *snapshot.Snapshot) bool {
			return p.Unchanged(ctx, since, now)
		},
		hasRemote: sync.OnceValue(func() bool { return hasRemote(ctx, p) }),
		hasChecks: sync.OnceValue(func() bool { return len(projectChecks(ctx, p)) > 0 }),
	}
}

type workTree struct {
	read                 func() (*snapshot.Snapshot, error)
	unchanged            func(since snapshot.ID, now *snapshot.Snapshot) bool
	hasRemote, hasChecks func() bool
}

func (w *workTree) HasRemote() bool { return w.hasRemote() }
func (w *workTree) HasChecks() bool { return w.hasChecks() }

// hasRemote errs towards yes, since a no lets the agent waive nodes without giving a reason.
func hasRemote(ctx context.Context, p *project.Project) bool {
	if p.Tree == nil {
		return false
	}
	remotes, err := p.Tree.Run(ctx, "remote")
	return remotes != "" || err != nil
}

func (w *workTree) ContentID() (string, error) {
	now, err := w.read()
	if err != nil {
		return "", fmt.Errorf("cannot tell whether the evidence is current: %w", err)
	}
	return string(now.ID), nil
}

func (w *workTree) Matches(id string) bool {
	now, err := w.read()
	return err == nil && w.unchanged(snapshot.ID(id), now)
}
