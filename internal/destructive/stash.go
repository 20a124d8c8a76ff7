package destructive

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/git"
	"pawl/internal/shell"
	"pawl/internal/snapshot"
)

// stash is one entry of a repository's stash list, which all of its worktrees share.
type stash struct {
	// commit is "" for an entry that the line itself makes.
	commit string
	// seconds is its date, and subject is what git stash list says of it.
	seconds, subject string
	// files are what an entry of the line's own holds.
	files []file
	// applied means that the line has applied it.
	applied bool
}

func (t *workTree) readStashes() *[]stash {
	var stashes []stash
	for line := range strings.Lines(t.ask("log", "-g", "--format=%H %ct %gs", "refs/stash", "--")) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(f) == 3 {
			stashes = append(stashes, stash{commit: f[0], seconds: f[1], subject: f[2]})
		}
	}
	return &stashes
}

// lastingStash returns the latest stash as a revision that outlasts the line, if it does.
func (l *gitLine) lastingStash() []string {
	if l.dropsStash {
		return nil
	}
	return []string{"refs/stash"}
}

func (j *judgement) stash(g gitCommand) {
	o := g.read("m|message= u|include-untracked a|all k|keep-index S|staged p|patch")
	switch verb := when(o.Dashes != 0, o.Word(0)); verb {
	case "", "push":
		j.pushStash(g, o, o.After(min(len(verb), 1)))
	case "save":
		j.pushStash(g, o, nil)
	case "pop", "apply":
		if verb == "pop" {
			j.popStash(g, o.Word(1))
			j.line.dropsStash = true
		}
		j.line.appliesStash = true
		j.line.note(g, func(t *workTree) { t.applyStash(o.Word(1), verb == "pop") })
	case "drop":
		j.dropStashes(g, o.Word(1))
	case "clear":
		j.dropStashes(g, shell.Hole)
	}
}

// pushStash stops the stashing of another agent's edits, which would vanish from under it.
func (j *judgement) pushStash(g gitCommand, o shell.Options, pathspecs []shell.Word) {
	split := func(t *workTree) (taken, left []file) {
		selects := t.pathspecs(g, pathspecs)
		for _, f := range t.changes {
			selected, _ := selects(f.path)
			stays := f.untracked && !o.Has("include-untracked", "all") ||
				f.ignored && !o.Has("all") || o.Has("patch") || o.Has("staged") && !f.staged
			if selected && !stays {
				taken = append(taken, f)
			} else {
				left = append(left, f)
			}
		}
		return taken, left
	}
	if tree := git.Find(g.Dir); g.located && tree != nil && len(j.Turn.ByOthers(tree.Root)) > 0 {
		t := j.open(tree)
		t.current()
		taken, _ := split(t)
		var others []string
		for _, f := range taken {
			if j.Turn.ByOthers(t.root)[f.path] {
				others = append(others, f.path)
			}
		}
		j.report(when(len(others) > 0, gitStashOthers), others...)
	}
	j.line.note(g, func(t *workTree) {
		var taken []file
		if taken, t.changes = split(t); len(taken) > 0 {
			*t.stashes() = slices.Insert(*t.stashes(), 0, stash{files: taken})
		}
	})
}

// stashIndex reads stash@{2}, 2 or nothing. It gives -1 for a name that is not known.
func stashIndex(name string) int {
	name = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "stash"), "@{"), "}")
	index, err := strconv.Atoi(cmp.Or(name, "0"))
	if err != nil {
		return -1
	}
	return index
}

// applyStash brings an entry's files into the work tree.
func (t *workTree) applyStash(name string, drops bool) {
	stashes, i := t.stashes(), max(stashIndex(name), 0)
	if i >= len(*stashes) {
		return
	}
	entry := &(*stashes)[i]
	entry.applied = true
	for _, f := range t.stashedFiles(*entry) {
		f.older = f.older && drops // An entry that is only applied keeps its copy.
		t.changes = append(t.changes, f)
	}
	if drops {
		*stashes = slices.Delete(*stashes, i, i+1)
	}
}

// unapplyStashes notes that a discard has taken back what the line applied.
func (t *workTree) unapplyStashes() {
	for i := range *t.stashes() {
		(*t.stashes())[i].applied = false
	}
}

func (t *workTree) stashedFiles(s stash) []file {
	if s.commit == "" {
		return s.files
	}
	var files []file
	for i, revisions := range stashDiffs(s) {
		names := t.ask(append([]string{"diff-tree", "-r", "-z", "--name-only"}, revisions...)...)
		for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
			files = append(files, file{
				path: filepath.Join(t.root, name), untracked: i > 0, source: s.commit,
				older: t.predatesTurn(s.commit, s.seconds),
			})
		}
	}
	return files
}

// stashDiffs gives git diff-tree's arguments for an entry's tracked changes, and then for its
// untracked files, which a third parent holds.
func stashDiffs(s stash) [2][]string {
	return [2][]string{{s.commit + "^", s.commit}, {"--root", "--no-commit-id", s.commit + "^3"}}
}

