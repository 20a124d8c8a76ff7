package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/testkit"
	"pawl/internal/testreport"
)

// shop is a project for one runner with two units. In the first, one test of two fails.
type shop struct {
	needs, command string
	files          files
	// failing and passing name the first unit's tests, and other the second's.
	failing, passing, other string
	// hanging is a file whose test "hangs" makes the file "hung" and never ends, after another
	// failed.
	hanging files
}

func jsShop(needs, script, prelude string, inNames bool) shop {
	name := func(file, title string) string {
		if inNames {
			return file + " > " + title
		}
		return title
	}
	return shop{
		needs: "npm " + needs, command: "npm test",
		files: files{
			"package.json": `{"scripts": {"test": "` + script + `"}}`,
			"test/a.test.js": prelude + `describe("cart (a > b)", () => {
				it("it's $5?", () => { throw new Error("no") }); it("adds", () => {}) })`,
			"test/b.test.js": prelude + `it("other", () => {})`,
		},
		failing: name("test/a.test.js", "cart (a > b) > it's $5?"), passing: name("test/a.test.js", "cart (a > b) > adds"),
		other: name("test/b.test.js", "other"),
		hanging: files{"test/a.test.js": prelude + `const pause = () => new Promise((done) => setTimeout(done, 300))
			it("fails", () => { throw new Error("no") })
			it("waits", pause) // vitest may hold back a result until a later one comes
			it("hangs", async () => {
				await pause() // for the reports to get out
				require("fs").writeFileSync("hung", ""); for (;;); })`},
	}
}

func shops() map[string]shop {
	const goHeader = "package a\nimport (\"os\"; \"testing\"; \"time\")\nvar _, _ = os.Exit, time.Sleep\n"
	const rust = "[package]\nversion = \"0.1.0\"\nedition = \"2021\"\nname = "
	crates := files{
		"Cargo.toml":   "[workspace]\nmembers = [\"a\", \"b\"]\nresolver = \"2\"\n",
		"a/Cargo.toml": rust + `"a"`,
		"a/src/lib.rs": "#[test] fn add() { panic!() }\n#[test] fn adds() {}\n",
		"b/Cargo.toml": rust + `"b"`, "b/src/lib.rs": "#[test] fn other() {}\n",
	}
	return map[string]shop{
		"go": {
			"go", "go test -tags shop ./...", files{
				"go.mod": "module shop\n",
				"a/a_test.go": "//go:build shop\n" + goHeader +
					"func TestAdd(t *testing.T) { t.Fail() }\nfunc TestAdds(t *testing.T) {}\n",
				"b/b_test.go": goHeader + "func TestOther(t *testing.T) {}\n",
			}, "TestAdd", "TestAdds", "TestOther",
			files{"a/a_test.go": goHeader + "func Test_fails(t *testing.T) { t.Fail() }\n" +
				`func Test_hangs(t *testing.T) { os.WriteFile("../hung", nil, 0o600); time.Sleep(time.Hour) }`},
		},
		"pytest": {
			"pytest", "pytest -q", files{
				"pytest.ini":         "[pytest]\npythonpath = lib\n",
				"lib/rates.py":       "",
				"tests/a/tox.ini":    "[pytest]\n", // it would take over if a file beside it were named
				"tests/a/test_a.py":  "import rates\nclass TestCart:\n  def test_add(self): assert 0\n  def test_adds(self): pass\n",
				"tests/test_more.py": "def test_other(): pass\n",
			}, "tests/a/test_a.py::TestCart::test_add", "tests/a/test_a.py::TestCart::test_adds",
			"tests/test_more.py::test_other",
			files{
				"tests/a/test_a.py": "import time\ndef test_fails(): assert 0\ndef test_hangs(): open('hung', 'w'); time.sleep(3600)\n",
			},
		},
		"cargo": {"cargo", "cargo test --no-fail-fast", crates, "add", "adds", "other", nil},
		"nextest": {
			"cargo cargo-nextest", "cargo nextest run --no-fail-fast", crates, "a add", "a adds",
			"b other", nil,
		},
		"node": jsShop("node", "node --test test/*.js",
			`const { describe, it } = require("node:test");`, true),
		"jest":   jsShop("jest", "jest -i test", "", true),
		"vitest": jsShop("vitest", "vitest --globals", "", true),
		"mocha":  jsShop("mocha", "mocha --reporter dot test/", "", false),
		"bun":    jsShop("bun", "bun test", "", true),
	}
}

