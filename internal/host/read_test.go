package host

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"pawl/internal/testkit"
)

func mustRead(t testing.TB, name, payload string) Event {
	t.Helper()
	_, e, err := Read(strings.NewReader(payload), name)
	testkit.Must(t, err)
	return e
}

func recorded(t testing.TB, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", file+".json"))
	testkit.Must(t, err)
	return string(data)
}

func quote(s string) string {
	data, _ := json.Marshal(s, lenient()...)
	return string(data)
}

func TestRecordedPayloads(t *testing.T) {
	testkit.Home(t)
	const root = "/home/dev/project"
	patched := Tool{Writes: []string{root + "/new.txt", root + "/a.txt", root + "/b.txt", root + "/pkg/c.txt", root + "/old.txt"}}
	for file, want := range map[string]Event{
		"claude/SessionStart-startup":               {Kind: SessionStart},
		"claude/SessionStart-resume":                {Kind: SessionStart, Source: Resume},
		"claude/SessionStart-clear":                 {Kind: SessionStart, Source: Clear},
		"claude/SessionStart-compact":               {Kind: SessionStart, Source: Compact},
		"claude/UserPromptSubmit":                   {Kind: Prompt, FromPerson: true},
		"claude/UserPromptSubmit-task-notification": {Kind: Prompt},
		"claude/PreToolUse-Monitor":                 {Kind: BeforeTool, Tool: Tool{Command: "touch by_monitor", Dir: root}},
		"claude/PreToolUse-Write":                   {Kind: BeforeTool, Tool: Tool{Writes: []string{root + "/a.txt"}}},
		"claude/PreToolUse-NotebookEdit":            {Kind: BeforeTool, Tool: Tool{Writes: []string{root + "/n.ipynb"}}},
		"claude/PreToolUse-Agent":                   {Kind: BeforeTool},
		"claude/PostToolUse-Bash":                   {Kind: AfterTool, Tool: Tool{Command: "cd sub", Dir: root + "/sub", Succeeded: true}},
		"claude/PostToolUseFailure-Bash":            {Kind: AfterTool, Tool: Tool{Command: "false", Dir: root + "/sub"}},
		"claude/Stop":                               {Kind: Stop},
		"claude/Stop-continued":                     {Kind: Stop, Continued: true},
		"claude/Stop-background":                    {Kind: Stop, SubagentsRunning: true},
		"claude/SubagentStart-worktree":             {Kind: SubagentStart, AgentType: "worker"},
		"claude/SubagentStop-worktree":              {Kind: SubagentStop, AgentType: "worker"},
		"claude/SubagentStop-compaction":            {},
		"codex/pre_tool_apply_patch":                {Kind: BeforeTool, Uncapped: true, Tool: patched},
		"codex/pre_tool_bash_workdir":               {Kind: BeforeTool, Uncapped: true, Tool: Tool{Command: "touch here.txt", Dir: root + "/pkg"}},
		"codex/stop_active":                         {Kind: Stop, Uncapped: true, Continued: true},
		"codex/subagent_stop":                       {Kind: SubagentStop, Uncapped: true, AgentType: "default"},
		"gemini/pre_tool_write_file":                {Kind: BeforeTool, Uncapped: true, Forgetful: true, Tool: Tool{Writes: []string{root + "/new.txt"}}},
		"gemini/pre_tool_run_shell_command":         {Kind: BeforeTool, Uncapped: true, Forgetful: true, Tool: Tool{Command: "touch here.txt", Dir: root + "/pkg"}},
		"gemini/stop":                               {Kind: Stop, Uncapped: true, Forgetful: true},
		"copilot/camel_session_start":               {Kind: SessionStart},
		"copilot/camel_pre_tool_apply_patch":        {Kind: BeforeTool, Tool: patched},
		"copilot/camel_pre_tool_bash":               {Kind: BeforeTool, Tool: Tool{Command: "touch here.txt", Dir: root}},
		"copilot/camel_stop":                        {Kind: Stop},
		"copilot/camel_stop_in_subagent":            {AgentType: "general-purpose"},
		"copilot/camel_subagent_stop":               {Kind: SubagentStop, AgentType: "general-purpose"},
		"copilot/pascal_pre_tool_write":             {Kind: BeforeTool, Tool: Tool{Writes: []string{root + "/new.txt"}}},
		"copilot/pascal_pre_tool_edit_patch_string": {Kind: BeforeTool, Tool: patched},
		"copilot/pascal_stop":                       {Kind: Stop},
		"copilot/pascal_stop_in_subagent":           {AgentType: "general-purpose"},
		"copilot/pascal_subagent_start":             {Kind: SubagentStart, AgentType: "general-purpose"},
		"copilot/pascal_subagent_stop":              {Kind: SubagentStop, AgentType: "general-purpose"},
	} {
		got := mustRead(t, filepath.Dir(file), recorded(t, file))
		if got.Session == "" || !strings.HasPrefix(got.Cwd, root) {
			t.Errorf("%s: session %q in %q", file, got.Session, got.Cwd)
		}
		got.Session, got.Agent, got.Cwd, got.ProjectDir, got.Transcript, got.Window, got.Tool.ID, got.name = "", "", "", "", "", 0, "", ""
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", file, got, want)
		}
	}
}

