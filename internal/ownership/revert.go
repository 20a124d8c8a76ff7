package ownership

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/store"
)

// pathsPerCommand keeps a command line within the shortest limit, which is Windows's.
const pathsPerCommand = 100

// Revert saves an audit's strays as a patch, then puts them back as they were
// at its base. Those that were committed are undone in a commit of their own.
// It returns the patch's path.
func (b *Boundary) Revert(ctx context.Context, a *Audit) (string, error) {
	strays := a.Revertible()
	patch, err := SavePatch(ctx, b.Tree, a.Base, strays)
	if err != nil {
		return "", err
	}
	if err := b.restore(ctx, a.Base, strays); err != nil {
		return patch, fmt.Errorf("%w\nThe changes are saved in %s", err, patch)
	}
	return patch, nil
}

// restore takes sorted paths that are staged as they stand.
func (b *Boundary) restore(ctx context.Context, base string, strays []string) error {
	onStrays := func(paths []string, command ...string) error {
		paths = slices.DeleteFunc(paths, func(path string) bool {
			_, stray := slices.BinarySearch(strays, path)
			return !stray
		})
		return RunOn(ctx, b.Tree, paths, command...)
	}
	// What was added goes first: it may stand where a file or a folder comes back.
	for _, kind := range []string{"--diff-filter=A", "--diff-filter=a"} {
		paths, err := b.Tree.Differing(ctx, kind, "--cached", base)
		if err == nil {
			err = onStrays(paths, "restore", "--source="+base, "--staged", "--worktree",
				"--ignore-skip-worktree-bits")
		}
		if err != nil {
			return err
		}
	}
	// A merge that is under way takes no partial commit, and its own will record the undoing.
	if b.Tree.Merging() {
		return nil
	}
	committed, err := b.Tree.Differing(ctx, base, "HEAD")
	if err != nil {
		return err
	}
	committed = slices.DeleteFunc(committed,
		func(path string) bool { return isDisplaced(b.Tree, path) })
	return onStrays(committed, "commit", "--only", "--no-verify",
		"--message=Revert changes outside the workstream")
}

// DropStrayHistory is for a branch that has passed its audit. If one of its commits since base
// changed a path outside the boundary, a merge would still bring that content into the history,
// though a later commit took it back. So the commits are saved as a patch, and replaced by one
// with the same content and all of their messages. It returns those paths and the patch's.
func (b *Boundary) DropStrayHistory(
	ctx context.Context, base string,
) (strays []string, patch string, err error) {
	head, err := b.Tree.Run(ctx, "rev-parse", "HEAD")
	if err != nil {
		return nil, "", err
	}
	log := func(options ...string) (string, error) {
		all := []string{"log", "--reverse", "--no-renames", "--no-show-signature", "--no-color"}
		args := slices.Concat(all, options, []string{base + ".." + head, "--"})
		return b.Tree.RunInput(ctx, "", args...)
	}
	// Of a merge, -c lists only the files that differ from all of its parents.
	touched, err := log("--format=", "--name-only", "-z", "-c")
	for path := range strings.SplitSeq(touched, "\x00") {
		if path != "" && b.judgeChange(path).Reason != Allowed {
			strays = append(strays, path)
		}
	}
	if err != nil || len(strays) == 0 {
		return nil, "", err
	}
	commits, commitsErr := log("--format=email", "--binary", "--no-ext-diff", "--no-textconv", "-c")
	messages, messagesErr := log("--format=%B", "--no-merges")
	if err := cmp.Or(commitsErr, messagesErr); err != nil {
		return nil, "", err
	}
	if patch, err = storePatch(b.Tree, []byte(commits)); err != nil {
		return nil, "", err
	}
	commit := []string{"commit-tree", "-p", base}
	// Unlike git commit, this command does not read the setting. An unset one is an error.
	if signs, _ := b.Tree.Run(ctx, "config", "--type=bool", "commit.gpgSign"); signs == "true" {
		commit = append(commit, "-S")
	}
	joined, err := b.Tree.RunInput(ctx, messages, append(commit, head+"^{tree}")...)
	if err == nil {
		_, err = b.Tree.Run(ctx, "update-ref", "-m", "leave strays out of the history",
			git.BranchRef(b.Tree.Branch()), strings.TrimSpace(joined), head)
	}
	return slices.Compact(slices.Sorted(slices.Values(strays))), patch, err
}

// isDisplaced reports whether a plain folder stands at a file's path, or a link
// at one of its folders. Git refuses to read such a path from the work tree.
func isDisplaced(tree *git.Tree, path string) bool {
	file := filepath.Join(tree.Root, path)
	return fspath.IsFolder(file) && !fspath.Exists(filepath.Join(file, ".git")) ||
		fspath.Resolve(filepath.Dir(file)) != filepath.Dir(file)
}

// Stage puts paths in the index as the work tree has them, ignored or not.
func Stage(ctx context.Context, tree *git.Tree, paths []string) error {
	var displaced, readable strings.Builder
	for _, path := range paths {
		if isDisplaced(tree, path) {
			displaced.WriteString(path + "\x00")
		} else {
			readable.WriteString(path + "\x00")
		}
	}
	_, err := tree.RunInput(ctx, displaced.String(),
		"update-index", "--force-remove", "-z", "--stdin")
	if err != nil {
		return err
	}
	_, err = tree.RunInput(ctx, readable.String(), "update-index", "--add", "--remove",
		"--replace", "--ignore-skip-worktree-entries", "-z", "--stdin")
	return err
}

// SavePatch stages paths and saves how they differ from base, in a private
// file that git apply takes. It returns the file's path.
func SavePatch(ctx context.Context, tree *git.Tree, base string, paths []string) (string, error) {
	if err := Stage(ctx, tree, paths); err != nil {
		return "", err
	}
	var patch []byte
	for some := range slices.Chunk(paths, pathsPerCommand) {
		part, err := tree.RunInput(ctx, "",
			append([]string{"diff-index", "--cached", "--binary", base, "--"}, some...)...)
		if err != nil {
			return "", err
		}
		patch = append(patch, part...)
	}
	return storePatch(tree, patch)
}

func storePatch(tree *git.Tree, patch []byte) (string, error) {
	name := time.Now().UTC().Format("20060102-150405-") + store.Name(string(patch))[:8] + ".patch"
	file := filepath.Join(project.StoreOf(tree), "patches", name)
	return file, store.WriteFile(file, patch, 0o600)
}

// RunOn runs a git command on exactly these paths, however many. With none it does nothing,
// where git would act on everything.
func RunOn(ctx context.Context, tree *git.Tree, paths []string, command ...string) error {
	if len(paths) == 0 {
		return nil
	}
	command = append(command, "--pathspec-from-file=-", "--pathspec-file-nul")
	const literal = ":(literal)"
	_, err := tree.RunInput(ctx, literal+strings.Join(paths, "\x00"+literal), command...)
	return err
}
