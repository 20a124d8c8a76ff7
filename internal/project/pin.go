package project

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"pawl/internal/config"
	"pawl/internal/jsonfile"
	"pawl/internal/redact"
	"pawl/internal/store"
)

// pin is settings as they were at a prompt. It keeps what pawl took from the
// files and not their text, in which other tools' keys may hold secrets.
type pin struct {
	Base     string   `json:"base"`
	Values   []byte   `json:"values,omitempty"`
	Problems []string `json:"problems,omitempty"`
	// Sums holds a hash of each file's name and content, by its path.
	Sums map[string]string `json:"sums,omitempty"`
	// UserGuardOff and UserAllows are what the user's own file lifts of the command guard.
	UserGuardOff bool     `json:"userGuardOff,omitzero"`
	UserAllows   []string `json:"userAllows,omitempty"`
	// Private names the record in [privatePins] that holds the [commands], if Values lacks them.
	Private string `json:"private,omitempty"`
}

// commands is the part of the settings that can hold secrets. When it may, it is kept in
// the user's own folder, because .git gets copied into images and archives.
type commands struct {
	Command string            `json:"command"`
	Checks  []config.Check    `json:"checks"`
	Env     map[string]string `json:"env"`
}

func commandsOf(gate config.StopGate) commands {
	return commands{gate.Command, gate.Checks, gate.Env}
}

func (c commands) putIn(gate *config.StopGate) {
	gate.Command, gate.Checks, gate.Env = c.Command, c.Checks, c.Env
}

func (c commands) mayHoldSecrets() bool {
	all := append(config.StopGate{Checks: c.Checks}.CheckCommands(), c.Command)
	lines := strings.Join(all, "\n")
	return len(c.Env) > 0 || redact.String(lines) != lines
}

func privatePins() string { return filepath.Join(CacheFolder(), "pawl", "pins") }

// UsePinned makes Settings give what was last pinned for a session, if anything was.
func (p *Project) UsePinned(session string) {
	p.session, p.usesPin, p.settings = session, true, nil
}

func (p *Project) pinPath(dir string) string { return p.SessionPath(p.session, "settings", dir) }

// Pin fixes the settings as they are now for the session named to UsePinned,
// so that an agent cannot loosen them in the middle of its turn.
func (p *Project) Pin() error { return errors.Join(p.pinSwitches(), p.savePin(p.readSettings())) }

// PinInMidTurn is Pin at a moment of the agent's choosing: a worktree with no
// settings of its own gets those of the session, whatever became of their files.
func (p *Project) PinInMidTurn() error {
	if s := p.inherited(time.Now()); s != nil {
		return p.savePin(s)
	}
	return p.savePin(p.readSettings())
}

func (p *Project) savePin(s *settings) (err error) {
	p.settings = nil
	record := pin{Base: s.base, Problems: s.problems, Sums: s.sums}
	record.UserGuardOff, record.UserAllows = !s.usersGuard.Enabled, s.usersGuard.Allow
	values := s.values
	if private := commandsOf(values.StopGate); private.mayHoldSecrets() {
		commands{}.putIn(&values.StopGate)
		record.Private = store.Name(p.pinPath(p.Dir)) + ".json"
		// If this fails, as in a host's sandbox, loadPin takes them from the files.
		_ = store.Cache(filepath.Join(privatePins(), record.Private), private)
		store.Prune(privatePins(), keptSessions, sessionAge)
	}
	if len(s.sums) > 0 {
		if record.Values, err = json.Marshal(values); err != nil {
			return err
		}
	}
	return store.Cache(p.pinPath(p.Dir), record)
}

// pinned returns the pinned settings that apply here, or nil.
func (p *Project) pinned() *settings {
	if !p.usesPin {
		return nil
	}
	if s := p.loadPin(p.pinPath(p.Dir)); s != nil {
		return s
	}
	return p.inherited(time.Time{})
}

func (p *Project) loadPin(path string) *settings {
	record, err := store.Cached[pin](path)
	if err != nil || record.Base == "" {
		return nil
	}
	s := &settings{
		base:       record.Base,
		values:     config.Default(),
		problems:   record.Problems,
		usersGuard: config.CommandGuard{Enabled: !record.UserGuardOff, Allow: record.UserAllows},
		sums:       record.Sums,
	}
	if len(record.Values) > 0 {
		if _, err := jsonfile.Decode(record.Values, &s.values); err != nil {
			return nil
		}
	}
	if record.Private != "" {
		private, err := store.Cached[commands](filepath.Join(privatePins(), record.Private))
		if err != nil {
			private = commandsOf(p.readSettings().values.StopGate)
		}
		private.putIn(&s.values.StopGate)
	}
	return s
}

// inherited returns, for a linked worktree, what is pinned where the session
// started. It is nil if the worktree has other settings of its own, which were
// there before that pin was made or before trusted.
func (p *Project) inherited(trusted time.Time) *settings {
	if p.Tree == nil || !p.Tree.Linked() {
		return nil
	}
	start := p.startDir(p.session)
	if start == "" {
		return nil
	}
	s := p.loadPin(p.pinPath(start))
	// A package's settings say nothing of the whole tree.
	if s == nil || s.base != Find(start, "").Root() {
		return nil
	}
	pinnedAt := modified(p.pinPath(start))
	isRecent := func(path string) bool {
		return modified(path).After(pinnedAt) && modified(path).After(trusted)
	}
	own := unmatched(sumsOf(config.ProjectFiles(p.Dir)), s.sums)
	if len(own) > 0 && !slices.ContainsFunc(own, isRecent) {
		return nil
	}
	s.base = p.Root()
	return s
}

func modified(path string) (at time.Time) {
	if info, err := os.Stat(path); err == nil {
		at = info.ModTime()
	}
	return at
}

func sumsOf(files []config.File) map[string]string {
	if len(files) == 0 {
		return nil
	}
	sums := make(map[string]string, len(files))
	for _, file := range files {
		sums[file.Path] = store.Name(filepath.Base(file.Path), string(file.Data))
	}
	return sums
}

// ChangedSincePinned returns the settings files that differ from those that are in force.
func (p *Project) ChangedSincePinned() []string {
	_, files := p.settingsFiles()
	pinned, now := p.loadSettings().sums, sumsOf(files)
	changed := append(unmatched(pinned, now), unmatched(now, pinned)...)
	slices.Sort(changed)
	return slices.Compact(changed)
}

// unmatched returns the paths of the files in a that b does not have in any folder.
func unmatched(a, b map[string]string) (paths []string) {
	sums := slices.Collect(maps.Values(b))
	for path, sum := range a {
		if !slices.Contains(sums, sum) {
			paths = append(paths, path)
		}
	}
	return paths
}
