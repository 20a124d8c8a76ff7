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
