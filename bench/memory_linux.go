package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
)

// runWatchingMemory stops the process as it exits, to read its peak resident
// size. The figure from wait4 would not do: it takes in git and the tests, and
// starts at this program's own peak.
func runWatchingMemory(cmd *exec.Cmd) (code int, peak string) {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	must(cmd.Start())
	pid := cmd.Process.Pid
	wait := func() (status syscall.WaitStatus) {
		_, err := syscall.Wait4(pid, &status, 0, nil)
		must(err)
		return status
	}
	wait()
	must(syscall.PtraceSetOptions(pid, syscall.PTRACE_O_TRACEEXIT))
	for signal := 0; ; {
		// This fails only if another thread is ending the process, which the next wait reports.
		_ = syscall.PtraceCont(pid, signal)
		switch status := wait(); {
		case !status.Stopped():
			must(cmd.Process.Release())
			return status.ExitStatus(), peak
		case status.TrapCause() == syscall.PTRACE_EVENT_EXIT:
			signal, peak = 0, peakResidentSize(pid)
		default:
			signal = int(status.StopSignal())
		}
	}
}

func peakResidentSize(pid int) string {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(line, &kibibytes)
	must(err)
	return fmt.Sprintf("%.1f MB", kibibytes*1024/1e6)
}
