//go:build !linux

package store

import "os"

func swapIn(fresh, path string) error { return os.Rename(fresh, path) }
