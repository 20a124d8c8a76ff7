package runner

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDue(t *testing.T) {
	const workspace = `{"workspaces": ["apps/*", "!apps/old"], "scripts": {"test": "turbo test"}}`
	polyglot := files{"go.mod": module, "package.json": script}
	for name, c := range map[string]struct {
		files   files
		changed string
		want    []string
	}{
		"only projects that changed": {files{"web/package.json": script, "api/go.mod": module}, "web/src/a.js README.md",
			[]string{"npm test in web"}},
		"the root always": {files{"go.mod": module, "web/package.json": script}, "web/a.js web/b.js",
			[]string{"go test ./...", "npm test in web"}},
		"a deleted folder": {files{"api/go.mod": module}, "api/gone/a.go", []string{"go test ./... in api"}},
		"make covers all":  {files{"Makefile": "test:\n\tsuite\n", "api/go.mod": module}, "api/a.go", []string{"make test"}},
		"a nested module": {files{"go.mod": module, "tools/go.mod": module}, "tools/a.go",
			[]string{"go test ./...", "go test ./... in tools"}},
		"go.work": {files{"go.work": "use ./a\n", "a/go.mod": module, "b/go.mod": module}, "a/a.go b/b.go",
			[]string{"go test ./a/...", "GOWORK=off go test ./... in b"}},
		"npm workspace": {files{"package.json": workspace, "yarn.lock": "", "apps/new/package.json": script, "apps/old/package.json": script,
			"apps/api/go.mod": module}, "apps/new/a apps/old/a apps/api/a",
			[]string{"yarn test", "go test ./... in apps/api", "npm test in apps/old"}},
		"pnpm workspace": {files{"package.json": script, "pnpm-workspace.yaml": "packages:\r\n  - './libs/**' # all\r\nother:\r\n  - x\r\n",
			"libs/a/b/package.json": script, "x/package.json": script}, "libs/a/b/c x/a", []string{"pnpm test", "pnpm test in x"}},
		"workspace with no command": {files{"package.json": `{"workspaces": {"packages": ["a"]}}`, "bun.lock": "", "a/package.json": script}, "a/x",
			[]string{"bun run test in a"}},
		"cargo workspace": {files{"Cargo.toml": "[workspace]\nmembers = [\n  \"crates/*\", # ours\n]\nexclude = ['crates/b']\n",
			"crates/a/Cargo.toml": aCrate, "crates/b/Cargo.toml": aCrate}, "crates/a/x crates/b/x", []string{cargo, cargo + " in crates/b"}},
		"gradle": {files{"settings.gradle": "", "gradlew": "", "app/build.gradle": "", "demo/settings.gradle": ""}, "app/x demo/x",
			[]string{"./gradlew test", "../gradlew test in demo"}},
		"maven": {files{"pom.xml": "<project><modules><module>a</module><!-- <module>b</module> --></modules></project>", "a/pom.xml": "<project><modules><module>c</module></modules></project>", "a/c/pom.xml": "",
			"b/pom.xml": ""}, "a/c/x b/x", []string{"mvn test", "mvn test in b"}},
		"solution": {files{"S.sln": `Project("{F}") = "A", "src\A\A.csproj", "{1}"`, "src/A/A.csproj": "", "src/B/B.csproj": ""}, "src/A/x src/B/x",
			[]string{"dotnet test", "dotnet test in src/B"}},
		"umbrella":      {files{"mix.exs": `[apps_path: "apps"]`, "apps/a/mix.exs": ""}, "apps/a/x", []string{"mix test"}},
		"a shared venv": {files{".venv/bin/pytest": "", "svc/pytest.ini": ""}, "svc/a.py", []string{"../.venv/bin/pytest -q in svc"}},
		"fixtures and vendored code": {files{"testdata/a/go.mod": module, "src/__fixtures__/package.json": script, "vendor/x/Makefile": makeRule},
			"testdata/a/a.go src/__fixtures__/a.js vendor/x/a.c", nil},
		"each language its own": {polyglot, "tax/a.go go.sum", []string{"go test ./..."}},
		"the other language":    {polyglot, "web/a.ts", []string{"npm test"}},
		"a file of no language": {polyglot, "rates.json", []string{"npm test", "go test ./..."}},
		"compiled code":         {files{"Cargo.toml": aCrate, "pytest.ini": ""}, "src/lib.rs", []string{cargo, "pytest -q"}},
		"a recipe for one language": {files{"Makefile": "test:\n\tgo test -race ./...\n", "go.mod": module, "py/pytest.ini": "", "api/go.mod": module},
			"a.go py/a.py api/a.go", []string{"make test", "pytest -q in py"}},
		"a recipe's script": {files{"Makefile": "test:\n\t./ci.sh\n", "ci.sh": "#!/bin/sh\nset -e\ntox\n", "pytest.ini": "", "go.mod": module},
			"a.py a.go", []string{"make test", "go test ./..."}},
		"a recipe for both": {files{"Makefile": "test:\n\tgo test ./...\n\tnpm test\n", "go.mod": module, "package.json": script},
			"a.js", []string{"make test"}},
		"an unknown recipe beside a script": {files{"Makefile": "test:\n\tsuite\n", "package.json": script}, "a.js README.md", []string{"npm test"}},
		"and code that the script leaves":   {files{"Makefile": "test:\n\tsuite\n", "package.json": script}, "a.py", []string{"npm test", "make test"}},
		"a root that go.work leaves out": {files{"go.work": "use ./a\n", "go.mod": module, "a/go.mod": module}, "x.go",
			[]string{"GOWORK=off go test ./...", "go test ./a/..."}},
		"tests are no project": {files{"setup.py": "", "tests/requirements.txt": "", "tests/test_a.py": "def test_a(): pass\n"},
			"tests/test_a.py", []string{"pytest -q"}},
		"paths outside": {files{}, "../a.go /a.go", nil},
	} {
		root := c.files.tree(t)
		var got []string
		for _, check := range Due(root, strings.Fields(c.changed)) {
			rel, err := filepath.Rel(root, check.Dir)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, strings.TrimSuffix(check.Command+" in "+filepath.ToSlash(rel), " in ."))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCovered(t *testing.T) {
	root := files{"package.json": script, "api/go.mod": module}.tree(t)
	var got []string
	for _, c := range Covered(root, strings.Fields("a.ts api/a.go tools/b.go c.py vendor/d.rb eslint.config.js run.sh notes.md")) {
		got = append(got, fmt.Sprint(c.Language, len(c.Suites), c.Uncovered))
	}
	if want := []string{"Go1 [tools/b.go]", "JavaScript1 []", "Python0 [c.py]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheUnitPartOfAScriptWithABrowserPartRuns(t *testing.T) {
	for scripts, want := range map[string]string{
		`"test": "vitest run && playwright test"`:                                                   "npx vitest run",
		`"test": "npm run test:unit && npm run test:e2e", "test:unit": "jest", "test:e2e": "./run"`: "npm run test:unit",
		`"test": "playwright test", "test:unit": "jest"`:                                            "npm run test:unit",
		`"test": "tsc && playwright test"`:                                                          "npm test",
	} {
		got := first(files{"package.json": `{"scripts": {` + scripts + `}}`, "node_modules/.bin/vitest": ""}.tree(t))
		if got.Command != want || (got.Note == "") != (want == "npm test") {
			t.Errorf("%s: got %q, with the note %q", scripts, got.Command, got.Note)
		}
	}
}

func BenchmarkDue(b *testing.B) {
	f := files{"go.mod": module}
	var changed []string
	for i := range 10_000 {
		name := fmt.Sprintf("src/%d/%d/%d.go", i/500, i/10, i)
		f[name], changed = "", append(changed, name)
	}
	root := f.tree(b)
	for b.Loop() {
		Due(root, changed)
	}
}
