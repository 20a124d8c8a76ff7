//go:build unix

package proc

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// Hosts kill a hook 1.5 s after asking it to stop, so ending a tree must take well under that.
const (
	termGrace    = 300 * time.Millisecond
	killPatience = 300 * time.Millisecond
	pollInterval = 15 * time.Millisecond
)

var treesStarted atomic.Int64

// tree is the processes of one run: its session, whatever carries its mark in the environment, and
// their descendants.
type tree struct {
	leader int
	mark   []byte
	judged map[identity]bool // whether each process seen so far is a member
}

// identity tells a process from a later one with the same id.
type identity struct {
	pid     int
	started int64
}

type process struct {
	identity
	parent, session int
}

func programCommand(argv []string) *exec.Cmd { return exec.Command(argv[0], argv[1:]...) }

func shellCommand(line string) *exec.Cmd {
	return exec.Command("/bin/sh", "-c", line)
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	// The name is unique, not the value, so that a run inside a run carries both marks.
	mark := fmt.Sprintf("PAWL_RUN_%d_%d_%d=1", os.Getpid(), time.Now().Unix(), treesStarted.Add(1))
	cmd.Env = append(cmd.Env, mark)
	// A session of its own has no terminal, so a prompt on /dev/tty fails instead of hanging.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &tree{leader: cmd.Process.Pid, mark: []byte(mark), judged: map[identity]bool{}}, nil
}

func (*tree) release() {}

// end asks the tree to stop, so that tests can clean up, then kills what is left.
func (t *tree) end() {
	t.signal(t.members(), syscall.SIGTERM)
	for deadline := time.Now().Add(termGrace); len(t.members()) > 0 && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
	}
	for deadline := time.Now().Add(killPatience); ; time.Sleep(pollInterval) {
		left := t.members()
		_ = syscall.Kill(-t.leader, syscall.SIGKILL) // at once, and also where processes cannot be listed
		t.signal(left, syscall.SIGKILL)
		if len(left) == 0 || time.Now().After(deadline) {
			return
		}
	}
}

func (*tree) signal(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have just ended
	}
}

// members lists the tree's live processes. One that was ever seen in it stays a member after its
// parent has gone.
func (t *tree) members() []int {
	var found []int
	children := map[int][]process{}
	for _, p := range liveProcesses() {
		member, seen := t.judged[p.identity]
		if !seen {
			member = p.session == t.leader || bytes.Contains(environment(p.pid), t.mark)
			t.judged[p.identity] = member
		}
		if member {
			found = append(found, p.pid)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, child := range children[found[i]] {
			t.judged[child.identity] = true
			found = append(found, child.pid)
		}
	}
	return found
}

func exitResult(state *os.ProcessState) Result {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return Result{Code: 128 + int(status.Signal()), Signalled: true}
	}
	return Result{Code: state.ExitCode()}
}

// readPending reads what the pipe holds now, whatever its deadline, without waiting for more.
func readPending(pipe *os.File, buffer []byte) (n int) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) })
	}
	return n
}
