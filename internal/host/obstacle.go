package host

import (
	"bytes"
	"unicode/utf8"

	"pawl/internal/fspath"
	"pawl/internal/jsonedit"
)

// Obstacle is something outside pawl's entries that keeps a host from running them.
type Obstacle struct {
	Problem, Fix string
	// Unsure marks one that pawl cannot confirm from files.
	Unsure bool
}

// Obstacles lists what would keep the host from running pawl's hooks in doc, the site's file.
func (s Site) Obstacles(doc *jsonedit.Document) []Obstacle {
	return s.Host.settings.obstacles(s, doc)
}

// liesIn reports whether the project is a folder, or lies below it.
func (s Site) liesIn(folder string) bool {
	return fspath.Holds(fspath.Resolve(folder), fspath.Resolve(s.Project))
}

// setting returns a value from the first of the files that sets it, and that file.
func setting[T any](files []string, path ...string) (value T, file string) {
	for _, file := range files {
		if value, ok := jsonedit.Get[T](peek(file), path...); ok {
			return value, file
		}
	}
	return value, ""
}

// hooksDisabled reports the switch that Claude Code and Copilot share. The first file that sets it decides.
func hooksDisabled(files ...string) []Obstacle {
	if off, file := setting[bool](files, "disableAllHooks"); off {
		return []Obstacle{{Problem: "disableAllHooks switches every hook off.", Fix: "Remove it from " + file}}
	}
	return nil
}

// dialect is what a host reads besides plain JSON in UTF-8.
type dialect struct{ byteOrderMark, comments bool }

// bigEndianMark opens the one encoding that no host reads.
const bigEndianMark = "\xFE\xFF"

// unreadable reports a file that pawl can edit but that its host would skip.
func (s Site) unreadable(doc *jsonedit.Document, reads dialect) []Obstacle {
	data, fault := doc.Bytes(), ""
	switch {
	case doc.TrailingComma():
		fault = "a trailing comma"
	case !reads.comments && !doc.Standard():
		fault = "comments"
	case bytes.HasPrefix(data, []byte(bigEndianMark)), data[0] >= utf8.RuneSelf && !reads.byteOrderMark:
		fault = "this byte-order mark"
	default:
		return nil
	}
	return []Obstacle{{Problem: s.Host.Title + " skips a settings file with " + fault + ".", Fix: "Save " + s.File() + " as plain JSON in UTF-8."}}
}
