package host

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pawl/internal/git"
	"pawl/internal/jsonedit"
)

// hookTimeout is above the longest that pawl's settings let a stop wait, so
// that raising timeoutMs needs no new entry, which Codex would have to trust again.
const hookTimeout = time.Hour

// handler is one command in a settings file, with every host's keys for it.
type handler struct {
	Type       string   `json:"type,omitzero"`
	Name       string   `json:"name,omitzero"`
	Matcher    string   `json:"matcher,omitzero"`
	Command    string   `json:"command"`
	Args       []string `json:"args,omitzero"`
	Bash       string   `json:"bash,omitzero"`
	PowerShell string   `json:"powershell,omitzero"`
	Timeout    float64  `json:"timeout,omitzero"`
	TimeoutSec float64  `json:"timeoutSec,omitzero"`
	LoopLimit  int      `json:"loop_limit,omitzero"`
	Async      bool     `json:"async,omitzero"`
}

type group struct {
	Matcher string    `json:"matcher,omitzero"`
	Hooks   []handler `json:"hooks"`
}

// Hook is a command that a settings file has the host run.
type Hook struct {
	Kind             Kind
	Matcher, Command string
	// Program is set if the hook is pawl's, and HostFlag is then its --host.
	Program, HostFlag string
	// Argv runs the hook as the host would.
	Argv    []string
	Timeout time.Duration
	// Async means that the host does not wait for the answer.
	Async bool

	at      jsonedit.Path
	handler handler
}

// EventName is the host's name for a kind of event, or "" if it has none.
func (h *Host) EventName(kind Kind) string { return h.settings.events[kind] }

// Kinds lists the events that pawl installs a hook for.
func (h *Host) Kinds() (kinds []Kind) {
	for kind, name := range h.settings.events {
		if name != "" {
			kinds = append(kinds, Kind(kind))
		}
	}
	return kinds
}

// Tools lists the tools whose calls pawl must see at an event.
func (h *Host) Tools(kind Kind) []string {
	switch kind {
	case BeforeTool:
		return slices.Concat(h.settings.shellTools, h.settings.writeTools)
	case AfterTool:
		return h.settings.shellTools
	default:
		return nil
	}
}

// Hooks lists every command in a settings file, pawl's and others'.
func (h *Host) Hooks(doc *jsonedit.Document) (hooks []Hook) {
	all := jsonedit.Path{"hooks"}
	for _, event := range doc.Keys(all) {
		for _, i := range doc.Keys(all.Key(event)) {
			entry := all.Key(event).Key(i)
			matcher, _ := jsonedit.Get[string](doc, entry.Key("matcher")...)
			var paths []jsonedit.Path
			for _, j := range doc.Keys(entry.Key("hooks")) {
				paths = append(paths, entry.Key("hooks").Key(j))
			}
			if h.settings.versioned {
				paths = append(paths, entry)
			}
			for _, at := range paths {
				if found, ok := jsonedit.Get[handler](doc, at...); ok {
					hooks = append(hooks, h.hook(found, h.settings.events.kind(event), matcher, at))
				}
			}
		}
	}
	return hooks
}

func (h *Host) hook(found handler, kind Kind, matcher string, at jsonedit.Path) Hook {
	hook := Hook{Kind: kind, Matcher: matcher, Command: cmp.Or(found.Bash, found.Command), Async: found.Async, at: at, handler: found}
	hook.Timeout = cmp.Or(time.Duration(cmp.Or(found.TimeoutSec, found.Timeout)*float64(h.settings.timeoutUnit)), h.settings.defaultTimeout)
	hook.Argv = []string{"sh", "-c", hook.Command}
	if found.Args != nil {
		hook.Argv = append([]string{found.Command}, found.Args...)
		hook.Command = strings.Join(append([]string{`"` + found.Command + `"`}, found.Args...), " ")
	} else if onWindows && h != &claude {
		hook.Argv = []string{"powershell", "-NoProfile", "-Command", cmp.Or(found.PowerShell, found.Command)}
	}
	if program, flag := readLauncher(hook.Command); isPawl(program) {
		hook.Program, hook.HostFlag = program, flag
	}
	return hook
}

