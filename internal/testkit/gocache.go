package testkit

import (
	"os/exec"
	"strings"
	"testing"
)

// GoCache returns the folder of Go's build cache. Call it before a test leaves the user's
// environment, so that the Go projects which the test builds need not start cold.
func GoCache(t *testing.T) string {
	t.Helper()
	folder, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	Must(t, err)
	return strings.TrimSpace(string(folder))
}
