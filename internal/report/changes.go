package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/text"
	"pawl/internal/undo"
)

// maxCommits bounds the commits that a report lists.
const maxCommits = 500

// Commit is one commit of the work.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
}

// changes returns the files and commits of the work, and settles the scope's Base.
func (g *gatherer) changes() (files []string, commits []Commit) {
	now, err := g.project.Snapshot(g.ctx)
	if err != nil {
		return nil, nil
	}
	turns := slices.DeleteFunc(undo.Points(g.ctx, g.project), func(t undo.Point) bool {
		return t.Saved || t.Undone || !g.scope.covers(t.At, g.scope.Branch, t.Session)
	})
	if now.Head != "" {
		if g.scope.Base == "" {
			g.scope.Base = g.findBase(now.Head, turns)
		}
		commits = g.commits()
	}
	if g.scope.Session != "" { // The tree also holds what other sessions did.
		for _, t := range turns {
			files = append(files, t.Files...)
		}
		slices.Sort(files)
		return slices.Compact(files), commits
	}
	from, err := g.project.Snapshots().OfCommit(g.ctx, g.scope.Base)
	if err == nil {
		var changes project.Changes
		changes, err = g.project.Changes(g.ctx, from, now)
		changes.Files = slices.DeleteFunc(changes.Files, func(c snapshot.Change) bool {
			isByTurn := func(t undo.Point) bool { return slices.Contains(t.Files, c.Path) }
			return g.predatesScope(c.To) && !slices.ContainsFunc(turns, isByTurn)
		})
		files = changes.Paths()
	}
	g.noteUnreadable(err, "doctor")
	return files, commits
}

// predatesScope reports whether a file is uncommitted work from before the time that was asked for.
func (g *gatherer) predatesScope(f snapshot.File) bool {
	return !g.scope.byBranch && f.Uncommitted && f.Exists() && f.Modified().Before(g.scope.Since)
}

// findBase returns the commit on which the earliest turn, workflow or merge of the work began. For
// a report from a given time on, it returns the last commit before that time.
func (g *gatherer) findBase(head string, turns []undo.Point) string {
	tree := g.project.Tree
	if !g.scope.byBranch && g.scope.Session == "" {
		before := "--before=" + g.scope.Since.Format(time.RFC3339)
		base, _ := tree.Run(g.ctx, "rev-list", "-1", "--first-parent", before, head)
		return base
	}
	var starts []string
	for _, t := range turns {
		starts = append(starts, t.Head)
	}
	for _, s := range g.workflows {
		starts = append(starts, s.Pawl.Base)
	}
	if g.board != nil {
		for _, w := range g.board.Workers {
			if w.Commit != "" {
				before, _ := tree.Run(g.ctx, "rev-parse", "--verify", "--quiet", w.Commit+"^")
				starts = append(starts, before)
			}
		}
	}
	base := head
	for _, start := range slices.Compact(starts) {
		isID := start != "" && strings.Trim(start, "0123456789abcdef") == "" // It is from a file.
		if isID && start != base && tree.IsAncestor(g.ctx, start, base) {
			base = start
		}
	}
	return base
}

// commits lists those after the scope's Base. A session's end with the last that pawl saw of it.
func (g *gatherer) commits() (commits []Commit) {
	args := []string{"log", "-z", "--format=%h %s", "-" + strconv.Itoa(maxCommits), "HEAD"}
	if g.scope.Base != "" {
		args = append(args, "^"+g.scope.Base)
	}
	if g.scope.Session != "" && len(g.entries) > 0 {
		args = append(args, "--until="+g.entries[len(g.entries)-1].Time.Format(time.RFC3339))
	}
	lines, _ := g.project.Tree.List(g.ctx, append(args, "--")...)
	for _, line := range lines {
		id, subject, _ := strings.Cut(line, " ")
		commits = append(commits, Commit{id, subject})
	}
	return commits
}

// namedLosses is how many of a turn's lost files are named. The others are counted.
const namedLosses = 7

// lostFiles lists the older work that turns destroyed, and that has not been brought back.
func (g *gatherer) lostFiles() (needs []Need) {
	for _, loss := range undo.Losses(g.project) {
		if !g.scope.covers(loss.At, g.scope.Branch, loss.Session) {
			continue
		}
		amount := text.Count(loss.Count, "file")
		if loss.More {
			amount = "at least " + amount
		}
		title := "A turn destroyed " + amount + " that git has no copy of"
		if loss.NotKept > 0 {
			title += fmt.Sprintf(", and pawl has none of %d", loss.NotKept)
		}
		needs = append(needs, Need{
			Kind: LostFiles, Title: title, Subjects: loss.Names(namedLosses), At: loss.At,
			Command: loss.Command(g.project),
		})
	}
	return needs
}
