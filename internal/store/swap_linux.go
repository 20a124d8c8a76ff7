package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// swapIn is os.Rename for a file that need not survive a power cut. Renaming
// over a file makes ext4 start writing it out, which is a tenth of an unchanged
// stop's time; exchanging the two names does not.
func swapIn(fresh, path string) error {
	if unix.Renameat2(unix.AT_FDCWD, fresh, unix.AT_FDCWD, path, unix.RENAME_EXCHANGE) != nil {
		return os.Rename(fresh, path) // the first of its name, or a file system that cannot exchange
	}
	return os.Remove(fresh)
}
