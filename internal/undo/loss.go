package undo

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/text"
	"pawl/internal/turn"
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

// Names names at most that many of the files on one line: "a, b and 3 more".
func (l Loss) Names(most int) string {
	names := slices.Clone(l.Files[:min(len(l.Files), most)])
	if l.Count > len(names) {
		names = append(names, strconv.Itoa(l.Count-len(names))+" more")
	}
	return text.List(names, len(names))
}

// Command returns the command that brings the files back when it is run in p's folder, or "" if
// pawl has a copy of none.
func (l Loss) Command(p *project.Project) string {
	if l.NotKept == l.Count {
		return ""
	}
	command := proc.Self() + " undo " + strconv.Itoa(l.Turn)
	unprintable := func(name string) bool { return strconv.Quote(name) != `"`+name+`"` }
	if l.Count > min(len(l.Files), namedInCommand) || slices.ContainsFunc(l.Files, unprintable) {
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

func absolute(p *project.Project, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Root(), name)
}

// without returns what is left of a loss once some files are back, or nil.
func (l *Loss) without(back []string) *Loss {
	if l == nil {
		return nil
	}
	named := len(l.Files)
	l.Files = slices.DeleteFunc(l.Files, func(name string) bool { return slices.Contains(back, name) })
	if len(l.Files) == 0 {
		return nil
	}
	l.Count -= named - len(l.Files)
	return l
}

// lossOf returns what a closed turn destroyed, or nil.
func (h *history) lossOf(ctx context.Context, p *project.Project, t *turnRecord) *Loss {
	loss := &Loss{Turn: t.Number, Session: t.Session, At: t.Ended}
	for _, c := range h.lostFiles(ctx, p, t) {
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

// lostFiles finds the older work that a turn destroyed.
func (h *history) lostFiles(ctx context.Context, p *project.Project, t *turnRecord) []change {
	origins := h.provenance(p, t, "")
	start, end := origins.open(t.Start), origins.open(t.End)
	if start == nil || end == nil {
		return nil
	}
	candidates := candidatesForLoss(ctx, p, t, start, end)
	if len(candidates) == 0 {
		return nil
	}
	isArtefact := p.Artefacts(start)
	byOthers := writtenDuring(p, t.span, func(w turn.Write) bool { return w.Session != t.Session })
	return slices.DeleteFunc(candidates, func(c change) bool {
		switch {
		case isArtefact(c.Path) || byOthers[c.Path] || ctx.Err() != nil:
			return true
		case c.unrecorded:
			return c.now.Exists() && !mostlyReplaced(ctx, p, end, c)
		case !c.To.Exists():
			return false
		}
		byPerson := origins.ofOlder(ctx, c.Path, c.From) == Person
		if !c.From.Untracked && !c.From.Ignored {
			// Git has most of a tracked file. Only the discarding of the person's edit is a loss.
			return !byPerson || c.To.Uncommitted || start.Head != end.Head
		}
		// An ignored file that a turn wrote and the next one rewrote is some tool's output.
		return !byPerson && (c.From.Ignored || c.From.Size < leastRewrite) || !mostlyReplaced(ctx, p, end, c)
	})
}

// candidatesForLoss lists the uncommitted files of a turn's start that its end has nowhere.
func candidatesForLoss(
	ctx context.Context, p *project.Project, t *turnRecord, start, end *snapshot.Snapshot,
) (candidates []change) {
	saved, contents := t.savedFiles(p), map[string]bool{}
	_ = end.Compare(ctx, start, func(c snapshot.Change) bool { // What was found so far is still true.
		wasWork := c.From.Uncommitted && (c.From.Size > 0 || c.From.IsRepository()) &&
			c.From.Version.Object() != c.To.Version.Object() && !c.To.Unknown
		if (wasWork || vanished(p, c)) && !madeByTools(c) {
			found := change{Change: c, source: start}
			if kept, ok := saved[c.Path]; ok && !found.canPutBack() {
				found.From, found.source = kept.From, kept.source
			}
			delete(saved, c.Path)
			candidates, contents[c.From.Content()] = append(candidates, found), false
		}
		return len(candidates) < maxCandidates
	})
	if len(candidates) > 0 {
		_ = end.Diff(ctx, start, func(c snapshot.Change) bool { // Without it a move counts as a loss.
			if _, wanted := contents[c.To.Content()]; wanted && c.To.Exists() {
				contents[c.To.Content()] = true
			}
			return true
		})
	}
	for name, c := range saved {
		older := c.From.Size > 0 && c.From.Modified().Before(t.Began)
		if older && uncommitted(ctx, start, name).Unknown && !madeByTools(c.Change) {
			candidates = append(candidates, c)
		}
	}
	slices.SortFunc(candidates, func(a, b change) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(candidates, func(c change) bool {
		return contents[c.From.Content()] || savedWithin(saved, c.Path)
	})
}

// madeByTools reports whether a file can be made again, so that losing it is no news.
func madeByTools(c snapshot.Change) bool {
	if filepath.IsAbs(c.Path) {
		return fspath.Holds(fspath.Resolve(os.TempDir()), c.Path)
	}
	tracked := !c.From.Untracked && !c.From.Ignored
	name := path.Base(c.Path)
	return !tracked && !strings.HasPrefix(name, ".env") && (generated.Holds(c.Path) || generated.IsFile(name))
}

// mostlyReplaced reports whether less than half of a file is still there. A large or binary file
// goes by its size alone, since a database is rewritten all the time without losing anything.
func mostlyReplaced(ctx context.Context, p *project.Project, end *snapshot.Snapshot, c change) bool {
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
