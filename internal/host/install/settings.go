package install

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"pawl/internal/host"
	"pawl/internal/jsonedit"
	"pawl/internal/store"
)

// handler is one command in a settings file, with every host's keys for it.
type handler struct {
	Type       string   `json:"type,omitzero"`
	Name       string   `json:"name,omitzero"`
	Matcher    string   `json:"matcher,omitzero"`
	Command    string   `json:"command"`
	Args       []string `json:"args,omitzero"`
	Shell      string   `json:"shell,omitzero"`
	Bash       string   `json:"bash,omitzero"`
	PowerShell string   `json:"powershell,omitzero"`
	Timeout    float64  `json:"timeout,omitzero"`
	TimeoutSec float64  `json:"timeoutSec,omitzero"`
	Status     string   `json:"statusMessage,omitzero"`
	LoopLimit  int      `json:"loop_limit,omitzero"`
	If         string   `json:"if,omitzero"`
	Async      bool     `json:"async,omitzero"`
	Rewake     bool     `json:"asyncRewake,omitzero"`
	// ContextLimit is Codex's, whose trust in a hook depends on it.
	ContextLimit *int `json:"additionalContextLimit,omitzero"`
}

// Hook is a command that a site has its host run.
type Hook struct {
	Kind             host.Kind
	Matcher, Command string
	// Program is set if the hook is pawl's, and HostFlag is then its --host.
	Program, HostFlag string
	Timeout           time.Duration

	handler handler
	// at leads to the handler: "hooks", the event, the entry's index and, in a group, "hooks" and
	// the handler's own index.
	at jsonedit.Path
}

// Unreliable says why the host would not always wait for this hook's answer, or gives "".
func (h Hook) Unreliable() string {
	switch {
	case h.handler.Async:
		return "is async, so nothing waits for its answer"
	case h.handler.Rewake:
		return "has asyncRewake, so nothing waits for its answer"
	case h.handler.If != "":
		return `has an "if", so the host skips it for calls that do not match`
	}
	return ""
}

// Settings is what a site's file holds.
type Settings struct {
	Site Site
	// Data is the file as it was read, or nil if there is none.
	Data []byte

	// doc is nil for a script.
	doc *jsonedit.Document
}

// Read reads the site's file. A missing file holds no hooks. With an error, which does not name the
// file, only the result's Data is of use.
func (s Site) Read() (*Settings, error) {
	data, err := os.ReadFile(s.File())
	if failure, ok := errors.AsType[*fs.PathError](err); ok && !store.Missing(err) {
		return &Settings{Site: s}, failure.Err
	}
	return s.Parse(data)
}

// Parse reads data as if it were the site's file.
func (s Site) Parse(data []byte) (settings *Settings, err error) {
	settings = &Settings{Site: s, Data: data}
	if s.format().script == "" {
		settings.doc, err = jsonedit.Parse(data)
	}
	return settings, err
}

// All lists every hook in the file, pawl's and others'.
func (s *Settings) All() (hooks []Hook) {
	if s.doc == nil {
		return s.scriptHooks()
	}
	all, flat := jsonedit.Path{"hooks"}, s.Site.format().flat
	for _, event := range s.doc.Keys(all) {
		for _, i := range s.doc.Keys(all.Key(event)) {
			entry := all.Key(event).Key(i)
			matcher, _ := jsonedit.Get[string](s.doc, entry.Key("matcher")...)
			var paths []jsonedit.Path
			for _, j := range s.doc.Keys(entry.Key("hooks")) {
				paths = append(paths, entry.Key("hooks").Key(j))
			}
			if flat {
				paths = append(paths, entry)
			}
			for _, at := range paths {
				if found, ok := jsonedit.Get[handler](s.doc, at...); ok {
					hook := s.Site.hookOf(found)
					hook.Kind, hook.Matcher, hook.at = s.Site.Host.KindOf(event), matcher, at
					hooks = append(hooks, hook)
				}
			}
		}
	}
	return hooks
}

func (s Site) hookOf(found handler) Hook {
	f := s.format()
	count, unit := cmp.Or(found.TimeoutSec, found.Timeout), f.timeoutUnit
	if count < f.secondsBelow {
		unit = time.Second
	}
	timeout := time.Duration(count * float64(unit))
	hook := Hook{
		Command: cmp.Or(found.Bash, found.Command),
		Timeout: cmp.Or(timeout, f.defaultTimeout),
		handler: found,
	}
	if found.Args != nil {
		hook.Command = `"` + found.Command + `" ` + strings.Join(found.Args, " ")
	}
	hook.Program, hook.HostFlag = pawlCommand(hook.Command)
	return hook
}

// Own lists pawl's hooks in the file.
func (s *Settings) Own() []Hook {
	return slices.DeleteFunc(s.All(), func(hook Hook) bool { return hook.Program == "" })
}

// Lacks names what a new init would add to hooks that work, such as those of an earlier release.
func (s *Settings) Lacks() (features []string) {
	site, own := s.Site, s.Own()
	lacks := func(missing bool, feature string) {
		if missing {
			features = append(features, feature)
		}
	}
	if s.doc == nil && len(own) > 0 {
		current := string(site.script(own[0].Program))
		lacks(WithLF(string(s.Data)) != current, "this version's script")
	}
	_, unguarded := site.Unmatched(host.BeforeTool, OfKind(own, host.BeforeTool))
	lacks(unguarded != nil, "the guards for "+strings.Join(unguarded, " and "))
	_, unwatched := site.Unmatched(host.AfterTool, OfKind(own, host.AfterTool))
	lacks(unwatched != nil, "the handoff reminder after a file is written")
	lacks(site.Host.EventName(host.ConfigChange) != "" && OfKind(own, host.ConfigChange) == nil,
		"a ConfigChange hook, so that no script can switch the hooks off in mid-turn")
	for _, stop := range OfKind(own, host.Stop) {
		oneShell := strings.HasPrefix(stop.Command, "if ") && stop.handler.PowerShell == ""
		lacks(oneShell && (stop.Program == OnPath || onWindows),
			"a command that runs under both sh and PowerShell, which Windows needs")
		lacks(site.format().showsStatus && stop.handler.Status == "",
			"a message in the spinner while the tests run")
	}
	return slices.Compact(features)
}

// OfKind picks the hooks of one event.
func OfKind(hooks []Hook, kind host.Kind) (picked []Hook) {
	for _, hook := range hooks {
		if hook.Kind == kind {
			picked = append(picked, hook)
		}
	}
	return picked
}
