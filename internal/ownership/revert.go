package ownership

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/store"
)

// pathsPerCommand keeps a command line within the shortest limit, which is Windows's.
const pathsPerCommand = 100

// Revert saves an audit's strays as a patch, then puts them back as they were
// at its base. Those that were committed are undone in a commit of their own.
// It returns the patch's path.
func (b *Boundary) Revert(ctx context.Context, a *Audit) (string, error) {
	strays := a.StrayPaths()
	patch, err := SavePatch(ctx, b.Tree, a.Base, strays)
	if err != nil {
		return "", err
	}
	// forStrays runs a git command on the strays that git diff finds for compared.
	forStrays := func(compared []string, command ...string) error {
		paths, err := Differing(ctx, b.Tree, compared...)
		paths = slices.DeleteFunc(paths, func(path string) bool {
			_, stray := slices.BinarySearch(strays, path)
			return !stray
		})
		if err == nil && len(paths) > 0 {
			_, err = b.Tree.RunInput(ctx, strings.Join(paths, "\x00"), append(command, "--pathspec-from-file=-", "--pathspec-file-nul")...)
		}
		return err
	}
	err = forStrays([]string{"--cached", a.Base}, "restore", "--source="+a.Base, "--staged", "--worktree")
	// A merge that is under way takes no partial commit, and its own will record the undoing.
	if err == nil && !fspath.Exists(filepath.Join(b.Tree.GitDir, "MERGE_HEAD")) {
		err = forStrays([]string{a.Base, "HEAD"}, "commit", "--only", "--no-verify", "--message=Revert changes outside the workstream")
	}
	if err != nil {
		return patch, fmt.Errorf("%w\nThe changes are saved in %s", err, patch)
	}
	return patch, nil
}

// SavePatch stages paths and saves how they differ from base, in a private
// file that git apply takes. It returns the file's path.
func SavePatch(ctx context.Context, tree *git.Tree, base string, paths []string) (string, error) {
	_, err := tree.RunInput(ctx, strings.Join(paths, "\x00")+"\x00", "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err != nil {
		return "", err
	}
	var patch []byte
	for some := range slices.Chunk(paths, pathsPerCommand) {
		part, err := tree.RunInput(ctx, "", append([]string{"diff-index", "--cached", "--binary", base, "--"}, some...)...)
		if err != nil {
			return "", err
		}
		patch = append(patch, part...)
	}
	name := time.Now().UTC().Format("20060102-150405-") + store.Name(string(patch))[:8] + ".patch"
	file := filepath.Join(tree.CommonDir, "pawl", "patches", name)
	return file, store.WriteFile(file, patch, 0o600)
}
