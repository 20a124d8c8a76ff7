package setup

import (
	"fmt"
	"os"
	"path/filepath"

	"pawl/internal/fspath"
	"pawl/internal/store"
)

// Apply carries the plan out. Each file changes in one step.
func (p Plan) Apply() error {
	for _, change := range p {
		if err := change.apply(); err != nil {
			return fmt.Errorf("cannot %s %s: %w", change.Action, change.Path, err)
		}
		if change.remember != nil {
			_ = change.remember() // without its receipt, uninstall still leaves the same settings
		}
	}
	return nil
}

func (c Change) apply() error {
	switch c.Action {
	case Create:
		noteEmptyFolder(c.Path, c.base)
		return store.WriteFile(c.Path, c.data, 0o644)
	case Update:
		return store.WriteFile(c.Path, c.data, 0o644)
	case Remove:
		if err := os.Remove(c.Path); err != nil {
			return err
		}
		removeEmptyFolders(filepath.Dir(c.Path), c.base)
	case Unchanged, Kept:
	}
	return nil
}

// removeEmptyFolders removes dir and those above it, but none that was there before init.
func removeEmptyFolders(dir, base string) {
	for ; dir != base && isEmptyFolder(dir); dir = filepath.Dir(dir) {
		if fspath.Exists(receiptPath(dir)) {
			_ = discardReceipt(dir) // a stale receipt only ever keeps an empty folder
			return
		}
		if os.Remove(dir) != nil {
			return
		}
	}
}

func isEmptyFolder(dir string) bool {
	if !fspath.IsFolder(dir) {
		return false
	}
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}
