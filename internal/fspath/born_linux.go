package fspath

import (
	"time"

	"golang.org/x/sys/unix"
)

// Born returns when a file was created, if the file system records that. Moving a file keeps it.
func Born(path string) (time.Time, bool) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	known := err == nil && stat.Mask&unix.STATX_BTIME != 0
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)), known
}