func TestEachRunnerRunsJustWhatIsAsked(t *testing.T) {
	for name, c := range shops() {
		t.Run(name, func(t *testing.T) {
			s := realSample(t, c.files, strings.Fields(c.needs)...)
			whole := s.run(c.command, Request{}).is(Failed, CodeFailed).runs(c.failing, c.passing,
				c.other)
			failures := whole.Report.Failures()
			if !whole.Report.Listed || whole.Report.Doubt != "" || len(failures) != 1 {
				whole.errorf("want one failure among listed tests")
				return
			}
			again := s.run(c.command, Request{Tests: failures}).is(Failed, CodeFailed).runs(c.failing)
			if got := again.Report.Failures(); len(got) != 1 || got[0].ID != failures[0].ID {
				again.errorf("want the id %s", failures[0].ID)
			}
			at := slices.IndexFunc(whole.Report.Cases, func(test testreport.Case) bool {
				return test.ID.Name == c.other
			})
			units := []string{whole.Report.Cases[at].Unit, "deleted/unit"}
			s.run(c.command, Request{Units: units}).is(Passed, CodePassed).runs(c.other)

			alone := Of(s.dir, c.command).Alone(failures)
			s.run(alone, Request{}).is(Failed, CodeFailed).runs(c.failing)
		})
	}
}

func TestJestAndVitestPassByAFileThatTheirSettingsLeaveOut(t *testing.T) {
	for name, script := range map[string]string{
		"jest": "jest --testPathIgnorePatterns=bench -i", "vitest": "vitest --globals --exclude 'bench/*'",
	} {
		t.Run(name, func(t *testing.T) {
			c := jsShop(name, script, "", true)
			c.files["bench/size.test.js"] = `it("size", () => { throw 1 })`
			s := realSample(t, c.files, "npm", name)
			r := s.run(c.command, Request{Units: []string{"bench/size.test.js"}}).is(Passed, CodePassed)
			if !r.Report.Finished || !r.Report.Listed || len(r.Report.Cases) > 0 {
				r.errorf("want a finished run of no tests")
			}
			s.run(c.command, Request{Units: []string{"bench/size.test.js", "test/b.test.js"}}).runs(c.other)
		})
	}
}

func TestANarrowedRecipeKeepsTheMakefilesEnvironment(t *testing.T) {
	const odd = "test_$(shell touch ran) #'\n.py"
	s := realSample(t, files{
		"Makefile":  "SHELL := bash\nexport RATE = $(words $(MAKEFILE_LIST))0\ntest:\n\tpytest -q\n",
		"test_a.py": "import os\ndef test_a(): assert os.environ['RATE'] == '10'\n",
		"test_b.py": "def test_b(): assert 0\n", odd: "",
	}, "make", "pytest")
	s.run("make test", Request{Units: []string{"test_a.py", odd}}).is(Passed, CodePassed).runs("test_a.py::test_a")
	failed := s.run("make test", Request{Units: []string{"test_b.py"}}).is(Failed, CodeFailed)
	if failed.Report.Doubt != "" || openFolder(s.dir).has("ran") {
		failed.errorf("want no doubt, and a file's name left as it is")
	}
	if _, credited := sight(t, s.dir, "make test", "pytest -q"); credited {
		t.Error("a run without the makefile's variables counts")
	}
}

