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
		if started.Settled = turn.IsSettled(c.project, c.Session, record.Start); started.Settled {
			turn.Forget(c.project, c.Session, "")
		}
		started.TakesOver, started.Owed = c.unfinishedTurns()
	}
	record.Apply(started)
	record.Save()
}

// unfinishedTurns finds the turns that other conversations left open in this work tree, and whose
// host may have gone. This conversation takes over the one that it replaces, and owes the others
// their check.
func (c *Call) unfinishedTurns() (takesOver *turn.Point, owed []turn.Debt) {
	for _, other := range turn.OpenElsewhere(c.project, c.Session) {
		switch {
		case other.Process != c.Process && other.HostIsRunning():
		case takesOver == nil && c.replaces(other.Session):
			if turn.Settle(c.project, other.Session, other.Start) {
				takesOver = &other.Start
				turn.TakeOverVisits(c.project, other.Session, c.Session)
			}
		case !turn.IsSettled(c.project, other.Session, other.Start):
			owed = append(owed, turn.Debt{Session: other.Session, Start: other.Start})
		}
	}
	return takesOver, owed
}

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
		_ = c.project.PinInMidTurn()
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
	if origin := c.project.Origin(); origin.Tree == nil && fspath.Holds(origin.Dir, tree.Root) {
		return true
	}
	return c.project.Tree != nil && tree.CommonDir == c.project.Tree.CommonDir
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
		if began := git.Find(state.Start.Root); began == nil || began.CommonDir != p.Tree.CommonDir {
			// No prompt has pinned another repository's settings. Without a pin its files apply.
			_ = p.PinInMidTurn()
		}
		v.Start = newWorkTree(c.ctx, p).point()
	}
	return v
}
