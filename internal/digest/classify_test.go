package digest

import (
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

const scripts = `{"scripts": {"absent": "no-such-runner", "test": "no-such-runner", "fails": "no-such-helper; echo wrong; exit 1"}}`

func TestClassify(t *testing.T) {
	p := newProject(t, files{"Makefile": recipes, "package.json": scripts, "pytest.ini": "", "go.mod": "module a\n",
		"ok/a.py": "def test_a(): pass\n", "assert.c": "#include <assert.h>\nint main() { assert(4 == 5); }\n"},
		"make", "npm", "pnpm", "pytest", "go", "gcc")
	for _, c := range []struct {
		line string
		want Outcome
		why  string
	}{
		{"echo FAIL is only a word here", Passed, ""},
		{"exit 1", Failed, ""},
		{"echo golden.txt: No such file or directory; exit 2", Failed, ""},
		{"no-such-runner", CouldNotRun, "no-such-runner"},
		{"./Makefile", CouldNotRun, "not executable"},
		{"make absent", CouldNotRun, "no-such-runner"},
		{"make denied", CouldNotRun, "not executable"},
		{"make nested-absent", CouldNotRun, "no-such-runner"},
		{"make script", CouldNotRun, "no-such-runner"},
		{"make test", CouldNotRun, "No rule"},
		{"npm test", CouldNotRun, "no-such-runner"},
		{"pnpm test", CouldNotRun, "no-such-runner"},
		{"pnpm run fails", Failed, ""},
		{"make nested-fails", Failed, ""},
		{"make -k absent fails", Failed, ""},
		{"make absent; exit 1", Failed, ""},
		{"echo 2 failing; no-such-reporter", Failed, ""},
		{"echo 0 failed; no-such-reporter", CouldNotRun, "no-such-reporter"},
		{"kill -KILL $$", CouldNotRun, "signal"},
		{"sh -c 'kill -TERM $$'; exit $?", CouldNotRun, "signal"},
		{"make killed", CouldNotRun, "signal"},
		{"make nested-killed", CouldNotRun, "signal"},
		{"gcc assert.c && ulimit -c 0 && exec ./a.out", Failed, ""},
		{"exit 255", Failed, ""},
		{"pytest -q", Passed, ""},
		{"cd . && pytest -qq 2>&1", Passed, ""},
		{"pytest -k none ok/a.py", Passed, ""},
		{"make nested-empty", Passed, ""},
		{"make five", Failed, ""},
		{"pytest -q ok/a.py && exit 5", Failed, ""},
		{"go test ./...", Passed, ""},
	} {
		if r := p.run(c.line); r.outcome != c.want || !strings.Contains(r.why, c.why) {
			r.errorf("%s: got outcome %d (%s), want %d (%s)", c.line, r.outcome, r.why, c.want, c.why)
		}
	}
}

func TestARunThatWasEndedGivesNoVerdict(t *testing.T) {
	failing := digested("--- FAIL: TestA (0.00s)\n")
	for _, run := range []proc.Result{{TimedOut: true}, {Cancelled: true}, {Code: 137, Signalled: true}} {
		if outcome, why := Classify(run, "go test", failing); outcome != CouldNotRun || why == "" {
			t.Errorf("%+v: got outcome %d (%s)", run, outcome, why)
		}
	}
}
