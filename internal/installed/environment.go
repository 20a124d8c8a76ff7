package installed

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/generated"
)

// environment is a run's variables, and how they differ from pawl's own.
type environment struct {
	values map[string]string
	// changes has the form of proc.Command.Env, and at most one entry for a variable.
	changes []string
}

func newEnvironment(changes []string) *environment {
	e := &environment{values: map[string]string{}}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		e.values[canonical(name)] = value
	}
	for _, entry := range changes {
		if name, value, isSet := strings.Cut(entry, "="); isSet {
			e.set(name, value)
		} else {
			e.unset(name)
		}
	}
	return e
}

// canonical returns the one spelling of a variable's name. Windows ignores its case.
func canonical(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

func (e *environment) get(name string) string { return e.values[canonical(name)] }

func (e *environment) set(name, value string) {
	e.values[canonical(name)] = value
	e.record(name, name+"="+value)
}

func (e *environment) unset(name string) {
	delete(e.values, canonical(name))
	e.record(name, name)
}

func (e *environment) record(name, change string) {
	e.changes = slices.DeleteFunc(e.changes, func(earlier string) bool {
		earlierName, _, _ := strings.Cut(earlier, "=")
		return canonical(earlierName) == canonical(name)
	})
	e.changes = append(e.changes, change)
}

func (e *environment) list(name string) []string { return filepath.SplitList(e.get(name)) }

func (e *environment) setList(name string, folders []string) {
	e.set(name, strings.Join(folders, string(os.PathListSeparator)))
}

// prepend puts a folder first in a list such as PATH.
func (e *environment) prepend(name, folder string) {
	e.setList(name, append([]string{folder}, e.list(name)...))
}

// find returns the program that the run's PATH gives for a name, or "".
func (e *environment) find(program string) string {
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	for _, folder := range e.list("PATH") {
		if filepath.IsAbs(folder) && has(folder, program) {
			return filepath.Join(folder, program)
		}
	}
	return ""
}

// relocateEnvironment redirects each variable that points into the work tree, such as
// PYTHONPATH, NODE_PATH or VIRTUAL_ENV.
func (l *linker) relocateEnvironment() error {
	for _, name := range slices.Sorted(maps.Keys(l.env.values)) {
		value := l.env.get(name)
		switch name {
		case "PWD": // it is set from the run's folder
		case "PATH":
			l.env.setList(name, l.relocatePath(l.env.list(name)))
		case "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB":
			if err := l.relocateSearchPath(name); err != nil {
				return err
			}
		default:
			if moved := l.relocate(value); moved != value {
				l.env.set(name, moved)
			}
		}
	}
	if err := l.shadowLinkedPrograms(); err != nil {
		return err
	}
	// Mix would build into the same folder as the work tree does.
	l.env.unset("MIX_BUILD_PATH")
	l.env.unset("MIX_BUILD_ROOT")
	return nil
}

// relocatePath leaves in place a toolchain that lies in the work tree and was not cloned,
// as pixi's and direnv's do.
func (l *linker) relocatePath(folders []string) []string {
	for i, folder := range folders {
		moved := l.relocate(folder)
		rel, _ := fspath.Within(l.copy, moved)
		_, kind := generated.Above(rel + "/")
		isToolchain := kind == generated.Dependencies || kind == generated.Cache ||
			has(folder, "../conda-meta")
		if fspath.Exists(moved) || !isToolchain {
			folders[i] = moved
		}
	}
	return folders
}

// shadowLinkedPrograms covers each program on the PATH that is a link into the work tree,
// as npm link makes, with a link into the copy.
func (l *linker) shadowLinkedPrograms() error {
	shadows := filepath.Join(l.copy, privateFolder, "linked")
	for _, folder := range l.env.list("PATH") {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			program := filepath.Join(folder, entry.Name())
			if !isLink(entry) || !filepath.IsAbs(folder) {
				continue
			}
			rel, inside := fspath.Within(l.root, fspath.Resolve(program))
			shadow := filepath.Join(shadows, entry.Name())
			isFirst := inside && l.env.find(entry.Name()) == program && !fspath.Exists(shadow)
			if !isFirst || !has(l.copy, rel) {
				continue
			}
			counterpart := filepath.Join(l.copy, rel)
			err := cmp.Or(os.MkdirAll(shadows, 0o755), os.Symlink(counterpart, shadow))
			if err != nil {
				return err
			}
		}
	}
	if fspath.Exists(shadows) {
		l.env.prepend("PATH", shadows)
	}
	return nil
}

func (l *linker) relocateSearchPath(name string) error {
	folders := l.env.list(name)
	for i, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		var err error
		if folders[i], err = l.counterpart(folder); err != nil {
			return err
		}
	}
	l.env.setList(name, folders)
	return nil
}
