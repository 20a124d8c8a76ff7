package setup

import (
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/fspath"
	"pawl/internal/project"
	"pawl/internal/store"
)

// receipt records what uninstall would otherwise take for init's own work: a
// file, a folder, a "hooks" object or an event's list that was already there
// and empty. Most installs need none. It holds only the bytes that would be lost.
type receipt struct {
	// Undone identifies the file as plain removal leaves it. Putting Text in
	// place of its bytes From..To gives the file as init found it.
	Undone string `json:"undone,omitzero"`
	From   int    `json:"from,omitzero"`
	To     int    `json:"to,omitzero"`
	Text   []byte `json:"text,omitzero"`
}

// receiptPath is in the user's cache: a mark in the file itself would be committed, and some hosts
// refuse unknown keys.
func receiptPath(path string) string {
	name := store.Name(fspath.Resolve(path)) + ".json"
	return filepath.Join(project.CacheFolder(), "pawl", "receipts", name)
}

func keepReceipt(file string, before, undone []byte) error {
	if sameFile(before, undone) || before == nil {
		return discardReceipt(file)
	}
	// The two share their first from bytes, and their last shared ones.
	from, shared, shorter := 0, 0, min(len(before), len(undone))
	for from < shorter && before[from] == undone[from] {
		from++
	}
	for shared < shorter-from && before[len(before)-1-shared] == undone[len(undone)-1-shared] {
		shared++
	}
	return store.Save(receiptPath(file), receipt{
		Undone: store.Name(string(undone)),
		From:   from, To: len(undone) - shared, Text: before[from : len(before)-shared],
	})
}

// restore returns the file as init found it, if nobody has changed it since, and else undone.
func restore(file string, undone []byte) []byte {
	r, err := store.Cached[receipt](receiptPath(file))
	fits := 0 <= r.From && r.From <= r.To && r.To <= len(undone)
	if err != nil || r.Undone != store.Name(string(undone)) || !fits {
		return undone
	}
	return append([]byte{}, slices.Concat(undone[:r.From], r.Text, undone[r.To:])...)
}

func discardReceipt(path string) error {
	file := receiptPath(path)
	if err := os.Remove(file); err != nil {
		return err
	}
	removeEmptyFolders(filepath.Dir(file), filepath.Dir(project.CacheFolder()))
	return nil
}

// noteEmptyFolder keeps a receipt for the folder that a new file's own folders will be made in, if
// it is empty.
func noteEmptyFolder(file, base string) {
	dir := filepath.Dir(file)
	for !fspath.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if dir != base && isEmptyFolder(fspath.Resolve(dir)) {
		_ = store.Save(receiptPath(dir), receipt{}) // At worst, uninstall removes an empty folder.
	}
}

// removeEmptyFolders removes dir and those above it, but none that was there before init.
func removeEmptyFolders(dir, base string) {
	for ; dir != base && isEmptyFolder(dir); dir = filepath.Dir(dir) {
		if fspath.Exists(receiptPath(dir)) {
			_ = discardReceipt(dir) // A stale receipt only ever keeps an empty folder.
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
