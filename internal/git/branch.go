package git

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/fspath"
)

// BranchRef spells a branch so that git takes it for no tag, path or option.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// Branch returns the branch that is checked out, or "" when HEAD is detached.
func (t *Tree) Branch() string {
	branch := readLine(filepath.Join(t.GitDir, "HEAD"), "ref: refs/heads/")
	if branch == ".invalid" { // the reftable format keeps HEAD elsewhere
		branch, _ = t.Run(context.Background(), "branch", "--show-current")
	}
	return branch
}

// Merging reports whether git is half way through a merge in this work tree.
func (t *Tree) Merging() bool { return fspath.Exists(filepath.Join(t.GitDir, "MERGE_HEAD")) }

// IsAncestor reports whether git finds commit in the history of another.
func (t *Tree) IsAncestor(ctx context.Context, commit, of string) bool {
	_, err := t.Run(ctx, "merge-base", "--is-ancestor", commit, of)
	return err == nil
}

// ObjectsSince lists the objects of the commits that were made since a time and that some branch,
// tag or the latest stash still leads to.
func (t *Tree) ObjectsSince(ctx context.Context, since time.Time) (iter.Seq[string], error) {
	out, err := t.Run(ctx, "rev-list", "--objects", "--no-object-names", "--all",
		"--missing=allow-promisor", "--max-age="+strconv.FormatInt(since.Unix(), 10), "--")
	return strings.FieldsSeq(out), err
}

// Differing lists the paths that git diff finds for args. A rename is both of its paths.
func (t *Tree) Differing(ctx context.Context, args ...string) ([]string, error) {
	diff := []string{"diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none"}
	return t.List(ctx, slices.Concat(diff, args, []string{"--"})...)
}

// OwnCommits reports whether HEAD has commits that are on no other branch, local
// or remote, and gives the newest commit that they build on: HEAD if there is none.
// A host may have branched from a remote's tip that no local branch has.
func (t *Tree) OwnCommits(ctx context.Context) (found bool, base string, err error) {
	branch := t.Branch()
	out, err := t.Run(ctx, "rev-list", "--boundary", "--topo-order", "--ignore-missing",
		"HEAD", "--not", "main-worktree/HEAD",
		"--exclude="+branch, "--branches", "--exclude=*/"+branch, "--remotes", "--")
	_, boundary, _ := strings.Cut(out, "-")
	base, _, _ = strings.Cut(boundary, "\n")
	return out != "", cmp.Or(base, "HEAD"), err
}
