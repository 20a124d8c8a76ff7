package host

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/jsonedit"
	"pawl/internal/jsonfile"
	"pawl/internal/patch"
)

var codex = Host{
	Name: "codex", Title: "Codex",
	event: codexEvent, reply: codexReply,
	transcript: transcriptFormat{
		usageMark: `"token_count"`, compactionMark: `"compacted"`, entry: codexEntry,
		sample: `{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"total_tokens":%d}}}}`,
	},
	settings: settingsFormat{
		folder: ".codex", file: "hooks.json",
		userFolder: func(home string) string { return folderFromEnv("CODEX_HOME", home, ".codex") },
		events:     &standardEvents,
		shellTools: []string{"Bash"}, writeTools: []string{patchTool},
		timeoutUnit: time.Second, defaultTimeout: 10 * time.Minute,
		obstacles: codexObstacles,
	},
}

func codexEvent(p *payload) Event {
	e := commonEvent(p, standardEvents.kind(p.event))
	e.Uncapped = true
	// A command's cwd may lie anywhere, while the hook starts in the session's folder.
	if started, err := os.Getwd(); err == nil && started != e.Cwd {
		if tree := git.Find(started); tree != nil {
			e.ProjectDir = tree.Root
		}
	}
	e.FromPerson = e.FromPerson && p.agent == ""
	switch p.tool {
	case "Bash":
		e.runs(p.input, onWindows)
		e.Tool.Succeeded = e.Kind == AfterTool && codexExitedZero(p.transcript, p.toolID)
	case patchTool:
		e.writes(patch.Paths(cmp.Or(p.input.command, p.input.patch))...)
	}
	return e
}

// codexExitedZero looks for a call's exit code, which the payload lacks, in the transcript's last lines.
func codexExitedZero(transcript, call string) bool {
	file, size := openTranscript(transcript)
	if file == nil {
		return false
	}
	defer closeQuietly(file)
	tail := io.NewSectionReader(file, max(size-blockSize, 0), min(size, blockSize))
	for l := range linesBackward(tail, tail.Size()) {
		var record struct {
			Payload struct {
				Item struct {
					ID       string `json:"id"`
					ExitCode *int   `json:"exit_code"`
				} `json:"item"`
			} `json:"payload"`
		}
		if bytes.Contains(l.text, []byte(`"exit_code"`)) && l.decode(tail, &record) && record.Payload.Item.ID == call {
			return call != "" && record.Payload.Item.ExitCode != nil && *record.Payload.Item.ExitCode == 0
		}
	}
	return false
}

// codexReply adds no key that the event lacks, since one would void the reply.
func codexReply(e Event, a answer) Reply {
	out := standardReply{SystemMessage: a.message()}
	switch a.action {
	case Block, Continue:
		out.Decision, out.Reason = "block", feedbackMark+a.reason
	case Inform:
		out.Specific = specificOutput{Event: standardEvents[e.Kind], Context: a.reason}
	case Deny:
		out.Specific = specificOutput{Event: standardEvents[e.Kind], Decision: "deny", Reason: a.reason}
	case Pass, Ask:
	}
	return Reply{Stdout: line(out)}
}

func codexEntry(decode func(any) bool) entry {
	var l struct {
		Type    string `json:"type"`
		Payload struct {
			Type string `json:"type"`
			Info struct {
				// Its neighbour total_token_usage adds up the whole session.
				Last struct {
					Total int `json:"total_tokens"`
				} `json:"last_token_usage"`
				Window int `json:"model_context_window"`
			} `json:"info"`
		} `json:"payload"`
	}
	if !decode(&l) {
		return entry{}
	}
	if l.Type == "event_msg" && l.Payload.Type == "token_count" {
		return entry{tokens: l.Payload.Info.Last.Total, window: l.Payload.Info.Window}
	}
	return entry{compaction: l.Type == "compacted"}
}

// codexConfig is what Codex's config.toml says about hooks.
type codexConfig struct {
	Features struct{ Hooks *bool }
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	}
	Hooks struct {
		State map[string]struct {
			Hash    string `toml:"trusted_hash"`
			Enabled *bool
		}
	}
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

func codexObstacles(s Site, doc *jsonedit.Document) []Obstacle {
	file := filepath.Join(s.in(User).folder(), "config.toml")
	data, _ := os.ReadFile(file) // no file, no trust
	obstacles := s.unreadable(doc, dialect{})
	var config codexConfig
	if err := toml.Unmarshal(jsonfile.Text(data), &config); err != nil {
		return append(obstacles, Obstacle{Problem: "Codex's settings do not parse: " + err.Error(), Fix: "Mend " + file})
	}
	for _, key := range doc.Keys(nil) {
		if key != "hooks" && key != "description" {
			obstacles = append(obstacles, Obstacle{Problem: "Codex skips a hooks file that has the key " + key + ".", Fix: "Remove it from " + s.File()})
		}
	}
	if isOff(config.Features.Hooks) {
		obstacles = append(obstacles, Obstacle{Problem: "Codex's hooks feature is switched off.", Fix: "Remove hooks = false from " + file})
	}
	if s.Scope == Project && !codexTrustsProject(config, s.Project) {
		return append(obstacles, Obstacle{
			Problem: "Codex does not trust this project yet, and skips its hooks in silence.",
			Fix:     `Start codex here, trust the project, and choose "Trust all and continue" for the hooks.`,
		})
	}
	for _, hook := range s.Host.OwnHooks(doc) {
		if !codexTrustsHook(config, s.File(), hook) && !codexTrustsHook(config, fspath.Resolve(s.File()), hook) {
			return append(obstacles, Obstacle{
				Problem: "Codex does not trust these hooks yet, and skips them in silence.",
				Fix:     `Start codex and choose "Trust all and continue", or trust and enable them under /hooks.`,
			})
		}
	}
	return obstacles
}

func codexTrustsProject(config codexConfig, project string) bool {
	level := config.Projects[project].Trust
	if tree := git.Find(project); tree != nil {
		level = cmp.Or(level, config.Projects[tree.Root].Trust, config.Projects[tree.MainRoot()].Trust)
	}
	return level == "trusted"
}

// codexTrustsHook compares Codex's record with the hash that it takes of a hook: its fields as JSON, in order of name.
func codexTrustsHook(config codexConfig, file string, hook Hook) bool {
	type command struct {
		Async   bool   `json:"async"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
		Type    string `json:"type"`
	}
	event := snakeCase(standardEvents[hook.Kind])
	sum := sha256.Sum256(bytes.TrimSpace(line(struct {
		Event   string     `json:"event_name"`
		Hooks   [1]command `json:"hooks"`
		Matcher string     `json:"matcher,omitzero"`
	}{event, [1]command{{hook.Async, hook.Command, int(hook.Timeout.Seconds()), "command"}}, hook.Matcher})))
	id := strings.Join([]string{file, event, hook.at[2], hook.at[4]}, ":")
	return config.Hooks.State[id].Hash == "sha256:"+hex.EncodeToString(sum[:]) && !isOff(config.Hooks.State[id].Enabled)
}

func snakeCase(name string) string {
	var snake []rune
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake = append(snake, '_')
		}
		snake = append(snake, unicode.ToLower(r))
	}
	return string(snake)
}
