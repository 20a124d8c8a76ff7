//go:build e2e

package e2e

import (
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
	p.write(p.tmp+"/plan.json", shopPlan)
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
