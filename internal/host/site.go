package host

import (
	"cmp"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"pawl/internal/fspath"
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

// Obstacle is something outside pawl's entries that keeps a host from running them.
type Obstacle struct {
	Problem, Fix string
	// Unsure marks one that pawl cannot confirm from files.
	Unsure bool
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

// Obstacles lists what would keep the host from running pawl's hooks in doc, the site's file.
func (s Site) Obstacles(doc *jsonedit.Document) []Obstacle {
	return s.Host.settings.obstacles(s, doc)
}

// liesIn reports whether the project is a folder, or lies below it.
func (s Site) liesIn(folder string) bool {
	_, inside := fspath.Within(fspath.Resolve(folder), fspath.Resolve(s.Project))
	return inside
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

// setting returns a value from the first of the files that sets it, and that file.
func setting[T any](files []string, path ...string) (value T, file string) {
	for _, file := range files {
		if value, ok := jsonedit.Get[T](peek(file), path...); ok {
			return value, file
		}
	}
	return value, ""
}

// hooksDisabled reports the switch that Claude Code and Copilot share. The first file that sets it decides.
func hooksDisabled(files ...string) []Obstacle {
	if off, file := setting[bool](files, "disableAllHooks"); off {
		return []Obstacle{{Problem: "disableAllHooks switches every hook off.", Fix: "Remove it from " + file}}
	}
	return nil
}

// dialect is what a host reads besides plain JSON in UTF-8.
type dialect struct{ byteOrderMark, comments bool }

// unreadable reports a file that pawl can edit but that its host would skip.
func (s Site) unreadable(doc *jsonedit.Document, reads dialect) []Obstacle {
	data, fault := doc.Bytes(), ""
	switch {
	case doc.TrailingComma():
		fault = "a trailing comma"
	case !reads.comments && !doc.Standard():
		fault = "comments"
	case data[0] == 0xFE, data[0] >= utf8.RuneSelf && !reads.byteOrderMark:
		fault = "this byte-order mark"
	default:
		return nil
	}
	return []Obstacle{{Problem: s.Host.Title + " skips a settings file with " + fault + ".", Fix: "Save " + s.File() + " as plain JSON in UTF-8."}}
}
