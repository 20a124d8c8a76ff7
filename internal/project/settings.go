package project

import (
	"pawl/internal/config"
	"pawl/internal/redact"
)

type settings struct {
	// base is the folder that the settings' commands and paths start in.
	base     string
	values   config.Settings
	problems []string
	// usersGuard is the command guard as the user's own file has it, but for its deny rules.
	usersGuard config.CommandGuard
	// sums identify the files that they were read from.
	sums map[string]string
}

// Settings returns the settings in force, and a line for the user about each
// file that had something left out.
func (p *Project) Settings() (config.Settings, []string) {
	s := p.loadSettings()
	return s.values, s.problems
}

// SettingsDir returns the folder that the settings' commands and paths start in.
func (p *Project) SettingsDir() string { return p.loadSettings().base }

func (p *Project) loadSettings() *settings {
	if p.settings == nil {
		s := p.pinned()
		if s == nil {
			s = p.readSettings()
		}
		s.problems = append(s.problems, s.values.ApplyEnvironment()...)
		p.settings = s
		for name, value := range s.values.StopGate.Env {
			redact.AddVariable(name, value)
		}
		redact.AddDotenvFolder(p.Root())
		redact.AddDotenvFolder(p.Dir)
	}
	return p.settings
}

func (p *Project) readSettings() *settings {
	base, files := p.settingsFiles()
	values, problems := config.Parse(files)
	usersGuard := config.UsersOwn(files).CommandGuard
	usersGuard.Deny = nil
	return &settings{base, values, problems, usersGuard, sumsOf(files)}
}

// settingsFiles reads the files as they are now. A project below the root that
// has none takes the root's, and a linked worktree falls back on the main checkout.
func (p *Project) settingsFiles() (base string, files []config.File) {
	if base = p.Dir; base != p.Root() {
		files = config.ProjectFiles(base)
	}
	if len(files) == 0 {
		base = p.Root()
		dirs := []string{base}
		if p.Tree != nil && p.Tree.Linked() && p.Tree.MainRoot() != "" {
			dirs = append(dirs, p.Tree.MainRoot())
		}
		files = config.ProjectFiles(dirs...)
	}
	return base, append(config.UserFiles(), files...)
}
