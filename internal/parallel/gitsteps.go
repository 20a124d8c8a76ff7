package parallel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// How long the git of a pawl that was killed gets to take its locks, and then to let them go.
const (
	orphanGrace    = 250 * time.Millisecond
	orphanPatience = 2 * time.Second
)

// runWhole runs a git command that must not stop half way, because it changes
// what every work tree shares or the person's own checkout. It gets its own
// process group, out of reach of an interrupt or a kill that is meant for pawl.
func runWhole(ctx context.Context, tree *git.Tree, args ...string) error {
	var out bytes.Buffer
	result := proc.Run(context.WithoutCancel(ctx), proc.Command{Argv: append([]string{"git"}, args...), Dir: tree.Root, Output: &out})
	if result.Code == 0 {
		return nil
	}
	cause := cmp.Or(result.Err, errors.New("exit status "+strconv.Itoa(result.Code)))
	return &git.Error{Command: args[0], Code: result.Code, Stderr: strings.TrimSpace(out.String()), Err: cause}
}

// awaitOrphans lets any git command that outlived a killed pawl come to its end.
func (r *Run) awaitOrphans() {
	busy := func(tree *git.Tree) bool { return fspath.Exists(filepath.Join(tree.GitDir, "index.lock")) }
	time.Sleep(orphanGrace)
	for began := time.Now(); time.Since(began) < orphanPatience && slices.ContainsFunc(r.tree.Worktrees(), busy); {
		time.Sleep(orphanGrace)
	}
}

func (r *Run) hasBranch(ctx context.Context, branch string) bool {
	_, err := r.tree.Run(ctx, "rev-parse", "--quiet", "--verify", git.BranchRef(branch))
	return err == nil
}

// gitIn spells a git command for someone to run in a work tree.
func gitIn(tree *git.Tree, args string) string {
	return "git -C " + proc.Quote(text.Line(tree.Root)) + " " + args
}
