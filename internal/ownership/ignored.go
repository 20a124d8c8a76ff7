package ownership

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
)

// ignored reports whether git ignores what is at an absolute path, and the
// folder that it is in. A path that does not exist is tried as a folder too.
func (b *Boundary) ignored(ctx context.Context, path string) (itself, folder bool) {
	tree := b.Tree
	if below, _ := b.relative(path); b.nestsRepository(filepath.Dir(below)) {
		tree = git.Find(filepath.Dir(path))
	}
	if tree == nil {
		return false, false
	}
	rel, _ := fspath.Within(tree.Root, path)
	if !mayBeIgnored(tree, rel) {
		return false, false
	}
	names := []string{"./" + rel}
	if !fspath.Exists(path) {
		names = append(names, "./"+rel+"/")
	}
	parent := "./" + filepath.ToSlash(filepath.Dir(rel))
	// Git lists the names that it ignores, which a folder with a tracked file is not.
	out, _ := tree.RunInput(ctx, strings.Join(append(names, parent), "\x00"), "--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
	listed := SplitPaths(out)
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(listed, name) }),
		parent != "./." && slices.Contains(listed, parent)
}

// mayBeIgnored spares most denials the start of a git process. It errs only
// towards true: git has the last word.
func mayBeIgnored(tree *git.Tree, rel string) bool {
	home, _ := os.UserHomeDir()
	xdg := os.Getenv("XDG_CONFIG_HOME")
	if xdg == "" {
		xdg = filepath.Join(home, ".config")
	}
	lists := []string{filepath.Join(tree.CommonDir, "info", "exclude"), filepath.Join(xdg, "git", "ignore")}
	dir := tree.Root
	for name := range strings.SplitSeq(rel, "/") {
		lists = append(lists, filepath.Join(dir, ".gitignore"))
		dir = filepath.Join(dir, name)
	}
	rel = strings.ToLower(rel)
	for _, list := range lists {
		for line := range strings.Lines(lowered(list)) {
			if couldMatch(strings.TrimSpace(line), rel) {
				return true
			}
		}
	}
	// The user's settings can name one more list.
	for _, config := range []string{
		filepath.Join(home, ".gitconfig"), filepath.Join(xdg, "git", "config"), filepath.Join(tree.CommonDir, "config"),
		filepath.Join(tree.GitDir, "config.worktree"), os.Getenv("GIT_CONFIG_GLOBAL"), "/etc/gitconfig",
	} {
		if settings := lowered(config); strings.Contains(settings, "excludesfile") || strings.Contains(settings, "[include") {
			return true
		}
	}
	return false
}

func lowered(file string) string {
	data, _ := os.ReadFile(file)
	return strings.ToLower(strings.TrimPrefix(string(data), "\ufeff"))
}

// couldMatch reports whether path holds each plain part of one .gitignore line.
func couldMatch(line, path string) bool {
	if line == "" || line[0] == '#' || line[0] == '!' {
		return false
	}
	if open, end := strings.IndexByte(line, '['), strings.LastIndexByte(line, ']'); open >= 0 && end > open {
		line = line[:open] + "?" + line[end+1:]
	}
	for part := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(`*?/\`, c) }) {
		if !strings.Contains(path, part) {
			return false
		}
	}
	return true
}
