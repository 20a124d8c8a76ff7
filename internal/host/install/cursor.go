package install

import (
	"time"

	"pawl/internal/host"
)

func cursor() format {
	return format{
		folder: ".cursor", file: "hooks.json", flat: true, versionKey: "version", version: 1,
		prefers: []*host.Host{host.Cursor, host.Claude},
		tools: tools{
			shell: named("Shell"),
			write: named("Write", "Delete"),
			extra: []tool{mcpTools("MCP:.*", "MCP:tool")},
		},
		timeoutUnit: time.Second, defaultTimeout: time.Minute,
		adapt: func(h *handler, l launcher) {
			h.Type = ""
			if l.kind == host.Stop || l.kind == host.SubagentStop {
				// The default, 5, would end a workflow before pawl's own count does.
				h.LoopLimit = 100
			}
		},
		obstacles: cursorObstacles,
	}
}

func cursorObstacles(s *Settings) []Obstacle {
	if s.Site.Scope != Project {
		return nil
	}
	return []Obstacle{{
		Problem: "Cursor runs a project's hooks only in a trusted workspace, " +
			"which pawl cannot see.",
		Fix:    "Open this folder in Cursor, trust it, and look for pawl under Settings > Hooks.",
		Unsure: true,
	}}
}
