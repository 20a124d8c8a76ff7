package workflow

import (
	"errors"
	"path/filepath"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/project"
)

// Protected returns the folder of the workflow whose state or ledger a write
// to the absolute path would change, or "". A removal also counts when it is of
// a folder above unfinished work. A path of any other name is judged without I/O.
func Protected(p *project.Project, path string, removes bool) string {
	dir, name := filepath.Split(path)
	switch strings.ToLower(name) {
	case stateName, ledgerName, stagedName:
		if dir = fspath.Resolve(dir); isStateFolder(p, dir) {
			return dir
		}
	case ".claude":
		return Protected(p, filepath.Join(path, filepath.Base(project.StateFolder)), removes)
	case filepath.Base(project.StateFolder):
		if removes && holdsWork(folder(path)) {
			return Protected(p, filepath.Join(path, stateName), false)
		}
	}
	return ""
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
