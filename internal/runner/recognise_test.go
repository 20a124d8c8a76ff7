package runner

import (
	"strings"
	"testing"

	"pawl/internal/proc"
	"pawl/internal/shell"
	"pawl/internal/testkit"
)

func sight(t *testing.T, dir, command, line string) (Sighting, bool) {
	t.Helper()
	script, err := shell.Parse(line, shell.Env{Dir: dir})
	testkit.Must(t, err)
	g, ok := Of(dir, command).Recognise(script)
	if ok && !MayRunTests(script) && command != "suite" {
		t.Errorf("the filter would have hidden: %s", line)
	}
	return g, ok
}

func TestRecognise(t *testing.T) {
	testkit.Home(t)
	dir := files{
		"package.json": `{"scripts": {"test": "jest", "test:both": "jest && tsc", "test:mode": "MODE=a jest"}}`,
		"Makefile":     "test:\n\tsuite\n", "tests/test_a.py": "", "a.test.js": "", "shop/a.go": "",
	}.tree(t)
	const whole, piped, part, none = "whole", "whole, exit lost", "part", "none"
	for command, lines := range map[string]map[string]string{
		"pytest -q": {
			"pytest":                    whole,
			"python3.12 -m pytest -xvv": whole,
			"CI=1 time pytest --tb short -n4 > log 2>&1":     whole,
			"git status --short && timeout 60 pytest -x -v":  whole,
			"cd tests && cd .. && pytest && echo done":       whole,
			"set -o pipefail; pytest | tail":                 whole,
			"ruff format . && pytest":                        whole,
			"pytest -q 2>&1 | tail -5":                       piped,
			"pytest || true":                                 piped,
			"pytest; echo $?":                                piped,
			"pytest tests/test_a.py":                         "tests/test_a.py",
			"pytest tests":                                   "tests/...",
			"pytest tests -k a":                              part,
			"pytest tests/test_a.py::test_a":                 part,
			"pytest tests/test_a.py -k a":                    part,
			"pytest --lf":                                    part,
			"pytest --ff":                                    part,
			"pytest --collect-only":                          none,
			"pytest --version":                               none,
			"pytest -p no:django":                            none,
			"FAST=1 pytest":                                  none,
			"export FAST=1; pytest":                          none,
			"uv run --with x pytest":                         none,
			"cd tests && pytest":                             none,
			"cd $OTHER && pytest":                            none,
			"pytest &":                                       none,
			"! pytest":                                       none,
			"true || pytest":                                 none,
			"if false; then pytest; fi":                      none,
			"echo pytest":                                    none,
			"echo a | pytest":                                none,
			"git stash && pytest && git stash pop":           none,
			"git stash; pytest | tail -3; git stash pop":     none,
			"exit 0; pytest":                                 none,
			"pytest() { true; }; pytest":                     none,
			"/elsewhere/bin/python -m pytest":                none,
			"docker run image pytest":                        none,
			"pytest tests/test_a.py --deselect tests/test_a": part,
		},
		"pytest tests":      {"pytest -p no:cacheprovider tests/": whole, "pytest shop": none, "pytest": none},
		"pytest --cov=shop": {"pytest --cov=shop tests/test_a.py": "tests/test_a.py"},
		"./build && pytest": {"pytest tests/test_a.py": part},
		".venv/bin/pytest -q": {
			"uv run pytest": whole, ".venv/bin/python -m pytest": whole,
			"source .venv/bin/activate && pytest": whole, "pytest": none,
		},
		"npm test": {
			"npm t": whole, "npm run -s test": whole, "pnpm test": whole, "yarn jest --verbose": whole,
			"npx jest":                    whole,
			"./node_modules/.bin/jest -i": whole, "npm test -- --silent": whole,
			"sh -c 'npm test'":      whole,
			"npm test -- a.test.js": "a.test.js", "npx jest -t adds": part, "npm test -- -u": none,
			"bun test":                  none,
			"npm test --ignore-scripts": none, "npm install jest": none,
		},
		"npm run test:both": {
			"npm run test:both": whole, "npx jest && npx tsc": whole, "npx jest; npx tsc": part,
			"npx jest": part,
		},
		"npm run test:mode": {"MODE=a npx jest": whole, "npx jest": none},
		"make test": {
			"make -s test": whole, "make test ONLY=a": none, "make -n test": none, "make -i test": none,
		},
		"go test ./...": {
			"go vet ./... && go test -v -count=1 ./...": whole, "go test ./shop/": "shop",
			"go test -run A ./...": part, "go test ./shop/...": "shop/...",
			"go test": part, "go test -short ./...": none, "go test -count=0 ./...": none,
			"go test -timeout 1h ./...": whole, "go test -parallel 1 ./...": none,
		},
		"go test -timeout 1s ./...": {"go test -v -timeout 1s ./...": whole, "go test ./...": none},
		"cargo test --no-fail-fast": {
			"cargo test -- --test-threads=1": none,
			"cargo test -- --nocapture":      whole, "cargo test adds": part, "cargo test --no-run": none,
		},
		"suite": {"suite 2>&1": whole, "./suite": none, "suite --quick": none},
	} {
		for line, want := range lines {
			g, ok := sight(t, dir, command, line)
			got := strings.Join(g.Units, " ")
			switch {
			case !ok:
				got = none
			case g.Whole && g.ExitKnown:
				got = whole
			case g.Whole:
				got = piped
			case got == "":
				got = part
			}
			if got != want {
				t.Errorf("%s, for %s: got %s, want %s", line, command, got, want)
			}
		}
	}
}

