package undo

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"pawl/internal/git"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/snapshot"
)

const (
	// namedLosses is how many lost files are remembered by name, and namedInCommand how many a
	// command spells out.
	namedLosses    = 20
	namedInCommand = 3
	// maxCandidates bounds the files that a stop looks into, and maxCompared the size of each.
	maxCandidates = 5000
	maxCompared   = 1 << 20
	// leastRewrite is the size below which rewriting an earlier turn's file is ordinary editing.
	leastRewrite = 200
)

// Loss is the older files that git has no copy of, and that one turn removed or mostly replaced.
type Loss struct {
	Turn    int       `json:"turn"`
	Session string    `json:"session"`
	At      time.Time `json:"at"`
	// Files names the first few of them, relative to the root, and Count says how many there are.
	Files []string `json:"files"`
	Count int      `json:"count"`
	// More means that there were too many files to look into, so that Count is a minimum.
	More bool `json:"more,omitzero"`
	// NotKept is how many of them pawl has no copy of either.
	NotKept int `json:"notKept,omitzero"`
}

// Losses returns what the work tree's turns destroyed and no undo has brought back, oldest first.
func Losses(p *project.Project) (losses []Loss) {
	for _, t := range load(p).Turns {
		if t.Loss != nil && !t.Undone {
			losses = append(losses, *t.Loss)
		}
	}
	return losses
}

// Names returns the first few of the files and then, if there are others, how many: "3 more".
func (l Loss) Names(most int) []string {
	names := slices.Clone(l.Files[:min(len(l.Files), most)])
	switch rest := strconv.Itoa(l.Count-len(names)) + " more"; {
	case l.More:
		return append(names, "at least "+rest)
	case l.Count > len(names):
		return append(names, rest)
	}
	return names
}

// Command returns the command that brings the files back when it is run in p's folder, or "" if
// pawl has a copy of none.
func (l Loss) Command(p *project.Project) string {
	if l.NotKept == l.Count && !l.More {
		return ""
	}
	command := proc.Self() + " undo " + strconv.Itoa(l.Turn)
	unprintable := func(name string) bool {
		return strconv.Quote(name) != `"`+name+`"` || strings.ContainsRune(name, utf8.RuneError)
	}
	tooMany := l.More || l.Count > min(len(l.Files), namedInCommand)
	if tooMany || slices.ContainsFunc(l.Files, unprintable) {
		return command + " --lost"
	}
	for _, name := range l.Files {
		if rel, err := filepath.Rel(p.Dir, absolute(p, name)); err == nil && !filepath.IsAbs(name) {
			name = filepath.ToSlash(rel)
		}
		command += " --path " + proc.Quote(name)
	}
	return command
}

// without returns what is left of a loss once some files are back, or nil.
func (l *Loss) without(back []string) *Loss {
	if l == nil {
		return nil
	}
	named := len(l.Files)
	isBack := func(name string) bool { return slices.Contains(back, name) }
	l.Files = slices.DeleteFunc(l.Files, isBack)
	if len(l.Files) == 0 {
		return nil
	}
	l.Count -= named - len(l.Files)
	return l
}

// lossOf returns what a closed turn destroyed, or nil.
func (h *history) lossOf(ctx context.Context, p *project.Project, t *turnRecord) *Loss {
	loss := &Loss{Turn: t.Number, Session: t.Session, At: t.Ended}
	files, more := h.lostFiles(ctx, p, t, maxCandidates)
	loss.More = more
	for _, c := range files {
		if loss.Count++; loss.Count <= namedLosses {
			loss.Files = append(loss.Files, c.Path)
		}
		if !c.canPutBack() {
			loss.NotKept++
		}
	}
	if loss.Count == 0 {
		return nil
	}
	return loss
}

