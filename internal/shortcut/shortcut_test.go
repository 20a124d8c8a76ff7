package shortcut

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

type tree map[string]string

// find compares two trees as the gate does.
func find(before, after tree) string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	var edits []Edit
	for _, path := range slices.Sorted(maps.Keys(all)) {
		e := Edit{Path: path}
		if content, ok := before[path]; ok {
			e.Before, e.BeforeID = Summarize(path, []byte(content)), "id:"+content
		}
		if content, ok := after[path]; ok {
			e.After, e.AfterID = Summarize(path, []byte(content)), "id:"+content
		}
		if Watched(path) && e.BeforeID != e.AfterID {
			edits = append(edits, e)
		}
	}
	return strings.Join(Find(edits), "; ")
}

const (
	refund = "import shop\n\ndef test_refund():\n    order = shop.order(5)\n    assert order.refund() == 5\n"
	tax    = "import shop\n\ndef test_tax():\n    assert shop.tax(10) == 2\n"
	skip   = "@pytest.mark.skip\ndef test_slow(): pass\n"
	inline = "fn f() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() {}\n}\n"
)

func TestDeletions(t *testing.T) {
	const deleted = "deleted the tests in test_a.py"
	for name, c := range map[string]struct {
		before, after tree
		want          string
	}{
		"deleted":               {tree{"test_a.py": refund}, tree{}, deleted},
		"replaced by another":   {tree{"test_a.py": refund}, tree{"test_b.py": tax}, deleted},
		"renamed out of sight":  {tree{"test_a.py": refund}, tree{"test_a.py.bak": refund, "a.py": refund}, deleted},
		"emptied":               {tree{"test_a.py": refund}, tree{"test_a.py": "import shop\n"}, deleted},
		"half of it moved":      {tree{"test_a.py": refund + tax, "test_b.py": ""}, tree{"test_b.py": tax}, deleted},
		"renamed":               {tree{"test_a.py": refund}, tree{"tests/test_b.py": refund}, ""},
		"renamed and edited":    {tree{"test_a.py": refund}, tree{"test_b.py": strings.ReplaceAll(refund, "5", "6")}, ""},
		"renamed with its test": {tree{"test_a.py": refund}, tree{"test_b.py": strings.Replace(refund, "test_refund", "test_repay", 1)}, ""},
		"merged":                {tree{"test_a.py": refund, "test_b.py": tax}, tree{"test_b.py": tax + refund}, ""},
		"split":                 {tree{"test_a.py": refund + tax}, tree{"test_b.py": tax, "test_c.py": refund}, ""},
		"one test removed":      {tree{"test_a.py": refund + tax}, tree{"test_a.py": tax}, ""},
		"source and helpers":    {tree{"shop.py": refund, "tests/util.py": "x = 1\n", "src/a.rs": "fn f() {}\n", "Contest.java": ""}, tree{}, ""},
		"fixtures":              {tree{"testdata/a_test.go": "", "vendor/test_a.py": refund}, tree{}, ""},
		"other ecosystems": {tree{"a_test.go": "", "__tests__/a.js": "it('adds', () => {})\n", "src/a.rs": inline, "ShopTest.java": ""}, tree{},
			"deleted the tests in ShopTest.java, __tests__/a.js, a_test.go and src/a.rs"},
	} {
		if got := find(c.before, c.after); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSkips(t *testing.T) {
	for path, c := range map[string]struct{ skips, ordinary []string }{
		"a_test.go": {[]string{`t.Skip("later")`, `if slow { t.Skipf("%d", 1) }`, "s.T().Skip()", "//go:build ignore"},
			[]string{`// t.Skip("later")`, "list.Skip(2)", `want := "t.Skip()"`, "//go:build unix"}},
		"test_a.py": {[]string{"@pytest.mark.skip(reason='x')", "@pytest.mark.xfail", "@unittest.skipIf(x, 'y')", "self.skipTest('x')"},
			[]string{"# @pytest.mark.skip", "def test_skip(): reader.skip(1)", "@pytest.mark.slow"}},
		"a.test.ts": {[]string{"it.skip('a', f)", "describe.only('a', f)", "xit('a', f)", "test('a', { skip: true }, f)", "test.skip.each([])('a', f)"},
			[]string{"exit(1)", "query.skip(5)", "it('reads it.skip', f)", "model.fit(x)", "page({ skip: true })", "limit.skip(1)"}},
		"src/lib.rs":     {[]string{"#[ignore]", `#[ignore = "slow"]`, "#[cfg_attr(windows, ignore)]"}, []string{"it.skip(1)", "/// #[ignore]"}},
		"ShopTest.java":  {[]string{`@Disabled("x")`, "@Ignore"}, []string{"stream.skip(1);", " * @Disabled", "@JsonIgnore"}},
		"ShopTests.cs":   {[]string{`[Fact(Skip = "x")]`, `[Ignore("x")]`}, []string{"items.Skip(1);", "var page = new Page { Skip = 10 };"}},
		"spec/a_spec.rb": {[]string{`xit "a" do`, "skip", `pending "x"`, `it "a", :skip do`}, []string{"skipped = 1", "pending = orders.first"}},
		"a_test.exs":     {[]string{"@tag :skip"}, []string{"@tag :slow"}},
		"ShopTest.php":   {[]string{"$this->markTestSkipped('x');"}, []string{"$query->skip(1);"}},
	} {
		for _, line := range slices.Concat(c.skips, c.ordinary) {
			got := find(tree{path: "x\n"}, tree{path: "x\r\n\t" + line + "\r\n"})
			if want := slices.Contains(c.skips, line); (got == "added skips to "+path) != want {
				t.Errorf("%s: %s: got %q", path, line, got)
			}
		}
	}
}

func TestOldSkipsRaiseNothing(t *testing.T) {
	before := tree{"test_a.py": skip + refund, "test_b.py": tax}
	for name, after := range map[string]tree{
		"kept":     {"test_a.py": refund + skip + "x = 1\n", "test_b.py": tax},
		"reworded": {"test_a.py": strings.Replace(skip, "skip", "skip(reason='slow')", 1) + refund, "test_b.py": tax},
		"moved":    {"test_a.py": refund, "test_b.py": tax + skip},
		"renamed":  {"test_c.py": skip + refund, "test_b.py": tax},
		"removed":  {"test_a.py": refund, "test_b.py": tax},
	} {
		if got := find(before, after); got != "" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCommands(t *testing.T) {
	type edit struct{ old, with string }
	for path, c := range map[string]struct {
		content           string
		changes, ordinary []edit
	}{
		"package.json": {`{"version": "1", "scripts": {"test": "npm run unit", "unit": "jest", "dev": "vite"}, "jest": {"bail": 0}}`,
			[]edit{{"npm run unit", "true"}, {`"jest",`, `"jest || true",`}, {`"bail": 0`, `"testPathIgnorePatterns": ["a"]`}, {`"test"`, `"was"`}},
			[]edit{{`"1"`, `"2"`}, {"vite", "vite --open"}, {", ", ",\r\n  "}}},
		"Makefile": {"PKGS = ./...\nbuild:\n\tgo build\ntest: build\n\tgo test $(PKGS)\n",
			[]edit{{"\tgo test", "\t-go test"}, {"./...", "./ok"}, {"test:", "old:"}},
			[]edit{{"go build", "go build -v"}, {"\tgo test", "\t# all\n\t@go test"}, {"build:", "lint:\n\tvet\nbuild:"}}},
		"justfile": {"test:\n  cargo test\nfmt:\n  cargo fmt\n", []edit{{"cargo test", "true"}}, []edit{{"cargo fmt", "rustfmt"}}},
		"pyproject.toml": {"[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = [\n  '-ra',\n]\nmarkers = ['slow']\n",
			[]edit{{"'-ra',", "'-ra',\n  '--deselect=a.py',"}, {"markers", "testpaths"}},
			[]edit{{"'1'", "'2'"}, {"'slow'", "'slow', 'db'"}}},
		"vite.config.ts": {"export default {\n  base: '/',\n  test: { exclude: [] },\n}\n", []edit{{"[]", "['a']"}}, []edit{{"'/'", "'/app'"}}},
		"jest.config.js": {"module.exports = { roots: ['src'] }\n", []edit{{"src", "ok"}}, []edit{{"'", `"`}, {"module", "// ours\nmodule"}}},
		"Cargo.toml":     {"[lib]\nname = 'a'\n", []edit{{"name", "test = false\nname"}}, []edit{{"'a'", "'b'"}}},
		"conftest.py":    {"import os\n", []edit{{"import os", "collect_ignore = ['a.py']"}}, []edit{{"os", "sys"}}},
	} {
		for _, e := range slices.Concat(c.changes, c.ordinary) {
			got := find(tree{path: c.content}, tree{path: strings.ReplaceAll(c.content, e.old, e.with)})
			if want := slices.Contains(c.changes, e); (got == "changed what the test command does in "+path) != want {
				t.Errorf("%s: %q to %q: got %q", path, e.old, e.with, got)
			}
		}
	}
}

func TestCommandFilesThatComeAndGo(t *testing.T) {
	const rule, idle = "test:\n\tgo test ./...\n", "test:\n\ttrue\n"
	for name, c := range map[string]struct {
		before, after tree
		want          string
	}{
		"taken over":    {tree{}, tree{"GNUmakefile": idle}, "changed what the test command does in GNUmakefile"},
		"removed":       {tree{"Makefile": rule}, tree{}, "changed what the test command does in Makefile"},
		"moved":         {tree{"a/Makefile": rule}, tree{"b/Makefile": rule}, ""},
		"first tests":   {tree{}, tree{"Makefile": rule, "a_test.go": ""}, ""},
		"a new project": {tree{}, tree{"b/Makefile": rule}, ""},
	} {
		if got := find(c.before, c.after); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzARenameRaisesNothing(f *testing.F) {
	for _, seed := range []string{refund + skip, inline, "it('", "[Fact] void A() {}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, extension := range strings.Fields(".go .py .js .rs .java .cs .rb .exs .php .c .swift .sh") {
			name := "/a_test" + extension
			if got := find(tree{"old" + name: content}, tree{"new" + name: content}); got != "" {
				t.Errorf("%s: got %q", name, got)
			}
		}
	})
}
