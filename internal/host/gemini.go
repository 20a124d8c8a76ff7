package host

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/fspath"
)

// Gemini is Google's Gemini CLI.
var Gemini = &Host{
	Name: "gemini", Title: "Gemini CLI",
	events: &geminiEvents, sources: []Source{Resume, Clear},
	read: readGemini, reply: geminiReply,
	transcript: transcriptFormat{
		usageMark: `"tokens"`, compactionMark: `"$rewindTo"`, usage: geminiUsage,
		sample:   `{"type":"gemini","tokens":{"total":%d}}`,
		activity: geminiActivity, tools: geminiTool,
	},
}

var geminiEvents = eventNames{
	SessionStart: "SessionStart", Prompt: "BeforeAgent",
	BeforeTool: "BeforeTool", AfterTool: "AfterTool", Stop: "AfterAgent",
}

// geminiPayload has the standard fields alone. A subagent's calls carry no sign of it.
type geminiPayload struct{ standardPayload }

// geminiResponse is a tool's result.
type geminiResponse struct {
	Report string `json:"llmContent"`
	// Error is set if the command could not be started.
	Error *struct{} `json:"error"`
}

func readGemini(payload jsontext.Value) Event {
	p := decodeObject[geminiPayload](payload)
	e := p.event(geminiEvents.kind(p.Event), geminiTool)
	e.ProjectDir = os.Getenv("GEMINI_PROJECT_DIR")
	e.Uncapped, e.Forgetful = true, true
	if e.Kind == AfterTool && e.Tool.Dir != "" {
		if response := decode[geminiResponse](p.Response); response.Error == nil {
			readShellReport(&e.Tool, response.Report)
		}
	}
	return e
}

func geminiTool(name string, input jsontext.Value, cwd string) Tool {
	args := decodeObject[struct {
		Command    string `json:"command"`
		Dir        string `json:"dir_path"`
		Background bool   `json:"is_background"`
		File       string `json:"file_path"`
	}](input)
	switch name {
	case "run_shell_command":
		t := shellCall(args.Command, cwd, args.Dir, onWindows)
		t.Background = args.Background
		return t
	case "write_file":
		return replaceCall(cwd, geminiPath(cwd, args.File))
	case "replace":
		return editCall(cwd, geminiEditTarget(cwd, geminiPath(cwd, args.File)))
	case "read_file", "read_many_files", "list_directory", "glob", "grep_search", "web_fetch",
		"google_web_search", "write_todos", "ask_user":
		return Tool{ReadOnly: true}
	}
	return mcpCall(name, input, cwd)
}

// readShellReport reads the report of a command that ran to its end: "Output: " and the output,
// and then some labelled lines. Gemini leaves out those with nothing to say, and Qwen Code writes
// "(none)" in them.
func readShellReport(t *Tool, report string) {
	report = strings.TrimPrefix(report, "<untrusted_context>\n")
	report = strings.TrimSuffix(strings.TrimSpace(report), "</untrusted_context>")
	output, finished := strings.CutPrefix(report, "Output: ")
	take := func(label string) string {
		before, last := cutLastLine(output)
		value, found := strings.CutPrefix(last, label+": ")
		if !found {
			return ""
		}
		output = before
		return value
	}
	take("Process Group PGID")
	take("Background PIDs")
	signal, code := take("Signal"), take("Exit Code")
	if strings.HasSuffix(output, "\nError: (none)\n") {
		take("Error")
	}
	t.Output = output
	// A report that holds an exit code in some other place is not of the known form.
	misread := code == "" && strings.Contains(output, "\nExit Code: ")
	if finished && !misread && (signal == "" || signal == "0" || signal == "(none)") {
		t.end(cmp.Or(code, "0"))
	}
}

// geminiPath drops the @ of a file mention, as Gemini does unless a name really starts with one.
func geminiPath(root, path string) string {
	first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	rest, mention := strings.CutPrefix(path, "@")
	if mention && !fspath.Exists(filepath.Join(root, first)) {
		return strings.TrimLeft(rest, `/\`)
	}
	return path
}

// geminiEditTarget follows Gemini's guess at a relative path that names no file: the only file that
// ends in it, among the 50 folders nearest the root.
func geminiEditTarget(root, path string) string {
	if filepath.IsAbs(path) || fspath.Exists(filepath.Join(root, path)) {
		return path
	}
	var matches []string
	ending := filepath.FromSlash(path)
	folders := []string{root}
	for i := 0; i < min(len(folders), 50); i++ {
		entries, _ := os.ReadDir(folders[i]) // An unreadable folder holds no match.
		for _, entry := range entries {
			name := entry.Name()
			full := filepath.Join(folders[i], name)
			if entry.IsDir() && name != ".git" && name != "node_modules" {
				folders = append(folders, full)
			} else if name == filepath.Base(path) && strings.HasSuffix(full, ending) {
				matches = append(matches, full)
			}
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	return path
}

func geminiReply(e Event, a answer) Reply {
	if a.action == Deny { // Gemini does not read the standard form of a denial.
		out := standardReply{Decision: "deny", Reason: a.reason, SystemMessage: a.message()}
		return Reply{Stdout: line(out)}
	}
	return Reply{Stdout: line(geminiEvents.standard(e, a))}
}

func geminiUsage(line []byte) usageEntry {
	l := decode[struct {
		Type     string `json:"type"`
		RewindTo string `json:"$rewindTo"`
		Tokens   struct {
			Input  int `json:"input"`
			Output int `json:"output"`
			Total  int `json:"total"`
		} `json:"tokens"`
	}](line)
	if l.Type == "gemini" {
		return usageEntry{tokens: cmp.Or(l.Tokens.Total, l.Tokens.Input+l.Tokens.Output)}
	}
	return usageEntry{compaction: l.RewindTo != ""}
}

func geminiActivity(line []byte) (a activity) {
	l := decode[struct {
		Type    string `json:"type"`
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		Calls []recordedCall `json:"toolCalls"`
	}](line)
	a.prompt = l.Type == "user" && len(l.Content) > 0 && l.Content[0].Text != ""
	a.calls = l.Calls
	return a
}
