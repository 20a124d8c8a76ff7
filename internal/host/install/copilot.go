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
		folder: ".github", file: "hooks/pawl.json", flat: true,
		userFolder: movableFolder("COPILOT_HOME", ".copilot"),
		prefers:    []*host.Host{host.Copilot, host.Claude},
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
			Problem: "Copilot CLI does not trust this folder yet, and with -p skips its hooks in silence.",
			Fix: "Start copilot here and have it remember the folder. " +
				"Unattended, set GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true.",
		})
	}
	return obstacles
}
