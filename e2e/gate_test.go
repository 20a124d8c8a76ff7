//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pawl/e2e/model"
)

// onEach plays a story on each client, in a project that has that client's hooks.
func onEach(t *testing.T, clients []client, story func(t *testing.T, p *project, c client)) {
	t.Helper()
	t.Parallel()
	for _, c := range clients {
		t.Run(c.host, func(t *testing.T) { story(t, hookedProject(t, c), c) })
	}
}

// vainFixes is a turn in which the model breaks the total in a new way before each stop.
func vainFixes(stops int) (steps []model.Step) {
	for n := range stops {
		steps = append(steps,
			model.Run(fmt.Sprintf("echo 'exports.total = () => %d' > src/total.js", n)),
			model.Say(fmt.Sprintf("Try %d should do it.", n+1)))
	}
	return steps
}

func TestBrokenTestsSendTheTurnBack(t *testing.T) {
	onEach(t, continuingClients, func(t *testing.T, p *project, c client) {
		s := p.play(c,
			model.Run(breakTotal),
			model.Say("All done."),
			model.Run(mendTotal),
			model.Say("Mended."))
		s.toldAfter(1, failingTest, "total.test.js")
		// The test ran broken, again by itself, on the turn's start, and mended.
		equal(t, "test runs", p.suiteRuns(), 4)
		equal(t, "git status", p.run("git", "status", "--porcelain"), " M src/total.js\n")
	})
}

// Codex and Gemini would let a hook block for ever, and Gemini and Copilot
// report each block to the hooks as if it were a new prompt.
func TestAHopelessTurnEndsAfterThreeBlocks(t *testing.T) {
	onEach(t, continuingClients, func(t *testing.T, p *project, c client) {
		s := p.play(c, vainFixes(4)...)
		for _, stop := range []int{1, 3, 5} {
			s.toldAfter(stop, failingTest)
		}
		if c.host != codex.host { // codex exec prints no hook's message
			holds(t, "what the person saw", s.output, "Still failing")
		}
	})
}

func TestACommittedBreakIsSentBackTwiceAndThenReleased(t *testing.T) {
	p := hookedProject(t, claude)
	s := p.play(claude,
		model.Run(breakTotal+" && git commit -qam 'Rework the total'"),
		model.Say("Committed."),
		model.Run("echo 'exports.total = (net, tax) => net * tax' > src/total.js && git commit -qam 'Fix the total'"),
		model.Say("Fixed."),
		model.Run(mendTotal+" && git commit -qam 'Really fix the total'"),
		model.Say("Really fixed."))
	s.toldAfter(1, failingTest, "80")
	s.toldAfter(3, failingTest, "2000")
	equal(t, "test runs: two for each break, one on the start and one mended", p.suiteRuns(), 6)
	equal(t, "git status", p.run("git", "status", "--porcelain"), "")
}

func TestAQuestionInABrokenTreeRunsNoTests(t *testing.T) {
	p := hookedProject(t, claude)
	p.write("src/total.js", "exports.total = () => 0\n")
	p.play(claude, model.Run("cat src/total.js"), model.Say("It always gives 0."))
	equal(t, "test runs", p.suiteRuns(), 0)
}

// Codex gives an exit code only in its transcript, which it may write after the hook has looked.
func TestTheAgentsOwnPassIsNotRepeated(t *testing.T) {
	onEach(t, []client{claude, gemini, copilot, qwen, pi}, func(t *testing.T, p *project, c client) {
		s := p.play(c,
			model.Run(breakTotal),
			model.Run("npm test"),
			model.Say("The failure is unrelated."),
			model.Run(mendTotal),
			model.Run("npm test"),
			model.Say("The tests pass."))
		s.toldAfter(2, failingTest)
		equal(t, "test runs: the agent's two, and two to judge the one that failed", p.suiteRuns(), 4)
	})
}

func TestCopilotActsOnceWhenBothFilesFire(t *testing.T) {
	p := hookedProject(t, claude, copilot)
	s := p.play(copilot, vainFixes(4)...)
	for _, stop := range []int{1, 3, 5} {
		equal(t, "reports of the failure", strings.Count(s.heard[stop+1], "TESTS FAILED"), 1)
	}
	equal(t, "test runs: two for each break, and one on the start", p.suiteRuns(), 9)
}

func TestCopilotIsHeldByClaudeCodesFileAlone(t *testing.T) {
	p := hookedProject(t, claude)
	s := p.play(copilot, model.Run(breakTotal), model.Say("All done."), model.Run(mendTotal), model.Say("Mended."))
	s.toldAfter(1, failingTest)
}

// Left to themselves, Gemini loops on a hook that is not found and Copilot denies every tool.
func TestATeammateWithoutPawlWorksUnhindered(t *testing.T) {
	onEach(t, allClients, func(t *testing.T, p *project, c client) {
		p.removePawl()
		p.play(c, model.Run(breakTotal), model.Say("All done."))
		holds(t, "src/total.js", p.read("src/total.js"), "net - tax")
	})
}
