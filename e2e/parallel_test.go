//go:build e2e

package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pawl/e2e/model"
)

const shopPlan = `{
  "goal": "Refunds and stock counts",
  "shared": ["src/shared/**"],
  "workstreams": [
    {"id": "billing", "write": ["src/billing/**"], "tasks": ["Refund an order"]},
    {"id": "stock", "write": ["src/stock/**"], "tasks": ["Count the stock"]}
  ]
}`

const (
	billingPrompt = "Do workstream billing."
	stockPrompt   = "Do workstream stock."
	retryPrompt   = "Resume billing with its lock."
	commitAll     = "git add -A && git commit -qm 'Do the task'"
)

func TestTwoWorkersGoFromPlanToMerge(t *testing.T) {
	p := hookedProject(t, claude)
	p.write(p.tmp+"/plan.json", shopPlan)
	planning := p.play(claude,
		model.Run("pawl plan set "+p.tmp+"/plan.json"),
		model.Run("pawl plan approve --by agent"),
		model.Run("pawl worker start billing"),
		model.Say("Please approve the plan."))
	planning.toldAfter(2, "Exit code 1", "pawl plan approve")

	p.run("pawl", "plan", "approve", "--by", "dev")

	bothClaimed := rendezvous(t.Context())
	workers := map[string]model.Script{
		billingPrompt: {
			model.Run("pawl worker claim billing"),
			model.Write("src/billing/refund.js", "refund\n").After(bothClaimed),
			model.Write("src/shared/money.js", "too early\n"),
			model.Run("pawl lock request --path src/shared/money.js --reason 'Refunds need negative amounts'"),
			model.Run(commitAll + " && pawl worker complete billing shared-code-required"),
			model.Say("I am waiting for a lock."),
		},
		stockPrompt: {
			model.Write("src/stock/early.js", "before the claim\n"),
			model.Run("pawl worker claim stock"),
			model.Write("src/billing/stock.js", "not mine\n").After(bothClaimed),
			model.Write("src/stock/count.js", "count\n"),
			model.Run(commitAll + " && pawl worker complete stock pass"),
			model.Say("The stock is counted."),
		},
		retryPrompt: {
			model.Run("pawl worker claim billing"),
			model.Write("src/shared/money.js", "money\n"),
			model.Run(commitAll + " && pawl worker complete billing pass"),
			model.Say("Refunds work."),
		},
	}
	orchestrator := model.Script{
		model.Delegate("pawl-worker", billingPrompt, stockPrompt),
		model.Say("The workers have reported."),
		model.Run("pawl lock decide 1 --decision approve-exclusive-lock --by orchestrator"),
		model.Delegate("pawl-worker", retryPrompt),
		model.Run("pawl worker merge stock"),
		model.Run("pawl worker merge billing"),
		model.Say("Both are merged."),
	}
	s := p.converse(claude, model.New(orchestrator, workers))
	billing, stock, retry := s.subagent(billingPrompt), s.subagent(stockPrompt), s.subagent(retryPrompt)
	s.took(len(orchestrator))
	billing.took(len(workers[billingPrompt]))
	stock.took(len(workers[stockPrompt]))
	retry.took(len(workers[retryPrompt]))

	stock.toldAfter(0, "WRITE DENIED", "pawl worker claim")
	stock.toldAfter(2, "WRITE DENIED", "src/billing/stock.js", "owned by another workstream")
	billing.toldAfter(2, "WRITE DENIED", "pawl lock request --path src/shared/money.js")
	s.toldAfter(1, "pawl lock decide 1", "pawl worker merge stock")
	equal(t, "the merged files", p.run("git", "ls-files", "src"),
		"src/billing/refund.js\nsrc/shared/money.js\nsrc/stock/count.js\nsrc/total.js\n")
	equal(t, "the shared file", p.read("src/shared/money.js"), "money\n")
	equal(t, "git status", p.run("git", "status", "--porcelain"), "")
	equal(t, "work trees left", strings.Count(p.run("git", "worktree", "list"), "\n"), 1)
}

