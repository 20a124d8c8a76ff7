package workflow

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const nodeEntered = "node.entered"

// event is one line of events.jsonl.
type event struct {
	At         Stamp     `json:"at"`
	WorkflowID string    `json:"workflowId"`
	Type       string    `json:"type"`
	Goal       string    `json:"goal,omitempty"`
	Source     string    `json:"source,omitempty"`
	Node       string    `json:"node,omitempty"`
	Attempt    int       `json:"attempt,omitzero"`
	Evidence   *Evidence `json:"evidence,omitzero"`
	Outcome    Outcome   `json:"outcome,omitempty"`
	Signature  string    `json:"signature,omitempty"`
	Current    string    `json:"currentNode,omitempty"`
	By         string    `json:"by,omitempty"`
	Summary    string    `json:"summary,omitempty"`
	Reason     string    `json:"reason,omitempty"`
}

// span is a range of the ledger's bytes.
type span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

func encodeEvents(events []event) ([]byte, error) {
	var lines bytes.Buffer
	enc := jsontext.NewEncoder(&lines, jsontext.AllowInvalidUTF8(true))
	for i := range events {
		if err := json.MarshalEncode(enc, &events[i]); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

// openLedger returns the ledger, mended, and its size. The caller holds the lock.
func (f folder) openLedger() (*os.File, int64, error) {
	if info, err := os.Lstat(f.path(ledgerName)); err == nil && !info.Mode().IsRegular() {
		return nil, 0, errors.New(ledgerName + " is not a regular file")
	}
	ledger, err := os.OpenFile(f.path(ledgerName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, 0, err
	}
	size, err := mendLedger(ledger)
	if err != nil {
		_ = ledger.Close()
		return nil, 0, err
	}
	return ledger, size, nil
}

// mendLedger makes the ledger end with a whole line, and returns its size. A
// last line that another program's crash left torn was never acknowledged, and goes.
func mendLedger(f *os.File) (int64, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return 0, err
	}
	var last [1]byte
	if _, err := f.ReadAt(last[:], size-1); err != nil || last[0] == '\n' {
		return size, err
	}
	all := make([]byte, size)
	if _, err := f.ReadAt(all, 0); err != nil {
		return 0, err
	}
	whole := bytes.LastIndexByte(all, '\n') + 1
	if jsontext.Value(all[whole:]).IsValid(jsontext.AllowInvalidUTF8(true)) {
		_, err := f.WriteAt([]byte{'\n'}, size)
		return size + 1, err
	}
	return int64(whole), f.Truncate(int64(whole))
}
