package ownership

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
)

// BranchRef spells a branch so that git takes it for no tag, path or option.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// Differing lists the paths that git diff finds for args. A rename is both of its paths.
func Differing(ctx context.Context, tree *git.Tree, args ...string) ([]string, error) {
	out, err := tree.Run(ctx, slices.Concat(
		[]string{"diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none"}, args, []string{"--"})...)
	return SplitPaths(out), err
}

// SplitPaths splits the output of a git command run with -z.
func SplitPaths(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

// Merging reports whether git is half way through a merge in tree.
func Merging(tree *git.Tree) bool { return fspath.Exists(filepath.Join(tree.GitDir, "MERGE_HEAD")) }

// OwnCommits reports whether HEAD has commits that are on no other branch, local
// or remote, and gives the newest commit that they build on: HEAD if there is none.
// A host may have branched from a remote's tip that no local branch has.
func OwnCommits(ctx context.Context, tree *git.Tree) (found bool, base string, err error) {
	branch := tree.Branch()
	out, err := tree.Run(ctx, "rev-list", "--boundary", "--topo-order", "--ignore-missing", "HEAD", "--not", "main-worktree/HEAD",
		"--exclude="+branch, "--branches", "--exclude=*/"+branch, "--remotes", "--")
	_, boundary, _ := strings.Cut(out, "-")
	base, _, _ = strings.Cut(boundary, "\n")
	return out != "", cmp.Or(base, "HEAD"), err
}

// IsBehindOn reports whether the plan's branch has a change to path that a planned worker's lacks.
func (b *Boundary) IsBehindOn(ctx context.Context, path string) bool {
	changed, _ := Differing(ctx, b.Tree, "HEAD..."+BranchRef(b.Plan.Branch)) // no list is no finding
	return slices.Contains(changed, path)
}
