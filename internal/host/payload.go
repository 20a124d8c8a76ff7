package host

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"reflect"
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

// unmarshal reads JSON into a value. A field of an unexpected type stays zero and the others are
// still read, so that a host which changes one field does not switch the gates off.
func unmarshal(data []byte, into any) {
	_ = json.Unmarshal(data, into, lenient(), jsonv1.ReportErrorsWithLegacySemantics(true))
}

// decode is unmarshal into a new T. Text that is not JSON gives the zero T.
func decode[T any](data []byte) (value T) {
	unmarshal(data, &value)
	return value
}

// decodeObject is decode for the payload and the tool's arguments, which every tool call pays for.
// The library takes 0.3 ms to prepare for their types, which is a seventh of a call. So the plain
// fields are set here, from its tokens. Some hosts send arguments as a string that holds the
// object.
func decodeObject[T any](object jsontext.Value) (value T) {
	if object.Kind() == '"' {
		object = jsontext.Value(textOf(object))
	}
	for key, member := range members(object) {
		switch field := fieldFor(reflect.ValueOf(&value).Elem(), `json:"`+key+`"`).(type) {
		case nil:
		case *string:
			*field = textOf(member)
		case *jsontext.Value:
			*field = member
		default:
			unmarshal(member, field)
		}
	}
	return value
}

// fieldFor points to the field of a struct, or of one that it embeds, which has this tag.
func fieldFor(structure reflect.Value, tag string) any {
	for i := range structure.NumField() {
		field := structure.Type().Field(i)
		if string(field.Tag) == tag {
			return structure.Field(i).Addr().Interface()
		}
		if field.Anonymous {
			if found := fieldFor(structure.Field(i), tag); found != nil {
				return found
			}
		}
	}
	return nil
}

// textOf returns a JSON string's text, with invalid UTF-8 replaced, and "" for any other value.
func textOf(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}

// members yields the keys and values of an object. Any other value has none.
func members(object jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(object), lenient())
		if opening, _ := decoder.ReadToken(); opening.Kind() != '{' {
			return
		}
		for decoder.PeekKind() == '"' {
			name, _ := decoder.ReadValue() // An error comes again with the value.
			key := textOf(name)
			value, err := decoder.ReadValue()
			end := int(decoder.InputOffset())
			if err != nil || !yield(key, object[end-len(value):end]) {
				return
			}
		}
	}
}

// standardPayload holds the fields that most hosts have taken over from Claude Code. Each host's
// own payload struct embeds it.
type standardPayload struct {
	Event          string         `json:"hook_event_name"`
	Session        string         `json:"session_id"`
	Cwd            string         `json:"cwd"`
	Transcript     string         `json:"transcript_path"`
	Agent          string         `json:"agent_id"`
	AgentType      jsontext.Value `json:"agent_type"`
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
		AgentType:  textOf(p.AgentType),
		Transcript: p.Transcript,
		PlanMode:   p.PermissionMode == "plan",
		Source:     sourceNamed(p.Source),
		Continued:  p.Continued,
	}
	// Without a working folder there is no project, and every gate passes.
	e.Cwd, _ = filepath.Abs(p.Cwd)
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