func TestCopilotsSubagentSharesItsParentsSession(t *testing.T) {
	child := mustRead(t, "copilot", recorded(t, "copilot/pascal_pre_tool_bash_in_subagent"))
	if parent := mustRead(t, "copilot", recorded(t, "copilot/pascal_stop")); child.Session != parent.Session || child.Agent == "" {
		t.Errorf("the subagent is %q of %q, and the session is %q", child.Agent, child.Session, parent.Session)
	}
}

func TestClaudesSurroundings(t *testing.T) {
	testkit.Home(t)
	t.Setenv("CLAUDE_PROJECT_DIR", "/start")
	if e := mustRead(t, "", recorded(t, "claude/Stop")); e.Window != 1_000_000 || e.ProjectDir != "/start" || e.Attended {
		t.Errorf("got %+v", e)
	}
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	for mode, want := range map[string]bool{"default": true, "acceptEdits": true, "plan": true, "auto": false, "dontAsk": false, "bypassPermissions": false} {
		if e := mustRead(t, "", `{"permission_mode":"`+mode+`"}`); e.Attended != want || e.PlanMode != (mode == "plan") {
			t.Errorf("%s: attended %v, plan mode %v", mode, e.Attended, e.PlanMode)
		}
	}
}

func TestAnyWellFormedPayloadIsRead(t *testing.T) {
	const event, tool = `"hook_event_name":"PreToolUse","cwd":"/p"`, `"tool_name":"Write"`
	const input = `"tool_input":{"file_path":"a"}`
	for name, payload := range map[string]string{
		"reversed":        `{` + input + `,` + tool + `,` + event + `}`,
		"byte-order mark": "\uFEFF {\r\n" + event + `,` + tool + `,` + input + "\r\n}",
		"invalid text":    `{` + event + `,` + tool + `,"tool_input":{"content":"` + "\xff" + `\ud83d","file_path":"a"}}`,
		"repeated key":    `{"tool_name":"Read",` + event + `,` + tool + `,` + input + `}`,
		"escaped key":     `{` + event + `,` + tool + `,"tool_input":{"file\u005fpath":"a"}}`,
		"decoy in a value": `{` + event + `,` + tool + `,"tool_input":{"file_path":"a","edits":[{"file_path":"b"}],"content":"` +
			strings.Repeat(`\\\",\"file_path\":\"b`, 5000) + `\\"}}`,
		"input as a string": `{` + event + `,` + tool + `,"tool_input":"{\"file_path\":\"a\"}"}`,
		"unexpected types": `{"session_id":7,"agent_id":null,"stop_hook_active":"yes","background_tasks":{"a":[1]},"context_window":[],` +
			`"workspace_roots":[{}],"tool_response":3,"prompt":{},` + event + `,` + tool + `,` + input + `}`,
	} {
		if e := mustRead(t, "", payload); e.Kind != BeforeTool || !reflect.DeepEqual(e.Tool.Writes, []string{"/p/a"}) {
			t.Errorf("%s: got %+v", name, e)
		}
	}
}

func TestUnreadableInputIsAnError(t *testing.T) {
	for _, payload := range []string{"", "text", "[]", "null", `{"hook_event_name":"Stop"`, `{"a":"` + strings.Repeat("x", 50_000), `{"a":}`} {
		if h, e, err := Read(strings.NewReader(payload), ""); err == nil || h == nil || e.Kind != Other {
			t.Errorf("%.30q: got %+v, %v", payload, e, err)
		}
	}
	if h, _, err := Read(strings.NewReader("{}"), "emacs"); err == nil || h == nil {
		t.Errorf("an unknown host gave %v", err)
	}
}

