//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pawl/e2e/model"
)

// claudeWithATeam is Claude Code at a terminal, which agent teams need. It is ended once the file
// done exists. script(1) provides the terminal.
func claudeWithATeam(done string) client {
	c := claude
	c.program = "/bin/sh"
	c.start = func(p *project, modelURL string) launch {
		p.write(p.home+"/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true,
			"customApiKeyResponses": {"approved": [%q]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`,
			madeUpKey, p.dir))
		line := fmt.Sprintf("exec '%s' '%s' --permission-mode acceptEdits --allowedTools Bash,Agent,SendMessage",
			claude.executable(), prompt)
		l := claude.start(p, modelURL)
		l.env = append(l.env, "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1", "TERM=xterm")
		l.args = []string{"-c", `mkfifo "$1.keys"; script -qc "$0" /dev/null 0<> "$1.keys" & terminal=$!
			trap 'kill $terminal; wait' EXIT; trap exit TERM
			until [ -e "$1" ]; do sleep 0.2; done`, line, done}
		return l
	}
	return c
}

func TestTheLeadIsNotBlamedForATeammatesUnfinishedEdit(t *testing.T) {
	p := hookedProject(t, claude)
	done := p.tmp + "/done"
	meet := rendezvous(t.Context())
	s := p.converse(claudeWithATeam(done), model.New(model.Script{
		model.Call("Agent", `{"name": "ada", "description": "Rework", "prompt": "TASK-A", "subagent_type": "general-purpose"}`),
		model.Say("Ada is on it.").After(meet),
		model.Say("Ada is done.").After(func() { p.write(done, "") }),
	}, map[string]model.Script{"TASK-A": {
		model.Run(breakTotal),
		// The pause lets the lead's stop see the broken file.
		model.Run(mendTotal).After(func() { meet(); time.Sleep(5 * time.Second) }),
		model.Say("Reworked."),
	}}))
	s.took(3)
	s.subagent("TASK-A").took(3)
	equal(t, "the lead heard of the failing test", strings.Contains(s.heard[2], failingTest), false)
}
