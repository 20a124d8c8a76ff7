package gate

// This file tells package turn of all that happens before a stop: sessions, prompts and tool calls.

import (
	"os"
	"slices"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/turn"
)

// startTimeout bounds the wait for a turn's record at a prompt, where the person is waiting too.
const startTimeout = 2 * time.Second

// turnOwner returns the subagent whose own turn the event begins or ends, or "".
func (c *Call) turnOwner() string {
	if c.Kind == host.SubagentStart || c.Kind == host.SubagentStop {
		return c.Agent
	}
	return ""
}

// here returns the event's work tree as it is now.
func (c *Call) here() turn.Point { return c.ownTree().point() }

func (c *Call) startSession() {
	c.project.BeginSession(c.Session, c.Source != host.Compact)
	record := turn.Lock(c.ctx, c.project, c.Session, "", startTimeout)
	defer record.Close()
	started := turn.SessionStarted{Process: c.Process, Compacted: c.Source == host.Compact}
	if !started.Compacted {
		started.Here = c.here()
		started.TakesOver, started.Owed = c.unfinishedTurns()
	}
	record.Apply(started)
	record.Save()
}

// unfinishedTurns finds the turns that other conversations left open in this work tree. A cleared
// or forked conversation takes over the one that it came from. Any other is owed its check if its
// host may have gone.
func (c *Call) unfinishedTurns() (takesOver *turn.Point, owed []turn.Debt) {
	for _, other := range turn.OpenElsewhere(c.project, c.Session) {
		sameHost := other.Process == c.Process
		continues := c.Source == host.Clear && sameHost || c.Source == host.Fork && !other.HostIsRunning()
		switch {
		case other.Start.Snapshot == "":
		case continues && takesOver == nil:
			if c.project.Once(other.Session, settled(other.Start)) {
				takesOver = &other.Start
			}
		case sameHost || !other.HostIsRunning():
			owed = append(owed, turn.Debt{Session: other.Session, Start: other.Start})
		}
	}
	return takesOver, owed
}

// settled is the key under which a session's open turn is marked as dealt with by another.
func settled(start turn.Point) string { return "settled " + start.At.UTC().String() }

// startTurn notes a prompt or a subagent's start, and reports whether the person or the parent
// agent has asked for something new.
func (c *Call) startTurn() (asked bool) {
	bySubagent := c.Kind == host.SubagentStart
	if bySubagent {
		turn.NoteAtWork(c.project, c.Session, c.Agent, true)
	}
	if bySubagent && !c.inOwnWorktree() || !bySubagent && c.Agent != "" {
		return false
	}
	record := turn.Lock(c.ctx, c.project, c.Session, c.turnOwner(), startTimeout)
	defer record.Close()
	defer record.Save()
	// If the settings cannot be pinned, the files apply as they are.
	switch {
	case bySubagent:
		_ = c.project.PinForSubagent()
	case c.FromPerson:
		_ = c.project.Pin()
		c.project.BeginSession(c.Session, false)
	default:
		record.Apply(turn.Woken{})
		return false
	}
	request := turn.Request{Point: c.here(), Words: turn.WordsOf(c.Prompt)}
	if info, err := os.Stat(c.Transcript); err == nil {
		request.Transcript = info.Size()
	}
	record.Apply(turn.Asked{Request: request})
	return true
}

// inOwnWorktree reports whether a subagent works apart from its parent. The pseudo-agent that
// compacts a conversation has no type.
func (c *Call) inOwnWorktree() bool {
	tree := c.project.Tree
	if tree == nil || !tree.Linked() || c.AgentType == "" {
		return false
	}
	if parent, _ := turn.Peek(c.ctx, c.project, c.Session, ""); parent.Start.Root != "" {
		return parent.Start.Root != tree.Root
	}
	started := git.Find(c.ProjectDir)
	return started == nil || started.Root != tree.Root
}

// noteToolCall notes which work trees a call is about to act in, and which files it will write.
func (c *Call) noteToolCall() {
	script, err := c.script()
	if !c.acts() || err == nil && c.Tool.Command != "" && script.ReadOnly() {
		return
	}
	written := map[*project.Project][]string{c.project: nil}
	paths := slices.Clone(c.Tool.Writes)
	if err == nil {
		for _, write := range script.Writes() {
			if !write.Folder && !write.Removes {
				paths = append(paths, write.Path)
			}
		}
		for _, dir := range script.Dirs() {
			if dir == c.Cwd {
				continue
			}
			if tree := git.Find(dir); c.isAtHomeIn(tree) {
				c.projectOf(tree, written)
			}
		}
	}
	for _, path := range paths[:min(len(paths), maxNotedWrites)] {
		path = fspath.Resolve(path)
		if p := c.projectOf(git.Above(path), written); p != nil {
			file, _ := fspath.Within(p.Root(), path)
			written[p] = append(written[p], file)
		}
	}
	for p, files := range written {
		turn.NoteVisit(c.project, c.Session, c.Agent, p.Root(), func() turn.Visit {
			return c.firstVisit(p)
		})
		turn.NoteWrites(p, c.Session, c.Agent, files)
	}
}

// maxNotedWrites bounds what is noted of one command, which can name any number of files.
const maxNotedWrites = 200

// isAtHomeIn reports whether merely running a command in a work tree makes it the turn's. That holds
// for the project's other worktrees, and for the repositories below a project that is none itself.
// A command in any other clone is no reason to run that clone's tests.
func (c *Call) isAtHomeIn(tree *git.Tree) bool {
	if tree == nil {
		return false
	}
	if c.project.Tree == nil {
		return fspath.Holds(c.project.Dir, tree.Root)
	}
	return tree.CommonDir == c.project.Tree.CommonDir
}

// projectOf returns the project of a work tree, and adds it to those known. It returns nil for no
// tree, and for a repository that is the user's whole home folder.
func (c *Call) projectOf(tree *git.Tree, known map[*project.Project][]string) *project.Project {
	if tree == nil {
		return nil
	}
	for p := range known {
		if p.Root() == tree.Root {
			return p
		}
	}
	if home, _ := os.UserHomeDir(); tree.Root == fspath.Resolve(home) {
		return nil
	}
	p := c.projectAt(tree.Root)
	known[p] = nil
	return p
}

// projectAt returns the project of another work tree than the event's.
func (c *Call) projectAt(root string) *project.Project {
	startDir := ""
	if started := git.Find(c.ProjectDir); started != nil && started.Root == root {
		startDir = c.ProjectDir
	}
	p := project.Find(root, startDir)
	p.UsePinned(c.Session)
	return p
}

// firstVisit takes the snapshot that a turn's changes count from in a work tree where it did not
// begin.
func (c *Call) firstVisit(p *project.Project) (v turn.Visit) {
	state, own := turn.Peek(c.ctx, c.project, c.Session, c.Agent)
	if own {
		v.Owner = c.Agent
	} else {
		state, _ = turn.Peek(c.ctx, c.project, c.Session, "")
	}
	v.Start.Root = p.Root()
	if p.Tree != nil && state.Start.Root != p.Root() && (state.Start.Root != "" || p != c.project) {
		v.Start = newWorkTree(c.ctx, p).point()
	}
	return v
}