func TestAFolderTakesInTheUnitsBelowIt(t *testing.T) {
	for unit, want := range map[string]bool{
		"shop": true, "shop/tax/a.py": true, "shopping/a.py": false, "web": true, "web/api": false,
	} {
		if got := HasUnit([]string{"shop/...", "web"}, unit); got != want {
			t.Errorf("%s: got %t, want %t", unit, got, want)
		}
	}
}

// Each line runs on passing tests, where it should prove what is wanted, and then on a project that
// is broken, where it must not pass.
func TestALostExitCodeCountsOnlyByTheRunnersClosingLines(t *testing.T) {
	const goTest = "package a\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n"
	for command, c := range map[string]struct {
		passing, broken files
		lines           map[string]Outcome
	}{
		"pytest -q": {
			files{"test_a.py": "def test_a(): pass\n"}, files{"test_b.py": "def test_b(): assert 0\n"},
			map[string]Outcome{
				"pytest -q 2>&1 | tail -1": Passed, "pytest | head -100": Passed, "pytest || true": Passed,
				"pytest | head -3": NotRun, "pytest -v | grep PASSED": NotRun, "pytest -qq | tail": NotRun,
				"echo '2 passed in 0.01s'; false && pytest | tail; true": NotRun, "echo '2 passed in 0.01s'; pytest | tail -0": NotRun,
				"pytest -q >/dev/null; echo '2 passed in 0.01s'": NotRun,
			},
		},
		"go test ./...": {
			files{"go.mod": "module a\n", "z/a_test.go": goTest, "y/a_test.go": goTest},
			files{"a/a_test.go": goTest + "var _ = missing\n"},
			map[string]Outcome{
				"go test ./... 2>&1 | tail -2": Passed, "timeout 600 go test ./... | tail": NotRun,
				"go test ./... | head -50": NotRun,
			},
		},
		"jest": {
			files{"package.json": "{}", "a.test.js": "it('a', () => {})\n"},
			files{"b.test.js": "require('absent')\n"},
			map[string]Outcome{"jest 2>&1 | tail -5": Passed, "jest 2>&1 | tail -4": NotRun},
		},
		"node --test": {
			files{"a.test.js": "require('node:test')('a', () => {})\n"},
			files{"b.test.js": "require('absent')\n"},
			map[string]Outcome{"node --test | tail -8": Passed, "node --test | tail -2": NotRun},
		},
	} {
		t.Run(command, func(t *testing.T) {
			s := realSample(t, c.passing, strings.Fields(command)[0])
			outcome := func(line string) ran {
				r := s.start(t.Context(), Of(s.dir, line).Watch())
				g, _ := sight(t, s.dir, command, line)
				r.Result = g.Read(r.output, r.ended.Code)
				return r
			}
			for line, want := range c.lines {
				if r := outcome(line); r.Outcome != want {
					r.errorf("want %s", want)
				}
			}
			s.write(c.broken)
			for line := range c.lines {
				if r := outcome(line); r.Outcome == Passed {
					r.errorf("a broken project passed")
				}
			}
		})
	}
}

func TestAChainsFailureIsTheTestsOnlyIfTheyShowIt(t *testing.T) {
	dir := files{}.tree(t)
	for _, c := range []struct {
		line, output string
		want         Outcome
	}{
		{"pytest", "no luck\n", Failed},
		{"ruff check && pytest", "a.py:1:1: F401\n", NotRun},
		{"ruff check && pytest", "FAILED a.py::test_a - no\n1 failed in 0.1s\n", Failed},
		{"pytest && ruff check", "1 passed in 0.1s\na.py:1:1: F401\n", NotRun},
	} {
		g, _ := sight(t, dir, "pytest -q", c.line)
		if got := g.Read(c.output, 1); got.Outcome != c.want {
			t.Errorf("%s, %q: got %s", c.line, c.output, got.Outcome)
		}
	}
	g, _ := sight(t, dir, "pytest -q", "timeout 5 pytest")
	if got := g.Read("..", 124); got.Outcome != NotRun {
		t.Errorf("a run that timeout ended: got %s", got.Outcome)
	}
	if got := g.Read("", 0); got.Code != CodeUnproven {
		t.Errorf("a run whose first test exited: got %s", got.Code)
	}
	if got := g.Read("", proc.NotFound); got.Code != CodeMissingProgram {
		t.Errorf("a missing program: got %s", got.Code)
	}
}
