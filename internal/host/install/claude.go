package install

import (
	"slices"
	"strings"
	"time"

	"pawl/internal/host"
	"pawl/internal/jsonedit"
)

func claude() format {
	return format{
		folder: ".claude", file: "settings.json", localFile: "settings.local.json",
		userFolder: host.ClaudeFolder, ownsSkills: true, inWorktree: claudeInWorktree,
		tools: tools{
			// A matcher for Bash also selects the Monitor tool.
			shell: named("Bash", "PowerShell"),
			write: named("Write", "Edit", "MultiEdit", "NotebookEdit"),
			extra: append(named("ExitWorktree"), mcpTools("mcp__.*", "mcp__server__tool")),
		},
		listMarks:   `|, \-`,
		timeoutUnit: time.Second, defaultTimeout: 10 * time.Minute, showsStatus: true,
		obstacles: claudeObstacles,
	}
}

// claudeInWorktree adds the main checkout's local settings, which hold for the whole repository
// everywhere but on Windows.
func claudeInWorktree(sites []Site, mainRoot string) []Site {
	user := sites[len(sites)-1]
	if onWindows || mainRoot == user.Home {
		return sites
	}
	return slices.Insert(sites, len(sites)-1, Site{user.Host, Local, mainRoot, user.Home})
}

// claudeFiles lists the settings files that apply to a project, the strongest first.
func claudeFiles(project, home string) (files []string) {
	sites := InForce(host.Claude, project, home)
	slices.Reverse(sites[:len(sites)-1])
	for _, site := range sites {
		files = append(files, site.File())
	}
	return files
}

func claudeObstacles(s *Settings) []Obstacle {
	disabled := hooksDisabled(claudeFiles(s.Site.Project, s.Site.Home)...)
	return append(disabled, s.unreadable(dialect{utf8Mark: true, utf16Mark: true})...)
}

// ClaudePlugins names the Claude Code plugins that are switched on in a project, without their
// marketplaces.
func ClaudePlugins(project, home string) (names []string) {
	files := claudeFiles(project, home)
	for _, file := range files {
		for _, id := range peek(file).Keys(jsonedit.Path{"enabledPlugins"}) {
			name, _, _ := strings.Cut(id, "@")
			on, _ := setting[bool](files, "enabledPlugins", id)
			if on && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
