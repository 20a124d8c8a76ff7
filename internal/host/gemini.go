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
		sample: `{"type":"gemini","tokens":{"total":%d}}`,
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
	}
	return mcpCall(name, input, cwd)
}

// readShellReport reads the report of a command that ran to its end: "Output: " and the output,
// and then a line each for an error, an exit code and a signal, if there was one.
func readShellReport(t *Tool, report string) {
	report = strings.TrimPrefix(report, "<untrusted_context>\n")
	report = strings.TrimSuffix(strings.TrimSpace(report), "</untrusted_context>")
	output, finished := strings.CutPrefix(report, "Output: ")
	code := ""
	for {
		before, last := cutLastLine(output)
		label, value, _ := strings.Cut(last, ": ")
		switch label {
		case "Exit Code":
			code = cmp.Or(code, value) // An earlier line is the command's own output.
		case "Signal":
			finished = finished && (value == "0" || value == "(none)")
		case "Process Group PGID", "Background PIDs":
		default:
			t.Output = output
			if finished {
				t.end(cmp.Or(code, "0"))
			}
			return
		}
		output = before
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
	folders := []string{root}
	for i := 0; i < min(len(folders), 50); i++ {
		entries, _ := os.ReadDir(folders[i]) // An unreadable folder holds no match.
		for _, entry := range entries {
			name := entry.Name()
			full := filepath.Join(folders[i], name)
			if entry.IsDir() && name != ".git" && name != "node_modules" {
				folders = append(folders, full)
			} else if name == filepath.Base(path) && strings.HasSuffix(full, filepath.FromSlash(path)) {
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
