package host

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// maxPayload is the largest payload that is read. Reading takes a few times its size in memory.
const maxPayload = 100 << 20

// ErrTooLarge is the error of [Read] for a payload past the limit.
var ErrTooLarge = errors.New("the hook's input is over 100 MiB")

// readPayload returns the first JSON object of the input, without waiting for the input's end.
func readPayload(stdin io.Reader) (jsontext.Value, error) {
	limited := &io.LimitedReader{R: stdin, N: maxPayload}
	in := bufio.NewReader(limited)
	if first, _, err := in.ReadRune(); err == nil && first != '\uFEFF' {
		_ = in.UnreadRune() // This cannot fail after ReadRune.
	}
	payload, err := jsontext.NewDecoder(in, lenient()).ReadValue()
	switch {
	case err != nil && limited.N == 0:
		return nil, ErrTooLarge
	case err != nil:
		return nil, fmt.Errorf("the hook's input is unreadable: %w", err)
	case payload.Kind() != '{':
		return nil, errors.New("the hook's input is not a JSON object")
	}
	return payload, nil
}

// lenient accepts what JavaScript writes and reads: lone surrogates and repeated keys.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// decode reads JSON into a T. A field of an unexpected type stays zero and the others are still
// read, so that a host which changes one field does not switch the gates off. Text that is not
// JSON gives the zero T.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value, lenient(), jsonv1.ReportErrorsWithLegacySemantics(true))
	return value
}

// decodeWrapped is decode for an object that some hosts send as a string of JSON.
func decodeWrapped[T any](value jsontext.Value) T {
	if value.Kind() == '"' {
		return decode[T]([]byte(decode[string](value)))
	}
	return decode[T](value)
}

// keysOf lists the keys of a valid object.
func keysOf(object jsontext.Value) (keys []string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), lenient())
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		key, _ := decoder.ReadToken()
		keys = append(keys, key.String())
		err = decoder.SkipValue()
	}
	return keys
}

// standardPayload holds the fields that most hosts have taken over from Claude Code. Each host's
// own payload struct embeds it.
type standardPayload struct {
	Event          string         `json:"hook_event_name"`
	Session        string         `json:"session_id"`
	Cwd            string         `json:"cwd"`
	Transcript     string         `json:"transcript_path"`
	Agent          string         `json:"agent_id"`
	AgentType      *string        `json:"agent_type"`
	PermissionMode string         `json:"permission_mode"`
	Source         string         `json:"source"`
	Prompt         string         `json:"prompt"`
	Continued      bool           `json:"stop_hook_active"`
	Tool           string         `json:"tool_name"`
	ToolID         string         `json:"tool_use_id"`
	Input          jsontext.Value `json:"tool_input"`
	Response       jsontext.Value `json:"tool_response"`
}

// event fills in what every host reports in the same way. The host's tools function says what the
// call would do, if the event has one.
func (p *standardPayload) event(kind Kind, tools toolReader) Event {
	e := Event{
		Kind:       kind,
		Session:    p.Session,
		Agent:      p.Agent,
		Transcript: p.Transcript,
		PlanMode:   p.PermissionMode == "plan",
		Source:     sourceNamed(p.Source),
		Continued:  p.Continued,
	}
	// Without a working folder there is no project, and every gate passes.
	e.Cwd, _ = filepath.Abs(p.Cwd)
	if p.AgentType != nil {
		e.AgentType = *p.AgentType
	}
	if kind == Prompt {
		e.Prompt = p.Prompt
		e.FromPerson = !strings.Contains(p.Prompt, feedbackMark)
	}
	if kind == ToolFailure {
		e.Kind, e.failed = AfterTool, true
	}
	if p.Tool != "" {
		e.Tool = tools(p.Tool, p.Input, e.Cwd)
		e.Tool.ID, e.Tool.Name = p.ToolID, p.Tool
	}
	return e
}

// opensWith reports whether a prompt starts with a tag, as the hosts' own notifications do.
func opensWith(prompt, tag string) bool {
	return strings.HasPrefix(strings.TrimSpace(prompt), tag)
}
