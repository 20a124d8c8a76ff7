// Package install knows where each host keeps its hooks, in what shape, and when it trusts them.
//
// A [Site] is one place where a host looks for hooks, such as a project's .claude/settings.json.
// [Site.Read] gives its [Settings], which list the hooks that are there and say what the file would
// hold with and without pawl's. This package writes no file: package setup plans and makes the
// changes. Each host has one file here, which fills in a [format].
package install

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pawl/internal/git"
	"pawl/internal/host"
)

// format is all that differs between hosts in how hooks are installed.
type format struct {
	// folder is the host's own folder in a project, and file is the file there that holds the
	// hooks.
	folder, file string
	// localFile holds settings that are not committed, if the host has such a file.
	localFile string
	// userFolder gives the folder of the user's own settings. Without it, that is folder in home.
	userFolder func(home string) string
	// ownsSkills means that the host reads skills and agents from its own folder, not from .agents.
	ownsSkills bool
	// inWorktree corrects the sites of a linked worktree, for a host that looks in the main
	// checkout.
	inWorktree func(sites []Site, mainRoot string) []Site
	// prefers lists whose files the host reads, so that the first with a hook of pawl's answers an
	// event and the others stand down. It is empty for a host that reads only its own.
	prefers []*host.Host

	// script names the host's part in scripts/, if its file is a script and not settings. Of the
	// fields below, only tools then applies.
	script string

	// flat means that handlers are listed without groups around them.
	flat  bool
	tools tools
	// listMarks holds the punctuation that a matcher may have and still be a list of exact names.
	listMarks string
	// anchored means that a matcher must match the whole of a tool's name.
	anchored                    bool
	timeoutUnit, defaultTimeout time.Duration
	// secondsBelow is the timeout below which the host reads it as seconds, whatever its unit.
	secondsBelow float64
	// versionKey and version name the file's format, for a host that wants that said.
	versionKey string
	version    int
	// showsStatus means that the host shows a handler's statusMessage while it runs.
	showsStatus bool
	// adapt gives a handler the keys that only this host has.
	adapt func(*handler, launcher)

	obstacles func(*Settings) []Obstacle
}

func formatOf(h *host.Host) format {
	switch h {
	case host.Codex:
		return codex()
	case host.Gemini:
		return gemini()
	case host.Copilot:
		return copilot()
	case host.Cursor:
		return cursor()
	case host.VSCode:
		return vscode()
	case host.Qwen:
		return qwen()
	case host.Pi:
		return pi()
	case host.OpenCode:
		return openCode()
	}
	return claude()
}

// Scope says whose settings hold the hooks.
type Scope string

// The scopes. Only Project is committed, and only Claude Code has Local.
const (
	Project Scope = "project"
	Local   Scope = "local"
	User    Scope = "user"
)

// Site is one place where a host looks for hooks.
type Site struct {
	Host  *host.Host
	Scope Scope
	// Project is the project's folder, and Home is the user's.
	Project, Home string
}

// Sites lists the places where a host's hooks can be installed for a project, the user's last.
func Sites(h *host.Host, project, home string) (sites []Site) {
	user := Site{h, User, project, home}
	if shared := user.in(Project); shared.File() != user.File() {
		sites = append(sites, shared)
	}
	if formatOf(h).localFile != "" {
		sites = append(sites, user.in(Local))
	}
	return append(sites, user)
}

// InForce lists the places whose hooks the host runs in a project, the user's last. They differ
// from [Sites] in a linked worktree, where some hosts look in the main checkout.
func InForce(h *host.Host, project, home string) []Site {
	sites := Sites(h, project, home)
	correct, tree := formatOf(h).inWorktree, git.Find(project)
	if correct == nil || tree == nil || tree.MainRoot() == tree.Root || tree.MainRoot() == "" {
		return sites
	}
	return correct(sites, tree.MainRoot())
}

func (s Site) format() format { return formatOf(s.Host) }

func (s Site) in(scope Scope) Site {
	s.Scope = scope
	return s
}

// Base is the folder that the site's files lie under: the project's, or the user's.
func (s Site) Base() string {
	if s.Scope == User {
		return s.Home
	}
	return s.Project
}

func (s Site) folder() string {
	f := s.format()
	if s.Scope == User && f.userFolder != nil {
		return f.userFolder(s.Home)
	}
	return filepath.Join(s.Base(), f.folder)
}

// File is the file that holds the hooks.
func (s Site) File() string {
	if s.Scope == Local {
		return filepath.Join(s.folder(), s.format().localFile)
	}
	return filepath.Join(s.folder(), s.format().file)
}

// Skills is the folder that the host reads skills from.
func (s Site) Skills() string {
	if s.format().ownsSkills {
		return filepath.Join(s.folder(), "skills")
	}
	return filepath.Join(s.Base(), ".agents", "skills")
}

// Agents is the folder for subagent definitions, or "" if the host would not understand pawl's.
func (s Site) Agents() string {
	if s.format().ownsSkills {
		return filepath.Join(s.folder(), "agents")
	}
	return ""
}

// movableFolder is a user folder that lies at name in the home folder, unless a variable moves it.
func movableFolder(variable, name string) func(home string) string {
	return func(home string) string {
		return cmp.Or(os.Getenv(variable), filepath.Join(home, name))
	}
}

// Duplicate reports whether an event that came through another host's file will also reach pawl
// through a file that its sender prefers. Each event is to be judged once.
func Duplicate(sender *host.Host, e host.Event) bool {
	if e.Through == nil {
		return false
	}
	home, _ := os.UserHomeDir() // Without one there are no user hooks to find.
	project := cmp.Or(e.ProjectDir, e.Cwd)
	if tree := git.Find(e.Cwd); tree != nil && e.ProjectDir == "" {
		project = tree.Root
	}
	for _, owner := range formatOf(sender).prefers {
		if owner == e.Through {
			break
		}
		for _, site := range Sites(owner, project, home) {
			if site.delivers(e) {
				return true
			}
		}
	}
	return false
}

// delivers reports whether the site has a hook that would bring the event to a pawl that exists.
func (s Site) delivers(e host.Event) bool {
	settings, err := s.Read()
	if err != nil || hooksDisabled(s.File()) != nil {
		return false
	}
	return slices.ContainsFunc(settings.Own(), func(hook Hook) bool {
		if hook.Kind != e.Kind || hook.HostFlag != s.Host.Name {
			return false
		}
		return s.Locate(hook.Program) != ""
	})
}
