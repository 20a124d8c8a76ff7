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

// Protected returns the folder of the workflow whose state or ledger the write
// would change, or "". Removing a folder above them counts while there is
// unfinished work. A path of any other name costs one system call.
func Protected(p *project.Project, w shell.Write) string {
	path := w.Path
	if !w.Removes && isLink(path) {
		path = fspath.Resolve(path)
	}
	dir, name := filepath.Split(path)
	switch strings.ToLower(name) {
	case stateName, ledgerName, stagedName:
		dir = fspath.Resolve(dir)
	case filepath.Dir(project.StateFolder), filepath.Base(project.StateFolder):
		if strings.EqualFold(name, filepath.Dir(project.StateFolder)) {
			path = filepath.Join(path, filepath.Base(project.StateFolder))
		}
		if !w.Removes || !w.Recursive || !holdsWork(folder(path)) {
			return ""
		}
		dir = fspath.Resolve(path)
	default:
		return ""
	}
	if !isStateFolder(p, dir) {
		return ""
	}
	return dir
}

// SeemsToEdit reports whether a command whose writes the shell cannot list
// spells out one to the state or the ledger: a redirection below an unknown
// folder, or a program on the command line that names the file and writes one.
func SeemsToEdit(c shell.Command) bool {
	interprets := shell.OneOf(strings.TrimRight(c.Name, "0123456789."), "python node bun deno ruby perl php")
	if c.Where != shell.Local || !interprets && c.Name != shell.Redirect {
		return false
	}
	source := shell.Join(c.Args) + c.Stdin()
	if !strings.Contains(source, project.StateFolder) {
		return false
	}
	source = strings.NewReplacer(" ", "", `"`, "'", "`", "'").Replace(source)
	holds := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(source, part) })
	}
	namesAfter := func(lead string) bool {
		return holds(lead+project.StateFolder+"/"+stateName, lead+project.StateFolder+"/"+ledgerName)
	}
	if !interprets {
		return namesAfter(shell.Hole + "/")
	}
	return namesAfter("") &&
		holds(",'w'", ",'wb'", ",'a')", ",'r+'", "mode='w", "mode='a", ",'>", "write_text(", "write_bytes(", "writeFile", "appendFile",
			"writeTextFile", "File.write", "Bun.write", "file_put_contents", "unlink", "rmSync", "os.remove")
}

// isStateFolder accepts this project's and that of any work tree's root, but
// not a copy among a project's test data.
func isStateFolder(p *project.Project, dir string) bool {
	top := filepath.Dir(filepath.Dir(dir))
	return strings.EqualFold(dir, fspath.Resolve(p.StateDir())) ||
		strings.EqualFold(dir, filepath.Join(top, project.StateFolder)) && fspath.Exists(filepath.Join(top, ".git"))
}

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
	instead := s.Next(AnyContent).String()
	if s.Unfinished() {
		instead += "\n" + advise("To end the workflow:", command("abort")).String()
	}
	return instead
}
