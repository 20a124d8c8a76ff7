package main

import (
	"encoding/json"
	"fmt"
)

var (
	setPlan     = pawl("plan set ../plan.json")
	approvePlan = pawl("plan approve --by dev")
)

// writePlan drafts a plan of workstreams w0, w1 and so on, each owning src/wN and more besides.
func (s *stage) writePlan(workstreams, patterns int) {
	var list []object
	for n := range workstreams {
		write := []string{fmt.Sprintf("src/w%d/**", n)}
		for len(write) < patterns {
			write = append(write, fmt.Sprintf("area%d/**/w%d-*.{js,ts}", len(write), n))
		}
		list = append(list, object{"id": fmt.Sprint("w", n), "write": write, "tasks": []string{"Finish it"}})
	}
	s.write(s.beside("plan.json"),
		encode(object{"goal": "Finish the shop", "maxWorkers": workstreams, "shared": []string{"src/shared/**"}, "workstreams": list}))
}

func (s *stage) startWorker(n int) (worktree string) {
	var started struct{ Worktree string }
	must(json.Unmarshal([]byte(s.do(pawl(fmt.Sprintf("worker start w%d --json", n)))), &started))
	return started.Worktree
}

func requestLock(worktree string, n int) trial {
	return pawl(fmt.Sprintf("lock request --path src/shared/%d.js --reason Needed", n)).in(worktree)
}

func (s *stage) pendingLock(worktree string, n int) (id int) {
	request := requestLock(worktree, n)
	request.args = append(request.args, "--json")
	var lock struct{ ID int }
	must(json.Unmarshal([]byte(s.do(request)), &lock))
	return lock.ID
}

func grantLock(id int) trial {
	return pawl(fmt.Sprintf("lock decide %d --decision approve-exclusive-lock --by dev", id))
}

// commitWork has the first worker do its task.
func (s *stage) commitWork(worktree string) {
	s.write(worktree+"/src/w0/done.js", "done\n")
	s.git("-C", worktree, "add", "-A")
	s.git("-C", worktree, "commit", "-qm", "Finish it")
}

// planned is a row in a drafted plan of three workstreams. These commands change
// branches and worktrees, so the whole home is put back for each round.
func planned(name string, prepare func(*stage) trial) benchmark {
	return benchmark{name, small, emptyNode, func(s *stage) trial {
		s.writePlan(3, 1)
		return s.rewinding(prepare(s), s.home)
	}}
}

// working is planned, with the plan approved and its first worker started.
func working(name string, prepare func(s *stage, worktree string) trial) benchmark {
	return planned(name, func(s *stage) trial {
		s.do(setPlan, approvePlan)
		return prepare(s, s.startWorker(0))
	})
}

func parallelRows() []benchmark {
	return []benchmark{
		planned("pawl plan set", func(*stage) trial { return setPlan.saying("plan approve") }),
		planned("pawl plan approve", func(s *stage) trial {
			s.do(setPlan)
			return approvePlan.saying("w0")
		}),
		working("pawl plan status", func(*stage, string) trial { return pawl("plan status").saying("Finish the shop") }),
		working("pawl plan abort", func(*stage, string) trial { return pawl("plan abort").saying("w0") }),
		working("pawl worker start", func(*stage, string) trial { return pawl("worker start w1").saying("src/w1/**") }),
		working("pawl worker claim", func(s *stage, _ string) trial { return pawl("worker claim w1").in(s.worktree()).saying("src/w1/**") }),
		working("pawl worker complete", func(s *stage, worktree string) trial {
			s.commitWork(worktree)
			return pawl("worker complete w0 pass").in(worktree).saying("w0: passed").runningTests()
		}),
		working("pawl worker merge", func(s *stage, worktree string) trial {
			s.commitWork(worktree)
			s.do(pawl("worker complete w0 pass").in(worktree))
			s.edit("fine")
			s.commit()
			return pawl("worker merge w0").saying("erged").runningTests()
		}),
		working("pawl lock request", func(_ *stage, worktree string) trial { return requestLock(worktree, 0).saying("src/shared/0.js") }),
		working("pawl lock decide", func(s *stage, worktree string) trial {
			return grantLock(s.pendingLock(worktree, 0)).saying("src/shared/0.js")
		}),
		working("pawl lock release", func(s *stage, worktree string) trial {
			id := s.pendingLock(worktree, 0)
			s.do(grantLock(id))
			return pawl(fmt.Sprint("lock release ", id)).saying("src/shared/0.js")
		}),
		working("pawl lock list", func(s *stage, worktree string) trial {
			s.pendingLock(worktree, 0)
			return pawl("lock list").saying("src/shared/0.js")
		}),
		working("pawl audit", func(s *stage, worktree string) trial {
			s.write(worktree+"/src/w1/stray.js", "stray\n")
			return trial{args: []string{"audit"}, dir: worktree, code: 1, says: "src/w1/stray.js"}
		}),
	}
}
