package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
)

const gigabyte = 1_000_000_000

// largeRows is the work that grows with its input, at ten times the usual size or more.
func largeRows() []benchmark {
	rows := slices.Concat(largeTreeRows(), largeFileRows(), longHistoryRows(), crowdedRows())
	for i := range rows {
		rows[i].name = "large: " + rows[i].name
	}
	return rows
}

func largeTreeRows() []benchmark {
	return []benchmark{
		{"100,000 files, write", large, emptyGo, func(s *stage) trial { return claude.write(s, "", "src/a.js", usualWrite) }},
		{"100,000 files, prompt", large, gitStatus, func(s *stage) trial { return s.rewindingState(claude.prompt(s)) }},
		{"100,000 files, stop, nothing changed", large, gitStatus, claude.unchangedStop},
		{"100,000 files, stop, tests pass", large, gitStatus, func(s *stage) trial { return s.testedStop(func() { s.edit("fine") }) }},
		{"100,000 files, pawl status", large, gitStatus, func(s *stage) trial {
			s.do(pawl("check"))
			return pawl("status").saying("make test")
		}},
		{"10,000 changed files, stop, tests pass", large, gitStatus, func(s *stage) trial { return s.testedStop(s.changeManyFiles) }},
		{"10,000 changed files, stop, nothing changed", large, gitStatus, func(s *stage) trial {
			s.changeManyFiles()
			return claude.unchangedStop(s)
		}},
		{"10,000 changed files, pawl handoff write", large, gitStatus, func(s *stage) trial {
			s.changeManyFiles()
			return s.rewindingState(writeHandoff.saying("handoff"))
		}},
	}
}

// testedStop ends a turn in which change happened.
func (s *stage) testedStop(change func()) trial {
	s.do(claude.prompt(s))
	change()
	return s.rewindingState(claude.stop(s).runningTests())
}

func (s *stage) changeManyFiles() {
	for n := range 10_000 {
		s.write(libraryFile(n*10), fmt.Sprintln("changed", n))
	}
	s.letFilesAge()
}

func largeFileRows() []benchmark {
	untracked := func(s *stage) {
		s.write("dump.bin", "")
		must(os.Truncate(s.path("dump.bin"), gigabyte))
		s.letFilesAge()
	}
	rows := []benchmark{
		{"1 GB untracked file, stop, tests pass", small, gitStatus, func(s *stage) trial { return s.testedStop(func() { untracked(s) }) }},
		{"1 GB untracked file, stop, nothing changed", small, gitStatus, func(s *stage) trial {
			untracked(s)
			return claude.unchangedStop(s)
		}},
		{"1 GB transcript, stop, handoff due", small, gitStatus, func(s *stage) trial {
			s.writeLongTranscript("", claude.usageLine(120_000))
			return claude.remindingStop(s)
		}},
		{"1 GB transcript, stop, size only at its start", small, gitStatus, func(s *stage) trial {
			s.writeLongTranscript(claude.usageLine(120_000), "")
			return claude.remindingStop(s)
		}},
		{"500 KB shell command", small, emptyNode, func(s *stage) trial {
			notes := strings.Repeat("a line of notes\n", 500_000/16)
			return claude.shell(s, "", "cat > notes.md <<'EOF'\n"+notes+"EOF\nterraform destroy").saying("DENIED")
		}},
	}
	for _, h := range hosts {
		rows = append(rows, benchmark{"5 MB write denied, " + h.name, small, emptyNode, func(s *stage) trial {
			s.becomeWorker()
			return h.write(s, "", "src/stock/a.js", 5_000_000).saying("WRITE DENIED")
		}})
	}
	return rows
}

// writeLongTranscript puts a gigabyte of tool results between first and last.
func (s *stage) writeLongTranscript(first, last string) {
	file, err := os.Create(s.beside("transcript.jsonl"))
	must(err)
	filler := encode(object{"type": "user", "message": object{"content": strings.Repeat("some output\n", 8000)}})
	for _, line := range slices.Concat([]string{first}, slices.Repeat([]string{filler}, gigabyte/len(filler)), []string{last}) {
		_, err := file.WriteString(line)
		must(err)
	}
	must(file.Close())
}

