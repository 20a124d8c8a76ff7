package project

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"pawl/internal/config"
	"pawl/internal/fspath"
	"pawl/internal/jsonfile"
	"pawl/internal/store"
)

// This file keeps what the user chose apart from what a repository or an agent did.

// CommandGuard returns the command guard's settings in force, and what the user has lifted
// in their own file or shell. The last rules give way only if both lift them.
func (p *Project) CommandGuard() (inForce, usersOwn config.CommandGuard) {
	s := p.loadSettings()
	inForce, usersOwn = s.values.CommandGuard, s.usersGuard
	if p.SwitchedOff(config.DisableCommandGuard) {
		inForce.Enabled = false
		if p.fileThatSets(config.DisableCommandGuard) == "" {
			usersOwn.Enabled = false
		}
	}
	return inForce, usersOwn
}

// SwitchedOff reports whether one of [config.Switches] is in force. A host passes an edit
// of its settings' variables on to hooks at once, so one counts only if it was already set
// at the session's last prompt.
func (p *Project) SwitchedOff(variable string) bool {
	if !isSet(variable) {
		return false
	}
	if !p.usesPin {
		return true
	}
	atPrompt, err := store.Cached[[]string](p.switchesPath())
	return err != nil || slices.Contains(atPrompt, variable)
}

// WaitingSwitches returns those of [config.Switches] that were set during this turn.
func (p *Project) WaitingSwitches() []string {
	return slices.DeleteFunc(setSwitches(), p.SwitchedOff)
}

func isSet(variable string) bool { return os.Getenv(variable) == "1" }

func setSwitches() []string {
	return slices.DeleteFunc(config.Switches(), func(name string) bool { return !isSet(name) })
}

func (p *Project) switchesPath() string { return p.SessionPath(p.session, "switches") }

func (p *Project) pinSwitches() error { return store.Cache(p.switchesPath(), setSwitches()) }

// fileThatSets returns the project's file from which a host may have taken a variable,
// or "" if the variable must be the user's own.
func (p *Project) fileThatSets(variable string) string {
	dirs := []string{p.Dir, p.Root(), p.startDir(p.session)}
	if p.Tree != nil {
		dirs = append(dirs, p.Tree.MainRoot())
	}
	home, _ := os.UserHomeDir()
	for _, dir := range dirs {
		if dir == "" || dir == fspath.Resolve(home) {
			continue
		}
		for _, name := range []string{
			".claude/settings.json", ".claude/settings.local.json",
			".env", ".gemini/.env", ".qwen/.env",
		} {
			if path := filepath.Join(dir, name); names(path, variable) {
				return path
			}
		}
	}
	return ""
}

// names reports whether a file has a variable's name in it, also as JSON with escapes.
func names(path, variable string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := os.ReadFile(path)
	var settings struct {
		Env map[string]string `json:"env"`
	}
	_, _ = jsonfile.Decode(data, &settings) // not every file is JSON
	return settings.Env[variable] != "" || bytes.Contains(data, []byte(variable))
}

// How much is remembered of the settings that the user has been told of.
const (
	keptReviews = 1000
	reviewAge   = 365 * 24 * time.Hour
)

// Review is what a project's own settings do that the user should know of.
type Review struct {
	// Files holds the paths of the project's settings files.
	Files []string
	Risks []config.Risk
	// Seen is true if the user has been told of the settings as they are now, and First
	// if no session has been seen to start in the project.
	Seen, First bool

	path, sum string
}

// ReviewSettings compares the project's settings files, as they are now, with the user's.
func (p *Project) ReviewSettings() Review {
	base, files := p.settingsFiles()
	inForce, _ := config.Parse(files)
	r := Review{Risks: config.Risks(config.UsersOwn(files), inForce)}
	for _, file := range files {
		if !file.UsersOwn {
			r.Files = append(r.Files, file.Path)
		}
	}
	for _, variable := range setSwitches() {
		if file := p.fileThatSets(variable); file != "" {
			r.Files = append(r.Files, file)
			risk := config.Risk{Key: variable, Effect: "switch a guard off with " + variable}
			r.Risks = append(r.Risks, risk)
		}
	}
	r.Files = slices.Compact(r.Files)

	if len(r.Risks) > 0 {
		// An effect shows only the start of a long command, and no variable's value.
		gate, guard := inForce.StopGate, inForce.CommandGuard
		whole := []any{
			r.Risks, gate.Command, gate.CheckCommands(), gate.Env, gate.Ignore, guard.Allow,
		}
		data, _ := json.Marshal(whole, json.Deterministic(true))
		r.sum = store.Name(string(data))
	}
	// The record lies outside .git, where an archive of a project could bring its own.
	// A repository's worktrees share it.
	rel, _ := fspath.Within(p.Root(), base)
	r.path = filepath.Join(CacheFolder(), "pawl", "reviewed", store.Name(p.Store, rel)+".json")
	told, err := store.Cached[string](r.path)
	r.Seen, r.First = err == nil && told == r.sum, err != nil
	return r
}

// MarkSeen notes that the user has been told. If it cannot, they are told again.
func (r Review) MarkSeen() {
	_ = store.Cache(r.path, r.sum)
	store.Prune(filepath.Dir(r.path), keptReviews, reviewAge)
}
