package destructive

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/shell"
	"pawl/internal/snapshot"
)

// Turn is what the guard needs to know about the agent's turn. A work tree is given by its root,
// and a file by its absolute path. Nothing is asked until something is at stake.
type Turn interface {
	// Began returns the time of the prompt, or the zero time if pawl did not see it.
	Began() time.Time
	// Start returns a work tree as the turn found it, or nil if that is not known.
	Start(root string) *snapshot.Snapshot
	// ByEarlierTurn reports whether all that was uncommitted in a file at the turn's start had been
	// written by an agent in an earlier turn, and none of it by the person.
	ByEarlierTurn(root, path string) bool
	// ByOthers returns the files that other agents, who share the work tree, have written.
	ByOthers(root string) map[string]bool
	// Moves lists what the turn's earlier calls moved, the oldest first.
	Moves() []Move
	// HasCopy reports, at the cost of one small read, whether whatever a file held when the turn
	// began is sure to be in git or in the turn's snapshot.
	HasCopy(path string) bool
	// Save keeps a copy of all of the files, or fails.
	Save(paths []string) error
	// OpenBreaks names the tests that a turn broke and that have not been seen to pass since.
	OpenBreaks() []string
}

// Move is a file or folder that changes its place. Work stays whose it was.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// source returns where the part of path that the move brought came from, if it brought any.
func (m Move) source(path string) (string, bool) {
	if rel, ok := fspath.Within(m.To, path); ok {
		return filepath.Join(m.From, rel), true
	}
	// The path may hold a wildcard that will match only once the move is made.
	matches := shell.Match(filepath.ToSlash(path)+"/*", filepath.ToSlash(m.To)+"/")
	return m.From, matches || holds(path, m.To)
}

// author is whose uncommitted work a file holds. The later ones are the better protected.
type author int

const (
	thisTurn author = iota
	earlierTurn
	// somebodyElse is the person or another agent, and anyone where the turn's start is not known.
	somebodyElse
)

// loss describes how a command destroys uncommitted files.
type loss struct {
	rule string
	// mayTake is the last author whose work may go, once it is saved.
	mayTake author
	// copies lists the revisions that outlast the command; see [workTree.withoutCopy].
	copies []string
}

// weigh stops the current command if it takes work that it may not, and has the files saved in any
// case, since the person may yet let it run.
func (j *judgement) weigh(t *workTree, files []file, l loss) {
	var protected []file
	needed := !j.lifts(l.rule)
	for _, f := range files {
		if j.outOfTime() {
			break
		}
		if f.source == "" && (j.isMovedAway(f.path) || !holdsData(f.path)) || t.isGenerated(f) {
			continue
		}
		if f.older = f.older || t.holdsPoppedWork(f); !t.mayGo(f, l.mayTake) {
			protected = append(protected, f)
		}
		if f.source == "" && !fspath.IsFolder(f.path) {
			j.toSave = append(j.toSave, saving{path: f.path, command: j.command, needed: needed})
		}
	}
	if j.Finding == nil && needed {
		protected = t.withoutCopy(protected, l.copies) // Otherwise the answer changes nothing.
	}
	var lost []string
	for _, f := range protected {
		lost = append(lost, f.path)
	}
	if len(lost) > 0 {
		j.report(l.rule, lost...)
	}
}

// holdsData reports whether there is something at path that could be missed: a link, a folder, or
// a file that is not empty.
func holdsData(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && (info.IsDir() || info.Mode()&os.ModeSymlink != 0 ||
		info.Mode().IsRegular() && info.Size() > 0)
}

// isMovedAway reports whether an earlier command of the line has taken the file elsewhere, and
// none has put anything in its place.
func (j *judgement) isMovedAway(path string) bool {
	for _, move := range slices.Backward(j.Moves[:j.movesDone]) {
		if holds(move.To, path) || holds(move.From, path) {
			return holds(move.From, path)
		}
	}
	return false
}

// isNew reports whether a file or folder was created in this turn.
func (j *judgement) isNew(path string) bool {
	born, known := fspath.Born(path)
	return known && !j.Turn.Began().IsZero() && born.After(j.Turn.Began())
}

// turnStart is what differed from HEAD in a work tree when the turn began.
type turnStart struct {
	head string
	// files is by relative path. A folder that is recorded only as a whole ends in a slash.
	files map[string]snapshot.File
	// goneSizes holds the size of each of those files that is no longer in its place, and
	// unknownSize for one that the snapshot did not measure.
	goneSizes map[int64]bool
}

const unknownSize = -1

