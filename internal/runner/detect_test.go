package runner

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/proc"
	"pawl/internal/testkit"
)

type files map[string]string

// tree writes files into a new folder that counts as the top of a repository.
func (f files) tree(t testing.TB) string {
	t.Helper()
	root := testkit.TempDir(t)
	testkit.Write(t, filepath.Join(root, ".git", "HEAD"), "")
	for name, content := range f {
		testkit.Write(t, filepath.Join(root, name), content)
	}
	return root
}

const (
	script   = `{"name": "shop", "scripts": {"test": "vitest"}}`
	makeRule = "test:\n\ttrue\n"
	aCrate   = "[package]\nname = \"shop\"\n"
	testCase = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
	module   = "module shop\n"
	cargo    = "cargo test --no-fail-fast"
)

// first returns the first suite of a folder, or the zero suite.
func first(dir string) Suite { return append(All(dir, nil), Suite{})[0] }

func TestDetection(t *testing.T) {
	testkit.Home(t)
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"nothing":                    {files{"main.c": ""}, ""},
		"npm":                        {files{"package.json": script}, "npm test"},
		"yarn lockfile":              {files{"package.json": script, "yarn.lock": ""}, "yarn test"},
		"bun runs the script":        {files{"package.json": script, "bun.lockb": ""}, "bun run test"},
		"field before lockfile":      {files{"package.json": `{"packageManager": "pnpm@9.1.0", "scripts": {"test": "x"}}`, "yarn.lock": ""}, "pnpm test"},
		"field is never a command":   {files{"package.json": `{"packageManager": "touch x@1", "scripts": {"test": "x"}}`}, "npm test"},
		"placeholder":                {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		"blank script":               {files{"package.json": `{"scripts": {"test": " "}}`, "go.mod": module}, "go test ./..."},
		"odd neighbours":             {files{"package.json": `{"workspaces": 3, "scripts": {"//": ["note"], "test": "x"}}`}, "npm test"},
		"manifest with a BOM":        {files{"package.json": "\ufeff" + script}, "npm test"},
		"manifest just broken":       {files{"package.json": script[:len(script)-1]}, "npm test"},
		"script before make":         {files{"package.json": script, "Makefile": makeRule}, "npm test"},
		"make before cargo":          {files{"Makefile": makeRule, "Cargo.toml": aCrate}, "make test"},
		"make, CRLF and BOM":         {files{"Makefile": "\ufefftest:\r\n\ttrue\r\n"}, "make test"},
		"make, test is a folder":     {files{"Makefile": makeRule, "test/a": ""}, proc.QuoteAll([]string{"make", "test", forceTest()})},
		"make, a phony need":         {files{"Makefile": ".PHONY: all\ntest: all\n\ttrue\n", "test/a": ""}, "make test"},
		"make, phony folder":         {files{"Makefile": ".PHONY: test\n" + makeRule, "test/a": ""}, "make test"},
		"cargo":                      {files{"Cargo.toml": aCrate}, cargo},
		"cargo, root of members":     {files{"Cargo.toml": aCrate + "[workspace]\n"}, "cargo test --workspace --no-fail-fast"},
		"go.work":                    {files{"go.work": "go 1.22\nuse (\n\t./b // x\n\t\"./a c\"\n\t../out\n)\nuse .\n"}, "go test ./... './a c/...' ./b/..."},
		"empty pytest.ini":           {files{"pytest.ini": ""}, "pytest -q"},
		"pyproject":                  {files{"pyproject.toml": "[tool.pytest.ini_options] # ours\r\n"}, "pytest -q"},
		"pytest as a dependency":     {files{"pyproject.toml": "[project]\ndependencies = [\"pytest\"]\n# [tool.pytest.ini_options]\n"}, ""},
		"tox.ini":                    {files{"tox.ini": "[tox]\n[pytest]\n"}, "pytest -q"},
		"tox.ini without it":         {files{"tox.ini": "[testenv]\ncommands = pytest\n"}, ""},
		"setup.cfg":                  {files{"setup.cfg": "[tool:pytest]\n"}, "pytest -q"},
		"conftest of a project":      {files{"conftest.py": "", "setup.py": ""}, "pytest -q"},
		"plain test functions":       {files{"setup.py": "", "tests/test_a.py": "def test_a(): pass\n"}, "pytest -q"},
		"pytest in a group":          {files{"pyproject.toml": "[dependency-groups]\ndev = ['pytest']\n", "shop/tests/test_a.py": ""}, "pytest -q"},
		"pyproject just broken":      {files{"pyproject.toml": "[tool.pytest.ini_options]\naddopts = [\n"}, "pytest -q"},
		"bun with no script":         {files{"bun.lock": "", "src/a.test.ts": "import { it } from 'bun:test'"}, "bun test"},
		"conftest alone":             {files{"conftest.py": ""}, ""},
		"venv":                       {files{"pytest.ini": "", "uv.lock": "", ".venv/bin/pytest": ""}, ".venv/bin/pytest -q"},
		"venv without pytest":        {files{"pytest.ini": "", ".venv/bin/python": ""}, ".venv/bin/python -m pytest -q"},
		"uv with no environment":     {files{"pytest.ini": "", "uv.lock": ""}, "pytest -q"},
		"poetry with no environment": {files{"pytest.ini": "", "poetry.lock": ""}, "pytest -q"},
		"just":                       {files{"justfile": "@test *args flag='a: b': build\n  true\n"}, "just test"},
		"just, imported alias":       {files{"justfile": "import 'ci.just'\n", "ci.just": "alias test := check\ncheck:\n  true\n"}, "just test"},
		"just, variable":             {files{"justfile": "test := 'x'\n# test:\n"}, ""},
		"just, needs an argument":    {files{"justfile": "test name:\n  true\n"}, ""},
		"gradle":                     {files{"build.gradle.kts": ""}, "gradle test"},
		"gradle wrapper":             {files{"settings.gradle": "", "gradlew": ""}, "./gradlew test"},
		"maven":                      {files{"pom.xml": ""}, "mvn test"},
		"maven wrapper":              {files{"pom.xml": "", "mvnw": ""}, "./mvnw test"},
		"dotnet":                     {files{"Shop.csproj": ""}, "dotnet test"},
		"dotnet, two candidates":     {files{"A.csproj": "", "My Shop.sln": ""}, "dotnet test './My Shop.sln'"},
		"deno":                       {files{"deno.json": "{}"}, "deno test"},
		"deno task":                  {files{"deno.jsonc": "// ours\n{\"tasks\": {\"test\": {\"command\": \"deno test -A\"}}}"}, "deno task test"},
		"mix":                        {files{"mix.exs": ""}, "mix test"},
		"rspec":                      {files{".rspec": ""}, "rspec"},
		"rspec with bundler":         {files{"Gemfile": "", "spec/spec_helper.rb": ""}, "bundle exec rspec"},
		"unittest":                   {files{"tests/__init__.py": "", "tests/test_a.py": testCase}, "python3 -m unittest"},
		"pytest, not its test cases": {files{"pytest.ini": "[pytest]", "tests/a/test_a.py": testCase, "tests/b/test_b.py": testCase}, "pytest -q"},
		"unittest, no package":       {files{"tests/test_a.py": testCase}, "python3 -m unittest discover -s tests"},
		"unittest under src":         {files{"src/a/__init__.py": "", "src/a/tests/__init__.py": "", "src/a/tests/a_test.py": testCase}, "python3 -m unittest discover -s src -p '*_test.py'"},
		"unittest in a venv":         {files{"tests.py": testCase, ".venv/bin/python": ""}, ".venv/bin/python -m unittest"},
		"a script named as a test":   {files{"test_gpu.py": "print(1)\n"}, ""},
		"django":                     {files{"manage.py": "import django", "shop/tests.py": ""}, "python3 manage.py test --noinput"},
		"a library for django":       {files{"tests/test_a.py": "from django.test import TestCase\n" + testCase}, ""},
		"django with pytest":         {files{"manage.py": "import django", "shop/tests.py": "", "pytest.ini": ""}, "pytest -q"},
		"rake":                       {files{"Rakefile": "Rake::TestTask.new", "Gemfile": "", "test/a_test.rb": ""}, "bundle exec rake test"},
		"rake with no such task":     {files{"Rakefile": "task :build", "test/a_test.rb": ""}, ""},
		"rails":                      {files{"Rakefile": "#", "bin/rails": "", "config/application.rb": "", "test/models/a_test.rb": ""}, "bin/rails test"},
		"cmake in a Swift package":   {files{"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\ninclude(CTest)", "Package.swift": ".testTarget("}, "swift test"},
		"cmake without tests":        {files{"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)"}, ""},
		"taskfile":                   {files{"Taskfile.yml": "\ufeffversion: '3'\r\ntasks:\r\n  # ours\r\n  \"test\": ./t\r\n"}, "task test"},
		"taskfile alias":             {files{"Taskfile.yaml": "tasks:\n  check:\n    aliases: [c, test]\n    cmd: ./t\n"}, "task test"},
		"taskfile variable":          {files{"Taskfile.yml": "vars:\n  test: x\ntasks:\n  a:\n    vars:\n      test: x\n"}, ""},
		"mise":                       {files{"mise.toml": "[tasks.test]\nrun = ['./t']\n"}, "mise run test"},
		"mise script":                {files{"mise-tasks/test": "#!/bin/sh\n"}, "mise run test"},
		"mise with only tools":       {files{"mise.toml": "[tools]\ngo = '1'\n"}, ""},
		"composer":                   {files{"composer.json": `{"scripts": {"test": "pest"}}`}, "composer test"},
		"swift":                      {files{"Package.swift": `.testTarget(name: "A")`}, "swift test"},
		"dart":                       {files{"pubspec.yaml": "name: a", "test/a_test.dart": ""}, "dart test"},
		"flutter":                    {files{"pubspec.yaml": "dependencies:\n  flutter:\n    sdk: flutter\n", "test/a_test.dart": ""}, "flutter test"},
		"phpunit":                    {files{"phpunit.xml.dist": "", "vendor/bin/phpunit": ""}, "vendor/bin/phpunit"},
	} {
		if got := first(c.files.tree(t)); got.Command != c.want {
			t.Errorf("%s: got %q, want %q", name, got.Command, c.want)
		}
	}
}

