package proc

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Exit codes that begin so are NTSTATUS errors, such as an access violation: Windows' signals.
const crashStatus = 0xC0000000

// cmdExeNotFound is the code with which a batch file ends when it has named a missing program.
const cmdExeNotFound = 9009

// tree is a job object. While the command runs, the job also ends if pawl is killed.
type tree struct{ job windows.Handle }

func shellCommand(line string) *exec.Cmd {
	shell := cmp.Or(os.Getenv("ComSpec"), "cmd.exe")
	cmd := exec.Command(shell)
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: cmdExeLine(shell, line)}
	return cmd
}

// programCommand runs a batch file, such as npm.cmd, through cmd.exe with its arguments quoted for
// that. Windows would otherwise choose cmd.exe itself, which would run what follows an "&" in one.
func programCommand(argv []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	if kind := strings.ToLower(filepath.Ext(cmd.Path)); kind == ".bat" || kind == ".cmd" {
		return shellCommand(QuoteAll(append([]string{filepath.FromSlash(cmd.Path)}, argv[1:]...)))
	}
	return cmd
}

// startTree starts cmd suspended, so that it is in the job before it can have children.
func startTree(cmd *exec.Cmd) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job}
	t.setLimits(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW
	if err := cmd.Start(); err != nil {
		t.release()
		return nil, err
	}
	if err := t.adopt(uint32(cmd.Process.Pid)); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		t.release()
		return nil, err
	}
	return t, nil
}

func (t *tree) adopt(pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer closeHandle(process)
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	return resume(pid)
}

// resume starts the only thread of a suspended process, whose handle os/exec does not keep.
func resume(pid uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer closeHandle(threads)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	err = windows.Thread32First(threads, &entry)
	for err == nil && entry.OwnerProcessID != pid {
		err = windows.Thread32Next(threads, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer closeHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}

func (t *tree) setLimits(flags uint32) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, _ = windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
}

func (t *tree) end() { _ = windows.TerminateJobObject(t.job, 1) }

// release lets whatever is still in the job run on.
func (t *tree) release() {
	t.setLimits(0)
	closeHandle(t.job)
}

func closeHandle(handle windows.Handle) { _ = windows.CloseHandle(handle) }

func exitResult(state *os.ProcessState) Result {
	code := state.ExitCode()
	if code == cmdExeNotFound {
		code = NotFound
	}
	return Result{Code: code, Signalled: uint32(code)&0xF0000000 == crashStatus}
}

// readPending has nothing to do: reads from a Windows pipe never meet a deadline.
func readPending(*os.File, []byte) int { return 0 }