// OwnHooks lists pawl's commands in a settings file.
func (h *Host) OwnHooks(doc *jsonedit.Document) []Hook {
	return slices.DeleteFunc(h.Hooks(doc), func(hook Hook) bool { return hook.Program == "" })
}

// Install leaves one handler that runs program for each event, and touches none that is already right.
func (h *Host) Install(doc *jsonedit.Document, program string) error {
	if h.settings.versioned && !doc.Has(jsonedit.Path{"version"}) {
		if err := doc.Set(jsonedit.Path{"version"}, 1); err != nil {
			return err
		}
	}
	for _, kind := range h.Kinds() {
		if err := h.install(doc, launcher{h, kind, program}); err != nil {
			return err
		}
	}
	return nil
}

func (h *Host) install(doc *jsonedit.Document, l launcher) error {
	matcher := strings.Join(h.Tools(l.kind), "|")
	want := handler{Type: "command", Command: l.forSystem(onWindows), Timeout: float64(hookTimeout / h.settings.timeoutUnit)}
	if h.settings.versioned {
		want.Matcher = matcher
	}
	if h.settings.adapt != nil {
		h.settings.adapt(&want, l)
	}
	// One entry is kept in its place: Codex records trust by position.
	kept := false
	for _, hook := range slices.Backward(h.OwnHooks(doc)) {
		var err error
		switch {
		case hook.Kind != l.kind:
		case kept || hook.Matcher != matcher:
			err = removeHook(doc, hook)
		case hook.Command != want.Command || hook.Timeout < hookTimeout || hook.Async:
			err, kept = doc.Set(hook.at, want), true
		default:
			kept = true
		}
		if err != nil {
			return err
		}
	}
	if kept {
		return nil
	}
	var entry any = group{Matcher: matcher, Hooks: []handler{want}}
	if h.settings.versioned {
		entry = want
	}
	list := jsonedit.Path{"hooks", h.EventName(l.kind)}
	switch {
	case doc.Has(list):
		return doc.Append(list, entry)
	case doc.Has(list.Parent()):
		return doc.Set(list, []any{entry})
	}
	return doc.Set(list.Parent(), map[string][]any{h.EventName(l.kind): {entry}})
}

// Uninstall removes pawl's handlers, and whatever that leaves empty.
func (h *Host) Uninstall(doc *jsonedit.Document) error {
	own := h.OwnHooks(doc)
	for _, hook := range slices.Backward(own) {
		if err := removeHook(doc, hook); err != nil {
			return err
		}
		for _, container := range []jsonedit.Path{hook.at[:2], hook.at[:1]} {
			if !doc.Empty(container) {
				break
			}
			if err := doc.Remove(container); err != nil {
				return err
			}
		}
	}
	if h.settings.versioned && len(own) > 0 && slices.Equal(doc.Keys(nil), []string{"version"}) {
		return doc.Remove(jsonedit.Path{"version"})
	}
	return nil
}

// removeHook takes out a handler, with its group if it is alone there.
func removeHook(doc *jsonedit.Document, hook Hook) error {
	if entry := hook.at[:3]; len(doc.Keys(entry.Key("hooks"))) <= 1 {
		return doc.Remove(entry)
	}
	return doc.Remove(hook.at)
}

// hasOwnHook reports whether the host will also bring this event to pawl through its own settings.
func (h *Host) hasOwnHook(e Event) bool {
	home, _ := os.UserHomeDir() // without one there are no user hooks to find
	project := cmp.Or(e.ProjectDir, e.Cwd)
	if e.ProjectDir == "" {
		if tree := git.Find(e.Cwd); tree != nil {
			project = tree.Root
		}
	}
	for _, site := range h.Sites(project, home) {
		doc := peek(site.File())
		if off, _ := jsonedit.Get[bool](doc, "disableAllHooks"); off {
			continue
		}
		for _, hook := range h.OwnHooks(doc) {
			if hook.Kind == e.Kind && hook.HostFlag == h.Name {
				if _, err := exec.LookPath(hook.Program); err == nil {
					return true
				}
			}
		}
	}
	return false
}
