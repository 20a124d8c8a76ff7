package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/fspath"
)

// maxHidden is how many hidden files are followed. With core.ignoreStat, every file is one.
const maxHidden = 200

// Hidden lists the tracked files whose edits git status leaves out: those
// marked assume-unchanged or skip-worktree.
type Hidden struct {
	// Index is the stamp of the index that Paths were read from.
	Index string   `json:"index"`
	Paths []string `json:"paths,omitempty"`
}

// Hidden starts git only if the index has changed since earlier. It finds none
// in a sparse checkout, where git uses the mark itself and listing is slow.
func (t *Tree) Hidden(ctx context.Context, earlier Hidden) Hidden {
	info, err := os.Stat(filepath.Join(t.GitDir, "index"))
	if err != nil || fspath.Exists(filepath.Join(t.GitDir, "info", "sparse-checkout")) {
		return Hidden{}
	}
	now := Hidden{Index: stampOf(info)}
	if now.Index == earlier.Index {
		return earlier
	}
	err = t.oldRecords(ctx, func(record string) {
		tag, path, _ := strings.Cut(record, " ")
		if (tag == "h" || tag == "s" || tag == "S") && len(now.Paths) < maxHidden {
			now.Paths = append(now.Paths, strings.Clone(path))
		}
	}, "ls-files", "-v", "-z")
	if err != nil {
		return earlier
	}
	return now
}

// suspects returns the hidden paths as if git status had listed them.
func (t *Tree) suspects(ctx context.Context, head string, hidden []string) ([]Status, error) {
	if len(hidden) == 0 {
		return nil, nil
	}
	committed := map[string]string{}
	err := t.eachFile(ctx, head, func(path, id string) { committed[path] = id }, hidden...)
	suspects := make([]Status, len(hidden))
	for i, path := range hidden {
		suspects[i] = Status{Path: path, Committed: Version(committed[path])}
		if mode, _, _ := strings.Cut(committed[path], " "); mode == modeFile || mode == modeExecutable {
			suspects[i].Current = NewVersion(mode, "")
		}
	}
	return suspects, err
}
