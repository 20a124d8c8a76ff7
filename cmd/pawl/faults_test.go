//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pawl/internal/testkit"
)

// worker is a started worker of an approved plan, driven through real processes.
type worker struct {
	t        *testing.T
	worktree string
}

func startWorker(t *testing.T) worker {
	t.Helper()
	repo := testkit.NewRepo(t)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	plan := filepath.Join(t.TempDir(), "plan.json")
	testkit.Write(t, plan, `{"goal": "g", "shared": ["core/**"], "workstreams": [{"id": "a", "write": ["a/**"]}]}`)
	w := worker{t, repo.Root}
	w.run(nil, "plan", "set", plan)
	w.run(nil, "plan", "approve", "--by", "test")
	var started struct{ Worktree string }
	w.run(&started, "worker", "start", "a")
	return worker{t, started.Worktree}
}

func (w worker) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir = w.worktree
	return cmd
}

func (w worker) run(answer any, args ...string) {
	w.t.Helper()
	out, err := w.command("pawl", append(args, "--json")...).Output()
	if err != nil {
		w.t.Fatalf("pawl %v: %v\n%s", args, err, out)
	}
	if answer != nil {
		testkit.Must(w.t, json.Unmarshal(out, answer))
	}
}

func (w worker) request(path string) *exec.Cmd {
	return w.command("pawl", "lock", "request", "--path", path, "--reason", "needed")
}

// mustKeep fails unless each path's request is on record, and the worker is still held to its boundary.
func (w worker) mustKeep(paths []string) {
	w.t.Helper()
	type lock struct{ Path string }
	var locks []lock
	w.run(&locks, "lock", "list")
	for _, path := range paths {
		if !slices.Contains(locks, lock{path}) {
			w.t.Errorf("the request for %s was acknowledged and is lost", path)
		}
	}
	for path, want := range map[string]string{"a/own": "pass", "core/shared": "deny"} {
		var explained struct{ Decision string }
		if w.run(&explained, "explain", "--path", path); explained.Decision != want {
			w.t.Errorf("a write to %s gets %s, want %s", path, explained.Decision, want)
		}
	}
}

func TestSixtyFourProcessesLoseNoRequest(t *testing.T) {
	w, paths := startWorker(t), make([]string, 64)
	var writers sync.WaitGroup
	for i := range paths {
		paths[i] = fmt.Sprint("core/", i)
		writers.Go(func() {
			if out, err := w.request(paths[i]).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	writers.Wait()
	w.mustKeep(paths)
}

func TestAKilledRequestLosesNothingAcknowledged(t *testing.T) {
	w, random := startWorker(t), rand.New(rand.NewPCG(1, 1))
	began := time.Now()
	testkit.Must(t, w.request("core/first").Run())
	lifetime, acknowledged := time.Since(began), []string{"core/first"}
	for i := range 60 {
		path := fmt.Sprint("core/", i)
		cmd := w.request(path)
		testkit.Must(t, cmd.Start())
		time.Sleep(time.Duration(random.Float64() * 1.3 * float64(lifetime)))
		_ = cmd.Process.Kill() // it may have ended already
		if cmd.Wait() == nil {
			acknowledged = append(acknowledged, path)
		}
	}
	testkit.Must(t, w.request("core/last").Run()) // no lock was left behind
	w.mustKeep(append(acknowledged, "core/last"))
}

// A file size limit of 0 fails every write, as a full disk does.
func TestAFullDiskLosesNoPlanAndSwitchesNoGateOff(t *testing.T) {
	w := startWorker(t)
	testkit.Must(t, w.request("core/kept").Run())
	full := func(args ...string) *exec.Cmd {
		return w.command("sh", append([]string{"-c", `ulimit -f 0; exec pawl "$@"`, "sh"}, args...)...)
	}
	if out, err := full("lock", "request", "--path", "core/more", "--reason", "needed").CombinedOutput(); err == nil {
		t.Errorf("a request that could not be stored was acknowledged: %s", out)
	}
	w.mustKeep([]string{"core/kept"})

	testkit.Write(t, filepath.Join(w.worktree, "stray"), "not the worker's")
	for continued, wantCode := range []int{2, 0} {
		stop := full("hook")
		stop.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": "Stop", "stop_hook_active": %v}`, continued == 1))
		if out, _ := stop.CombinedOutput(); stop.ProcessState.ExitCode() != wantCode {
			t.Errorf("stop %d ended with %v, want exit %d: %s", continued+1, stop.ProcessState, wantCode, out)
		}
	}
}
