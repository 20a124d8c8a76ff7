package handoff

import (
	"path/filepath"
	"time"

	"pawl/internal/project"
	"pawl/internal/store"
)

// The store keeps the conversations of this many clients, for this long.
const (
	keptConversations = 200
	conversationAge   = 14 * 24 * time.Hour
)

// Conversation is the session that a running client holds now, and what it took over from.
//
// A /clear starts a new session, and no host says which one it ended. But it happens in the same
// client, so the session that was last seen there is the one. Where the host does not identify its
// client, all of them count as one, and the last session that was active stands in.
type Conversation struct {
	Session string `json:"session"`
	// Previous is the session that the client held before, or "" if that is unknown.
	Previous string `json:"previous,omitzero"`
	// HandoffBy is set once the session has been given a handoff. It points to the session that
	// wrote it, or to "" if that is unknown.
	HandoffBy *string `json:"handoffBy,omitzero"`

	path string
}

// ConversationOf records that a client, which may be unknown, now holds a session. If the record
// cannot be kept, the previous session is simply unknown.
func ConversationOf(p *project.Project, client, session string) *Conversation {
	path := p.StorePath("conversations", store.Name(p.StateDir(), client))
	c, _ := store.Cached[Conversation](path)
	if c.Session != session {
		c = Conversation{Session: session, Previous: c.Session}
		store.Prune(filepath.Dir(path), keptConversations, conversationAge)
		_ = store.Cache(path, c)
	}
	c.path = path
	return &c
}

// MayFollow reports whether the client held that session before, as far as is known.
func (c *Conversation) MayFollow(session string) bool { return mayBeSame(c.Previous, session) }

// NoteHandoff records that the session has been given a handoff.
func (c *Conversation) NoteHandoff(h *Handoff) {
	c.HandoffBy = &h.Session
	_ = store.Cache(c.path, c) // Without it, work follows the session at its first command.
}

// HasHandoffOf reports whether the session was given a handoff that another may have written.
func (c *Conversation) HasHandoffOf(writer string) bool {
	return c.HandoffBy != nil && mayBeSame(*c.HandoffBy, writer)
}

// MayBeBy reports whether a session wrote the handoff, as far as is known.
func (h *Handoff) MayBeBy(session string) bool { return mayBeSame(h.Session, session) }

// mayBeSame compares two sessions, either of which is "" if it is unknown.
func mayBeSame(a, b string) bool { return a == b || a == "" || b == "" }