// lostFiles finds the older work that a turn destroyed. It looks into at most that many files, and
// reports whether there were more.
func (h *history) lostFiles(
	ctx context.Context, p *project.Project, t *turnRecord, limit int,
) (lost []change, more bool) {
	origins := h.provenance(p, t)
	all, _ := t.changes(ctx, p, origins.open(t.End), func(c snapshot.Change) bool {
		held := c.From.Unknown || c.From.Uncommitted && (c.From.Size > 0 || c.From.IsRepository())
		if !held || c.From.Exists() && c.ModeOnly() || c.To.Unknown || madeByTools(c) {
			return false
		}
		limit--
		return limit >= 0
	})
	if len(all.files) == 0 || all.end == nil {
		return nil, false // So also after an error, since nothing can be said then.
	}
	isArtefact := p.Artefacts(all.start)
	isLost := func(c change) bool {
		switch {
		case isArtefact(c.Path) || c.byOther || ctx.Err() != nil:
			return false
		case c.unrecorded:
			return !c.now.Exists() || mostlyReplaced(ctx, p, all.end, c)
		case !c.To.Exists():
			return true
		}
		byPerson := origins.Of(ctx, c.Path) == Person
		if !c.From.Untracked && !c.From.Ignored {
			// Git has most of a tracked file. Only the discarding of the person's edit is a loss.
			return byPerson && !c.To.Uncommitted && all.start.Head == all.end.Head
		}
		// An ignored file that one turn wrote and the next rewrote is some tool's output.
		matters := byPerson || !c.From.Ignored && c.From.Size >= leastRewrite
		return matters && mostlyReplaced(ctx, p, all.end, c)
	}
	all.files = slices.DeleteFunc(all.files, func(c change) bool { return !isLost(c) })
	if len(all.files) == 0 {
		return nil, false
	}
	survives := all.survivors(ctx, p.Tree, t.Began)
	lost = slices.DeleteFunc(all.files, func(c change) bool { return survives[c.From.Content()] })
	return lost, limit < 0
}

// survivors tells which of the contents that the changes took away are still somewhere: at another
// path, or in a commit or a stash that was made since a time. After an error they count as lost.
func (all changes) survivors(ctx context.Context, tree *git.Tree, since time.Time) map[string]bool {
	survives := map[string]bool{}
	for _, c := range all.files {
		survives[c.From.Content()] = false
	}
	found := func(content string) {
		if _, wanted := survives[content]; wanted && content != "" {
			survives[content] = true
		}
	}
	_ = all.end.Diff(ctx, all.start, func(c snapshot.Change) bool {
		found(c.To.Content())
		return true
	})
	if tree != nil {
		objects, _ := tree.ObjectsSince(ctx, since)
		for object := range objects {
			found(object)
		}
	}
	return survives
}

// mostlyReplaced reports whether less than half of a file is still there. A large or binary file
// goes by its size alone, since a database is rewritten all the time without losing anything.
func mostlyReplaced(
	ctx context.Context, p *project.Project, end *snapshot.Snapshot, c change,
) bool {
	read := func() ([]byte, error) { return end.Read(ctx, c.Path, c.To) }
	if c.unrecorded {
		c.To = c.now
		read = func() ([]byte, error) { return os.ReadFile(absolute(p, c.Path)) }
	}
	if !c.From.IsRegular() {
		return false
	}
	shrunk := c.To.Uncommitted && c.To.Size < c.From.Size/2
	if max(c.From.Size, c.To.Size) > maxCompared {
		return shrunk
	}
	before, beforeErr := c.source.Read(ctx, c.Path, c.From)
	after, afterErr := read()
	if beforeErr != nil || afterErr != nil || bytes.IndexByte(before, 0) >= 0 {
		return shrunk
	}
	return survivingShare(string(before), string(after)) < 0.5
}

// survivingShare returns how much of a text another one still has. It counts words, so that
// reformatting loses nothing.
func survivingShare(before, after string) float64 {
	left := map[string]int{}
	for word := range strings.FieldsSeq(after) {
		left[word]++
	}
	total, survived := 0, 0
	for word := range strings.FieldsSeq(before) {
		total += len(word)
		if left[word] > 0 {
			left[word]--
			survived += len(word)
		}
	}
	if total == 0 {
		return 1
	}
	return float64(survived) / float64(total)
}
