package host

import (
	"slices"
	"strings"
	"time"

	"pawl/internal/jsonedit"
)

// hookTimeout is above the longest that pawl's settings let a stop wait, so
// that raising timeoutMs needs no new entry, which Codex would have to trust again.
const hookTimeout = time.Hour

type group struct {
	Matcher string    `json:"matcher,omitzero"`
	Hooks   []handler `json:"hooks"`
}

// Install leaves one handler that runs program for each event, and touches none that is already right.
func (h *Host) Install(doc *jsonedit.Document, program string) error {
	if h.settings.versioned && !doc.Has(jsonedit.Path{"version"}) {
		if err := doc.Set(jsonedit.Path{"version"}, 1); err != nil {
			return err
		}
	}
	for _, kind := range h.Kinds() {
		if err := h.install(doc, newLauncher(h, kind, program)); err != nil {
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
