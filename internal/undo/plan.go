package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/snapshot"
)

var (
	// ErrNothing means that there is nothing to undo or to redo.
	ErrNothing = errors.New("there is nothing to put back")
	// ErrNoPoint means that the history has no point of the name that was asked for.
	ErrNoPoint = errors.New("there is no such point")
)

// Request says what to put back. The zero value is all that the last turn changed.
type Request struct {
	// Point is a turn's number, to go back to how things were before that turn, or a save's, such
	// as "7.2", to bring back the files in it.
	Point string
	// Paths limits the undo to these absolute files and folders.
	Paths []string
	// Lost limits it to the older files that the turn destroyed.
	Lost bool
	// Redo takes back the last undo.
	Redo bool
	// Force also puts back the files that someone else has changed.
	Force bool
	// Session is the one whose agent asks, or "" for the person.
	Session string
}

// Reason says why a file is left as it is.
type Reason string

// The reasons for leaving a file.
const (
	ChangedSince   Reason = "changed-since"
	WrittenByOther Reason = "other-session"
	OnlyCopy       Reason = "only-copy"
	NotKept        Reason = "not-kept"
	CannotSave     Reason = "cannot-save"
	NotAFile       Reason = "not-a-file"
	Failed         Reason = "failed"
)

// YieldsToForce reports whether [Request.Force] puts back a file that is left for this reason.
func (r Reason) YieldsToForce() bool {
	return r == ChangedSince || r == WrittenByOther || r == OnlyCopy
}

// Left is a file that an undo does not put back.
type Left struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
	Error  string `json:"error,omitzero"`
}

// Plan is what an undo or a redo will do and, after [Run], what it did. Its paths are
// relative to the root, or absolute outside the work tree.
type Plan struct {
	// Point is what it goes back to, and is empty for a redo. Label is as in [Point].
	Point string `json:"point,omitzero"`
	Label string `json:"label,omitzero"`
	// Turns lists the turns that it reaches, the newest first.
	Turns    []int    `json:"turns"`
	Restored []string `json:"restored"`
	Removed  []string `json:"removed"`
	Left     []Left   `json:"left"`
	// HeadMoved means that those turns moved HEAD away from HeadWas. No undo moves it back.
	HeadMoved bool   `json:"headMoved"`
	HeadWas   string `json:"headWas,omitzero"`
	// Unfinished means that no stop was seen for one of the turns, so that it can hold
	// changes that others made after it.
	Unfinished bool `json:"unfinished,omitzero"`
	// OwnTurn means that it touches only what the asking session's open turn did.
	OwnTurn bool `json:"-"`

	project *project.Project
	request Request
	history *history
	// now is nil where git is unusable, and only saves can be put back.
	now *snapshot.Snapshot
	// only holds the paths that the request is limited to, or nil for all.
	only  map[string]bool
	steps map[string]change
	left  map[string]Reason
}

// Prepare works out what a request would do, and changes no file.
func Prepare(ctx context.Context, p *project.Project, request Request) (*Plan, error) {
	now, err := p.Snapshot(ctx)
	if err != nil && !errors.Is(err, git.ErrUnusable) {
		return nil, err
	}
	plan := &Plan{project: p, request: request, history: load(p), now: now}
	own := plan.history.current(p, request.Session, "")
	if request.Session != "" && own.Start != "" {
		own = plan.history.ensure(own)
		own.End, own.Ended = "", time.Time{} // It is under way, whatever was assumed.
	}
	switch {
	case request.Redo:
		err = plan.redo(ctx)
	case request.Point != "":
		err = plan.goBackTo(ctx, request.Point)
	default:
		err = plan.undoLast(ctx)
	}
	if err != nil {
		return nil, err
	}
	plan.summarise()
	return plan, nil
}

