//go:build !linux

package store

func swapIn(fresh, path string) error { return Rename(fresh, path) }
