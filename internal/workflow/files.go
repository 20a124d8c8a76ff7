package workflow

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/project"
	"pawl/internal/store"
)

// The names in the state folder.
const (
	stateName   = "state.json"
	ledgerName  = "events.jsonl"
	stagedName  = "state.json.next"
	lockName    = ".pawl.lock"
	archiveName = "archive"
	logsName    = "logs"
)

const lockPatience = time.Minute

// ErrNone means that the project has no workflow.
var ErrNone = errors.New("there is no workflow in this project")

// UnreadableError reports a state.json that exists but cannot be used. It is left as it is.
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

func (f folder) path(elem ...string) string { return filepath.Join(string(f), filepath.Join(elem...)) }

func (f folder) read(name string) (*State, error) {
	data, err := project.ReadStateFile(f.path(name))
	if store.Missing(err) {
		return nil, ErrNone
	} else if err != nil {
		return nil, &UnreadableError{fmt.Errorf("cannot be read (%w)", cmp.Or(errors.Unwrap(err), err))}
	}
	s, err := decode(data)
	if err != nil {
		return nil, &UnreadableError{err}
	}
	return s, nil
}

// lock waits for other writers, and then settles any change that one left half made.
func lock(ctx context.Context, p *project.Project) (unlock func(), err error) {
	if unlock, err = p.LockState(ctx, lockName, lockPatience); err != nil {
		return nil, err
	}
	if err := folderOf(p).settle(); err != nil {
		unlock()
		return nil, fmt.Errorf("recovering an interrupted change: %w", err)
	}
	return unlock, nil
}

// settle finishes a staged change whose events all reached the ledger, and undoes any other.
func (f folder) settle() error {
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
	ledger, _ := project.ReadStateFile(f.path(ledgerName)) // one that cannot be read holds none
	events, size := staged.Pawl.Ledger, int64(len(ledger))
	if events.From < 0 || size < events.From || size > events.To ||
		!bytes.HasPrefix(ledger[events.From:], []byte(`{"at":"`+staged.UpdatedAt+`"`)) {
		return 0
	}
	return size - events.From
}

// commit makes a step durable, or fails with both files as they were.
func (f folder) commit(step *Step) error {
	lines, err := encodeEvents(step.events)
	if err != nil {
		return err
	}
	ledger, end, err := f.openLedger()
	if err != nil {
		return err
	}
	defer func() { _ = ledger.Close() }() // synced before it matters
	step.Pawl.Ledger = span{From: end, To: end + int64(len(lines))}
	err = f.stage(step.State, func(staged *os.File) error {
		if _, err := ledger.WriteAt(lines, end); err != nil {
			return err
		}
		return syncTogether(staged, ledger)
	})
	if err == nil {
		err = f.publish()
	}
	if err != nil {
		_, _ = ledger.Truncate(end), os.Remove(f.path(stagedName)) // or else the next writer settles it
	}
	return err
}

// stage writes the state beside the old one, and then has finish make it durable with its events.
func (f folder) stage(s *State, finish func(staged *os.File) error) error {
	file, err := os.OpenFile(f.path(stagedName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = s.encode(file); err == nil {
		err = finish(file)
	}
	return cmp.Or(err, file.Close())
}

// syncTogether waits for the disk once rather than twice, which is most of what a change costs.
func syncTogether(a, b *os.File) error {
	first := make(chan error, 1)
	go func() { first <- a.Sync() }()
	return cmp.Or(b.Sync(), <-first)
}

func (f folder) publish() error { return os.Rename(f.path(stagedName), f.path(stateName)) }

// restart makes a new workflow's first step durable, in place of the last
// workflow. Its moves are commit's, but the whole ledger is replaced.
func (f folder) restart(step *Step) error {
	lines, err := encodeEvents(step.events)
	if err != nil {
		return err
	}
	step.Pawl.Ledger = span{To: int64(len(lines))}
	err = f.stage(step.State, func(staged *os.File) error {
		if err := staged.Sync(); err != nil {
			return err
		}
		return store.WriteFile(f.path(ledgerName), lines, 0o600)
	})
	if err != nil {
		_ = os.Remove(f.path(stagedName)) // or else the next writer does
		return err
	}
	return f.publish()
}

// archive keeps the state and the ledger, whatever they hold, and returns their
// new folder, or "" if there was neither. A file is copied, so that it stays in
// force until restart. Anything else is moved, so that restart follows no link.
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
			err = cmp.Or(os.MkdirAll(dir, 0o700), os.Rename(path, filepath.Join(dir, file)))
		}
		if err != nil {
			return "", err
		}
	}
	return dir, nil
}
