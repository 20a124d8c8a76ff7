package install

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"time"

	"pawl/internal/host"
	"pawl/internal/jsonedit"
)

// hookTimeout is above the longest that pawl's settings let a stop wait, so that raising timeoutMs
// needs no new entry, which Codex would have to trust again.
const hookTimeout = time.Hour

// stopStatus is what the host's spinner says while a stop is judged.
const stopStatus = "pawl is checking this turn's changes"

// group is a list of handlers that share a matcher.
type group struct {
	Matcher string    `json:"matcher,omitzero"`
	Hooks   []handler `json:"hooks"`
}

// With returns the file with one handler for each event that runs program. A handler that is
// already right is not touched, and neither is anything that is not pawl's.
func (s *Settings) With(program string) ([]byte, error) {
	if s.doc == nil {
		return s.scriptWith(program)
	}
	edited, err := s.Site.Parse(s.Data)
	if err != nil {
		return nil, err
	}
	// A file that holds other settings too may be in an older format, which is for its host to say.
	f := s.Site.format()
	version := jsonedit.Path{f.versionKey}
	if f.versionKey != "" && !edited.doc.Has(version) && (f.flat || edited.doc.Empty(nil)) {
		if err := edited.doc.Set(version, f.version); err != nil {
			return nil, err
		}
	}
	for _, kind := range s.Site.Host.Kinds() {
		if err := edited.put(newLauncher(s.Site.Host, kind, program)); err != nil {
			return nil, err
		}
	}
	return edited.doc.Bytes(), nil
}

// handlerFor is the handler that init writes for a launcher.
func (f format) handlerFor(l launcher) handler {
	h := handler{Type: "command", Command: l.command()}
	h.Timeout = float64(hookTimeout / f.timeoutUnit)
	if f.flat {
		h.Matcher = f.tools.matcher(l.kind)
	}
	if f.showsStatus && (l.kind == host.Stop || l.kind == host.SubagentStop) {
		h.Status = stopStatus
	}
	if f.adapt != nil {
		f.adapt(&h, l)
	}
	return h
}

// serves reports whether a hook is the wanted handler, but for what a user may well have chosen: a
// longer timeout, or other words in the spinner.
func (h Hook) serves(want handler) bool {
	if h.Timeout >= hookTimeout {
		want.Timeout, want.TimeoutSec = h.handler.Timeout, h.handler.TimeoutSec
	}
	want.Status = cmp.Or(h.handler.Status, want.Status)
	return reflect.DeepEqual(h.handler, want)
}

// put leaves exactly one handler of pawl's for the launcher's event. An entry that is there keeps
// its place, since Codex records trust by position.
func (s *Settings) put(l launcher) error {
	f := s.Site.format()
	want, matcher := f.handlerFor(l), f.tools.matcher(l.kind)
	kept := false
	for _, hook := range slices.Backward(OfKind(s.Own(), l.kind)) {
		var err error
		if kept || hook.Matcher != matcher && !s.isAlone(hook) {
			err = s.remove(hook)
		} else {
			kept, err = true, s.update(hook, want, matcher)
		}
		if err != nil {
			return err
		}
	}
	if kept {
		return nil
	}
	event := s.Site.Host.EventName(l.kind)
	list, entry := jsonedit.Path{"hooks", event}, f.entry(want, matcher)
	switch {
	case s.doc.Has(list):
		return s.doc.Append(list, entry)
	case s.doc.Has(list.Parent()):
		return s.doc.Set(list, []any{entry})
	}
	return s.doc.Set(list.Parent(), map[string][]any{event: {entry}})
}

// entry is an element of an event's list that holds just this handler.
func (f format) entry(h handler, matcher string) any {
	if f.flat {
		return h
	}
	return group{Matcher: matcher, Hooks: []handler{h}}
}

func (s *Settings) update(hook Hook, want handler, matcher string) error {
	switch {
	case hook.Matcher != matcher:
		return s.doc.Set(hook.entry(), s.Site.format().entry(want, matcher))
	case !hook.serves(want):
		return s.doc.Set(hook.at, want)
	}
	return nil
}

// entry leads to the element of the event's list that holds the hook.
func (h Hook) entry() jsonedit.Path { return h.at[:3] }

func (s *Settings) isAlone(hook Hook) bool {
	return len(s.doc.Keys(hook.entry().Key("hooks"))) <= 1
}

// remove takes out a handler, with its group if it is alone there.
func (s *Settings) remove(hook Hook) error {
	if s.isAlone(hook) {
		return s.doc.Remove(hook.entry())
	}
	return s.doc.Remove(hook.at)
}

// Without returns the file without pawl's handlers, and without whatever that leaves empty. It is
// blank if nothing else was in it.
func (s *Settings) Without() (data []byte, blank bool, err error) {
	if s.doc == nil && !scriptSignature().Holds(string(s.Data)) {
		return nil, false, errNotPawls
	} else if s.doc == nil {
		return nil, true, nil
	}
	edited, err := s.Site.Parse(s.Data)
	if err != nil {
		return nil, false, err
	}
	doc, own := edited.doc, edited.Own()
	for _, hook := range slices.Backward(own) {
		err = errors.Join(err, edited.remove(hook))
		for _, container := range []jsonedit.Path{hook.at[:2], hook.at[:1]} {
			if doc.Empty(container) {
				err = errors.Join(err, doc.Remove(container))
			}
		}
	}
	version := jsonedit.Path{s.Site.format().versionKey}
	if len(own) > 0 && slices.Equal(doc.Keys(nil), version) {
		err = errors.Join(err, doc.Remove(version))
	}
	return doc.Bytes(), doc.Blank(), err
}
