package destructive

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/shell"
)

// saving is a file that a command may destroy once it is saved.
type saving struct {
	path    string
	command shell.Command
	// needed means that the command is stopped if the file cannot be saved.
	needed bool
	// byName means that the command names the file, and git has not been asked about it.
	byName bool
	// rewrites means that the file is written afresh, and not deleted.
	rewrites bool
}

// removedByName has a file saved that a command deletes by its name, or the one that the line has
// moved there.
func (j *judgement) removedByName(path string) {
	j.saveNamed(saving{path: traceBack(path, j.Moves[:j.movesDone])})
}

// NeedsSaving reports whether a file that is about to be written afresh holds anything that the
// turn's snapshot may lack. Rewriting a file is everyday work, so this costs next to nothing.
func NeedsSaving(turn Turn, path string) bool { return hasContent(path) && !turn.HasCopy(path) }

// rewritten has a file saved that an agent writes afresh, unless the turn's snapshot will do.
func (j *judgement) rewritten(path string) {
	if NeedsSaving(j.Turn, path) {
		j.saveNamed(saving{path: resolved(path), rewrites: true})
	}
}

// copiedOver has a file saved that another is copied or moved onto.
func (j *judgement) copiedOver(path string) {
	if hasContent(path) {
		j.saveNamed(saving{path: resolved(path), rewrites: true})
	}
}

// hasContent reports whether a write to the path would reach a file that is not empty.
func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// saveNamed asks git nothing, as most files are small and saving them costs less than that would.
func (j *judgement) saveNamed(s saving) {
	if !j.Settings.Enabled || j.command.Where > shell.Container || !holdsData(s.path) ||
		fspath.IsFolder(s.path) || j.isMovedAway(s.path) && s.rewrites {
		return
	}
	switch j.placeOf(s.path) {
	case inTree:
		if rel, _ := fspath.Within(j.folders().root, s.path); isRemade(rel) {
			return
		}
	case outside:
		if j.command.Where != shell.Local || j.folders().isCache(s.path) || holds("/sys", s.path) {
			return
		}
	default:
		return
	}
	s.command, s.needed, s.byName = j.command, true, true
	j.toSave = append(j.toSave, s)
}

// save saves what the call would destroy, and stops it if some of that has no other copy and
// cannot be saved.
func (j *judgement) save() {
	denied := j.Finding != nil && (j.Finding.Rule.Always || !j.Asks)
	if len(j.toSave) == 0 || denied || j.Turn.Save(pathsOf(j.toSave)) == nil {
		return
	}
	// Only now is it worth asking git which of them it has.
	needed := slices.DeleteFunc(j.toSave, func(s saving) bool {
		return !s.needed || !j.isOnlyCopy(s)
	})
	if len(needed) > 0 && j.Turn.Save(pathsOf(needed)) != nil {
		j.command = needed[0].command
		j.report(cannotSave, pathsOf(needed)...)
	}
}

func pathsOf(savings []saving) (paths []string) {
	for _, s := range savings {
		paths = append(paths, s.path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// isOnlyCopy reports whether a file is uncommitted work, and not something that tools make. What
// an agent rewrites of its own in a turn is a draft, whatever the state of the store.
func (j *judgement) isOnlyCopy(s saving) bool {
	if !s.byName || j.outOfTime() {
		return true
	}
	t := j.treeOf(s.path)
	if !holds(t.root, s.path) {
		isOutput := generated.IsFile(filepath.Base(s.path)) || isCompiled(s.path)
		isDraft := s.rewrites && j.isNew(s.path)
		return !isOutput && !isDraft
	}
	files, err := t.filesAt(sweep{path: s.path, shallow: true})
	if err != nil {
		return true
	}
	if len(files) == 0 || t.isGenerated(files[0]) {
		return false
	}
	return !s.rewrites || t.isOlder(files[0])
}

// judgeWrites judges what a command would overwrite, and notes what it would move.
func (j *judgement) judgeWrites(writes []shell.Write) {
	for _, w := range writes {
		if w.Replaces && !j.outOfTime() {
			j.overwritten(w)
		}
		if w.Moves {
			j.Moves = append(j.Moves, Move{From: realPath(w.From), To: realPath(w.Path)})
		}
	}
}

// overwritten judges a write that replaces a file, or a copy of one folder over another.
func (j *judgement) overwritten(w shell.Write) {
	if w.From == "" {
		j.rewritten(w.Path)
		return
	}
	if !w.Recursive || !fspath.IsFolder(w.Path) {
		j.copiedOver(w.Path)
		return
	}
	// What cannot be read is not copied either.
	_ = filepath.WalkDir(w.From, func(from string, entry fs.DirEntry, err error) error {
		rel, _ := fspath.Within(w.From, from)
		to := filepath.Join(w.Path, rel)
		switch {
		case j.outOfTime():
			return fs.SkipAll
		case err != nil:
			return fs.SkipDir
		case !entry.IsDir():
			j.copiedOver(to)
		case !fspath.IsFolder(to) || entry.Name() == ".git" || isRemade(entry.Name()+"/"):
			return fs.SkipDir
		}
		return nil
	})
}
