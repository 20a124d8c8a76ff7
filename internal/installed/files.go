package installed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"pawl/internal/fspath"
)

const (
	// maxText is the size of the largest file that is searched for the work tree's path.
	maxText = 1 << 20
	// maxCopied bounds the bytes that one Link copies because it cannot make hard links.
	maxCopied = 2 << 30
)

// treatment is what clone does with one entry.
type treatment int

const (
	// share makes a hard link. It suits files that tools replace, but never write into.
	share treatment = iota
	// duplicate makes a file of its own, with the original's time.
	duplicate
	// rewrite duplicates a file, with the work tree's path in it changed to the copy's.
	rewrite
	// omit leaves out a file, or a folder with all that it holds.
	omit
)

// A rule gives the treatment of an entry by its path below the cloned folder, which has
// forward slashes.
type rule func(rel string, entry fs.DirEntry) treatment

func duplicateAll(string, fs.DirEntry) treatment { return duplicate }

// clone makes a tree of real folders at to that holds what from holds.
//
// One symbolic link for each package would be quicker, but Node and PHP follow it and go
// on from where it leads, and so find the work tree's own packages. And an installer that
// ran in the copy would delete through it.
func (l *linker) clone(from, to string, treat rule) error {
	from = fspath.Resolve(from)
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, l.ctx.Err()); err != nil {
			return err
		}
		rel, _ := fspath.Within(from, path)
		target := filepath.Join(to, rel)
		how := treat(rel, entry)
		switch {
		case how == omit && entry.IsDir():
			return fs.SkipDir
		case how == omit:
			return nil
		case isLink(entry):
			return l.cloneLink(path, target, from, to)
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case entry.Type().IsRegular():
			return l.cloneFile(path, target, entry, how)
		}
		return nil
	})
}

// isLink is also true of a Windows junction, which npm and pnpm make in place of a link.
func isLink(entry fs.DirEntry) bool { return entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

func (l *linker) cloneFile(path, target string, entry fs.DirEntry, how treatment) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	// Install records do not show a package that was patched by hand. This cannot go by
	// the change time, which each new hard link moves.
	if !l.Since.IsZero() && info.ModTime().After(l.Since) && filepath.Ext(path) != ".pyc" {
		return l.changedError(path)
	}
	if how == share && os.Link(path, target) == nil {
		return nil
	}
	if l.copied += info.Size(); l.copied > maxCopied {
		return errors.New("the installed packages are too large to copy (over 2 GiB)")
	}
	if err := copyFile(path, target, info); err != nil {
		return err
	}
	if how == rewrite {
		return l.relocateFile(target)
	}
	return nil
}

func copyFile(path, target string, info fs.FileInfo) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return cmp.Or(err, out.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}

// cloneLink makes at target a link like the one at path, which lies in a folder that is
// being cloned from one place to another.
func (l *linker) cloneLink(path, target, from, to string) error {
	destination, err := destinationOf(path, path)
	if err != nil {
		return err
	}
	if rel, ok := fspath.Within(from, destination); ok {
		return symlink(filepath.Join(to, rel), target, destination)
	}
	return l.linkTo(destination, target)
}

// destinationOf returns where a link would lead if it lay at place.
func destinationOf(link, place string) (string, error) {
	destination, err := os.Readlink(link)
	if !filepath.IsAbs(destination) {
		destination = filepath.Join(filepath.Dir(place), destination)
	}
	return destination, err
}

// linkTo makes a link in the copy that leads to the counterpart of destination.
func (l *linker) linkTo(destination, link string) error {
	counterpart, err := l.counterpart(destination)
	if err != nil {
		return err
	}
	return symlink(counterpart, link, destination)
}

// symlink makes a link to destination, which may not exist yet. original is the file
// that destination is modelled on.
func symlink(destination, link, original string) error {
	// On Windows a link must know from the start that it leads to a folder.
	if info, err := os.Stat(original); runtime.GOOS == "windows" && err == nil && info.IsDir() {
		_ = os.MkdirAll(destination, 0o755)
	}
	return os.Symlink(destination, link)
}

// relocateFile changes the work tree's path to the copy's in one of the copy's files.
func (l *linker) relocateFile(path string) error {
	return editFile(path, func(content string) (string, error) { return l.relocate(content), nil })
}

// editFile changes a text file of the copy, and leaves a large or binary one as it is.
// It makes a new file, so it never writes through a hard link.
func editFile(path string, edit func(string) (string, error)) error {
	content, ok := readText(path)
	if !ok {
		return nil
	}
	edited, err := edit(content)
	if err != nil || edited == content {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(edited), info.Mode().Perm())
}

// readSmall reads a regular file of at most maxText bytes. A .env can be a named pipe
// that a password manager serves, and reading that would wait.
func readSmall(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxText {
		return nil, fmt.Errorf("%s is not a small file", path)
	}
	return os.ReadFile(path)
}

func readText(path string) (content string, ok bool) {
	data, err := readSmall(path)
	return string(data), err == nil && bytes.IndexByte(data, 0) < 0
}

// matches returns the paths below folder that match a pattern with forward slashes.
// Unlike with filepath.Glob, a bracket in the folder's own name means nothing.
func matches(folder, pattern string) []string {
	found, _ := fs.Glob(os.DirFS(folder), pattern)
	for i, rel := range found {
		found[i] = filepath.Join(folder, rel)
	}
	return found
}

// foldersAbove returns the folders that hold path, nearest first.
func foldersAbove(path string) (folders []string) {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		folders = append(folders, parent)
	}
	return folders
}

func inHome(rel string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, rel)
}

func has(folder, rel string) bool { return fspath.Exists(filepath.Join(folder, rel)) }

// Relocate returns text with each mention of the folder from, or of a path below it,
// changed to the same place below to.
func Relocate(from, to, text string) string {
	text = replacePath(from, to, text)
	if runtime.GOOS == "windows" { // where source files spell a path in two more ways
		doubled := strings.NewReplacer(`\`, `\\`)
		text = replacePath(doubled.Replace(from), doubled.Replace(to), text)
		text = replacePath(filepath.ToSlash(from), filepath.ToSlash(to), text)
	}
	return text
}

func replacePath(from, to, text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, from)
		if !found && out.Len() == 0 {
			return text
		}
		out.WriteString(before)
		if !found {
			return out.String()
		}
		endsName := after == "" || !isNameByte(after[0])
		if startsPath(out.String()) && endsName && !strings.HasPrefix(after, "/..") {
			out.WriteString(to)
		} else {
			out.WriteString(from)
		}
		text = after
	}
}

// startsPath reports whether an absolute path can begin after the given text. It can
// after an option such as -I, but not in the middle of another path.
func startsPath(before string) bool {
	n := len(before)
	if n == 0 || !isNameByte(before[n-1]) {
		return true
	}
	return n >= 2 && before[n-2] == '-' && (n == 2 || !isNameByte(before[n-3]))
}

func isNameByte(c byte) bool {
	isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
	return isLetter || '0' <= c && c <= '9' || c >= 0x80 || strings.IndexByte("._-@~+", c) >= 0
}
