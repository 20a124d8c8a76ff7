//go:build unix

package hook

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Read asks the system to do the waiting. A timer would wake a second thread on every tool call.
func (f timedFile) Read(p []byte) (int, error) {
	for {
		wanted := []unix.PollFd{{Fd: int32(f.file.Fd()), Events: unix.POLLIN}}
		ready, err := unix.Poll(wanted, int(readTimeout.Milliseconds()))
		if err == nil && ready == 0 {
			return 0, os.ErrDeadlineExceeded
		}
		if !errors.Is(err, unix.EINTR) {
			return f.file.Read(p)
		}
	}
}
