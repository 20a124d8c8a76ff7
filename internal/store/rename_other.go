//go:build !windows

package store

import "os"

// Rename is [os.Rename], which on Windows also waits for other programs to close the files.
func Rename(from, to string) error { return os.Rename(from, to) }