func (plan *Plan) reset() {
	*plan = Plan{
		project: plan.project, request: plan.request, history: plan.history, now: plan.now,
		steps: map[string]change{}, left: map[string]Reason{},
	}
	for _, path := range plan.request.Paths {
		plan.limitTo(plan.project.Snapshots().Name(path))
	}
}

func (plan *Plan) limitTo(path string) {
	if plan.only == nil {
		plan.only = map[string]bool{}
	}
	plan.only[path] = true
}

// wants reports whether the request covers a path, by itself or through a folder above it.
func (plan *Plan) wants(path string) bool {
	for plan.only != nil && !plan.only["."] && !plan.only[path] {
		end := strings.LastIndexAny(path, `/\`)
		if end < 0 {
			return false
		}
		path = path[:end]
	}
	return true
}

// isPartial reports whether the request leaves the rest of its turns as they are.
func (plan *Plan) isPartial() bool {
	return plan.only != nil || strings.Contains(plan.Point, ".")
}

// undoLast finds the last turn that still has something to put back. After an undo that was
// killed, it finishes that one, and with force it finishes one that left files.
func (plan *Plan) undoLast(ctx context.Context) error {
	whole := plan.request.Paths == nil && !plan.request.Lost
	if u := plan.history.unfinishedUndo(); u != nil && whole && len(u.Turns) > 0 {
		return plan.goBackTo(ctx, strconv.Itoa(u.Turns[len(u.Turns)-1]))
	}
	for _, t := range slices.Backward(plan.history.Turns) {
		var err error
		switch {
		case plan.isDone(t):
			continue
		case t.Undone:
			oldest := slices.IndexFunc(plan.history.Turns,
				func(t *turnRecord) bool { return t.Forcible })
			err = plan.goBackTo(ctx, strconv.Itoa(plan.history.Turns[oldest].Number))
		default:
			err = plan.undoTurns(ctx, t)
		}
		if err != nil || len(plan.steps)+len(plan.left) > 0 {
			return err
		}
	}
	return ErrNothing
}

// isDone reports whether an earlier undo has put back all of a turn that this one could.
func (plan *Plan) isDone(t *turnRecord) bool {
	return t.Undone && (!t.Forcible || !plan.request.Force)
}

func (plan *Plan) goBackTo(ctx context.Context, point string) error {
	turn, saved, isSave := strings.Cut(point, ".")
	number, _ := strconv.Atoi(turn) // No turn has the number 0.
	i := plan.history.index(number)
	if i < 0 {
		return fmt.Errorf("%w as %q", ErrNoPoint, point)
	}
	target := plan.history.Turns[i]
	if !isSave {
		later := slices.Clone(plan.history.Turns[i+1:])
		later = slices.DeleteFunc(later, plan.isDone)
		return plan.undoTurns(ctx, append([]*turnRecord{target}, later...)...)
	}
	i = slices.IndexFunc(target.Saves, func(s save) bool { return strconv.Itoa(s.Number) == saved })
	if i < 0 {
		return fmt.Errorf("%w as %q", ErrNoPoint, point)
	}
	plan.reset()
	plan.Point, plan.Label, plan.OwnTurn = point, target.Saves[i].Why, plan.isOwn(target)
	files := span{Saves: target.Saves[i : i+1]}.savedFiles(plan.project)
	for _, c := range files {
		if c.From.Exists() {
			plan.consider(target.span, c)
		}
	}
	return nil
}

func (plan *Plan) isOwn(t *turnRecord) bool {
	return t.Open && t.Session == plan.request.Session && t.Session != ""
}

// undoTurns plans the undo of some turns, which are given with the oldest first.
func (plan *Plan) undoTurns(ctx context.Context, turns ...*turnRecord) error {
	plan.reset()
	oldest := turns[0]
	plan.Point, plan.Label = strconv.Itoa(oldest.Number), oldest.Prompt
	plan.OwnTurn = len(turns) == 1 && plan.isOwn(oldest)
	if plan.request.Lost {
		plan.limitTo("") // This matches nothing, for a turn that lost nothing.
		lost, _ := plan.history.lostFiles(ctx, plan.project, oldest, math.MaxInt)
		for _, c := range lost {
			plan.limitTo(c.Path)
		}
	}
	for _, t := range slices.Backward(turns) {
		all, err := t.changes(ctx, plan.project, plan.now, nil)
		if err != nil {
			return fmt.Errorf("turn %d: %w", t.Number, err)
		}
		if len(all.files) == 0 && t != oldest {
			continue
		}
		plan.Turns = append(plan.Turns, t.Number)
		plan.Unfinished = plan.Unfinished || !t.sawStop() && !plan.isOwn(t)
		if all.start != nil && all.start.Head != all.end.Head {
			plan.HeadMoved, plan.HeadWas = true, all.start.Head
		}
		for _, c := range all.files {
			plan.consider(t.span, c)
		}
	}
	return nil
}

func (plan *Plan) redo(ctx context.Context) error {
	if len(plan.history.Undos) == 0 {
		return ErrNothing
	}
	plan.reset()
	last := plan.history.Undos[len(plan.history.Undos)-1]
	all, err := last.changes(ctx, plan.project, plan.now, nil)
	for _, c := range all.files {
		plan.consider(last.span, c)
	}
	own := plan.history.openTurn(plan.request.Session)
	plan.Turns = last.Turns
	plan.OwnTurn = own != nil && last.Session == own.Session && !last.Began.Before(own.Began)
	return err
}

// consider adds the undoing of one change to the plan. Changes to a file come newest first, so
// each meets the file as the steps so far would leave it.
func (plan *Plan) consider(s span, c change) {
	if !plan.wants(c.Path) {
		return
	}
	current := c.now
	c.began = s.Began
	later, planned := plan.steps[c.Path]
	if planned {
		current, c.now = later.From, later.now
	}
	isBack, untouched := current.Same(c.From), current.Same(c.To)
	if c.unrecorded && !planned {
		isBack = !c.From.Unknown && plan.project.Snapshots().Holds(c.Path, c.From)
		untouched = s.ongoing() || !current.Modified().After(s.Ended)
	}
	delete(plan.left, c.Path)
	switch {
	case isBack && !c.From.Unknown:
	case c.From.IsRepository() || current.IsRepository() || strings.HasSuffix(c.Path, "/"):
		plan.left[c.Path] = NotAFile
	case !c.canPutBack():
		plan.left[c.Path] = NotKept
	case !untouched && !plan.request.Force:
		plan.left[c.Path] = ChangedSince
	case c.byOther && !plan.request.Force:
		plan.left[c.Path] = WrittenByOther
	case c.onlyCopy && !plan.request.Force:
		plan.left[c.Path] = OnlyCopy
	default:
		plan.steps[c.Path] = c
		plan.OwnTurn = plan.OwnTurn && untouched && !c.byOther
	}
}

// needsSaving reports whether a step would destroy bytes that no snapshot has.
func (plan *Plan) needsSaving(c change) bool {
	return c.unrecorded || c.now.Exists() && !plan.now.HasBytes(c.now)
}

// summarise fills in the lists. It leaves out the steps that would destroy more than can be saved.
func (plan *Plan) summarise() {
	var files, bytes int64
	for _, path := range slices.Sorted(maps.Keys(plan.steps)) {
		c := plan.steps[path]
		if plan.needsSaving(c) {
			if files == snapshot.MaxSavedFiles || bytes+c.now.Size > snapshot.MaxSavedBytes {
				plan.left[path] = CannotSave
				delete(plan.steps, path)
				continue
			}
			files, bytes = files+1, bytes+c.now.Size
		}
		if c.From.Exists() {
			plan.Restored = append(plan.Restored, path)
		} else {
			plan.Removed = append(plan.Removed, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(plan.left)) {
		plan.Left = append(plan.Left, Left{Path: path, Reason: plan.left[path]})
	}
}
