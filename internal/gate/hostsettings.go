package gate

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/host"
	"pawl/internal/jsonfile"
	"pawl/internal/store"
)

// Claude Code applies an edit of its own settings at once, so a script could switch pawl
// off before the turn's stop. This part of the settings gate makes such an edit wait.

// hooksRecord is what the host's settings files said of hooks at the last prompt.
type hooksRecord struct {
	Files map[string]hookSettings `json:"files"`
	// InTurn is false once the turn has ended, when an edit is taken to be the person's.
	InTurn bool `json:"inTurn"`
	// Held means that the host was told to keep its old settings.
	Held bool `json:"held"`
}

// hookSettings is what one of the host's files says.
type hookSettings struct {
	// Disabled is the value of disableAllHooks.
	Disabled bool `json:"disabled"`
	// Events counts the events whose hooks mention pawl, and pawl's plugin if it is enabled.
	Events int `json:"events"`
}

func readHookSettings(path string) (s hookSettings) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return s
	}
	var file struct {
		DisableAllHooks bool                      `json:"disableAllHooks"`
		Hooks           map[string]jsontext.Value `json:"hooks"`
		EnabledPlugins  map[string]jsontext.Value `json:"enabledPlugins"`
	}
	data, _ := os.ReadFile(path)
	// The host takes no hooks from a file that does not parse.
	_ = json.Unmarshal(jsonfile.Text(data), &file, jsontext.AllowDuplicateNames(true))
	s.Disabled = file.DisableAllHooks
	for _, hooks := range file.Hooks {
		if strings.Contains(string(hooks), "pawl") {
			s.Events++
		}
	}
	for plugin, enabled := range file.EnabledPlugins {
		if strings.HasPrefix(plugin, "pawl@") && string(enabled) != "false" {
			s.Events++
		}
	}
	return s
}

// weakened returns the files that now switch off or lack hooks which ran at the prompt.
func (r hooksRecord) weakened() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Files)), func(path string) bool {
		before, now := r.Files[path], readHookSettings(path)
		return now.Events >= before.Events && (before.Disabled || !now.Disabled)
	})
}

func (c *Call) hooksPath() string { return c.project.SessionPath(c.Session, "hooks") }

func (c *Call) hooksRecord() (record hooksRecord, ok bool) {
	record, err := store.Cached[hooksRecord](c.hooksPath())
	return record, err == nil
}

// saveHooksRecord drops a failure, after which the host applies its settings as it likes.
func (c *Call) saveHooksRecord(record hooksRecord) { _ = store.Cache(c.hooksPath(), record) }

// noteHooks records the host's settings as a turn starts, and lets a held change take effect.
func (c *Call) noteHooks() (v host.Verdict) {
	if c.host != host.Claude { // Only Claude Code reads its settings again in a session.
		return v
	}
	home, _ := os.UserHomeDir()
	userFolder := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	projectFolder := filepath.Join(cmp.Or(c.ProjectDir, c.project.Dir), ".claude")
	record := hooksRecord{Files: map[string]hookSettings{}, InTurn: true}
	for _, path := range []string{
		filepath.Join(userFolder, "settings.json"),
		filepath.Join(projectFolder, "settings.json"),
		filepath.Join(projectFolder, "settings.local.json"),
	} {
		record.Files[path] = readHookSettings(path)
	}
	if earlier, _ := c.hooksRecord(); earlier.Held {
		for _, path := range earlier.weakened() {
			v = v.And(host.Tell(gateSettings, "hooks-released", c.shownPath(path)+
				" switches pawl's hooks off."+
				" That takes effect when Claude Code next reads its settings."))
		}
	}
	c.saveHooksRecord(record)
	return v
}

// holdHooks answers the host's question whether to apply its changed settings. It looks at
// every file, since the host reads them all again when any one changes.
func (c *Call) holdHooks() (v host.Verdict) {
	record, _ := c.hooksRecord()
	weakened := record.weakened()
	if !record.InTurn || len(weakened) == 0 {
		return v
	}
	record.Held = true
	c.saveHooksRecord(record)
	v = host.Verdict{
		Action: host.Block, Gate: gateSettings, Code: "hooks-held", Subject: weakened[0],
		Reason: "A change that switches pawl's hooks off waits for the person's next prompt.",
	}
	// The host may show this to nobody, so the stop says it again.
	return v.And(c.tellHooksHeld(weakened[0]))
}

func (c *Call) tellHooksHeld(path string) host.Verdict {
	return host.Tell(gateSettings, "hooks-held", c.shownPath(path)+
		" was changed during this turn to switch pawl's hooks off, by disableAllHooks or by"+
		" removing them. pawl kept them on for this turn. Undo that change, unless you want it.")
}
