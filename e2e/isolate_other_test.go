//go:build e2e && !linux

package e2e

import "errors"

var errNeedsLinux = errors.New("real clients run only in a network namespace, which takes Linux")

func runIsolated(...string) error { return errNeedsLinux }

func raiseLoopback() error { return errNeedsLinux }