// readStart returns nil if the turn's start is not known.
func (t *workTree) readStart() *turnStart {
	from := t.j.Turn.Start(t.root)
	if from == nil {
		return nil
	}
	start := &turnStart{from.Head, map[string]snapshot.File{}, map[int64]bool{}}
	err := from.Uncommitted(func(c snapshot.Change) bool {
		if !c.To.Exists() && !c.To.Unknown {
			return true
		}
		start.files[c.Path] = c.To
		switch isGenerated := generated.Holds(c.Path) || generated.IsFile(c.Path); {
		case isGenerated || fspath.Exists(filepath.Join(t.root, c.Path)):
		case c.To.Unknown:
			start.goneSizes[unknownSize] = true
		default:
			start.goneSizes[c.To.Size] = true
		}
		return true
	})
	if err != nil {
		return nil
	}
	return start
}

// origin returns where a file was when the turn began, as far as the turn's calls tell.
func (j *judgement) origin(path string) string { return traceBack(path, j.Turn.Moves()) }

// traceBack returns where what is at a path was before the moves.
func traceBack(path string, moves []Move) string {
	for _, move := range slices.Backward(moves) {
		if rel, ok := fspath.Within(move.To, path); ok {
			path = filepath.Join(move.From, rel)
		}
	}
	return path
}

// mayGo reports whether all the work in an uncommitted file is by the given author or an earlier
// one in their order.
func (t *workTree) mayGo(f file, mayTake author) bool {
	switch {
	case mayTake == somebodyElse:
		return true
	case f.older || t.j.Turn.ByOthers(t.root)[f.path]:
		return false
	case !t.isOlder(f):
		return true
	}
	return mayTake == earlierTurn && t.j.Turn.ByEarlierTurn(t.root, f.path)
}

// isOlder reports whether a file holds work from before the turn. One that the turn has changed
// still holds what was under it, and one that was moved onto another may hold the work of either.
func (t *workTree) isOlder(f file) bool {
	return t.heldOlderWork(f.path, f) || t.heldOlderWork(t.j.origin(f.path), f)
}

// heldOlderWork reports whether f was there, at the given path and with uncommitted work in it,
// when the turn began.
func (t *workTree) heldOlderWork(at string, f file) bool {
	j, start := t.j, t.start()
	info, err := os.Lstat(f.path)
	untouched := err == nil && info.ModTime().Before(j.Turn.Began())
	rel, inside := fspath.Within(t.root, at)
	switch {
	case !inside:
		return false
	case t.isNew:
		// Nothing in a new clone or worktree is older, unless it was moved there.
		return untouched && j.origin(f.path) != f.path
	case start == nil:
		return !f.untracked && !f.ignored || !j.isNew(f.path)
	}
	if _, listed := start.files[rel]; listed {
		return true
	}
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		_, isFolder := start.files[dir+"/"]
		if _, isRepository := start.files[dir]; isFolder || isRepository {
			_, knowsBirth := fspath.Born(f.path)
			return !j.isNew(f.path) && (knowsBirth || untouched)
		}
	}
	// A script may have moved it here, which keeps its time and size.
	return untouched && (start.goneSizes[info.Size()] || start.goneSizes[unknownSize]) ||
		t.uncommittedByReset()[rel]
}

// withoutCopy leaves out the files whose older work has reached git since the turn began: a commit
// has changed them, or one of the revisions holds them as they were.
func (t *workTree) withoutCopy(files []file, revisions []string) []file {
	start := t.start()
	if start == nil || start.head == "" || len(files) == 0 {
		return files
	}
	revisions = append([]string{start.head, "HEAD"}, revisions...)
	var names []string
	for _, f := range files {
		for _, revision := range revisions {
			names = append(names, revision+":"+t.rel(f.path))
		}
	}
	objects := t.resolve(names...)
	var left []file
	for i, f := range files {
		held := objects[i*len(revisions):][:len(revisions)]
		then, wasUncommitted := start.files[t.rel(f.path)]
		isCommitted := held[1] != "" && held[1] != held[0]
		isHeld := then.Exists() && slices.Contains(held, then.Version.Object())
		isOthers := f.older || t.j.Turn.ByOthers(t.root)[f.path]
		if isOthers || !wasUncommitted || !isCommitted && !isHeld {
			left = append(left, f)
		}
	}
	return left
}

// readUncommittedByReset lists the files whose changes a reset in this turn has taken out of older
// commits, so that the work tree now has the only copy.
func (t *workTree) readUncommittedByReset() map[string]bool {
	files, then := map[string]bool{}, t.start().head
	if then == "" || then == t.head || t.head == "" ||
		t.ask("merge-base", then, t.head) != t.head || len(t.olderCommits(then, nil)) == 0 {
		return files
	}
	changed := t.ask("diff-tree", "-r", "-z", "--name-only", t.head, then)
	for name := range strings.SplitSeq(changed, "\x00") {
		files[name] = true
	}
	return files
}
