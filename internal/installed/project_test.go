package installed

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"pawl/internal/proc"
	"pawl/internal/testkit"
)

// The value that a project's code gives before the turn, and after it.
const (
	oldRate = "rate-20"
	newRate = "rate-25"
)

// checkout is a project with real tools installed in it, and one turn.
type checkout struct {
	*testkit.Repo
	t     *testing.T
	copy  string
	start time.Time
}

// newCheckout skips the test unless each of the probe commands works.
func newCheckout(t *testing.T, files map[string]string, probes ...string) *checkout {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the projects are set up with sh")
	}
	rustup := os.Getenv("RUSTUP_HOME")
	if rustup == "" {
		rustup = inHome(".rustup")
	}
	cache, _ := os.UserCacheDir()
	runners := filepath.Join(cache, "pawl-dev/runners/node_modules/.bin") // see .ci/runners
	t.Setenv("PATH", os.Getenv("PATH")+":"+runners)
	goCache := testkit.GoCache(t)
	c := &checkout{Repo: testkit.RepoAt(t, filepath.Join(testkit.Home(t), "shop")), t: t}
	t.Setenv("RUSTUP_HOME", rustup)
	t.Setenv("GOCACHE", goCache)
	t.Setenv("COMPOSER_ALLOW_SUPERUSER", "1")
	t.Setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
	t.Setenv("npm_config_update_notifier", "false")
	c.Write(".gitignore", "node_modules\n.venv\n__pycache__\n*.egg-info\ntarget\ndist\nbuild\n"+
		"vendor\ndeps\n_build\n")
	for _, probe := range probes {
		if _, ok := c.try(c.Root, probe, nil); !ok {
			t.Skipf("%s does not work here", probe)
		}
	}
	for name, content := range files {
		c.Write(name, content)
	}
	c.Git("init", "-q")
	return c
}

func (c *checkout) try(dir, line string, env []string) (output string, ok bool) {
	var out strings.Builder
	result := proc.Run(c.t.Context(), proc.Command{Line: line, Dir: dir, Env: env, Output: &out})
	return out.String(), result.Code == 0
}

func (c *checkout) run(line string) string {
	c.t.Helper()
	output, ok := c.try(c.Root, line, nil)
	if !ok {
		c.t.Fatalf("%s failed:\n%s", line, output)
	}
	return output
}

// now returns a moment that file times, which are coarse, show as between before and after.
func now() time.Time {
	const tick = 25 * time.Millisecond
	time.Sleep(tick)
	defer time.Sleep(tick)
	return time.Now()
}

// begin lays out the content as it is in the copy, and starts the turn.
func (c *checkout) begin() {
	c.t.Helper()
	c.copy = filepath.Join(testkit.TempDir(c.t), "copy")
	c.Git("add", "-A")
	c.Git("checkout-index", "-a", "--prefix="+c.copy+"/")
	c.start = now()
}

func (c *checkout) raiseRate(name string) {
	c.t.Helper()
	content, err := os.ReadFile(c.Path(name))
	testkit.Must(c.t, err)
	c.Write(name, strings.ReplaceAll(string(content), oldRate, newRate))
}

func (c *checkout) link() ([]string, error) {
	return Link(c.t.Context(), c.Root, c.Root, c.copy, Options{Since: c.start})
}

// proveOld makes a turn that raises the rate in a file, and shows that a command prints
// the old rate in the copy, and leaves the work tree and its marks as they were. It
// returns the command's output in the copy.
func (c *checkout) proveOld(source, command string) string {
	c.t.Helper()
	c.begin()
	mark := Mark(c.Root, c.Root)
	c.raiseRate(source)
	if output := c.run(command); !strings.Contains(output, newRate) {
		c.t.Fatalf("the work tree does not show the edit:\n%s", output)
	}
	before := c.listing()
	env, err := c.link()
	testkit.Must(c.t, err)
	output, ok := c.try(c.copy, command, env)
	if !ok || !strings.Contains(output, oldRate) || strings.Contains(output, newRate) {
		c.t.Errorf("the copy did not run the old code:\n%s", output)
	}
	testkit.Must(c.t, Escaped(c.copy))
	if c.listing() != before {
		c.t.Error("the run in the copy wrote to the work tree")
	}
	if what := ChangedSince(c.Root, c.Root, c.start); what != "" || Mark(c.Root, c.Root) != mark {
		c.t.Errorf("running tests moved the marks: %q", what)
	}
	return output
}

func (c *checkout) listing() string {
	var list strings.Builder
	testkit.Must(c.t, filepath.Walk(c.Root, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&list, path, info.Size(), info.ModTime())
		}
		return err
	}))
	return list.String()
}
