package digest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/proc"
	"pawl/internal/testkit"
)

type files map[string]string

// project is a scratch folder in which real runners run.
type project struct {
	t   *testing.T
	dir string
	env []string
}

// newProject needs the given programs. Without one it skips the test, except in CI.
func newProject(t *testing.T, f files, programs ...string) project {
	t.Helper()
	cache, _ := os.UserCacheDir()
	home, _ := os.UserHomeDir()
	// The toolchains find their installations and caches through HOME, which is about to change.
	kept := func(name, fallback string) string {
		if value := os.Getenv(name); value != "" {
			return name + "=" + value
		}
		return name + "=" + fallback
	}
	env := append(proc.TestEnv(), kept("GOCACHE", filepath.Join(cache, "go-build")), kept("RUSTUP_HOME", filepath.Join(home, ".rustup")))
	_, cacheHome, _ := strings.Cut(kept("XDG_CACHE_HOME", filepath.Join(home, ".cache")), "=")
	t.Setenv("PATH", filepath.Join(cacheHome, "pawl-dev/runners/node_modules/.bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			if os.Getenv("CI") != "" {
				t.Fatal(err)
			}
			t.Skipf("%s is missing; .ci/runners installs it", program)
		}
	}
	p := project{t: t, dir: filepath.Join(testkit.Home(t), "my project"), env: append(env, "npm_config_update_notifier=false")}
	testkit.Must(t, os.Mkdir(p.dir, 0o755))
	p.write(f)
	return p
}

func (p project) write(f files) {
	for name, content := range f {
		testkit.Write(p.t, filepath.Join(p.dir, name), content)
	}
}

// report is a run as the gate sees it.
type report struct {
	Result
	outcome Outcome
	why     string
	output  string
	t       *testing.T
}

func (p project) run(line string) report {
	var output bytes.Buffer
	d := New(p.dir)
	run := proc.Run(p.t.Context(), proc.Command{Line: line, Dir: p.dir, Env: p.env, Output: io.MultiWriter(d, &output)})
	r := report{Result: d.Result(), output: output.String(), t: p.t}
	r.outcome, r.why = Classify(run, line, r.Result)
	p.t.Logf("$ %s\n%s", line, r.Text(4000))
	return r
}

func (r report) errorf(format string, args ...any) {
	r.t.Helper()
	r.t.Errorf("%s\noutput:\n%s", fmt.Sprintf(format, args...), r.output)
}

// names expects exactly these failed tests, in any order. A wanted message is a part of the real one.
func (r report) names(want ...Failure) report {
	r.t.Helper()
	if r.outcome != Failed || len(r.Failures) != len(want) {
		r.errorf("got outcome %d with %q", r.outcome, r.IDs())
	}
	r.holds(r.Failures, want)
	return r
}

// breaks expects an error outside the tests.
func (r report) breaks(file string, line int, message string) report {
	r.t.Helper()
	r.holds(r.BuildErrors, []Failure{{File: file, Line: line, Message: message}})
	return r.attributed(false)
}

func (r report) holds(got, want []Failure) {
	r.t.Helper()
	for _, w := range want {
		if !slices.ContainsFunc(got, func(g Failure) bool {
			return g.ID == w.ID && g.File == w.File && g.Line == w.Line && strings.Contains(g.Message, w.Message)
		}) {
			r.errorf("%+v is not among %+v", w, got)
		}
	}
}

func (r report) attributed(want bool) report {
	r.t.Helper()
	if r.Attributed != want || r.outcome != Failed {
		r.errorf("got outcome %d, attributed: %v, doubt: %q", r.outcome, r.Attributed, r.Doubt)
	}
	return r
}

func (r report) clears(id string, want bool) report {
	r.t.Helper()
	if r.Cleared(id) != want {
		r.errorf("%s cleared: %v", id, !want)
	}
	return r
}

func (r report) shows(part string) report {
	r.t.Helper()
	if !strings.Contains(r.Text(4000), part) {
		r.errorf("%q is not in the text", part)
	}
	return r
}
