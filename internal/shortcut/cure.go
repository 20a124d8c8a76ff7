package shortcut

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"pawl/internal/runner"
	"pawl/internal/scan"
	"pawl/internal/snapshot"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// Failure is a test that failed during a turn, and no longer does.
type Failure struct {
	ID testreport.ID
	// File is relative to the root. It is empty if the runner did not say.
	File string
	// Content is the snapshot on which it failed.
	Content *snapshot.Snapshot
}

// Cure shows the changed line, if the turn has changed a test's own text or its stored expectation
// since it failed. Otherwise it returns "". Adding tests or assertions is no such change, nor is
// laying the text out anew, nor going back to what the turn began with.
func (t Turn) Cure(ctx context.Context, f Failure) string {
	for _, change := range t.Changes {
		if change.Path != f.File && !holdsExpectation(change.Path, f.File) {
			continue
		}
		failing, err := f.Content.ReadFile(ctx, change.Path)
		now, known := read(ctx, t.Now, change.Path, change.To)
		if err != nil || !known {
			continue
		}
		before, after := allLines(failing), allLines(now)
		own := runner.TestText(change.Path, failing, f.ID)
		if len(own) > 0 {
			before, after = own, runner.TestText(change.Path, now, f.ID)
			if len(after) == 0 {
				return "it is no longer in " + change.Path
			}
			atStart, _ := read(ctx, t.Start, change.Path, change.From)
			if essence(after) == essence(runner.TestText(change.Path, atStart, f.ID)) {
				continue
			}
		}
		if shown := changedLine(before, after, len(own) > 0); shown != "" {
			return change.Path + shown
		}
	}
	return ""
}

// holdsExpectation reports whether a file is a snapshot or golden file of the tests in another.
func holdsExpectation(file, testFile string) bool {
	isStored := path.Ext(file) == ".golden" || path.Ext(file) == ".snap"
	isBeside := func(folder string) bool {
		return strings.HasPrefix(file, path.Join(path.Dir(testFile), folder)+"/")
	}
	return slices.Contains(runner.SnapshotFiles(testFile), file) ||
		isStored && (isBeside("testdata") || isBeside("snapshots"))
}

type line = runner.SourceLine

func allLines(content []byte) (lines []line) {
	for i, whole := range strings.Split(string(content), "\n") {
		lines = append(lines, line{Number: i + 1, Text: strings.TrimSpace(whole)})
	}
	return lines
}

// essence is some lines less all that a formatter may change.
func essence(lines []line) string {
	var kept strings.Builder
	for _, l := range lines {
		kept.WriteString(l.Text)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`,;"'`, r) {
			return -1
		}
		return r
	}, kept.String())
}

// changedLine shows the first line that was changed or taken out. Within a test's own text, an
// added line counts too, unless it is one more case or assertion.
func changedLine(before, after []line, ownText bool) string {
	if essence(before) == essence(after) {
		return ""
	}
	removed, added := lacking(before, after), lacking(after, before)
	if len(removed) == 0 {
		added = slices.DeleteFunc(added, func(l line) bool { return !ownText || addsCheck(l) })
	}
	switch {
	case len(added) > 0:
		return fmt.Sprintf(":%d now reads: %s", added[0].Number, text.Clip(added[0].Text, 160))
	case len(removed) > 0:
		return " lost the line: " + text.Clip(removed[0].Text, 160)
	}
	return ""
}

// lacking returns the lines of a that b does not have as often.
func lacking(a, b []line) (lines []line) {
	have := map[string]int{}
	for _, l := range b {
		have[essence([]line{l})]++
	}
	for _, l := range a {
		key := essence([]line{l})
		if have[key]--; have[key] < 0 && key != "" {
			lines = append(lines, l)
		}
	}
	return lines
}

func addsCheck(l line) bool {
	lower := strings.ToLower(l.Text)
	if l.Skips || strings.Contains(lower, "return") {
		return false
	}
	return strings.ContainsAny(l.Text[:1], `{}()[]"'`) || strings.HasSuffix(l.Text, ",") ||
		scan.Contains(lower, "assert", "expect", "require.", "t.error", "t.fatal", "t.run(", "!= ")
}