type tripwire struct{ t *testing.T }

func (w tripwire) Read([]byte) (int, error) {
	w.t.Error("read past the object, where an open pipe would hang")
	return 0, io.EOF
}

func TestReadingEndsWithTheObject(t *testing.T) {
	for _, payload := range []string{`{}`, `{"a":1}`, `{"content":"` + strings.Repeat("x", 70_000) + `"}`, `{"command":"` + strings.Repeat("x", 70_000) + `"}`} {
		_, _, err := Read(io.MultiReader(strings.NewReader(payload), tripwire{t}), "")
		testkit.Must(t, err)
	}
}

func TestSuccessNeedsASeenExitCode(t *testing.T) {
	transcript := filepath.Join(t.TempDir(), "rollout.jsonl")
	testkit.Write(t, transcript, `{"payload":{"item":{"id":"good","exit_code":0}}}`+"\n"+`{"payload":{"item":{"id":"bad","exit_code":3}}}`+"\n")
	const claudeCall = `"hook_event_name":"PostToolUse","tool_name":"Bash",`
	codexCall := claudeCall + `"tool_response":"{\"exit_code\":0}","transcript_path":` + quote(transcript) + `,"tool_use_id":`
	geminiCall := func(report string) string {
		return `"hook_event_name":"AfterTool","tool_name":"run_shell_command","tool_response":{"llmContent":` +
			quote("<untrusted_context>\n"+report+"\n</untrusted_context>") + `}`
	}
	const cursorCall = `"hook_event_name":"postToolUse","tool_name":"Shell","tool_output":`
	long := strings.Repeat("output\n", 10_000)
	for _, c := range []struct {
		host, fields string
		want         bool
	}{
		{"claude", claudeCall + `"tool_response":{"interrupted":false}`, true},
		{"claude", claudeCall + `"tool_response":{"interrupted":true}`, false},
		{"claude", claudeCall + `"tool_response":{"backgroundTaskId":"b"}`, false},
		{"claude", claudeCall + `"tool_response":{"timedOutAfterMs":5}`, false},
		{"claude", claudeCall + `"tool_response":{"returnCodeInterpretation":"No matches"}`, false},
		{"claude", claudeCall + `"tool_response":{},"tool_input":{"run_in_background":true}`, false},
		{"claude", claudeCall + `"tool_response":null`, false},
		{"claude", claudeCall + `"tool_response":{},"hook_event_name":"PostToolUseFailure"`, false},
		{"codex", codexCall + `"good"`, true},
		{"codex", codexCall + `"bad"`, false},
		{"codex", codexCall + `"unrecorded"`, false},
		{"gemini", geminiCall("Output: ok\nProcess Group PGID: 7"), true},
		{"gemini", geminiCall("Output: " + long + "Exit Code: 3\nProcess Group PGID: 7"), false},
		{"gemini", geminiCall("Output: ok\nSignal: 9\nProcess Group PGID: 7"), false},
		{"gemini", geminiCall("Command moved to background (PID: 7)."), false},
		{"copilot", claudeCall + `"tool_result":{"text_result_for_llm":` + quote(long+"<shellId: 0 completed with exit code 0>") + `}`, true},
		{"copilot", claudeCall + `"tool_result":{"result_type":"success","text_result_for_llm":"<shellId: 0 completed with exit code 10>"}`, false},
		{"cursor", cursorCall + `"{\"exitCode\":0}"`, true},
		{"cursor", cursorCall + `"{\"exitCode\":1}"`, false},
		{"cursor", cursorCall + `"ok"`, false},
	} {
		if got := mustRead(t, c.host, "{"+c.fields+"}").Tool.Succeeded; got != c.want {
			t.Errorf("%s %.200s: got %v", c.host, c.fields, got)
		}
	}
}

func TestPawlsOwnFeedbackIsNoPersonsPrompt(t *testing.T) {
	for _, h := range All()[1:] {
		var reply struct {
			Reason   string `json:"reason"`
			FollowUp string `json:"followup_message"`
		}
		testkit.Must(t, json.Unmarshal(h.Reply(Event{Kind: Stop}, Verdict{Action: Continue, Reason: "Go on."}).Stdout, &reply))
		for prompt, want := range map[string]bool{reply.Reason + reply.FollowUp: false, "Go on.": true} {
			if e := mustRead(t, h.Name, `{"hook_event_name":"`+h.EventName(Prompt)+`","prompt":`+quote(prompt)+`}`); e.Kind != Prompt || e.FromPerson != want {
				t.Errorf("%s, %q: got %+v", h.Name, prompt, e)
			}
		}
	}
	if mustRead(t, "copilot", `{"hook_event_name":"UserPromptSubmit","prompt":"<system_notification>\ndone"}`).FromPerson {
		t.Error("Copilot's notification counts as a person's prompt")
	}
}