func longHistoryRows() []benchmark {
	evidence := func(name string, prepare func(*stage) trial) benchmark {
		return benchmark{"10,000 evidence records, " + name, small, emptyNode, func(s *stage) trial {
			s.recordEvidence(10_000)
			return s.rewindingState(prepare(s))
		}}
	}
	logged := func(name string, against baseline, prepare func(*stage) trial) benchmark {
		return benchmark{"10,000 log entries, " + name, small, against, func(s *stage) trial {
			s.do(claude.shell(s, "", "terraform destroy"))
			s.write(logFile, strings.Repeat(s.read(logFile), 10_000))
			return s.rewindingState(prepare(s))
		}}
	}
	return []benchmark{
		evidence("stop", func(s *stage) trial { return claude.stop(s).saying("needs-human") }),
		evidence("pawl workflow evidence", func(*stage) trial {
			return pawl("workflow evidence plan --kind plan --result pass --summary Drafted").saying("workflow complete plan")
		}),
		evidence("pawl workflow status", func(*stage) trial { return pawl("workflow status").saying("Refunds") }),
		logged("shell denied", emptyGo, func(s *stage) trial { return claude.shell(s, "", "terraform destroy").saying("DENIED") }),
		logged("pawl log", emptyNode, func(*stage) trial { return pawl("log").saying("terraform") }),
		logged("pawl status", gitStatus, func(*stage) trial { return pawl("status").saying("make test") }),
	}
}

const (
	logFile    = ".git/pawl/journal.jsonl"
	stateFile  = ".claude/asterweave/state.json"
	ledgerFile = ".claude/asterweave/events.jsonl"
)

// recordEvidence has pawl make one record and copies it, which is far quicker than making each.
func (s *stage) recordEvidence(records int) {
	s.do(startWorkflow, pawl("workflow enter plan"))
	ledger := s.read(ledgerFile)
	s.do(pawl("workflow evidence plan --kind note --summary Noted"))
	s.write(ledgerFile, ledger+strings.Repeat(strings.TrimPrefix(s.read(ledgerFile), ledger), records))

	var state struct {
		Nodes struct {
			Plan struct{ Evidence []json.RawMessage }
		}
	}
	text := s.read(stateFile)
	must(json.Unmarshal([]byte(text), &state))
	record := string(state.Nodes.Plan.Evidence[0])
	s.write(stateFile, strings.Replace(text, record, strings.Repeat(record+",\n", records-1)+record, 1))
}

// crowd starts that many workers, and spreads that many granted locks among them.
func (s *stage) crowd(workers, locks int) {
	s.writePlan(workers, 20)
	s.do(setPlan, approvePlan)
	for n := range workers {
		s.workers = append(s.workers, s.startWorker(n))
	}
	for n := range locks {
		s.do(grantLock(s.pendingLock(s.workers[n%workers], n)))
	}
}

func crowdedRows() []benchmark {
	const prefix = "100 workers and 1,000 locks, "
	return []benchmark{
		{"100 workstreams of 20 patterns, pawl plan set", small, emptyNode, func(s *stage) trial {
			s.writePlan(100, 20)
			return s.rewindingState(setPlan.saying("plan approve"))
		}},
		{prefix + "write under a lock", crowded, emptyGo, func(s *stage) trial {
			return claude.write(s, s.workers[0], "src/shared/0.js", usualWrite)
		}},
		{prefix + "write denied", crowded, emptyGo, func(s *stage) trial {
			return claude.write(s, s.workers[0], "src/w99/a.js", usualWrite).saying("another workstream")
		}},
		{prefix + "shell", crowded, emptyGo, func(s *stage) trial {
			return claude.shell(s, s.workers[0], "sed -i s/net/gross/ src/w0/a.js")
		}},
		{prefix + "the orchestrator's write", crowded, emptyGo, func(s *stage) trial { return claude.write(s, "", "src/w0/a.js", usualWrite) }},
		{prefix + "the orchestrator's stop", crowded, gitStatus, claude.unchangedStop},
		{prefix + "pawl plan status", crowded, emptyNode, func(*stage) trial { return pawl("plan status").saying("w99") }},
		{prefix + "pawl lock list", crowded, emptyNode, func(*stage) trial { return pawl("lock list").saying("src/shared/999.js") }},
		{prefix + "pawl lock request", crowded, emptyNode, func(s *stage) trial {
			return s.rewindingState(requestLock(s.workers[0], 1000).saying("src/shared/1000.js"))
		}},
	}
}
