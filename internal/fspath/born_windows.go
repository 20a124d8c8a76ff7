package fspath

import (
	"os"
	"syscall"
	"time"
)

// Born returns when a file was created, if the file system records that. Moving a file keeps it.
func Born(path string) (time.Time, bool) {
	if info, err := os.Lstat(path); err == nil {
		if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
			return time.Unix(0, data.CreationTime.Nanoseconds()), true
		}
	}
	return time.Time{}, false
}
