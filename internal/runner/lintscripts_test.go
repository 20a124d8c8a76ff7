package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

func TestCheckersAreFoundAndNeverInAFormThatWrites(t *testing.T) {
	const ruff = "ruff check --no-fix --no-fix-only --no-cache --force-exclude --output-format=concise"
	const golangci = "golangci-lint run --max-issues-per-linter=0 --max-same-issues=0 --allow-parallel-runners"
	lint := func(line string) string {
		return `{"scripts": {"lint": ` + strconv.Quote(line) + `, "js": "eslint .", "mend": "eslint --fix ."}}`
	}
	for name, c := range map[string]struct {
		files   files
		changed string
		want    []string
	}{
		"each call of a script": {files{"package.json": lint("npm run js && tsc -w")}, "a.ts", []string{"eslint .", "tsc --noEmit"}},
		"another language":      {files{"package.json": lint("eslint .")}, "a.py", nil},
		"not installed":         {files{"package.json": lint("oxlint")}, "a.js", nil},
		"not defined":           {files{"package.json": "{}", "tsconfig.json": "{}"}, "a.ts", nil},
		"a fix further in":      {files{"package.json": lint("npm run mend")}, "a.js", nil},
		"a fix handed on":       {files{"package.json": lint("npm run js -- --fix")}, "a.js", nil},
		"a fix in a variable":   {files{"package.json": lint("eslint $FLAGS .")}, "a.js", nil},
		"a formatter":           {files{"package.json": lint("prettier . && prettier -c src")}, "a.js", []string{"prettier -c src"}},
		"a cache and a report":  {files{"package.json": lint("A=1 eslint --cache -o out.txt src")}, "a.js", []string{"A=1 eslint src"}},
		"an ignored verdict":    {files{"package.json": lint("eslint . || true")}, "a.js", nil},
		"generated code":        {files{"package.json": lint("prisma generate && tsc")}, "a.ts", nil},
		"a script that reads":   {files{"package.json": lint("node l.js"), "l.js": "console.log(1)"}, "a.js", []string{"node l.js"}},
		"a script that writes":  {files{"package.json": lint("node l.js"), "l.js": "fs.writeFileSync()"}, "a.js", nil},
		"settings":              {files{"pyproject.toml": "[tool.ruff.lint]\n[tool.mypy]\nfiles = 'x'\n"}, "a.py", []string{"mypy --no-pretty", ruff}},
		"a task before settings": {files{"ruff.toml": "", "Makefile": "lint:\n\tuv run ruff check src\n\truff format src\n"}, "a.py",
			[]string{ruff + " src"}},
		"settings that fix":   {files{"go.mod": module, ".golangci.yml": "issues:\n  fix: true\n"}, "a.go", []string{golangci + " --fix=false"}},
		"settings that write": {files{"go.mod": module, ".golangci.yml": "output:\n  path: lint.xml\n"}, "a.go", nil},
		"a workspace's members": {files{
			"package.json":   `{"workspaces": ["*"], "scripts": {"lint": "npm run lint -ws"}}`,
			"a/package.json": lint("eslint a && tsc -p a"), "b/package.json": lint("eslint b && tsc -p b"),
		}, "a/x.ts", []string{"eslint a", "tsc -p a --noEmit", "tsc -p b --noEmit"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, bin := newSample(t, c.files), testkit.TempDir(t)
			for program := range strings.FieldsSeq("eslint tsc prettier node ruff mypy golangci-lint") {
				testkit.Must(t, os.WriteFile(filepath.Join(bin, program), nil, 0o700))
			}
			t.Setenv("PATH", bin)
			var got []string
			for _, suite := range Due(s.dir, []string{c.changed}) {
				if suite.Kind != Test {
					got = append(got, suite.Command)
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestESLintWithOlderSettingsIsGivenOnlyWhatItWouldFindItself(t *testing.T) {
	dir := files{".eslintrc": "{}"}.tree(t)
	for command, changed := range map[string]map[string]bool{
		"eslint src":                  {"src/a.js": true, "src/a.ts": false},
		"eslint ./src/**":             {"src/deep/a.js": true},
		"eslint --ext .ts,.tsx src":   {"src/a.tsx": true, "src/a.js": false},
		"eslint --max-warnings 0 src": {"src/a.js": false},
	} {
		for file, want := range changed {
			suite := Of(dir, command)
			suite.Kind = Lint
			if named, got := suite.Inspects([]string{file}); got != want || len(named) != 1 {
				t.Errorf("%s is narrowed to %v: %t, want %s: %t", command, named, got, file, want)
			}
		}
	}
}
