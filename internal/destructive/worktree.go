package destructive

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"pawl/internal/fspath"
	"pawl/internal/git"
)

// maxFiles bounds the uncommitted files that one removal is judged by.
const maxFiles = 50_000

var errTooMany = errors.New("it takes more than the limit of 50,000 uncommitted files")

// file is a path that git has no copy of as it is now.
type file struct {
	// path is absolute.
	path               string
	untracked, ignored bool
	// staged means that the index has it as it is, and conflicted that a merge has left it open.
	staged, conflicted bool
	// source is the stash that has the file, if it is not in the work tree yet.
	source string
	// older means that the file comes out of a stash from before the turn.
	older bool
}

// workTree is a work tree as the line's earlier commands would leave it. Each part is read on
// first use.
type workTree struct {
	j    *judgement
	root string
	// git is nil for a project without git, all of whose files count as untracked.
	git *git.Tree
	// isNew means that it was cloned or added in this turn.
	isNew bool
	// err is the first failure of git to answer.
	err error

	// status reads head and changes, among which a folder stands for all that it holds.
	status  func()
	head    string
	changes []file
	// committed holds the changes that the line commits.
	committed []file
	stashes   func() *[]stash
	// followed counts the line's effects that have been applied.
	followed int

	start              func() *turnStart
	uncommittedByReset func() map[string]bool
	generatedFolders   map[string]bool
	// answers holds what git has printed, by its arguments.
	answers map[string]string
}

// treeOf returns the innermost work tree that holds a path, or else the project's folder.
func (j *judgement) treeOf(path string) *workTree {
	if !fspath.IsFolder(path) {
		path = filepath.Dir(path) // A link belongs where it lies, wherever it leads.
	}
	return j.open(git.Find(path))
}

// open returns the one workTree for a git work tree, or with nil for the project without git.
func (j *judgement) open(tree *git.Tree) *workTree {
	root := j.folders().root
	if tree != nil {
		root = tree.Root
	}
	if t := j.trees[root]; t != nil {
		return t
	}
	t := &workTree{j: j, root: root, git: tree}
	t.generatedFolders, t.answers = map[string]bool{}, map[string]string{}
	t.isNew = tree != nil && root != j.folders().root && j.isNew(tree.GitDir)
	t.status = sync.OnceFunc(t.readStatus)
	t.stashes = sync.OnceValue(t.readStashes)
	t.start = sync.OnceValue(t.readStart)
	t.uncommittedByReset = sync.OnceValue(t.readUncommittedByReset)
	if j.trees == nil {
		j.trees = map[string]*workTree{}
	}
	j.trees[root] = t
	return t
}

func (t *workTree) rel(path string) string {
	rel, _ := fspath.Within(t.root, path)
	return rel
}

func (t *workTree) readStatus() {
	if t.git == nil {
		t.changes = []file{{path: t.root, untracked: true}}
		return
	}
	ctx, cancel := context.WithDeadline(t.j.ctx, t.j.deadline)
	defer cancel()
	var err error
	t.head, err = t.git.EachChange(ctx, func(s git.Status) {
		if s.Deleted || s.Untracked && isRemade(s.Path) {
			return
		}
		t.changes = append(t.changes, file{
			path: filepath.Join(t.root, s.Path), untracked: s.Untracked, ignored: s.Ignored,
			staged: s.Current.Object() != "", conflicted: s.Conflicted,
		})
	})
	t.err = cmp.Or(t.err, err)
}

// current applies what the line's commands so far would do, and returns the changes then.
func (t *workTree) current() []file {
	t.status()
	for _, effect := range t.j.line.effects[t.followed:] {
		t.followed++
		if tree := git.Find(effect.dir); tree != nil && tree.Root == t.root {
			effect.apply(t)
		}
	}
	return t.changes
}

// ask returns what git prints, or "" if it fails.
func (t *workTree) ask(args ...string) string { return t.askWith("", args...) }

// askWith is ask with text for git to read. That git refuses is an answer; that it does not run to
// its end is an error of the work tree's.
func (t *workTree) askWith(input string, args ...string) string {
	out, _ := t.try(input, args...)
	return out
}

// try is askWith that also reports whether git succeeded.
func (t *workTree) try(input string, args ...string) (out string, ok bool) {
	if t.git == nil {
		return "", false
	}
	question := strings.Join(args, "\x00")
	if answer, asked := t.answers[question]; asked && input == "" {
		return answer, true
	}
	ctx, cancel := context.WithDeadline(t.j.ctx, t.j.deadline)
	defer cancel()
	out, err := t.git.RunInput(ctx, input, args...)
	if failure, ok := errors.AsType[*git.Error](err); ok && failure.Code < 0 && t.err == nil {
		t.err = err
	}
	if err != nil {
		return "", false
	}
	t.answers[question] = strings.TrimSuffix(out, "\n")
	return t.answers[question], true
}

func (t *workTree) tracksAnythingIn(rel string) bool { return t.ask("ls-files", "--", rel) != "" }

// resolve returns the object that each name stands for, or "" where there is none.
func (t *workTree) resolve(names ...string) []string {
	var input strings.Builder
	for _, name := range names {
		input.WriteString(strings.ReplaceAll(name, "\n", " ") + "\n")
	}
	objects := make([]string, len(names))
	out := t.askWith(input.String(), "cat-file", "--batch-check=%(objectname)")
	answers := strings.Split(out, "\n")
	for i, answer := range answers[:min(len(answers), len(names))] {
		objects[i] = when(!strings.Contains(answer, " "), answer) // It says "NAME missing".
	}
	return objects
}

// filesAt lists the uncommitted files that a sweep takes. A repository inside the work tree is
// listed as its folder.
func (t *workTree) filesAt(s sweep) ([]file, error) {
	var files []file
	for _, change := range t.current() {
		if s.skips != nil && s.skips(change) {
			continue
		}
		if holds(change.path, s.path) {
			change.path = s.path
		} else if s.shallow || !holds(s.path, change.path) {
			continue
		}
		if files = t.appendFiles(files, change, s); len(files) > maxFiles {
			return files, errTooMany
		}
	}
	return files, t.err
}

// appendFiles adds a change, or if it is a folder, the files in it that tools do not make.
func (t *workTree) appendFiles(files []file, change file, s sweep) []file {
	if change.source != "" {
		return append(files, change)
	}
	// What cannot be read cannot be removed either.
	_ = filepath.WalkDir(change.path, func(path string, entry fs.DirEntry, err error) error {
		change.path = path
		switch {
		case len(files) > maxFiles || t.j.outOfTime():
			return fs.SkipAll
		case err != nil:
			return fs.SkipDir
		case !entry.IsDir():
			if s.selects == nil || s.selects(path, entry.Type()) {
				files = append(files, change)
			}
		case s.shallow:
			return fs.SkipDir
		case path != t.root && fspath.Exists(filepath.Join(path, ".git")):
			files = append(files, change)
			return fs.SkipDir
		case path != t.root && holds(t.root, path) &&
			t.isGeneratedFolder(t.rel(path), change.ignored):
			return fs.SkipDir
		}
		return nil
	})
	return files
}
