package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/store"
)

// lockTimeout bounds the wait for another undo in the same work tree.
const lockTimeout = 30 * time.Second

// Run prepares a request and carries it out, and returns what it did.
//
// It first records all that it is about to replace, and changes nothing if it cannot. After that
// each file is replaced in one step. So if the process is killed or the disk fills up, running the
// request again finishes it, and a redo takes back as much as was done.
func Run(ctx context.Context, p *project.Project, request Request) (*Plan, error) {
	if p.Snapshots().Kept.Off {
		return nil, fmt.Errorf("%w (undo.enabled), so there could be no redo", snapshot.ErrOff)
	}
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	unlock, err := store.Lock(waiting, p.TreePath("undoing.lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	plan, err := Prepare(ctx, p, request)
	if err != nil {
		return nil, err
	}
	if err := plan.recordStart(ctx); err != nil {
		return nil, fmt.Errorf("nothing was changed, as saving what is there failed: %w", err)
	}
	plan.putBack(ctx)
	return plan, plan.recordEnd(ctx)
}

// recordStart notes on disk how to take the plan back.
func (plan *Plan) recordStart(ctx context.Context) error {
	p, request := plan.project, plan.request
	record := &undoRecord{span: span{Session: request.Session}}
	if plan.now != nil {
		if !plan.now.IsStored() {
			return fmt.Errorf("cannot write to %s", p.Snapshots().Dir)
		}
		record.Start = plan.now.Ref()
	}
	var unsaved []string
	for path, c := range plan.steps {
		if plan.needsSaving(c) || request.Redo && request.Force {
			unsaved = append(unsaved, absolute(p, path))
		}
	}
	if request.Redo {
		if len(unsaved) == 0 {
			return nil // The turn that was undone can be undone again.
		}
		return Save(ctx, p, request.Session, "pawl undo --redo", unsaved)
	}
	if len(unsaved) > 0 {
		files, err := p.Snapshots().Save(ctx, unsaved)
		if err != nil {
			return err
		}
		record.Saves = []save{{Files: files.Ref()}}
	}
	if record.Began = time.Now(); !plan.isPartial() {
		record.Turns = plan.Turns
	}
	return store.Update(historyPath(p), store.Save, func(h *history) {
		for _, t := range plan.history.Turns {
			if t.Open && plan.now != nil && slices.Contains(record.Turns, t.Number) {
				plan.fixEnd(h, t)
			}
		}
		if killed := h.unfinishedUndo(); killed != nil {
			killed.Saves = append(killed.Saves, record.Saves...)
			killed.Turns = append(killed.Turns, record.Turns...)
		} else if len(plan.steps) > 0 {
			h.Undos = append(h.Undos, record)
		}
	})
}

// fixEnd closes an open turn that is being undone, so that the undo is no part of it. The asking
// session goes on in a new turn.
func (plan *Plan) fixEnd(h *history, t *turnRecord) {
	stored := h.ensure(t)
	if t.ongoing() {
		stored.endAt(plan.now)
	}
	stored.Open = false
	if t.Session == plan.request.Session && t.Session != "" {
		rest := span{Session: t.Session, Began: t.Began, Start: plan.now.Ref()}
		h.add(&turnRecord{span: rest, Prompt: t.Prompt})
	}
}

// putBack makes the changes. Removals go first, since a folder may stand where a file belongs.
func (plan *Plan) putBack(ctx context.Context) {
	if plan.now != nil {
		_ = plan.now.ClearLeftovers() // They do no harm but to git status.
	}
	fails := func(path string) bool {
		c := plan.steps[path]
		err := ctx.Err()
		if err == nil {
			err = c.source.Restore(ctx, path, c.From)
		}
		if named, ok := errors.AsType[*fs.PathError](err); ok && named.Path == path {
			err = named.Err
		}
		if err != nil {
			plan.Left = append(plan.Left, Left{Path: path, Reason: Failed, Error: err.Error()})
		}
		return err != nil
	}
	made := map[string]bool{}
	for _, path := range plan.Removed {
		made[path] = isBornAfter(absolute(plan.project, path), plan.steps[path].began)
	}
	plan.Removed = slices.DeleteFunc(plan.Removed, fails)
	for _, path := range plan.Removed {
		// Snapshots hold no folders. An old one was there to take a new file, unless a file
		// belongs in its place. One with an old file in it was moved here.
		plan.project.Snapshots().RemoveEmptyFolders(path, func(folder string) bool {
			return made[path] && !isBornAfter(folder, plan.steps[path].began) &&
				!plan.restoresAbove(path)
		})
	}
	plan.Restored = slices.DeleteFunc(plan.Restored, fails)
}

// isBornAfter reports whether a file or folder was created after a time, or may have been.
func isBornAfter(path string, t time.Time) bool {
	born, known := fspath.Born(path)
	return !known || born.After(t.Add(-clockTick))
}

// recordEnd notes that the plan has been carried out. After a failure the turns stay as they
// were, so that the same command tries again.
func (plan *Plan) recordEnd(ctx context.Context) error {
	p := plan.project
	var after *snapshot.Snapshot
	if plan.now != nil {
		var err error
		if after, err = p.Snapshot(ctx); err != nil {
			return err
		}
	}
	complete := !slices.ContainsFunc(plan.Left, func(l Left) bool { return l.Reason == Failed })
	forcible := slices.ContainsFunc(plan.Left, func(l Left) bool { return l.Reason.YieldsToForce() })
	return store.Update(historyPath(p), store.Save, func(h *history) {
		before := plan.now
		if u := h.unfinishedUndo(); u != nil && complete && !plan.request.Redo {
			before, _ = p.Snapshots().OpenRef(u.Start)
			u.endAt(after)
		}
		if plan.request.Redo && complete && !plan.isPartial() && len(h.Undos) > 0 {
			h.Undos = h.Undos[:len(h.Undos)-1]
		}
		for _, t := range h.Turns {
			if slices.Contains(plan.Turns, t.Number) && complete && !plan.isPartial() {
				t.Undone = !plan.request.Redo
			} else if !plan.request.Redo {
				t.Loss = t.Loss.without(plan.Restored)
			}
			if !plan.isPartial() {
				t.Forcible = forcible && t.Undone && slices.Contains(plan.Turns, t.Number)
			}
			// A turn that has done nothing so far must not seem to have done this.
			if t.ongoing() && before != nil && !differs(ctx, p, t.Start, before) {
				t.Start = after.Ref()
			}
		}
	})
}

// Point is something that an undo can go back to: a turn, or the files that were saved in one.
type Point struct {
	// Name is what [Request.Point] takes.
	Name    string    `json:"point"`
	At      time.Time `json:"at"`
	Session string    `json:"session"`
	// Label is the start of the turn's prompt, or of the command that the files were saved from.
	Label string   `json:"label"`
	Files []string `json:"files"`
	Saved bool     `json:"saved,omitzero"`
	// Open means that no stop has been seen for the turn.
	Open   bool `json:"open,omitzero"`
	Undone bool `json:"undone,omitzero"`
	// Head is the commit on which the turn began, if that is known.
	Head string `json:"head,omitzero"`
}

// Points lists the work tree's points, the last turn first and each followed by its saves.
func Points(ctx context.Context, p *project.Project) []Point {
	now, _ := p.Snapshot(ctx) // Without it only the saves are listed.
	points := []Point{}
	for _, t := range slices.Backward(load(p).Turns) {
		point := Point{
			Name: strconv.Itoa(t.Number), At: t.Began, Session: t.Session, Label: t.Prompt,
			Open: t.Open, Undone: t.Undone,
		}
		if start, err := p.Snapshots().OpenRef(t.Start); err == nil {
			point.Head = start.Head
		}
		all, _ := t.changes(ctx, p, now, nil) // Once its snapshots are gone, it lists none.
		for _, c := range all.files {
			point.Files = append(point.Files, c.Path)
		}
		points = append(points, point)
		for i, s := range slices.Backward(t.Saves) {
			saved := Point{
				Name: fmt.Sprintf("%d.%d", t.Number, s.Number), At: s.At, Session: t.Session,
				Label: s.Why, Saved: true,
			}
			for path, c := range (span{Saves: t.Saves[i : i+1]}).savedFiles(p) {
				if c.From.Exists() {
					saved.Files = append(saved.Files, path)
				}
			}
			slices.Sort(saved.Files)
			points = append(points, saved)
		}
	}
	return slices.DeleteFunc(points, func(point Point) bool { return len(point.Files) == 0 })
}
