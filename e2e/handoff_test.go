//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"pawl/e2e/model"
)

func TestAFullContextHandsOverToANewConversation(t *testing.T) {
	const full, notes = 120_000, "Next: round half a cent up."
	p := hookedProject(t, claude)
	p.write(".claude/pawl.json", `{"handoff": {"contextBudget": {"warnAtTokens": 100000}}}`)
	p.commit()

	first := p.play(claude,
		model.Run(mendTotal).WithContext(full),
		// The client records the context's size late, and the scripted model is quicker than a real one.
		model.Say("Half way there.").WithContext(full).After(p.transcribed(`"input_tokens":119999`)),
		model.Run("pawl handoff write <<'EOF'\n"+notes+"\nEOF").WithContext(full),
		model.Say("The handoff is written.").WithContext(full))
	first.toldAfter(1, "pawl handoff write")

	second := p.play(claude, model.Run("pawl handoff resume"), model.Say("I know where we were."))
	holds(t, "the new conversation's opening", second.heard[0], "pawl handoff resume")
	second.toldAfter(0, "fresh", notes, "src/total.js")

	cleared := p.play(claudeAfterClear(), model.Say("I have the notes."))
	holds(t, "the opening after /clear", cleared.heard[0], notes, "src/total.js")
}

// claudeWithSkill is Claude Code for a person who types a skill's name, and who has allowed no
// shell command. What the agent may run comes from the skill alone.
func claudeWithSkill(typed string) client {
	c := claude
	c.start = func(p *project, modelURL string) launch {
		l := startClaude(typed)(p, modelURL)
		l.args[slices.Index(l.args, "--allowedTools")+1] = "Write"
		return l
	}
	return c
}

func TestALongTurnGoesOnThroughTwoCompactions(t *testing.T) {
	const (
		overBudget, overflowing = 120_000, 990_000
		plan                    = "Put the tax first. The risk is rounding in yen."
		notes                   = "Next: round half a cent up."
	)
	p := hookedProject(t, claude)
	p.write(".claude/pawl.json", `{"handoff": {"contextBudget": {"warnAtTokens": 100000}}}`)
	p.commit()
	p.run("pawl", "workflow", "init", "--graph", "quick", "--goal", "Mend the total")
	p.run("pawl", "workflow", "complete", "plan", "pass", "--evidence", "plan="+plan)
	p.run("pawl", "workflow", "approve", "--by", "dev", "--summary", "Go ahead")

	s := p.play(claudeWithSkill("/deliver the total"),
		model.Write(p.path("src/tax.js"), "exports.rate = 0.2\n").WithContext(overBudget),
		// The client records the context's size late, and the scripted model is quicker than a real one.
		model.Run("pawl workflow status").WithContext(overBudget).After(p.transcribed(`"input_tokens":119999`)),
		model.Run("pawl handoff write <<'NOTES'\n## Next\n"+notes+"\nNOTES").WithContext(overflowing),
		model.Say("That is enough for one night."),
		model.Run(`pawl workflow complete implement pass --evidence change="Added the rate"`),
		model.Run("pawl workflow run test -- touch ran-unasked"),
		model.Run("pawl workflow run test").WithContext(overflowing),
		model.Run(`pawl workflow complete test pass --waive integration-test="The shop has none"`),
		model.Run(`pawl workflow complete review needs-human --summary "Round yen up or down?"`),
		model.Say("I have a question."))

	s.subagent(model.Compactions).took(2)
	// Which of the first two calls brings the reminder depends on when the transcript is written.
	equal(t, "the reminders", strings.Count(s.heard[1]+s.heard[2], "Then carry on"), 1)
	s.toldAfter(2, notes, "src/tax.js", "Mend the total", plan, "Go on")
	s.toldAfter(3, "unfinished, at node implement")
	s.toldAfter(6, notes, plan, "active at test")
	equal(t, "the workflow", p.workflowState(), "blocked at review")
	equal(t, "git status", p.run("git", "status", "--porcelain"), "?? src/tax.js\n")
}
