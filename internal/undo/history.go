// Package undo remembers what each turn did to a work tree, and puts files back.
//
// A turn is recorded as two snapshots, which [Begin] takes at the prompt and [End] at the stop.
// Whatever differs between them is the turn's doing, however it was written. Snapshots miss
// large files and those outside the work tree, so the guard also calls [Save] before a command
// that it knows will destroy something.
//
// [Prepare] works out what an undo would do, and [Run] does it. An undo is recorded just
// like a turn, so that a redo is only the undo of an undo. [Origins] tells whose work a file is,
// and [Loss] names the older files that a turn destroyed.
package undo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/snapshot"
	"pawl/internal/store"
	"pawl/internal/text"
	"pawl/internal/turn"
)

// How much history a work tree keeps.
const (
	keptTurns = 50
	keptUndos = 20
	// keptSaves is for all turns together, and savesPerTurn for one.
	keptSaves    = 300
	savesPerTurn = 100
	// labelBytes is how much of a prompt or a command is kept, to know it by.
	labelBytes = 72
)

// history is what is stored for one work tree. Both lists have the oldest first.
type history struct {
	Turns []*turnRecord `json:"turns"`
	Undos []*undoRecord `json:"undos,omitempty"`
}

// span is a stretch of time in which a session changed the work tree.
type span struct {
	Session string    `json:"session,omitzero"`
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended,omitzero"`
	// Start is empty if no snapshot could be taken. So is End, and while the span is ongoing.
	Start snapshot.Ref `json:"start,omitzero"`
	End   snapshot.Ref `json:"end,omitzero"`
	Saves []save       `json:"saves,omitempty"`
}

// endAt ends the span with a snapshot, which is nil where git is unusable.
func (s *span) endAt(now *snapshot.Snapshot) {
	s.Ended = time.Now()
	if now != nil {
		s.End = now.Ref()
	}
}

// ongoing reports whether the span reaches to now.
func (s *span) ongoing() bool { return s.Ended.IsZero() }

func (s *span) includes(at time.Time) bool {
	return at.After(s.Began) && (s.ongoing() || at.Before(s.Ended))
}

// save is some files that were kept just before something destroyed them.
type save struct {
	Number int          `json:"number"`
	At     time.Time    `json:"at"`
	Why    string       `json:"why"`
	Files  snapshot.Ref `json:"files"`
}

type turnRecord struct {
	span   `json:",inline"`
	Number int    `json:"number"`
	Prompt string `json:"prompt,omitzero"`
	// Open means that no stop has been seen. The turn may be under way or cut off for good, so it
	// gets a provisional End when another session starts a turn here.
	Open bool `json:"open,omitzero"`
	// Interrupted means that a prompt ended it, so it holds the person's edits from before that.
	Interrupted bool `json:"interrupted,omitzero"`
	Undone      bool `json:"undone,omitzero"`
	// Forcible means that the last undo reached it, and left files that force would put back.
	Forcible bool `json:"forcible,omitzero"`
	// Loss is what the turn destroyed, until that is brought back.
	Loss *Loss `json:"loss,omitzero"`
}

type undoRecord struct {
	span `json:",inline"`
	// Turns holds the numbers of the turns that it undid as a whole, the newest first.
	Turns []int `json:"turns,omitempty"`
}

// sawStop reports whether the turn's end is known, so that all it holds is its own doing.
func (t *turnRecord) sawStop() bool { return !t.Open && !t.Interrupted }

func historyPath(p *project.Project) string { return p.TreePath("undo.json") }

// load returns the history, which is empty if it is missing or damaged.
func load(p *project.Project) *history {
	h, _ := store.Cached[history](historyPath(p))
	return &h
}

func update(p *project.Project, change func(*history)) error {
	return store.Update(historyPath(p), store.Cache, change)
}

// Forget drops the work tree's history.
func Forget(p *project.Project) error {
	return update(p, func(h *history) { *h = history{} })
}

// openTurn returns a session's open turn, or nil.
func (h *history) openTurn(session string) *turnRecord {
	for _, t := range h.Turns {
		if t.Open && t.Session == session {
			return t
		}
	}
	return nil
}

// index returns where the turn with that number is, or -1.
func (h *history) index(number int) int {
	return slices.IndexFunc(h.Turns, func(t *turnRecord) bool { return t.Number == number })
}

func (h *history) add(t *turnRecord) *turnRecord {
	for _, other := range h.Turns {
		t.Number = max(t.Number, other.Number)
	}
	t.Number++
	t.Open = true
	h.Turns = append(h.Turns, t)
	return t
}

// close ends a turn, which makes it the last one. A turn that changed nothing is dropped.
func (h *history) close(
	ctx context.Context, p *project.Project, t *turnRecord, now *snapshot.Snapshot,
) {
	t.Open = false
	t.endAt(now)
	h.Turns = slices.DeleteFunc(h.Turns, func(other *turnRecord) bool { return other == t })
	if len(t.Saves) > 0 || differs(ctx, p, t.Start, now) {
		h.Turns = append(h.Turns, t)
	}
}

// differs reports whether a stored snapshot is known to differ from now.
func differs(
	ctx context.Context, p *project.Project, ref snapshot.Ref, now *snapshot.Snapshot,
) bool {
	if now == nil || ref == now.Ref() {
		return false
	}
	then, err := p.Snapshots().OpenRef(ref)
	if err != nil {
		return false
	}
	found := then.ID != now.ID
	if !found && then.Head == now.Head {
		_ = now.Compare(ctx, then, func(c snapshot.Change) bool { // It looks only for permissions.
			found = !c.From.Same(c.To)
			return !found
		})
	}
	return found
}

