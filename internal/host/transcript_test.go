package host

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/testkit"
)

const boundary = `{"type":"system","subtype":"compact_boundary"}` + "\n"

func used(tokens int) string { return string(Claude.SampleTranscript(tokens)) }

func usageOf(h *Host, transcript string, since int) Usage {
	return h.transcript.readUsage(strings.NewReader(transcript), int64(len(transcript)), int64(since))
}

func TestRecordedTranscripts(t *testing.T) {
	for file, want := range map[string][2]int{
		"claude/auto-compaction": {3250, 0}, "claude/parent-of-subagent": {3250, 0}, "claude/api-error": {3250, 0},
		"codex/transcript_usage": {1050, 258_400}, "gemini/transcript_usage": {1060, 0}, "copilot/transcript_usage": {1050, 168_000},
		"qwen/turn": {3000, 0}, "pi/turn": {3000, 0},
		"claude/missing": {0, 0}, "cursor/any": {0, 0},
	} {
		h, err := Named(filepath.Dir(file))
		testkit.Must(t, err)
		if u := h.Usage(filepath.Join("testdata", file+".jsonl"), 0); [2]int{u.Tokens, u.Window} != want {
			t.Errorf("%s: got %+v, want %v", file, u, want)
		}
	}
}

func TestOnlyTheMainConversationsLastSizeCounts(t *testing.T) {
	padding := strings.Repeat("x", 3*blockSize)
	for name, c := range map[string]struct {
		host  *Host
		after string
		want  int
	}{
		"sidechain":      {Claude, `{"type":"assistant","isSidechain":true,"message":{"usage":{"input_tokens":9}}}`, 100},
		"error":          {Claude, `{"type":"assistant","isApiErrorMessage":true,"message":{"usage":{"input_tokens":9}}}`, 100},
		"zero":           {Claude, used(0), 100},
		"a tool's usage": {Claude, `{"type":"user","toolUseResult":{"usage":{"input_tokens":9}}}`, 100},
		"torn":           {Claude, used(9)[:55], 100},
		"CRLF":           {Claude, strings.TrimSpace(used(9)) + "\r\n", 9},
		"long":           {Claude, `{"message":{"content":"` + padding + `","usage":{"output_tokens":9}},"type":"assistant"}`, 9},
		"long and torn":  {Claude, `{"type":"assistant","message":{"usage":{"output_tokens":9},"content":"` + padding, 100},
		"passes": {Claude, `{"type":"assistant","message":{"usage":{"input_tokens":99,"iterations":[{"type":"message","input_tokens":7},` +
			`{"type":"message","input_tokens":8,"output_tokens":1},{"type":"advisor_message","input_tokens":50}]}}}`, 9},
		"compacted":           {Claude, boundary, 0},
		"a quoted boundary":   {Claude, `{"type":"user","data":` + strings.TrimSpace(boundary) + `}`, 100},
		"Codex compacted":     {Codex, `{"type":"compacted","payload":{"message":""}}`, 0},
		"Codex without info":  {Codex, `{"type":"event_msg","payload":{"type":"token_count","info":null}}`, 100},
		"Gemini rewound":      {Gemini, `{"$rewindTo":"m1"}`, 0},
		"Copilot's subagent":  {Copilot, `{"type":"session.usage_record","agentId":"a","data":{"usage":{"inputTokens":9}}}`, 100},
		"Copilot compacted":   {Copilot, `{"type":"session.compaction_complete","data":{"success":true}}`, 0},
		"Copilot not managed": {Copilot, `{"type":"session.compaction_complete","data":{"success":false}}`, 100},
	} {
		if got := usageOf(c.host, string(c.host.SampleTranscript(100))+c.after, 0).Tokens; got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestACompactionIsSeenBehindNewerSizes(t *testing.T) {
	old := used(50) + boundary + used(100)
	since := int(usageOf(Claude, old+`{"type":"sys`, 0).Offset)
	for transcript, want := range map[string]bool{
		old: false, old + used(200): false, old + boundary: true, old + boundary + used(100) + used(200): true, used(1): true,
	} {
		if got := usageOf(Claude, transcript, since).Compacted; got != want {
			t.Errorf("got %v for\n%s", got, transcript)
		}
	}
}

func TestASizeIsFoundBehindALineTooLongToRead(t *testing.T) {
	transcript := used(100) + `{"type":"assistant","usage":"` + strings.Repeat("x", maxLine) + `"}` + "\n"
	if u := usageOf(Claude, transcript, 0); u.Tokens != 100 {
		t.Errorf("got %+v", u)
	}
}

func TestToolCallsAreKnownOnlyFromThePromptOn(t *testing.T) {
	const (
		prompt = `{"type":"user","cwd":"/p","message":{"content":"go"}}` + "\n"
		read   = `{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Read","input":{}}]}}` + "\n"
		result = `{"type":"user","message":{"content":[{"type":"tool_result"}]}}` + "\n"
		shell  = `{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}` + "\n"
	)
	earlier, file := prompt+shell, filepath.Join(t.TempDir(), "transcript")
	testkit.Write(t, file, earlier+prompt+read+result+shell)
	want := []Tool{{Name: "Read", ReadOnly: true}, {Name: "Bash", Command: "ls", Dir: "/p"}}
	if got, known := Claude.ToolCalls(file, int64(len(earlier))); !known || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, known)
	}
	for name, turn := range map[string]string{
		"nothing": "", "no prompt": read + result, "torn": prompt + shell[:40], "too long": prompt + strings.Repeat(" ", maxLine) + shell,
	} {
		testkit.Write(t, file, earlier+turn)
		if _, known := Claude.ToolCalls(file, int64(len(earlier))); known {
			t.Errorf("%s: the calls count as known", name)
		}
	}
	if got, known := Claude.ToolCalls("testdata/claude/parent-of-subagent.jsonl", 0); !known || len(got) != 2 || got[0].ReadOnly {
		t.Errorf("the recorded transcript gives %+v, %v", got, known)
	}
}

