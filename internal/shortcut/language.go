package shortcut

import (
	"path"
	"slices"
	"strings"
)

// language says how one ecosystem writes tests and skips. A form that begins with a letter only
// counts at the start of a word, and one that begins with "^" at the start of a line.
type language struct {
	extensions []string
	comment    string
	quotes     string
	skips      []string
	tests      []string // forms that a test's name follows
	attributes []string // forms that make the next function a test
}

var languages = [...]language{
	{
		extensions: []string{".go"}, comment: "//", quotes: "\"`",
		skips: []string{"t.Skip(", "t.Skipf(", ".SkipNow(", "tb.Skip(", "tb.Skipf(", ".T().Skip(", "^Skip(", "XIt(", "PIt(", "FIt(",
			"XDescribe(", "FDescribe(", "^//go:build ignore"},
		tests: []string{"^func Test", "^func Fuzz", "^func Example"},
	},
	{
		extensions: []string{".py"}, comment: "#", quotes: `"'`,
		skips: []string{"mark.skip", "mark.xfail", "pytest.skip(", "pytest.xfail(", "importorskip(", "unittest.skip", "^@skip",
			"expectedFailure", "skipTest(", "SkipTest", "__test__ = False"},
		tests: []string{"def test"},
	},
	{
		extensions: []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}, comment: "//", quotes: "\"'`",
		skips: []string{"it.skip", "test.skip", "describe.skip", "suite.skip", "context.skip", "concurrent.skip", "serial.skip",
			"it.only", "test.only", "describe.only", "suite.only", "context.only", "concurrent.only", "serial.only",
			"it.fails", "test.fails", "it.failing", "test.failing", "test.fixme", "it.todo", "test.todo", "test.ignore", "it.ignore",
			"^xit(", "^xit.", "^xtest(", "^xtest.", "^xdescribe(", "^xdescribe.", "^fit(", "^fdescribe(",
			"t.skip(", "t.todo(", "ctx.skip(", "this.skip("},
		tests: []string{"it(", "test(", "it.skip(", "test.skip("},
	},
	{
		extensions: []string{".rs"}, comment: "//", quotes: `"`,
		skips:      []string{"#[ignore", ", ignore)]", ", ignore = "},
		attributes: []string{"#[test]", "::test]", "::test(", "#[rstest"},
	},
	{
		extensions: []string{".java", ".kt", ".groovy", ".scala"}, comment: "//", quotes: `"`,
		skips:      []string{"@Disabled", "@Ignore", "@Test(enabled = false", "@Test(enabled=false", "assumeTrue(false"},
		attributes: []string{"@Test", "@ParameterizedTest"},
	},
	{
		extensions: []string{".cs", ".fs", ".vb"}, comment: "//", quotes: `"`,
		skips:      []string{"(Skip = ", "(Skip=", `, Skip = "`, "[Ignore", ", Ignore(", ", Ignore]", "[Explicit", "Assert.Ignore(", "Assert.Skip(", "Assert.Inconclusive("},
		attributes: []string{"[Fact", "[Theory", "[Test]", "[TestCase", "[TestMethod"},
	},
	{
		extensions: []string{".rb"}, comment: "#", quotes: `"'`,
		skips: []string{"^xit ", "^xit(", "^xdescribe ", "^xcontext ", "^xspecify ", "^fit ", "^fdescribe ", "^fcontext ",
			`^skip "`, "^skip '", "^skip(", "^skip if ", "^skip unless ", "^skip$", `^pending "`, "^pending '", "^pending(", "^pending$",
			", skip: ", ", :skip", ", focus: true", ", :focus"},
		tests: []string{"^it ", "^xit ", "^test ", "def test_"},
	},
	{
		extensions: []string{".exs"}, comment: "#", quotes: `"`,
		skips: []string{"tag :skip", "tag skip:", "@moduletag :skip", "@moduletag skip:", "@describetag :skip"},
		tests: []string{"^test "},
	},
	{
		extensions: []string{".php"}, comment: "//", quotes: `"'`,
		skips:      []string{"markTestSkipped(", "markTestIncomplete(", ")->skip()", ")->only()"},
		tests:      []string{"function test", "^it(", "^test("},
		attributes: []string{"#[Test]"},
	},
	{
		extensions: []string{".c", ".cc", ".cpp", ".cxx"}, comment: "//", quotes: `"`,
		skips: []string{"DISABLED_", "GTEST_SKIP(", "^SKIP("},
		tests: []string{"^TEST(", "^TEST_F(", "^TEST_CASE("},
	},
	{
		extensions: []string{".swift"}, comment: "//", quotes: `"`,
		skips: []string{"XCTSkip", ".disabled("},
		tests: []string{"func test"}, attributes: []string{"@Test"},
	},
	{
		extensions: []string{".sh", ".bats"}, comment: "#", quotes: `"'`,
		skips: []string{"^skip ", "^skip$"},
		tests: []string{"^@test "},
	},
}

func languageOf(file string) *language {
	extension := path.Ext(file)
	for i := range languages {
		if slices.Contains(languages[i].extensions, extension) {
			return &languages[i]
		}
	}
	return nil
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
	options := []string{"skip: true", "skip:true", `skip: '`, `skip: "`, "todo: true", "only: true", "ignore: true"}
	return after(code, []string{"it(", "test(", "describe(", "suite("}) >= 0 && after(code, options) >= 0
}

func (l *language) announces(code string) bool { return after(code, l.attributes) >= 0 }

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
