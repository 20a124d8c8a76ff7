package check

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"pawl/internal/project"
	"pawl/internal/store"
)

// slotPoll is how often a run that waits for a slot looks again.
const slotPoll = 20 * time.Millisecond

// slot is the right to run tests in one of a repository's work trees. There are as many as the
// machine has cores. Worktrees often share a database or a port, so a slot also tells whether
// another was in use at the same time, and can be widened to shut the others out.
//
// Each slot is a lock file, which the system frees when its process dies. Where the store cannot be
// written or the wait runs out, the tests run without one.
type slot struct {
	folder string
	held   *flock.Flock
	// token is what this run wrote to the file that every run writes to as it begins.
	token      string
	hadCompany bool
	leaveQueue func()
}

func takeSlot(ctx context.Context, p *project.Project) *slot {
	s := &slot{folder: p.StorePath("slots"), leaveQueue: func() {}}
	leave, err := store.Lock(ctx, s.path("queue"))
	if err != nil {
		return s
	}
	defer leave()
	waitUntil(ctx, func() bool {
		for i := 0; i < runtime.NumCPU() && s.held == nil; i++ {
			s.held = s.try(i)
		}
		return s.held != nil
	})
	s.token = p.Root() + " " + time.Now().String()
	if os.WriteFile(s.path("latest"), []byte(s.token), 0o600) != nil {
		s.token = ""
	}
	s.hadCompany = s.othersBusy()
	return s
}

func (s *slot) path(name string) string { return filepath.Join(s.folder, name) }

// try returns the lock of a slot that was free, or nil.
func (s *slot) try(number int) *flock.Flock {
	lock := flock.New(s.path(strconv.Itoa(number)))
	if taken, _ := lock.TryLock(); taken {
		return lock
	}
	return nil
}

func (s *slot) othersBusy() bool {
	for i := range runtime.NumCPU() {
		if s.held != nil && s.held.Path() == s.path(strconv.Itoa(i)) {
			continue
		}
		lock := s.try(i)
		if lock == nil {
			return true
		}
		_ = lock.Unlock()
	}
	return false
}

// shared reports whether another work tree has run tests since the slot was taken.
func (s *slot) shared() bool {
	latest, _ := os.ReadFile(s.path("latest"))
	return s.hadCompany || s.token != "" && string(latest) != s.token
}

// beAlone waits until no other work tree runs tests, and keeps it so until release.
func (s *slot) beAlone(ctx context.Context) {
	s.release() // Two that waited for each other's slot would wait for ever.
	s.hadCompany, s.token = false, ""
	if leave, err := store.Lock(ctx, s.path("queue")); err == nil {
		s.leaveQueue = leave
		waitUntil(ctx, func() bool { return !s.othersBusy() })
	}
}

func (s *slot) release() {
	if s.held != nil {
		_ = s.held.Unlock()
	}
	s.leaveQueue()
	s.held, s.leaveQueue = nil, func() {}
}

func waitUntil(ctx context.Context, done func() bool) {
	for !done() && ctx.Err() == nil {
		time.Sleep(slotPoll)
	}
}
