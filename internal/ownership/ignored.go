package ownership

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/store"
)

// maxRemembered bounds the file of git's answers, in bytes. Past it, the file starts afresh.
const maxRemembered = 16 << 10

// ignored reports whether git ignores what is at an absolute path. With asFolder,
// one that does not exist is tried as a folder too.
//
// Only git says yes. It is asked about each folder on the way as well, and its
// answers are remembered, so that one process serves all of a build folder.
func (b *Boundary) ignored(ctx context.Context, path string, asFolder bool) bool {
	tree := b.Tree
	if below, _ := b.relative(path); b.nestsRepository(filepath.Dir(below)) {
		tree = git.Find(filepath.Dir(path))
	}
	if tree == nil {
		return false
	}
	rel, _ := fspath.Within(tree.Root, path)
	memory := filepath.Join(tree.GitDir, "pawl-ignored")
	known, _ := os.ReadFile(memory)
	if len(known) > 0 {
		_, keys := ignoreQuestions(tree, rel, asFolder)
		if slices.ContainsFunc(keys, func(key string) bool { return bytes.Contains(known, []byte(key)) }) {
			return true
		}
	}
	if !mayBeIgnored(tree, rel) {
		return false
	}
	names, keys := ignoreQuestions(tree, rel, asFolder)
	// Git lists the names that it ignores, which a folder with a tracked file is not.
	out, _ := tree.RunInput(ctx, strings.Join(names, "\x00"), "--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
	outermost, _, _ := strings.Cut(out, "\x00")
	i := slices.Index(names, outermost)
	if i < 0 {
		return false
	}
	if len(known) > maxRemembered {
		known = nil
	}
	_ = os.WriteFile(memory, append(known, keys[i]+"\n"...), 0o600) // if lost or torn, git is asked again
	return true
}

// ignoreQuestions lists the names that would make rel ignored, outermost first.
// Each has a key, which changes with any file that git's answer rests on.
func ignoreQuestions(tree *git.Tree, rel string, asFolder bool) (names, keys []string) {
	var stamp strings.Builder
	restOn := func(files ...string) {
		for _, file := range files {
			if info, err := os.Stat(file); err == nil {
				stamp.WriteString(file + " " + strconv.FormatInt(info.Size(), 10) + " " + strconv.FormatInt(info.ModTime().UnixNano(), 10))
			}
		}
	}
	ask := func(name, kind string) {
		names, keys = append(names, name), append(keys, store.Name(stamp.String(), name, kind))
	}
	lists, configs := ignoreSources(tree)
	restOn(slices.Concat(lists, configs, []string{filepath.Join(tree.GitDir, "index")})...)
	name := "."
	for segment := range strings.SplitSeq(rel, "/") {
		restOn(filepath.Join(tree.Root, name, ".gitignore"))
		name += "/" + segment
		// Git would take a folder that does not exist yet for a file.
		if fspath.IsFolder(filepath.Join(tree.Root, name)) {
			ask(name, "folder")
		} else if name == "./"+rel {
			ask(name, "file")
		}
	}
	if asFolder && !fspath.Exists(filepath.Join(tree.Root, rel)) {
		ask(name+"/", "folder")
	}
	return names, keys
}

// ignoreSources returns the ignore lists that apply to all of a work tree, and
// the settings files, which can name one more.
func ignoreSources(tree *git.Tree) (lists, configs []string) {
	home, _ := os.UserHomeDir()
	xdg := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	return []string{filepath.Join(tree.CommonDir, "info", "exclude"), filepath.Join(xdg, "ignore")}, []string{
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")), filepath.Join(xdg, "config"),
		filepath.Join(tree.CommonDir, "config"), filepath.Join(tree.GitDir, "config.worktree"), "/etc/gitconfig",
	}
}

// mayBeIgnored spares most denials the start of a git process. It errs only
// towards true: git has the last word.
func mayBeIgnored(tree *git.Tree, rel string) bool {
	lists, configs := ignoreSources(tree)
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
	return slices.ContainsFunc(configs, func(config string) bool {
		settings := lowered(config)
		return strings.Contains(settings, "excludesfile") || strings.Contains(settings, "[include")
	})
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
