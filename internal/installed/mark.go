// Package installed knows what a checkout has besides its content: installed
// packages, the toolchain, and local files such as .env.
//
// It answers two questions. [Mark] and [ChangedSince] say whether any of that has
// changed, which ends a remembered pass. They look only at marks: the few files that
// an installer rewrites whenever it installs, and that a test run leaves alone.
//
// [Link] makes all of it usable in a copy of the checkout's earlier content, so that
// a failed test can be tried there. The danger is a path that leads from the copy back
// to the work tree, as a workspace link or an editable install does. The run then sees
// the new code, and a regression looks like an old failure. So Link redirects every
// such path, and returns an error where it cannot.
package installed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/generated"
	"pawl/internal/store"
)

// maxSubfolders bounds how many folders below a check's own are searched for marks.
const maxSubfolders = 48

// Mark returns a short text that differs once the packages, toolchain or local files
// that a command in dir can use have changed. dir is root or a folder below it.
func Mark(root, dir string) string {
	m := findMarks(root, dir)
	var parts []string
	for _, path := range m.records {
		if at, ok := changeTime(path); ok {
			parts = append(parts, fmt.Sprint(path, " ", at.UnixNano()))
		}
	}
	// A recipe may write the same .env before every run, so these go by content.
	for _, path := range m.localFiles {
		content, _ := readSmall(path)
		parts = append(parts, path, string(content))
	}
	return store.Name(parts...)
}

// ChangedSince names one of the things that [Mark] covers which has changed since t,
// or returns "" if none has.
func ChangedSince(root, dir string, t time.Time) (what string) {
	m := findMarks(root, dir)
	if path := m.changedSince(t); path != "" {
		return shown(root, path)
	}
	return ""
}

// marks holds absolute paths, some of which may not exist.
type marks struct {
	// records are what installers replace: their lists, packages' folders and programs.
	records []string
	// localFiles are small files that people edit.
	localFiles []string
	// sites are Python's site-packages folders, which alone show a package's removal.
	sites []string
}

func (m *marks) changedSince(t time.Time) (path string) {
	for _, path := range slices.Concat(m.records, m.localFiles) {
		if changedAfter(path, t) {
			return path
		}
	}
	for _, site := range m.sites {
		if changedAfter(site, t) && !lastChangeWasBytecode(site) {
			return site
		}
	}
	return ""
}

func changedAfter(path string, t time.Time) bool {
	at, ok := changeTime(path)
	return ok && at.After(t)
}

// findMarks looks in dir, in the folders above it up to root, where tools look too, and
// in those just below it, where a Makefile's frontend and backend lie.
func findMarks(root, dir string) *marks {
	m := &marks{}
	var programs []string
	search := func(folder string) (subfolders []string) {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			name := entry.Name()
			programs = append(programs, toolchainOf(name)...)
			if m.addEntry(folder, entry) {
				continue
			}
			if entry.IsDir() && name[0] != '.' && !generated.IsFolder(name) {
				subfolders = append(subfolders, filepath.Join(folder, name))
			}
		}
		return subfolders
	}

	below := search(dir)
	for _, folder := range below[:min(len(below), maxSubfolders)] {
		if !m.addVirtualenv(folder) {
			search(folder)
		}
	}
	for _, folder := range foldersAbove(dir) {
		if fspath.Holds(root, folder) {
			search(folder)
		}
	}
	if modules := inheritedModules(root); modules != "" {
		m.addNodeModules(modules)
	}

	if venv := os.Getenv("VIRTUAL_ENV"); venv != "" && slices.Contains(programs, "python") {
		m.addVirtualenv(venv)
	}

	slices.Sort(programs)
	for _, program := range slices.Compact(programs) {
		m.addProgram(program)
	}
	return m
}

