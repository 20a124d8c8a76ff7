package runner

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/jsonfile"
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// language says which files hold a language's code, and how its tests and skips are written.
type language struct {
	name string
	// extensions are those of its code, manifests the other files that only its tools read, and
	// programs those that run its code. Each list has blanks between its words.
	extensions, manifests, programs string
	// native marks a language that is commonly built into others' programs, so a change to it may
	// reach their tests. incidental marks one whose code projects seldom test.
	native, incidental bool

	comment, quotes string
	// A form that begins with a letter counts only at the start of a word, and one that begins with
	// "^" only at the start of a line.
	skips      []string
	tests      []string // forms that a test's name follows
	attributes []string // forms that make the next function a test

	// isTestFile, if set, replaces the usual rules for which paths may hold tests.
	isTestFile func(file string) bool
	// snapshots, if set, returns the files in which a test file's expected values may be kept.
	snapshots func(file string) []string
}

type languageList []*language

func languages() languageList {
	var all languageList
	for _, t := range tools() {
		if t.syntax != nil {
			all = append(all, t.syntax)
		}
	}
	return all
}

// of returns the language that a file holds code of, or nil.
func (all languageList) of(file string) *language {
	return all.find(func(l *language) bool { return scan.OneOf(path.Ext(file), l.extensions) })
}

// owning returns the language that a file is code or a manifest of, or nil.
func (all languageList) owning(file string) *language {
	if l := all.of(file); l != nil {
		return l
	}
	return all.find(func(l *language) bool { return scan.OneOf(path.Base(file), l.manifests) })
}

func (all languageList) find(wanted func(*language) bool) *language {
	if at := slices.IndexFunc(all, wanted); at >= 0 {
		return all[at]
	}
	return nil
}

// languageRunBy names the languages whose code a call checks or runs.
func languageRunBy(c call) []string {
	if c.tool != nil {
		return c.tool.languages
	}
	runs := func(l *language) bool {
		return scan.OneOf(c.program(), l.programs) || c.launchedBy(l.programs)
	}
	if l := languages().find(runs); l != nil {
		return []string{l.name}
	}
	return nil
}

// MayHoldTests reports, by its path alone, whether a file is code that may declare or skip tests.
func MayHoldTests(file string) bool {
	l := languages().of(file)
	switch {
	case l == nil:
		return false
	case l.isTestFile != nil:
		return l.isTestFile(file)
	}
	return NamedAsTest(file) || path.Base(file) == "conftest.py" ||
		slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isTestFolder)
}

// NamedAsTest reports whether a file's name marks it as tests, and not as a helper among them.
func NamedAsTest(file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	switch path.Ext(file) {
	case ".go":
		return strings.HasSuffix(stem, "_test")
	case ".rs":
		return false
	case ".bats":
		return true
	}
	named := scan.HasSuffix(stem, "_test", "_tests", "-test", ".test", "_spec", ".spec", "Test",
		"Tests") ||
		scan.OneOf(stem, "test tests") ||
		strings.HasPrefix(stem, "test_") && !scan.OneOf(stem, "test_helper test_helpers")
	return named && languages().of(file) != nil
}

func isTestFolder(name string) bool {
	name = strings.ToLower(strings.Trim(name, "_"))
	return scan.OneOf(name[strings.LastIndexByte(name, '.')+1:], "test tests spec specs e2e")
}

// SnapshotFiles returns the paths at which a test file's expected values may be kept.
func SnapshotFiles(file string) []string {
	if l := languages().of(file); l != nil && l.snapshots != nil {
		return l.snapshots(file)
	}
	return nil
}

// SourceLine is a line of code in a test file.
type SourceLine struct {
	Number int
	// Text is the line without the blanks around it. Code also lacks its comment, and has the text
	// of its strings blanked.
	Text, Code string
	// Skips says that it skips tests or singles some out.
	Skips bool
	// Test is the name of the test that it declares, or "".
	Test string

	indent int
}

// SourceLines returns the lines of a file that hold code. It reads them one by one, and so does not
// see a comment or a string that spans several.
func SourceLines(file string, content []byte) []SourceLine {
	l := languages().of(file)
	if l == nil {
		return nil
	}
	var lines []SourceLine
	announced := false // an attribute has said that the next function is a test
	for i, whole := range strings.Split(string(jsonfile.Text(content)), "\n") {
		text := strings.TrimSpace(whole)
		code := l.code(text)
		if code == "" {
			continue
		}
		announced = announced || after(code, l.attributes) >= 0
		line := SourceLine{
			Number: i + 1, Text: text, Code: code, Skips: l.isSkip(code),
			Test: l.testName(text, code, announced),
		}
		line.indent = len(whole) - len(strings.TrimLeft(whole, " \t"))
		announced = announced && line.Test == ""
		lines = append(lines, line)
	}
	return lines
}

