package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/jsonfile"
	"pawl/internal/store"
	"pawl/internal/text"
)

// ownFile is the one settings file in which every key is pawl's business.
const ownFile = "pawl.json"

// The variables that switch a guard off when they are 1.
const (
	DisableOwnershipGuard = "ASTERWEAVE_DISABLE_OWNERSHIP_GUARD"
	DisableCommandGuard   = "ASTERWEAVE_DISABLE_DESTRUCTIVE_GUARD"
)

// Switches returns the variables that switch a guard off.
func Switches() []string { return []string{DisableCommandGuard, DisableOwnershipGuard} }

// File is a settings file as it was read.
type File struct {
	Path string
	Data []byte
	// Unreadable is why the file, which exists, could not be read.
	Unreadable string
	// UsersOwn is false for a project's file, which may have come with a clone.
	UsersOwn bool
}

// UserFiles reads the user's own settings file, if there is one.
func UserFiles() []File {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	files := readFirst(ownFile, home)
	for i := range files {
		files[i].UsersOwn = true
	}
	return files
}

// ProjectFiles reads a project's settings files, weakest first, each from the
// first of the folders that has it.
func ProjectFiles(dirs ...string) []File {
	return slices.Concat(
		readFirst("dotclaude.json", dirs...),
		readFirst("asterweave.json", dirs...),
		readFirst(ownFile, dirs...),
	)
}

func readFirst(name string, dirs ...string) []File {
	for _, dir := range dirs {
		file := File{Path: filepath.Join(dir, ".claude", name)}
		f, err := os.Open(file.Path)
		if store.Missing(err) {
			continue
		}
		if err == nil {
			file.Data, err = io.ReadAll(io.LimitReader(f, jsonfile.MaxSize+1))
			_ = f.Close()
		}
		if err != nil {
			file.Unreadable = errors.Unwrap(err).Error()
		} else if info, err := os.Stat(dir); err == nil && info.Mode()&fs.ModeSticky != 0 {
			file.Unreadable = "anyone can write to that folder, and settings name commands to run"
		}
		return []File{file}
	}
	return nil
}

// Parse lays the files over the defaults, key by key.
// Each problem is a line for the user about something that was left out.
func Parse(files []File) (Settings, []string) {
	s := Default()
	var problems []string
	for _, file := range files {
		if faults := s.apply(file); len(faults) > 0 {
			const format = "%s: %s. pawl runs on without that; correct the file."
			problem := fmt.Sprintf(format, text.Line(file.Path), text.List(faults, 8))
			problems = append(problems, problem)
		}
	}
	return s, problems
}

// UsersOwn returns the settings as they would be without the project's files.
func UsersOwn(files []File) Settings {
	s := Default()
	for _, file := range files {
		if file.UsersOwn {
			s.apply(file)
		}
	}
	return s
}

// ApplyEnvironment lays the environment over the settings, and returns the problems with it.
func (s *Settings) ApplyEnvironment() (problems []string) {
	const variable = "ASTERWEAVE_HANDOFF_WARN_TOKENS"
	if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
		if tokens, err := strconv.Atoi(value); err == nil && tokens >= 0 {
			s.Handoff.ContextBudget.WarnAtTokens = tokens
		} else {
			problems = append(problems,
				variable+" must be a whole number, so pawl runs on without it.")
		}
	}
	return problems
}

func (s *Settings) apply(file File) []string {
	if file.Unreadable != "" {
		return []string{file.Unreadable}
	}
	before := *s
	problems, err := jsonfile.Decode(file.Data, s)
	if errors.Is(err, jsonfile.ErrEmpty) {
		return nil
	} else if err != nil {
		return []string{err.Error()}
	}
	var faults []string
	for _, p := range problems {
		// The other files belong to other tools, which have keys of their own.
		if !p.Unknown || filepath.Base(file.Path) == ownFile {
			faults = append(faults, p.String())
		}
	}
	return append(faults, s.dropInvalid(&before)...)
}
