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

// receiptPath is in the user's cache: a mark in the file itself would be committed, and some hosts refuse unknown keys.
func receiptPath(path string) string {
	return filepath.Join(project.CacheFolder(), "pawl", "receipts", store.Name(fspath.Resolve(path))+".json")
}

func keepReceipt(file string, before, undone []byte) error {
	if sameFile(before, undone) || before == nil {
		return discardReceipt(file)
	}
	from, shared := 0, 0
	for from < min(len(before), len(undone)) && before[from] == undone[from] {
		from++
	}
	for shared < min(len(before), len(undone))-from && before[len(before)-1-shared] == undone[len(undone)-1-shared] {
		shared++
	}
	return store.Save(receiptPath(file), receipt{
		Undone: store.Name(string(undone)), From: from, To: len(undone) - shared, Text: before[from : len(before)-shared],
	})
}

// restore returns the file as init found it, if nobody has changed it since, and else undone.
func restore(file string, undone []byte) []byte {
	r, err := store.Cached[receipt](receiptPath(file))
	if err != nil || r.Undone != store.Name(string(undone)) || r.From < 0 || r.From > r.To || r.To > len(undone) {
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

// noteEmptyFolder keeps a receipt for the folder that a new file's own folders will be made in, if it is empty.
func noteEmptyFolder(file, base string) {
	dir := filepath.Dir(file)
	for !fspath.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if dir != base && isEmptyFolder(fspath.Resolve(dir)) {
		_ = store.Save(receiptPath(dir), receipt{}) // at worst, uninstall removes an empty folder
	}
}
