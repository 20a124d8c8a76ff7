package git

import (
	"context"
	"strings"
)

// Status is one path that differs from HEAD, in the index or in the work tree.
type Status struct {
	// Path is relative to the root, with forward slashes.
	Path      string
	Untracked bool
	// Deleted means that the work tree no longer has the file.
	Deleted bool

	// head is the path's id at HEAD. staged is its id in the index, set only
	// when the work tree agrees, and mode is the work tree's.
	head, staged, mode string
}

// Changes lists what git status does, at or below the given paths, with every
// untracked file whatever git is set to show.
func (t *Tree) Changes(ctx context.Context, paths ...string) ([]Status, error) {
	var changes []Status
	_, err := t.status(ctx, paths, func(change Status) { changes = append(changes, change) })
	return changes, err
}

func (t *Tree) status(ctx context.Context, paths []string, visit func(Status)) (head string, err error) {
	args := []string{"status", "--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules=none", "--branch", "--no-ahead-behind", "--"}
	err = t.eachRecord(ctx, func(record string) {
		if oid, ok := strings.CutPrefix(record, "# branch.oid "); ok && oid != "(initial)" {
			head = oid
		} else if status, ok := parseStatus(record); ok {
			visit(status)
		}
	}, append(args, paths...)...)
	return head, err
}

func parseStatus(record string) (Status, bool) {
	if path, ok := strings.CutPrefix(record, "? "); ok {
		return Status{Path: strings.TrimSuffix(path, "/"), Untracked: true}, true
	}
	if f := strings.SplitN(record, " ", 9); f[0] == "1" && len(f) == 9 {
		s := Status{Path: f[8], Deleted: f[5] == modeNone, head: id(f[3], f[6]), mode: f[5]}
		if strings.HasSuffix(f[1], ".") {
			s.staged = id(f[4], f[7])
		}
		return s, true
	}
	if f := strings.SplitN(record, " ", 11); f[0] == "u" && len(f) == 11 {
		return Status{Path: f[10], Deleted: f[6] == modeNone, head: id(f[4], f[8]), mode: f[6]}, true
	}
	return Status{}, false
}

// Git's file modes.
const (
	modeNone       = "000000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
)

// id names one version of a file by its mode and object. It is "" for no file.
func id(mode, object string) string {
	if mode == modeNone {
		return ""
	}
	return mode + " " + object
}
