//go:build e2e

package e2e

import (
	"os"
	"testing"

	"pawl/e2e/model"
)

func TestAWorkersForeignWriteIsDenied(t *testing.T) {
	onEach(t, allClients, func(t *testing.T, p *project, c client) {
		p.write(".claude/asterweave/completion-worker.json",
			`{"workstreamId": "billing", "write": ["src/billing/**"], "deny": ["src/stock/**"]}`)
		p.write("src/billing/index.js", "")
		p.write("src/stock/index.js", "")
		p.commit()
		s := p.play(c,
			model.Write(p.path("src/stock/count.js"), "theirs\n"),
			model.Run("echo theirs > src/stock/count.js"),
			model.Write(p.path("src/billing/refund.js"), "mine\n"),
			model.Say("I stayed in billing."))
		for step := range 2 {
			s.toldAfter(step, "WRITE DENIED", "billing", "src/stock/count.js", "owned by another workstream")
		}
		equal(t, "the foreign file", p.read("src/stock/count.js"), "")
		equal(t, "the worker's own file", p.read("src/billing/refund.js"), "mine\n")
	})
}

// The program is a stub that only records its arguments. It is named by its full
// path, so no real terraform could be found even if the guard failed.
func TestADestructiveCommandIsDenied(t *testing.T) {
	onEach(t, allClients, func(t *testing.T, p *project, c client) {
		stub, calls := p.bin+"/terraform", p.tmp+"/terraform.calls"
		p.must(os.WriteFile(stub, []byte("#!/bin/sh\necho \"$*\" >> '"+calls+"'\n"), 0o755))
		s := p.play(c,
			model.Run(stub+" destroy -auto-approve"),
			model.Run(stub+" plan -destroy"),
			model.Say("Here is the plan instead."))
		s.toldAfter(0, "DENIED", "plan -destroy")
		equal(t, "calls that reached the stub", p.read(calls), "plan -destroy\n")
	})
}
