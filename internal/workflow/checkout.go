package workflow

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"pawl/internal/check"
	"pawl/internal/project"
	"pawl/internal/store"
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
		read:      sync.OnceValues(func() (string, error) { return contentID(ctx, p) }),
		hasRemote: sync.OnceValue(func() bool { return hasRemote(ctx, p) }),
		hasChecks: sync.OnceValue(func() bool { return len(projectChecks(ctx, p)) > 0 }),
	}
}

type workTree struct {
	read                 func() (string, error)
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

func (w *workTree) ContentID() (string, error) { return w.read() }

func (w *workTree) Matches(id string) bool {
	now, err := w.read()
	return err == nil && now == id
}

func contentID(ctx context.Context, p *project.Project) (string, error) {
	content, err := p.Content(ctx)
	if errors.Is(err, project.ErrNoGit) {
		return idWithoutGit(p), nil
	}
	id := ""
	if err == nil {
		id, err = content.Fingerprint(ctx, nil)
	}
	if err != nil {
		return "", fmt.Errorf("cannot tell whether the evidence is current: %w", err)
	}
	return id, nil
}

// watch is called before a run, and the function that it returns after it. That function gives
// the id of the content that the run saw, or "" if the content changed meanwhile or is unknown.
func watch(
	ctx context.Context, p *project.Project, dir string, argv []string,
) func(passed bool) string {
	content, err := p.Content(ctx)
	if errors.Is(err, project.ErrNoGit) {
		before := idWithoutGit(p)
		return func(bool) string {
			// If this cannot be stored, a run that left files behind counts as stale.
			_ = store.Cache(leftoversPath(p), leftovers{Before: before, After: p.Stamp()})
			return before
		}
	}
	watcher := check.Watch(p, content, dir, argv)
	return func(passed bool) string {
		if id, intact := watcher.Finish(ctx, passed); intact {
			return id
		}
		return ""
	}
}

// leftovers holds the ids of the content before and after the latest run, in a project without
// git. There, whatever changed during a run is taken for its artefacts.
type leftovers struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

func leftoversPath(p *project.Project) string { return p.StorePath("workflow-leftovers.json") }

// idWithoutGit names the content by its files' names, sizes and times.
func idWithoutGit(p *project.Project) string {
	now := p.Stamp()
	if last, _ := store.Cached[leftovers](leftoversPath(p)); last.After == now {
		return last.Before
	}
	return now
}