func TestMakeTargetsAgreeWithMake(t *testing.T) {
	testkit.Home(t)
	const run = "\n\t@echo ran\n"
	for name, f := range map[string]files{
		"several targets":     {"Makefile": "check test lint:" + run},
		"double colon":        {"Makefile": "test::" + run},
		"blank before colon":  {"Makefile": "test  :" + run},
		"one line":            {"Makefile": "test: ; @A=1 echo ran\n"},
		"continued":           {"Makefile": "check \\\n  test:" + run},
		"through a variable":  {"Makefile": "GOALS = lint\nGOALS += test\n$(GOALS):" + run},
		"only prerequisites":  {"Makefile": "test: unit\nunit:" + run},
		"recipe prefix":       {"Makefile": ".RECIPEPREFIX = >\ntest:\n>@echo ran\n"},
		"included":            {"Makefile": "DIR := mk\ninclude $(DIR)/a.mk\n", "mk/a.mk": "-include none.mk mk/b.mk\n", "mk/b.mk": "test:" + run},
		"included by pattern": {"Makefile": "include $(wildcard mk/*.mk)\n", "mk/a.mk": "test:" + run},
		"GNUmakefile has it":  {"GNUmakefile": "test:" + run, "Makefile": "all:" + run},
		"GNUmakefile hides":   {"GNUmakefile": "all:" + run, "Makefile": "test:" + run},
		"not included":        {"Makefile": "all:" + run, "a.mk": "test:" + run},
		"assignments":         {"Makefile": "test := x\ntest ::= y\ntest = a:b\n"},
		"target variable":     {"Makefile": "test: export A = 1\n"},
		"only phony":          {"Makefile": ".PHONY: test\n"},
		"longer names":        {"Makefile": "test-unit unit.test:" + run},
		"comment":             {"Makefile": "# test:\nall: # test:" + run},
		"in a recipe":         {"Makefile": "all:\n\ttest: x\n"},
		"in a definition":     {"Makefile": "define T\ntest:" + run + "endef\n"},
		"a prerequisite":      {"Makefile": "all: test" + run},
	} {
		root := f.tree(t)
		out, _ := exec.CommandContext(t.Context(), "make", "-s", "-C", root, "test").Output()
		if found := first(root).Command != ""; found != (string(out) == "ran\n") {
			t.Errorf("%s: detected: %v, but make printed %q", name, found, out)
		}
	}
}

