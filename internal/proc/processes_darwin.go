package proc

import "golang.org/x/sys/unix"

const zombie = 5 // SZOMB in sys/proc.h

func liveProcesses() []process {
	entries, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []process
	for i := range entries {
		entry := &entries[i]
		if entry.Proc.P_stat == zombie || entry.Proc.P_pid == 0 {
			continue
		}
		pid := int(entry.Proc.P_pid)
		session, _ := unix.Getsid(pid)
		all = append(all, process{
			identity: identity{pid: pid, started: entry.Proc.P_starttime.Nano()},
			parent:   int(entry.Eproc.Ppid),
			session:  session,
		})
	}
	return all
}

// environment returns a block that holds the process's arguments and then its environment.
func environment(pid int) []byte {
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	return block
}
