package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"pawl/internal/fspath"
	"pawl/internal/parallel"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/workflow"
)

// examineRecords finds what the gates could not read or write among pawl's own records. The
// self-test cannot, as it runs in a scratch project. A damaged record that pawl would simply make
// again is no fault.
func examineRecords(p *project.Project) (findings []Finding) {
	if err := errors.Join(checkWritable(p.Store), checkReadable(p.Store)); err != nil {
		fix := "Make " + p.Store + " a folder that you can read and write, or move it away."
		if _, newer := errors.AsType[*store.NewerError](err); newer {
			fix = "Upgrade pawl."
		}
		problem := "pawl cannot use its records, so it cannot tell where a turn began: " +
			err.Error()
		return []Finding{{Fail, problem, fix}}
	}
	if _, err := workflow.Load(p); err != nil && !errors.Is(err, workflow.ErrNone) {
		findings = append(findings, Finding{Fail, "The workflow gate is off: " + err.Error(), ""})
	}
	if _, err := parallel.BoardOf(p); err != nil {
		problem := "The parallel run cannot be read: " + err.Error()
		findings = append(findings, Finding{Fail, problem, ""})
	}
	return findings
}

// checkWritable makes and removes a file in a folder or, if that does not exist yet, above it.
func checkWritable(dir string) error {
	for !fspath.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	file, err := os.CreateTemp(dir, ".doctor")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "write in", Path: dir, Err: failure.Err}
	} else if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// checkReadable returns the error of the first record that cannot be opened, or is too new.
func checkReadable(dir string) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".json" {
			err = store.Load(path, new(any))
		}
		if _, damaged := errors.AsType[*store.DamagedError](err); damaged || store.Missing(err) {
			return nil
		}
		return err
	})
}