// trim drops what is past the limits.
func (h *history) trim() {
	expired := func(s span) bool { return time.Since(s.Began) > snapshot.KeptAge }
	h.Turns = slices.DeleteFunc(h.Turns, func(t *turnRecord) bool { return expired(t.span) })
	h.Undos = slices.DeleteFunc(h.Undos, func(u *undoRecord) bool { return expired(u.span) })
	h.Turns = h.Turns[max(len(h.Turns)-keptTurns, 0):]
	h.Undos = h.Undos[max(len(h.Undos)-keptUndos, 0):]
	saves := 0
	for _, t := range slices.Backward(h.Turns) {
		if saves += len(t.Saves); saves > keptSaves {
			t.Saves = nil
		}
	}
}

func label(words string) string {
	words = text.Clip(words, 64*labelBytes) // This bounds the work, and leaves any secret whole.
	return text.Clip(text.Squeeze(redact.String(text.Clean(words))), labelBytes)
}

// Begin notes that a session's turn starts with the work tree as it is in now, which is nil if
// that is not known. If the prompt interrupted a turn, that one ends here, and Begin returns what
// it destroyed, or nil.
func Begin(
	ctx context.Context, p *project.Project, session, prompt string, now *snapshot.Snapshot,
) (loss *Loss, err error) {
	err = update(p, func(h *history) {
		if t := h.openTurn(session); t != nil {
			t.Interrupted = true
			loss = h.finish(ctx, p, t, now)
		}
		for _, t := range h.Turns {
			if t.ongoing() {
				t.endAt(now)
			}
		}
		if u := h.unfinishedUndo(); u != nil {
			u.endAt(now)
		}
		h.trim()
		t := h.add(&turnRecord{span: span{Session: session, Began: time.Now()}})
		t.Prompt = label(prompt)
		if now != nil {
			t.Start = now.Ref()
		}
	})
	return loss, err
}

// End notes that a session's turn leaves the work tree as it is in now. It returns what the turn
// destroyed, or nil.
func End(
	ctx context.Context, p *project.Project, session, agent string, now *snapshot.Snapshot,
) (loss *Loss, err error) {
	current := load(p).current(p, session, agent)
	if current.Number == 0 && (now == nil || current.Start == "" || current.Start == now.Ref()) {
		return nil, nil
	}
	err = update(p, func(h *history) { loss = h.finish(ctx, p, h.ensure(current), now) })
	return loss, err
}

func (h *history) finish(
	ctx context.Context, p *project.Project, t *turnRecord, now *snapshot.Snapshot,
) *Loss {
	h.close(ctx, p, t, now)
	if h.index(t.Number) >= 0 {
		t.Loss = h.lossOf(ctx, p, t)
	}
	return t.Loss
}

// current returns a session's open turn. One that no prompt announced in this work tree, as when
// a background task woke the agent, is not in the history yet and has no number.
func (h *history) current(p *project.Project, session, agent string) *turnRecord {
	if t := h.openTurn(session); t != nil {
		return t
	}
	t := &turnRecord{span: span{Session: session, Began: time.Now()}}
	start, at, known := turn.Start(p, session, agent)
	if !known {
		return t
	}
	t.Start, t.Began = start.Ref(), at
	for _, earlier := range h.Turns {
		if earlier.Session == session && earlier.Ended.After(t.Began) {
			t.Start, t.Began = earlier.End, earlier.Ended
		}
	}
	return t
}

// ensure returns the history's own record of a turn that [history.current] gave.
func (h *history) ensure(t *turnRecord) *turnRecord {
	if open := h.openTurn(t.Session); open != nil {
		return open
	}
	t.Number = 0
	return h.add(t)
}

func (h *history) unfinishedUndo() *undoRecord {
	if n := len(h.Undos); n > 0 && h.Undos[n-1].ongoing() {
		return h.Undos[n-1]
	}
	return nil
}

// Save keeps files and folders as they are now, so that undo can bring them back. The paths are
// absolute, and need not exist or lie in the work tree. why is the command or the tool that is
// about to destroy them. Save starts no process.
//
// After an error the caller must take it that nothing was kept. The error names the path at fault,
// and matches [git.ErrTooLarge] past the limits or [snapshot.ErrOff] if keeping is switched off.
func Save(ctx context.Context, p *project.Project, session, why string, paths []string) error {
	files, err := p.Snapshots().Save(ctx, paths)
	if err != nil || !files.Dirty() {
		return err
	}
	err = update(p, func(h *history) {
		t := h.ensure(h.current(p, session, ""))
		s := save{Number: 1, At: time.Now(), Why: label(why), Files: files.Ref()}
		if n := len(t.Saves); n > 0 {
			s.Number += t.Saves[n-1].Number
		}
		if t.Saves = append(t.Saves, s); len(t.Saves) > savesPerTurn {
			// The first ones hold the oldest work, and the last ones the newest.
			t.Saves = slices.Delete(t.Saves, savesPerTurn/2, savesPerTurn/2+1)
		}
	})
	if err != nil {
		return fmt.Errorf("cannot note what was saved: %w", err)
	}
	return nil
}

// CanSave stands in for [Save] in a dry run. It cannot foresee a folder that is not writable.
func CanSave(ctx context.Context, p *project.Project, paths []string) error {
	return p.Snapshots().CanSave(ctx, paths)
}
