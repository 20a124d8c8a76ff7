package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/text"
)

// ErrUnusable is the one rule for when pawl does without git: the folder is in no repository,
// git is not installed, or git refuses a repository that another user owns. Test for it with
// [errors.Is]. Any other failure, such as a damaged index, is a fault to report.
var ErrUnusable = errors.New("git cannot be used in this folder")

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

// Is makes the failures that [ErrUnusable] describes match it.
func (e *Error) Is(target error) bool {
	return target == ErrUnusable &&
		(errors.Is(e.Err, exec.ErrNotFound) || strings.Contains(e.Stderr, "safe.directory"))
}

// Run runs git at the work tree's root and returns its output without the last newline, also
// when it fails. Paths among the arguments are literal, and go after "--".
func (t *Tree) Run(ctx context.Context, args ...string) (string, error) {
	out, err := t.RunInput(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

// RunInput is [Tree.Run] with text for git to read, and its output untouched.
func (t *Tree) RunInput(ctx context.Context, stdin string, args ...string) (string, error) {
	var out strings.Builder
	err := t.run(ctx, command{args: args, stdin: stdin, stdout: &out})
	return out.String(), err
}

// List returns the paths that a command run with -z prints, also when it fails.
func (t *Tree) List(ctx context.Context, args ...string) (paths []string, err error) {
	err = t.eachRecord(ctx, command{args: args}, func(path string) { paths = append(paths, path) })
	return paths, err
}

// command is one run of git.
type command struct {
	args []string
	// dir is where it runs, if not at the root. config holds settings as NAME=value.
	dir    string
	config []string
	env    []string
	stdin  string
	stdout io.Writer
}

func (t *Tree) run(ctx context.Context, c command) error {
	if runsCleanFilters(c.args[0]) {
		// Git LFS stores a copy of every file that it is asked about. Send those elsewhere.
		scratch := filepath.Join(os.TempDir(), fmt.Sprint("pawl-lfs-", rand.Uint64()))
		// LFS would make the folder itself, but not a private one.
		if !fspath.Exists(filepath.Join(t.CommonDir, "lfs")) || os.Mkdir(scratch, 0o700) == nil {
			defer func() { _ = os.RemoveAll(scratch) }()
			c.config = append(c.config, "lfs.storage="+scratch)
		}
	}
	args := []string{"--no-optional-locks"}
	for _, setting := range c.config {
		args = append(args, "-c", setting)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append(args, literalPaths(c.args)...)...)
	cmd.Dir = cmp.Or(c.dir, t.Root)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.stdout, &stderr, time.Second
	cmd.Env = append(slices.DeleteFunc(os.Environ(), redirectsGit), c.env...)
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	err := cmd.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // A daemon of git's may keep the pipe.
		return nil
	}
	return &Error{
		Command: c.args[0],
		Code:    cmd.ProcessState.ExitCode(),
		Stderr:  strings.TrimSpace(stderr.String()),
		Err:     cmp.Or(ctx.Err(), err),
	}
}

// runsCleanFilters picks the commands that only look, and yet pass files through filters.
func runsCleanFilters(name string) bool {
	return name == "status" || name == "hash-object" || strings.HasPrefix(name, "diff")
}

// literalPaths keeps git from reading the paths among a command's arguments as patterns.
// Git hands --literal-pathspecs on to the repository's hooks, whose own patterns would then
// match nothing. So a command without paths does not get it, and one that can run a hook has each
// of its paths marked instead.
func literalPaths(args []string) []string {
	first := slices.Index(args, "--") + 1
	if first == 0 || first == len(args) {
		return args // Paths on standard input are the caller's to mark.
	}
	name := args
	for len(name) > 2 && (name[0] == "-c" || name[0] == "-C") {
		name = name[2:]
	}
	switch name[0] {
	case "branch", "clone", "merge", "switch", "update-index", "update-ref", "worktree":
		return args // These take no patterns.
	case "add", "checkout", "commit", "diff", "reset", "restore", "rm", "stash":
		marked := slices.Clone(args)
		for i := first; i < len(args); i++ {
			marked[i] = ":(literal)" + args[i]
		}
		return marked
	}
	return append([]string{"--literal-pathspecs"}, args...)
}

// redirectsGit picks the variables that git's own hooks set, which would point git at another
// repository than the one found.
func redirectsGit(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR":
		return true
	}
	return false
}

// eachRecord hands each NUL-ended record of a command's output to visit, as it arrives. Visit
// runs on the caller's goroutine, so that a panic in it reaches the caller's handler.
func (t *Tree) eachRecord(ctx context.Context, c command, visit func(string)) error {
	output, input := io.Pipe()
	defer func() { _ = output.Close() }()
	c.stdout = input
	go func() { _ = input.CloseWithError(t.run(ctx, c)) }()
	for records := bufio.NewReader(output); ; {
		record, err := records.ReadString(0)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(record[:len(record)-1])
	}
}
