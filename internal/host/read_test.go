package host

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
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
	data, _ := json.Marshal(s, lenient())
	return string(data)
}

func TestRecordedPayloads(t *testing.T) {
	testkit.Home(t)
	const root = "/home/dev/project"
	patched := Tool{Writes: []string{root + "/new.txt", root + "/a.txt", root + "/b.txt", root + "/pkg/c.txt", root + "/old.txt"}, Replaces: true}
	written := Tool{Writes: []string{root + "/a.txt"}, Replaces: true}
	failed := Tool{Command: "echo out; echo err >&2; exit 3", Dir: root, Output: "out\nerr", Ended: true, ExitCode: 3}
	for file, want := range map[string]Event{
		"qwen/write":                  {Kind: BeforeTool, Tool: written},
		"qwen/failed":                 {Kind: AfterTool, failed: true, Tool: failed},
		"qwen/prompt-for-results":     {},
		"qwen/stop":                   {Kind: Stop},
		"pi/write":                    {Kind: BeforeTool, Uncapped: true, Headless: true, Tool: written},
		"pi/failed":                   {Kind: AfterTool, Uncapped: true, Headless: true, Tool: failed},
		"pi/stop":                     {Kind: Stop, Uncapped: true, Headless: true},
		"opencode/write":              {Kind: BeforeTool, Uncapped: true, Tool: written},
		"opencode/failed":             {Kind: AfterTool, Uncapped: true, Tool: failed},
		"opencode/stop":               {Kind: Stop, Uncapped: true},
		"claude/SessionStart-startup": {Kind: SessionStart},
		"claude/SessionStart-resume":  {Kind: SessionStart, Source: Resume},
		"claude/SessionStart-clear":   {Kind: SessionStart, Source: Clear},
		"claude/SessionStart-compact": {Kind: SessionStart, Source: Compact},
		"claude/UserPromptSubmit":     {Kind: Prompt, FromPerson: true},
		"claude/UserPromptSubmit-task-notification": {Kind: Prompt},
		"claude/PreToolUse-Monitor":                 {Kind: BeforeTool, Tool: Tool{Command: "touch by_monitor", Dir: root, Background: true}},
		"claude/PreToolUse-Write":                   {Kind: BeforeTool, Tool: Tool{Writes: []string{root + "/a.txt"}, Replaces: true}},
		"claude/PreToolUse-NotebookEdit":            {Kind: BeforeTool, Tool: Tool{Writes: []string{root + "/n.ipynb"}}},
		"claude/PreToolUse-Agent":                   {Kind: BeforeTool},
		"claude/PostToolUse-Bash":                   {Kind: AfterTool, Tool: Tool{Command: "cd sub", Dir: root + "/sub", Ended: true, Succeeded: true}},
		"claude/PostToolUseFailure-Bash":            {Kind: AfterTool, failed: true, Tool: Tool{Command: "false", Dir: root + "/sub", Ended: true, ExitCode: 1}},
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
		"gemini/pre_tool_write_file":                {Kind: BeforeTool, Uncapped: true, Forgetful: true, Tool: Tool{Writes: []string{root + "/new.txt"}, Replaces: true}},
		"gemini/pre_tool_run_shell_command":         {Kind: BeforeTool, Uncapped: true, Forgetful: true, Tool: Tool{Command: "touch here.txt", Dir: root + "/pkg"}},
		"gemini/stop":                               {Kind: Stop, Uncapped: true, Forgetful: true},
		"copilot/camel_session_start":               {Kind: SessionStart},
		"copilot/camel_pre_tool_apply_patch":        {Kind: BeforeTool, Tool: patched},
		"copilot/camel_pre_tool_bash":               {Kind: BeforeTool, Tool: Tool{Command: "touch here.txt", Dir: root}},
		"copilot/camel_stop":                        {Kind: Stop},
		"copilot/camel_stop_in_subagent":            {AgentType: "general-purpose"},
		"copilot/camel_subagent_stop":               {Kind: SubagentStop, AgentType: "general-purpose"},
		"copilot/pascal_pre_tool_write":             {Kind: BeforeTool, Tool: Tool{Writes: []string{root + "/new.txt"}, Replaces: true}},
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
		got.Session, got.Agent, got.Cwd, got.ProjectDir, got.Transcript, got.Window, got.Prompt = "", "", "", "", "", 0, ""
		got.Process, got.Tool.ID, got.Tool.Name, got.Tool.Output = "", "", "", strings.TrimSpace(got.Tool.Output)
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

// endless is input that never closes its string.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestInputPastTheLimitIsRefused(t *testing.T) {
	_, _, err := Read(io.MultiReader(strings.NewReader(`{"content":"`), endless{}), "")
	if !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestACommandsOutputAndExitCode(t *testing.T) {
	transcript := filepath.Join(t.TempDir(), "rollout.jsonl")
	testkit.Write(t, transcript, `{"payload":{"item":{"id":"good","exit_code":0}}}`+"\n"+`{"payload":{"item":{"id":"bad","exit_code":3}}}`+"\n")
	const after = `"hook_event_name":"PostToolUse","tool_name":"Bash",`
	const failure = `"hook_event_name":"PostToolUseFailure","tool_name":"Bash",`
	codexCall := after + `"tool_response":"out","transcript_path":` + quote(transcript) + `,"tool_use_id":`
	geminiCall := func(report string) string {
		return `"hook_event_name":"AfterTool","tool_name":"run_shell_command","tool_response":{"llmContent":` +
			quote("<untrusted_context>\n"+report+"\n</untrusted_context>") + `}`
	}
	const cursorCall = `"hook_event_name":"postToolUse","tool_name":"Shell","tool_output":`
	const unknown = -1
	for _, c := range []struct {
		host, fields string
		code         int
		output       string
	}{
		{"claude", after + `"tool_response":{"stdout":"out","stderr":"err","interrupted":false}`, 0, "out\nerr"},
		{"claude", after + `"tool_response":{"interrupted":true}`, unknown, ""},
		{"claude", after + `"tool_response":{"backgroundTaskId":"b"}`, unknown, ""},
		{"claude", after + `"tool_response":{"timedOutAfterMs":5}`, unknown, ""},
		{"claude", after + `"tool_response":{"returnCodeInterpretation":"No matches"}`, unknown, ""},
		{"claude", after + `"tool_response":{},"tool_input":{"run_in_background":true}`, unknown, ""},
		{"claude", after + `"tool_response":null`, unknown, ""},
		{"claude", failure + `"error":"Exit code 2\nout"`, 2, "out"},
		{"claude", failure + `"error":"Exit code 137\nout","is_interrupt":true`, unknown, ""},
		{"claude", failure + `"error":"Exit code 143\nCommand timed out after 2m 0s"`, unknown, ""},
		{"claude", failure + `"error":"Refusing to run it","tool_response":{}`, unknown, ""},
		{"codex", codexCall + `"good"`, 0, "out"},
		{"codex", codexCall + `"bad"`, 3, "out"},
		{"codex", codexCall + `"unrecorded"`, unknown, "out"},
		{"gemini", geminiCall("Output: out\nProcess Group PGID: 7"), 0, "out"},
		{"gemini", geminiCall("Output: out\nmore\nExit Code: 3\nProcess Group PGID: 7"), 3, "out\nmore"},
		{"gemini", geminiCall("Output: out\nExit Code: 0\nExit Code: 3\nProcess Group PGID: 7"), 3, ""},
		{"gemini", geminiCall("Output: out\nSignal: 9\nProcess Group PGID: 7"), unknown, "out"},
		{"gemini", `"hook_event_name":"AfterTool","tool_name":"run_shell_command","tool_response":{"llmContent":"Output: x","error":{}}`, unknown, ""},
		{"gemini", geminiCall("Command moved to background (PID: 7)."), unknown, ""},
		{"copilot", after + `"tool_result":{"text_result_for_llm":"out\n<shellId: 0 completed with exit code 0>"}`, 0, "out"},
		{"copilot", after + `"tool_result":{"text_result_for_llm":"<shellId: 0 completed with exit code 10>"}`, 10, ""},
		{"copilot", after + `"tool_result":{"text_result_for_llm":"done with exit code 0"}`, unknown, ""},
		{"cursor", cursorCall + `"{\"exitCode\":0,\"output\":\"out\"}"`, 0, "out"},
		{"cursor", cursorCall + `"{\"exitCode\":1}"`, 1, ""},
		{"cursor", cursorCall + `"ok"`, unknown, ""},
	} {
		got := mustRead(t, c.host, "{"+c.fields+"}").Tool
		if !got.Ended {
			got.ExitCode = unknown
		}
		if got.ExitCode != c.code || got.Succeeded != (c.code == 0) || c.output != "" && strings.TrimSpace(got.Output) != c.output {
			t.Errorf("%s %s: got %+v", c.host, c.fields, got)
		}
	}
}

func TestClaudesOtherEvents(t *testing.T) {
	const exit = `{"hook_event_name":"PreToolUse","tool_name":"ExitWorktree","tool_input":`
	for input, want := range map[string]bool{
		`{"action":"remove","discard_changes":true}`: true, `{"action":"remove"}`: false, `{"action":"keep","discard_changes":true}`: false,
	} {
		if got := mustRead(t, "", exit+input+"}").Tool.DiscardsWorktree; got != want {
			t.Errorf("%s: got %v", input, got)
		}
	}
	if e := mustRead(t, "", `{"hook_event_name":"ConfigChange","file_path":"/p/s.json"}`); e.Kind != ConfigChange || e.ConfigFile != "/p/s.json" {
		t.Errorf("got %+v", e)
	}
	if e := mustRead(t, "", `{"hook_event_name":"SessionStart","source":"fork"}`); e.Source != Fork {
		t.Errorf("got %+v", e)
	}
	if e := mustRead(t, "", `{"hook_event_name":"Stop","background_tasks":[{"type":"teammate","status":"running"}]}`); !e.Teammates || e.SubagentsRunning {
		t.Errorf("got %+v", e)
	}
}

func TestShellEnvFilesComeInTheOrderThatTheyAreSourced(t *testing.T) {
	folder := filepath.Join(testkit.Home(t), ".claude/session-env/s1")
	var want []string
	for _, name := range []string{"setup-hook-0", "sessionstart-hook-2", "sessionstart-hook-10", "cwdchanged-hook-0"} {
		want = append(want, filepath.Join(folder, name+".sh"))
		testkit.Write(t, want[len(want)-1], "")
	}
	testkit.Write(t, filepath.Join(folder, "notes.txt"), "")
	if got := Claude.ShellEnvFiles(Event{Session: "s1"}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := append(Codex.ShellEnvFiles(Event{Session: "s1"}), Claude.ShellEnvFiles(Event{Session: "../session-env/s1"})...); got != nil {
		t.Errorf("got %v", got)
	}
}

func TestPawlsOwnFeedbackIsNoPersonsPrompt(t *testing.T) {
	for _, h := range All()[1:] {
		var reply struct {
			Reason   string `json:"reason"`
			FollowUp string `json:"followup_message"`
			Specific struct {
				Reason string `json:"reason"`
			} `json:"hookSpecificOutput"`
		}
		testkit.Must(t, json.Unmarshal(h.Reply(Event{Kind: Stop}, Verdict{Action: Continue, Reason: "Go on."}).Stdout, &reply))
		for prompt, want := range map[string]bool{reply.Reason + reply.FollowUp + reply.Specific.Reason: false, "Go on.": true} {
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
	if err != nil || h != Cursor || e.Session != "c" || e.Cwd != "/w" || !reflect.DeepEqual(e.Tool.Writes, []string{"/w/a"}) {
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

// VS Code loads the files of Claude Code and Copilot CLI too, so its payloads come under any of the
// three names.
func TestVSCodeIsRecognisedAndItsToolsAreRead(t *testing.T) {
	testkit.Home(t)
	const documented = `{"timestamp":"t","cwd":"/p","sessionId":"s","transcript_path":"/t","hookEventName":`
	const snakeCase = `{"timestamp":"t","cwd":"/p","session_id":"s","transcript_path":"/t","hook_event_name":`
	shell, edit := Tool{Command: "git reset --hard", Dir: "/p"}, Tool{Writes: []string{"/p/a"}}
	for _, flag := range []string{"", "copilot", "vscode"} {
		for _, opening := range []string{documented, snakeCase} {
			for call, want := range map[string]Tool{
				`"run_in_terminal","tool_input":{"command":"git reset --hard"}`:                      shell,
				`"runTerminalCommand","tool_input":{"command":"git reset --hard"}`:                   shell,
				`"create_file","tool_input":{"filePath":"/p/a"}`:                                     {Writes: edit.Writes, Replaces: true},
				`"replace_string_in_file","tool_input":{"filePath":"/p/a"}`:                          edit,
				`"multi_replace_string_in_file","tool_input":{"replacements":[{"filePath":"/p/a"}]}`: edit,
				`"editFiles","tool_input":{"files":["a"]}`:                                           edit,
				`"apply_patch","tool_input":{"input":"*** Begin Patch\n*** Update File: /p/a\n"}`:    edit,
				`"read_file","tool_input":{"filePath":"/p/a"}`:                                       {},
			} {
				h, e, err := Read(strings.NewReader(opening+`"PreToolUse","tool_name":`+call+"}"), flag)
				e.Tool.Name = ""
				if err != nil || h != VSCode || e.Session != "s" || e.Kind != BeforeTool || !reflect.DeepEqual(e.Tool, want) {
					t.Errorf("--host %q, %s: %s, %+v, %v", flag, call, h.Name, e, err)
				}
			}
			if h, e, _ := Read(strings.NewReader(opening+`"Stop"}`), flag); h != VSCode || e.Kind != Stop {
				t.Errorf("--host %q: a stop is %s's %+v", flag, h.Name, e)
			}
		}
	}
	t.Setenv("COPILOT_CLI", "1")
	if h, _, _ := Read(strings.NewReader(recorded(t, "copilot/pascal_stop")), "vscode"); h != Copilot {
		t.Errorf("Copilot CLI is taken for %s", h.Name)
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

func FuzzRead(f *testing.F) {
	for _, file := range []string{"claude/Stop-background", "claude/PreToolUse-Bash", "codex/pre_tool_apply_patch", "copilot/camel_stop"} {
		f.Add([]byte(recorded(f, file)))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		payload, err := readPayload(bytes.NewReader(input))
		if err != nil {
			return
		}
		// The last of a repeated key counts, so the fuzzer cannot choose which files are read.
		pinned := string(payload[:len(payload)-1]) + `,"cwd":"/nowhere","transcript_path":""}`
		for _, h := range All() {
			for _, path := range h.read([]byte(pinned)).Tool.Writes {
				if !filepath.IsAbs(path) {
					t.Fatalf("%s writes %q", h.Name, path)
				}
			}
		}
	})
}

func BenchmarkReadALargeWrite(b *testing.B) {
	payload := `{"tool_name":"Write","tool_input":{"file_path":"/a","content":` + quote(strings.Repeat("a line\n", 70_000)) + `}}`
	for b.Loop() {
		mustRead(b, "", payload)
	}
}