func TestGeminisGuessesAtAPathAreFollowed(t *testing.T) {
	root := testkit.TempDir(t)
	for _, file := range []string{"pkg/only.txt", "a/twice.txt", "b/twice.txt", "here.txt", "pkg/here.txt", "@scope/x"} {
		testkit.Write(t, filepath.Join(root, file), "")
	}
	for path, want := range map[string]string{
		"only.txt": "pkg/only.txt", "twice.txt": "twice.txt", "here.txt": "here.txt", "@pkg/only.txt": "pkg/only.txt", "@scope/x": "@scope/x",
	} {
		e := mustRead(t, "gemini", `{"cwd":`+quote(root)+`,"tool_name":"replace","tool_input":{"file_path":"`+path+`"}}`)
		if !reflect.DeepEqual(e.Tool.Writes, []string{filepath.Join(root, want)}) {
			t.Errorf("%s: got %v, want %s", path, e.Tool.Writes, want)
		}
	}
}

func TestCursorIsRecognisedAndWorksFromItsWorkspace(t *testing.T) {
	testkit.Home(t)
	const common = `{"cursor_version":"3","conversation_id":"c","workspace_roots":["/w"],"cwd":"",`
	h, e, err := Read(strings.NewReader(common+`"hook_event_name":"preToolUse","tool_name":"Delete","tool_input":{"file_path":"a"}}`), "")
	if err != nil || h != &cursor || e.Session != "c" || e.Cwd != "/w" || !reflect.DeepEqual(e.Tool.Writes, []string{"/w/a"}) {
		t.Errorf("got %s, %+v, %v", h.Name, e, err)
	}
	if e := mustRead(t, "", common+`"hook_event_name":"stop","status":"completed","loop_count":1}`); e.Kind != Stop || !e.Continued {
		t.Errorf("got %+v", e)
	}
	const several = `"hook_event_name":"preToolUse","workspace_roots":["/w","/other"],"tool_name":"Write","tool_input":{"file_path":"/other/a"}}`
	if e := mustRead(t, "", common+several); e.Cwd != "/other" || e.ProjectDir != "/other" {
		t.Errorf("in a workspace of two folders: %+v", e)
	}
	if e := mustRead(t, "", common+`"hook_event_name":"stop","status":"aborted"}`); e.Kind != Other {
		t.Errorf("an aborted turn is judged: %+v", e)
	}
}

func TestWindowsPaths(t *testing.T) {
	for path, want := range map[string]string{
		`/C:/work/a.go`: `C:\work\a.go`, `/c/work/a.go`: `C:\work\a.go`, `/c:`: `C:\`, `\work\a.go`: `D:\work\a.go`,
		`C:/work/a.go`: `C:\work\a.go`, `//server/share/a`: `\\server\share\a`, `src/a.go`: `src\a.go`, `/1/a`: `D:\1\a`,
	} {
		if got := windowsPath(path, "D:"); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

// FuzzRead holds the reader to the library's judgement of the same text.
func FuzzRead(f *testing.F) {
	for _, file := range []string{"claude/Stop-background", "claude/PreToolUse-Bash", "codex/pre_tool_apply_patch", "copilot/camel_stop"} {
		f.Add([]byte(recorded(f, file)))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		var object struct {
			Session string `json:"session_id"`
			Rival   any    `json:"sessionId"`
		}
		valid := json.Unmarshal(payload, &object, lenient()...) == nil && bytes.HasPrefix(payload, []byte("{"))
		p, err := readPayload(bytes.NewReader(payload))
		if valid && (err != nil || object.Rival == nil && len(object.Session) < longString/6 && p.session != object.Session && p.session != "") {
			t.Fatalf("got %q, %v; want %q", p.session, err, object.Session)
		}
		p.cwd, p.transcript = "/nowhere", "" // the fuzzer is not to choose which files are read
		for _, h := range All() {
			for _, path := range h.event(p).Tool.Writes {
				if !filepath.IsAbs(path) {
					t.Fatalf("%s writes %q", h.Name, path)
				}
			}
		}
	})
}
