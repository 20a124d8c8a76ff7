package main

import "slices"

const (
	everydayCommand = "cd src && make lint 2>&1 | tail -5 && git add -A && git commit -m 'Round the totals'"
	usualWrite      = 2_000
	manifest        = `{"workstreamId": "billing", "write": ["src/billing/**"], "deny": ["src/stock/**"]}`
)

func (s *stage) becomeWorker() { s.write(".claude/asterweave/completion-worker.json", manifest) }

// remindAt100k turns the handoff reminder on, in the user's settings.
func (s *stage) remindAt100k() {
	s.write(s.beside(".claude/pawl.json"), `{"handoff": {"contextBudget": {"warnAtTokens": 100000}}}`)
}

// hostRows is every event of every host.
func hostRows() (rows []benchmark) {
	for _, h := range hosts {
		for _, b := range slices.Concat(h.toolRows(), h.turnRows()) {
			b.name = h.name + ": " + b.name
			rows = append(rows, b)
		}
	}
	return rows
}

func (h host) toolRows() []benchmark {
	return []benchmark{
		{"write", small, emptyGo, func(s *stage) trial { return h.write(s, "", "src/stock/a.js", usualWrite) }},
		{"write by a worker", small, emptyGo, func(s *stage) trial {
			s.becomeWorker()
			return h.write(s, "", "src/billing/a.js", usualWrite)
		}},
		{"write denied", small, emptyGo, func(s *stage) trial {
			s.becomeWorker()
			return h.write(s, "", "src/stock/a.js", usualWrite).saying("WRITE DENIED")
		}},
		{"shell", small, emptyGo, func(s *stage) trial { return h.shell(s, "", everydayCommand) }},
		{"shell denied", small, emptyGo, func(s *stage) trial { return h.shell(s, "", "terraform destroy").saying("DENIED") }},
		{"after shell", small, emptyGo, func(s *stage) trial { return h.afterShell(s, everydayCommand) }},
	}
}

func (h host) turnRows() []benchmark {
	rows := []benchmark{
		{"session start", small, gitStatus, func(s *stage) trial {
			return s.rewindingState(h.event(s, "", "SessionStart", object{"source": "startup"}).saying("make test"))
		}},
		{"prompt", small, gitStatus, func(s *stage) trial { return s.rewindingState(h.prompt(s)) }},
		{"stop, nothing changed", small, gitStatus, h.unchangedStop},
		{"stop, tests fail", small, gitStatus, func(s *stage) trial {
			s.do(h.prompt(s))
			s.edit("BROKEN")
			return s.rewindingState(h.blocked(h.stop(s), "BROKEN").runningTests())
		}},
	}
	if h.usage != "" {
		rows = append(rows, benchmark{"stop, handoff due", small, gitStatus, func(s *stage) trial {
			s.write(s.beside("transcript.jsonl"), h.usageLine(120_000))
			return h.remindingStop(s)
		}})
	}
	if h.noSubagents {
		return rows
	}
	return append(rows,
		benchmark{"subagent start", small, gitStatus, func(s *stage) trial {
			return s.rewindingState(h.subagent(s, s.worktree(), "SubagentStart"))
		}},
		benchmark{"subagent stop, nothing changed", small, gitStatus, func(s *stage) trial {
			dir := s.worktree()
			s.do(h.subagent(s, dir, "SubagentStart"))
			return s.rewindingState(h.subagent(s, dir, "SubagentStop"))
		}})
}

// unchangedStop ends a turn that began in a tree with untested changes, and made none.
func (h host) unchangedStop(s *stage) trial {
	s.edit("fine")
	s.do(h.prompt(s))
	return s.rewindingState(h.stop(s))
}

func (h host) remindingStop(s *stage) trial {
	s.remindAt100k()
	s.do(h.prompt(s))
	return s.rewindingState(h.stop(s).saying("pawl handoff write"))
}

func (s *stage) worktree() string {
	s.git("worktree", "add", "-q", "-b", "helper", s.beside("helper"))
	return s.beside("helper")
}

// hookRows is the remaining paths through the gates, which are the same on every host.
func hookRows() []benchmark {
	return []benchmark{
		{"claude: shell by a worker", small, emptyGo, func(s *stage) trial {
			s.becomeWorker()
			return claude.shell(s, "", "sed -i s/net/gross/ src/billing/a.js > /dev/null")
		}},
		{"claude: write in an open turn", small, emptyGo, func(s *stage) trial {
			s.do(claude.prompt(s))
			return claude.write(s, "", "src/stock/a.js", usualWrite)
		}},
		{"claude: shell in an open turn", small, emptyGo, func(s *stage) trial {
			s.do(claude.prompt(s))
			return claude.shell(s, "", everydayCommand)
		}},
		{"claude: shell that starts the tests", small, gitStatus, func(s *stage) trial {
			return s.rewindingState(claude.shell(s, "", "make test"))
		}},
		{"claude: after the agent's own tests", small, gitStatus, func(s *stage) trial {
			s.edit("fine")
			s.do(claude.shell(s, "", "make test"))
			return s.rewindingState(claude.afterShell(s, "make test"))
		}},
		{"claude: stop, tests pass", small, gitStatus, func(s *stage) trial {
			s.do(claude.prompt(s))
			s.edit("fine")
			return s.rewindingState(claude.stop(s).runningTests())
		}},
		{"claude: stop, pass remembered", small, gitStatus, func(s *stage) trial {
			s.do(claude.prompt(s))
			s.edit("fine")
			s.do(pawl("check"))
			return s.rewindingState(claude.stop(s))
		}},
		{"claude: stop, workflow unfinished", small, gitStatus, func(s *stage) trial {
			s.do(claude.prompt(s), startWorkflow)
			return s.rewindingState(claude.stop(s).saying("needs-human"))
		}},
		{"claude: session start with a handoff", small, gitStatus, func(s *stage) trial {
			s.do(writeHandoff)
			return s.rewindingState(claude.event(s, "", "SessionStart", object{"source": "clear"}).saying(handoffNotes))
		}},
	}
}
