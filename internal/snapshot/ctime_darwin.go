package snapshot

import (
	"io/fs"
	"syscall"
)

// changeTime is the inode's change time, which no tool can set back.
func changeTime(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctimespec.Nano()
	}
	return 0
}
