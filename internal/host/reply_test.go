package host

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestReplies(t *testing.T) {
	block := Verdict{Action: Block, Reason: "Red.\nMore.", Notices: []Notice{{Text: "N"}}}
	do := func(action Action) Verdict { return Verdict{Action: action, Reason: "R"} }
	refusal := quote("R" + handOver(""))
	for _, c := range []struct {
		host           *Host
		kind           Kind
		verdict        Verdict
		stdout, stderr string
		code           int
	}{
		{&claude, Stop, Verdict{}, "", "", 0},
		{&claude, Stop, Tell("", "", "a").And(Tell("", "", "pawl: b")), `{"systemMessage":"pawl: a\npawl: b"}`, "", 0},
		{&claude, Stop, block, `{"systemMessage":"pawl: Red. | pawl: N"}`, "Red.\nMore.\n", 2},
		{&claude, SubagentStop, do(Continue), `{"hookSpecificOutput":{"hookEventName":"SubagentStop","additionalContext":"R"}}`, "", 0},
		{&claude, SessionStart, do(Inform), `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"R"}}`, "", 0},
		{&claude, BeforeTool, do(Ask), `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"R"}}`, "", 0},
		{&claude, Prompt, do(Block), "", "", 0},
		{&codex, Stop, block, `{"decision":"block","reason":"[pawl] Red.\nMore.","systemMessage":"pawl: Red. | pawl: N"}`, "", 0},
		{&codex, BeforeTool, do(Ask), `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":` + refusal + `}}`, "", 0},
		{&gemini, Stop, do(Continue), `{"decision":"block","reason":"[pawl] R"}`, "", 0},
		{&gemini, BeforeTool, do(Ask), `{"decision":"deny","reason":` + refusal + `}`, "", 0},
		{&copilot, Stop, block, `{"type":"progress","message":"pawl: Red. | pawl: N"}` + "\n" + `{"decision":"block","reason":"[pawl] Red.\nMore."}`, "", 0},
		{&copilot, BeforeTool, do(Deny), `{"permissionDecision":"deny","permissionDecisionReason":"R"}`, "", 0},
		{&copilot, SessionStart, do(Inform), `{"additionalContext":"R"}`, "", 0},
		{&cursor, Stop, do(Continue), `{"followup_message":"[pawl] R"}`, "", 0},
		{&cursor, Stop, Tell("", "", "N"), "", "pawl: N\n", 0},
		{&cursor, BeforeTool, Verdict{}, `{"permission":"allow"}`, "", 0},
		{&cursor, BeforeTool, do(Ask), `{"permission":"deny","user_message":` + refusal + `,"agent_message":` + refusal + `}`, "", 0},
		{&cursor, SessionStart, do(Inform), `{"additional_context":"R"}`, "", 0},
	} {
		got := c.host.Reply(Event{Kind: c.kind, name: c.host.EventName(c.kind)}, c.verdict)
		if strings.TrimSuffix(string(got.Stdout), "\n") != c.stdout || string(got.Stderr) != c.stderr || got.Code != c.code {
			t.Errorf("%s, %+v: exit %d\n%s%s", c.host.Name, c.verdict, got.Code, got.Stdout, got.Stderr)
		}
	}
}

func TestAReasonIsShortAndClean(t *testing.T) {
	reason := claude.Reply(Event{Kind: Stop}, Verdict{Action: Block, Reason: "\x1b[31m\xff" + strings.Repeat("é", 20_000)}).Stderr
	if len(reason) >= 10_000 || !utf8.Valid(reason) || strings.Contains(string(reason), "\x1b") {
		t.Errorf("got %d bytes: %.20q", len(reason), reason)
	}
}

func TestThePersonIsGivenTheCommandThatCannotBeAskedAbout(t *testing.T) {
	for command, want := range map[string]string{
		"pawl plan approve": `terminal:\n  pawl plan approve"`, "a\nb": `terminal."`, strings.Repeat("x", 1000): `terminal."`,
	} {
		got := gemini.Reply(Event{Kind: BeforeTool, Tool: Tool{Command: command}}, Verdict{Action: Ask, Reason: "R"}).Stdout
		if !strings.Contains(string(got), want) {
			t.Errorf("%.20q: got %s", command, got)
		}
	}
}
