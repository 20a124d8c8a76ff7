package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/journal"
	"pawl/internal/project"
)

// Load reads the project's workflow. The error is [ErrNone] or an [*UnreadableError].
func Load(p *project.Project) (*State, error) { return folderOf(p).read(stateName) }

// Init starts a workflow for a session, which may be unknown. It returns the folder that the last
// workflow was moved to, if there was one. Only force replaces a workflow that is unfinished or
// unreadable.
func Init(
	ctx context.Context, p *project.Project, session string, b Brief, force bool,
) (s *State, archived string, err error) {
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
		return old, "", fmt.Errorf(
			"the workflow %s; finish it, abort it, or pass --force to archive it", old.Summary())
	}
	archived, err = archive(p, now.UTC().Format("2006-01-02-150405-")+step.ID[:8])
	if err != nil {
		return nil, "", fmt.Errorf("archiving the last workflow: %w", err)
	}
	step.own(p, session)
	if p.Tree != nil {
		step.Pawl.Branch = p.Tree.Branch()
		step.noteStart(ctx, p)
	}
	if err := f.restart(step); err != nil {
		return nil, "", err
	}
	step.log(p)
	return step.State, archived, nil
}

// newID returns a version 4 UUID, which is what Asterweave names workflows with.
func newID() string {
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x",
		rand.Uint32(), rand.N(1<<16), rand.N(1<<12), 0x8000|rand.N(1<<14), rand.N(int64(1)<<48))
}

// Update applies one change for a session, which may be unknown, and returns the new state. If
// the change is refused, nothing is stored, and Update returns the stored state with the refusal.
func Update(
	ctx context.Context, p *project.Project, session string, change func(*Step) error,
) (*State, error) {
	s, unlock, err := open(ctx, p)
	if err != nil {
		return nil, err
	}
	defer unlock()
	step, owner := newStep(s, time.Now()), s.Pawl.Owner
	if err := change(step); err != nil {
		return s, err
	}
	step.own(p, session)
	if len(step.events) == 0 && s.Pawl.Owner == owner {
		return s, nil
	}
	if p.Tree != nil {
		step.Pawl.Branch = p.Tree.Branch()
	}
	if err := folderOf(p).commit(step); err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	step.log(p)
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

// log tells the journal of a step's transitions and waivers.
func (s *Step) log(p *project.Project) {
	var entries []journal.Entry
	for _, e := range s.events {
		entry := journal.Entry{
			Kind: journal.Transition, Gate: "workflow", Code: e.Type,
			Session: s.Pawl.Owner, Subject: s.Goal,
		}
		switch e.Type {
		case workflowInitialized:
			entry.Reason = "started at " + s.Current
		case nodeCompleted:
			entry.Reason = fmt.Sprintf("%s: %s, so now at %s", e.Node, e.Outcome, e.Current)
		case approvalRecorded:
			entry.Reason = "the plan is approved by " + e.By
		case workflowPaused:
			entry.Reason = "paused at " + e.Current
		case workflowResumed:
			entry.Reason = "resumed at " + e.Current
		case failureRepeated, attemptsSpent:
			entry.Reason = "blocked: " + s.Block().Reason
		case evidenceRecorded:
			if e.Reason = e.Evidence.extra().Waiver; e.Reason == "" {
				continue
			}
			verdict := s.node(e.Node).standing(e.Evidence.Kind, Unchanged).Verdict()
			entry.Kind = journal.Waiver
			entry.Reason = fmt.Sprintf("%s at %s is %s", e.Evidence.Kind, e.Node, verdict)
		default:
			continue
		}
		if why := cmp.Or(e.Summary, e.Reason, e.Signature); why != "" {
			entry.Reason += ": " + why
		}
		entries = append(entries, entry)
	}
	journal.Append(p, entries...)
}

// Archived returns the earlier workflows, the oldest first.
// One that cannot be read is left out.
func Archived(p *project.Project) []*State {
	archive := folderOf(p).path(archiveName)
	dirs, _ := os.ReadDir(archive) // A missing folder holds none.
	var states []*State
	for _, dir := range dirs {
		s, err := folder(filepath.Join(archive, dir.Name())).read(stateName)
		if err == nil {
			states = append(states, s)
		}
	}
	return states
}
