package gate

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"pawl/internal/check"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/store"
)

// phase is how far a turn has got.
type phase string

const (
	// provisional is a session's start, which its first prompt replaces.
	provisional phase = "provisional"
	// open lasts until a stop has been judged and let through.
	open   phase = "open"
	closed phase = "closed"
)

// turn is what pawl remembers of a conversation, or of a subagent, between events.
type turn struct {
	Phase phase `json:"phase"`
	// Root is the work tree that Start is of.
	Root string `json:"root"`
	// Start is the content that changes count from, if known. Closing moves it up.
	Start *check.Baseline `json:"start,omitzero"`
	// Marked is when Start was taken, or was due to be.
	Marked time.Time `json:"marked,omitzero"`
	// Proven means that the turn closed with no check failing or left undone.
	Proven bool `json:"proven,omitzero"`
	// Prompted means that a prompt came after the last stop.
	Prompted bool `json:"prompted,omitzero"`
	// Last identifies the latest stop, to recognise it from a second install.
	Last     stopStamp `json:"last,omitzero"`
	Attempts attempts  `json:"attempts,omitzero"`

	path string
	// recorded means that the turn was read from the store.
	recorded bool
	// fault is why the store cannot keep it, and damage why it could not be read.
	fault, damage error
	// continued means that a hook has already sent back the stop being judged.
	continued bool
}

// attempts is what the gates have already tried in a turn.
type attempts struct {
	Blocks int `json:"blocks,omitzero"`
	Nudges int `json:"nudges,omitzero"`
	// SentBackBy is the gate that continued the turn at its latest stop.
	SentBackBy string `json:"sentBackBy,omitzero"`
	// Looks and Positions hold, by gate, what it last saw.
	Looks        map[string]look   `json:"looks,omitzero"`
	Positions    map[string]string `json:"positions,omitzero"`
	HandoffAsked time.Time         `json:"handoffAsked,omitzero"`
}

func (c *Call) turnPath(agent string) string { return c.project.SessionPath(c.Session, "turn", agent) }

// lockTurn returns the event's turn, which no other hook changes until unlock.
func (c *Call) lockTurn(patience time.Duration) (t *turn, unlock func()) {
	agent := ""
	if c.Kind == host.SubagentStart || c.Kind == host.SubagentStop {
		agent = "agent " + c.Agent
	}
	path := c.turnPath(agent)
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	unlock, fault := store.Lock(ctx, path+".lock")
	if fault != nil {
		return &turn{fault: fault}, func() {}
	}
	loaded, err := store.Cached[turn](path)
	t = &loaded
	t.path, t.recorded = path, err == nil
	if _, newer := errors.AsType[*store.NewerError](err); newer {
		t.fault = err
	} else if !errors.Is(err, fs.ErrNotExist) {
		t.damage = err
	}
	return t, unlock
}

func (t *turn) save() {
	if t.fault == nil {
		t.fault = store.Cache(t.path, t)
	}
}

// openSince returns when the turn began, or the zero time if it is not known to be open.
func (t *turn) openSince() time.Time {
	if t.Phase != open {
		return time.Time{}
	}
	return t.Marked
}

// startTimeout bounds the wait at a prompt, where the person is waiting too.
const startTimeout = 2 * time.Second

func (c *Call) startSession() {
	content, _ := c.content()
	c.project.BeginSession(c.Session, content, c.Source != host.Compact)
	check.Prune(c.project)
	t, unlock := c.lockTurn(startTimeout)
	defer unlock()
	if t.Phase != open && c.Source != host.Compact {
		c.mark(t)
		t.Phase, t.Attempts = provisional, attempts{}
		t.save()
	}
}

// startTurn opens a turn. One that is open already keeps its start: whatever
// interrupted it, its changes are still owed their check.
func (c *Call) startTurn() (began bool) {
	bySubagent := c.Kind == host.SubagentStart
	if bySubagent && !c.inOwnWorktree() || !bySubagent && c.Agent != "" {
		return false
	}
	fresh := c.FromPerson || bySubagent
	t, unlock := c.lockTurn(startTimeout)
	defer unlock()
	switch { // without a pin the files apply as they are
	case bySubagent:
		_ = c.project.PinForSubagent()
	case fresh:
		_ = c.project.Pin()
	}
	if fresh || t.Phase != open {
		t.Attempts = attempts{}
	}
	if began = t.Phase != open && fresh; began {
		c.mark(t)
		content, _ := c.content()
		if bySubagent {
			c.project.NoteUntracked(c.Session, content, false)
		} else {
			c.project.BeginSession(c.Session, content, false)
		}
	}
	t.Phase, t.Prompted = open, true
	t.save()
	return began
}

// mark makes the work tree's present content the turn's start.
func (c *Call) mark(t *turn) {
	earlier := t.Start
	t.Root, t.Start, t.Marked = c.project.Root(), nil, time.Now()
	if content, err := c.content(); err == nil {
		t.Start = check.Mark(c.project, content, earlier)
	}
}

// inOwnWorktree reports whether a subagent works apart from its parent. The
// pseudo-agent that compacts a conversation has no type.
func (c *Call) inOwnWorktree() bool {
	tree := c.project.Tree
	if tree == nil || !tree.Linked() || c.AgentType == "" {
		return false
	}
	if parent, err := store.Cached[turn](c.turnPath("")); err == nil && parent.Root != "" {
		return parent.Root != tree.Root
	}
	started := git.Find(c.ProjectDir)
	return started == nil || started.Root != tree.Root
}