func TestRecipe(t *testing.T) {
	for want, f := range map[string]files{
		"./a\n./b -v\ntask more\n./c": {"Taskfile.yml": "tasks:\n  test:\n    desc: All\n    deps: [unit-test]\n    cmds:\n" +
			"      - cmd: ./b -v\n        silent: true\n      - task: more\n  unit-test:\n  - ./a\n  more:\n    cmd: |\n      ./c\n"},
		"./a\n./b":                 {"mise.toml": "[tasks]\nunit-test = './a'\ntest = {depends = 'unit-test', run = ['./b']}\n"},
		"a\nb":                     {"composer.json": `{"scripts": {"test": ["@first", "b"], "first": "a"}}`},
		"lint\nnpm run unit\njest": {"package.json": `{"scripts": {"test": "npm run unit", "unit": "jest", "pretest": "lint", "dev": "vite"}}`},
		"bats .\ngo test -race":    {"Makefile": "F = -race\ntest: build test-sh\n\t@go test $(F)\nbuild:\n\tgo build\ntest-sh:\n\tbats .\n"},
	} {
		if got := first(f.tree(t)); got.Recipe != want {
			t.Errorf("got %q, want %q", got.Recipe, want)
		}
	}
}

func FuzzDefinition(f *testing.F) {
	for _, seed := range []string{script, makeRule, "A = $(A)$(A)\n$(A) test: $(A)\n\t$(A)\n", "[pytest]\naddopts = -x\n", "test: {"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, name := range []string{"package.json", "Makefile", "justfile", "tox.ini", "vite.config.ts", "Taskfile.yml", "Cargo.toml"} {
			if got := Definition(name, content); got != strings.TrimSpace(got) {
				t.Errorf("%s: %q is not trimmed", name, got)
			}
		}
		text := string(content)
		for _, module := range workspaceModules(text) {
			if !filepath.IsLocal(module) {
				t.Errorf("module %q is outside the workspace", module)
			}
		}
		listed(yamlList(text, "a"), "a/b")
	})
}
