//go:build e2e

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience only ends a hang: a story takes seconds.
const patience = 4 * time.Minute

// The shop has one function and one real test of it, which these commands break and mend.
const (
	failingTest = "a total adds the tax"
	breakTotal  = "echo 'exports.total = (net, tax) => net - tax' > src/total.js"
	mendTotal   = "echo 'exports.total = (net, tax) => tax + net' > src/total.js"
)

// project is a committed Node project in a home of its own.
type project struct {
	t                   *testing.T
	dir, home, bin, tmp string
}

// newProject makes the shop, with pawl on its PATH and no hooks yet.
func newProject(t *testing.T) *project {
	t.Helper()
	t.Parallel()
	base, err := os.MkdirTemp("", "") //nolint:usetesting // t.TempDir's long names overflow the clients' socket paths
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(base) }) // a client's leftover child may still be writing here
	p := &project{t: t, home: base + "/home", dir: base + "/home/the shop", bin: base + "/bin", tmp: base + "/tmp"}
	p.must(os.Mkdir(p.bin, 0o755))
	p.must(os.Mkdir(p.tmp, 0o700))
	p.must(os.Symlink(os.Getenv(pawlVariable), p.bin+"/pawl"))
	for _, name := range []string{"git", "node", "npm"} {
		program, err := exec.LookPath(name)
		p.must(err)
		p.must(os.Symlink(program, filepath.Join(p.bin, name)))
	}
	// Some clients use a login shell, whose system profile resets PATH.
	p.write(p.home+"/.profile", "export PATH='"+p.searchPath()+"'\n")
	p.write(p.home+"/.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
	p.write(p.home+"/.npmrc", "update-notifier=false\n")

	p.write("package.json", `{"name": "shop", "scripts": {"test": "node --test"}, "private": true}`+"\n")
	p.write("src/total.js", "exports.total = (net, tax) => net + tax\n")
	p.write("test/total.test.js", `const assert = require('node:assert')
const { total } = require('../src/total')

require('node:test')('`+failingTest+`', () => {
  require('node:fs').appendFileSync('`+p.tmp+`/suite.runs', 'ran\n')
  assert.equal(total(100, 20), 120)
})
`)
	p.run("git", "init", "-q")
	p.commit()
	return p
}

// hookedProject is the shop after a committed `pawl init` for each client.
func hookedProject(t *testing.T, clients ...client) *project {
	t.Helper()
	p := newProject(t)
	for _, c := range clients {
		p.run("pawl", "init", "--host", c.host)
	}
	p.commit()
	return p
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// removePawl makes this the machine of someone who has not installed it.
func (p *project) removePawl() { p.must(os.Remove(p.bin + "/pawl")) }

func (p *project) searchPath() string { return p.bin + ":/usr/bin:/bin" }

// path makes a name absolute, from the project's folder.
func (p *project) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.dir, name)
}

func (p *project) write(name, content string) {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.must(os.WriteFile(p.path(name), []byte(content), 0o644))
}

// read gives a file's content, or "" if there is no such file.
func (p *project) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(p.path(name))
	if !os.IsNotExist(err) {
		p.must(err)
	}
	return string(content)
}

func (p *project) commit() {
	p.t.Helper()
	p.run("git", "add", "-A")
	p.run("git", "commit", "-q", "--allow-empty", "-m", "Set the scene")
}

// suiteRuns counts the runs of the shop's test, by anyone.
func (p *project) suiteRuns() int { return strings.Count(p.read(p.tmp+"/suite.runs"), "\n") }

// run is the person running a program from the scratch PATH. It must succeed.
func (p *project) run(program string, args ...string) string {
	p.t.Helper()
	output, err := p.execute(filepath.Join(p.bin, program), launch{args: args})
	if err != nil {
		p.t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	return output
}

// execute runs a program in the project, with nothing of this machine's environment.
func (p *project) execute(program string, l launch) (output string, err error) {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	// A file, not a pipe, which a client's leftover child could hold open.
	log, err := os.CreateTemp(p.tmp, "output")
	p.must(err)
	cmd := exec.CommandContext(ctx, program, l.args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = p.dir, strings.NewReader(l.stdin), log, log
	cmd.Env = slices.Concat(l.env, []string{"HOME=" + p.home, "PATH=" + p.searchPath(), "TMPDIR=" + p.tmp,
		"XDG_RUNTIME_DIR=" + p.tmp, "SHELL=/bin/bash", "LANG=C.UTF-8", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"})
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	err = cmd.Run()
	p.must(log.Close())
	return p.read(log.Name()), err
}
