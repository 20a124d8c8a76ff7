package runner

import (
	"io"
	"strings"
	"testing"

	"pawl/internal/proc"
)

const recipes = `absent:
	no-such-runner --all
denied:
	./Makefile
killed:
	kill -KILL $$$$
crashes:
	kill -SEGV $$$$
crashes-in-shell:
	sh -c 'kill -BUS $$$$'; exit $$?
fails:
	exit 1
five:
	exit 5
empty:
	pytest -q
nested-%:
	$(MAKE) $*
script:
	npm run absent
`

const scripts = `{"license": "MIT", "scripts": {"absent": "no-such-runner", "test": "no-such-runner", "crashes": "kill -SEGV $$",
	"killed": "kill -TERM $$", "fails": "no-such-helper; echo wrong; exit 1"}}`

func TestHowARunEnded(t *testing.T) {
	s := realSample(t, files{
		"Makefile": recipes, "package.json": scripts, "pytest.ini": "", "go.mod": "module a\n",
		"ok/a.py":  "def test_a(): pass\n",
		"justfile": "crashes:\n  kill -FPE $$\n",
	}, "make", "npm", "pnpm", "yarn", "bun", "just", "pytest", "go")
	for line, want := range map[string]string{
		"echo FAIL is only a word here": CodePassed,
		"exit 1":                        CodeFailed,
		"exit 255":                      CodeFailed,
		"echo golden.txt: No such file or directory; exit 2": CodeFailed,
		"pnpm run fails":                   CodeFailed,
		"make nested-fails":                CodeFailed,
		"make -k absent fails":             CodeFailed,
		"make absent; exit 1":              CodeFailed,
		"make five":                        CodeFailed,
		"pytest -q ok/a.py && exit 5":      CodeFailed,
		"echo 2 failing; no-such-reporter": CodeFailed,
		"echo 0 failed; no-such-reporter":  CodeMissingProgram,
		"no-such-runner":                   CodeMissingProgram,
		"./Makefile":                       CodeMissingProgram,
		"make absent":                      CodeMissingProgram,
		"make denied":                      CodeMissingProgram,
		"make nested-absent":               CodeMissingProgram,
		"make script":                      CodeMissingProgram,
		"make test":                        CodeMissingProgram,
		"npm test":                         CodeMissingProgram,
		"pnpm test":                        CodeMissingProgram,
		"yarn test":                        CodeMissingProgram,
		"bun run test":                     CodeMissingProgram,
		"kill -KILL $$":                    CodeKilled,
		"sh -c 'kill -TERM $$'; exit $?":   CodeKilled,
		"make killed":                      CodeKilled,
		"make nested-killed":               CodeKilled,
		"npm run killed":                   CodeKilled,
		"yarn killed":                      CodeKilled,
		"kill -ILL $$":                     CodeCrashed,
		"sh -c 'kill -ABRT $$'; exit $?":   CodeCrashed,
		"make crashes":                     CodeCrashed,
		"make nested-crashes-in-shell":     CodeCrashed,
		"just crashes":                     CodeCrashed,
		"npm run crashes":                  CodeCrashed,
		"pnpm crashes":                     CodeCrashed,
		"yarn crashes":                     CodeCrashed,
		"bun run crashes":                  CodeCrashed,
		"pytest -q":                        CodeNoTests,
		"cd . && pytest -qq 2>&1":          CodeNoTests,
		"pytest -k none ok/a.py":           CodeNoTests,
		"make nested-empty":                CodeNoTests,
		"go test ./...":                    CodeNoTests,
	} {
		r := s.run("ulimit -c 0 && "+line, Request{})
		if r.Code != want || want == CodeCrashed &&
			!strings.Contains(r.Report.Digest(1000), "crashed") {
			r.errorf("want %s", want)
		}
	}
}

func TestACrashIsPutOnTheTestThatWasRunning(t *testing.T) {
	s := realSample(t, files{"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os.kill(os.getpid(), 11)\n"}, "pytest")
	r := s.run("ulimit -c 0 && pytest -q", Request{}).is(Failed, CodeCrashed)
	if got := r.Report.Failures(); len(got) != 1 || got[0].ID.Name != "test_a.py::test_b" ||
		!got[0].Crashed {
		r.errorf("want test_b to have crashed")
	}
}

func TestADataRaceIsACrashWithBothPlaces(t *testing.T) {
	s := realSample(t, files{"go.mod": "module shop\n", "shop_test.go": `package shop
import "testing"
func TestStock(t *testing.T) {
	stock, done := map[int]int{}, make(chan bool)
	go func() { _ = stock[1]; done <- true }()
	stock[1]++
	<-done
}
`}, "go", "gcc")
	for _, command := range []string{"go test -race", "go test -race; exit 1"} {
		r := s.run(command, Request{})
		got := r.Report.Failures()
		if len(got) != 1 || !got[0].Crashed || !strings.Contains(got[0].Message, "shop_test.go:5") ||
			!strings.Contains(got[0].Message, "shop_test.go:6") {
			r.errorf("want both accesses")
		}
	}
}

// read judges an output that no tool here can be made to print.
func read(dir, command, output string, ended proc.Result) Result {
	inv := Of(dir, command).Watch()
	_, _ = io.WriteString(inv, output)
	return inv.Finish(ended)
}

