package check

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/testkit"
	"pawl/internal/testreport"
)

type files = map[string]string

// newLintedShop commits some files, with the tools that .ci/runners installs on the PATH.
func newLintedShop(t *testing.T, program string, committed files) *shop {
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	tools := filepath.Join(cache, "pawl-dev", "runners")
	golangci, _ := filepath.Glob(filepath.Join(cache, "pawl-dev", "golangci-lint-*"))
	path := []string{filepath.Join(tools, "node_modules", ".bin"), filepath.Join(tools, "bin"), os.Getenv("PATH")}
	path = append(path, golangci...)
	t.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is missing; .ci/runners installs it", program)
	}
	s := &shop{Repo: testkit.NewRepo(t), t: t, outside: testkit.TempDir(t)}
	t.Setenv("OUTSIDE", s.outside)
	s.writeAll(committed)
	s.Commit()
	return s
}

func (s *shop) writeAll(all files) {
	for name, content := range all {
		s.Write(name, content)
	}
}

// wantErrors expects the errors that count to be at these places, and nothing else to be said.
func (s *shop) wantErrors(report Report, places ...string) {
	s.t.Helper()
	var got []string
	for _, f := range report.Counted() {
		got = append(got, fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	if !slices.Equal(got, places) || report.Passed() != (len(places) == 0) || len(report.Notices()) > 0 {
		s.t.Errorf("errors at %q, want %q, in %+v", got, places, report)
	}
}

func script(name, line string) string { return fmt.Sprintf(`{"scripts": {%q: %q}}`, name, line) }

func TestRealCheckersBlockOnlyOnNewErrorsAndLeaveNothing(t *testing.T) {
	const debugger, unused, mistyped = "debugger;\n", "import os\n", "%s: int = 'one'\n"
	for program, c := range map[string]struct {
		settings         files
		file, old, added string
		place            string
	}{
		"tsc": {files{
			"package.json": script("typecheck", "tsc -b"), "tsconfig.json": `{"files": [], "references": [{"path": "app.json"}]}`,
			"app.json": `{"compilerOptions": {"composite": true, "types": [], "lib": ["es5"]}}`,
		}, "a.ts", "export const a: number = '';\n", "export const b: number = '';\n", "a.ts:1"},
		"eslint": {files{
			"package.json":      script("lint", "eslint --cache ."),
			"eslint.config.mjs": "export default [{rules: {'no-debugger': 'error', 'no-undef': 'warn'}}];\n",
		}, "a.js", debugger, "missing();\nif (1) debugger;\n", "a.js:2"},
		"biome":   {files{"package.json": script("lint", "biome lint .")}, "a.js", debugger, "debugger; // new\n", "a.js:1"},
		"oxlint":  {files{"package.json": script("lint", "oxlint --deny-warnings")}, "a.js", debugger, "debugger; // new\n", "a.js:1"},
		"ruff":    {files{"ruff.toml": "fix = true\nlint.select = ['F401']\n"}, "a.py", unused, "import sys\n", "a.py:1"},
		"mypy":    {files{"mypy.ini": "[mypy]\npretty = True\n"}, "a.py", fmt.Sprintf(mistyped, "a"), fmt.Sprintf(mistyped, "b"), "a.py:1"},
		"pyright": {files{"pyrightconfig.json": "{}"}, "a.py", fmt.Sprintf(mistyped, "a"), fmt.Sprintf(mistyped, "b"), "a.py:1"},
	} {
		t.Run(program, func(t *testing.T) {
			c.settings[c.file] = c.old
			s := newLintedShop(t, program, c.settings)
			stop := s.begin()
			s.Write(c.file, c.added+c.old)
			s.wantErrors(s.run(stop), c.place)
			s.Write(c.file, "\n\n"+c.old)
			before := Present(t.Context(), s.project()).ID
			report := s.run(stop)
			if s.wantErrors(report); len(report) != 1 || report[0].Outcome != Passed {
				t.Errorf("want one pass, got %+v", report)
			}
			if status := s.Git("status", "--porcelain"); strings.TrimSpace(status) != "M "+c.file ||
				Present(t.Context(), s.project()).ID != before {
				t.Errorf("the work tree changed:\n%s", status)
			}
		})
	}
}

// newStubbedShop has an "eslint" that finds each line with BAD, and notes what it was given.
func newStubbedShop(t *testing.T, committed files) *shop {
	committed["package.json"], committed["eslint.config.js"] = script("lint", "eslint lib"), ""
	s := newLintedShop(t, "sh", committed)
	stub := filepath.Join(s.outside, "bin", "eslint")
	testkit.Write(t, stub, `#!/bin/sh
echo "$*" >> "$OUTSIDE/runs"
grep -rq CRASH "$@" && exit 2
grep -rHn UNPARSED "$@" | sed 's/: *UNPARSED/: Parsing error/' | grep . && exit 1
! grep -rHno BAD "$@"
`)
	testkit.Must(t, os.Chmod(stub, 0o700))
	t.Setenv("PATH", filepath.Dir(stub)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return s
}

func TestLintLooksOnlyAtChangedFilesThatTheScriptNames(t *testing.T) {
	s := newStubbedShop(t, files{"lib/old.js": "BAD\n"})
	s.wantErrors(s.run(Executor{})) // The stored run's old error must not excuse one that reads the same.
	stop := s.begin()
	s.writeAll(files{"lib/new.js": "BAD\n", "tools/other.js": "BAD\n"})
	s.wantErrors(s.run(stop), "lib/new.js:1")
	if got := s.runs(); !slices.Equal(got, []string{"lib", "lib/new.js"}) {
		t.Errorf("it was given %q", got)
	}
}

func TestALintErrorIsNotNewForBeingRenamedOrUncovered(t *testing.T) {
	s := newStubbedShop(t, files{"lib/a.js": "BAD\n", "lib/b.js": "UNPARSED\nBAD\n"})
	stop := s.begin()
	testkit.Must(t, os.Rename(filepath.Join(s.Root, "lib/a.js"), filepath.Join(s.Root, "lib/c.js")))
	s.wantErrors(s.run(stop))
	s.Write("lib/b.js", "BAD\n")
	s.wantErrors(s.run(stop))
}

func TestThePersonHearsOnceOfAnErrorThatStopsTheTool(t *testing.T) {
	for old, code := range map[string]string{"UNPARSED\n": "", "CRASH\n": CodeUntold} {
		s := newStubbedShop(t, files{"lib/a.js": old})
		stop := s.begin()
		s.Write("lib/a.js", old+"BAD\n")
		report := s.run(stop)
		notices := report.Notices()
		if !report.Passed() || report[0].Code != code || len(notices) != 1 || notices[0].Code != NoticeUnchecked {
			t.Errorf("%s: want a pass with one notice, got %+v", old, report)
		}
		s.Write("lib/a.js", old+"BAD\nBAD\n")
		s.wantErrors(s.run(stop))
	}
}

func TestAnOpenLintErrorFailsAPlainCheckUntilItIsMended(t *testing.T) {
	s := newStubbedShop(t, files{"lib/old.js": "BAD\n"})
	stop := s.begin()
	s.Write("lib/new.js", "BAD\n")
	testkit.Must(t, Open(s.project(), s.project(), "one", s.run(stop)))
	s.wantErrors(s.run(Executor{}), "lib/new.js:1")
	s.Write("lib/new.js", "\n")
	if s.wantErrors(s.run(Executor{})); len(OpenFailures(s.project())) > 0 {
		t.Error("it is still open")
	}
}

func TestOneNewErrorStandsOutAmongHundreds(t *testing.T) {
	old := strings.Repeat("BAD\n", 500)
	s := newStubbedShop(t, files{"lib/a.js": old})
	stop := s.begin()
	s.Write("lib/a.js", old+"another BAD\n"+"\n")
	s.wantErrors(s.run(stop), "lib/a.js:501")
}

func TestUnpaired(t *testing.T) {
	at := func(file, source, message string) finding {
		return finding{Diagnostic: testreport.Diagnostic{File: file, Line: 1, Message: message}, source: source}
	}
	old := at("a.ts", "x = y", "error TS2322: Cart is no number")
	for name, c := range map[string]struct {
		now, before finding
		isNew       bool
	}{
		"moved to another file":  {at("b.ts", "x = y", old.Message), old, false},
		"a type was renamed":     {at("a.ts", "x = y", "error TS2322: Basket is no number"), old, false},
		"its line was edited":    {at("a.ts", "z = y", old.Message), old, false},
		"a count went up":        {at("a.py", "ab", "E501 too long (91)"), at("a.py", "a", "E501 too long (90)"), false},
		"another rule":           {at("a.ts", "x = y", "error TS2304: y is not found"), old, true},
		"traded for one far off": {at("b.ts", "z = y", old.Message), old, true},
	} {
		if added, _ := unpaired([]finding{c.now}, []finding{c.before}); (len(added) > 0) != c.isNew {
			t.Errorf("%s: new errors are %v", name, added)
		}
	}
}

func TestGolangciLintShowsOneMoreOfAKindThatItWouldCutShort(t *testing.T) {
	old := "package m\n"
	for _, name := range []string{"A", "B", "C", "D"} {
		old += "\nfunc " + name + "() int {\n\tx := 1\n\tx = 2\n\treturn x\n}\n"
	}
	s := newLintedShop(t, "golangci-lint", files{
		"go.mod": "module m\n\ngo 1.22\n", ".golangci.yml": "version: '2'\nissues:\n  fix: true\n", "a.go": old,
	})
	s.Write(".claude/pawl.json", `{"stopGate": {"kinds": ["lint"]}}`)
	stop := s.begin()
	s.Write("b.go", "package m\n\nfunc E() int {\n\tx := 1\n\tx = 2\n\treturn x\n}\n")
	s.wantErrors(s.run(stop), "b.go:4")
}

func TestOnlyAFileThatTheTurnLeftUnformattedCounts(t *testing.T) {
	for program, c := range map[string]struct{ line, extension string }{
		"prettier": {"prettier --check .", ".js"}, "ruff": {"ruff format --check", ".py"},
	} {
		t.Run(program, func(t *testing.T) {
			s := newLintedShop(t, program, files{"Makefile": "lint:\n\t" + c.line + "\n", "a" + c.extension: "a( )\n"})
			stop := s.begin()
			s.writeAll(files{"a" + c.extension: "b( )\n", "b" + c.extension: "c( )\n"})
			s.wantErrors(s.run(stop), "b"+c.extension+":0")
		})
	}
}
