package shortcut

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"pawl/internal/snapshot"
	"pawl/internal/text"
)

// Failure is a test that failed during a turn, and no longer does.
type Failure struct {
	// Name is the test's name as its file spells it.
	Name string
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
		isOwnFile := change.Path == f.File
		if !isOwnFile && !holdsExpectation(change.Path, f) {
			continue
		}
		failing, err := f.Content.ReadFile(ctx, change.Path)
		now, known := read(ctx, t.Now, change.Path, change.To)
		if err != nil || !known {
			continue
		}
		before, after := numbered(failing), numbered(now)
		own := ownText(before, f.Name)
		if isOwnFile && len(own) > 0 {
			atStart, _ := read(ctx, t.Start, change.Path, change.From)
			before, after = own, ownText(after, f.Name)
			if len(after) == 0 {
				return "it is no longer in " + change.Path
			}
			if essence(after) == essence(ownText(numbered(atStart), f.Name)) {
				continue
			}
		}
		if shown := changedLine(before, after, isOwnFile && len(own) > 0); shown != "" {
			return change.Path + shown
		}
	}
	return ""
}

// holdsExpectation reports whether a file is a snapshot or golden file of the test's.
func holdsExpectation(file string, f Failure) bool {
	folders := strings.Split(path.Dir(file), "/")
	stored := slices.Contains([]string{".snap", ".snapshot", ".ambr", ".golden"}, path.Ext(file)) ||
		slices.Contains(folders, "__snapshots__") || slices.Contains(folders, "snapshots")
	stem := strings.TrimSuffix(path.Base(f.File), path.Ext(f.File))
	besideGoTest := path.Ext(f.File) == ".go" && strings.HasPrefix(file, path.Join(path.Dir(f.File), "testdata")+"/")
	named := f.File != "" && strings.Contains(file, stem) || f.Name != "" && strings.Contains(file, f.Name)
	return stored && (named || besideGoTest)
}

// line is a line of a file that is not blank.
type line struct {
	number, indent int
	text           string
}

func numbered(content []byte) (lines []line) {
	for i, raw := range strings.Split(string(content), "\n") {
		if trimmed := strings.TrimSpace(raw); trimmed != "" {
			lines = append(lines, line{i + 1, strings.Index(raw, trimmed), trimmed})
		}
	}
	return lines
}

// ownText returns the lines of the test with that name: its decorators, its declaration, and all
// that is indented below. Every language lays tests out so, whatever its brackets.
func ownText(lines []line, name string) []line {
	declares := func(l line) bool {
		return name != "" && slices.ContainsFunc([]string{`"%s"`, "'%s'", "`%s`", " %s("}, func(form string) bool {
			return strings.Contains(l.text, fmt.Sprintf(form, name))
		}) || l.text == "def "+name
	}
	at := slices.IndexFunc(lines, declares)
	if at < 0 {
		return nil
	}
	indent, first, end := lines[at].indent, at, at+1
	continues := func(l line) bool {
		return l.indent > indent || l.indent == indent && strings.ContainsAny(l.text[:1], ")]}{")
	}
	for end < len(lines) && continues(lines[end]) {
		end++
	}
	for i := at - 1; i >= 0 && (continues(lines[i]) || lines[i].indent == indent && isDecorator(lines[i])); i-- {
		if lines[i].indent == indent && isDecorator(lines[i]) {
			first = i
		} else if i == at-1 && !strings.HasPrefix(lines[i].text, ")") && !strings.HasPrefix(lines[i].text, "]") {
			break
		}
	}
	return lines[first:end]
}

func isDecorator(l line) bool {
	return strings.HasPrefix(l.text, "@") || strings.HasPrefix(l.text, "#[")
}

// essence is some lines less their comments and all that a formatter may change.
func essence(lines []line) string {
	var kept strings.Builder
	for _, l := range lines {
		if !strings.HasPrefix(l.text, "//") && !strings.HasPrefix(l.text, "# ") {
			kept.WriteString(l.text)
		}
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`,;"'`, r) {
			return -1
		}
		return r
	}, kept.String())
}

// changedLine shows the first line that was changed or taken out. Within a test's own text, an added
// line counts too, unless it is one more case or assertion.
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
		if len(removed) > 0 { // Of the added lines, the one that took its place.
			added = added[max(0, slices.IndexFunc(added, func(l line) bool { return l.indent == removed[0].indent })):]
		}
		return fmt.Sprintf(":%d now reads: %s", added[0].number, text.Clip(added[0].text, 160))
	case len(removed) > 0:
		return " lost the line: " + text.Clip(removed[0].text, 160)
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
	lower := strings.ToLower(l.text)
	holds := func(word string) bool { return strings.Contains(lower, word) }
	if slices.ContainsFunc([]string{"skip", "xfail", "return", "ignore"}, holds) {
		return false
	}
	return strings.ContainsAny(l.text[:1], `{}()[]"'`) || strings.HasSuffix(l.text, ",") ||
		slices.ContainsFunc([]string{"assert", "expect", "require.", "t.error", "t.fatal", "t.run(", "!= "}, holds)
}
