package host

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/jsonedit"
)

var gemini = Host{
	Name: "gemini", Title: "Gemini CLI",
	event: geminiEvent, reply: geminiReply,
	transcript: transcriptFormat{
		usageMark: `"tokens"`, compactionMark: `"$rewindTo"`, entry: geminiEntry,
		sample: `{"type":"gemini","tokens":{"total":%d}}`,
	},
	settings: settingsFormat{
		folder: ".gemini", file: "settings.json",
		userFolder: func(home string) string { return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini") },
		events:     &geminiEvents,
		shellTools: []string{"run_shell_command"}, writeTools: []string{"write_file", "replace"},
		timeoutUnit: time.Millisecond, defaultTimeout: time.Minute,
		adapt:     func(h *handler, _ launcher) { h.Name = "pawl" }, // shown in place of the command
		obstacles: geminiObstacles,
	},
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
		e.writes(geminiPath(e.Cwd, p.input.path))
	case "replace":
		e.writes(geminiEditTarget(e.Cwd, geminiPath(e.Cwd, p.input.path)))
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

// geminiPath drops the @ of a file mention, as Gemini does unless a name really starts with one.
func geminiPath(root, path string) string {
	first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	if rest, found := strings.CutPrefix(path, "@"); found && !fspath.Exists(filepath.Join(root, first)) {
		return strings.TrimLeft(rest, `/\`)
	}
	return path
}

// geminiEditTarget follows Gemini's guess at a relative path that names no
// file: the only file that ends in it, among the 50 folders nearest the root.
func geminiEditTarget(root, path string) string {
	if filepath.IsAbs(path) || fspath.Exists(filepath.Join(root, path)) {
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

func geminiObstacles(s Site, doc *jsonedit.Document) []Obstacle {
	files := []string{s.in(Project).File(), s.in(User).File()}
	obstacles := s.unreadable(doc, dialect{comments: true})
	if on, file := setting[bool](files, "hooksConfig", "enabled"); file != "" && !on {
		obstacles = append(obstacles, Obstacle{Problem: "hooksConfig.enabled switches every hook off.", Fix: "Remove it from " + file})
	}
	for _, file := range files {
		if disabled, _ := setting[[]string]([]string{file}, "hooksConfig", "disabled"); slices.Contains(disabled, "pawl") {
			obstacles = append(obstacles, Obstacle{Problem: "hooksConfig.disabled lists pawl.", Fix: "Remove it from " + file})
		}
	}
	if s.Scope == Project && !geminiTrusts(s) {
		obstacles = append(obstacles, Obstacle{
			Problem: "Gemini CLI does not trust this folder yet, and skips its hooks.",
			Fix:     "Start gemini here and trust the folder. Unattended, set GEMINI_CLI_TRUST_WORKSPACE=true.",
		})
	}
	return obstacles
}

// geminiTrusts applies the longest of the user's rules that covers the project.
func geminiTrusts(s Site) bool {
	if forced := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); forced == "true" || forced == "false" {
		return forced == "true"
	}
	if on, file := setting[bool]([]string{s.in(User).File()}, "security", "folderTrust", "enabled"); file != "" && !on {
		return true
	}
	rules, _ := jsonedit.Get[map[string]string](peek(filepath.Join(s.in(User).folder(), "trustedFolders.json")))
	longest := ""
	for rule, level := range rules {
		folder := rule
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(rule)
		}
		if s.liesIn(folder) && len(rule) > len(longest) {
			longest = rule
		}
	}
	return strings.HasPrefix(rules[longest], "TRUST_")
}
