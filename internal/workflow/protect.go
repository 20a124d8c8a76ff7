package workflow

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/project"
	"pawl/internal/shell"
)

// Protected returns the folder of the workflow whose state or ledger a write would change, or "".
// Removing a folder above those files counts too, while the workflow is unfinished.
func Protected(p *project.Project, w shell.Write) string {
	path := w.Path
	if !w.Removes && fspath.IsLink(path) {
		path = fspath.Resolve(path)
	}
	switch strings.ToLower(filepath.Base(path)) {
	case stateName, ledgerName, stagedName:
		if dir := fspath.Resolve(filepath.Dir(path)); isStateFolder(p, dir) {
			return dir
		}
	case ".claude":
		path = filepath.Join(path, filepath.Base(project.StateFolder))
		fallthrough
	case filepath.Base(project.StateFolder):
		if w.Removes && w.Recursive && holdsWork(folder(path)) {
			return Protected(p, shell.Write{Path: filepath.Join(path, stateName)})
		}
	}
	return ""
}

// SeemsToEdit reports whether a command spells out a write to the state or the ledger that the
// shell parser cannot list. That is a redirection below an unknown folder, or a script on the
// command line that names one of the two files and also writes some file.
func SeemsToEdit(c shell.Command) bool {
	const interpreters = "python node bun deno ruby perl php"
	switch {
	case c.Where != shell.Local:
		return false
	case c.Name == shell.Redirect:
		return namesState(shell.Join(c.Args), shell.Hole+"/", "")
	case shell.OneOf(strings.TrimRight(c.Name, "0123456789."), interpreters):
		program := strings.ReplaceAll(shell.Join(c.Args)+c.Stdin(), `"`, "'")
		quoted := func(dir string) bool { return namesState(program, "'"+dir, "'") }
		folders := []string{"", "./", filepath.ToSlash(c.Dir) + "/"}
		return slices.ContainsFunc(folders, quoted) && writesAFile(program)
	}
	return false
}

func namesState(s, before, after string) bool {
	dir := before + project.StateFolder + "/"
	return strings.Contains(s, dir+stateName+after) || strings.Contains(s, dir+ledgerName+after)
}

// writesAFile looks for the common calls and open modes, in a script whose quotes are all single.
func writesAFile(program string) bool {
	program = strings.ReplaceAll(program, " ", "")
	return slices.ContainsFunc([]string{
		",'w'", ",'wb'", ",'a')", ",'r+'", "mode='w", "mode='a", ",'>",
		"write_text(", "write_bytes(", "os.remove", "unlink",
		"writeFile", "appendFile", "writeTextFile", "rmSync",
		"File.write", "Bun.write", "file_put_contents",
	}, func(sign string) bool { return strings.Contains(program, sign) })
}

// isStateFolder reports whether dir is this project's state folder, or the one at the root of any
// work tree. A copy among a project's test data is neither.
func isStateFolder(p *project.Project, dir string) bool {
	if strings.EqualFold(dir, fspath.Resolve(p.StateDir())) {
		return true
	}
	top := filepath.Dir(filepath.Dir(dir))
	return strings.EqualFold(dir, filepath.Join(top, project.StateFolder)) &&
		fspath.Exists(filepath.Join(top, ".git"))
}

// holdsWork reports whether a folder has a workflow that is, or may be, unfinished.
func holdsWork(f folder) bool {
	s, err := f.read(stateName)
	return !errors.Is(err, ErrNone) && (err != nil || s.Unfinished())
}

// Instead names the commands that do what an edit of the protected folder was for.
func Instead(dir string) string {
	s, err := folder(dir).read(stateName)
	if err != nil {
		return Remedy(err).String()
	}
	instead := s.Next(Unchanged).String()
	if s.Unfinished() {
		instead += "\n" + advise("To end the workflow:", command("abort")).String()
	}
	return instead
}
