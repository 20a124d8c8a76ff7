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
		{Claude, Stop, Verdict{}, "", "", 0},
		{Claude, Stop, Tell("", "", "a").And(Tell("", "", "pawl: b")), `{"systemMessage":"pawl: a\npawl: b"}`, "", 0},
		{Claude, Stop, block, `{"systemMessage":"pawl: Red. | pawl: N"}`, "Red.\nMore.\n", 2},
		{Claude, SubagentStop, do(Continue), `{"hookSpecificOutput":{"hookEventName":"SubagentStop","additionalContext":"R"}}`, "", 0},
		{Claude, SessionStart, do(Inform), `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"R"}}`, "", 0},
		{Claude, BeforeTool, do(Ask), `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"R"}}`, "", 0},
		{Claude, ConfigChange, do(Block), `{"systemMessage":"pawl: R"}`, "R\n", 2},
		{Claude, AfterTool, do(Inform), `{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"R"}}`, "", 0},
		{Codex, AfterTool, do(Inform), `{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"R"}}`, "", 0},
		{Gemini, AfterTool, do(Inform), `{"hookSpecificOutput":{"hookEventName":"AfterTool","additionalContext":"R"}}`, "", 0},
		{Copilot, AfterTool, do(Inform), `{"additionalContext":"R"}`, "", 0},
		{Cursor, AfterTool, do(Inform), `{"additional_context":"R"}`, "", 0},
		{Claude, Prompt, do(Block), "", "", 0},
		{Codex, Stop, block, `{"decision":"block","reason":"[pawl] Red.\nMore.","systemMessage":"pawl: Red. | pawl: N"}`, "", 0},
		{Codex, BeforeTool, do(Ask), `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":` + refusal + `}}`, "", 0},
		{Gemini, Stop, do(Continue), `{"decision":"block","reason":"[pawl] R"}`, "", 0},
		{Gemini, BeforeTool, do(Ask), `{"decision":"deny","reason":` + refusal + `}`, "", 0},
		{Copilot, Stop, block, `{"type":"progress","message":"pawl: Red. | pawl: N"}` + "\n" + `{"decision":"block","reason":"[pawl] Red.\nMore."}`, "", 0},
		{Copilot, BeforeTool, do(Deny), `{"permissionDecision":"deny","permissionDecisionReason":"R"}`, "", 0},
		{Copilot, SessionStart, do(Inform), `{"additionalContext":"R"}`, "", 0},
		{VSCode, Stop, do(Continue), `{"hookSpecificOutput":{"hookEventName":"Stop","decision":"block","reason":"[pawl] R"}}`, "", 0},
		{VSCode, SubagentStop, do(Continue), `{"decision":"block","reason":"[pawl] R"}`, "", 0},
		{Qwen, Stop, do(Continue), `{"decision":"block","reason":"[pawl] R"}`, "", 0},
		{Cursor, Stop, do(Continue), `{"followup_message":"[pawl] R"}`, "", 0},
		{Cursor, Stop, Tell("", "", "N"), "", "pawl: N\n", 0},
		{Cursor, BeforeTool, Verdict{}, `{"permission":"allow"}`, "", 0},
		{Cursor, BeforeTool, do(Ask), `{"permission":"deny","user_message":` + refusal + `,"agent_message":` + refusal + `}`, "", 0},
		{Cursor, SessionStart, do(Inform), `{"additional_context":"R"}`, "", 0},
	} {
		got := c.host.Reply(Event{Kind: c.kind}, c.verdict)
		if strings.TrimSuffix(string(got.Stdout), "\n") != c.stdout || string(got.Stderr) != c.stderr || got.Code != c.code {
			t.Errorf("%s, %+v: exit %d\n%s%s", c.host.Name, c.verdict, got.Code, got.Stdout, got.Stderr)
		}
	}
}

func TestAReasonIsShortAndClean(t *testing.T) {
	reason := Claude.Reply(Event{Kind: Stop}, Verdict{Action: Block, Reason: "\x1b[31m\xff" + strings.Repeat("é", 20_000)}).Stderr
	if len(reason) >= 10_000 || !utf8.Valid(reason) || strings.Contains(string(reason), "\x1b") {
		t.Errorf("got %d bytes: %.20q", len(reason), reason)
	}
}

func TestThePersonIsGivenTheCommandThatCannotBeAskedAbout(t *testing.T) {
	for command, want := range map[string]string{
		"pawl plan approve": `terminal:\n  pawl plan approve"`, "a\nb": `terminal."`, strings.Repeat("x", 1000): `terminal."`,
	} {
		got := Gemini.Reply(Event{Kind: BeforeTool, Tool: Tool{Command: command}}, Verdict{Action: Ask, Reason: "R"}).Stdout
		if !strings.Contains(string(got), want) {
			t.Errorf("%.20q: got %s", command, got)
		}
	}
}

func TestAFailedCallIsAnsweredUnderItsOwnName(t *testing.T) {
	e := mustRead(t, "", recorded(t, "claude/PostToolUseFailure-Bash"))
	got := Claude.Reply(e, Verdict{Action: Inform, Reason: "R"}).Stdout
	if !strings.Contains(string(got), `"hookEventName":"PostToolUseFailure"`) {
		t.Errorf("got %s", got)
	}
}
