// Package patch names the files that a patch would change.
package patch

import (
	"slices"
	"strconv"
	"strings"
)

// Paths lists each file that a Codex patch envelope or a unified diff adds,
// updates, moves or deletes, once and in order. A diff's a/ and b/ are dropped.
func Paths(text string) []string {
	if isEnvelope(text) {
		return distinct(envelopePaths(text))
	}
	var paths []string
	for _, file := range diffFiles(text) {
		if file.hasSides() {
			paths = append(paths, file.stripped(1)...)
		} else {
			paths = append(paths, file.stripped(0)...)
		}
	}
	return distinct(paths)
}

// Stripped lists a unified diff's files as patch -pN reads them.
func Stripped(text string, n int) []string {
	var paths []string
	for _, file := range diffFiles(text) {
		paths = append(paths, file.stripped(n)...)
	}
	return distinct(paths)
}

func isEnvelope(text string) bool {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "@@ -") {
			return false
		}
		if _, ok := envelopePath(line); ok {
			return true
		}
	}
	return false
}

func envelopePaths(text string) []string {
	var paths []string
	for line := range strings.Lines(text) {
		if path, ok := envelopePath(line); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// envelopePath reads a header line, which Codex accepts with space around it.
func envelopePath(line string) (string, bool) {
	header, ok := strings.CutPrefix(strings.TrimSpace(line), "*** ")
	if !ok {
		return "", false
	}
	switch action, path, _ := strings.Cut(header, ":"); action {
	case "Add File", "Update File", "Delete File", "Move to":
		return strings.TrimSpace(path), true
	}
	return "", false
}

func distinct(paths []string) []string {
	seen := make(map[string]bool, len(paths))
	return slices.DeleteFunc(paths, func(path string) bool {
		drop := path == "" || seen[path]
		seen[path] = true
		return drop
	})
}

// unquote undoes git's quoting of unusual names.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}
