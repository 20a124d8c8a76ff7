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

	// at leads to the handler: "hooks", the event, the entry's index and, in a group, "hooks" and its own.
	at jsonedit.Path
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
	case AfterTool, toolFailure:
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
	hook := Hook{Kind: kind, Matcher: matcher, Command: cmp.Or(found.Bash, found.Command), Async: found.Async, at: at}
	hook.Timeout = cmp.Or(time.Duration(cmp.Or(found.TimeoutSec, found.Timeout)*float64(h.settings.timeoutUnit)), h.settings.defaultTimeout)
	hook.Argv = []string{posixShell(), "-c", hook.Command}
	if found.Args != nil {
		hook.Argv = append([]string{found.Command}, found.Args...)
		hook.Command = strings.Join(append([]string{`"` + found.Command + `"`}, found.Args...), " ")
	} else if onWindows && h != &claude {
		hook.Argv = []string{"powershell", "-NoProfile", "-Command", cmp.Or(found.PowerShell, found.Command)}
	}
	hook.Program, hook.HostFlag = pawlCommand(hook.Command)
	return hook
}

// posixShell is the hosts' own, which they do not look for on the PATH. On Windows it is Git Bash's.
func posixShell() string {
	if onWindows {
		return "sh"
	}
	return "/bin/sh"
}

// OwnHooks lists pawl's commands in a settings file.
func (h *Host) OwnHooks(doc *jsonedit.Document) []Hook {
	return slices.DeleteFunc(h.Hooks(doc), func(hook Hook) bool { return hook.Program == "" })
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
