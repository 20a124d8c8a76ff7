//go:build e2e

package e2e

import (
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
		// The client writes its transcript late, and the scripted model is quicker than a real one.
		model.Say("Half way there.").WithContext(full).After(p.transcribed("tax + net")),
		model.Run("pawl handoff write <<'EOF'\n"+notes+"\nEOF").WithContext(full),
		model.Say("The handoff is written.").WithContext(full))
	first.toldAfter(1, "pawl handoff write")

	second := p.play(claude, model.Run("pawl handoff resume"), model.Say("I know where we were."))
	holds(t, "the new conversation's opening", second.heard[0], "pawl handoff resume")
	second.toldAfter(0, "fresh", notes, "src/total.js")

	cleared := p.play(claudeAfterClear(), model.Say("I have the notes."))
	holds(t, "the opening after /clear", cleared.heard[0], notes, "src/total.js")
}
