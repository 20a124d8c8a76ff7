//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pawl/e2e/model"
)

// transcribed waits until Claude Code's transcript has the text. The client
// writes that file late, and the scripted model is quicker than a real one.
func (p *project) transcribed(text string) (wait func()) {
	return func() {
		for ; p.t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			transcripts, _ := filepath.Glob(p.home + "/.claude/projects/*/*.jsonl")
			for _, name := range transcripts {
				if content, _ := os.ReadFile(name); strings.Contains(string(content), text) {
					return
				}
			}
		}
	}
}

func TestAFullContextHandsOverToANewConversation(t *testing.T) {
	const full, notes = 120_000, "Next: round half a cent up."
	p := hookedProject(t, claude)
	p.write(".claude/pawl.json", `{"handoff": {"contextBudget": {"warnAtTokens": 100000}}}`)
	p.commit()

	first := p.play(claude,
		model.Run(mendTotal).WithContext(full),
		model.Say("Half way there.").WithContext(full).After(p.transcribed("tax + net")),
		model.Run("pawl handoff write <<'EOF'\n"+notes+"\nEOF").WithContext(full),
		model.Say("The handoff is written.").WithContext(full))
	first.toldAfter(1, "pawl handoff write")

	second := p.play(claude, model.Run("pawl handoff resume"), model.Say("I know where we were."))
	holds(t, "the new conversation's opening", second.heard[0], "pawl handoff resume")
	second.toldAfter(0, "fresh", notes, "src/total.js")
}
