// Package proc runs commands as whole process trees, and spells commands for people to run.
package proc

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Exit codes by which shells report a command that they could not start.
const (
	NotExecutable = 126
	NotFound      = 127
)

// outputGrace is how long output is still read after the command has ended, while a child that
// outlived it keeps the pipe open.
const outputGrace = 150 * time.Millisecond

// Command is a program to run with empty input.
type Command struct {
	Line   string    // text for sh, or cmd.exe on Windows; used when Argv is empty
	Argv   []string  // a program and its arguments, run without a shell
	Dir    string    // the working folder
	Env    []string  // changes to pawl's own: NAME=value sets a variable, a bare NAME removes it
	Output io.Writer // receives stdout and stderr in the order written; nil discards them
}

// Result says how a command ended.
type Result struct {
	Code      int   // the exit code, as a shell would report it: 128+n after signal n
	Signalled bool  // a signal ended the command itself; see SignalCode for its children
	TimedOut  bool  // the context's deadline ended it
	Cancelled bool  // the context was cancelled
	Err       error // it never started; Code is NotFound or NotExecutable
	Took      time.Duration
}

// Run runs c to its end. If ctx ends first, so does every process that c started, within a second.
// Processes left behind by a command that ended on its own, such as build daemons, run on.
func Run(ctx context.Context, c Command) Result {
	began := time.Now()
	result := run(ctx, c)
	result.Took = time.Since(began)
	return result
}

func run(ctx context.Context, c Command) Result {
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return notStarted(err)
	}
	defer func() { _ = reader.Close() }()

	cmd := c.build()
	cmd.Stdout, cmd.Stderr = writer, writer
	tree, err := startTree(cmd)
	_ = writer.Close()
	if err != nil {
		return notStarted(err)
	}
	defer tree.release()
	defer forward(reader, c.Output)()

	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		close(exited)
	}()
	select {
	case <-exited:
		return exitResult(cmd.ProcessState)
	case <-ctx.Done():
		tree.end()
		return interrupted(ctx)
	}
}

func (c Command) build() *exec.Cmd {
	var cmd *exec.Cmd
	if len(c.Argv) > 0 {
		cmd = programCommand(c.Argv)
	} else {
		cmd = shellCommand(c.Line)
	}
	cmd.Dir = c.Dir
	cmd.Env = slices.DeleteFunc(append(cmd.Environ(), c.Env...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(c.Env, name)
	})
	return cmd
}

// forward copies the pipe to out. The function it returns waits for what has been written so far, and
// raises any panic of out's again where the caller can recover it: unrecovered, it would exit 2, which
// hosts read as a block.
func forward(pipe *os.File, out io.Writer) (finish func()) {
	if out == nil {
		out = io.Discard
	}
	done := make(chan struct{})
	var crash any
	go func() {
		defer close(done)
		defer func() {
			if crash = recover(); crash != nil {
				drain(pipe, io.Discard)
			}
		}()
		drain(pipe, out)
	}()
	return func() {
		select {
		case <-done:
		case <-time.After(outputGrace):
			if pipe.SetReadDeadline(time.Now()) != nil {
				_ = pipe.Close() // Windows pipes have no deadlines
			}
			<-done
		}
		if crash != nil {
			panic(crash)
		}
	}
}

func drain(pipe *os.File, out io.Writer) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := pipe.Read(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			n = readPending(pipe, buffer)
		}
		if n > 0 {
			_, _ = out.Write(buffer[:n]) // a full disk under the log must not stall the command
		}
		if err != nil {
			return
		}
	}
}

func interrupted(ctx context.Context) Result {
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	return Result{Code: -1, TimedOut: timedOut, Cancelled: !timedOut}
}

func notStarted(err error) Result {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Result{Code: NotFound, Err: err}
	}
	return Result{Code: NotExecutable, Err: err}
}

// SignalCode reports whether code is how a shell tells of a child that a signal ended.
func SignalCode(code int) bool {
	return code > 128 && code < 128+32
}

// TestEnv is the environment for test runs: as in CI, and with the launchers that
// would fetch a missing tool told not to.
func TestEnv() []string {
	return []string{
		"CI=true",
		"COREPACK_ENABLE_NETWORK=0", "COREPACK_ENABLE_AUTO_PIN=0", "npm_config_yes=false",
		"pnpm_config_verify_deps_before_run=false",
		"UV_NO_SYNC=1", "UV_PYTHON_DOWNLOADS=never", "RUSTUP_AUTO_INSTALL=0",
		"MISE_AUTO_INSTALL=0", "MISE_TASK_RUN_AUTO_INSTALL=0", "MISE_TASK_OUTPUT=interleave",
	}
}