func TestABackgroundWorkerIsAuditedAndThenAwaitsItsMerge(t *testing.T) {
	p := hookedProject(t, claude)
	p.write(p.tmp+"/plan.json",
		`{"goal": "Stock counts", "workstreams": [{"id": "stock", "write": ["src/stock/**"]}]}`)
	p.run("pawl", "plan", "set", p.tmp+"/plan.json")
	p.run("pawl", "plan", "approve", "--by", "dev")

	// The orchestrator first stops when the worker has passed but is still running.
	passed, stopJudged := rendezvous(t.Context()), p.transcribed("stop_hook_summary")
	worker := model.Script{
		model.Run("pawl worker claim stock"),
		model.Write("src/stock/count.js", "count\n"),
		model.Run(`node -e "fs.writeFileSync('src/generated.js', '')"`),
		model.Say("The stock is counted."),
		model.Run("pawl audit --revert"),
		model.Run(commitAll + " && pawl worker complete stock pass"),
		model.Say("Counted, within my paths.").After(func() { passed(); stopJudged() }),
	}
	orchestrator := model.Script{
		model.Delegate("pawl-worker", stockPrompt).InBackground(),
		model.Say("I will wait for the worker.").After(passed),
		model.Say("The worker has ended."),
		model.Run("pawl worker merge stock"),
		model.Say("It is merged."),
	}
	s := p.converse(claude, model.New(orchestrator, map[string]model.Script{stockPrompt: worker}))
	stock := s.subagent(stockPrompt)
	s.took(len(orchestrator))
	stock.took(len(worker))

	stock.toldAfter(3, "src/generated.js", "pawl audit --revert")
	s.toldAfter(1, "Counted, within my paths.")
	s.toldAfter(2, "pawl worker merge stock")
	equal(t, "the merged files", p.run("git", "ls-files", "src"), "src/stock/count.js\nsrc/total.js\n")
}

const threeWavePlan = `{
  "goal": "Refunds from stock to report",
  "shared": ["src/shared/**"],
  "workstreams": [
    {"id": "stock", "write": ["src/stock/**"], "locks": ["src/shared/units.js"]},
    {"id": "billing", "write": ["src/billing/**"], "dependsOn": ["stock"]},
    {"id": "report", "write": ["src/report/**"], "dependsOn": ["billing"]}
  ]
}`

const reportPrompt = "Do workstream report."

// finish is a worker's script: it claims, takes the steps, commits what they wrote and passes.
func finish(id string, steps ...model.Step) model.Script {
	return slices.Concat(model.Script{model.Run("pawl worker claim " + id)}, steps, model.Script{
		model.Run("git add src && git commit -qm 'Do the task'"),
		model.Run("pawl worker complete " + id + " pass"),
		model.Say("It has passed."),
	})
}

// claudeInTheSkill is Claude Code for a person who types /complete-project, and whose own
// rules allow workers to commit and nothing of pawl's.
func claudeInTheSkill() client {
	c := claude
	c.start = func(p *project, modelURL string) launch {
		l := startClaude("/complete-project")(p, modelURL)
		l.args[slices.Index(l.args, "--allowedTools")+1] = "Bash(git add:*),Bash(git commit:*)"
		return l
	}
	return c
}

