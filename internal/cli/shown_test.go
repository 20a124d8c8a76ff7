package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"pawl/internal/shell"
)

// mustParse fails unless a command line that pawl shows is one that it takes:
// a real command, with its flags, arguments and required flags. Nothing runs.
func mustParse(t *testing.T, line string) {
	t.Helper()
	words, ok := shell.Words(line)
	if !ok || len(words) == 0 || !strings.HasSuffix(words[0], "pawl") {
		t.Errorf("%q is not one plain pawl command", line)
		return
	}
	root := (&app{stdout: io.Discard, stderr: io.Discard}).root()
	disarm(root)
	root.SetArgs(words[1:])
	if err := root.Execute(); err != nil {
		t.Errorf("%q does not parse: %v", line, err)
	}
}

func disarm(cmd *cobra.Command) {
	cmd.RunE = func(*cobra.Command, []string) error { return nil }
	for _, sub := range cmd.Commands() {
		disarm(sub)
	}
}
