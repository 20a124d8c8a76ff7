//go:build !linux && !darwin

package snapshot

import "io/fs"

// changeTime is not known on this system.
func changeTime(fs.FileInfo) int64 { return 0 }
