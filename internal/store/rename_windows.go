package store

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// openFileTimeout is how long a rename waits for other programs to close a file.
const openFileTimeout = 3 * time.Second

// Rename is [os.Rename]. Windows refuses it while any program has either file open, as another
// hook or a virus scanner often has for a moment, so it is tried again for a while.
func Rename(from, to string) error {
	for end := time.Now().Add(openFileTimeout); ; time.Sleep(10 * time.Millisecond) {
		err := os.Rename(from, to)
		isOpen := errors.Is(err, windows.ERROR_ACCESS_DENIED) ||
			errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !isOpen || time.Now().After(end) {
			return err
		}
	}
}
