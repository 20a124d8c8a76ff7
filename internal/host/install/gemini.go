package install

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"
)

func gemini() format {
	return format{
		folder: ".gemini", file: "settings.json",
		userFolder: func(home string) string {
			return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
		},
		tools: tools{
			shell: named("run_shell_command"),
			write: named("write_file", "replace"),
			extra: []tool{mcpTools("mcp_.*", "mcp_server_tool")},
		},
		timeoutUnit: time.Millisecond, defaultTimeout: time.Minute,
		// The name is shown in place of the command.
		adapt:     func(h *handler, _ launcher) { h.Name = "pawl" },
		obstacles: geminiObstacles,
	}
}

func geminiObstacles(s *Settings) []Obstacle {
	files := []string{s.Site.in(Project).File(), s.Site.in(User).File()}
	obstacles := s.unreadable(dialect{comments: true})
	if on, file := setting[bool](files, "hooksConfig", "enabled"); file != "" && !on {
		const problem = "hooksConfig.enabled switches every hook off."
		obstacles = append(obstacles, toRemove(problem, file)...)
	}
	for _, file := range files {
		disabled, _ := setting[[]string]([]string{file}, "hooksConfig", "disabled")
		if slices.Contains(disabled, "pawl") {
			obstacles = append(obstacles, toRemove("hooksConfig.disabled lists pawl.", file)...)
		}
	}
	if s.Site.Scope == Project && !geminiTrusts(s.Site) {
		obstacles = append(obstacles, Obstacle{
			Problem: "Gemini CLI does not trust this folder yet, and skips its hooks.",
			Fix: "Start gemini here and trust the folder. " +
				"Unattended, set GEMINI_CLI_TRUST_WORKSPACE=true.",
		})
	}
	return obstacles
}

func geminiTrusts(s Site) bool {
	if forced := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); forced == "true" || forced == "false" {
		return forced == "true"
	}
	asks, file := setting[bool]([]string{s.in(User).File()}, "security", "folderTrust", "enabled")
	return file != "" && !asks || s.trustedBy("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
}
