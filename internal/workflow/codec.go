package workflow

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/jsonfile"
)

const schemaVersion = 1

// newerError is the schemaVersion of a state that a later program wrote.
type newerError int

func (v newerError) Error() string {
	return fmt.Sprintf("has schemaVersion %d, which is newer than the %d that this pawl reads", int(v), schemaVersion)
}

// decode accepts only a state that the rules can work on. JavaScript writes
// half a surrogate pair where it cuts a string, hence AllowInvalidUTF8.
func decode(data []byte) (*State, error) {
	data = jsonfile.Text(data)
	var s State
	err := json.Unmarshal(data, &s, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		var version struct {
			SchemaVersion int `json:"schemaVersion"`
		}
		_ = json.Unmarshal(data, &version) // a newer format may differ in anything else
		s.SchemaVersion = version.SchemaVersion
	}
	if s.SchemaVersion > schemaVersion {
		return nil, newerError(s.SchemaVersion)
	}
	if err == nil {
		err = s.wellFormed()
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged (%w)", located(err, data))
	}
	return &s, nil
}

// located restates the JSON library's errors for someone with an editor.
func located(err error, data []byte) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:min(syntax.ByteOffset, int64(len(data)))], []byte("\n")), syntax.Err)
	}
	if value, ok := errors.AsType[*json.SemanticError](err); ok {
		return cmp.Or(value.Err, fmt.Errorf("%s has the wrong type", cmp.Or(string(value.JSONPointer), "the whole")))
	}
	return err
}

func (s *State) wellFormed() error {
	switch {
	case s.SchemaVersion != schemaVersion:
		return errors.New("it has no valid schemaVersion")
	case len(s.Nodes) == 0:
		return errors.New("it has no nodes")
	case !s.Unfinished() && s.Status != Completed && s.Status != Aborted:
		return fmt.Errorf("%q is not a status", s.Status)
	case s.Status == Completed && s.Current != doneNode:
		return fmt.Errorf("it is completed, yet at node %q", s.Current)
	case s.Status != Completed && s.node(s.Current) == nil:
		return fmt.Errorf("currentNode %q is not in its graph", s.Current)
	}
	for _, n := range s.Nodes {
		if from := n.Pawl.EvidenceFrom; from < 0 || from > len(n.Evidence) {
			return fmt.Errorf("node %q has lost evidence", n.Name)
		}
	}
	return nil
}

// encode streams the state, which can run to megabytes.
func (s *State) encode(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	err := json.MarshalEncode(jsontext.NewEncoder(buffered, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), s)
	return cmp.Or(buffered.Flush(), err) // a failed write shows in both, and more plainly in the first
}

// UnmarshalJSONFrom keeps the order of the object's members, which is the graph.
func (nodes *Nodes) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	open, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != '{' {
		return errors.New("nodes must be an object")
	}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadToken()
		if err != nil {
			return err
		}
		n := &Node{Name: name.String()}
		if err := json.UnmarshalDecode(dec, n); err != nil {
			return err
		}
		if n.Status == "" {
			return fmt.Errorf("node %q has no status", n.Name)
		}
		if n.Pawl == nil {
			n.adopt()
		}
		*nodes = append(*nodes, n)
	}
	_, err = dec.ReadToken()
	return err
}

// MarshalJSONTo writes an object whose members are in the graph's order.
func (nodes *Nodes) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, n := range *nodes {
		if err := enc.WriteToken(jsontext.String(n.Name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(enc, n); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}
