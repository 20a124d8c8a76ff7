package fspath

import (
	"syscall"
	"time"
)

// Born returns when a file was created, if the file system records that. Moving a file keeps it.
func Born(path string) (time.Time, bool) {
	var stat syscall.Stat_t
	err := syscall.Lstat(path, &stat)
	return time.Unix(stat.Birthtimespec.Unix()), err == nil
}
