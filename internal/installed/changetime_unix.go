//go:build unix

package installed

import (
	"time"

	"golang.org/x/sys/unix"
)

// changeTime returns when a file, or the one that a link leads to, last changed. It is
// not the modification time, which installers copy from their archives.
func changeTime(path string) (at time.Time, ok bool) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return time.Time{}, false
	}
	return time.Unix(stat.Ctim.Unix()), true
}
