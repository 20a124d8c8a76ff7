//go:build !linux && !darwin && !windows

package fspath

import "time"

// Born returns when a file was created, which pawl cannot tell on this system.
func Born(string) (time.Time, bool) { return time.Time{}, false }