func TestAVariableThatTheEnvironmentDecidesIsNotGuessed(t *testing.T) {
	t.Setenv("TESTS", "live")
	for _, line := range []string{"TESTS ?= .", "TESTS += .", "override TESTS = .\nTESTS = live"} {
		dir := files{"Makefile": line + "\ntest:\n\tpytest $(TESTS)\n", "test_a.py": "", "live/test_b.py": ""}.tree(t)
		for _, unit := range []string{"test_a.py", "live/test_b.py"} {
			if inv, ok := Of(dir, "make test").Prepare(Request{Units: []string{unit}}, ""); ok {
				t.Errorf("with %q it runs %s", line, inv.Line)
			}
		}
	}
}

func TestAPartOfTheTestsIsNotHeldToAThresholdInUnreadSettings(t *testing.T) {
	s := realSample(t, files{
		"package.json": `{"scripts": {"test": "jest -i --config ci.json"}}`,
		"ci.json": `{"collectCoverage": true, "collectCoverageFrom": ["src/*.js"],
			"coverageThreshold": {"global": {"lines": 90}}}`,
		"src/a.js": "exports.a = 1", "a.test.js": `it("a", () => { require("./src/a") })`,
		"src/b.js": "exports.b = 2", "b.test.js": `it("b", () => { require("./src/b") })`,
	}, "npm", "jest")
	s.run("npm test", Request{Units: []string{"a.test.js"}}).is(Passed, CodePassed).runs("a.test.js > a")
}

func TestCoverageIsDroppedOnlyWhereItCannotFailARun(t *testing.T) {
	for _, c := range []struct {
		command, settings string
		dropped           bool
	}{
		{"pytest --cov=shop", "", true},
		{"pytest -q", "[tool.pytest.ini_options]\naddopts = '--cov'", true},
		{"pytest -q", "", false},
		{"pytest --cov=shop --cov-fail-under=90", "", false},
		{"pytest --cov=shop --cov-config=ci/coverage.ini", "", false},
		{"pytest --cov=a a && pytest --cov=b --cov-append b", "", false},
		{"COVERAGE_RCFILE=ci.ini pytest --cov=shop", "", false},
		{"pytest --cov=shop", "[tool.coverage.report]\nfail_under = 90", false},
	} {
		inv, _ := Of(files{"pyproject.toml": c.settings}.tree(t), c.command).Prepare(Request{NoCoverage: true}, "")
		if strings.Contains(inv.Line, "--no-cov") != c.dropped {
			t.Errorf("%s with %q runs as %s", c.command, c.settings, inv.Line)
		}
	}
}

func TestPytestNamesTheTestsOfAFileWithoutAnExtension(t *testing.T) {
	s := realSample(t, files{"samples/Makefile": "", "conftest.py": `import pytest
class Item(pytest.Item):
    def runtest(self): pass
class File(pytest.File):
    def collect(self): yield Item.from_parent(self, name="parses")
def pytest_collect_file(file_path, parent):
    return File.from_parent(parent, path=file_path) if file_path.name == "Makefile" else None
`}, "pytest")
	s.run("pytest -q", Request{}).is(Passed, CodePassed).runs("samples/Makefile::parses")
}

func TestARunThatHangsNamesTheTestAndTheFailuresBeforeIt(t *testing.T) {
	for name, c := range shops() {
		if c.hanging == nil {
			continue
		}
		t.Run(name, func(t *testing.T) {
			s := realSample(t, c.files, strings.Fields(c.needs)...)
			s.write(c.hanging)
			hangs := func(id testreport.ID) bool {
				return strings.HasSuffix(id.Name, "hangs") || (name == "bun" || name == "vitest") && id.Name == "test/a.test.js"
			}
			s.runUntilHung(c.command, func(report testreport.Report) bool {
				return len(report.Failures()) == 1 && slices.ContainsFunc(report.Running, hangs)
			}).is(Failed, CodeTimedOut)
		})
	}
}

