package install

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/jsonedit"
)

// Obstacle is something outside pawl's entries that keeps a host from running them.
type Obstacle struct {
	Problem, Fix string
	// Unsure marks one that pawl cannot confirm from files.
	Unsure bool
}

// Obstacles lists what would keep the host from running pawl's hooks in this file.
func (s *Settings) Obstacles() []Obstacle {
	if find := s.Site.format().obstacles; find != nil {
		return find(s)
	}
	return nil
}

// toRemove is an obstacle that goes when a setting is taken out of a file.
func toRemove(problem, file string) []Obstacle {
	return []Obstacle{{Problem: problem, Fix: "Remove it from " + file}}
}

// peek reads a settings file for what it can tell. One that is missing or broken tells nothing.
func peek(file string) *jsonedit.Document {
	data, _ := os.ReadFile(file)
	doc, err := jsonedit.Parse(data)
	if err != nil {
		doc, _ = jsonedit.Parse(nil)
	}
	return doc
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

// hooksDisabled reports the switch that several hosts share. The first file that sets it decides.
func hooksDisabled(files ...string) []Obstacle {
	if off, file := setting[bool](files, "disableAllHooks"); off {
		return toRemove("disableAllHooks switches every hook off.", file)
	}
	return nil
}

// dialect is what a host reads besides plain JSON in UTF-8.
type dialect struct {
	// utf8Mark and utf16Mark are byte-order marks. No host reads big-endian UTF-16.
	utf8Mark, utf16Mark bool
	comments            bool
}

// unreadable reports a file that pawl can edit but that its host would skip.
func (s *Settings) unreadable(reads dialect) []Obstacle {
	opensWith := func(mark string) bool { return bytes.HasPrefix(s.Data, []byte(mark)) }
	fault := ""
	switch {
	case s.doc.TrailingComma():
		fault = "a trailing comma"
	case !reads.comments && !s.doc.Standard():
		fault = "comments"
	case opensWith("\uFEFF") && !reads.utf8Mark, opensWith("\xFF\xFE") && !reads.utf16Mark,
		opensWith("\xFE\xFF"):
		fault = "this byte-order mark"
	default:
		return nil
	}
	return []Obstacle{{
		Problem: s.Site.Host.Title + " skips a settings file with " + fault + ".",
		Fix:     "Save " + s.Site.File() + " as plain JSON in UTF-8.",
	}}
}

// liesIn reports whether the project is a folder, or lies below it.
func (s Site) liesIn(folder string) bool {
	return fspath.Holds(fspath.Resolve(folder), fspath.Resolve(s.Project))
}

// trustedBy applies the longest rule that covers the project, in a trustedFolders.json file that a
// variable can move.
func (s Site) trustedBy(variable string) bool {
	file := os.Getenv(variable)
	if file == "" {
		file = filepath.Join(s.in(User).folder(), "trustedFolders.json")
	}
	rules, _ := jsonedit.Get[map[string]string](peek(file))
	longest := ""
	for rule, level := range rules {
		folder := rule
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(rule)
		}
		if s.liesIn(folder) && len(rule) > len(longest) {
			longest = rule
		}
	}
	return strings.HasPrefix(rules[longest], "TRUST_")
}
