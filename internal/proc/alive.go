package proc

import (
	"errors"
	"os"
	"syscall"
)

// Alive reports whether a process with that id is running. It sends it no signal.
func Alive(pid int) bool {
	process, err := os.FindProcess(pid) // On Windows, finding it is the whole test.
	if err != nil || pid <= 0 {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