// popStash stops the popping of another worktree's entry. Of any other it notes the files from
// before the turn, whose only copy the work tree will then have.
func (j *judgement) popStash(g gitCommand, name string) {
	tree := git.Find(g.Dir)
	if tree == nil || !g.located {
		return
	}
	t := j.open(tree)
	t.current()
	stashes, i := *t.stashes(), stashIndex(name)
	if i < 0 || i >= len(stashes) || stashes[i].commit == "" {
		return
	}
	entry := stashes[i]
	for _, other := range tree.Worktrees() {
		if other.Root != tree.Root && j.open(other).fits(entry) && !t.fits(entry) {
			j.report(gitStashForeign, entry.subject)
		}
	}
	if t.predatesTurn(entry.commit, entry.seconds) {
		for _, f := range t.stashedFiles(entry) {
			move := Move{From: t.stashPlace(entry.commit), To: f.path}
			j.line.unstashed = append(j.line.unstashed, move)
		}
	}
}

// fits reports whether an entry was made on the work tree's branch or, where HEAD was detached,
// on its commit.
func (t *workTree) fits(s stash) bool {
	rest, _ := cutAnyPrefix(strings.TrimPrefix(s.subject, "WIP "), "On on")
	branch, _, _ := strings.Cut(strings.TrimSpace(rest), ":")
	if current := t.git.Branch(); current != "" || branch != "(no branch)" {
		return current != "" && current == branch
	}
	commits := t.resolve("HEAD", s.commit+"^")
	return commits[0] == commits[1]
}

// stashPlace is a path that stands for an entry, as the place that its files are moved from.
func (t *workTree) stashPlace(commit string) string {
	return filepath.Join(t.git.CommonDir, "refs", "stash", commit)
}

// holdsPoppedWork reports whether an earlier call took a file out of an older stash, and git has
// no copy of that now. The entry stays after a conflict, and the file may have been committed.
func (t *workTree) holdsPoppedWork(f file) bool {
	origin := t.j.origin(f.path)
	commit := filepath.Base(origin)
	if t.git == nil || origin != t.stashPlace(commit) || t.start() == nil ||
		slices.ContainsFunc(*t.stashes(), func(s stash) bool { return s.commit == commit }) {
		return false
	}
	versions := t.resolve(t.start().head+":"+t.rel(f.path), "HEAD:"+t.rel(f.path))
	return versions[0] == versions[1]
}

// dropStashes judges the dropping of the entry with that name, or of all if it is not known.
func (j *judgement) dropStashes(g gitCommand, name string) {
	j.line.dropsStash = true
	j.inspect(g, gitStashDrop, func(t *workTree) {
		t.current()
		stashes := t.stashes()
		from, to := 0, len(*stashes)
		if i := stashIndex(name); i >= 0 {
			from, to = min(i, to), min(i+1, to)
		}
		for _, entry := range (*stashes)[from:to] {
			if !entry.applied && !j.outOfTime() && !t.isApplied(entry) {
				j.weigh(t, t.stashedFiles(entry), loss{rule: gitStashDrop})
			}
		}
		*stashes = slices.Delete(*stashes, from, to)
	})
}

// isApplied reports whether the work tree holds an entry's changes.
func (t *workTree) isApplied(s stash) bool {
	if s.commit == "" {
		return false
	}
	var patch string
	for _, revisions := range stashDiffs(s) {
		out, _ := t.try("", append([]string{"diff-tree", "-p", "--binary", "-U1"}, revisions...)...)
		patch += when(out != "", out+"\n")
	}
	if _, ok := t.try(patch, "apply", "--reverse", "--check", "--whitespace=nowarn"); ok {
		return true
	}
	return t.hasAddedLines(patch)
}

// hasAddedLines reports whether each file in a patch gains lines, and has all of them in the work
// tree. That is so after an entry was applied with a conflict, or beside other edits.
func (t *workTree) hasAddedLines(patch string) bool {
	for section := range strings.SplitSeq("\n"+patch, "\ndiff --git ") {
		if section == "" {
			continue
		}
		_, rest, _ := strings.Cut(section, "\n+++ b/")
		name, hunks, _ := strings.Cut(rest, "\n")
		content := t.readSmall(strings.TrimSuffix(name, "\t"))
		added := 0
		for line := range strings.Lines(hunks) {
			if text, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "+"); ok {
				if !content[text] {
					return false
				}
				added++
			}
		}
		if added == 0 {
			return false
		}
	}
	return patch != ""
}

// readSmall returns the lines of a file in the work tree, or none if it is large or missing.
func (t *workTree) readSmall(rel string) map[string]bool {
	lines, path := map[string]bool{}, filepath.Join(t.root, rel)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > snapshot.MaxFileSize {
		return lines
	}
	data, _ := os.ReadFile(path) // A file that cannot be read has no lines.
	for line := range strings.Lines(string(data)) {
		lines[strings.TrimRight(line, "\r\n")] = true
	}
	return lines
}
