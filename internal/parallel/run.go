package parallel

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/text"
)

// stateLockTimeout bounds the wait for the state's lock, which nobody holds for long.
const stateLockTimeout = time.Minute

// probeTimeout is long enough for one try at a lock.
const probeTimeout = 10 * time.Millisecond

// Run is a repository's parallel work, as seen from one of its work trees.
type Run struct {
	// Delegates means that the orchestrator's host has pawl's worker agent, so that the next
	// steps say to start one. Open sets it for a command that Claude Code runs.
	Delegates bool

	project *project.Project
	tree    *git.Tree
}

// Open gives access to the run of p's repository, whether or not it has a plan yet.
func Open(p *project.Project) (*Run, error) {
	if p.Tree == nil {
		return nil, errors.New("parallel work needs git: " +
			"run this in one of a repository's work trees")
	}
	delegates := os.Getenv("CLAUDE_CODE_SESSION_ID") != ""
	return &Run{Delegates: delegates, project: p, tree: p.Tree}, nil
}

func (r *Run) path(name string) string {
	return filepath.Join(project.StoreOf(r.tree), "parallel", name)
}

func (r *Run) statePath() string { return r.path("plan.json") }

// lock waits for one of the run's named locks, which end with their process.
func (r *Run) lock(ctx context.Context, name ...string) (unlock func(), err error) {
	return store.Lock(ctx, r.path(filepath.Join("locks", store.Name(name...))))
}

// isLocked reports whether a command holds one of the run's named locks.
func (r *Run) isLocked(name ...string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	unlock, err := r.lock(ctx, name...)
	if err == nil {
		unlock()
	}
	return err != nil
}

func (r *Run) lockState() (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), stateLockTimeout)
	defer cancel()
	return r.lock(ctx, "state")
}

func (r *Run) newState() *state { return &state{reader: reader{r.tree, r.Delegates}} }

// read returns nil when there is no plan.
func (r *Run) read() (*state, error) {
	s := *r.newState()
	err := store.Load(r.statePath(), &s)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		if err = s.check(); err == nil {
			s.upgrade()
			return &s, nil
		}
		err = &store.DamagedError{Path: r.statePath(), Err: err}
	}
	if _, damaged := errors.AsType[*store.DamagedError](err); damaged {
		return nil, refuse("plan abort --force",
			"The plan's record is damaged, and was left as it is. "+
				"Repair it, or set it aside and plan again: "+
				"every branch is kept.").with(text.Line(err.Error()))
	}
	return nil, err
}

// load is read for the commands that need a plan.
func (r *Run) load() (*state, error) {
	s, err := r.read()
	if s == nil && err == nil {
		return nil, refuse("plan set FILE", "There is no plan.")
	}
	if err == nil {
		r.noticeLostWorktrees(s)
	}
	return s, err
}

// loadWorker is load for the commands that need a started worker.
func (r *Run) loadWorker(id string) (*state, *worker, error) {
	s, err := r.load()
	if err != nil {
		return nil, nil, err
	}
	w, err := s.started(id)
	return s, w, err
}

// update changes the state under its lock, and saves nothing when change fails.
// change must be quick: every worker's commands wait for it.
func (r *Run) update(change func(*state) error) (*state, error) {
	unlock, err := r.lockState()
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, err := r.load()
	if err != nil {
		return nil, err
	}
	if err := change(s); err != nil {
		return nil, err
	}
	return s, r.save(s)
}

// updateWorker is update for a change to one worker that cannot be refused,
// unless the worker was given up meanwhile.
func (r *Run) updateWorker(id string, change func(*state, *worker)) (*state, error) {
	return r.update(func(s *state) error {
		w, err := s.started(id)
		if err != nil {
			return err
		}
		if w.Status == GivenUp {
			return refuse("plan status", "%s was dropped from the plan.", id)
		}
		change(s, w)
		return nil
	})
}

func (r *Run) save(s *state) error {
	s.Updated = time.Now().UTC()
	// With the lock held, a half-written copy can only be that of a writer that was killed.
	entries, _ := os.ReadDir(r.path(""))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".plan.json.") {
			_ = os.Remove(r.path(entry.Name()))
		}
	}
	return r.publish(s, func() error { return store.Save(r.statePath(), s) })
}

// caller names the worker whose worktree the command runs in, or "".
func (r *Run) caller() (string, error) {
	b, err := PlannedBoundary(r.tree)
	if b == nil {
		return "", err
	}
	return b.Worker, nil
}

// asOrchestrator refuses a worker what only the orchestrator does.
func (r *Run) asOrchestrator(action string) error {
	id, err := r.caller()
	if id != "" {
		return refuse("plan status", "A worker cannot %s, and this is the worktree of %s. "+
			"The orchestrator does that, from its own checkout.", action, id)
	}
	return err
}

// asWorker refuses a worker that acts in another's name.
func (r *Run) asWorker(id string) error {
	caller, err := r.caller()
	if caller != "" && caller != id {
		return refuse("plan status", "This is the worktree of %s, which cannot act for %s.", caller,
			text.Line(id))
	}
	return err
}

// tip returns the commit at the tip of the plan's branch.
func (r *Run) tip(ctx context.Context, s *state) (string, error) {
	commit, err := r.tree.Run(ctx, "rev-parse", "--quiet", "--verify", git.BranchRef(s.Branch))
	if failed, ok := errors.AsType[*git.Error](err); ok && failed.Code == 1 {
		return "", refuse("plan set FILE", "The plan's branch %s is gone. "+
			"Restore it, or set the plan again on the branch that replaces it.", s.Branch)
	}
	return commit, err
}
