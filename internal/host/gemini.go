package host

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

var gemini = Host{
	Name: "gemini", Title: "Gemini CLI",
	event: geminiEvent, reply: geminiReply,
	transcript: transcriptFormat{usageMark: `"tokens"`, compactionMark: `"$rewindTo"`, entry: geminiEntry},
}

var geminiEvents = eventNames{
	SessionStart: "SessionStart", Prompt: "BeforeAgent", BeforeTool: "BeforeTool", AfterTool: "AfterTool", Stop: "AfterAgent",
}

func geminiEvent(p *payload) Event {
	e := commonEvent(p, geminiEvents.kind(p.event))
	e.ProjectDir = os.Getenv("GEMINI_PROJECT_DIR")
	e.Uncapped, e.Forgetful = true, true
	switch p.tool {
	case "run_shell_command":
		e.runs(p.input, onWindows)
		e.Tool.Succeeded = e.Kind == AfterTool && !p.result.doubtful && !p.input.background && geminiExitedZero(p.result.text)
	case "write_file":
		e.writes(p.input.path)
	case "replace":
		e.writes(geminiEditTarget(e.Cwd, p.input.path))
	}
	return e
}

// geminiExitedZero reads the report of a command that ran to its end, which
// names an exit code, a signal or an error only if there was one.
func geminiExitedZero(report string) bool {
	report = strings.TrimPrefix(report, "<untrusted_context>\n")
	if !strings.HasPrefix(report, "Output: ") {
		return false
	}
	for l := range strings.Lines(report) {
		label, value, _ := strings.Cut(strings.TrimSpace(l), ": ")
		if (label == "Exit Code" || label == "Signal") && value != "0" {
			return false
		}
	}
	return true
}

// geminiEditTarget follows Gemini's guess at a relative path that names no
// file: the only file that ends in it, among the 50 folders nearest the root.
func geminiEditTarget(root, path string) string {
	if _, err := os.Stat(filepath.Join(root, path)); err == nil || filepath.IsAbs(path) {
		return path
	}
	var matches []string
	folders := []string{root}
	for i := 0; i < min(len(folders), 50); i++ {
		entries, _ := os.ReadDir(folders[i]) // an unreadable folder holds no match
		for _, found := range entries {
			full := filepath.Join(folders[i], found.Name())
			if found.IsDir() && found.Name() != ".git" && found.Name() != "node_modules" {
				folders = append(folders, full)
			} else if found.Name() == filepath.Base(path) && strings.HasSuffix(full, filepath.FromSlash(path)) {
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
	out := standardReply{SystemMessage: a.message()}
	switch a.action {
	case Block, Continue:
		out.Decision, out.Reason = "block", feedbackMark+a.reason
	case Inform:
		out.Specific = specificOutput{Event: geminiEvents[e.Kind], Context: a.reason}
	case Deny:
		out.Decision, out.Reason = "deny", a.reason
	case Pass, Ask:
	}
	return Reply{Stdout: line(out)}
}

func geminiEntry(decode func(any) bool) entry {
	var l struct {
		Type     string `json:"type"`
		RewindTo string `json:"$rewindTo"`
		Tokens   struct {
			Input  int `json:"input"`
			Output int `json:"output"`
			Total  int `json:"total"`
		} `json:"tokens"`
	}
	if !decode(&l) {
		return entry{}
	}
	if l.Type == "gemini" {
		return entry{tokens: cmp.Or(l.Tokens.Total, l.Tokens.Input+l.Tokens.Output)}
	}
	return entry{compaction: l.RewindTo != ""}
}
