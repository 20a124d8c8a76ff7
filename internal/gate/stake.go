package gate

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/check"
	"pawl/internal/destructive"
	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/store"
	"pawl/internal/turn"
	"pawl/internal/undo"
)

// agentTurn answers the guard's questions about the turn that a tool call belongs to. It is a
// [destructive.Turn], and reads each answer from the store when it is first asked for.
type agentTurn struct {
	*Call
	// starts, origins and others hold the answers so far, by the root of the work tree.
	starts  map[string]treeStart
	origins map[string]*undo.Provenance
	others  map[string]map[string]bool
	moves   *movesNote
}

type treeStart struct {
	snapshot *snapshot.Snapshot
	at       time.Time
}

func newAgentTurn(c *Call) *agentTurn {
	return &agentTurn{
		Call: c, starts: map[string]treeStart{}, origins: map[string]*undo.Provenance{},
		others: map[string]map[string]bool{},
	}
}

func (t *agentTurn) projectOfTree(root string) *project.Project {
	if root == t.project.Root() || root == "" {
		return t.project
	}
	return project.Find(root, "")
}

func (t *agentTurn) startOf(root string) treeStart {
	start, read := t.starts[root]
	if !read {
		if from, at, ok := turn.Start(t.projectOfTree(root), t.Session, t.Agent); ok {
			start = treeStart{from, at}
		}
		t.starts[root] = start
	}
	return start
}

func (t *agentTurn) Began() time.Time { return t.startOf(t.project.Root()).at }

// Start leaves out a snapshot that was taken without git, which lists no hidden folder.
func (t *agentTurn) Start(root string) *snapshot.Snapshot {
	if from := t.startOf(root).snapshot; from != nil && !from.NoGit {
		return from
	}
	return nil
}

func (t *agentTurn) ByEarlierTurn(root, path string) bool {
	if t.origins[root] == nil {
		t.origins[root] = undo.Origins(t.projectOfTree(root), t.Session, t.Agent)
	}
	return t.origins[root].Of(t.ctx, path) <= undo.EarlierTurn
}

// ByOthers counts the writes that another agent has made during this turn, or in a turn of its own
// that is still open. What a subagent has handed back is its conversation's own.
func (t *agentTurn) ByOthers(root string) map[string]bool {
	if files, read := t.others[root]; read {
		return files
	}
	p, files := t.projectOfTree(root), map[string]bool{}
	t.others[root] = files
	writes := turn.Writes(p)
	isOwn := func(w turn.Write) bool { return w.Session == t.Session && w.Agent == t.Agent }
	if writes = slices.DeleteFunc(writes, isOwn); len(writes) == 0 {
		return files
	}
	openSince := map[string]time.Time{}
	for _, other := range turn.OpenElsewhere(p, t.Session) {
		openSince[other.Session] = other.Start.At
	}
	for _, w := range writes {
		since, isOpen := openSince[w.Session]
		recent := w.At.After(t.Began()) && !t.Began().IsZero() || isOpen && w.At.After(since)
		isOwnSubagent := w.Session == t.Session && t.Agent == ""
		if recent && (!isOwnSubagent || turn.AtWork(p, w.Session, w.Agent)) {
			files[filepath.Join(root, w.Path)] = true
		}
	}
	return files
}

// movesNote lists what a session's commands have moved since a turn began.
type movesNote struct {
	Began time.Time          `json:"began"`
	Moves []destructive.Move `json:"moves"`
}

// maxMoves bounds a movesNote. Past it, a moved file is known by its time and size.
const maxMoves = 1000

func (t *agentTurn) movesPath() string { return t.project.SessionPath(t.Session, "moves") }

func (t *agentTurn) Moves() []destructive.Move {
	if t.moves == nil {
		note, err := store.Cached[movesNote](t.movesPath())
		if err == nil && !note.Began.Equal(t.Began()) {
			note = movesNote{}
		}
		t.moves = &note
	}
	return t.moves.Moves
}

func (t *agentTurn) noteMoves(moves []destructive.Move) {
	if len(moves) > 0 && !t.dryRun {
		moves = append(t.Moves(), moves...)
		// Without the note, a moved file is known by its time and size.
		_ = store.Cache(t.movesPath(), movesNote{t.Began(), moves[:min(len(moves), maxMoves)]})
	}
}

// uncoveredPath names a note of the paths that the turn's snapshot has no bytes for, between NULs.
// A folder's ends in a slash. It is plain text because each write of a whole file reads it. It lies
// among the kept copies, so that it goes when they are emptied. It is "" if they have no folder.
func (t *agentTurn) uncoveredPath() string {
	dir := snapshot.DefaultKept().Dir
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, "uncovered-"+store.Name(t.Session, t.project.Root()))
}

// maxUncovered bounds the note. Without one, every file is saved before it is rewritten.
const maxUncovered = 64 << 10

func (t *agentTurn) noteUncovered() {
	path, start := t.uncoveredPath(), t.Start(t.project.Root())
	_ = os.Remove(path)
	if start == nil {
		return
	}
	var note bytes.Buffer
	err := start.Uncommitted(func(c snapshot.Change) bool {
		isOutput := c.To.Ignored && generated.IsFile(c.Path)
		if !isOutput && (c.To.Unknown || c.To.Exists() && !start.HasBytes(c.To)) {
			note.WriteString(c.Path + "\x00")
		}
		return note.Len() <= maxUncovered
	})
	if err == nil && note.Len() <= maxUncovered && os.WriteFile(path, note.Bytes(), 0o600) != nil {
		_ = os.Remove(path)
	}
}

func (t *agentTurn) HasCopy(path string) bool {
	note, err := os.ReadFile(t.uncoveredPath())
	rel, inside := fspath.Within(t.project.Root(), fspath.Resolve(path))
	if err != nil || !inside {
		return false
	}
	for uncovered := range strings.SplitSeq(string(note), "\x00") {
		if uncovered != "" && strings.HasPrefix(strings.ToLower(rel), strings.ToLower(uncovered)) {
			return false
		}
	}
	return true
}

func (t *agentTurn) Save(paths []string) error {
	if t.dryRun {
		return undo.CanSave(t.ctx, t.project, paths)
	}
	return undo.Save(t.ctx, t.project, t.Session, cmp.Or(t.Tool.Command, t.Tool.Name), paths)
}

func (t *agentTurn) OpenBreaks() (names []string) {
	for _, failure := range check.OpenFailures(t.project) {
		names = append(names, failure.String())
	}
	return names
}
