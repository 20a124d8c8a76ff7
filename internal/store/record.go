package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Version is the format of pawl's own files.
const Version = 1

// lockTimeout bounds the wait for another writer of the same record.
const lockTimeout = 30 * time.Second

// DamagedError reports a file that exists but cannot be understood.
type DamagedError struct {
	Path string
	Err  error
}

func (e *DamagedError) Error() string { return fmt.Sprintf("%s is damaged: %v", e.Path, e.Err) }
func (e *DamagedError) Unwrap() error { return e.Err }

// NewerError reports a file that a later pawl wrote.
type NewerError struct {
	Path    string
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format version %d, which needs a newer pawl", e.Path, e.Version)
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Load reads a record into the value at v. The error is fs.ErrNotExist, a
// *DamagedError, a *NewerError or the system's own.
func Load(path string, v any) error {
	data, err := os.ReadFile(path)
	if Missing(err) {
		return fs.ErrNotExist
	} else if err != nil {
		return err
	}
	var record envelope[jsontext.Value]
	err = json.Unmarshal(data, &record)
	switch {
	case record.Version > Version:
		return &NewerError{path, record.Version}
	case err != nil:
	case record.Version < 1 || len(record.Data) == 0 || record.Data.Kind() == 'n':
		err = errors.New("it names no version or holds no data")
	default:
		err = json.Unmarshal(record.Data, v)
	}
	if err != nil {
		return &DamagedError{path, err}
	}
	return nil
}

// Save replaces a record, private to the user, and returns once it is on disk.
func Save(path string, v any) error { return save(path, v, true) }

// Cache is Save for a record that pawl can do without: it does not wait for the disk.
func Cache(path string, v any) error { return save(path, v, false) }

func save(path string, v any, durable bool) error {
	data, err := json.Marshal(envelope[any]{Version, v},
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return err
	}
	return replace(path, bytes.NewReader(append(data, '\n')), 0o600, durable)
}

// Update changes a record under its lock, and stores it with Save or Cache. A
// missing or damaged one starts from the zero value; a newer one is left alone.
func Update[T any](path string, keep func(string, any) error, change func(*T)) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	unlock, err := Lock(ctx, path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	v, err := Cached[T](path)
	if _, newer := errors.AsType[*NewerError](err); newer {
		return err
	}
	change(&v)
	return keep(path, &v)
}

// Cached is Load that gives the zero value, never a half-read one, with its error.
func Cached[T any](path string) (T, error) {
	var v, zero T
	if err := Load(path, &v); err != nil {
		return zero, err
	}
	return v, nil
}
