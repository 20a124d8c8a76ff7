//go:build unix

package proc

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"pawl/internal/testkit"
)

func output(t *testing.T, c Command) (Result, string) {
	t.Helper()
	var out bytes.Buffer
	c.Output = &out
	result := Run(t.Context(), c)
	return result, out.String()
}

func isAlive(pid int) bool {
	return slices.ContainsFunc(liveProcesses(), func(p process) bool { return p.pid == pid })
}

// pids passes on the process id that a command prints.
type pids chan int

func (p pids) Write(line []byte) (int, error) {
	if pid, err := strconv.Atoi(strings.TrimSpace(string(line))); err == nil {
		p <- pid
	}
	return len(line), nil
}

// start runs a line until it has printed a process id. stop cancels the run and waits for it.
func start(t *testing.T, line, dir string) (pid int, stop func() Result) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	printed, ended := make(pids, 1), make(chan Result, 1)
	go func() { ended <- Run(ctx, Command{Line: line, Dir: dir, Output: printed}) }()
	select {
	case pid = <-printed:
	case result := <-ended:
		t.Fatalf("ended early: %+v", result)
	}
	return pid, func() Result { cancel(); return <-ended }
}

func TestStreamsFolderAndEnvironment(t *testing.T) {
	dir := testkit.Home(t)
	t.Setenv("CI", "false")
	t.Setenv("FORCE_COLOR", "1")
	result, out := output(t, Command{Line: `cat; echo "$CI$FORCE_COLOR"; echo two >&2; pwd; exit 3`, Dir: dir, Env: TestEnv()})
	if want := "true1\ntwo\n" + dir + "\n"; out != want || result.Code != 3 || result.Signalled {
		t.Errorf("got %+v with %q, want exit 3 with %q", result, out, want)
	}
}

func TestHowACommandEnds(t *testing.T) {
	plain := filepath.Join(testkit.Home(t), "plain")
	testkit.Write(t, plain, "true\n")
	for name, c := range map[string]struct {
		command            Command
		code               int
		signalled, unbegun bool
	}{
		"passes":               {Command{Argv: []string{"true"}}, 0, false, false},
		"killed":               {Command{Line: "kill -KILL $$"}, 137, true, false},
		"its child is killed":  {Command{Line: `sh -c 'kill -KILL $$'; exit $?`}, 137, false, false},
		"missing in the shell": {Command{Line: "no-such-runner"}, NotFound, false, false},
		"missing":              {Command{Argv: []string{"no-such-runner"}}, NotFound, false, true},
		"not executable":       {Command{Argv: []string{plain}}, NotExecutable, false, true},
		"folder is gone":       {Command{Line: "true", Dir: plain + "-gone"}, NotFound, false, true},
	} {
		got := Run(t.Context(), c.command)
		if got.Code != c.code || got.Signalled != c.signalled || (got.Err != nil) != c.unbegun {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if got := Run(ctx, Command{Line: "yes"}); !got.TimedOut || got.Cancelled || got.Code == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestCancellingEndsTheWholeTree(t *testing.T) {
	const child = `sh -c 'trap "" TERM; echo $$; exec sleep 600'`
	const detach = `perl -MPOSIX -e 'setsid; exec @ARGV' -- `
	for name, line := range map[string]string{
		"ignores TERM":                       child + " & wait",
		"own group":                          `perl -e 'setpgrp; exec @ARGV' -- ` + child + " & wait",
		"own session":                        detach + child + " & wait",
		"own session, orphaned":              "(" + detach + child + " &); sleep 600",
		"own session, no environment":        "env -i " + detach + child + " & wait",
		"same session, orphaned, no environ": "(env -i " + child + " &); sleep 600",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pid, stop := start(t, line, "")
			if result := stop(); !result.Cancelled || isAlive(pid) {
				t.Errorf("got %+v; child alive: %v", result, isAlive(pid))
			}
		})
	}
}

func TestRunsSideBySideEndApart(t *testing.T) {
	const line = "sleep 600 & echo $!; wait"
	first, stopFirst := start(t, line, "")
	second, stopSecond := start(t, line, "")
	defer stopSecond()
	stopFirst()
	if isAlive(first) || !isAlive(second) {
		t.Errorf("first alive: %v, second alive: %v", isAlive(first), isAlive(second))
	}
}

func TestADaemonNeitherDelaysTheResultNorIsKilled(t *testing.T) {
	result, out := output(t, Command{Line: "sleep 600 & echo $!; exit 1"})
	pid, err := strconv.Atoi(strings.TrimSpace(out))
	testkit.Must(t, err)
	if result.Code != 1 || !isAlive(pid) {
		t.Fatalf("got %+v; daemon alive: %v", result, isAlive(pid))
	}
	testkit.Must(t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestAChattyDaemonDoesNotHoldTheResult(t *testing.T) {
	if result := Run(t.Context(), Command{Line: "yes & exit 1"}); result.Code != 1 {
		t.Errorf("got %+v", result)
	}
}

type slowWriter struct{ bytes.Buffer }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(2 * outputGrace)
	return w.Buffer.Write(p)
}

func TestASlowReaderLosesNothing(t *testing.T) {
	var out slowWriter
	Run(t.Context(), Command{Line: "echo first; sleep 0.05; echo last", Output: &out})
	if out.String() != "first\nlast\n" {
		t.Errorf("got %q", out.String())
	}
}

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("bad parser") }

func TestAWritersPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "bad parser" {
			t.Errorf("recovered %v", cause)
		}
	}()
	Run(t.Context(), Command{Line: "seq 100000", Output: panickingWriter{}})
}

func TestQuotedWordsSurviveTheShell(t *testing.T) {
	for _, word := range []string{"", "plain", "two words", "it's", `$(echo x) "y" \`, "~", "a=b", "*", "line\nbreak", "é#"} {
		if _, out := output(t, Command{Line: "printf '[%s]' " + Quote(word)}); out != "["+word+"]" {
			t.Errorf("%q came back as %q", word, out)
		}
	}
}

func TestSelfPrefersTheNameAndThenALink(t *testing.T) {
	bin := filepath.Join(testkit.Home(t), "my bin")
	testkit.Must(t, os.Mkdir(bin, 0o755))
	t.Setenv("PATH", bin)
	target, err := os.Executable()
	testkit.Must(t, err)
	if got := Self(); got != Quote(target) {
		t.Errorf("off the PATH: got %s", got)
	}

	link := filepath.Join(bin, "pawl")
	testkit.Must(t, os.Symlink(target, link))
	if Self() != "pawl" || Executable() != link {
		t.Errorf("linked from the PATH: got %s and %s", Self(), Executable())
	}

	testkit.Must(t, os.Remove(link))
	testkit.Must(t, os.Symlink("/bin/sh", link))
	if _, err := exec.LookPath("pawl"); err != nil || Executable() != target {
		t.Errorf("another pawl on the PATH: got %s, %v", Executable(), err)
	}
}
