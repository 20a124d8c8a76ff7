package workflow

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/project"
)

// Load reads the project's workflow. The error is ErrNone or an *UnreadableError.
func Load(p *project.Project) (*State, error) { return folderOf(p).read(stateName) }

// Init starts a workflow for a session, which may be unknown, and returns the
// folder that the last one was moved to, if any. Only force replaces a
// workflow that is unfinished or unreadable.
func Init(ctx context.Context, p *project.Project, session string, b Brief, force bool) (s *State, archived string, err error) {
	now := time.Now()
	step, err := begin(newID(), b, now)
	if err != nil {
		return nil, "", err
	}
	f := folderOf(p)
	unlock, err := lock(ctx, p)
	if err != nil {
		return nil, "", err
	}
	defer unlock()

	switch old, err := f.read(stateName); {
	case force, errors.Is(err, ErrNone):
	case err != nil:
		return nil, "", err
	case old.Unfinished():
		return old, "", fmt.Errorf("the workflow %s; finish it, abort it, or pass --force to archive it", old.Summary())
	}
	if archived, err = archive(p, now.UTC().Format("2006-01-02-150405-")+step.ID[:8]); err != nil {
		return nil, "", fmt.Errorf("archiving the last workflow: %w", err)
	}
	step.own(p, session)
	if err := f.restart(step); err != nil {
		return nil, "", err
	}
	return step.State, archived, nil
}

// newID is a version 4 UUID. It has to be unique, not secret.
func newID() string {
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x",
		rand.Uint32(), rand.N(1<<16), rand.N(1<<12), 0x8000|rand.N(1<<14), rand.N(int64(1)<<48))
}

// Update applies one change for a session, which may be unknown. It returns the
// new state, or with a refusal the unchanged one.
func Update(ctx context.Context, p *project.Project, session string, change func(*Step) error) (*State, error) {
	s, unlock, err := open(ctx, p)
	if err != nil {
		return nil, err
	}
	defer unlock()
	step, owner := newStep(s, time.Now()), s.Pawl.Owner
	if err := change(step); err != nil {
		return s, err
	}
	if step.own(p, session); len(step.events) == 0 && s.Pawl.Owner == owner {
		return s, nil
	}
	if err := folderOf(p).commit(step); err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	return s, nil
}

// open reads the state under its lock, and creates nothing where there is no workflow.
func open(ctx context.Context, p *project.Project) (s *State, unlock func(), err error) {
	f := folderOf(p)
	if !fspath.Exists(f.path(stateName)) && !fspath.Exists(f.path(stagedName)) {
		return nil, nil, ErrNone
	}
	if unlock, err = lock(ctx, p); err != nil {
		return nil, nil, err
	}
	if s, err = f.read(stateName); err != nil {
		unlock()
		return nil, nil, err
	}
	return s, unlock, nil
}

// Validate recovers from any crash, then lists what is wrong with the state or its ledger.
func Validate(ctx context.Context, p *project.Project) (s *State, faults []string, err error) {
	s, unlock, err := open(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	ledger, end, err := folderOf(p).openLedger()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = ledger.Close() }()
	lines := make([]byte, end)
	if _, err := ledger.ReadAt(lines, 0); err != nil {
		return nil, nil, err
	}
	return s, append(s.faults(), s.ledgerFaults(lines)...), nil
}
