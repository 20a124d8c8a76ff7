package handoff

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/store"
)

// Each task keeps its latest handoffs, and the latest tasks are kept for a while.
const (
	keptHandoffs = 5
	keptTasks    = 100
	taskAge      = 90 * 24 * time.Hour
)

const lockTimeout = 30 * time.Second

const (
	// handoffsName is shared with Asterweave, whose own handoffs pawl never reads or removes.
	handoffsName = "handoffs"
	// tasksName, within it, has a folder for each task, of numbered files.
	tasksName = "pawl"
	lockName  = ".pawl-handoffs.lock"
)

func tasksFolder(p *project.Project) string {
	return filepath.Join(p.StateDir(), handoffsName, tasksName)
}

func taskFolder(p *project.Project, task string) string {
	return filepath.Join(tasksFolder(p), store.Name(task))
}

func fileName(number int) string { return strconv.Itoa(number) + ".json" }

// numbers lists a task's handoffs, the oldest first.
func numbers(dir string) []int {
	entries, _ := os.ReadDir(dir) // A missing folder holds none.
	var all []int
	for _, entry := range entries {
		number, _ := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json"))
		if entry.Name() == fileName(number) && entry.Type().IsRegular() {
			all = append(all, number)
		}
	}
	slices.Sort(all)
	return all
}

// latest returns the path of a task's last handoff, or "".
func latest(dir string) string {
	if all := numbers(dir); len(all) > 0 {
		return filepath.Join(dir, fileName(all[len(all)-1]))
	}
	return ""
}

// latestOfEach lists the last handoff of every task, the newest first.
func latestOfEach(p *project.Project) []string {
	tasks, _ := os.ReadDir(tasksFolder(p)) // A missing folder holds none.
	var paths []string
	written := map[string]time.Time{}
	for _, task := range tasks {
		path := latest(filepath.Join(tasksFolder(p), task.Name()))
		if info, err := os.Stat(path); err == nil {
			paths, written[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return written[b].Compare(written[a]) })
	return paths
}

// lock admits one writer at a time to the handoffs and the reminders.
func lock(ctx context.Context, p *project.Project) (unlock func(), err error) {
	return p.LockState(ctx, lockName, lockTimeout)
}

// save stores a handoff as its task's latest, prunes the old ones, and returns the file's path.
func save(ctx context.Context, p *project.Project, r *record) (string, error) {
	unlock, err := lock(ctx, p)
	if err != nil {
		return "", err
	}
	defer unlock()
	dir := taskFolder(p, r.Task)
	earlier := numbers(dir)
	next := fileName(slices.Max(append(earlier, 0)) + 1)
	path, err := p.MakeStatePath(handoffsName, tasksName, store.Name(r.Task), next)
	if err == nil {
		err = store.Save(path, r)
	}
	if err != nil {
		return "", fmt.Errorf("the handoff is not saved: %w", err)
	}
	for _, number := range earlier[:max(0, len(earlier)+1-keptHandoffs)] {
		if old := filepath.Join(dir, fileName(number)); !tracked(ctx, old) {
			_ = os.Remove(old) // If this fails, the next write tries again.
		}
	}
	if tasks := tasksFolder(p); !tracked(ctx, tasks) {
		store.Prune(tasks, keptTasks, taskAge)
	}
	return path, nil
}

// tracked reports whether git has, or may have, the file or any in the folder.
// It asks the repository that really holds it, so a symlink or a submodule hides nothing.
func tracked(ctx context.Context, path string) bool {
	path = fspath.Resolve(path)
	tree := git.Find(filepath.Dir(path))
	if tree == nil {
		return false
	}
	rel, _ := fspath.Within(tree.Root, path)
	listed, err := tree.Run(ctx,
		"--icase-pathspecs", "--no-literal-pathspecs", "ls-files", "--", ":(literal)"+rel)
	return listed != "" || err != nil && !errors.Is(err, exec.ErrNotFound)
}

// WrittenSince reports whether any task has a handoff from after the given time.
func WrittenSince(p *project.Project, since time.Time) bool {
	return slices.ContainsFunc(latestOfEach(p), func(path string) bool {
		r, err := store.Cached[record](path)
		return err == nil && r.WrittenAt.After(since)
	})
}
