package project

import (
	"bytes"
	"path/filepath"
	"slices"

	"pawl/internal/config"
	"pawl/internal/store"
)

// source is where settings come from: files, and the folder their paths start in.
type source struct {
	Base  string        `json:"base"`
	Files []config.File `json:"files"`
}

type settings struct {
	source
	values   config.Settings
	problems []string
}

// Settings returns the settings in force, and a line for the user about each
// file that had something left out.
func (p *Project) Settings() (config.Settings, []string) {
	s := p.loadSettings()
	return s.values, s.problems
}

// SettingsDir returns the folder that the settings' commands and paths start in.
func (p *Project) SettingsDir() string { return p.loadSettings().Base }

func (p *Project) loadSettings() *settings {
	if p.settings == nil {
		s := &settings{}
		if p.pin == "" || store.Load(p.pin, &s.source) != nil || s.Base == "" {
			s.source = p.readSettings()
		}
		s.values, s.problems = config.Parse(s.Files)
		p.settings = s
	}
	return p.settings
}

// readSettings reads the files as they are now. A project below the root that
// has none takes the root's, and a linked worktree falls back on the main checkout.
func (p *Project) readSettings() source {
	s := source{Base: p.Dir}
	if p.Dir != p.Root() {
		s.Files = config.ProjectFiles(p.Dir)
	}
	if len(s.Files) == 0 {
		s.Base = p.Root()
		dirs := []string{s.Base}
		if p.Tree != nil && p.Tree.Linked() && p.Tree.MainRoot() != "" {
			dirs = append(dirs, p.Tree.MainRoot())
		}
		s.Files = config.ProjectFiles(dirs...)
	}
	s.Files = append(config.UserFiles(), s.Files...)
	return s
}

// UsePinned makes Settings give what was last pinned for a session, if anything was.
func (p *Project) UsePinned(session string) {
	p.pin, p.settings = p.SessionPath(session, "settings", p.Dir), nil
}

// Pin fixes the settings as they are now for the session named to UsePinned,
// so that an agent cannot loosen them in the middle of its turn.
func (p *Project) Pin() error {
	p.settings = nil
	return store.Cache(p.pin, p.readSettings())
}

// ChangedSincePinned returns the settings files that are no longer as the settings in force had them.
func (p *Project) ChangedSincePinned() []string {
	pinned, now := p.loadSettings().Files, p.readSettings().Files
	var changed []string
	for _, sides := range [][2][]config.File{{pinned, now}, {now, pinned}} {
		for _, file := range sides[0] {
			same := func(other config.File) bool {
				return filepath.Base(other.Path) == filepath.Base(file.Path) && bytes.Equal(other.Data, file.Data)
			}
			if !slices.ContainsFunc(sides[1], same) && !slices.Contains(changed, file.Path) {
				changed = append(changed, file.Path)
			}
		}
	}
	return changed
}
