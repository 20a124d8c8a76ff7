package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

func TestALogKeepsBothEndsAndNoSecret(t *testing.T) {
	var log Log
	fmt.Fprintln(&log, "\x1b[31mfirst\x1b[0m API_TOKEN=abc123")
	for range 200 {
		fmt.Fprint(&log, strings.Repeat("noise\n", 10_000))
	}
	fmt.Fprintln(&log, "last")
	path := filepath.Join(t.TempDir(), "log")
	testkit.Must(t, log.Save(path))
	data, _ := os.ReadFile(path)
	got := string(data)
	if !strings.HasPrefix(got, "first API_TOKEN=[REDACTED]\n") || !strings.HasSuffix(got, "noise\nlast\n") ||
		!strings.Contains(got, "noise\n[pawl left out") || len(got) > logHead+logTail+100 {
		t.Errorf("got %d bytes, from %.40q to %q", len(got), got, got[len(got)-20:])
	}
}

func TestLogsCollectedAtOnceShareTheLimits(t *testing.T) {
	log := Log{others: sideBySide - 1}
	for range 100 {
		fmt.Fprint(&log, strings.Repeat("noise\n", 10_000))
	}
	if held := len(log.head) + len(log.tail); held > (logHead+2*logTail)/sideBySide {
		t.Errorf("holds %d bytes", held)
	}
}
