package workflow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/jsonfile"
)

const schemaVersion = 1

// newerError is the schemaVersion of a state that a later program wrote.
type newerError int

func (v newerError) Error() string {
	return fmt.Sprintf("has schemaVersion %d, which is newer than the %d that this pawl reads",
		int(v), schemaVersion)
}

// decode reads state.json, and accepts only a state that the rules can work on. It allows invalid
// UTF-8, because JavaScript writes half a surrogate pair where it cuts a string.
func decode(data []byte) (*State, error) {
	data = jsonfile.Text(data)
	var s State
	err := json.Unmarshal(data, &s, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		var version struct {
			SchemaVersion int `json:"schemaVersion"`
		}
		_ = json.Unmarshal(data, &version) // A newer format may differ in anything else.
		s.SchemaVersion = version.SchemaVersion
	}
	if s.SchemaVersion > schemaVersion {
		return nil, newerError(s.SchemaVersion)
	}
	if err == nil {
		err = s.wellFormed()
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged (%w)", explainJSONError(err, data))
	}
	return &s, nil
}

// explainJSONError restates the JSON library's errors for someone with an editor.
func explainJSONError(err error, data []byte) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		before := data[:min(syntax.ByteOffset, int64(len(data)))]
		return fmt.Errorf("line %d: %w", 1+bytes.Count(before, []byte("\n")), syntax.Err)
	}
	if value, ok := errors.AsType[*json.SemanticError](err); ok {
		where := cmp.Or(string(value.JSONPointer), "the whole")
		return cmp.Or(value.Err, fmt.Errorf("%s has the wrong type", where))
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

func (s *State) encode() ([]byte, error) {
	data, err := json.Marshal(s, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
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

// adopt works out pawl's own fields for a node that Asterweave wrote. Asterweave counts every
// visit as an attempt, so only the signatures prove that an attempt failed.
func (n *Node) adopt() {
	n.Pawl = &nodeExtra{Failures: min(len(n.Signatures), max(n.MaxAttempts-1, 0))}
	if n.Status == NodePassed {
		return
	}
	for i, e := range n.Evidence {
		if !n.begun() || e.RecordedAt < valueOf(n.StartedAt) {
			n.Pawl.EvidenceFrom = i + 1
		}
	}
}

// inferBlock works out why Asterweave, which records no reason, blocked the workflow.
func (s *State) inferBlock() Block {
	for _, n := range s.Nodes[s.index(s.Current):] {
		last := len(n.Signatures) - 1
		if last > 0 && slices.Contains(n.Signatures[:last], n.Signatures[last]) {
			return repeatBlock(n, n.Signatures[last])
		}
	}
	switch n := s.node(s.Current); {
	case n.outcome().Fails(), n.Status == NodePending && n.Attempts >= n.MaxAttempts:
		return spentBlock(n)
	case n.outcome() != "":
		return Block{Reason: string(n.outcome())}
	}
	return Block{Reason: "paused"}
}
