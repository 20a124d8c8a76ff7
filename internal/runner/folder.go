package runner

import (
	"iter"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/jsonfile"
)

// folder is one listing of a directory, shared by all detectors.
type folder struct {
	dir   string
	files []string // sorted
}

func openFolder(dir string) folder {
	entries, _ := os.ReadDir(dir) // a deleted folder holds no project
	f := folder{dir: dir}
	for _, entry := range entries {
		if !entry.IsDir() {
			f.files = append(f.files, entry.Name())
		}
	}
	return f
}

// first returns the first of names that is a file here, or "".
func (f folder) first(names ...string) string {
	for _, name := range names {
		if _, found := slices.BinarySearch(f.files, name); found {
			return name
		}
	}
	return ""
}

func (f folder) has(names ...string) bool { return f.first(names...) != "" }

func (f folder) withExtension(extensions ...string) []string {
	var names []string
	for _, name := range f.files {
		if slices.Contains(extensions, filepath.Ext(name)) {
			names = append(names, name)
		}
	}
	return names
}

// holds reports whether anything exists at a relative path.
func (f folder) holds(rel string) bool {
	_, err := os.Stat(filepath.Join(f.dir, rel))
	return err == nil
}

// text returns the first of names that is here, as text, or "".
func (f folder) text(names ...string) string {
	if name := f.first(names...); name != "" {
		return f.read(name)
	}
	return ""
}

// read returns the text of the file at a relative or absolute path, or "" if it is missing or too
// large.
func (f folder) read(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(f.dir, file)
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() ||
		info.Size() > jsonfile.MaxSize {
		return ""
	}
	data, _ := os.ReadFile(file)
	return asText(data)
}

func asText(data []byte) string {
	return strings.ReplaceAll(string(jsonfile.Text(data)), "\r\n", "\n")
}

// upward yields f and the folders above it, as far as the top of its repository, each with f's
// slash-separated path within it.
func (f folder) upward() iter.Seq2[folder, string] {
	return func(yield func(folder, string) bool) {
		for at := f; ; at = openFolder(filepath.Dir(at.dir)) {
			rel, _ := filepath.Rel(at.dir, f.dir)
			if !yield(at, filepath.ToSlash(rel)) || at.holds(".git") || filepath.Dir(at.dir) == at.dir {
				return
			}
		}
	}
}

// program finds a program that the project keeps at rel, here or above, and spells it for a shell
// in f.
func (f folder) program(rel string) (string, bool) {
	for at := range f.upward() {
		if at.holds(rel) {
			spelling, _ := filepath.Rel(f.dir, filepath.Join(at.dir, rel))
			if filepath.Dir(spelling) == "." {
				spelling = "." + string(filepath.Separator) + spelling
			}
			return spelling, true
		}
	}
	return "", false
}

func bySystem[T any](unix, windows T) T {
	if runtime.GOOS == "windows" {
		return windows
	}
	return unix
}

// listed reports whether a workspace's member patterns name the folder rel. A "!" excludes.
func listed(patterns []string, rel string) bool {
	found := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(cleanPath(pattern), rel) {
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}

// glob returns the files that a relative pattern matches.
func (f folder) glob(pattern string) []string {
	files, _ := doublestar.Glob(os.DirFS(f.dir), cleanPath(pattern))
	return files
}

// memberFolders returns, in order, the absolute folders that a workspace's patterns name and that
// hold a manifest.
func (f folder) memberFolders(patterns []string, manifest string) []string {
	var dirs []string
	var walk func(dir, rel string, depth int)
	walk = func(dir, rel string, depth int) {
		if listed(patterns, rel) && fspath.Exists(filepath.Join(dir, manifest)) {
			dirs = append(dirs, dir)
		}
		entries, _ := os.ReadDir(dir) // an unreadable folder holds no members
		for _, entry := range entries {
			below := path.Join(rel, entry.Name())
			leadsOn := func(pattern string) bool { return mayHold(cleanPath(pattern), below) }
			isInstalled := generated.KindOf(entry.Name()) == generated.Dependencies ||
				entry.Name()[0] == '.'
			if entry.IsDir() && !isInstalled && depth < maxDepth &&
				slices.ContainsFunc(patterns, leadsOn) {
				walk(filepath.Join(dir, entry.Name()), below, depth+1)
			}
		}
	}
	walk(f.dir, ".", 0)
	return dirs
}

// mayHold reports whether a pattern can match the folder rel or one below it.
func mayHold(pattern, rel string) bool {
	parts := strings.Split(pattern, "/")
	depth := strings.Count(rel, "/") + 1
	if at := slices.Index(parts, "**"); at >= 0 && at < depth {
		depth = at + 1
	}
	return depth <= len(parts) && doublestar.MatchUnvalidated(path.Join(parts[:depth]...), rel)
}

// wrapperOr returns the project's wrapper script for a tool, here or above, or else the tool's
// name.
func (f folder) wrapperOr(installed, wrapper string) string {
	if path, found := f.program(wrapper); found {
		return path
	}
	return installed
}

func cleanPath(written string) string {
	return path.Clean(strings.ReplaceAll(written, `\`, "/"))
}

func withoutComment(line, marker string) string {
	code, _, _ := strings.Cut(line, marker)
	return code
}

// quotedStrings returns the texts between quotes, for files that are programs and cannot be parsed.
func quotedStrings(text string) []string {
	var values []string
	for {
		start := strings.IndexAny(text, `"'`)
		if start < 0 {
			return values
		}
		var value string
		value, text, _ = strings.Cut(text[start+1:], text[start:start+1])
		values = append(values, value)
	}
}
