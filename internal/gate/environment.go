package gate

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pawl/internal/redact"
)

// environmentTimeout bounds the scripts that set up the agent's shell.
const environmentTimeout = 10 * time.Second

// shellEnvironment returns the variables that the agent's shell has and the hook lacks.
func (c *Call) shellEnvironment() (added []string) {
	scripts := c.host.ShellEnvFiles(c.Event)
	if len(scripts) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, environmentTimeout)
	defer cancel()
	const source = `for script; do . "$script"; done >/dev/null 2>&1; exec env -0`
	bash := exec.CommandContext(ctx, "bash", append([]string{"-c", source, "bash"}, scripts...)...)
	bash.Dir, bash.WaitDelay = c.project.Dir, time.Second
	listed, _ := bash.Output() // Without it the tests get the hook's own environment.
	own := os.Environ()
	for variable := range strings.SplitSeq(string(listed), "\x00") {
		name, value, ok := strings.Cut(variable, "=")
		isBashsOwn := slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL"}, name)
		if ok && !isBashsOwn && !slices.Contains(own, variable) {
			redact.AddVariable(name, value)
			added = append(added, variable)
		}
	}
	return added
}