func TestOutputsFromElsewhere(t *testing.T) {
	const failure = "--- FAIL: TestA (0.00s)\n"
	dir := files{"package.json": `{"scripts": {"test": "no-such-runner"}}`}.tree(t)
	for _, c := range []struct {
		command, output string
		ended           proc.Result
		outcome         Outcome
		code            string
	}{
		{"npm test", "", proc.Result{}, Passed, CodePassed},
		{"suite", failure, proc.Result{TimedOut: true}, Failed, CodeTimedOut},
		{"suite", "working\n", proc.Result{TimedOut: true}, NotRun, CodeTimedOut},
		{"suite", failure, proc.Result{Cancelled: true}, NotRun, CodeInterrupted},
		{"suite", failure, proc.Result{Code: 137, Signalled: true}, NotRun, CodeKilled},
		{
			"suite", "\x1b[31m--- FAIL: TestA (0.00s)\x1b[0m\nsh: x: not found\n", proc.Result{Code: 127},
			Failed, CodeFailed,
		},
		{
			"make test", "make: *** [Makefile:2: test] Speicherzugriffsfehler\n", proc.Result{Code: 2},
			Failed, CodeCrashed,
		},
		{
			"make test", "make: *** [Makefile:2: test] Getötet\n", proc.Result{Code: 2}, NotRun,
			CodeKilled,
		},
		{
			"make test", "make: *** [Makefile:2 : test] Erreur 127\n", proc.Result{Code: 2}, NotRun,
			CodeMissingProgram,
		},
		{"pnpm test", "bash: no-such-runner: Kommando nicht gefunden.\n ELIFECYCLE  Test failed.\n",
			proc.Result{Code: 1},
			NotRun, CodeMissingProgram},
		{
			"go test ./...", "signal: killed\nFAIL\tshop\t1.0s\nFAIL\n", proc.Result{Code: 1}, NotRun,
			CodeKilled,
		},
	} {
		if got := read(dir, c.command, c.output, c.ended); got.Outcome != c.outcome ||
			got.Code != c.code {
			t.Errorf("%s, %q: got %s (%s)", c.command, c.output, got.Outcome, got.Code)
		}
	}
}

func TestARecipeThatCannotBeSplitLeavesItsLaterStepsInDoubt(t *testing.T) {
	const output = "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.1s\nmake: *** [Makefile:3: test] Error 1\n"
	for later, explained := range map[string]bool{"./check": false, "rm out": true, "go tool cover": true} {
		dir := files{"Makefile": "export A = 1\ntest:\n\tgo test\n\t" + later + "\n"}.tree(t)
		got := read(dir, "make test", output, proc.Result{Code: 2}).Report
		if (got.Doubt == "") != explained {
			t.Errorf("%s: got the doubt %q", later, got.Doubt)
		}
	}
}

func TestMakesWarningsStayOutOfTheDigest(t *testing.T) {
	const output = "Makefile:1: warning: undefined variable '/usr/bin:/bin'\nmake: warning: -j2 forced\nwrong total\n"
	if got := read(t.TempDir(), "make test", output,
		proc.Result{Code: 2}).Report.Digest(1000); got != "wrong total" {
		t.Errorf("got %q", got)
	}
}

func TestAbsentDependenciesAreNeitherAFailureNorAPass(t *testing.T) {
	const manifest = `{"scripts": {"test": "node --test", "lint": "no-such-linter"}, "devDependencies": {"rates": "1"}}`
	s := realSample(t, files{
		"web/package.json": manifest, "web/package-lock.json": "{}",
		"web/a.test.js": "require('rates')\n",
		"api/uv.lock":   "[[package]]\nname = \"tax-rates\"\n", "api/test_a.py": "import tax_rates\n",
	}, "npm", "pytest")
	for command, want := range map[string]string{
		"cd web && npm test": "cd web && npm ci", "cd web && npm run lint": "cd web && npm ci",
		"cd api && pytest": "cd api && uv sync",
	} {
		if r := s.run(command, Request{}).is(NotRun, CodeNoDependencies); r.Install != want {
			r.errorf("got %q, want %q", r.Install, want)
		}
	}
	s.write(files{"web/a.test.js": "require('./mistyped')\n", "api/test_a.py": "import mistyped\n"})
	s.run("cd web && npm test", Request{}).is(Failed, CodeFailed)
	s.run("cd api && pytest", Request{}).is(Failed, CodeFailed)
	s.write(files{"web/a.test.js": "require('rates')\n", "web/node_modules/other/index.js": ""})
	s.run("cd web && npm test", Request{}).is(Failed, CodeFailed)
}

func TestCompilersErrorsHaveTheirPlace(t *testing.T) {
	for _, c := range []struct{ program, flags, file, source, code string }{
		{"gcc", "-fsyntax-only", "a b.c", "int main() {\n  return missing;\n}\n", ""},
		{"javac", "", "A.java", "class A {\n  int a = missing;\n}\n", ""},
		{"mcs", "", "a.cs", "class A {\n  int a = missing;\n}\n", "CS0103"},
		{"tsc", "--noEmit --lib es5", "a.ts", "\nlet a = missing\n", "TS2304"},
		{"tsc", "--noEmit --lib es5 --pretty", "a.ts", "\nlet a = missing\n", "TS2304"},
	} {
		t.Run(c.program, func(t *testing.T) {
			s := realSample(t, files{c.file: c.source}, c.program)
			r := s.run(c.program+" "+c.flags+" '"+c.file+"'; seq 500; exit 1", Request{})
			if got := r.Report.Errors; len(got) != 1 || got[0].File != c.file || got[0].Line != 2 ||
				got[0].Code != c.code {
				r.errorf("want one error on line 2")
			}
		})
	}
}