// A local copy of the runner is one that only the package manager's environment finds.
func TestEachPackageManagerHandsOnArgumentsAndRunsSteps(t *testing.T) {
	for _, manager := range []string{"npm", "pnpm", "yarn", "bun"} {
		t.Run(manager, func(t *testing.T) {
			c := jsShop("", "", "", false)
			c.files["package.json"] = `{"license": "MIT", "scripts": {
				"pretest": "made-here > built", "test": "` + manager + ` run unit",
					"unit": "MODE=unit mocha --bail"}}`
			c.files["test/b.test.js"] = `it("other", () => { require("fs").rmSync("built"); if (!process.env.MODE) throw 1 })`
			s := realSample(t, c.files, manager, "mocha")
			made := filepath.Join(s.dir, "node_modules", ".bin", "made-here")
			testkit.Write(t, made, "#!/bin/sh\n")
			testkit.Must(t, os.Chmod(made, 0o755))
			command := scriptCommand(manager, "test")

			stopped := s.run(command, Request{}).is(Failed, CodeFailed).runs(c.other, c.failing)
			if stopped.Report.Finished || !strings.HasPrefix(stopped.line, command) {
				stopped.errorf("want the project's own command, stopping early")
			}
			whole := s.run(command, Request{KeepGoing: true}).runs(c.other, c.failing, c.passing)
			if whole.Report.Doubt != "" {
				whole.errorf("want no doubt")
			}
			s.run(command, Request{Units: []string{"test/b.test.js"}}).is(Passed,
				CodePassed).runs(c.other)
		})
	}
}

func TestTheStepsOfAWorkspaceNameTestsAsTheWholeDoes(t *testing.T) {
	const test = "require('node:test')('adds', () => { throw new Error('want 5') })\n"
	const member = `{"name": "NAME", "version": "1.0.0", "scripts": {"test": "node --test"}}`
	for manager, script := range map[string]string{"pnpm": "pnpm -r --workspace-concurrency=2 test",
		"npm": "npm test --workspaces"} {
		t.Run(manager, func(t *testing.T) {
			s := realSample(t, files{
				"pnpm-workspace.yaml": "packages: [libs/*]\n",
				"package.json":        `{"workspaces": ["libs/*"], "scripts": {"test": "` + script + `"}}`,
				"libs/a/package.json": strings.Replace(member, "NAME", "a", 1), "libs/a/x.test.js": test,
				"libs/b/package.json": strings.Replace(member, "NAME", "b", 1), "libs/b/x.test.js": test,
			}, manager, "node")
			const a, b = "libs/a/x.test.js > adds", "libs/b/x.test.js > adds"
			whole := s.run(manager+" test", Request{KeepGoing: true}).is(Failed, CodeFailed).runs(a, b)
			if whole.Report.Doubt != "" {
				whole.errorf("want no doubt")
			}
			steps := Of(s.dir, manager+" test").Steps()
			if len(steps) != 2 || steps[1].Runner != "node" {
				t.Fatalf("got the steps %+v", steps)
			}
			s.run(steps[1].Command, Request{}).runs(b)
			s.run(manager+" test", Request{Tests: whole.Report.Failures()}).runs(a, b)
			s.run(manager+" test", Request{Units: []string{"libs/b/x.test.js"}}).runs(b)
		})
	}
}

func TestRecipesAreNarrowedToo(t *testing.T) {
	for program, recipe := range map[string]files{
		"make": {
			"Makefile": "FLAGS = -q\ntest: made\n\t@echo testing\n\tMODE=$$PWD pytest $(FLAGS) tests\nmade:\n\ttouch made\n",
		},
		"just": {
			"justfile": "test: made\n  @echo testing\n  MODE=a pytest -q tests\nmade:\n  touch made\n",
		},
	} {
		t.Run(program, func(t *testing.T) {
			recipe["tests/test_a.py"] = "import os\ndef test_a(): os.remove('made'); assert os.environ['MODE']\n"
			recipe["tests/test_b.py"] = "def test_b(): assert 0\n"
			s := realSample(t, recipe, program, "pytest")
			s.run(program+" test", Request{}).runs("tests/test_a.py::test_a", "tests/test_b.py::test_b")
			s.run(program+" test", Request{Units: []string{"tests/test_a.py"}}).is(Passed,
				CodePassed).runs("tests/test_a.py::test_a")
		})
	}
}