// TestText returns a test's own lines in a file: its decorators, its declaration and its body. For
// a subtest or one of a table's rows, those are the lines of the test around it. It is nil if the
// file does not plainly declare the test.
func TestText(file string, content []byte, id testreport.ID) []SourceLine {
	lines := SourceLines(file, content)
	parts := nameParts(id)
	// The innermost part of the name that is declared counts, after as many of the outer ones as are.
	found, from := -1, 0
	for _, part := range parts {
		if at := slices.IndexFunc(lines[from:],
			func(line SourceLine) bool { return line.declares(part) }); at >= 0 {
			found, from = from+at, from+at
		}
	}
	if found < 0 || lines[found].Test == "" && !lines[found].declares(parts[len(parts)-1]) {
		return nil
	}
	declaration := lines[found]
	// within reports whether a line goes on with, or closes, what began at the declaration's indent.
	within := func(line SourceLine) bool {
		closes := scan.HasPrefix(line.Text, "}", ")", "]", "{") || line.Text == "end"
		return line.indent > declaration.indent || line.indent == declaration.indent && closes
	}
	first, last := found, found
	for at := found - 1; at >= 0; at-- {
		if lines[at].indent == declaration.indent && scan.HasPrefix(lines[at].Text, "@", "#[", "[") {
			first = at
		} else if !within(lines[at]) {
			break
		}
	}
	for last+1 < len(lines) && within(lines[last+1]) {
		last++
	}
	return lines[first : last+1]
}

// nameParts splits a test's name into its file, groups and title, without parameters.
func nameParts(id testreport.ID) []string {
	name := id.Title()
	switch {
	case id.Suite == "unittest":
		name, _, _ = strings.Cut(name, testreport.NameSeparator)
		return strings.Split(name, ".")
	case strings.Contains(name, "::"):
		name, _, _ = strings.Cut(name, "[")
		name, _, _ = strings.Cut(name, testreport.NameSeparator)
		return strings.Split(name, "::")
	case scan.HasPrefix(name, "Test", "Fuzz", "Example") && !strings.Contains(name, " "):
		function, _, _ := strings.Cut(name, "/")
		return []string{function}
	}
	return strings.Split(name, testreport.NameSeparator)
}

// declares reports whether the line begins a test or a group with that name.
func (line SourceLine) declares(name string) bool {
	if scan.Contains(line.Text, `("`+name+`"`, "('"+name+"'", "(`"+name+"`", ` "`+name+`" do`,
		" '"+name+"' do") {
		return line.Test != "" ||
			scan.Contains(line.Code, "describe", "suite", "context", "it.", "test", ")(")
	}
	return scan.Contains(line.Code, " "+name+"(", "class "+name+":", "class "+name+" ",
		"mod "+name+" ") &&
		(line.Test != "" || scan.Contains(line.Code, "class ", "mod ")) || line.Code == "def "+name
}

// code returns a line without its comment, and with the text of its strings blanked in place.
func (l *language) code(line string) string {
	if strings.HasPrefix(line, "//go:build") {
		return line
	}
	if strings.HasPrefix(line, "/*") || strings.HasPrefix(line, "* ") {
		return ""
	}
	code := []byte(line)
	var quote byte
	escaped := false
	for i, c := range code {
		switch {
		case quote != 0 && (c != quote || escaped):
			code[i], escaped = ' ', c == '\\' && !escaped
		case quote != 0:
			quote = 0
		case strings.IndexByte(l.quotes, c) >= 0:
			quote = c
		case strings.HasPrefix(line[i:], l.comment):
			return strings.TrimRight(string(code[:i]), " \t")
		}
	}
	return string(code)
}

func (l *language) isSkip(code string) bool {
	if after(code+"$", l.skips) >= 0 {
		return true
	}
	// node:test and Deno take options, which only mean this on the line that declares a test.
	options := []string{
		"skip: true", "skip:true", `skip: '`, `skip: "`, "todo: true", "only: true", "ignore: true",
	}
	return after(code, []string{"it(", "test(", "describe(", "suite("}) >= 0 &&
		after(code, options) >= 0
}

// testName returns the name of the test that the line declares, or "".
func (l *language) testName(line, code string, announced bool) string {
	if at := after(code, l.tests); at >= 0 && at < len(line) {
		if quote := line[at : at+1]; strings.Contains(l.quotes, quote) {
			name, _, _ := strings.Cut(line[at+1:], quote)
			return name
		}
		if isWordByte(line[at-1]) || strings.HasPrefix(line, "TEST") {
			name, _, _ := strings.Cut(line[at:], ")")
			return name
		}
	}
	if !announced {
		return ""
	}
	// The function's name is the word before the first "(" after any attributes.
	declaration := code[strings.LastIndex(code, "] ")+1:]
	head, _, found := strings.Cut(declaration, "(")
	if words := strings.Fields(head); found && len(words) > 1 {
		return words[len(words)-1]
	}
	return ""
}

// after returns the position after the first of the forms that occurs in code, or -1.
func after(code string, forms []string) int {
	for _, form := range forms {
		form, anchored := strings.CutPrefix(form, "^")
		at := strings.Index(code, form)
		if at == 0 || at > 0 && !anchored && (!isWordByte(form[0]) || !isWordByte(code[at-1])) {
			return at + len(form)
		}
	}
	return -1
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
