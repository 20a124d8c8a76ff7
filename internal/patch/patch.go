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

// file is one file's section of a diff. A side that it leaves alone is empty.
type file struct{ before, after string }

func (f file) hasSides() bool {
	return (f.before == "" || strings.HasPrefix(f.before, "a/")) &&
		(f.after == "" || strings.HasPrefix(f.after, "b/"))
}

func (f file) stripped(n int) []string {
	return []string{strip(f.before, n), strip(f.after, n)}
}

func strip(name string, n int) string {
	for ; n > 0 && strings.Contains(name, "/"); n-- {
		_, name, _ = strings.Cut(name, "/")
	}
	return name
}

func diffFiles(text string) []file {
	var (
		files  []file
		before string
		copied bool
		body   hunk
	)
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if body.takes(line) {
			continue
		}
		switch keyword, rest, _ := strings.Cut(line, " "); keyword {
		case "@@":
			body = openHunk(rest)
		case "diff":
			files, copied = append(files, unmoved(rest)), false
		case "rename", "copy":
			copied = keyword == "copy"
			if name, ok := strings.CutPrefix(rest, "to "); ok {
				files = append(files, file{after: "b/" + unquote(name)})
			} else if name, ok := strings.CutPrefix(rest, "from "); ok && !copied {
				files = append(files, file{before: "a/" + unquote(name)})
			}
		case "---":
			if !copied {
				before = headerName(rest)
			}
		case "+++":
			files, before = append(files, file{before, headerName(rest)}), ""
		}
	}
	return files
}

// unmoved reads "--git a/NAME b/NAME", the only mention of a binary or empty
// file or of a change of mode. Names may hold spaces, so it splits in the middle.
func unmoved(header string) file {
	names, ok := strings.CutPrefix(header, "--git ")
	if !ok || len(names) < 3 {
		return file{}
	}
	f := file{unquote(names[:len(names)/2]), unquote(names[len(names)/2+1:])}
	if strip(f.before, 1) != strip(f.after, 1) {
		return file{}
	}
	return f
}

func headerName(header string) string {
	name, _, _ := strings.Cut(header, "\t")
	if name = unquote(strings.TrimSpace(name)); name != "/dev/null" {
		return name
	}
	return ""
}

// hunk counts the lines still to come, so that a removed "-- x" is not taken for a header.
type hunk struct{ before, after int }

func openHunk(header string) hunk {
	before, rest, _ := strings.Cut(header, " ")
	after, _, _ := strings.Cut(rest, " ")
	return hunk{lineCount(before), lineCount(after)}
}

func lineCount(span string) int {
	_, count, ok := strings.Cut(span, ",")
	if !ok {
		return 1
	}
	n, _ := strconv.Atoi(count)
	return n
}

func (h *hunk) takes(line string) bool {
	switch {
	case h.before <= 0 && h.after <= 0:
		return false
	case line == "" || line[0] == ' ':
		h.before--
		h.after--
	case line[0] == '-':
		h.before--
	case line[0] == '+':
		h.after--
	case line[0] != '\\':
		*h = hunk{}
		return false
	}
	return true
}