func TestWhatCannotBeNarrowedIsRefused(t *testing.T) {
	for command, f := range map[string]files{
		"suite":                    {},
		"pytest | tee log":         {},
		"pytest --plugin-option a": {},
		"pytest $ARGS":             {},
		"pytest other":             {},
		"pytest --ignore=a":        {},
		"go test . && go test ./b": {},
		"go test ./...":            {"a/go.mod": "module a\n"},
		"jest && vitest":           {},
		"jest unit && jest slow":   {},
		"pytest -q":                {"pytest.ini": "[pytest]\naddopts = -ra a\n"},
		"pytest -v":                {"pytest.ini": "[pytest]\naddopts = --pyargs shop\n"},
		"jest --shard=1/2":         {},
		"mocha --parallel":         {},
		"go test":                  {},
		"c8 npm test":              {"package.json": `{"scripts": {"test": "jest"}}`},
		"npm test":                 {"package.json": `{"scripts": {"test": "turbo run test"}}`},
		"make test":                {"Makefile": "test: export A = 1\ntest:\n\tpytest\n"},
		"make conditional": {
			"Makefile": "ifdef CI\nF = -m fast\nendif\nconditional:\n\tpytest $(F)\n",
		},
		"make computed":              {"Makefile": "computed:\n\tpytest $(shell cat flags)\n"},
		"./run.sh":                   {"run.sh": "#!/bin/sh\npytest\n"},
		"cargo test --manifest-path": {},
	} {
		f["a/a.go"], f["a/a.js"] = "", ""
		unit := "a/a.js"
		if strings.HasPrefix(command, "go ") {
			unit = "a"
		}
		if inv, ok := Of(f.tree(t), command).Prepare(Request{Units: []string{unit}}, t.TempDir()); ok {
			t.Errorf("%s was narrowed to: %s", command, inv.Line)
		}
	}
}

func TestGoPackagesMayBeListedOrNamedByImportPath(t *testing.T) {
	for packages, want := range map[string]string{
		"$(shell go list ./...)":                    "go test -short -run '^a$' ./tax",
		"$(shell go list ./... | grep -v /vendor/)": "go test -short -run '^a$' ./tax",
		"$(shell $(GO) list ${MODULE}/...)":         "go test -short -run '^a$' ./tax",
		"example.com/shop/v2/tax":                   "go test -short -run '^a$' ./tax",
		"example.com/shop/v2":                       "",
		"example.com/other/...":                     "",
		"$(shell go list ./... | grep -v /tax)":     "",
		"$(shell go list -deps ./cmd)":              "",
		"$(shell go list $(PACKAGES))":              "",
	} {
		dir := files{
			"go.mod": "module example.com/shop/v2\n", "tax/a.go": "",
			"Makefile": "GO = go\nMODULE := \"example.com/shop\"\nPACKAGES := " + packages +
				"\ntest:\n\t@go test -short ${PACKAGES}\n",
		}.tree(t)
		test := testreport.Case{ID: testreport.ID{Name: "a"}, Unit: "tax"}
		if got := Of(dir, "make test").Alone([]testreport.Case{test}); got != want {
			t.Errorf("%s was narrowed to %q, want %q", packages, got, want)
		}
	}
}

func TestEachCallThatRunsAUnitIsNarrowedToIt(t *testing.T) {
	dir := files{
		"Makefile": "test:\n\t$(info testing)\n\tgo test $(UNSET) .\n\tgo test -race ./shop/...\n\tpytest\n\tTZ=UTC pytest tests\n",
		"a.go":     "", "shop/a.go": "", "tests/test_a.py": "",
	}.tree(t)
	for unit, want := range map[string]string{
		".":               "go test -run '^a$' .",
		"shop":            "go test -race -run '^a$' ./shop",
		"tests/test_a.py": "pytest tests/test_a.py::a && TZ=UTC pytest tests/test_a.py::a",
	} {
		name := "a"
		if strings.HasSuffix(unit, ".py") {
			name = unit + "::a"
		}
		if got := Of(dir, "make test").Alone([]testreport.Case{{ID: testreport.ID{Name: name},
			Unit: unit}}); got != want {
			t.Errorf("%s: got %s, want %s", unit, got, want)
		}
	}
}