// addEntry adds the marks that a folder's entry stands for, and reports whether the
// entry is an installation.
func (m *marks) addEntry(folder string, entry os.DirEntry) bool {
	name := entry.Name()
	path := filepath.Join(folder, name)
	switch name {
	case "node_modules":
		m.addNodeModules(path)
	case ".venv", "venv", "env", ".env":
		if !m.addVirtualenv(path) && name == ".env" {
			m.localFiles = append(m.localFiles, path)
		}
	case "vendor":
		m.add(path, "composer/installed.json", "modules.txt")
		m.records = append(m.records, matches(path, "bundle/*/*/specifications")...)
	case "mix.exs":
		m.records = append(m.records, matches(folder, "deps/*/mix.exs")...)
	case ".bundle":
		m.localFiles = append(m.localFiles, filepath.Join(path, "config"))
	case ".pnp.cjs", "bun.lock", "bun.lockb":
		m.add(path, "")
	case "poetry.lock", "Pipfile":
		for _, venv := range managedVirtualenvs(folder) {
			m.addVirtualenv(venv)
		}
	default:
		if strings.HasPrefix(name, ".venv") {
			m.addVirtualenv(path)
		} else if !entry.IsDir() && isLocalFile(name) {
			m.localFiles = append(m.localFiles, path)
		}
		return false
	}
	return generated.IsFolder(name)
}

func (m *marks) add(folder string, names ...string) {
	for _, name := range names {
		m.records = append(m.records, filepath.Join(folder, name))
	}
}

func isLocalFile(name string) bool {
	switch name {
	case ".envrc", ".tool-versions", "mise.toml", ".mise.toml", "mise.local.toml", ".nvmrc",
		".node-version", ".python-version", ".ruby-version", ".go-version", ".java-version",
		".sdkmanrc", "rust-toolchain", "rust-toolchain.toml":
		return true
	}
	isTemplate := slices.Contains([]string{".example", ".sample", ".template"}, filepath.Ext(name))
	return strings.HasPrefix(name, ".env.") && !isTemplate
}

// toolchainOf returns the programs that a project with a file of that name is built with.
// Other programs are left out, so that a pip install does not end a Go project's pass.
func toolchainOf(name string) []string {
	switch name {
	case "go.mod", "go.work":
		return []string{"go"}
	case "package.json", "deno.json":
		return []string{"node", "bun", "deno"}
	case "Cargo.toml":
		return []string{"rustc"}
	case "Gemfile":
		return []string{"ruby"}
	case "composer.json":
		return []string{"php"}
	case "mix.exs":
		return []string{"elixir", "erl"}
	case "pom.xml", "build.gradle", "build.gradle.kts", "build.sbt":
		return []string{"java"}
	case "pyproject.toml", "setup.cfg", "requirements.txt", "Pipfile", "pytest.ini", "tox.ini":
		return pythonPrograms()
	}
	switch filepath.Ext(name) {
	case ".py":
		return pythonPrograms()
	case ".c", ".cc", ".cpp", ".h":
		return []string{"cc", "c++"}
	case ".sln", ".csproj":
		return []string{"dotnet"}
	}
	return nil
}

// addProgram adds a program on the PATH, and what it stands in front of.
func (m *marks) addProgram(name string) {
	path, err := exec.LookPath(name)
	if err != nil {
		return
	}
	m.add(path, "")
	prefix := filepath.Dir(filepath.Dir(path))
	if filepath.Base(filepath.Dir(path)) == "shims" { // of pyenv, rbenv, asdf or mise
		// A shim is written again whenever a shell starts, so it is no mark itself.
		m.records = m.records[:len(m.records)-1]
		m.add(prefix, "version")
		m.records = append(m.records, matches(prefix, "versions/*/bin/"+name)...)
		m.records = append(m.records, matches(prefix, "installs/*/*/bin/"+name)...)
	}
	switch {
	case name == "rustc":
		rustup := os.Getenv("RUSTUP_HOME")
		if rustup == "" {
			rustup = inHome(".rustup")
		}
		m.localFiles = append(m.localFiles, filepath.Join(rustup, "settings.toml"))
		m.records = append(m.records, matches(rustup, "toolchains/*/bin/rustc*")...)
	case slices.Contains(pythonPrograms(), name):
		for _, site := range sitesOfProgram(path) {
			m.addSite(site)
		}
	}
}

// shown returns a path as a message gives it: relative to root, if it lies there.
func shown(root, path string) string {
	if rel, ok := fspath.Within(root, path); ok {
		return rel
	}
	return path
}