func TestThreeWavesRunToTheirEndInThreeAttempts(t *testing.T) {
	p := hookedProject(t, claude)
	planning := p.play(claudeInTheSkill(),
		model.Run("echo '"+threeWavePlan+"' | pawl plan set -"),
		model.Run("pawl plan approve --by agent"),
		model.Say("Please approve the plan."))
	planning.toldAfter(0, "not approved yet", "locks: src/shared/units.js")
	p.run("pawl", "plan", "approve", "--by", "dev")

	workers := map[string]model.Script{
		stockPrompt: finish("stock", model.Write("src/shared/units.js", "units\n")),
		billingPrompt: finish("billing",
			model.Run("pawl lock request --path src/shared/money.js --path src/shared/tax.js "+
				"--reason 'Refunds need both'"),
			model.Run("pawl lock wait"),
			model.Write("src/shared/tax.js", "tax\n")),
		reportPrompt: finish("report", model.Write("src/report/total.js", "total\n")),
	}
	orchestrator := model.Script{
		model.Run("pawl plan status"),
		model.Delegate("pawl-worker", stockPrompt),
		model.Run("pawl worker merge stock"),
		model.Say("The first wave is merged."),
		model.Delegate("pawl-worker", billingPrompt).InBackground(),
		model.Run("pawl plan wait"),
		model.Run("pawl lock decide 2 --decision approve-exclusive-lock --by orchestrator"),
		model.Run("pawl plan wait"),
		model.Run("git diff main...pawl-billing"),
		model.Run("pawl worker merge billing"),
		model.Say("The second wave is merged."),
		model.Delegate("pawl-worker", reportPrompt),
		model.Run("pawl worker merge report"),
		model.Say("All three are merged."),
	}
	s := p.converse(claudeInTheSkill(), model.New(orchestrator, workers))
	billing := s.subagent(billingPrompt)
	s.subagent(stockPrompt).took(len(workers[stockPrompt]))
	billing.took(len(workers[billingPrompt]))
	s.took(len(orchestrator))

	s.toldAfter(0, "stock is ready", "pawl-worker agent")
	s.toldAfter(3, "billing is ready")
	s.toldAfter(5, "pawl lock decide 2")
	billing.toldAfter(2, "granted", "pawl worker complete billing pass")
	s.toldAfter(7, "git diff main...pawl-billing")
	s.toldAfter(8, "+tax")
	s.toldAfter(10, "report is ready")
	s.toldAfter(12, "Every workstream is merged")
	board := p.run("pawl", "plan", "status", "--json")
	equal(t, "workers with one attempt", strings.Count(board, `"attempts": 1`), 3)
	equal(t, "work trees left", strings.Count(p.run("git", "worktree", "list"), "\n"), 1)
}

func TestAWorkerRunsInsideTheBashSandbox(t *testing.T) {
	for _, program := range []string{"bwrap", "socat"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("Claude Code's sandbox needs", program)
		}
	}
	p := hookedProject(t, claude)
	p.write(p.home+"/.claude/settings.json", `{"sandbox": {"enabled": true,
		"enableWeakerNestedSandbox": true, "allowUnsandboxedCommands": false}}`)
	p.write(p.tmp+"/plan.json", shopPlan)
	// The shop's test counts its runs in a folder that the sandbox does not let it write.
	p.write("test/total.test.js", "require('node:test')('it loads', () => require('../src/total'))\n")
	p.commit()
	p.run("pawl", "plan", "set", p.tmp+"/plan.json")
	p.run("pawl", "plan", "approve", "--by", "dev")

	workers := map[string]model.Script{
		stockPrompt: finish("stock",
			// Only the sandbox keeps a command from writing to the home folder.
			model.Run("test ! -w ~ && echo in the sandbox"),
			model.Write("src/stock/count.js", "count\n")),
		billingPrompt: {
			model.Run("pawl worker claim billing"),
			model.Write("src/billing/refund.js", "refund\n"),
			model.Run("pawl lock request --path src/shared/money.js --reason 'Refunds need it'"),
			model.Run("pawl worker complete billing shared-code-required"),
			model.Say("I need a lock."),
		},
		retryPrompt: finish("billing", model.Write("src/shared/money.js", "money\n")),
	}
	first := p.converse(claude, model.New(model.Script{
		model.Delegate("pawl-worker", stockPrompt, billingPrompt),
		model.Say("The workers have reported."),
	}, workers))
	stock := first.subagent(stockPrompt)
	stock.took(len(workers[stockPrompt]))
	stock.toldAfter(1, "in the sandbox")

	// Another session may write nothing of git's files for the first one's worktrees.
	orchestrator := model.Script{
		model.Run("pawl lock decide 1 --decision approve-exclusive-lock --by orchestrator"),
		model.Run("pawl worker merge stock"),
		model.Delegate("pawl-worker", retryPrompt),
		model.Run("pawl worker merge billing"),
		model.Say("Both are merged."),
	}
	second := p.converse(claude, model.New(orchestrator, workers))
	second.subagent(retryPrompt).took(len(workers[retryPrompt]))
	second.took(len(orchestrator))
	second.toldAfter(3, "Every workstream is merged")
	equal(t, "the merged files", p.run("git", "ls-files", "src"),
		"src/billing/refund.js\nsrc/shared/money.js\nsrc/stock/count.js\nsrc/total.js\n")
	equal(t, "git status", p.run("git", "status", "--porcelain"), "")
}
