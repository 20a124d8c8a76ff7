package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pawl/internal/testreport"
)

// finding is a type or lint error with the text of its line, which stays the same when lines move.
type finding struct {
	testreport.Diagnostic
	// source is empty if the error has no line, or if its file is the same as at the start.
	source string
	// mayBeRenamed says that its file exists only at the start, or only now.
	mayBeRenamed bool
}

func (f finding) name() string { return f.File + ": " + signature(f.Message) }

// place tells the error's line from the others of its file.
func (f finding) place() string {
	if f.source == "" {
		return f.File + ":" + strconv.Itoa(f.Line)
	}
	return f.File + ":" + f.source
}

// home is the error's file, or "" for all files that may have been renamed to one another.
func (f finding) home() string {
	if f.mayBeRenamed {
		return ""
	}
	return f.File
}

// rule is the word that names the kind of error: a code near the start of the message, such as
// TS2322 or F401, or else its last word, where other tools put the rule's name.
func (f finding) rule() string {
	words := strings.Fields(f.Message)
	for _, word := range words[:min(len(words), 2)] {
		if unicode.IsUpper(rune(word[0])) && strings.ContainsFunc(word, unicode.IsDigit) {
			return word
		}
	}
	return strings.Join(words[max(len(words)-1, 0):], "")
}

// unpaired matches each error with the same one at the start, and returns those that are left on
// either side. The surest matches are made first, so that of two errors which read the same, the one
// on the new line is left.
func unpaired(now, before []finding) (added, gone []finding) {
	added, gone = slices.Clone(now), slices.Clone(before)
	for _, key := range []func(finding) string{
		func(f finding) string { return f.place() + f.Message },
		// It has moved to another file.
		func(f finding) string { return cmp.Or(f.source, f.home()) + signature(f.Message) },
		// A type in it has another name.
		func(f finding) string { return f.place() + f.rule() },
		// Its line was edited.
		func(f finding) string { return f.home() + withoutFigures(f.Message) + f.rule() },
	} {
		free, taken := map[string]int{}, map[string]int{}
		for _, f := range gone {
			free[key(f)]++
		}
		added = slices.DeleteFunc(added, func(f finding) bool {
			k := key(f)
			if taken[k] == free[k] {
				return false
			}
			taken[k]++
			return true
		})
		gone = slices.DeleteFunc(gone, func(f finding) bool {
			k := key(f)
			taken[k]--
			return taken[k] >= 0
		})
	}
	return added, gone
}
