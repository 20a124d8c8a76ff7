package hook

import (
	"os"
	"time"
)

// Read leaves a read that has timed out behind, since the process is then about to end.
func (f timedFile) Read(p []byte) (int, error) {
	var n int
	buffer, ended := make([]byte, len(p)), make(chan error, 1)
	go func() {
		var err error
		n, err = f.file.Read(buffer)
		ended <- err
	}()
	select {
	case err := <-ended:
		return copy(p, buffer[:n]), err
	case <-time.After(readTimeout):
		return 0, os.ErrDeadlineExceeded
	}
}
