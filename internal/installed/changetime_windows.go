package installed

import (
	"os"
	"syscall"
	"time"
)

// changeTime returns when a file, or the one that a link leads to, was last written or
// made. Installers copy the modification time from their archives, but not the other.
func changeTime(path string) (at time.Time, ok bool) {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}, false
	}
	at = info.ModTime()
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		if made := time.Unix(0, data.CreationTime.Nanoseconds()); made.After(at) {
			at = made
		}
	}
	return at, true
}
