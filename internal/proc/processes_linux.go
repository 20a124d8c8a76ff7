package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// Positions in /proc/PID/stat, counted from the field after the name.
const (
	statState   = 0
	statParent  = 1
	statSession = 3
	statStarted = 19
)

func liveProcesses() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= statStarted || fields[statState] == "Z" {
			continue
		}
		p := process{identity: identity{pid: pid}}
		p.parent, _ = strconv.Atoi(fields[statParent])
		p.session, _ = strconv.Atoi(fields[statSession])
		p.started, _ = strconv.ParseInt(fields[statStarted], 10, 64)
		all = append(all, p)
	}
	return all
}

func environment(pid int) []byte {
	block, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return block
}