func TestARunnerThatIsNotLastInItsScriptStillListsItsTests(t *testing.T) {
	c := jsShop("", "mocha && echo done > after", "", false)
	s := realSample(t, c.files, "npm", "mocha")
	mocha, _ := exec.LookPath("mocha")
	testkit.Must(t, os.MkdirAll(filepath.Join(s.dir, "node_modules", ".bin"), 0o755))
	testkit.Must(t, os.Symlink(mocha, filepath.Join(s.dir, "node_modules", ".bin", "mocha")))
	s.run("npm test", Request{}).is(Failed, CodeFailed).runs(c.failing, c.passing, c.other)
	s.run("npm test", Request{Units: []string{"test/b.test.js"}}).is(Passed, CodePassed)
	if !openFolder(s.dir).has("after") {
		t.Error("the step after the tests should run with any units")
	}
}

func TestTestsDoNotSeeTheArgumentsThatPawlAdds(t *testing.T) {
	const test = `it("a", () => { if (process.argv.length > 2) throw new Error(process.argv) })`
	s := realSample(t, files{
		"package.json": `{"jest": {"bail": 1}, "mocha": {"bail": true}}`, "test/a.test.js": test,
		"test_a.py": "import argparse\ndef test_a(): argparse.ArgumentParser().parse_args()\n",
	}, "jest", "mocha", "pytest")
	for _, command := range []string{"jest", "mocha", "pytest"} {
		if r := s.run(command, Request{KeepGoing: true}).is(Passed,
			CodePassed); len(r.Report.Cases) != 1 {
			r.errorf("want the test listed")
		}
	}
}

func TestARunnerThatRefusesToReportHasNotFailed(t *testing.T) {
	const refuses = "#!/bin/sh\ntest $# = 0 || { echo \"unknown option: $1\"; exit 1; }\n"
	s := realSample(t, files{"node_modules/.bin/jest": refuses,
		"package.json": `{"scripts": {"test": "jest"}}`}, "npm")
	testkit.Must(t, os.Chmod(filepath.Join(s.dir, "node_modules", ".bin", "jest"), 0o755))
	s.run("npm test", Request{}).is(NotRun, CodeReportRefused)
	s.run("npm test", Request{NoReport: true}).is(Passed, CodePassed)
	s.write(files{"node_modules/.bin/jest": "#!/bin/sh\necho bad settings; exit 1\n"})
	s.run("npm test", Request{}).is(Failed, CodeFailed)
}

func TestAloneIsWhatAPersonWouldType(t *testing.T) {
	dir := files{
		"package.json": `{"scripts": {"test": "jest --coverage"}}`, "node_modules/.bin/jest": "",
		"a.test.js": "",
		"shop/a.go": "", "test_a.py": "",
	}.tree(t)
	for _, c := range []struct{ command, id, unit, want string }{
		{"go test ./...", "shop: TestRefund", "shop", `go test -run '^TestRefund$' ./shop`},
		{
			"go test -race ./...", "shop: TestRefund/in_part", "shop", `go test -race -run '^TestRefund$/^in_part$' ./shop`,
		},
		{
			"pytest -q", "pytest: test_a.py::test_add[a b]", "test_a.py", `pytest -q 'test_a.py::test_add[a b]'`,
		},
		{
			"npm test", "jest: a.test.js > cart > adds #2", "a.test.js", `npx jest a.test.js -t '^cart.*adds$' --coverage=false`,
		},
		{"pytest --cov=shop .", "pytest: test_a.py::test_a", "test_a.py", "pytest --cov=shop --no-cov test_a.py::test_a"},
		{"pytest --cov shop .", "pytest: test_a.py::test_a", "test_a.py", "pytest --cov shop --no-cov test_a.py::test_a"},
		{"suite", "shop: TestRefund", "shop", ""},
	} {
		if got := Of(dir, c.command).Alone([]testreport.Case{{ID: testreport.ParseID(c.id),
			Unit: c.unit}}); got != c.want {
			t.Errorf("%s: got %s, want %s", c.command, got, c.want)
		}
	}
}

