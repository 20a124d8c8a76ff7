package host

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/jsonedit"
)

// Scope says whose settings hold the hooks.
type Scope string

// The scopes. Only Project is committed, and only Claude Code has Local.
const (
	Project Scope = "project"
	Local   Scope = "local"
	User    Scope = "user"
)

// settingsFormat says where a host keeps its hooks, and in what shape.
type settingsFormat struct {
	// folder is the host's own, in a project; the user's is of that name too, unless userFolder says otherwise.
	folder          string
	userFolder      func(home string) string
	file, localFile string
	// ownsSkills marks a host that reads skills and agents from its own folder, not from .agents.
	ownsSkills bool
	// versioned files carry "version": 1, and list handlers without groups around them.
	versioned bool

	events                      *eventNames
	shellTools, writeTools      []string
	timeoutUnit, defaultTimeout time.Duration
	// adapt gives a handler the keys that only this host has.
	adapt     func(*handler, launcher)
	obstacles func(Site, *jsonedit.Document) []Obstacle
}

// Site is one place where a host looks for hooks.
type Site struct {
	Host  *Host
	Scope Scope
	// Project is the project's folder, and Home the user's.
	Project, Home string
}

// Sites lists the places where the host looks for a project's hooks.
func (h *Host) Sites(project, home string) []Site {
	var sites []Site
	user := Site{h, User, project, home}
	for _, scope := range []Scope{Project, Local} {
		site := Site{h, scope, project, home}
		if (scope == Project || h.settings.localFile != "") && site.File() != user.File() {
			sites = append(sites, site)
		}
	}
	return append(sites, user)
}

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
	if s.Scope == User && s.Host.settings.userFolder != nil {
		return s.Host.settings.userFolder(s.Home)
	}
	return filepath.Join(s.Base(), s.Host.settings.folder)
}

// File is the settings file that holds the hooks.
func (s Site) File() string {
	if s.Scope == Local {
		return filepath.Join(s.folder(), s.Host.settings.localFile)
	}
	return filepath.Join(s.folder(), s.Host.settings.file)
}

// Skills is the folder that the host reads skills from.
func (s Site) Skills() string {
	if s.Host.settings.ownsSkills {
		return filepath.Join(s.folder(), "skills")
	}
	return filepath.Join(s.Base(), ".agents", "skills")
}

// Agents is the folder for subagent definitions, or "" where the host would not understand pawl's.
func (s Site) Agents() string {
	if s.Host.settings.ownsSkills {
		return filepath.Join(s.folder(), "agents")
	}
	return ""
}

// folderFromEnv is a user folder that a variable can move.
func folderFromEnv(variable, home, name string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(home, name))
}

// peek reads a settings file for what it can tell. One that is missing or broken tells nothing.
func peek(file string) *jsonedit.Document {
	data, _ := os.ReadFile(file)
	doc, err := jsonedit.Parse(data)
	if err != nil {
		doc, _ = jsonedit.Parse(nil)
	}
	return doc
}
