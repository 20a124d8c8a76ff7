package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/fspath"
)

// Status is one path that differs from HEAD, in the index or in the work tree.
type Status struct {
	// Path is relative to the root, with forward slashes. Only an ignored folder ends in one.
	Path               string
	Untracked, Ignored bool
	// Deleted means that the work tree no longer has the file.
	Deleted bool
	// Conflicted means that a merge has left the path unresolved.
	Conflicted bool
	// Committed is the path's version at HEAD.
	Committed Version
	// Current is the version of a tracked file in the work tree. It has an object only where
	// the index agrees with the work tree.
	Current Version
}

// Changes lists what git status does, at or below the given paths, with every untracked file
// whatever git is set to show. It leaves out the devices that a sandbox mounts over names.
func (t *Tree) Changes(ctx context.Context, paths ...string) ([]Status, error) {
	var changes []Status
	_, err := t.status(ctx, append([]string{"--"}, paths...), func(change Status) {
		info, err := os.Lstat(filepath.Join(t.Root, change.Path))
		if err != nil || !change.Untracked || info.Mode()&fs.ModeDevice == 0 {
			changes = append(changes, change)
		}
	})
	return changes, err
}

// EachChange visits all that git status lists, ignored files and folders too, without holding
// the list in memory. It returns HEAD's commit, which is "" before the first one.
func (t *Tree) EachChange(ctx context.Context, visit func(Status)) (head string, err error) {
	return t.status(ctx, []string{"--ignored=matching"}, visit)
}

func (t *Tree) status(ctx context.Context, more []string, visit func(Status)) (string, error) {
	args := []string{"status", "--porcelain=v2", "-z", "-uall", "--no-renames",
		"--ignore-submodules=none", "--branch", "--no-ahead-behind"}
	head := ""
	err := t.eachRecord(ctx, command{args: append(args, more...)}, func(record string) {
		if commit, ok := strings.CutPrefix(record, "# branch.oid "); ok && commit != "(initial)" {
			head = commit
		} else if status, ok := parseStatus(record); ok {
			visit(status)
		}
	})
	return head, err
}

// parseStatus reads one record of the porcelain v2 format, which git-status(1) describes.
func parseStatus(record string) (Status, bool) {
	if path, ok := strings.CutPrefix(record, "? "); ok {
		return Status{Path: strings.TrimSuffix(path, "/"), Untracked: true}, true
	}
	if path, ok := strings.CutPrefix(record, "! "); ok {
		return Status{Path: path, Ignored: true}, true
	}
	var s Status
	if f := strings.SplitN(record, " ", 9); f[0] == "1" && len(f) == 9 {
		s = Status{Path: f[8], Committed: NewVersion(f[3], f[6]), Current: NewVersion(f[5], "")}
		if strings.HasSuffix(f[1], ".") {
			s.Current = NewVersion(f[4], f[7])
		}
	} else if f := strings.SplitN(record, " ", 11); f[0] == "u" && len(f) == 11 {
		s = Status{Path: f[10], Committed: NewVersion(f[4], f[8]), Current: NewVersion(f[6], "")}
		s.Conflicted = true
	}
	s.Deleted = s.Current == ""
	return s, s.Path != ""
}

// EachHidden visits the tracked files whose edits git status leaves out, those marked
// assume-unchanged or skip-worktree, with their versions in the index. It finds none in a
// sparse checkout, where git uses the mark itself.
func (t *Tree) EachHidden(ctx context.Context, visit func(path string, staged Version)) error {
	if fspath.Exists(filepath.Join(t.GitDir, "info", "sparse-checkout")) {
		return nil
	}
	list := command{args: []string{"ls-files", "-v", "--stage", "-z"}}
	return t.eachRecord(ctx, list, func(record string) {
		if tag := record[0]; tag == 'h' || tag == 's' || tag == 'S' {
			header, path, _ := strings.Cut(record, "\t")
			f := strings.Fields(header)
			visit(path, NewVersion(f[1], f[2]))
		}
	})
}