func TestIDsThatTheFirstReleaseStoredStillMatch(t *testing.T) {
	for _, c := range []struct{ command, id, stored string }{
		{"pytest", "pytest: api/test_a.py::test_a", "pytest: api/test_a.py::test_a"},
		{"cd api && pytest", "pytest: api/test_a.py::test_a", "pytest: test_a.py::test_a"},
		{"cd api && node --test", "node: api/a.js > adds", "node: api/a.js > adds"},
	} {
		if got := Of(t.TempDir(), c.command).FirstReleaseID(testreport.ParseID(c.id)); got != c.stored {
			t.Errorf("%s: got %s, want %s", c.command, got, c.stored)
		}
	}
}

func TestSteps(t *testing.T) {
	dir := files{
		"package.json": `{"scripts": {"test": "jest && npm run types", "types": "tsc -p .", "posttest": "echo done",
			"all": "run-s check:*", "check:a": "jest", "check:b": "cd web && tsc", "either": "jest; tsc"}}`,
		"node_modules/.bin/jest": "", "node_modules/.bin/tsc": "",
		"Makefile": ".PHONY: test\ntest: build\n\tgo test ./...\n\tcd web && pytest\nbuild:\n\tgo build\n",
	}.tree(t)
	for command, want := range map[string][]string{
		"npm test":                        {"npx jest", "npx tsc -p ."},
		"npm run all":                     {"npx jest", "npm exec -c 'cd web && tsc'"},
		"npm run either":                  nil,
		"make test":                       {"make build", "go test ./...", "cd web && pytest"},
		"export A=1 && pytest && ./check": {"export A=1 && pytest", "export A=1 && ./check"},
		"cd web && pytest":                nil,
	} {
		var got []string
		for _, step := range Of(dir, command).Steps() {
			got = append(got, step.Command)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestTheValueOfAnOptionInPytestsSettingsIsNoPath(t *testing.T) {
	for _, setting := range []string{
		`addopts = ["-m", "not tests"]`, `addopts = "-m 'not tests'"`, `addopts = "--reruns 2"`,
		`testpaths = ["tests", "more tests"]`,
	} {
		dir := files{
			"pyproject.toml":  "[tool.pytest.ini_options]\n" + setting + "\n",
			"tests/test_a.py": "", "more tests/test_b.py": "",
		}.tree(t)
		if _, ok := Of(dir, "pytest").Prepare(Request{Units: []string{"more tests/test_b.py"}}, ""); !ok {
			t.Errorf("with %s, pytest cannot be narrowed", setting)
		}
	}
}

func TestAFileThatTheSuiteLeavesOutIsNotNamedToItsRunner(t *testing.T) {
	dir := files{
		"pytest.ini":      "[pytest]\ntestpaths = tests gone\naddopts = --ignore-glob=*_live.py\n",
		"tests/test_a.py": "", "tests/test_a_live.py": "", "live/test_b.py": "",
		"a.test.js": "", "e2e/a.spec.js": "",
	}.tree(t)
	for command, units := range map[string]map[string]bool{
		"pytest":      {"tests/test_a.py": true, "tests/test_a_live.py": false, "live/test_b.py": false},
		"pytest live": {"live/test_b.py": true},
		"node --test": {"a.test.js": true, "e2e/a.spec.js": false},
	} {
		for unit, want := range units {
			if _, got := Of(dir, command).Prepare(Request{Units: []string{unit}}, ""); got != want {
				t.Errorf("%s can be narrowed to %s: %t, want %t", command, unit, got, want)
			}
		}
	}
}