func TestTheCallsOfARecordedTurn(t *testing.T) {
	for _, h := range []*Host{Codex, Gemini, Copilot, Qwen, Pi} {
		calls, known := h.ToolCalls(filepath.Join("testdata", h.Name, "turn.jsonl"), 0)
		if !known || len(calls) != 2 || calls[0].Command != "echo out; echo err >&2; exit 3" ||
			!slices.Equal(calls[1].Writes, []string{"/home/dev/project/a.txt"}) {
			t.Errorf("%s: got %+v, %v", h.Name, calls, known)
		}
	}
}

func checkLines(text string) error {
	var got []string
	for start, line := range linesBackward(strings.NewReader(text), int64(len(text))) {
		if !strings.HasPrefix(text[start:], string(line)) {
			return fmt.Errorf("the line at %d has another's text", start)
		}
		got = append(got, string(line))
	}
	slices.Reverse(got)
	if !slices.Equal(got, strings.Split(text, "\n")) {
		return fmt.Errorf("got %d lines of %d", len(got), strings.Count(text, "\n")+1)
	}
	return nil
}

func TestLinesBackwardAreTheLines(t *testing.T) {
	lengths := rapid.SampledFrom([]int{0, 1, 300, blockSize / 2, blockSize - 2, blockSize - 1, blockSize, blockSize + 1, 2 * blockSize})
	testkit.Property(t, 100, func(t *rapid.T) {
		var lines []string
		for i, length := range rapid.SliceOfN(lengths, 1, 6).Draw(t, "lengths") {
			lines = append(lines, strings.Repeat(string(rune('a'+i)), length))
		}
		if err := checkLines(strings.Join(lines, "\n")); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzUsage(f *testing.F) {
	for _, h := range All()[:4] {
		f.Add(string(h.SampleTranscript(5))+boundary, 3)
	}
	f.Fuzz(func(t *testing.T, transcript string, since int) {
		testkit.Must(t, checkLines(transcript))
		for _, h := range All()[:4] {
			if u := usageOf(h, transcript, since); u.Tokens < 0 || u.Offset > int64(len(transcript)) {
				t.Fatalf("%s: %+v", h.Name, u)
			}
			if u := usageOf(h, transcript+"\n"+string(h.SampleTranscript(7)), since); u.Tokens != 7 {
				t.Fatalf("%s: what came before hides the last size: %+v", h.Name, u)
			}
		}
	})
}

func BenchmarkUsageBehind100MB(b *testing.B) {
	transcript := used(100) + strings.Repeat(`{"type":"user","message":{"content":"`+strings.Repeat("x", 10_000)+`"}}`+"\n", 10_000)
	for b.Loop() {
		usageOf(Claude, transcript, 0)
	}
}
