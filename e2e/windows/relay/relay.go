// Package relay carries a command across the border between Linux and Wine, in either direction.
// The tests send one to agent.exe, and git.exe sends one back to the tests.
package relay

import (
	"bytes"
	"os/exec"
	"syscall"
	"time"
)

// FolderVariable names the folder in which git.exe leaves its calls and finds the replies.
const FolderVariable = "PAWL_E2E_GIT_CALLS"

// Call is a command to run on the other side.
type Call struct {
	Argv, Env []string
	Dir       string
	Stdin     []byte
	// Line, if set, is the whole command line on Windows, for cmd.exe reads quotes in its own way.
	Line string
	// Reading lists files that another program has open during the command's first ReadFor.
	Reading []string
	ReadFor time.Duration
}

// Reply is how a call ended. Its code is -1 if the program did not start.
type Reply struct {
	Stdout, Stderr []byte
	Code           int
}

// Run runs the call on this side, with only the call's own environment.
func (c Call) Run(system *syscall.SysProcAttr) Reply {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = c.Dir, c.Env, system
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(c.Stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return Reply{stdout.Bytes(), stderr.Bytes(), cmd.ProcessState.ExitCode()}
}
