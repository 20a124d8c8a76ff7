//go:build e2e

package e2e

import (
	"encoding/json"
	"testing"

	"pawl/e2e/model"
)

// workflowState gives the stored workflow's status and node.
func (p *project) workflowState() string {
	p.t.Helper()
	var state struct{ Status, CurrentNode string }
	p.must(json.Unmarshal([]byte(p.read(".claude/asterweave/state.json")), &state))
	return state.Status + " at " + state.CurrentNode
}

// passNode vouches for each kind of evidence and completes the node.
func passNode(node string, kinds ...string) model.Step {
	command := "pawl workflow complete " + node + " pass"
	for _, kind := range kinds {
		command += " --evidence " + kind + "='Looks right'"
	}
	return model.Run(command)
}

func TestAnUnfinishedWorkflowIsContinued(t *testing.T) {
	onEach(t, continuingClients, func(t *testing.T, p *project, c client) {
		s := p.play(c,
			model.Run("pawl workflow init --goal 'Round the totals'"),
			model.Say("I have started."),
			passNode("intake", "task"),
			model.Say("That is the intake."),
			model.Run("pawl workflow complete analyze needs-human"),
			model.Say("Round up or down?"))
		s.toldAfter(1, "intake", "task", "needs-human")
		s.toldAfter(3, "analyze", "repository", "baseline")
		equal(t, "the workflow", p.workflowState(), "blocked at analyze")
	})
}

func TestTheQuickGraphRunsToDone(t *testing.T) {
	p := hookedProject(t, claude)
	planning := p.play(claude,
		model.Run("pawl workflow init --graph quick --goal 'Put the tax first'"),
		passNode("plan", "plan"),
		model.Run("pawl workflow approve --by agent --summary 'I like my plan'"),
		model.Say("Please approve the plan."))
	planning.toldAfter(2, "approv")
	equal(t, "the workflow once the agent has tried to approve", p.workflowState(), "active at approve")

	p.run("pawl", "workflow", "approve", "--by", "dev", "--summary", "Go ahead")

	building := p.play(claude,
		model.Run(mendTotal),
		passNode("implement", "change"),
		passNode("test", "unit-test", "integration-test"),
		model.Say("The tests pass, believe me."),
		model.Run("pawl workflow run test"),
		model.Run("pawl workflow complete test pass --waive integration-test='The shop has none'"),
		passNode("review", "code-review", "security-review"),
		model.Say("Delivered."))
	holds(t, "the new conversation's opening", building.heard[0], "Put the tax first", "implement")
	building.toldAfter(3, "unit-test", "pawl workflow run test")
	building.toldAfter(6, "The shop has none")
	equal(t, "the workflow", p.workflowState(), "completed at done")
	p.run("pawl", "workflow", "validate")
	equal(t, "git status", p.run("git", "status", "--porcelain"), " M src/total.js\n")
}
