package workflow

import (
	"context"
	"errors"
	"fmt"

	"pawl/internal/check"
	"pawl/internal/project"
	"pawl/internal/store"
)

// Content is the fingerprint to grade a state's evidence against. It asks git
// only when there is a test run that could have gone stale.
func Content(ctx context.Context, p *project.Project, s *State) (string, error) {
	if !s.canGoStale() {
		return AnyContent, nil
	}
	content, err := p.Content(ctx)
	if errors.Is(err, project.ErrNoGit) {
		return stamp(p), nil
	}
	fingerprint := ""
	if err == nil {
		fingerprint, err = content.Fingerprint(ctx, nil)
	}
	if err != nil {
		return AnyContent, fmt.Errorf("cannot tell whether the test runs are current: %w", err)
	}
	return fingerprint, nil
}

// watch starts before a run. Its result ends with the run, and gives the
// fingerprint of what it ran on, or "" if that has changed or cannot be told.
func watch(ctx context.Context, p *project.Project, dir string, argv []string) func(passed bool) string {
	content, err := p.Content(ctx)
	if errors.Is(err, project.ErrNoGit) {
		before := stamp(p)
		return func(bool) string {
			_ = store.Cache(leftoversPath(p), leftovers{Before: before, After: p.Stamp()}) // or else the run is stale
			return before
		}
	}
	watcher := check.Watch(p, content, dir, argv)
	return func(passed bool) string {
		if fingerprint, intact := watcher.Finish(ctx, passed); intact {
			return fingerprint
		}
		return ""
	}
}

// leftovers pairs the stamps around the latest run. Without git, whatever
// changed during a run is taken for its artefacts.
type leftovers struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

func leftoversPath(p *project.Project) string { return p.StorePath("workflow-leftovers.json") }

// stamp stands in for the fingerprint without git.
func stamp(p *project.Project) string {
	now := p.Stamp()
	if last, _ := store.Cached[leftovers](leftoversPath(p)); last.After == now {
		return last.Before
	}
	return now
}
