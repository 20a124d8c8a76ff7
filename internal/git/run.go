package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pawl/internal/text"
)

// Error is a git command that failed.
type Error struct {
	Command string
	// Code is git's exit code, or -1 if it did not run to its end.
	Code   int
	Stderr string
	Err    error
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: %s", e.Command, cmp.Or(text.Clean(e.Stderr), e.Err.Error()))
}

func (e *Error) Unwrap() error { return e.Err }

// NotInstalled reports whether err means that there is no git to run.
func NotInstalled(err error) bool { return errors.Is(err, exec.ErrNotFound) }

// Distrusted reports whether err is git's refusal of a repository that another user owns.
func Distrusted(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failed.Stderr, "safe.directory")
}

// Run runs git at the work tree's root and returns its output without the
// last newline, also when it fails. Paths among the arguments are literal.
func (t *Tree) Run(ctx context.Context, args ...string) (string, error) {
	out, err := t.RunInput(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

// RunInput is Run with text for git to read, and its output untouched.
func (t *Tree) RunInput(ctx context.Context, stdin string, args ...string) (string, error) {
	var out strings.Builder
	err := t.stream(ctx, stdin, &out, args...)
	return out.String(), err
}

func (t *Tree) stream(ctx context.Context, stdin string, stdout io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "--literal-pathspecs"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = t.Root, stdout, &stderr, time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), redirectsGit)
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	err := cmd.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a daemon that git started may keep the pipe
		return nil
	}
	return &Error{args[0], cmd.ProcessState.ExitCode(), strings.TrimSpace(stderr.String()), cmp.Or(ctx.Err(), err)}
}

// redirectsGit picks the variables that git's own hooks set, which would point
// git at another repository than the one found.
func redirectsGit(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE" || name == "GIT_COMMON_DIR"
}

// List returns the paths that a command run with -z prints, also when it fails.
func (t *Tree) List(ctx context.Context, args ...string) (paths []string, err error) {
	err = t.eachRecord(ctx, func(path string) { paths = append(paths, path) }, args...)
	return paths, err
}

// eachRecord hands each NUL-ended record of a command's output to visit, as it arrives.
func (t *Tree) eachRecord(ctx context.Context, visit func(string), args ...string) error {
	return t.stream(ctx, "", &recordWriter{visit: visit}, args...)
}

type recordWriter struct {
	visit func(string)
	rest  string
}

func (w *recordWriter) Write(p []byte) (_ int, err error) {
	defer func() {
		if cause := recover(); cause != nil { // on os/exec's goroutine it would exit 2, which hosts read as a block
			err = fmt.Errorf("pawl crashed: %v", cause)
		}
	}()
	w.rest += string(p)
	for {
		record, rest, ok := strings.Cut(w.rest, "\x00")
		if !ok {
			return len(p), nil
		}
		w.visit(record)
		w.rest = rest
	}
}
