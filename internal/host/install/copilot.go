package install

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"pawl/internal/host"
)

func copilot() format {
	return format{
		folder: ".github", file: "hooks/pawl.json", flat: true, versionKey: "version", version: 1,
		userFolder: host.CopilotFolder,
		prefers:    []*host.Host{host.Copilot, host.VSCode, host.Claude},
		tools: tools{
			shell: []tool{{name: "Bash", aliases: []string{"bash"}}},
			write: []tool{
				{name: "Write", aliases: []string{"create"}},
				{name: "Edit", aliases: []string{"edit"}},
			},
			extra: []tool{mcpTools(".*-.*", "server-tool")},
		},
		anchored:    true,
		timeoutUnit: time.Second, defaultTimeout: 30 * time.Second,
		adapt:     func(h *handler, _ launcher) { h.Timeout, h.TimeoutSec = 0, h.Timeout },
		obstacles: copilotObstacles,
	}
}

func copilotObstacles(s *Settings) []Obstacle {
	site := s.Site
	repository, user := filepath.Join(site.in(Project).folder(), "copilot"), site.in(User).folder()
	obstacles := append(s.unreadable(dialect{}), hooksDisabled(
		site.File(),
		filepath.Join(repository, "settings.local.json"),
		filepath.Join(repository, "settings.json"),
		filepath.Join(user, "settings.json"),
	)...)
	trusted, _ := setting[[]string]([]string{filepath.Join(user, "config.json")}, "trustedFolders")
	forced := os.Getenv("COPILOT_ALLOW_ALL") == "true" ||
		os.Getenv("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS") == "true"
	if site.Scope == Project && !forced && !slices.ContainsFunc(trusted, site.liesIn) {
		obstacles = append(obstacles, Obstacle{
			Problem: "Copilot CLI does not trust this folder yet, " +
				"and with -p skips its hooks in silence.",
			Fix: "Start copilot here and have it remember the folder. " +
				"Unattended, set GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true.",
		})
	}
	return obstacles
}

// vscode has a file of its own beside Copilot's, since it does not need Copilot's trust. Each of
// the two also loads the other's file, and Claude Code's.
func vscode() format {
	return format{
		folder: ".github", file: "hooks/pawl-vscode.json",
		flat: true, versionKey: "version", version: 1,
		userFolder: func(home string) string { return filepath.Join(home, ".copilot") },
		prefers:    []*host.Host{host.VSCode, host.Copilot, host.Claude},
		tools: tools{
			shell: named("run_in_terminal"), write: named("create_file"), unmatched: true,
		},
		timeoutUnit: time.Second, defaultTimeout: 30 * time.Second,
		obstacles: func(*Settings) []Obstacle {
			return []Obstacle{{
				Problem: "VS Code runs hooks only in a trusted workspace, and only if your " +
					"organisation allows it. pawl can see neither.",
				Fix:    "Run Chat: Configure Hooks in VS Code, and look for pawl.",
				Unsure: true,
			}}
		},
	}
}
