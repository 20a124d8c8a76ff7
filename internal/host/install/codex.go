package install

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/host"
	"pawl/internal/jsonfile"
)

func codex() format {
	return format{
		folder: ".codex", file: "hooks.json",
		userFolder: movableFolder("CODEX_HOME", ".codex"), inWorktree: codexInWorktree,
		tools: tools{
			shell: named("Bash"),
			write: []tool{{name: "apply_patch", aliases: []string{"Edit", "Write"}}},
			extra: []tool{mcpTools("mcp__.*", "mcp__server__tool")},
		},
		listMarks:   "|",
		timeoutUnit: time.Second, defaultTimeout: 10 * time.Minute, showsStatus: true,
		obstacles: codexObstacles,
	}
}

// codexInWorktree puts the main checkout's file in place of the worktree's, as Codex does for a
// worktree that has a .codex folder at all.
func codexInWorktree(sites []Site, mainRoot string) []Site {
	if sites[0].Scope == Project && fspath.IsFolder(sites[0].folder()) {
		sites[0].Project = mainRoot
	}
	return sites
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

func codexObstacles(s *Settings) []Obstacle {
	site := s.Site
	file := filepath.Join(site.in(User).folder(), "config.toml")
	data, _ := os.ReadFile(file) // Without the file, nothing is trusted.
	obstacles := s.unreadable(dialect{})
	var config codexConfig
	if err := toml.Unmarshal(jsonfile.Text(data), &config); err != nil {
		problem := "Codex's settings do not parse: " + err.Error()
		return append(obstacles, Obstacle{Problem: problem, Fix: "Mend " + file})
	}
	for _, key := range s.doc.Keys(nil) {
		if key != "hooks" && key != "description" {
			problem := "Codex skips a hooks file that has the key " + key + "."
			obstacles = append(obstacles, toRemove(problem, site.File())...)
		}
	}
	if isOff(config.Features.Hooks) {
		obstacles = append(obstacles, toRemove("Codex's hooks feature is switched off.", file)...)
	}
	untrusted := func(hook Hook) bool {
		return !config.trustsHook(site.File(), hook) &&
			!config.trustsHook(fspath.Resolve(site.File()), hook)
	}
	switch {
	case site.Scope == Project && !config.trustsProject(site.Project):
		return append(obstacles, Obstacle{
			Problem: "Codex does not trust this project yet, and skips its hooks in silence.",
			Fix:     `Start codex here, trust the project, and choose "Trust all and continue".`,
		})
	case slices.ContainsFunc(s.Own(), untrusted):
		return append(obstacles, Obstacle{
			Problem: "Codex does not trust these hooks yet, and skips them in silence.",
			Fix:     `Start codex and choose "Trust all and continue", or trust them under /hooks.`,
		})
	}
	return obstacles
}

func (c codexConfig) trustsProject(project string) bool {
	level := c.Projects[project].Trust
	if tree := git.Find(project); tree != nil {
		level = cmp.Or(level, c.Projects[tree.Root].Trust, c.Projects[tree.MainRoot()].Trust)
	}
	return level == "trusted"
}

// trustsHook compares Codex's record with the hash that it takes of a hook: the hook's fields as
// JSON, in the order of their names.
func (c codexConfig) trustsHook(file string, hook Hook) bool {
	type command struct {
		ContextLimit *int   `json:"additionalContextLimit,omitzero"`
		Async        bool   `json:"async"`
		Command      string `json:"command"`
		Status       string `json:"statusMessage,omitzero"`
		Timeout      int    `json:"timeout"`
		Type         string `json:"type"`
	}
	type identity struct {
		Event   string    `json:"event_name"`
		Hooks   []command `json:"hooks"`
		Matcher string    `json:"matcher,omitzero"`
	}
	event, h := snakeCase(host.Codex.EventName(hook.Kind)), hook.handler
	fields := command{
		ContextLimit: h.ContextLimit, Async: h.Async, Command: hook.Command, Status: h.Status,
		Timeout: int(hook.Timeout.Seconds()), Type: "command",
	}
	data, err := json.Marshal(identity{event, []command{fields}, hook.Matcher})
	record := c.Hooks.State[strings.Join([]string{file, event, hook.at[2], hook.at[4]}, ":")]
	hash := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
	return err == nil && record.Hash == hash && !isOff(record.Enabled)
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
