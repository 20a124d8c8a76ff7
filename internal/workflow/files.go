package workflow

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/project"
	"pawl/internal/store"
)

// These are the names in the state folder.
const (
	stateName   = "state.json"
	ledgerName  = "events.jsonl"
	stagedName  = "state.json.next"
	lockName    = ".pawl.lock"
	archiveName = "archive"
	logsName    = "logs"
)

const lockTimeout = time.Minute

// ErrNone means that the project has no workflow.
var ErrNone = errors.New("there is no workflow in this project")

// UnreadableError reports a state.json that exists but cannot be used. The file is left alone.
type UnreadableError struct{ Err error }

func (e *UnreadableError) Error() string {
	return project.StateFolder + "/" + stateName + " " + e.Err.Error()
}
func (e *UnreadableError) Unwrap() error { return e.Err }

// folder holds one workflow's files.
//
// A change is made under the lock, in three moves: the new state is staged
// beside the old, its events are appended to the ledger, and the staged state
// is renamed into place. So state.json is always whole and needs no lock to
// read, and the next writer can finish or undo whatever a crash left.
type folder string

func folderOf(p *project.Project) folder { return folder(p.StateDir()) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) read(name string) (*State, error) {
	data, err := project.ReadStateFile(f.path(name))
	if store.Missing(err) {
		return nil, ErrNone
	} else if err != nil {
		cause := cmp.Or(errors.Unwrap(err), err)
		return nil, &UnreadableError{fmt.Errorf("cannot be read (%w)", cause)}
	}
	s, err := decode(data)
	if err != nil {
		return nil, &UnreadableError{err}
	}
	return s, nil
}

// lock waits for other writers, and then recovers any change that one left half made.
func lock(ctx context.Context, p *project.Project) (unlock func(), err error) {
	if unlock, err = p.LockState(ctx, lockName, lockTimeout); err != nil {
		return nil, err
	}
	if err := folderOf(p).recoverStaged(); err != nil {
		unlock()
		return nil, fmt.Errorf("recovering an interrupted change: %w", err)
	}
	return unlock, nil
}

// recoverStaged finishes a staged change whose events all reached the ledger, and undoes any other.
func (f folder) recoverStaged() error {
	staged, err := f.read(stagedName)
	if errors.Is(err, ErrNone) {
		return nil
	}
	if err == nil {
		switch written := f.eventsWritten(staged); written {
		case 0:
		case staged.Pawl.Ledger.To - staged.Pawl.Ledger.From:
			return f.publish()
		default:
			if err := os.Truncate(f.path(ledgerName), staged.Pawl.Ledger.From); err != nil {
				return err
			}
		}
	}
	return os.Remove(f.path(stagedName))
}

// eventsWritten measures the part of a staged state's events that the ledger
// ends with. They bear its time, which tells them from another program's.
func (f folder) eventsWritten(staged *State) int64 {
	ledger, _ := project.ReadStateFile(f.path(ledgerName)) // An unreadable one holds no events.
	events, size := staged.Pawl.Ledger, int64(len(ledger))
	if events.From < 0 || size < events.From || size > events.To ||
		!bytes.HasPrefix(ledger[events.From:], []byte(`{"at":"`+staged.UpdatedAt+`"`)) {
		return 0
	}
	return size - events.From
}

// commit puts a step on disk, or fails with both files as they were.
func (f folder) commit(step *Step) error {
	lines, err := encodeEvents(step.events)
	if err != nil {
		return err
	}
	ledger, end, err := f.openLedger()
	if err != nil {
		return err
	}
	defer func() { _ = ledger.Close() }() // It is synced before the state is published.
	step.Pawl.Ledger = span{From: end, To: end + int64(len(lines))}
	return f.replaceState(step.State, func() error {
		_, err := ledger.WriteAt(lines, end)
		if err = cmp.Or(err, ledger.Sync()); err != nil {
			_ = ledger.Truncate(end) // If this fails too, the next writer drops the torn line.
		}
		return err
	})
}

// restart puts a new workflow's first step on disk in place of the last workflow. It differs from
// commit in replacing the whole ledger.
func (f folder) restart(step *Step) error {
	lines, err := encodeEvents(step.events)
	if err != nil {
		return err
	}
	step.Pawl.Ledger = span{To: int64(len(lines))}
	return f.replaceState(step.State, func() error {
		return store.WriteFile(f.path(ledgerName), lines, 0o600)
	})
}

// replaceState makes the three moves of a change. The second is writeEvents.
func (f folder) replaceState(s *State, writeEvents func() error) error {
	err := f.stage(s)
	if err == nil {
		err = writeEvents()
	}
	if err != nil {
		_ = os.Remove(f.path(stagedName)) // If this fails too, the next writer removes it.
		return err
	}
	return f.publish()
}

func (f folder) stage(s *State) error {
	data, err := s.encode()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(f.path(stagedName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Sync(), file.Close())
}

func (f folder) publish() error { return store.Rename(f.path(stagedName), f.path(stateName)) }

// archive keeps the state and the ledger, whatever they hold. It returns their new folder, or ""
// if neither exists. A file is copied, so that it stays in force until restart replaces it.
// Anything else, such as a link, is moved, so that restart cannot write through it.
func archive(p *project.Project, name string) (dir string, err error) {
	for _, file := range []string{stateName, ledgerName} {
		path := folderOf(p).path(file)
		data, readErr := project.ReadStateFile(path)
		if store.Missing(readErr) {
			continue
		}
		if dir, err = p.MakeStatePath(archiveName, name); err != nil {
			return "", err
		}
		if readErr == nil {
			err = store.WriteFile(filepath.Join(dir, file), data, 0o600)
		} else {
			err = cmp.Or(os.MkdirAll(dir, 0o700), store.Rename(path, filepath.Join(dir, file)))
		}
		if err != nil {
			return "", err
		}
	}
	return dir, nil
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

// openLedger returns the ledger and its size, after making it end with a whole line. The caller
// holds the lock.
func (f folder) openLedger() (*os.File, int64, error) {
	if info, err := os.Lstat(f.path(ledgerName)); err == nil && !info.Mode().IsRegular() {
		return nil, 0, errors.New(ledgerName + " is not a regular file")
	}
	ledger, err := os.OpenFile(f.path(ledgerName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, 0, err
	}
	size, err := endWithWholeLine(ledger)
	if err != nil {
		_ = ledger.Close()
		return nil, 0, err
	}
	return ledger, size, nil
}

// endWithWholeLine adds a missing final newline, and returns the ledger's size. A last line that
// is not JSON was torn by a crash and never acknowledged, so it is dropped.
func endWithWholeLine(ledger *os.File) (int64, error) {
	all, err := io.ReadAll(ledger)
	size, whole := int64(len(all)), int64(bytes.LastIndexByte(all, '\n')+1)
	switch {
	case err != nil || whole == size:
		return size, err
	case jsontext.Value(all[whole:]).IsValid(jsontext.AllowInvalidUTF8(true)):
		_, err := ledger.WriteAt([]byte{'\n'}, size)
		return size + 1, err
	}
	return whole, ledger.Truncate(whole)
}
