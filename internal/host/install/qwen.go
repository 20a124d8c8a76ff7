package install

import (
	"path/filepath"
	"time"
)

func qwen() format {
	return format{
		folder: ".qwen", file: "settings.json",
		// Qwen Code would add its version to the file, and so dirty the work tree.
		versionKey: "$version", version: 4,
		userFolder: movableFolder("QWEN_HOME", ".qwen"),
		tools: tools{
			shell: []tool{{name: "run_shell_command", aliases: []string{"Bash", "Shell"}}},
			write: []tool{
				{name: "write_file", aliases: []string{"Write", "WriteFile"}},
				{name: "edit", aliases: []string{"Edit"}},
			},
			extra: append(named("monitor", "notebook_edit"),
				mcpTools("mcp__.*", "mcp__server__tool")),
		},
		timeoutUnit: time.Millisecond, defaultTimeout: time.Minute, showsStatus: true,
		secondsBelow: 1000,
		adapt: func(h *handler, l launcher) {
			h.Name = "pawl"
			if onWindows && filepath.IsAbs(l.program) {
				h.Shell = "powershell" // A quoted path does not survive the way to cmd.exe.
			}
		},
		obstacles: qwenObstacles,
	}
}

func qwenObstacles(s *Settings) []Obstacle {
	site, user := s.Site, s.Site.in(User).File()
	obstacles := s.unreadable(dialect{utf8Mark: true, comments: true})
	obstacles = append(obstacles, hooksDisabled(site.in(Project).File(), user)...)
	asks, _ := setting[bool]([]string{user}, "security", "folderTrust", "enabled")
	if site.Scope == Project && asks && !site.trustedBy("QWEN_CODE_TRUSTED_FOLDERS_PATH") {
		obstacles = append(obstacles, Obstacle{
			Problem: "Qwen Code does not trust this folder yet, and skips its hooks.",
			Fix:     "Start qwen here and trust the folder.",
		})
	}
	return obstacles
}
