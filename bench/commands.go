package main

import "strings"

// pawl is a trial of a command line whose arguments hold no spaces.
func pawl(line string) trial { return trial{args: strings.Fields(line)} }

// command is a row for a command that runs after those in setUp and changes only pawl's own files.
func command(against baseline, t trial, setUp ...trial) benchmark {
	return benchmark{title(t), small, against, func(s *stage) trial {
		s.do(setUp...)
		return s.rewindingState(t)
	}}
}

// title is a trial's command line, as far as its first flag with a value.
func title(t trial) string {
	words := []string{"pawl"}
	for i, word := range t.args {
		if strings.HasPrefix(word, "--") && i < len(t.args)-1 {
			break
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

const handoffNotes = "Next: round half a cent up."

var (
	writeHandoff  = trial{args: []string{"handoff", "write"}, stdin: handoffNotes}
	startWorkflow = pawl("workflow init --graph quick --goal Refunds")
)

func commandRows() []benchmark {
	return []benchmark{
		command(emptyGo, pawl("--version").saying("pawl")),
		command(emptyGo, pawl("--help").saying("workflow")),
		command(emptyGo, pawl("completion bash").saying("complete")),
		command(emptyNode, pawl("init").saying("settings.json")),
		command(emptyNode, pawl("uninstall").saying("settings.json"), pawl("init")),
		command(emptyNode, pawl("doctor").saying("make test"), pawl("init")),
		command(gitStatus, pawl("check").saying("make test").runningTests()),
		command(gitStatus, pawl("status").saying("Refunds"), startWorkflow, pawl("check"), writeHandoff),
		command(gitStatus, pawl("status --line").saying("plan"), startWorkflow, pawl("check")),
		command(emptyGo, trial{args: []string{"explain", "terraform destroy"}, says: "plan -destroy"}),
		command(gitStatus, pawl("report").saying("Refunds"), startWorkflow, pawl("check")),
		{"pawl undo --dry-run", small, gitStatus, func(s *stage) trial {
			s.do(claude.prompt(s))
			s.write("src/draft.js", "new\n")
			s.do(claude.stop(s))
			return s.rewindingState(pawl("undo --dry-run").saying("src/draft.js"))
		}},
		command(gitStatus, writeHandoff.saying("handoff")),
		command(gitStatus, pawl("handoff resume").saying(handoffNotes), writeHandoff),
		{"pawl explain --path", small, emptyGo, func(s *stage) trial {
			s.becomeWorker()
			return pawl("explain --path src/stock/a.js").saying("another workstream")
		}},
		{"pawl log", small, emptyGo, func(s *stage) trial {
			s.do(claude.shell(s, "", "terraform destroy"))
			return pawl("log").saying("terraform")
		}},
	}
}

func workflowRows() []benchmark {
	var (
		enter    = pawl("workflow enter plan")
		evidence = pawl("workflow evidence plan --kind plan --result pass --summary Drafted")
		complete = pawl("workflow complete plan pass")
		approve  = pawl("workflow approve --by dev --summary Fine")
		pause    = pawl("workflow pause")
	)
	return []benchmark{
		command(emptyNode, startWorkflow.saying("workflow complete plan")),
		command(emptyNode, enter.saying("workflow complete plan"), startWorkflow),
		command(emptyNode, evidence.saying("workflow complete plan"), startWorkflow, enter),
		command(emptyNode, pawl("workflow run plan --kind baseline -- make test").saying("baseline").runningTests(), startWorkflow, enter),
		command(emptyNode, complete.saying("workflow approve"), startWorkflow, enter, evidence),
		command(emptyNode, approve.saying("workflow complete implement"), startWorkflow, enter, evidence, complete),
		command(emptyNode, pause.saying("workflow resume"), startWorkflow),
		command(emptyNode, pawl("workflow resume").saying("workflow complete plan"), startWorkflow, pause),
		command(emptyNode, pawl("workflow abort").saying("workflow init"), startWorkflow),
		command(emptyNode, pawl("workflow status").saying("Refunds"), startWorkflow, enter, evidence),
		command(emptyNode, pawl("workflow validate").saying("sound"), startWorkflow, enter, evidence),
	}
}
